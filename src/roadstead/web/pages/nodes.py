"""Racks and nodes, by how much of one resource their pods have asked for."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from aiohttp import web

from roadstead.api.kueue.names import WORKLOAD_ANNOTATION
from roadstead.api.kueue.topology import HOSTNAME_LABEL, TOPOLOGIES, Topology
from roadstead.api.model import Json
from roadstead.api.nodes import NODES, Node
from roadstead.api.own.terms import job_name
from roadstead.api.pods import PODS, Pod
from roadstead.api.quantity import from_units, to_units
from roadstead.daily.reader import Forbidden
from roadstead.local.simulated_nodes import RACK_LABEL
from roadstead.scheduling.accounting import in_units, pod_requests
from roadstead.web.paging import Part
from roadstead.web.rendering import by_weight
from roadstead.web.scene import Scene

_USUAL_LABELS = RACK_LABEL, "topology.kubernetes.io/rack", "topology.kubernetes.io/zone"
_PLACED_PODS = PODS.where(fields="spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed")


class Load(NamedTuple):
    used: int
    capacity: int

    @property
    def share(self) -> float:
        return min(self.used / self.capacity, 1)


class Host(NamedTuple):
    rack: str
    name: str
    load: Load
    trouble: str
    jobs: list[tuple[str, str]]
    """The namespace and name of each."""


async def nodes(scene: Scene, request: web.Request) -> Json:
    mirror, census = scene.mirror, await scene.census()
    try:
        found, pods = await mirror.require(NODES), await mirror.require(_PLACED_PODS)
    except Forbidden:
        raise Forbidden("This page needs the right to list Nodes, and Pods in all namespaces.") from None
    offers = [mirror.derived(_offer, each) for each in found]
    resources = sorted(
        {name for each in offers for name in each if "/" in name or name in ("cpu", "memory")}, key=by_weight
    )
    resource = next((each for each in (request.query.get("resource"), *resources) if each in resources), None) or "cpu"

    used, jobs = Counter[str](), dict[str, dict[tuple[str, str], None]]()
    for pod in pods:
        if amount := mirror.derived(_requests, pod).get(resource):
            used[pod.spec.node_name] += amount
            if workload := census.workloads.get(
                (pod.metadata.namespace, pod.metadata.annotations.get(WORKLOAD_ANNOTATION))
            ):
                jobs.setdefault(pod.spec.node_name, {})[pod.metadata.namespace, job_name(workload)] = None

    topologies = await mirror.if_there(TOPOLOGIES)
    hosts = sorted(
        (
            Host(
                _rack(node, topologies),
                node.key,
                Load(used[node.key], offer[resource]),
                _trouble(node),
                [*jobs.get(node.key, ())],
            )
            for node, offer in zip(found, offers, strict=True)
            if resource in offer
        ),
        key=lambda each: (not each.rack, len(each.rack), each.rack, len(each.name), each.name),
    )
    loads = {rack: _total([*members]) for rack, members in groupby(hosts, key=lambda each: each.rack)}
    part = Part(hosts, request, size=256)
    return {
        "resource": resource,
        "resources": resources,
        "quantity": lambda units: from_units(resource, units),
        "hosts": part,
        "total": _total(hosts),
        "idle": sum(not (each.load.used or each.trouble) for each in hosts),
        "troubled": sum(bool(each.trouble) for each in hosts),
        "racks": [(rack, loads[rack], [*members]) for rack, members in groupby(part.rows, key=lambda each: each.rack)],
    }


def _rack(node: Node, topologies: Sequence[Topology]) -> str:
    """By the first Topology that it stands in, or else by a usual label."""
    labels = node.metadata.labels
    declared = ([level for level in each.levels if level != HOSTNAME_LABEL] for each in topologies)
    for levels in (*declared, *([each] for each in _USUAL_LABELS)):
        if levels and all(each in labels for each in levels):
            return " / ".join(labels[each] for each in levels)
    return ""


def _trouble(node: Node) -> str:
    return "Not ready" if not node.ready else "Cordoned" if node.spec.unschedulable else ""


def _total(hosts: Sequence[Host]) -> Load:
    return Load(sum(each.load.used for each in hosts), sum(each.load.capacity for each in hosts))


def _offer(node: Node) -> dict[str, int]:
    try:
        return {name: units for name, each in node.status.allocatable.items() if (units := to_units(name, each)) > 0}
    except ValueError:
        return {}


def _requests(pod: Pod) -> dict[str, int]:
    try:
        return dict(in_units(pod_requests(pod.spec)))
    except ValueError:
        return {}
