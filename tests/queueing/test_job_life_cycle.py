import hashlib

import pytest

from tests.support.api import Refused
from tests.support.team import K, condition, holds, says, set_condition, stamp, template
from tests.support.waiting import eventually

PREEMPTING = {"withinClusterQueue": "LowerPriority"}
SPOT = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}


def pod_of(job):
    return job["spec"]["template"]


def test_a_job_is_born_suspended_gets_one_workload_starts_and_finishes(team, api):
    team.flavor("gpu", nodeLabels={"pool": "gpu"}, tolerations=[SPOT])
    team.queue(quotas={"gpu": {"cpu": 4}})
    job = team.job("train", parallelism=2, completions=2, labels={"cost-center": "x", "other": "y"})
    assert job["spec"]["suspend"] is True

    pod = pod_of(team.started(job))
    workload = team.workload_of(job)
    digest = hashlib.sha1(f"Job\nbatch\ntrain\n{job['metadata']['uid']}".encode()).hexdigest()
    assert workload["metadata"]["name"] == f"job-train-{digest[:5]}"
    assert workload["metadata"]["labels"] == {f"{K}job-uid": job["metadata"]["uid"], "cost-center": "x"}
    assert workload["status"]["admission"]["podSetAssignments"] == [
        {"name": "main", "count": 2, "flavors": {"cpu": team.named("gpu")}, "resourceUsage": {"cpu": "2"}}
    ]
    assert (pod["spec"]["nodeSelector"], pod["spec"]["tolerations"]) == ({"pool": "gpu"}, [SPOT])
    assert pod["metadata"]["annotations"] == {f"{K}workload": workload["metadata"]["name"]}
    assert pod["metadata"]["labels"] == pod_of(job)["metadata"]["labels"] | {
        f"{K}podset": "main",
        f"{K}local-queue-name": "main",
        f"{K}cluster-queue-name": team.named("main"),
    }

    team.complete(job)
    workload = team.until(workload, lambda latest: "finalizers" not in latest["metadata"])
    assert says(workload, "Finished") == ("True", "Succeeded")
    eventually(lambda: team.events(job).keys() == {"CreatedWorkload", "Started", "FinishedWorkload"})
    eventually(lambda: team.events(workload).keys() == {"QuotaReserved", "Admitted"})


def test_a_job_without_the_label_is_left_alone(team, api):
    team.queue()
    plain = team.job("plain", queue=None)
    team.started(team.job("queued"))
    assert api.get(plain) == plain
    assert not team.workloads_of(plain)


def test_a_failed_job_frees_its_quota(team, api):
    team.queue(cpu=1)
    first = team.started(team.job("first"))
    second = team.job("second")
    team.waits(team.workload_of(second), "insufficient unused quota for cpu")

    def fail(status):
        status["startTime"] = stamp()
        for type in ("FailureTarget", "Failed"):
            set_condition(status, type, True, "BackoffLimitExceeded", "Too many failures")

    api.edit_status(first, fail)
    team.started(second)
    finished = condition(team.workload_of(first), "Finished")
    assert (finished["reason"], finished["message"]) == ("Failed", "Too many failures")


def test_a_victim_is_restored_and_keeps_its_quota_until_its_pods_are_gone(team, api):
    team.flavor("gpu", nodeLabels={"pool": "gpu"}, tolerations=[SPOT])
    team.queue(quotas={"gpu": {"cpu": 1}}, preemption=PREEMPTING)
    low = team.job("low", pod=template(nodeSelector={"disk": "ssd"}, annotations={"mine": "kept"}))
    team.report(team.started(low), active=1)
    high = team.job("high", priority=team.priority_class("high", 100))

    stopped = team.until(low, lambda latest: latest["spec"]["suspend"] and pod_of(latest) == pod_of(low))
    assert "startTime" not in stopped["status"]
    api.patch(low, {"status": {"active": 0, "terminating": 1}}, "status")
    team.waits(team.workload_of(high), "waiting for 1 preempted workload to stop")
    victim = team.workload_of(low)
    assert says(victim, "Preempted") == ("True", "InClusterQueue")
    assert holds(victim, "QuotaReserved") and api.get(high)["spec"]["suspend"]

    api.patch(low, {"status": {"terminating": 0}}, "status")
    team.started(high)
    victim = team.workload_of(low)
    assert [says(victim, each) for each in ("QuotaReserved", "Admitted", "Evicted", "Requeued")] == [
        ("False", "Pending"),
        ("False", "NoReservation"),
        ("True", "Preempted"),
        ("True", "Preempted"),
    ]
    assert victim["status"]["schedulingStats"]["evictions"] == [
        {"reason": "Preempted", "underlyingCause": "", "count": 1}
    ]

    team.complete(high)
    team.started(low)
    assert says(team.workload_of(low), "Evicted") == ("False", "QuotaReserved")


