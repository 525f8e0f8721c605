"""Between the Workload API and the scheduler's own terms."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import msgspec

from roadstead.api.core import LimitRangeItem, ResourceList, read_template
from roadstead.api.kueue.workload import Admission, PodSet, PodSetAssignment, PodSetRequest, Workload
from roadstead.api.meta import find_condition
from roadstead.api.quantity import Quantity, QuantityError, from_units, to_units
from roadstead.scheduling.accounting import pod_units
from roadstead.scheduling.decisions import Admit
from roadstead.scheduling.demand import Constraints, PodSetDemand, Pool, Request, Reservation


class Surroundings:
    """What shapes a namespace's pods besides their templates. Make a new one when any of it changes."""

    def __init__(self, ranges: Iterable[LimitRangeItem] = (), overheads: Mapping[str, ResourceList] = {}) -> None:
        self._ranges = tuple(ranges)
        self._overheads = overheads
        # Workloads come in crowds with one template. They share the arithmetic, and the memory for its result.
        self._demand = lru_cache(maxsize=64)(self._work_out)

    def demand(self, pod_set: PodSet, count: int) -> PodSetDemand:
        return self._demand(pod_set.name, bytes(pod_set.template), count, pod_set.min_count)

    def _work_out(self, name: str, template: bytes, count: int, min_count: int | None) -> PodSetDemand:
        spec = read_template(msgspec.Raw(template)).spec
        units = pod_units(spec, self._ranges, self._overheads.get(spec.runtime_class_name))
        return PodSetDemand(
            name=name,
            count=count,
            min_count=min_count,
            per_pod=tuple(sorted(units.items())),
            constraints=Constraints(
                node_selector=tuple(sorted(spec.node_selector.items())),
                required_terms=spec.required_node_terms,
                tolerations=spec.tolerations,
            ),
        )


def needed_counts(workload: Workload) -> dict[str, int]:
    """The pods of each set that still need quota."""
    reclaimable = {each.name: each.count for each in workload.status.reclaimable_pods}
    return {each.name: max(0, each.count - reclaimable.get(each.name, 0)) for each in workload.spec.pod_sets}


def request_of(workload: Workload, queue: str, surroundings: Surroundings) -> Request:
    """Raises `ValueError`, with the cause, if its pods could not be created."""
    counts = needed_counts(workload)
    return Request(
        key=workload.key,
        uid=workload.metadata.uid,
        queue=queue,
        priority=workload.spec.priority or 0,
        queued_at=_queued_at(workload),
        pod_sets=tuple(surroundings.demand(each, counts[each.name]) for each in workload.spec.pod_sets),
    )


def reservation_of(workload: Workload, admission: Admission) -> Reservation:
    conditions = workload.status.conditions
    reserved, evicted = find_condition(conditions, "QuotaReserved"), find_condition(conditions, "Evicted")
    return Reservation(
        key=workload.key,
        uid=workload.metadata.uid,
        queue=admission.cluster_queue,
        priority=workload.spec.priority or 0,
        queued_at=_queued_at(workload),
        usage=usage_of(workload, admission),
        reserved_at=reserved.last_transition_time.timestamp() if reserved else 0,
        evicted_at=evicted.last_transition_time.timestamp() if evicted and evicted.holds else None,
    )


def usage_of(workload: Workload, admission: Admission) -> dict[Pool, int]:
    """What was given, less the share of pods that are no longer needed. It never depends on today's LimitRanges."""
    full = {each.name: each.count for each in workload.spec.pod_sets}
    needed = needed_counts(workload)
    usage: dict[Pool, int] = {}
    for given in admission.pod_set_assignments:
        admitted = full.get(given.name, 0) if given.count is None else given.count
        remaining = needed.get(given.name, admitted)
        for resource, flavor in given.flavors.items():
            amount = _stored_units(resource, given.resource_usage.get(resource, 0))
            if remaining < admitted:
                amount = amount * remaining // admitted
            pool = Pool(flavor, resource)
            usage[pool] = usage.get(pool, 0) + amount
    return usage


@lru_cache(maxsize=1024)
def _stored_units(resource: str, quantity: Quantity) -> int:
    try:
        return max(0, to_units(resource, quantity))
    except QuantityError:  # The webhook refuses it, but may not have been registered.
        return 0


def _queued_at(workload: Workload) -> float:
    created = workload.metadata.creation_timestamp
    return created.timestamp() if created else 0


def admission_of(decision: Admit) -> Admission:
    return Admission(
        cluster_queue=decision.request.queue,
        pod_set_assignments=tuple(
            PodSetAssignment(
                name=each.name,
                count=each.count,
                flavors=dict(each.flavors),
                resource_usage={resource: from_units(resource, units) for resource, units in each.amounts.items()},
            )
            for each in decision.pod_sets
        ),
    )


def resource_requests_of(request: Request) -> tuple[PodSetRequest, ...]:
    return tuple(
        PodSetRequest(
            name=each.name,
            resources={resource: from_units(resource, units * each.count) for resource, units in each.per_pod},
        )
        for each in request.pod_sets
    )
