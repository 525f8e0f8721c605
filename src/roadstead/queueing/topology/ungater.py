"""Lets the pods of an admitted Workload through the topology gate, each pinned to its domain by a node selector."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from roadstead.api.kueue.layout import Address, Layout
from roadstead.api.kueue.names import TOPOLOGY_GATE
from roadstead.api.kueue.workload import Workload
from roadstead.api.pods import Pod
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Write, event, patch
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.topology.placer import Placer
from roadstead.queueing.topology.ranks import ranks_of, seat
from roadstead.queueing.topology.survey import (
    LIVE_PODS,
    Placed,
    Survey,
    address_of,
    placed_names,
    placed_sets,
    workload_keys,
)


class Ungater:
    def __init__(self, catalog: Catalog, survey: Survey, placer: Placer, writer: Writer) -> None:
        self._catalog = catalog
        self._survey = survey
        self._placer = placer
        # The write that pins a pod may be on its way, so its place stays its own until the pod shows the outcome.
        self._promised: dict[str, Address] = {}
        self.controller = Controller("topology gate", self._reconcile, writer)
        catalog.workloads.on_change(lambda key, _, new: self.controller.add(key) if placed_names(new) else None)
        survey.pods.on_change(self._pod_changed)
        placer.on_hosts.append(self.controller.add)

    def _pod_changed(self, key: str, old: Pod | None, new: Pod | None) -> None:
        self._promised.pop(key, None)
        for workload in workload_keys(new or old):
            if placed_names(self._catalog.workloads.get(workload)):
                self.controller.add(workload)

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        workload = self._catalog.workloads.get(key)
        if workload and self._survey.live and workload.holds("Admitted") and not workload.holds("Evicted"):
            for placed in placed_sets(workload):
                yield from self._pod_set(workload, placed, now)

    def _pod_set(self, workload: Workload, placed: Placed, now: datetime) -> Iterator[Effect]:
        layout, counts = placed.layout, dict(placed.layout.domains)
        taken: Counter[Address] = Counter()
        waiting: dict[str, Pod] = {}
        for pod in self._survey.pods_of(workload, placed.pod_set.name):
            if address := address_of(pod, layout):
                taken[address] += 1
                if all(address) and address not in counts and not pod.spec.node_name:
                    yield _abandon(pod, address, now)
            elif (promised := self._promised.get(pod.key)) and promised in counts:
                taken[promised] += 1
                yield _pin(pod, layout, promised)
            else:
                waiting[pod.key] = pod
        if waiting:
            ranks = ranks_of(waiting.values(), placed.pod_set.topology_request, sum(counts.values()))
            for key, address in seat(waiting, ranks, layout, taken, self._placer.closed(workload, placed)).items():
                self._promised[key] = address
                yield _pin(waiting[key], layout, address)


def _pin(pod: Pod, layout: Layout, address: Address) -> Write:
    gates = [gate for gate in pod.spec.scheduling_gates if gate.name != TOPOLOGY_GATE]
    spec = {"schedulingGates": gates or None, "nodeSelector": dict(zip(layout.levels, address, strict=True))}
    return patch(LIVE_PODS, pod, {"spec": spec}, Priority.JOB)


def _abandon(pod: Pod, address: Address, now: datetime) -> Write:
    """Its node selector can no longer change, so it fails, and its job makes another."""
    message = f"It was to run on {'/'.join(address)}, which its Workload no longer has"
    condition = {
        "type": "TerminationTarget",
        "status": "True",
        "reason": "UnschedulableOnAssignedNode",
        "message": message,
        "lastTransitionTime": now.replace(microsecond=0),
    }
    return patch(
        LIVE_PODS,
        pod,
        {"status": {"phase": "Failed", "conditions": [condition]}},
        Priority.JOB,
        subresource="status",
        type="strategic-merge-patch+json",
        events=[event(LIVE_PODS, pod, "UnschedulableOnAssignedNode", message, warning=True)],
    )