def test_pods_that_never_finish_terminating_do_not_hold_quota_for_ever(team, api):
    team.queue(cpu=1)
    job = team.started(team.job("stuck"))
    team.report(job, terminating=1)
    workload = team.workload_of(job)

    def evicted_long_ago(status):
        set_condition(status, "Evicted", True, "NodeFailures")
        status["conditions"][-1]["lastTransitionTime"] = "2020-01-01T00:00:00Z"

    api.edit_status(workload, evicted_long_ago)
    team.until(workload, lambda latest: says(latest, "Requeued") == ("True", "NodeFailures"))


def test_a_second_admission_leaves_nothing_of_the_first_flavor(team, api):
    team.flavor("a", nodeLabels={"zone": "a"}, tolerations=[SPOT])
    team.flavor("b", nodeLabels={"rack": "b"})
    team.queue(quotas={"a": {"cpu": 1}, "b": {"cpu": 1}}, preemption=PREEMPTING)
    low = team.started(team.job("low", pod=template(nodeSelector={"disk": "ssd"})))
    assert pod_of(low)["spec"]["nodeSelector"] == {"disk": "ssd", "zone": "a"}
    team.report(low)

    team.job("high", priority=team.priority_class("high", 100), pod=template(nodeSelector={"rack": "other"}))
    low = team.until(low, lambda latest: "rack" in pod_of(latest)["spec"]["nodeSelector"])
    assert pod_of(low)["spec"]["nodeSelector"] == {"disk": "ssd", "rack": "b"}
    assert "tolerations" not in pod_of(low)["spec"]


def test_finished_pods_give_back_quota_that_the_job_will_not_need_again(team):
    team.queue(cpu=3)
    job = team.started(team.job("wide", parallelism=3, completions=4))
    waiting = team.job("next", cpu=2)
    team.report(job, succeeded=2, active=2)
    team.until(team.workload_of(job), lambda w: w["status"].get("reclaimablePods") == [{"name": "main", "count": 1}])
    team.waits(team.workload_of(waiting), "insufficient unused quota")
    team.report(job, succeeded=3, active=1)
    team.started(waiting)


def test_partial_admission_shrinks_the_job_and_eviction_restores_it(team, api):
    team.queue(cpu=3)
    annotations = {f"{K}job-min-parallelism": "2", f"{K}job-completions-equal-parallelism": "true"}
    job = team.job("elastic", parallelism=5, completions=5, completionMode="Indexed", annotations=annotations)
    spec = team.started(job)["spec"]
    assert (spec["parallelism"], spec["completions"]) == (3, 3)
    with pytest.raises(Refused, match=r"spec\.parallelism: cannot change"):
        api.patch(job, {"spec": {"parallelism": 5, "completions": 5}})

    workload = api.patch(team.workload_of(job), {"spec": {"active": False}})
    team.until(job, lambda latest: (latest["spec"]["parallelism"], latest["spec"]["completions"]) == (5, 5))
    team.waits(workload, "deactivated")


def test_edits_to_a_waiting_job_reach_its_workload(team, api):
    team.queue(cpu=2)
    job = team.job("big", parallelism=3, queue="typo")
    workload = team.waits(team.workload_of(job), "LocalQueue typo doesn't exist")
    assert "LocalQueue typo doesn't exist" in team.told(job, "Inadmissible")
    api.patch(job, {"metadata": {"labels": {f"{K}queue-name": "main"}}})
    team.waits(workload, "the queue can never have more than 2")
    api.patch(job, {"spec": {"parallelism": 2, "template": {"spec": {"nodeSelector": {"disk": "ssd"}}}}})
    assert pod_of(team.started(job))["spec"]["nodeSelector"] == {"disk": "ssd"}
    assert team.workload_of(job)["metadata"]["uid"] == workload["metadata"]["uid"]


def test_a_running_job_that_grows_is_stopped_and_queued_at_its_new_size(team, api):
    team.queue(cpu=2)
    job = team.started(team.job("grows", parallelism=1, completions=9))
    team.report(job, active=1)
    first = team.workload_of(job)
    api.patch(job, {"spec": {"parallelism": 3}})
    team.suspended(job)
    assert holds(api.get(first), "QuotaReserved")
    api.patch(job, {"status": {"active": 0}}, "status")
    team.gone(first)
    assert team.waits(team.workload_of(job))["spec"]["podSets"][0]["count"] == 3


def test_a_job_that_is_unsuspended_by_hand_is_stopped_again(team, api):
    team.queue(cpu=1)
    job = team.job("pushy", cpu=2)
    team.workload_of(job)
    api.patch(job, {"spec": {"suspend": False}})
    team.suspended(job)
    assert "not admitted" in team.told(job, "Suspended")


def test_deleting_the_workload_stops_the_job_which_gets_a_new_one(team, api):
    team.queue(cpu=1)
    job = team.started(team.job("kept"))
    team.report(job, active=1)
    first = team.workload_of(job)
    api.delete(first)
    team.suspended(job)
    team.waits(team.workload("other"), "insufficient unused quota")
    api.patch(job, {"status": {"active": 0}}, "status")
    team.gone(first)
    team.waits(team.workload_of(job), "insufficient unused quota")


