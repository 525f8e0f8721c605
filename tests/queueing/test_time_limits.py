"""The limits are long, and tests move the past back until one is nearly up. The operator's timer does the rest."""

import pytest

from tests.queueing.checking import adopt, backdate, between, evictions
from tests.support.api import Api
from tests.support.history import History
from tests.support.operator import Operator
from tests.support.team import K, Team, condition, holds, says, set_condition, template

TIMEOUT, RECOVERY, KEPT = 600, 300, 900
SETTINGS = {
    "waitForPodsReady": {
        "timeout": f"{TIMEOUT}s",
        "recoveryTimeout": f"{RECOVERY}s",
        "requeuingStrategy": {"backoffLimitCount": 1, "backoffBaseSeconds": 2},
    },
    "objectRetentionPolicies": {"workloads": {"afterFinished": f"{KEPT}s", "afterDeactivatedByKueue": f"{KEPT}s"}},
}
OUT_OF_TIME = "True", "DeactivatedDueToMaximumExecutionTimeExceeded"


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane(disable_admission=["ServiceAccount"]) as started:
        yield started


@pytest.fixture(scope="module")
def operator(plane):
    with Operator(plane.kubeconfig, SETTINGS) as started:
        yield started


@pytest.fixture
def team(plane, operator):
    team = Team(Api(plane.kubeconfig))
    team.queue()
    return team


def nearly(team, workload, type, limit):
    return backdate(team, workload, type, limit - 2)


def used_up(team, workload):
    backdate(team, team.admitted(workload), "Admitted", 100)
    return team.until(workload, lambda latest: says(latest, "Evicted") == OUT_OF_TIME)


def test_pods_that_never_get_ready_are_requeued_with_backoff_until_the_limit(team, plane):
    job = team.started(team.job("stuck"))
    history = History(plane.kubeconfig, "Workload", team.namespace)
    workload = nearly(team, team.workload_of(job), "Admitted", TIMEOUT)
    again = team.until(workload, lambda latest: evictions(latest) and says(latest, "Evicted")[0] == "False")
    assert evictions(again) == {("PodsReadyTimeout", "WaitForStart"): 1}
    assert again["status"]["requeueState"] == {"count": 1}
    assert says(again, "Requeued") == ("True", "BackoffFinished")
    out = next(each for _, each in history.until_now() if holds(each, "Evicted"))
    back_at = out["status"]["requeueState"]["requeueAt"]
    assert between(condition(out, "Evicted")["lastTransitionTime"], back_at) == 2
    assert between(back_at, condition(again, "Admitted")["lastTransitionTime"]) >= 0

    team.started(job)
    backdate(team, workload, "Admitted", TIMEOUT)
    stored = team.waits(workload, "requeue limit of 1")
    assert says(stored, "Evicted") == ("True", "DeactivatedDueToRequeuingLimitExceeded")
    assert stored["spec"]["active"] is False and "requeueState" not in stored["status"]
    team.suspended(job)


def test_ready_pods_have_no_limit_until_one_fails(team):
    workload = team.admitted(team.workload("flaky"))
    team.api.edit_status(workload, lambda status: set_condition(status, "PodsReady", True, "Started"))
    backdate(team, workload, "Admitted", 2 * TIMEOUT)
    team.api.edit_status(workload, lambda status: set_condition(status, "PodsReady", False, "WaitForRecovery"))
    failed = condition(nearly(team, workload, "PodsReady", RECOVERY), "PodsReady")
    stored = team.until(workload, lambda latest: holds(latest, "Evicted"))
    assert evictions(stored) == {("PodsReadyTimeout", "WaitForRecovery"): 1}
    assert between(failed["lastTransitionTime"], condition(stored, "Evicted")["lastTransitionTime"]) >= RECOVERY


def test_execution_time_adds_up_over_admissions_and_starts_again_after_it_ran_out(team):
    workload = team.admitted(team.workload("long", maximumExecutionTimeSeconds=100))
    backdate(team, workload, "Admitted", 60)
    team.api.patch(workload, {"spec": {"active": False}})
    past = team.waits(workload)["status"]["accumulatedPastExecutionTimeSeconds"]
    assert past >= 60
    team.api.patch(workload, {"spec": {"active": True}})
    nearly(team, team.admitted(workload), "Admitted", 100 - past)
    stored = team.until(workload, lambda latest: says(latest, "Evicted") == OUT_OF_TIME)
    assert "accumulatedPastExecutionTimeSeconds" not in stored["status"]
    assert "100s" in team.told(workload, "MaximumExecutionTimeExceeded")

    team.api.patch(workload, {"spec": {"active": True}})
    team.admitted(workload)


