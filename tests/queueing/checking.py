"""Playing the controller of an admission check, and moving a Workload's past further back."""

from datetime import datetime, timedelta

from tests.support.team import condition, set_condition, stamp


def check_of(workload, name):
    return next((each for each in workload.get("status", {}).get("admissionChecks", ()) if each["name"] == name), {})


def states(workload):
    return {each["name"]: each["state"] for each in workload.get("status", {}).get("admissionChecks", ())}


def strategy(*rules):
    return {"admissionChecks": [{"name": each} if isinstance(each, str) else each for each in rules]}


def active_check(team, name):
    check = team.create_global("AdmissionCheck", name, spec={"controllerName": "example.com/by-hand"})
    team.api.edit_status(check, lambda status: set_condition(status, "Active", True, "Active"))
    return team.named(name)


def say(team, workload, name, state, **fields):
    def edit(status):
        check_of({"status": status}, name).update(state=state, lastTransitionTime=stamp(), **fields)

    team.until(workload, lambda latest: check_of(latest, name))
    return team.api.edit_status(workload, edit)


def backdate(team, workload, type, seconds):
    def edit(status):
        found = condition({"status": status}, type)
        earlier = datetime.fromisoformat(found["lastTransitionTime"]) - timedelta(seconds=seconds)
        found["lastTransitionTime"] = earlier.strftime("%Y-%m-%dT%H:%M:%SZ")

    return team.api.edit_status(workload, edit)


def reference(owner, **fields):
    meta = owner["metadata"]
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": meta["name"], "uid": meta["uid"]} | fields


def adopt(team, workload, *owners, **fields):
    return team.api.patch(workload, {"metadata": {"ownerReferences": [reference(each, **fields) for each in owners]}})


def evictions(workload):
    counts = workload.get("status", {}).get("schedulingStats", {}).get("evictions", ())
    return {(each["reason"], each["underlyingCause"]): each["count"] for each in counts}


def between(earlier, later):
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
