"""What a job says in its labels and annotations, and what its Workload is told in return."""

import pytest

from tests.support.api import Refused
from tests.support.team import K, says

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
