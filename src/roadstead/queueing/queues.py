"""The statuses of ClusterQueues and LocalQueues, and the finalizers that keep what is in use."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES, ClusterQueue
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS, ResourceFlavor
from roadstead.api.kueue.local_queue import LOCAL_QUEUES, LocalQueue, LocalQueueFlavorUsage, LocalQueueResourceUsage
from roadstead.api.kueue.names import IN_USE_FINALIZER
from roadstead.api.kueue.quota import FlavorUsage, ResourceUsage
from roadstead.api.kueue.topology import TOPOLOGIES
from roadstead.api.meta import Object, Resource, with_condition
from roadstead.api.model import merge_patch
from roadstead.api.quantity import QuantityError, from_units, to_units
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Wake, patch, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog, respecified
from roadstead.queueing.fairness import Fairness
from roadstead.queueing.tally import Holdings, Tally, Totals
from roadstead.scheduling.demand import Pool

STATUS_INTERVAL = 0.5
"""Seconds over which changes of usage are gathered into one write."""
MAX_REPORTED_FLAVORS = 64
"""The most that a status can list, although a spec may have more."""


class QueueControllers:
    def __init__(self, catalog: Catalog, admitter: Admitter, writer: Writer) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self.tally = Tally(catalog, self._usage_changed)
        self._cluster_queues = Controller("ClusterQueue", self._reconcile_cluster_queue, writer)
        self._local_queues = Controller("LocalQueue", self._reconcile_local_queue, writer)
        self._flavors = Controller("ResourceFlavor", self._reconcile_flavor, writer)
        self._topologies = Controller("Topology", self._reconcile_topology, writer)
        self._fairness = fairness = Fairness(catalog, admitter, writer)
        self.controllers = self._cluster_queues, self._local_queues, self._flavors, self._topologies, fairness.cohorts

        admitter.on_queue.append(self._state_changed)
        catalog.cluster_queues.on_change(self._cluster_queue_changed)
        catalog.local_queues.on_change(self._local_queue_changed)
        catalog.flavors.on_change(self._flavor_changed)
        catalog.topologies.on_change(lambda name, *_: self._topologies.add(name))
        if fairness.sharing:
            catalog.cohorts.on_change(self._supply_changed)
            catalog.cluster_queues.on_change(self._supply_changed)

    def _usage_changed(self, key: str) -> None:
        if local_queue := self._catalog.local_queues.get(key):
            self._local_queues.add(key, STATUS_INTERVAL)
            key = local_queue.spec.cluster_queue
        if self._catalog.cluster_queues.get(key):
            self._cluster_queues.add(key, STATUS_INTERVAL)

    def _supply_changed(self, _: str, old: Object | None, new: Object | None) -> None:
        """A share is a part of what there is to borrow, so others' quota changes it."""
        if respecified(old, new) and self._catalog.cluster_queues.live and self._catalog.cohorts.live:
            for queue in self._catalog.cluster_queues:
                self._cluster_queues.add(queue.key, STATUS_INTERVAL)
            for cohort in self._catalog.cohorts:
                self._fairness.cohorts.add(cohort.key, STATUS_INTERVAL)

    def _flavor_changed(self, name: str, old: ResourceFlavor | None, _: ResourceFlavor | None) -> None:
        self._flavors.add(name)
        if old and old.spec.topology_name:
            self._topologies.add(old.spec.topology_name)

    def _state_changed(self, name: str) -> None:
        self._cluster_queues.add(name)
        for local_queue in self._catalog.local_queues_of[name]:
            self._local_queues.add(local_queue.key)

    def _cluster_queue_changed(self, name: str, old: ClusterQueue | None, new: ClusterQueue | None) -> None:
        if respecified(old, new):
            self._state_changed(name)
            for flavor in old.spec.flavor_names if old else ():
                self._flavors.add(flavor)
        else:
            self._cluster_queues.add(name, STATUS_INTERVAL)

    def _local_queue_changed(self, key: str, old: LocalQueue | None, new: LocalQueue | None) -> None:
        self._local_queues.add(key, 0 if respecified(old, new) else STATUS_INTERVAL)
        if respecified(old, new) and (queue := new or old):
            self._cluster_queues.add(queue.spec.cluster_queue, STATUS_INTERVAL)

    def _reconcile_cluster_queue(self, name: str, now: datetime) -> Iterator[Effect]:
        queue = self._catalog.cluster_queues.get(name)
        if queue is None:
            return
        # The scheduler also knows of the admissions that are not stored yet.
        scheduled = self._admitter.scheduler.queue(name)
        in_use = not queue.deleting or bool(scheduled and scheduled.holders)
        yield from set_finalizer(CLUSTER_QUEUES, queue, IN_USE_FINALIZER, in_use)
        if queue.deleting and in_use:
            yield Wake(now + timedelta(seconds=5))

        active = True, "Ready", "Can admit new workloads"
        if inactive := self._admitter.inactive(name):
            active = False, inactive.reason, f"Can't admit new workloads: {inactive.message}"
        totals = self.tally.of_cluster_queue(name)
        usage = _usage(queue, totals.reserving), _usage(queue, totals.admitted)
        yield from _report(CLUSTER_QUEUES, queue, active, totals, usage, self._fairness.share(scheduled), now)
        if self._fairness.sharing and scheduled and scheduled.parent:
            for cohort in scheduled.parent.path():
                self._fairness.cohorts.add(cohort.name)

    def _reconcile_local_queue(self, key: str, now: datetime) -> Iterator[Effect]:
        queue = self._catalog.local_queues.get(key)
        if queue is None:
            return
        name = queue.spec.cluster_queue
        parent = self._catalog.cluster_queues.get(name)
        active = True, "Ready", "Can submit new workloads"
        if queue.spec.stop_policy != "None":
            active = False, "Stopped", "The LocalQueue is stopped"
        elif parent is None:
            active = False, "ClusterQueueDoesNotExist", f"ClusterQueue {name} doesn't exist"
        elif inactive := self._admitter.inactive(name):
            active = False, "ClusterQueueIsInactive", f"ClusterQueue {name} is inactive: {inactive.message}"
        totals = self.tally.of_local_queue(key)
        usage = _local_usage(parent, totals.reserving), _local_usage(parent, totals.admitted)
        yield from self._fairness.sample(queue, totals.admitted.usage, now)
        yield from _report(LOCAL_QUEUES, queue, active, totals, usage, self._fairness.consumption(queue), now)

    def _reconcile_flavor(self, name: str, _: datetime) -> Iterator[Effect]:
        if flavor := self._catalog.flavors.get(name):
            in_use = not flavor.deleting or name in self._catalog.cluster_queues_with
            yield from set_finalizer(RESOURCE_FLAVORS, flavor, IN_USE_FINALIZER, in_use)

    def _reconcile_topology(self, name: str, _: datetime) -> Iterator[Effect]:
        if topology := self._catalog.topologies.get(name):
            in_use = not topology.deleting or name in self._catalog.flavors_with
            yield from set_finalizer(TOPOLOGIES, topology, IN_USE_FINALIZER, in_use)


