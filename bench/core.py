"""The scheduling core alone, with no API server."""

import statistics
import time

from bench import objects
from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.topology import HOSTNAME_LABEL, Topology
from roadstead.api.kueue.workload import Workload
from roadstead.api.model import Json, from_json
from roadstead.api.nodes import Node
from roadstead.errors import RoadsteadError
from roadstead.operator.memory import collect_garbage_seldom
from roadstead.scheduling.decisions import Admit
from roadstead.scheduling.demand import Request
from roadstead.scheduling.scheduler import Scheduler
from roadstead.scheduling.workloads import Surroundings, request_of

FLAVOR = "default"
_SURROUNDINGS = Surroundings()


def admissions_a_second(queues: int, pending: int, *, queues_a_cohort: int, fitting: float) -> float:
    """Workloads of 3 sizes and 3 priorities wait, and the quota holds the share `fitting` of them at a time.

    Those that run finish whenever the scheduler rests, until all have run.
    """
    scheduler = Scheduler()
    scheduler.set_flavor(FLAVOR, from_json({"metadata": {"name": FLAVOR}}, ResourceFlavor))
    quota = max(3, round(2 * fitting * pending / queues))
    for n in range(queues):
        preemption = {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"}
        _add_queue(scheduler, f"q{n}", quota, cohortName=f"c{n // queues_a_cohort}", preemption=preemption)
    for n in range(pending):
        turn = n // queues
        scheduler.enqueue(_request(objects.workload(f"q{n % queues}", f"w{n}", 1 + turn % 3, turn // 3 % 3)))

    began, admitted = time.perf_counter(), 0
    while running := [each.request.key for each in scheduler.settle(0) if isinstance(each, Admit)]:
        admitted += len(running)
        for key in running:
            scheduler.remove(key)
    _expect(admitted, pending)
    return admitted / (time.perf_counter() - began)


def placement_seconds(nodes: int, pods: int, *, node_changes: bool, jobs: int = 4) -> float:
    """The median over several jobs, each of which fills whole nodes, prefers one rack, and stays.

    There are 16 nodes to a rack and 16 racks to a block. With `node_changes`, a node is added before each job.
    """
    scheduler, levels = Scheduler(), ["block", "rack", HOSTNAME_LABEL]
    topology = {"metadata": {"name": "racks"}, "spec": {"levels": [{"nodeLabel": each} for each in levels]}}
    scheduler.set_topology("racks", from_json(topology, Topology))
    flavor = {"metadata": {"name": FLAVOR}, "spec": {"topologyName": "racks", "nodeLabels": {"pool": "main"}}}
    scheduler.set_flavor(FLAVOR, from_json(flavor, ResourceFlavor))
    _add_queue(scheduler, "q", 64 * nodes)

    def add_node(n: int) -> None:
        labels = {"pool": "main", "block": f"b{n // 256}", "rack": f"r{n // 16}", HOSTNAME_LABEL: f"n{n}"}
        offered = {"cpu": 64, "memory": "512Gi", "pods": 110}
        status = {"allocatable": offered, "conditions": [{"type": "Ready", "status": "True"}]}
        scheduler.set_node(
            f"n{n}", from_json({"metadata": {"name": f"n{n}", "labels": labels}, "status": status}, Node)
        )

    for n in range(nodes):
        add_node(n)
    samples = []
    for n in range(jobs):
        manifest = objects.workload("q", f"w{n}", 64)
        manifest["spec"]["podSets"][0] |= {"count": pods, "topologyRequest": {"preferred": "rack"}}
        request, began = _request(manifest), time.perf_counter()
        if node_changes:
            add_node(nodes + n)
        scheduler.enqueue(request)
        layouts = [each.layouts["main"] for each in scheduler.settle(0) if isinstance(each, Admit)]
        samples.append(time.perf_counter() - began)
        _expect(sum(count for each in layouts for _, count in each.domains), pods)
    return statistics.median(samples)


def measure() -> dict[str, float]:
    collect_garbage_seldom()
    return {
        "admissions a second, all fit": admissions_a_second(1000, 100_000, queues_a_cohort=10, fitting=1),
        "admissions a second, a tenth fit": admissions_a_second(1000, 100_000, queues_a_cohort=10, fitting=0.1),
        "admissions a second, one cohort": admissions_a_second(1000, 100_000, queues_a_cohort=1000, fitting=0.1),
        "placement, ms": 1000 * placement_seconds(5000, 1024, node_changes=False),
        "placement after a node is added, ms": 1000 * placement_seconds(5000, 1024, node_changes=True),
    }


def _add_queue(scheduler: Scheduler, name: str, cpus: int, **spec: object) -> None:
    manifest = {"metadata": {"name": name}, "spec": objects.queue_spec(FLAVOR, cpus) | spec}
    scheduler.set_queue(name, from_json(manifest, ClusterQueue))


def _request(manifest: Json) -> Request:
    manifest["metadata"]["uid"] = manifest["metadata"]["name"]
    return request_of(from_json(manifest, Workload), manifest["metadata"]["namespace"], _SURROUNDINGS)


def _expect(found: int, wanted: int) -> None:
    if found != wanted:
        raise RoadsteadError(f"The scheduler admitted {found} where {wanted} fit.")
