"""Nodes are named for their place: `a12` is in block `a`, rack `a1`."""

import pytest

from roadstead.api.kueue.layout import unpack
from roadstead.api.kueue.topology import HOSTNAME_LABEL as HOST
from roadstead.scheduling.obstacles import NoRoom
from roadstead.scheduling.topology.repair import repair
from roadstead.scheduling.topology.siting import Party
from roadstead.scheduling.topology.wish import read_wish
from roadstead.scheduling.workloads import Surroundings
from tests.scheduling.world import on, pods

RACK = {"required": "rack"}


def place(name):
    return {"pool": "gpu", "block": name[0], "rack": name[:2]}


def fleet(world, levels=("block", "rack", HOST), **gpus):
    world.topology("hall", *levels)
    world.flavor("gpu", nodeLabels={"pool": "gpu"}, topologyName="hall")
    for name, count in gpus.items():
        world.node(name, place(name), gpu=count, cpu=8)
    world.queue("team", on("gpu", gpu=100, cpu=100), within="LowerPriority")


def slices(*layers):
    return {"podsetSliceRequiredTopologyConstraints": [{"topology": level, "size": size} for level, size in layers]}


@pytest.mark.parametrize(
    ("count", "request_", "domains"),
    [
        (5, RACK, {"a21": 4, "a22": 1}),
        (9, {"preferred": "rack"}, {"a11": 4, "a12": 4, "a22": 1}),
        (15, {"preferred": "rack"}, {"a11": 4, "a12": 4, "a21": 4, "a22": 1, "b11": 2}),
        (2, {"unconstrained": True}, {"b11": 2}),
        (5, None, {"a22": 1, "b11": 2, "a11": 2}),
        (6, {"required": "block"} | slices((HOST, 3)), {"a11": 3, "a12": 3}),
        (12, {"required": "block"} | slices(("rack", 4), (HOST, 2)), {"a11": 4, "a12": 4, "a21": 4}),
        (5, {"required": "block"} | slices((HOST, 3)), {"a11": 3, "a12": 2}),
    ],
)
def test_where_pods_go(world, count, request_, domains):
    fleet(world, a11=4, a12=4, a21=4, a22=1, b11=2)
    world.submit("job", "team", count=count, gpu=1, topology=request_)
    assert world.domains_of("job") == domains


@pytest.mark.parametrize(
    ("count", "request_", "why"),
    [
        (4, RACK, "no single rack of flavor gpu has room for its 4 pods"),
        (5, RACK, "no single rack of flavor gpu has room for its 5 pods, even with no other workload running"),
        (4, slices((HOST, 4)), "the nodes of flavor gpu do not have room for its 4 pods in slices of 4"),
        (1, {"required": "row"}, "flavor gpu cannot place it: its topology has no level row"),
        (
            2,
            RACK | slices(("block", 2)),
            "flavor gpu cannot place it: the level of the slices is above that of the whole pod set",
        ),
    ],
)
def test_why_it_waits(world, count, request_, why):
    fleet(world, a11=4, a21=2)
    world.submit("first", "team", count=3, gpu=1)
    world.submit("job", "team", count=count, gpu=1, topology=request_)
    assert world.why("job") == f"pod set main: {why}"