@pytest.mark.parametrize("with_workload", [False, True])
def test_deleting_the_job_frees_its_quota_and_strands_no_finalizer(team, api, with_workload):
    team.queue(cpu=1)
    job = team.started(team.job("doomed"))
    workload, waiting = team.workload_of(job), team.job("next")
    api.delete(job)
    if with_workload:  # As the garbage collector would.
        api.delete(workload)
        team.gone(workload)
    else:
        workload = team.until(workload, lambda latest: "finalizers" not in latest["metadata"])
        assert says(workload, "Finished") == ("True", "OwnerNotFound")
    team.started(waiting)


def test_a_job_made_anew_under_the_same_name_gets_its_own_workload(team, api):
    team.queue(cpu=1)
    old = team.started(team.job("again"))
    api.delete(old)
    new = team.started(team.job("again"))
    assert holds(team.workload_of(old), "Finished") and not holds(team.workload_of(new), "Finished")


def test_taking_the_label_off_a_waiting_job_removes_its_workload(team, api):
    job = team.job("leaves")
    workload = team.workload_of(job)
    api.patch(job, {"metadata": {"labels": {f"{K}queue-name": None}}})
    team.gone(workload)
    assert api.get(job)["spec"]["suspend"]


def test_flavors_that_contradict_each_other_fail_the_start_and_free_the_quota(team, api):
    team.flavor("a", nodeLabels={"zone": "a"})
    team.flavor("b", nodeLabels={"zone": "b"})
    groups = [*team.groups({"a": {"cpu": 1}}), *team.groups({"b": {"memory": "1Gi"}})]
    team.queue(resourceGroups=groups)
    job = team.job("torn", pod=template(resources={"requests": {"cpu": "1", "memory": "1Gi"}}))
    assert "node selector zone" in team.told(job, "FailedToStart")
    assert says(team.workload_of(job), "Finished") == ("True", "FailedToStart")
    assert api.get(job)["spec"]["suspend"]
    team.started(team.job("next"))


def test_a_job_waits_for_its_priority_class_and_says_so(team):
    team.queue()
    job = team.job("vip", priority=team.named("gold"))
    assert f"WorkloadPriorityClass {team.named('gold')} doesn't exist" in team.told(job, "PriorityClassNotFound")
    assert not team.workloads_of(job)
    team.priority_class("gold", 7)
    team.started(job)
    assert team.workload_of(job)["spec"]["priority"] == 7


def test_priority_follows_the_label_the_class_and_the_pods(team, api):
    team.queue()
    low, high = team.priority_class("low", 1), team.priority_class("high", 9)
    job = team.started(team.job("ranked", priority=low))
    workload = team.workload_of(job)
    api.patch(job, {"metadata": {"labels": {f"{K}priority-class": high}}})
    team.until(workload, lambda latest: latest["spec"]["priority"] == 9)
    api.patch({"kind": "WorkloadPriorityClass", "metadata": {"name": high}}, {"value": 20})
    team.until(workload, lambda latest: latest["spec"]["priority"] == 20)

    team.create_global("PriorityClass", "pods", value=33)
    spec = team.workload_of(team.job("by-pod", pod=template(priorityClassName=team.named("pods"))))["spec"]
    assert (spec["priority"], spec["priorityClassRef"]["kind"]) == (33, "PriorityClass")


def test_the_longest_name_and_repeated_variables_are_no_obstacle(team):
    team.queue()
    pod = template()
    pod["spec"]["containers"][0]["env"] = [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]
    job = team.started(team.job("x" * 63, pod=pod))
    (pod_set,) = team.workload_of(job)["spec"]["podSets"]
    assert pod_set["template"]["spec"]["containers"][0]["env"] == [{"name": "A", "value": "2"}]


def test_a_job_that_is_preempted_as_it_starts_keeps_its_quota_until_its_pods_have_been_counted(team):
    def say_suspended(value, **counts):
        team.api.edit_status(
            low, lambda status: (status.update(counts), set_condition(status, "Suspended", value, "Told"))
        )

    queue = team.queue(cpu=1, preemption={"withinClusterQueue": "LowerPriority"}, stopPolicy="Hold")
    low = team.job("low")
    say_suspended(True)
    team.api.patch(queue, {"spec": {"stopPolicy": "None"}})
    team.started(low)
    high = team.job("high", priority=team.priority_class("high", 1))
    victim = team.until(team.workload_of(low), lambda latest: holds(latest, "Evicted"))
    team.waits(team.workload_of(high), "to stop")
    assert not team.api.get(low)["spec"]["suspend"]

    say_suspended(False, active=1)
    team.suspended(low)
    assert holds(team.api.get(victim), "QuotaReserved")
    say_suspended(True, active=0)
    team.started(high)