def test_a_job_is_stopped_by_its_label_and_deleted_later(team):
    job = team.started(team.job("limited", labels={f"{K}max-exec-time-seconds": "100"}))
    workload = used_up(team, team.workload_of(job))
    team.suspended(job)
    assert "accumulatedPastExecutionTimeSeconds" not in team.waits(workload)["status"]
    nearly(team, workload, "Evicted", KEPT)
    team.gone(job)


def test_timers_survive_a_restart(team, operator):
    unready = team.admitted(team.workload("unready"))
    limited = team.admitted(team.workload("limited", maximumExecutionTimeSeconds=100))
    done = team.finish(team.admitted(team.workload("done")))
    operator.kill()
    for workload, type, limit in ((unready, "Admitted", TIMEOUT), (limited, "Admitted", 100), (done, "Finished", KEPT)):
        backdate(team, workload, type, limit - 6)
    operator.start()
    team.until(unready, lambda latest: says(latest, "Evicted") == ("True", "PodsReadyTimeout"))
    team.until(limited, lambda latest: says(latest, "Evicted") == OUT_OF_TIME)
    team.gone(done)


def test_a_finished_workload_is_deleted_and_its_job_kept(team):
    old, recent = (team.started(team.job(name)) for name in ("old", "recent"))
    for job in (old, recent):
        team.complete(job)
    expired, kept = (team.until(team.workload_of(job), lambda it: holds(it, "Finished")) for job in (old, recent))
    nearly(team, expired, "Finished", KEPT)
    team.gone(expired)
    assert team.api.get(kept) and team.api.get(old) and not team.workloads_of(old)


def test_retention_neither_revives_a_job_that_cannot_start_nor_deletes_one_that_only_cannot_grow(team):
    running = team.admitted(team.workload("old"))
    owner = team.create("ConfigMap", "job")
    growth = team.workload("new", 9, annotations={f"{K}workload-slice-replacement-for": f"{team.namespace}/old"})
    failed = team.workload("failed", 9)
    reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "job", "uid": owner["metadata"]["uid"]}
    for each in growth, failed:
        team.api.patch(each, {"metadata": {"ownerReferences": [reference]}})
    team.api.edit_status(failed, lambda status: set_condition(status, "Finished", True, "FailedToStart"))
    team.api.edit_status(growth, lambda status: set_condition(status, "DeactivationTarget", True, "AdmissionCheck"))
    backdate(team, team.until(growth, lambda latest: holds(latest, "Evicted")), "Evicted", KEPT)
    backdate(team, failed, "Finished", KEPT)

    witness = team.finish(team.workload("witness"))
    nearly(team, witness, "Finished", KEPT)
    team.gone(witness)
    assert all(map(team.api.get, (owner, failed, running)))


def test_all_owners_go_whatever_their_kind_but_not_one_made_anew(team):
    api = team.api
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    names = {"kind": "Octopus", "plural": "octopodes"}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]}
    crd = api.create({"kind": "CustomResourceDefinition", "metadata": {"name": "octopodes.example.com"}, "spec": spec})
    team.until(crd, lambda latest: holds(latest, "Established"))
    path = f"/apis/example.com/v1/namespaces/{team.namespace}/octopodes"
    custom = api.call("POST", path, {"apiVersion": "example.com/v1", "kind": "Octopus", "metadata": {"name": "one"}})
    pods = [team.create("Pod", name, spec=template()["spec"]) for name in ("a", "b")]
    former = team.create("ConfigMap", "reborn")
    api.delete(former)
    reborn = team.create("ConfigMap", "reborn")

    workload = team.workload("group", maximumExecutionTimeSeconds=100)
    adopt(team, workload, former, *pods, custom)
    backdate(team, used_up(team, workload), "Evicted", KEPT)
    for pod in pods:
        team.gone(pod)
    team.until(workload, lambda _: not api.call("GET", path)["items"])
    assert api.get(reborn)
    team.waits(workload, "deactivated")  # No job controller was going to release it.


def test_the_job_of_a_workload_that_its_user_deactivated_is_kept(team):
    spared, doomed = (team.started(team.job(name, labels={f"{K}max-exec-time-seconds": "100"})) for name in "ab")
    workload = team.waits(used_up(team, team.workload_of(spared)))
    queue = team.api.patch(team.local_queue(), {"spec": {"stopPolicy": "Hold"}})
    team.until(queue, lambda latest: says(latest, "Active") == ("False", "Stopped"))
    team.api.patch(workload, {"spec": {"active": True}})
    team.until(workload, lambda latest: holds(latest, "Requeued"))
    backdate(team, workload, "Evicted", KEPT)  # It still has the operator's reason.
    team.api.patch(workload, {"spec": {"active": False}})
    team.until(workload, lambda latest: says(latest, "Evicted") == ("True", "Deactivated"))

    backdate(team, used_up(team, team.workload_of(doomed)), "Evicted", KEPT)
    team.gone(doomed)
    assert team.api.get(spared)