def test_only_nodes_that_would_take_the_pod_count(world):
    fleet(world, a11=1, a12=1)
    world.node("a13", place("a13"), gpu=1, ready=False)
    world.node("a14", place("a14"), gpu=1, spec={"unschedulable": True})
    world.node("a15", place("a15"), gpu=1, spec={"taints": [{"key": "repair", "effect": "NoSchedule"}]})
    world.node("a16", place("a16") | {"pool": "other"}, gpu=1)
    world.node("a17", place("a17"), gpu=1, pods=0)
    term = {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["a11"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    world.submit("picky", "team", count=2, gpu=1, spec={"affinity": affinity})
    world.submit("hardy", "team", count=3, gpu=1, spec={"tolerations": [{"key": "repair", "operator": "Exists"}]})
    assert world.waiting == {"picky"}
    assert world.domains_of("hardy") == {"a11": 1, "a12": 1, "a15": 1}


def test_other_pods_take_room_and_a_new_node_or_their_end_wakes_those_who_wait(world):
    fleet(world, a11=2)
    world.scheduler.set_other_pod("daemon", "a11", (("gpu", 1),))
    for name in "first", "second":
        world.submit(name, "team", count=2, gpu=1, topology=RACK)
    assert not world.running
    world.node("a21", place("a21"), gpu=2)
    assert world.running == {"first"}
    world.scheduler.set_other_pod("daemon", "", ())
    world.settle()
    assert world.domains_of("second") == {"a11": 2}


def test_a_topology_without_hosts_pools_each_rack(world):
    fleet(world, ("block", "rack"), a11=2, a12=2, a21=3)
    world.submit("first", "team", count=4, gpu=1, topology=RACK)
    world.restart()
    world.submit("second", "team", count=3, gpu=1, topology=RACK)
    assert [world.domains_of(name) for name in ("first", "second")] == [{"a/a1": 4}, {"a/a2": 3}]


def test_preempts_for_nodes_although_quota_is_left_and_only_where_it_helps(world):
    fleet(world, a11=2, a12=2, a21=2)
    for name, host in ("in-the-way", "a11"), ("elsewhere", "a21"):
        world.submit(name, "team", gpu=1, spec={"nodeSelector": {HOST: host}})
    world.submit("urgent", "team", count=4, gpu=1, topology=RACK, priority=9)
    assert world.evictions == [("in-the-way", "urgent", "InClusterQueue")]
    assert world.domains_of("urgent") == {"a11": 2, "a12": 2}


def test_queues_without_a_common_cohort_or_flavor_still_share_their_nodes(world):
    fleet(world, a11=2)
    world.flavor("block-a", nodeLabels={"block": "a"}, topologyName="hall")
    world.queue("other", on("block-a", gpu=100))
    world.submit("victim", "team", gpu=1, slow=True)
    world.submit("urgent", "team", count=2, gpu=1, priority=9)
    world.submit("outsider", "other", gpu=1)
    world.release("victim")
    assert world.running == {"urgent"}
    world.finish("urgent")
    assert world.running == {"victim", "outsider"}


def test_the_next_flavor_is_tried_when_the_nodes_of_the_first_are_full(world):
    fleet(world, a11=1)
    world.flavor("spare", nodeLabels={"pool": "spare"}, topologyName="hall")
    world.node("s11", place("s11") | {"pool": "spare"}, gpu=2)
    world.queue("team", on("default", gpu=9), on("gpu", gpu=9), on("spare", gpu=9))
    world.submit("placed", "team", count=2, gpu=1, topology=RACK)
    world.submit("anywhere", "team", count=9, gpu=1)
    world.submit("unasking", "team", gpu=1)
    assert (world.flavor_of("placed", "gpu"), world.flavor_of("anywhere", "gpu")) == ("spare", "default")
    assert "flavor gpu cannot place it: it is only for pod sets that ask for a topology" in world.why("unasking")


def test_partial_admission_takes_the_most_that_one_rack_holds(world):
    fleet(world, a11=2, a12=1, a21=2)
    world.submit("job", "team", count=5, at_least=2, gpu=1, topology=RACK)
    assert world.domains_of("job") == {"a11": 2, "a12": 1}


def test_a_missing_topology_makes_the_queue_inactive(world):
    world.flavor("gpu", nodeLabels={"pool": "gpu"}, topologyName="hall")
    world.queue("team", on("gpu", gpu=1))
    assert world.scheduler.queue("team").inactive.reason == "TopologyNotFound"
    world.topology("hall", HOST)
    assert world.scheduler.queue("team").inactive is None


# Groups

GROUP = RACK | {"podSetGroupName": "model"}


def test_a_group_takes_the_rack_in_which_its_leader_fits_too(world):
    fleet(world, a11=4, a21=4, a22=1)
    world.submit("job", "team", pods(name="leader", gpu=1, topology=GROUP), pods(4, gpu=1, topology=GROUP))
    assert (world.domains_of("job", "leader"), world.domains_of("job")) == ({"a21": 1}, {"a21": 3, "a22": 1})


def test_a_leader_goes_where_it_displaces_no_worker(world):
    fleet(world, a11=4, a12=3)
    world.submit("job", "team", pods(name="leader", gpu=1, topology=GROUP), pods(3, gpu=2, topology=GROUP))
    assert (world.domains_of("job", "leader"), world.domains_of("job")) == ({"a12": 1}, {"a11": 2, "a12": 1})


def test_a_leader_that_asks_for_nothing_goes_with_its_workers(world):
    fleet(world, a11=1, a21=2)
    world.submit("job", "team", pods(2, gpu=1, topology=GROUP), pods(name="leader", topology=GROUP))
    assert (world.domains_of("job", "leader"), world.flavor_of("job", "gpu", "leader")) == ({"a21": 1}, "gpu")


# Failed nodes


def repaired(world, *lost):
    job, terrain = world.jobs["job"], world.scheduler.terrain("gpu")
    (pod_set,), (given,) = job.workload.spec.pod_sets, job.admission.pod_set_assignments
    party = Party(
        Surroundings().demand(pod_set, given.count), terrain, read_wish(pod_set.topology_request, terrain.levels)
    )
    result = repair([party], {"main": unpack(given.topology_assignment)}, lost)
    return None if isinstance(result, NoRoom) else [(host, count) for (host,), count in result["main"].domains]


@pytest.mark.parametrize(
    ("request_", "spares", "lost", "result"),
    [
        (RACK, {"a13": 4, "a21": 2}, ["a11"], [("a13", 2), ("a12", 2)]),
        (RACK, {"a13": 1, "a21": 2}, ["a11"], None),
        (RACK, {"a13": 3, "a21": 4}, ["a11", "a12"], [("a21", 4)]),
        ({"preferred": "rack"}, {"a21": 4, "b11": 2}, ["a12"], [("a11", 2), ("a21", 2)]),
        (slices(("rack", 4)), {"a13": 3, "a21": 2}, ["a11"], [("a13", 2), ("a12", 2)]),
        (slices(("rack", 4)), {"a21": 4}, ["a11"], None),
        (slices((HOST, 2)), {"a13": 1, "a14": 1, "b11": 3}, ["a11"], [("b11", 2), ("a12", 2)]),
    ],
)
def test_the_pods_of_a_lost_node_go_where_the_request_still_holds(world, request_, spares, lost, result):
    fleet(world, a11=2, a12=2)
    world.submit("job", "team", count=4, gpu=1, topology=request_)
    for name, gpus in spares.items():
        world.node(name, place(name), gpu=gpus)
    assert repaired(world, *lost) == result


def test_a_cordoned_survivor_still_ties_the_job_to_its_rack(world):
    fleet(world, a11=2, a12=2)
    world.submit("job", "team", count=4, gpu=1, topology=RACK)
    world.node("a12", place("a12"), gpu=2, spec={"unschedulable": True})
    world.node("a21", place("a21"), gpu=2)
    assert repaired(world, "a11") is None
