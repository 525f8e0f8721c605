"""The statuses of ClusterQueues and LocalQueues, and the finalizers that keep queues and flavors while in use."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES, ClusterQueue
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES, LocalQueue, LocalQueueFlavorUsage, LocalQueueResourceUsage
from roadstead.api.kueue.names import IN_USE_FINALIZER
from roadstead.api.kueue.quota import FlavorUsage, ResourceUsage
from roadstead.api.meta import Object, Resource, with_condition
from roadstead.api.model import merge_patch
from roadstead.api.quantity import QuantityError, from_units, to_units
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Wake, patch, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog, respecified
from roadstead.queueing.tally import Holdings, Tally, Totals
from roadstead.scheduling.demand import Pool

STATUS_INTERVAL = 1.0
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
        self.controllers = self._cluster_queues, self._local_queues, self._flavors

        admitter.on_queue.append(self._state_changed)
        catalog.cluster_queues.on_change(self._cluster_queue_changed)
        catalog.local_queues.on_change(self._local_queue_changed)
        catalog.flavors.on_change(lambda name, *_: self._flavors.add(name))

    def _usage_changed(self, key: str) -> None:
        if local_queue := self._catalog.local_queues.get(key):
            self._local_queues.add(key, STATUS_INTERVAL)
            key = local_queue.spec.cluster_queue
        if self._catalog.cluster_queues.get(key):
            self._cluster_queues.add(key, STATUS_INTERVAL)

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
        yield from _report(CLUSTER_QUEUES, queue, active, totals, usage, now)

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
        yield from _report(LOCAL_QUEUES, queue, active, totals, usage, now)

    def _reconcile_flavor(self, name: str, _: datetime) -> Iterator[Effect]:
        if flavor := self._catalog.flavors.get(name):
            in_use = not flavor.deleting or name in self._catalog.cluster_queues_with
            yield from set_finalizer(RESOURCE_FLAVORS, flavor, IN_USE_FINALIZER, in_use)


def _report(
    resource: Resource[Object],
    queue: ClusterQueue | LocalQueue,
    active: tuple[bool, str, str],
    totals: Totals,
    usage: tuple[Any, Any],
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
    )
    if status != queue.status:
        changes = {"status": merge_patch(queue.status, status)}
        yield patch(resource, queue, changes, Priority.STATUS, subresource="status")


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
