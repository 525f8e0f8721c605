"""Single pods, and what the hooks make of a pod."""

import re

import pytest

from tests.queueing.pods import GROUP, MANAGED, QUEUE, TOTAL, PodTeam, gates, held
from tests.queueing.test_topology import HOST, Hall
from tests.support.api import Refused
from tests.support.team import K, Team, condition, holds, says, stamp, template

SPOT = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}


@pytest.fixture
def team(api):
    return PodTeam(api)


def test_a_pod_waits_behind_its_gates_and_runs_on_its_flavor(team, api):
    pod = team.pod("one", 2, labels={"cost-center": "7", f"{K}max-exec-time-seconds": "600"})
    assert gates(pod) == ["admission", "topology"] and held(pod)
    assert pod["metadata"]["labels"][MANAGED] == "true"
    assert re.fullmatch("[0-9a-f]{8}", pod["metadata"]["annotations"][f"{K}role-hash"])
    workload = team.workload_of(pod)
    assert re.fullmatch("pod-one-[0-9a-f]{5}", workload["metadata"]["name"])
    assert (workload["metadata"]["labels"]["cost-center"], workload["spec"]["maximumExecutionTimeSeconds"]) == (
        "7",
        600,
    )
    assert "LocalQueue main doesn't exist" in team.told(pod, "Inadmissible")

    team.flavor("spot", nodeLabels={"pool": "spot"}, tolerations=[SPOT])
    team.queue(quotas={"spot": {"cpu": 2}})
    started = team.ungated(pod)
    assert started["spec"]["nodeSelector"] == {"pool": "spot"}
    assert started["spec"]["tolerations"] == [*pod["spec"]["tolerations"], SPOT]
    assert started["metadata"]["annotations"][f"{K}workload"] == workload["metadata"]["name"]
    assert started["metadata"]["labels"][f"{K}podset"] == "main"
    team.run(pod)
    team.until(workload, lambda latest: says(latest, "PodsReady") == ("True", "Started"))

    following = team.pod("two")
    team.waits(team.workload_of(following))
    team.end(pod)
    assert team.finished(workload) == "Succeeded"
    team.until(pod, lambda latest: not held(latest))
    team.end(team.run(following), "Failed")
    assert team.finished(team.workload_of(following)) == "Failed"


def test_a_gated_pod_that_names_a_missing_queue_can_be_deleted(team, api):
    pods = team.pod("alone", queue="missing"), team.member("member", queue="missing", of=1)
    workloads = [team.waits(team.workload_of(each)) for each in pods]
    for pod, workload in zip(pods, workloads, strict=True):
        api.delete(pod)
        team.gone(pod)
        team.until(workload, lambda latest: holds(latest, "Finished") and not latest["metadata"].get("finalizers"))


def test_a_preempted_pod_is_marked_and_deleted_and_holds_its_quota_until_it_has_stopped(team, api):
    team.queue(cpu=1, preemption={"withinClusterQueue": "LowerPriority"})
    victim = team.run(team.pod("victim"))
    workload = team.workload_of(victim)
    urgent = team.pod("urgent", labels={f"{K}priority-class": team.priority_class("high", 9)})
    mark = condition(team.stopping(victim), "TerminationTarget")
    assert mark["reason"] == "WorkloadEvicted" and mark["message"].startswith("Preempted to make room")
    team.until(victim, lambda latest: not held(latest))
    team.settle()
    assert gates(api.get(urgent)) and holds(api.get(workload), "QuotaReserved")

    team.end(victim)  # It exits cleanly, but its work was cut short.
    team.ungated(urgent)
    assert team.finished(workload) == "OwnerNotFound"
    assert says(api.get(workload), "Requeued") == ("False", "Preempted")


def test_to_delete_its_workload_ends_a_pod_whether_or_not_it_runs(team, api):
    team.queue(cpu=1)
    running, waiting = team.run(team.pod("running")), team.pod("waiting")
    api.delete(team.workload_of(waiting))
    team.gone(waiting)
    workload = team.workload_of(running)
    api.delete(workload)
    assert says(team.stopping(running), "TerminationTarget") == ("True", "WorkloadDeleted")
    team.settle()
    team.uses(1)
    team.end(running, "Failed")
    team.gone(workload)
    team.gone(running)


