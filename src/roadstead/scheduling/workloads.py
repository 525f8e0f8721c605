"""Between the Workload API and the scheduler's own terms."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import msgspec

from roadstead.api.core import LimitRangeItem, PodSpec, ResourceList, read_template
from roadstead.api.kueue.configuration import Resources
from roadstead.api.kueue.layout import pack, unpack
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import Admission, PodSet, PodSetAssignment, PodSetRequest, Workload, is_elastic
from roadstead.api.meta import find_condition
from roadstead.api.quantity import Quantity, QuantityError, from_units, to_units
from roadstead.scheduling.accounting import Amounts, in_units, pod_requests, taken_on_node
from roadstead.scheduling.decisions import Admit
from roadstead.scheduling.demand import Constraints, Footprint, PodSetDemand, Pool, Request, Reservation, Site, Units
from roadstead.scheduling.tariff import charge_for
from roadstead.scheduling.topology.terrain import footprint_of


class Surroundings:
    """What shapes a namespace's pods besides their templates. Make a new one when any of it changes."""

    def __init__(
        self,
        ranges: Iterable[LimitRangeItem] = (),
        overheads: Mapping[str, ResourceList] = {},
        resources: Resources = Resources(),
        with_devices: Callable[[PodSpec, Amounts], Amounts] = lambda _, amounts: amounts,
    ) -> None:
        self._resources = resources
        self._with_devices = with_devices
        self._ranges = tuple(ranges)
        self._overheads = overheads
        # Workloads come in crowds with one template. They share the arithmetic, and the memory for its result.
        self._demand = lru_cache(maxsize=64)(self._work_out)

    def demand(self, pod_set: PodSet, count: int) -> PodSetDemand:
        return self._demand(pod_set.name, bytes(pod_set.template), count, pod_set.min_count, pod_set.topology_request)

    def _work_out(
        self, name: str, template: bytes, count: int, min_count: int | None, topology: TopologyRequest | None
    ) -> PodSetDemand:
        spec = read_template(msgspec.Raw(template)).spec
        requests = pod_requests(spec, self._ranges, self._overheads.get(spec.runtime_class_name))
        return PodSetDemand(
            name=name,
            count=count,
            min_count=min_count,
            per_pod=in_units(self._with_devices(spec, charge_for(requests, self._resources))),
            on_node=taken_on_node(requests),
            topology=topology,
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


def request_of(workload: Workload, queue: str, surroundings: Surroundings, *, timeouts_requeue: bool = True) -> Request:
    """Raises `ValueError`, with the cause, if its pods could not be created.

    With `timeouts_requeue`, one whose pods were not ready in time has lost its place in the queue.
    """
    counts = needed_counts(workload)
    pod_sets = tuple(surroundings.demand(each, counts[each.name]) for each in workload.spec.pod_sets)
    if is_elastic(workload):
        pod_sets = tuple(each.replace(elastic=True) for each in pod_sets)
    return Request(
        key=workload.key,
        uid=workload.metadata.uid,
        queue=queue,
        priority=workload.spec.priority or 0,
        queued_at=_queued_at(workload, timeouts_requeue),
        local_queue=workload.local_queue_key,
        replaces=workload.replaces,
        pod_sets=pod_sets,
        time_limit=_time_to_release(workload),
    )


def time_left(workload: Workload) -> float:
    """What earlier runs have left of its maximum execution time."""
    limit = workload.spec.maximum_execution_time_seconds
    return math.inf if limit is None else max(0, limit - (workload.status.accumulated_past_execution_time_seconds or 0))


def _time_to_release(workload: Workload) -> float:
    left = time_left(workload)
    return left if left == math.inf else left + time_to_stop(workload)


def time_to_stop(workload: Workload) -> float:
    return max((_grace(bytes(each.template)) for each in workload.spec.pod_sets), default=0)


@lru_cache(maxsize=64)
def _grace(template: bytes) -> float:
    try:
        return max(0, read_template(msgspec.Raw(template)).spec.termination_grace_period_seconds)
    except (ValueError, RecursionError):
        return math.inf


def reservation_of(workload: Workload, admission: Admission, surroundings: Surroundings) -> Reservation:
    conditions = workload.status.conditions
    reserved, evicted = find_condition(conditions, "QuotaReserved"), find_condition(conditions, "Evicted")
    admitted = workload.holds("Admitted")
    return Reservation(
        key=workload.key,
        uid=workload.metadata.uid,
        queue=admission.cluster_queue,
        priority=workload.spec.priority or 0,
        queued_at=_queued_at(workload, False),
        local_queue=workload.local_queue_key,
        replaces=workload.replaces,
        flavors={each.name: each.flavors for each in admission.pod_set_assignments},
        footprint=stored_footprint(workload, admission, surroundings),
        pods_ready=workload.holds("PodsReady") is not None,
        usage=usage_of(workload, admission),
        reserved_at=reserved.last_transition_time.timestamp() if reserved else 0,
        evicted_at=evicted.last_transition_time.timestamp() if evicted and evicted.holds else None,
        deadline=admitted.last_transition_time.timestamp() + _time_to_release(workload) if admitted else math.inf,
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


def stored_footprint(workload: Workload, admission: Admission, surroundings: Surroundings) -> Footprint:
    footprint: Counter[tuple[Site, str]] = Counter()
    for given in admission.pod_set_assignments:
        if given.topology_assignment:
            layout, per_pod = unpack(given.topology_assignment), _on_node(workload, given, surroundings)
            # Only one of its flavors has a topology, and nobody looks at the sites of the others.
            for flavor in [""] if layout.by_host else set(given.flavors.values()):
                footprint.update(footprint_of(flavor, layout, per_pod))
    return footprint


def _on_node(workload: Workload, given: PodSetAssignment, surroundings: Surroundings) -> Units:
    try:
        pod_set = next(each for each in workload.spec.pod_sets if each.name == given.name)
        return surroundings.demand(pod_set, 1).on_node
    except (StopIteration, ValueError, RecursionError):  # A LimitRange that came later can forbid pods that run.
        each = {name: _stored_units(name, total) // (given.count or 1) for name, total in given.resource_usage.items()}
        return tuple(sorted((each | {"pods": 1}).items()))


@lru_cache(maxsize=1024)
def _stored_units(resource: str, quantity: Quantity) -> int:
    try:
        return max(0, to_units(resource, quantity))
    except QuantityError:  # The webhook refuses it, but may not have been registered.
        return 0


def _queued_at(workload: Workload, timeouts_requeue: bool) -> float:
    evicted = workload.holds("Evicted")
    if evicted and (evicted.reason == "AdmissionCheck" or (timeouts_requeue and evicted.reason == "PodsReadyTimeout")):
        return evicted.last_transition_time.timestamp()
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
                topology_assignment=pack(decision.layouts[each.name]) if each.name in decision.layouts else None,
                delayed_topology_request="Pending" if each.deferred else None,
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
