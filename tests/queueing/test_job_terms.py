"""What a job says in its labels and annotations, and what its Workload is told in return."""

import pytest

from tests.support.api import Refused
from tests.support.team import K, says, set_condition, template

LIMIT, GATES = f"{K}max-exec-time-seconds", f"{K}admission-gated-by"
PROVREQ = "provreq.kueue.x-k8s.io/maxRunDurationSeconds"


def test_readiness_is_reported_through_a_failure_and_a_recovery(team):
    team.queue()
    job = team.started(team.job("pair", parallelism=2, completions=2))
    workload = team.workload_of(job)
    for ready, said in [(2, ("True", "Started")), (1, ("False", "WaitForRecovery")), (2, ("True", "Recovered"))]:
        team.report(job, active=2, ready=ready)
        team.until(workload, lambda latest, said=said: says(latest, "PodsReady") == said)


def test_the_time_limit_reaches_the_workload_and_is_fixed_while_the_job_runs(team, api):
    job = team.job("timed", labels={LIMIT: "600"})
    workload = team.workload_of(job)
    assert workload["spec"]["maximumExecutionTimeSeconds"] == 600
    api.patch(job, {"metadata": {"labels": {LIMIT: "900"}}})
    team.until(workload, lambda latest: latest["spec"]["maximumExecutionTimeSeconds"] == 900)
    team.queue()
    team.started(job)
    with pytest.raises(Refused, match=r"max-exec-time-seconds\]: can change only while the job is suspended"):
        api.patch(job, {"metadata": {"labels": {LIMIT: None}}})


def test_gates_hold_a_job_until_each_is_off_the_job_or_its_workload(team, api):
    team.queue()
    job = team.job("gated", annotations={GATES: "example.com/a, example.com/b"})
    workload = team.waits(team.workload_of(job), "example.com/a")
    with pytest.raises(Refused, match=r"gates can only be removed, but 'example\.com/c' is new"):
        api.patch(job, {"metadata": {"annotations": {GATES: "example.com/a,example.com/c"}}})
    api.patch(workload, {"metadata": {"annotations": {GATES: "example.com/b"}}})
    api.patch(job, {"metadata": {"annotations": {GATES: "example.com/a"}}})
    team.started(job)
    assert GATES not in api.get(workload)["metadata"].get("annotations", {})


def test_provisioning_annotations_are_passed_on(team, api):
    job = team.job("booked", annotations={PROVREQ: "60", "other": "x"})
    workload = team.workload_of(job)
    assert workload["metadata"]["annotations"] == {PROVREQ: "60"}
    api.patch(job, {"metadata": {"annotations": {PROVREQ: "90"}}})
    team.until(workload, lambda latest: latest["metadata"]["annotations"] == {PROVREQ: "90"})


def checked_job(team, update, **fields):
    """A job whose admission check has passed it, with this update for its pods."""
    check = team.create_global("AdmissionCheck", "audit", spec={"controllerName": "example.com/audit"})
    team.api.edit_status(check, lambda status: set_condition(status, "Active", True, "Active"))
    team.queue(admissionChecksStrategy={"admissionChecks": [{"name": team.named("audit")}]})
    job = team.job("audited", **fields)
    workload = team.until(team.workload_of(job), lambda latest: latest.get("status", {}).get("admission"))
    team.api.edit_status(workload, lambda status: status["admissionChecks"][0].update(message="Looking"))
    assert team.told(job, "UpdatedAdmissionCheck") == f"{team.named('audit')}: Looking"
    verdict = {"state": "Ready", "podSetUpdates": [{"name": "main"} | update]}
    return job, team.api.edit_status(workload, lambda status: status["admissionChecks"][0].update(verdict))


def test_what_a_check_adds_is_there_while_the_job_runs_and_no_longer(team, api):
    toleration = {"key": "new", "operator": "Exists"}
    update = {"labels": {"a": "1"}, "annotations": {"b": "2"}, "nodeSelector": {"c": "3"}, "tolerations": [toleration]}
    job, workload = checked_job(team, update)
    pod = team.started(job)["spec"]["template"]
    assert (pod["metadata"]["labels"]["a"], pod["metadata"]["annotations"]["b"]) == ("1", "2")
    assert (pod["spec"]["nodeSelector"], pod["spec"]["tolerations"]) == ({"c": "3"}, [toleration])
    api.patch(workload, {"spec": {"active": False}})
    team.until(job, lambda latest: latest["spec"] == job["spec"])


def test_a_check_cannot_overwrite_what_the_job_says(team):
    job, _ = checked_job(team, {"nodeSelector": {"zone": "b"}}, pod=template(nodeSelector={"zone": "a"}))
    assert "node selector zone is 'a', but its admission needs 'b'" in team.told(job, "FailedToStart")


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"labels": {LIMIT: "0"}}, r"max-exec-time-seconds\]: must be a number of seconds"),
        ({"labels": {LIMIT: "1h"}}, r"max-exec-time-seconds\]: .* not '1h'"),
        ({"labels": {LIMIT: str(2**31)}}, "from 1 to 2147483647"),
        ({"annotations": {GATES: "budget"}}, r"admission-gated-by\]: 'budget' is not a gate"),
        ({"annotations": {f"{K}prebuilt-workload-name": "No Name"}}, r"annotations\[.*prebuilt-workload-name\]"),
    ],
)
def test_terms_that_cannot_be_read_are_refused(team, fields, problem):
    with pytest.raises(Refused, match=problem):
        team.job("bad", **fields)
