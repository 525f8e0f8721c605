"""What must hold of placement on any fleet, checked against the nodes alone."""

from collections import Counter
from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from roadstead.api.kueue.layout import unpack
from roadstead.api.kueue.topology import HOSTNAME_LABEL as HOST
from roadstead.scheduling.decisions import Admit
from roadstead.scheduling.rules import Rules
from tests.scheduling.oracle import per_pod
from tests.scheduling.test_properties import EXAMPLES
from tests.scheduling.world import FAIR, World, on, pods

LEVELS = {"block": 1, "rack": 2, HOST: 3}  # and how much of a node's name tells the domain


def for_any_seed(test):
    options = settings(max_examples=EXAMPLES, phases=[Phase.explicit, Phase.generate], report_multiple_bugs=False)
    return options(given(random=st.integers(0, 2**32).map(Random))(test))


def placements(job):
    for pod_set, given in zip(job.workload.spec.pod_sets, job.admission.pod_set_assignments, strict=True):  # noqa: F402
        yield pod_set, Counter({host: count for (host,), count in unpack(given.topology_assignment).domains})


def free_gpus(world):
    free = {name: node.status.allocatable["gpu"] for name, node in world.nodes.items()}
    for job in world.jobs.values():
        for pod_set, hosts in placements(job) if job.admission else ():
            for host, count in hosts.items():
                free[host] -= count * per_pod(pod_set)["gpu"]
    return free


def by_domain(hosts, level):
    counts = Counter()
    for host, count in hosts.items():
        counts[host[: LEVELS[level]]] += count
    return counts


class Hall(World):
    def __init__(self, random):
        super().__init__(random.choice([Rules(), FAIR]))
        self.topology("hall", *LEVELS)
        self.flavor("all", nodeLabels={"pool": "gpu"}, topologyName="hall")
        self.flavor("part", nodeLabels={"block": "a"}, topologyName="hall")
        for name in (block + rack + host for block in "ab" for rack in "12" for host in "123"):
            if random.random() < 0.8:
                self.node(name, {"pool": "gpu", "block": name[0], "rack": name[:2]}, gpu=random.choice([1, 2, 3, 4, 8]))

    def store(self, decision):
        super().store(decision)
        if isinstance(decision, Admit):
            assert min(free_gpus(self).values()) >= 0, "a node is overfull"
            groups = {}
            for pod_set, hosts in placements(self.jobs[decision.request.key]):
                request = pod_set.topology_request
                assert hosts.total() == pod_set.count
                together = groups.setdefault(request.pod_set_group_name or pod_set.name, Counter())
                together += hosts
                assert not request.required or len(by_domain(together, request.required)) == 1, "spread too wide"
                for layer in request.podset_slice_required_topology_constraints:
                    assert not any(n % layer.size for n in by_domain(hosts, layer.topology).values()), (
                        "a slice is split"
                    )


def any_pod_set(random, name="main"):
    level = random.choice(list(LEVELS))
    request = random.choice([{"required": level}, {"required": level}, {"preferred": level}, {"unconstrained": True}])
    below = [each for each in LEVELS if LEVELS[each] >= LEVELS[level] and random.random() < 0.3]
    layers = [{"topology": each, "size": 2 ** (len(below) - index)} for index, each in enumerate(below)]
    count = random.randint(1, 2) * layers[0]["size"] if layers else random.randint(1, 7)
    request["podsetSliceRequiredTopologyConstraints"] = layers
    return pods(count, name=name, gpu=random.choice([1, 1, 2]), topology=request)


@for_any_seed
def test_no_node_is_overfull_every_request_is_kept_and_evictions_stop(random):
    world = Hall(random)
    for name in "pqr":
        flavors = [
            on(each, gpu=random.choice([8, 99])) for each in random.sample(["all", "part"], random.randint(1, 2))
        ]
        options = {"cohort": random.choice([None, "lab"]), "strict": random.random() < 0.2}
        world.queue(name, *flavors, within="LowerPriority", reclaim="Any", **options)
    for number in range(30):
        pod_sets = [any_pod_set(random, f"set{index}") for index in range(random.choice([1, 1, 2]))]
        if random.random() < 0.2:
            request = {"required": "rack", "podSetGroupName": "group"}
            pod_sets = [pods(name="leader", gpu=1, topology=request), pods(3, gpu=2, topology=request)]
        options = {"priority": random.randint(0, 3), "slow": random.random() < 0.4}
        world.submit(f"w{number}", random.choice("pqr"), *pod_sets, **options)
        if world.running and random.random() < 0.4:
            world.finish(random.choice(sorted(world.running)))
        if random.random() < 0.4:
            world.wait(random.choice([0.6, 3]))
            world.release(*sorted(world.stopping)[:1])
        if random.random() < 0.05:
            world.restart()

    for _ in range(100):
        world.release(*world.stopping)
        world.wait(3)
    assert not world.stopping
    for name in list(world.jobs):
        world.finish(name)
    assert not world.scheduler.queue("p").ground.placed, "room is still taken"


@for_any_seed
def test_a_pod_set_waits_only_if_there_is_no_way_to_place_it(random):
    world = Hall(random)
    world.queue("team", on("all", gpu=999))
    for number in range(12):
        free = free_gpus(world)
        world.submit(f"w{number}", "team", any_pod_set(random))
        (pod_set,) = world.jobs[f"w{number}"].workload.spec.pod_sets
        request = pod_set.topology_request
        room = {host: gpus // per_pod(pod_set)["gpu"] for host, gpus in free.items()}
        for layer in reversed(request.podset_slice_required_topology_constraints):
            room = {domain: n - n % layer.size for domain, n in by_domain(room, layer.topology).items()}
        most = max(by_domain(room, request.required).values(), default=0) if request.required else sum(room.values())
        assert (f"w{number}" in world.running) == (most >= pod_set.count)
