"""Topology on a bare API server. The tests make the Nodes and the Pods, and bind them."""

import pytest

from roadstead.api.kueue.layout import unpack
from roadstead.api.kueue.placement import TopologyAssignment
from roadstead.api.model import from_json
from tests.support.team import K, condition, holds, says, template

HOST, GATE = "kubernetes.io/hostname", {"name": f"{K}topology"}


class Hall:
    """Nodes are named for their rack: `a1` is in rack `a`. Each pod takes one CPU."""

    def __init__(self, team, **cpus):
        self.team, self.api = team, team.api
        levels = [{"nodeLabel": "rack"}, {"nodeLabel": HOST}]
        self.topology = team.create_global("Topology", "hall", spec={"levels": levels})
        self.flavor = team.flavor("racked", nodeLabels={"owner": team.namespace}, topologyName=team.named("hall"))
        self.nodes = {}
        team.create("ServiceAccount", "default")
        for name, cpu in cpus.items():
            self.node(name, cpu)

    def node(self, name, cpu):
        labels = {"owner": self.team.namespace, "rack": name[0], HOST: self.team.named(name)}
        status = {"allocatable": {"cpu": str(cpu), "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}
        node = self.api.create({"kind": "Node", "metadata": {"name": labels[HOST], "labels": labels}, "status": status})
        self.nodes[name] = self.api.patch(node, {"spec": {"taints": None}})

    def open(self, **spec):
        """Returns once the operator has seen every node, each of which must have a CPU free."""
        self.queue = self.team.queue(quotas={"racked": {"cpu": 99}}, **spec)
        self.seen(*self.nodes)
        return self

    def seen(self, *names):
        for name in names:
            probe = self.team.workload(f"probe-{name}", pod=template(nodeSelector={HOST: self.team.named(name)}))
            self.team.finish(self.team.until(probe, lambda latest: holds(latest, "QuotaReserved")))

    def workload(self, name, count, **request):
        request = {"required": "rack", "podIndexLabel": "rank"} | request
        pod_set = {"name": "main", "count": count, "template": template(), "topologyRequest": request}
        return self.team.create("Workload", name, spec={"queueName": "main", "podSets": [pod_set]})

    def hosts(self, workload):
        (given,) = workload["status"]["admission"]["podSetAssignments"]
        layout = unpack(from_json(given["topologyAssignment"], TopologyAssignment))
        return {host.removeprefix(self.team.named("")): count for (host,), count in layout.domains}

    def moved(self, workload, **hosts):
        return self.team.until(workload, lambda latest: self.hosts(latest) == hosts)

    def pod(self, name, workload, rank=None):
        labels = {f"{K}podset": "main"} | ({} if rank is None else {"rank": str(rank)})
        annotations = {f"{K}workload": workload["metadata"]["name"]}
        spec = template(schedulingGates=[GATE])["spec"]
        return self.team.create("Pod", name, labels=labels, annotations=annotations, spec=spec)

    def pinned(self, pod):
        latest = self.team.until(pod, lambda latest: not latest["spec"].get("schedulingGates"))
        return latest["spec"]["nodeSelector"][HOST].removeprefix(self.team.named(""))

    def bind(self, pod):
        target = {"kind": "Node", "name": self.team.named(self.pinned(pod))}
        name, namespace = pod["metadata"]["name"], self.team.namespace
        body = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": target}
        self.api.call("POST", f"/api/v1/namespaces/{namespace}/pods/{name}/binding", body)


def test_pods_are_pinned_by_rank_and_a_surplus_one_waits_for_a_place(team, api):
    hall = Hall(team, a1=2, a2=1, b1=2).open()
    workload = team.admitted(hall.workload("job", 3))
    assert hall.hosts(workload) == {"a1": 2, "a2": 1}
    pods = [hall.pod(f"pod-{rank}", workload, rank) for rank in (2, 0, 1)]
    assert [hall.pinned(each) for each in pods] == ["a2", "a1", "a1"]

    surplus = hall.pod("surplus", workload, 0)
    api.delete(pods[0], gracePeriodSeconds=0)
    assert hall.pinned(surplus) == "a2"


def test_a_crowd_of_pods_without_ranks_fills_each_host_exactly(team):
    hall = Hall(team, a1=9, a2=6, a3=5).open()
    workload = team.admitted(hall.workload("job", 20))
    pods = [hall.pod(f"pod-{99 - number}", workload) for number in range(20)]
    assert sorted(map(hall.pinned, pods)) == ["a1"] * 9 + ["a2"] * 6 + ["a3"] * 5


def test_other_pods_take_room_and_its_own_are_not_counted_twice(team, api):
    hall = Hall(team, a1=4)
    daemon = team.create("Pod", "daemon", spec=template(nodeName=team.named("a1"))["spec"])
    hall.open()
    first = team.admitted(hall.workload("first", 2))
    for rank in range(2):
        hall.bind(hall.pod(f"pod-{rank}", first, rank))
    team.waits(hall.workload("too-large", 4), "even with no other workload running")
    team.admitted(hall.workload("second", 1))
    third = team.waits(hall.workload("third", 1), "no single rack")
    api.patch(daemon, {"status": {"phase": "Succeeded"}}, "status")
    team.admitted(third)


def test_a_deleted_node_is_replaced_in_its_rack_and_a_pod_that_was_sent_there_fails(team, api):
    hall = Hall(team, a1=2, a2=2, a3=1, a4=1, b1=2).open()
    workload = team.admitted(hall.workload("job", 4))
    stranded = hall.pod("stranded", workload, 0)
    assert hall.pinned(stranded) == "a1"
    api.delete(hall.nodes["a1"])
    assert holds(hall.moved(workload, a3=1, a4=1, a2=2), "Admitted")
    failed = team.until(stranded, lambda latest: latest["status"]["phase"] == "Failed")
    assert says(failed, "TerminationTarget") == ("True", "UnschedulableOnAssignedNode")
    assert hall.pinned(hall.pod("successor", workload, 0)) == "a3"
    assert team.named("a1") in team.told(workload, "NodeReplaced")


def test_without_a_stand_in_it_is_evicted_and_placed_afresh(team, api):
    hall = Hall(team, a1=1, a2=1, b1=3).open()
    job = team.job("job", parallelism=2, pod=template(annotations={f"{K}podset-required-topology": "rack"}))
    assert team.started(job)["spec"]["template"]["spec"]["schedulingGates"] == [GATE]
    workload = hall.moved(team.workload_of(job), a1=1, a2=1)
    api.delete(hall.nodes["a1"])
    latest = team.until(workload, lambda latest: holds(latest, "Admitted") and hall.hosts(latest) == {"b1": 2})
    assert [each["reason"] for each in latest["status"]["schedulingStats"]["evictions"]] == ["NodeFailures"]


@pytest.mark.parametrize(
    ("subresource", "failure"),
    [
        ("status", {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}),
        ("", {"spec": {"taints": [{"key": "broken", "effect": "NoExecute"}]}}),
    ],
)
def test_a_sick_node_is_kept_until_the_pods_on_it_stop(team, api, subresource, failure):
    hall = Hall(team, a1=1, a2=1).open()
    workload = team.admitted(hall.workload("job", 1))
    hall.bind(pod := hall.pod("pod", workload))
    assert hall.pinned(hall.pod("witness", team.admitted(hall.workload("witness", 1)))) == "a2"
    api.patch(hall.nodes["a1"], failure, subresource)
    hall.node("a3", 1)
    hall.seen("a3")
    assert hall.hosts(api.get(workload)) == {"a1": 1}
    api.delete(pod)
    hall.moved(workload, a3=1)


def test_a_node_that_a_finishing_job_no_longer_needs_can_go(team, api):
    hall = Hall(team, a1=1, a2=1).open()
    workload = team.admitted(hall.workload("job", 2))
    api.patch(workload, {"status": {"reclaimablePods": [{"name": "main", "count": 1}]}}, "status")
    team.until(hall.queue, lambda latest: latest["status"]["flavorsUsage"][0]["resources"][0]["total"] == "1")
    api.delete(hall.nodes["a1"])
    hall.node("b1", 1)
    hall.seen("b1")
    assert hall.pinned(hall.pod("last", workload)) == "a2"
    assert not condition(api.get(workload), "Evicted")


def test_the_places_of_pods_that_are_done_go_to_others(team, api):
    hall = Hall(team, a1=2, a2=2).open()
    workload = team.admitted(hall.workload("job", 4))
    pods = [hall.pod(f"pod-{rank}", workload, rank) for rank in range(4)]
    for pod in pods:
        hall.bind(pod)
    waiting = team.waits(hall.workload("next", 3), "no single rack")
    api.patch(workload, {"status": {"reclaimablePods": [{"name": "main", "count": 3}]}}, "status")
    for pod in pods[:3]:
        api.patch(pod, {"status": {"phase": "Succeeded"}}, "status")
    assert hall.hosts(team.admitted(waiting)) == {"a1": 2, "a2": 1}
    hall.moved(workload, a2=1)

    api.patch(pods[3], {"status": {"phase": "Succeeded"}}, "status")
    api.patch(workload, {"status": {"reclaimablePods": [{"name": "main", "count": 4}]}}, "status")
    hall.moved(workload)


def test_an_elastic_job_waits_and_preempts_nobody(team):
    hall = Hall(team, a1=1).open(preemption={"withinClusterQueue": "LowerPriority"})
    low = team.admitted(hall.workload("low", 1))
    job = team.job("elastic", priority=team.priority_class("high", 9), annotations={f"{K}elastic-job": "true"})
    team.waits(team.workload_of(job), "which an elastic job cannot use")
    assert not condition(team.api.get(low), "Evicted")


def test_a_topology_is_kept_while_a_flavor_names_it(team, api):
    hall = Hall(team)
    team.until(hall.topology, lambda latest: latest["metadata"].get("finalizers"))
    api.delete(hall.topology)
    hall.node("a1", 1)
    hall.open()
    for each in hall.queue, hall.flavor:
        api.delete(each)
    team.gone(hall.topology)
