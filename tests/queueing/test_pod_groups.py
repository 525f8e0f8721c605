"""Groups of pods, with each step of a pod's life held still."""

import pytest

from tests.queueing.pods import GROUP, QUEUE, TOTAL, PodTeam, counts, gates, held
from tests.support.team import K, holds, says, set_condition

AWAITING = "WaitingForReplacementPods"


@pytest.fixture
def team(api):
    return PodTeam(api)


def running_pair(team, **fields):
    pods = [team.member(name, **fields) for name in "ab"]
    return *map(team.run, pods), team.group_workload()


def test_a_group_is_admitted_whole_gives_back_quota_and_finishes(team, api):
    team.queue(cpu=4)
    pods = [team.member("leader", 2, of=3), team.member("worker-1", of=3)]
    assert "fewer than its 3 pods" in team.told(pods[0], "ErrWorkloadCompose")
    assert not api.list("Workload", team.namespace)
    pods.append(team.member("worker-2", of=3))
    workload = team.admitted(team.group_workload())
    assert counts(workload) == [1, 2] and workload["metadata"]["annotations"][f"{K}is-group-workload"] == "true"
    assert {each["uid"] for each in workload["metadata"]["ownerReferences"]} == {p["metadata"]["uid"] for p in pods}
    for pod in map(team.run, pods):
        assert pod["metadata"]["labels"][f"{K}podset"] == pod["metadata"]["annotations"][f"{K}role-hash"]
    team.until(workload, lambda latest: holds(latest, "PodsReady"))

    team.end(pods[0])
    team.uses(2)
    api.delete(pods[0])  # It still counts.
    team.end(pods[1])
    team.uses(1)
    assert held(api.get(pods[0])) and holds(api.get(workload), "PodsReady")
    team.end(pods[2])
    assert team.finished(workload) == "Succeeded"
    team.gone(pods[0])
    team.until(pods[2], lambda latest: not held(latest))


def test_a_failed_pod_is_kept_until_it_is_replaced_and_the_quota_stays(team, api):
    team.queue(cpu=2)
    a, b, workload = running_pair(team)
    team.until(workload, lambda latest: holds(latest, "PodsReady"))
    team.end(a, "Failed")
    waiting = team.until(workload, lambda latest: says(latest, AWAITING) == ("True", "PodsFailed"))
    assert says(waiting, "PodsReady") == ("False", "WaitForRecovery")
    assert holds(waiting, "Admitted") and held(api.get(a))

    c = team.run(team.member("c"))
    team.until(a, lambda latest: not held(latest))
    team.until(workload, lambda latest: says(latest, "PodsReady") == ("True", "Recovered"))
    assert says(api.get(workload), AWAITING) == ("False", "PodsReady")
    for pod in (b, c):
        team.end(pod)
    assert team.finished(workload) == "Succeeded"


def test_a_replacement_waits_until_its_predecessor_has_stopped_and_an_excess_pod_is_deleted(team, api):
    team.queue()
    a, _, _ = running_pair(team)
    excess = team.member("excess")
    team.gone(excess)
    team.told(excess, "ExcessPodDeleted")

    api.delete(a)
    c = team.member("c")
    team.until(a, lambda latest: not held(latest))
    team.settle()
    assert gates(api.get(c))
    team.end(a, "Failed")
    team.ungated(c)


def test_a_latecomer_that_the_quota_does_not_cover_stays_gated(team, api):
    team.queue()
    role = {f"{K}role-hash": "worker"}
    a, b, workload = running_pair(team, annotations=role)
    team.end(a, "Failed")
    greedy, odd = team.member("greedy", 3, annotations=role), team.member("odd")
    assert "less cpu than it requests" in team.told(greedy, "NoMatchingWorkload")
    assert "no pod set for its role" in team.told(odd, "NoMatchingWorkload")
    assert gates(api.get(greedy)) and gates(api.get(odd)) and holds(api.get(workload), "Admitted")
    api.delete(odd)
    team.gone(odd)
    assert "deletionTimestamp" not in api.get(b)["metadata"]


def test_a_role_that_is_named_by_hand_is_charged_as_its_largest_pod(team):
    team.queue(cpu=9)
    pods = [team.member(name, cpu, annotations={f"{K}role-hash": "worker"}) for name, cpu in (("a", 1), ("b", 3))]
    team.uses(6)
    assert all(map(team.ungated, pods))


def test_an_unretriable_group_ends_with_its_last_pod(team, api):
    team.queue()
    a, b, workload = running_pair(team, annotations={f"{K}retriable-in-group": "false"})
    team.end(a, "Failed")
    assert not holds(team.until(workload, lambda latest: holds(latest, AWAITING)), "Finished")
    team.end(b)
    assert team.finished(workload) == "Failed"
    team.until(a, lambda latest: not held(latest))


def test_a_serving_group_with_fast_admission_starts_with_one_pod_and_never_gives_back(team, api):
    team.queue()
    annotations = {f"{K}pod-group-serving": "true", f"{K}pod-group-fast-admission": "true"}
    first = team.run(team.member("first", of=3, annotations=annotations))
    team.uses(3)
    team.end(first)
    workload = team.until(team.group_workload(), lambda latest: holds(latest, AWAITING))
    assert "reclaimablePods" not in workload["status"] and not holds(workload, "Finished")
    for name in "abc":
        team.ungated(team.member(name, of=3, annotations=annotations))
    team.gone(team.member("d", of=3, annotations=annotations))