def test_a_pod_whose_gates_are_taken_off_by_hand_is_stopped(team, api):
    pod = team.pod("impatient")
    team.workload_of(pod)
    api.patch(pod, {"spec": {"schedulingGates": None}})
    team.gone(pod)
    assert team.told(pod, "Stopped") == "It is not admitted"


def test_a_waiting_pod_can_change_its_queue_and_priority_or_join_a_group(team, api):
    team.queue()
    pod, joiner = team.pod("pod", queue="wrong"), team.pod("joiner", queue="wrong")
    workload = team.workload_of(pod)
    api.patch(pod, {"metadata": {"labels": {QUEUE: "main", f"{K}priority-class": team.priority_class("high", 9)}}})
    team.ungated(pod)
    assert api.get(workload)["spec"]["priority"] == 9

    former = team.workload_of(joiner)
    api.patch(joiner, {"metadata": {"labels": {QUEUE: "main", GROUP: "group"}, "annotations": {TOTAL: "1"}}})
    assert team.ungated(joiner)["metadata"]["annotations"][f"{K}workload"] == "group"
    team.gone(former)


def test_a_pod_gets_what_its_checks_add_and_a_retry_leaves_it_waiting(team, api):
    check = team.create_global("AdmissionCheck", "check", spec={"controllerName": "example.com/check"})
    active = {"type": "Active", "status": "True", "reason": "Active", "message": "", "lastTransitionTime": stamp()}
    api.edit_status(check, lambda status: status.update(conditions=[active]))
    team.queue(admissionChecksStrategy={"admissionChecks": [{"name": team.named("check")}]})
    pod = team.pod("pod")
    workload = team.until(team.workload_of(pod), lambda latest: holds(latest, "QuotaReserved"))
    api.edit_status(workload, lambda status: status["admissionChecks"][0].update(state="Retry"))
    team.until(workload, lambda latest: says(latest, "Evicted") == ("False", "QuotaReserved"))
    assert gates(api.get(pod))

    updates = [{"name": "main", "annotations": {"ticket": "7"}, "nodeSelector": {"booking": "b"}}]
    api.edit_status(workload, lambda status: status["admissionChecks"][0].update(state="Ready", podSetUpdates=updates))
    started = team.ungated(pod)
    assert (started["metadata"]["annotations"]["ticket"], started["spec"]["nodeSelector"]) == ("7", {"booking": "b"})


def test_a_pod_takes_a_prebuilt_workload_only_if_that_pays_for_it(team, api):
    team.queue()
    limits = [{"type": "Container", "defaultRequest": {"memory": "1Gi"}}]
    pod = team.pod("pod", labels={f"{K}prebuilt-workload-name": "booked"})
    assert "doesn't exist" in team.told(pod, "PrebuiltWorkloadNotFound")
    team.workload("booked")
    assert team.ungated(pod)["metadata"]["annotations"][f"{K}workload"] == "booked"
    rival = team.pod("rival", labels={f"{K}prebuilt-workload-name": "booked"})
    assert "belongs to another Pod" in team.told(rival, "PrebuiltWorkloadNotFound")

    small = team.admitted(team.workload("small"))
    greedy = team.pod("greedy", 2, labels={f"{K}prebuilt-workload-name": "small"})
    assert team.finished(small) == "OutOfSync" and gates(api.get(greedy))

    team.create("LimitRange", "defaults", spec={"limits": limits})
    team.queue("wide", quotas={"plain": {"cpu": 1, "memory": "1Gi"}})
    team.admitted(team.workload("terse", queue="wide"))
    team.ungated(team.pod("defaulted", queue="wide", labels={f"{K}prebuilt-workload-name": "terse"}))


def test_the_pods_of_a_group_are_pinned_to_their_hosts_by_rank(api):
    team = Team(api)
    Hall(team, a1=1, a2=1, b1=1).open()
    annotations = {TOTAL: "2", f"{K}podset-required-topology": "rack", f"{K}pod-group-pod-index-label": "rank"}
    pods = [
        team.create(
            "Pod",
            name,
            labels={QUEUE: "main", GROUP: "group", "rank": rank},
            annotations=annotations,
            spec=template()["spec"],
        )
        for name, rank in (("first", "1"), ("second", "0"))
    ]
    pinned = [team.until(each, lambda latest: not gates(latest))["spec"]["nodeSelector"][HOST] for each in pods]
    assert pinned == [team.named("a2"), team.named("a1")]