def _report(
    resource: Resource[Object],
    queue: ClusterQueue | LocalQueue,
    active: tuple[bool, str, str],
    totals: Totals,
    usage: tuple[Any, Any],
    fair_sharing: Any,
    now: datetime,
) -> Iterator[Effect]:
    generation = queue.metadata.generation
    status = queue.status.replace(
        conditions=with_condition(queue.status.conditions, "Active", *active, now=now, generation=generation),
        pending_workloads=totals.pending,
        reserving_workloads=totals.reserving.workloads,
        admitted_workloads=totals.admitted.workloads,
        flavors_reservation=usage[0],
        flavors_usage=usage[1],
        fair_sharing=fair_sharing,
    )
    if status != queue.status:
        changes = {"status": merge_patch(queue.status, status)}
        priority = Priority.TALLY if status.conditions == queue.status.conditions else Priority.STATUS
        yield patch(resource, queue, changes, priority, subresource="status")


def _usage(queue: ClusterQueue, holdings: Holdings) -> tuple[FlavorUsage, ...]:
    def of(flavor: str, resource: str, nominal: Any) -> ResourceUsage:
        used = holdings.usage[Pool(flavor, resource)]
        try:
            borrowed = max(0, used - to_units(resource, nominal)) if queue.spec.cohort_name else 0
        except QuantityError:  # The queue is inactive for it, and says so.
            borrowed = 0
        return ResourceUsage(name=resource, total=from_units(resource, used), borrowed=from_units(resource, borrowed))

    flavors = {flavor.name: flavor.resources for group in queue.spec.resource_groups for flavor in group.flavors}
    return tuple(
        FlavorUsage(name=flavor, resources=tuple(of(flavor, each.name, each.nominal_quota) for each in quotas))
        for flavor, quotas in list(flavors.items())[:MAX_REPORTED_FLAVORS]
    )


def _local_usage(parent: ClusterQueue | None, holdings: Holdings) -> tuple[LocalQueueFlavorUsage, ...]:
    return tuple(
        LocalQueueFlavorUsage(
            name=flavor.name,
            resources=tuple(LocalQueueResourceUsage(name=each.name, total=each.total) for each in flavor.resources),
        )
        for flavor in (_usage(parent, holdings) if parent else ())
    )