def test_a_preempted_group_queues_again_once_it_has_been_replaced_even_in_another_shape(team, api):
    team.queue(cpu=4, preemption={"withinClusterQueue": "LowerPriority"})
    a, b, workload = running_pair(team)
    urgent = team.pod("urgent", 4, labels={f"{K}priority-class": team.priority_class("high", 9)})
    team.end(team.stopping(a), "Failed")
    team.stopping(b)
    team.settle()
    assert gates(api.get(urgent))
    team.end(b, "Failed")
    team.end(team.run(urgent))
    team.finished(team.workload_of(urgent))
    team.settle()
    assert says(team.on_hold(workload), AWAITING) == ("True", "Preempted")
    assert held(api.get(a)) and held(api.get(b))

    replacements = team.member("c", 2), team.member("d", 2)
    assert all(map(team.ungated, replacements))
    team.uses(4)
    team.gone(a)
    team.gone(b)
    assert team.group_workload()["metadata"]["uid"] == workload["metadata"]["uid"]


def test_a_waiting_group_that_loses_a_pod_is_not_admitted_until_it_is_whole(team, api):
    a, b = team.member("a", annotations={f"{K}retriable-in-group": "false"}), team.member("b")
    workload = team.waits(team.group_workload())
    api.delete(a)
    team.gone(a)
    team.on_hold(workload)
    team.queue()
    team.settle()
    assert gates(api.get(b))
    team.member("a")
    team.ungated(b)


def test_a_group_can_be_deleted_half_made_or_running_and_its_name_used_again(team, api):
    team.queue()
    early = team.member("early")
    team.told(early, "ErrWorkloadCompose")
    api.delete(early)
    team.gone(early)

    *pods, workload = running_pair(team)
    for pod in pods:
        api.delete(pod)
    for pod in pods:
        team.until(pod, lambda latest: not held(latest))
    team.uses(2)
    for pod in pods:
        team.end(pod, "Failed")
    assert team.finished(workload) == "OwnerNotFound"
    assert running_pair(team)[-1]["metadata"]["uid"] != workload["metadata"]["uid"]


def test_a_name_is_free_again_once_the_pods_of_the_finished_group_are_gone(team, api):
    team.queue()
    old = team.run(team.member("old", of=1))
    team.end(old)
    team.finished(team.group_workload())
    new = team.member("new", of=1)
    assert "has finished; delete its earlier pods" in team.told(new, "WorkloadNameConflict")
    api.delete(old)
    team.ungated(new)


def test_to_delete_its_workload_deletes_all_of_a_group(team, api):
    team.queue()
    a, b, workload = running_pair(team)
    team.end(a, "Failed")
    api.delete(workload)
    team.gone(a)
    team.end(team.stopping(b), "Failed")
    team.gone(b)
    team.gone(workload)


def test_a_group_leaves_alone_the_workload_of_something_else(team, api):
    team.queue()
    foreign = team.admitted(team.workload_of(team.job("job")))
    pod = team.member("squatter", group=foreign["metadata"]["name"], of=1)
    assert "belongs to something else" in team.told(pod, "WorkloadNameConflict")
    api.delete(pod)
    team.gone(pod)
    assert api.get(foreign)["metadata"] == foreign["metadata"]


def test_a_group_takes_a_prebuilt_workload(team, api):
    team.queue()
    workload = team.admitted(team.workload("group", count=2))
    annotations = {f"{K}role-hash": "main", f"{K}prebuilt-workload-name": "group"}
    for pod in running_pair(team, annotations=annotations)[:2]:
        team.end(pod)
    assert team.finished(workload) == "Succeeded"


def test_pods_that_disagree_are_told_so_and_can_be_put_right(team, api):
    team.queue()
    a, b = team.member("a"), team.member("b", queue="other")
    team.until(a, lambda _: "name different queues, main and other" in str(api.list("Event", team.namespace)))
    api.patch(b, {"metadata": {"labels": {QUEUE: "main"}}})
    team.ungated(a)


def test_a_group_that_contradicts_its_admission_does_not_half_start(team, api):
    team.queue()
    pods = team.member("a"), team.member("b", labels={f"{K}local-queue-name": "stale"})
    assert all(map(team.ungated, pods))  # Our own labels are overwritten.

    check = team.create_global("AdmissionCheck", "check", spec={"controllerName": "example.com/check"})
    api.edit_status(check, lambda status: set_condition(status, "Active", True, "Active"))
    team.queue("checked", admissionChecksStrategy={"admissionChecks": [{"name": team.named("check")}]})
    pods = [team.member(name, group="two", queue="checked", annotations={"ticket": name}) for name in "cd"]
    workload = team.until(team.group_workload("two"), lambda latest: holds(latest, "QuotaReserved"))
    updates = [{"name": workload["spec"]["podSets"][0]["name"], "annotations": {"ticket": "c"}}]
    api.edit_status(workload, lambda status: status["admissionChecks"][0].update(state="Ready", podSetUpdates=updates))
    assert team.finished(workload) == "FailedToStart"
    assert all(gates(team.until(each, lambda latest: not held(latest))) for each in pods)


def test_the_longest_names_will_do(team):
    team.queue()
    team.ungated(team.pod("p" * 253))
    team.ungated(team.pod("member", annotations={GROUP: "g" * 253, TOTAL: "1"}))