def test_the_default_queue_takes_pods_but_none_that_belong_to_a_job(team, api):
    unqueued = team.job("unqueued", queue=None)
    team.settle()
    team.queue("default")
    namespace = {"kind": "Namespace", "metadata": {"name": team.namespace}}
    team.until(namespace, lambda latest: "roadstead.dev/default-queue" in latest["metadata"]["labels"])
    assert team.ungated(team.pod("plain", queue=None))["metadata"]["labels"][QUEUE] == "default"
    assert gates(team.pod("asks", queue="default", owner=unqueued))

    job = team.started(team.job("job", queue="default"))
    for pod in (team.pod("bare", queue=None, owner=job), team.pod("labelled", queue="default", owner=job)):
        assert not (gates(pod) or held(pod) or MANAGED in pod["metadata"].get("labels", ()))


def test_the_copy_of_a_queued_pod_is_queued_afresh_or_not_at_all(team, api):
    team.queue(cpu=1)
    original = team.ungated(team.pod("original"))

    def copy(name, labels):
        metadata = {key: original["metadata"][key] for key in ("namespace", "annotations", "finalizers")}
        return api.create(original | {"metadata": metadata | {"name": name, "labels": labels}})

    queued = copy("queued", original["metadata"]["labels"])
    assert gates(queued) == ["admission", "topology"] and f"{K}workload" not in queued["metadata"]["annotations"]
    free = copy("free", {MANAGED: "true"})
    assert not (gates(free) or held(free) or free["metadata"].get("labels"))


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"labels": {GROUP: "g"}}, f"metadata.annotations[{TOTAL}]: is required"),
        ({"annotations": {TOTAL: "2"}}, f"metadata.labels[{GROUP}]: is required"),
        ({"annotations": {GROUP: "g", TOTAL: "0"}}, f"metadata.annotations[{TOTAL}]: must be a whole number above 0"),
        ({"annotations": {GROUP: "No_Name", TOTAL: "1"}}, f"metadata.annotations[{GROUP}]: 'No_Name' cannot be"),
        ({"annotations": {GROUP: "g", TOTAL: "1", f"{K}role-hash": "A b"}}, "role-hash]: 'A b' cannot be"),
        ({"annotations": {GROUP: "g", TOTAL: "2"}, "labels": {f"{K}pod-group-pod-index": "2"}}, "from 0 to 1, not '2'"),
        ({"annotations": {GROUP: "g", TOTAL: "1", f"{K}prebuilt-workload-name": "w"}}, "the pod's group, 'g'"),
        ({"annotations": {f"{K}podset-slice-size": "2"}}, "podset-slice-size]: needs"),
        ({"annotations": {f"{K}elastic-job": "true"}}, "a Pod cannot be elastic"),
        ({"labels": {f"{K}max-exec-time-seconds": "soon"}}, "max-exec-time-seconds]: must be a number"),
        ({"nodeName": "node"}, "spec.nodeName: would have a queued pod run before it is admitted"),
    ],
)
def test_a_pod_that_cannot_be_queued_is_refused_with_its_field_named(team, fields, error):
    with pytest.raises(Refused, match=re.escape(error)):
        team.pod("wrong", **fields)


def test_a_running_pod_keeps_its_terms(team, api):
    team.queue()
    pod = team.run(team.member("pod", 2, of=1, annotations={f"{K}retriable-in-group": "false"}))
    for where, key, value in [
        ("labels", MANAGED, None),
        ("labels", QUEUE, "other"),
        ("labels", GROUP, "other"),
        ("annotations", TOTAL, "2"),
        ("annotations", f"{K}role-hash", "other"),
        ("annotations", f"{K}retriable-in-group", None),
    ]:
        with pytest.raises(Refused, match=re.escape(f"metadata.{where}[{key}]: ")):
            api.patch(pod, {"metadata": {where: {key: value}}})
    with pytest.raises(Refused, match="is set when a queued pod is created"):
        api.patch(team.pod("free", queue=None), {"metadata": {"labels": {MANAGED: "true"}}})

    def resize(cpu):
        change = {"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": cpu}}}]}}
        path = f"/api/v1/namespaces/{team.namespace}/pods/pod/resize"
        return api.call("PATCH", path, change, "application/strategic-merge-patch+json")

    with pytest.raises(Refused, match="cannot request more cpu"):
        resize("3")
    resize("1")
