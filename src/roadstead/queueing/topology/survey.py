"""Tells the scheduler which nodes there are, and what takes room on them that it did not place there itself."""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

from roadstead.api.kueue.layout import Address, Layout, unpack
from roadstead.api.kueue.names import POD_SET_LABEL, TOPOLOGY_GATE, WORKLOAD_ANNOTATION
from roadstead.api.kueue.topology import HOSTNAME_LABEL
from roadstead.api.kueue.workload import PodSet, PodSetAssignment, Workload
from roadstead.api.meta import object_key
from roadstead.api.nodes import NODES, Node
from roadstead.api.pods import PODS, Pod
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.scheduling.accounting import pod_requests, taken_on_node
from roadstead.scheduling.demand import Units

log = logging.getLogger(__name__)

LIVE_PODS = PODS.where(fields="status.phase!=Succeeded,status.phase!=Failed")


class Placed(NamedTuple):
    """A pod set that has been given its domains."""

    pod_set: PodSet
    given: PodSetAssignment
    layout: Layout


def placed_sets(workload: Workload | None) -> Iterator[Placed]:
    if workload and (quota := workload.quota):
        for given in quota.pod_set_assignments:
            if given.topology_assignment:
                for pod_set in workload.spec.pod_sets:
                    if pod_set.name == given.name:
                        yield Placed(pod_set, given, unpack(given.topology_assignment))


def placed_names(workload: Workload | None) -> list[str]:
    quota = workload.quota if workload else None
    return [each.name for each in quota.pod_set_assignments if each.topology_assignment] if quota else []


def workload_keys(pod: Pod | None) -> list[str]:
    name = pod.metadata.annotations.get(WORKLOAD_ANNOTATION) if pod else None
    return [object_key(pod.metadata.namespace, name)] if pod and name else []


def address_of(pod: Pod, layout: Layout) -> Address | None:
    """Where the pod has been pinned to. None while it is behind the gate."""
    if any(gate.name == TOPOLOGY_GATE for gate in pod.spec.scheduling_gates):
        return None
    return tuple(pod.spec.node_selector.get(level, "") for level in layout.levels)


def hostnames(node: Node | None) -> list[str]:
    return [node.metadata.labels.get(HOSTNAME_LABEL, "")] if node else []


class Survey:
    """Nodes and pods are watched only while some flavor has a topology."""

    def __init__(self, catalog: Catalog, admitter: Admitter) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self.nodes = catalog.cache.informer(NODES)
        self.pods = catalog.cache.informer(LIVE_PODS)
        self.nodes_called = self.nodes.index(hostnames)
        self._pods_of = self.pods.index(workload_keys)
        self.on_node: list[Callable[[Node | None, Node | None], None]] = []
        """Called with the old and the new version when a node has changed in a way that matters."""

        placing = catalog.flavors.index(lambda each: [bool(each.spec.topology_name)])
        for informer in (self.nodes, self.pods):
            catalog.cache.run_while(informer, lambda: True in placing, catalog.flavors)
        self.nodes.on_change(self._node_changed)
        self.pods.on_change(lambda key, _, new: self._count(key, new))
        self.pods.on_live.append(self._pods_listed)
        catalog.workloads.on_change(self._workload_changed)

    @property
    def live(self) -> bool:
        return self.nodes.live and self.pods.live

    def pods_of(self, workload: Workload, pod_set: str) -> list[Pod]:
        """Those that have not ended, and have not been told to."""
        pods = self._pods_of[workload.key]
        return [p for p in pods if p.metadata.labels.get(POD_SET_LABEL) == pod_set and not (p.deleting or p.finished)]

    def stopping(self, workload: Workload) -> bool:
        return any(pod.deleting and pod.spec.node_name for pod in self._pods_of[workload.key])

    def _pods_listed(self) -> None:
        for node in self.nodes:
            self._node_changed(node.key, None, node)

    def _node_changed(self, name: str, old: Node | None, new: Node | None) -> None:
        # Until the pods are known, a node would look emptier than it is.
        if self._admitter.scheduler.set_node(name, new if self.pods.live else None):
            self._admitter.stir()
            for notify in self.on_node:
                notify(old, new)

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        if key in self._pods_of and placed_names(old) != placed_names(new):
            for pod in self._pods_of[key]:
                self._count(pod.key, pod)

    def _count(self, key: str, pod: Pod | None) -> None:
        node, units = (pod.spec.node_name, self._unplaced_use(pod)) if pod else ("", ())
        if self._admitter.scheduler.set_other_pod(key, node, units):
            self._admitter.stir()

    def _unplaced_use(self, pod: Pod) -> Units:
        if not pod.spec.node_name or pod.finished:
            return ()
        for key in workload_keys(pod):
            if pod.metadata.labels.get(POD_SET_LABEL) in placed_names(self._catalog.workloads.get(key)):
                return ()
        try:
            return taken_on_node(pod_requests(pod.spec))
        except ValueError as error:
            log.warning("Cannot tell what pod %s takes of its node: %s", pod.key, error)
            return (("pods", 1),)
