"""How things stand, worked out when it is asked for. Between scrapes this costs nothing."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.configuration import Metrics
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.quota import ResourceQuota
from roadstead.api.meta import find_condition
from roadstead.api.quantity import Quantity, QuantityError, parse_quantity
from roadstead.operator.metrics.families import LOCAL
from roadstead.operator.metrics.scope import cohort_names, is_shown, lineage
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.tally import Tally, Totals
from roadstead.scheduling.demand import Pool
from roadstead.scheduling.quota import Node
from roadstead.scheduling.shares import share_of

Labels = dict[str, str]


class Reading(NamedTuple):
    name: str
    labels: Labels
    value: float


class Gauges:
    def __init__(self, catalog: Catalog, admitter: Admitter, tally: Tally, settings: Metrics) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self._scheduler = admitter.scheduler
        self._tally = tally
        self._settings = settings

    def read(self) -> Iterator[Reading]:
        active, finished = Counter(self._about_to_be_tried()), Counter(self._finished())
        for queue in self._catalog.cluster_queues:
            labels, totals = {"cluster_queue": queue.key}, self._tally.of_cluster_queue(queue.key)
            yield from _counts("", labels, totals, active[queue.key], finished[queue.key])
            yield from self._cluster_queue(queue, labels)
            if self._settings.enable_cluster_queue_resources:
                yield from self._resources(queue, totals, labels)
        for local in self._catalog.local_queues:
            if is_shown(local, self._settings.local_queue_metrics):
                labels = {"name": local.metadata.name, "namespace": local.metadata.namespace}
                totals = self._tally.of_local_queue(local.key)
                yield from _counts(LOCAL, labels, totals, active[local.key], finished[local.key])
                yield from self._local_queue(local, totals, labels)
        yield from self._cohorts()

    def _about_to_be_tried(self) -> Iterator[str]:
        """The keys of both queues of each such Workload. One whose admission is being stored is still pending."""
        requests = [admit.request for admit in self._admitter.admissions.values()]
        for stored in self._catalog.cluster_queues:
            if (queue := self._scheduler.queue(stored.key)) and not queue.inactive:
                requests += (each.request for each in queue.waitlist if not (each.batch and each.batch.parked))
        for request in requests:
            yield from (request.queue, request.local_queue)

    def _finished(self) -> Iterator[str]:
        """The keys of both queues of each finished Workload."""
        for workload in self._catalog.workloads:
            if workload.finished:
                yield (key := workload.local_queue_key)
                local = self._catalog.local_queues.get(key)
                if source := workload.admission or (local and local.spec):
                    yield source.cluster_queue

    def _cluster_queue(self, queue: ClusterQueue, labels: Labels) -> Iterator[Reading]:
        state = "terminating" if queue.deleting else "pending" if self._admitter.inactive(queue.key) else "active"
        for each in ("pending", "active", "terminating"):
            yield Reading("cluster_queue_status", labels | {"status": each}, each == state)
        if scheduled := self._scheduler.queue(queue.key):
            yield Reading("admission_cycle_preemption_skips", labels, scheduled.preemption_skips)
        yield Reading("cluster_queue_info", labels | self._ancestry(queue.spec.cohort_name), 1)

    def _ancestry(self, parent: str, alone: str = "") -> Labels:
        return {"parent_cohort": parent, "root_cohort": (lineage(self._catalog, parent or alone) or [""])[-1]}

    def _resources(self, queue: ClusterQueue, totals: Totals, labels: Labels) -> Iterator[Reading]:
        scheduled, asked = self._scheduler.queue(queue.key), Counter({pool.resource: 0 for pool, _ in _quotas(queue)})
        shapes = Counter(waiter.request.pod_sets for waiter in scheduled.waitlist) if scheduled else Counter()
        for pod_sets, workloads in shapes.items():
            for pod_set in pod_sets:
                asked.update({resource: units * pod_set.count * workloads for resource, units in pod_set.per_pod})
        for resource, units in asked.items():
            yield Reading("cluster_queue_resource_pending", labels | {"resource": resource}, _amount(resource, units))

        labels = labels | {"cohort": queue.spec.cohort_name}
        if self._scheduler.rules.fair_strategies:
            yield Reading("cluster_queue_weighted_share", labels, _share(scheduled))
        for pool, quota in _quotas(queue):
            pooled = labels | pool._asdict()
            yield Reading("cluster_queue_nominal_quota", pooled, _quantity(quota.nominal_quota))
            yield Reading("cluster_queue_borrowing_limit", pooled, _quantity(quota.borrowing_limit))
            yield Reading("cluster_queue_lending_limit", pooled, _quantity(quota.lending_limit))
            yield from _held("cluster_queue_", pooled, totals, pool)

    def _local_queue(self, queue: LocalQueue, totals: Totals, labels: Labels) -> Iterator[Reading]:
        active = find_condition(queue.status.conditions, "Active")
        for each in ("True", "False", "Unknown"):
            yield Reading(f"{LOCAL}status", labels | {"active": each}, each == (active.status if active else "Unknown"))
        if parent := self._catalog.cluster_queues.get(queue.spec.cluster_queue):
            for pool, _ in _quotas(parent):
                yield from _held(LOCAL, labels | pool._asdict(), totals, pool)
        if page := self._scheduler.ledger.get(queue.key):
            labels = labels | {"cluster_queue": queue.spec.cluster_queue}
            yield Reading(f"{LOCAL}admission_fair_sharing_usage", labels, page.score)

    def _cohorts(self) -> Iterator[Reading]:
        admitted: Counter[str] = Counter()
        reserved: dict[str, Counter[Pool]] = {name: Counter() for name in sorted(cohort_names(self._catalog))}
        for queue in self._catalog.cluster_queues:
            totals = self._tally.of_cluster_queue(queue.key)
            for name in lineage(self._catalog, queue.spec.cohort_name):
                admitted[name] += totals.admitted.workloads
                reserved[name] += totals.reserving.usage
        for name, usage in reserved.items():
            labels, stored, node = {"cohort": name}, self._catalog.cohorts.get(name), self._scheduler.cohort(name)
            yield Reading("cohort_info", labels | self._ancestry(stored.spec.parent_name if stored else "", name), 1)
            yield Reading("cohort_subtree_admitted_active_workloads", labels, admitted[name])
            if self._scheduler.rules.fair_strategies:
                yield Reading("cohort_weighted_share", labels, _share(node))
            quota = {pool: account.total for pool, account in node.accounts.items() if account.total} if node else {}
            for metric, amounts in (("cohort_subtree_quota", quota), ("cohort_subtree_resource_reservations", usage)):
                for pool, units in amounts.items():
                    yield Reading(metric, labels | pool._asdict(), _amount(pool.resource, units))


def _counts(prefix: str, labels: Labels, totals: Totals, active: int, finished: int) -> Iterator[Reading]:
    active = min(active, totals.pending)
    yield Reading(f"{prefix}pending_workloads", labels | {"status": "active"}, active)
    yield Reading(f"{prefix}pending_workloads", labels | {"status": "inadmissible"}, totals.pending - active)
    yield Reading(f"{prefix}reserving_active_workloads", labels, totals.reserving.workloads)
    yield Reading(f"{prefix}admitted_active_workloads", labels, totals.admitted.workloads)
    yield Reading(f"{prefix}finished_workloads", labels, finished)


def _held(prefix: str, labels: Labels, totals: Totals, pool: Pool) -> Iterator[Reading]:
    yield Reading(f"{prefix}resource_reservation", labels, _amount(pool.resource, totals.reserving.usage[pool]))
    yield Reading(f"{prefix}resource_usage", labels, _amount(pool.resource, totals.admitted.usage[pool]))


def _quotas(queue: ClusterQueue) -> list[tuple[Pool, ResourceQuota]]:
    """Each pool once, even in a spec that no webhook has seen: a repeated series would spoil the whole scrape."""
    flavors = (flavor for group in queue.spec.resource_groups for flavor in group.flavors)
    return list({Pool(flavor.name, each.name): each for flavor in flavors for each in flavor.resources}.items())


def _amount(resource: str, units: int) -> float:
    try:
        return units / (1000 if resource == "cpu" else 1)
    except OverflowError:
        return math.inf


def _quantity(quantity: Quantity | None) -> float:
    try:
        return math.inf if quantity is None else float(parse_quantity(quantity))
    except (QuantityError, OverflowError):
        return math.nan


def _share(node: Node | None) -> float:
    share = share_of(node) if node else None
    return 0 if share is None else math.nan if share.weightless else share.amount
