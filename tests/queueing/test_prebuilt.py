import pytest

from tests.support.api import Refused
from tests.support.team import K, condition, holds, says, template

PREBUILT = f"{K}prebuilt-workload-name"


def test_a_job_waits_for_its_workload_and_adopts_it(team, api):
    team.queue()
    job = team.job("late", labels={PREBUILT: "booked"})
    assert "booked, which doesn't exist" in team.told(job, "PrebuiltWorkloadNotFound")
    assert not team.workloads_of(job)
    workload = team.workload("booked", queue="typo")
    team.started(job)
    adopted = team.workload_of(job)["metadata"]
    assert (adopted["name"], adopted["labels"]) == ("booked", {f"{K}job-uid": job["metadata"]["uid"]})
    with pytest.raises(Refused, match=r"prebuilt-workload-name\]: can change only while the job is suspended"):
        api.patch(job, {"metadata": {"labels": {PREBUILT: "other"}}})

    rival = team.job("rival", annotations={PREBUILT: "booked"})
    assert "belongs to another Job, late" in team.told(rival, "PrebuiltWorkloadNotFound")
    team.complete(job)
    team.until(workload, lambda latest: says(latest, "Finished") == ("True", "Succeeded"))
    assert api.get(rival)["spec"]["suspend"]


def test_an_eviction_gives_the_job_back_its_own_template_not_the_workloads(team, api):
    team.flavor(nodeLabels={"pool": "gpu"})
    team.queue()
    workload = team.admitted(team.workload("booked", pod=template(labels={"theirs": "x"})))
    pod = template(labels={"mine": "y"}, nodeSelector={"disk": "ssd"})
    job = team.job("own", pod=pod, annotations={PREBUILT: "booked"})
    assert team.started(job)["spec"]["template"]["spec"]["nodeSelector"] == {"disk": "ssd", "pool": "gpu"}
    api.patch(workload, {"spec": {"active": False}})
    team.until(job, lambda latest: latest["spec"] == job["spec"])
    team.waits(workload, "deactivated")


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"cpu": 2}, "resources"),
        ({"pod": template(resources={"requests": {"cpu": "1"}, "limits": {"memory": "1Gi"}})}, "resources"),
        ({"pod": template(initContainers=[{"name": "more", "image": "work"}])}, "containers"),
        ({"parallelism": 2}, "is 2, not 1"),
        ({"labels": {f"{K}max-exec-time-seconds": "5"}}, "maximum execution time"),
    ],
)
def test_a_job_that_does_not_match_never_starts_and_frees_the_quota(team, api, fields, problem):
    team.queue(cpu=1)
    workload = team.admitted(team.workload("booked"))
    job = team.job("other", annotations={PREBUILT: "booked"}, **fields)
    finished = condition(team.until(workload, lambda latest: holds(latest, "Finished")), "Finished")
    assert finished["reason"] == "OutOfSync" and problem in finished["message"]
    team.started(team.job("next"))
    assert api.get(job)["spec"] == job["spec"]


def test_a_running_job_that_strays_keeps_the_quota_until_its_pods_are_gone(team, api):
    team.queue(cpu=1)
    workload = team.workload("booked")
    job = team.started(team.job("strays", completions=9, labels={PREBUILT: "booked"}))
    team.report(job, active=1)
    api.patch(job, {"spec": {"parallelism": 3}})
    team.suspended(job)
    waiting = team.waits(team.workload("next"), "insufficient unused quota")
    api.patch(job, {"status": {"active": 0}}, "status")
    team.admitted(waiting)
    assert says(api.get(workload), "Finished") == ("True", "OutOfSync")
