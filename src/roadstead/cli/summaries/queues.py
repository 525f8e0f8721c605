"""The queues, with what waits in them and what they hold."""

from collections.abc import Iterator
from typing import Literal

from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES, ClusterQueue
from roadstead.api.kueue.local_queue import LOCAL_QUEUES, LocalQueue
from roadstead.api.meta import Conditions, find_condition
from roadstead.api.model import Model
from roadstead.api.quantity import Quantity, QuantityError, from_units, to_units
from roadstead.cli.summaries.reader import Forbidden, Reader

QueueState = Literal["Active", "Inactive", "Unknown"]


class Usage(Model, omit_defaults=False):
    flavor: str
    resource: str
    used: str


class Quota(Usage):
    nominal: str
    borrowed: str


class ClusterQueueSummary(Model, omit_defaults=False):
    name: str
    cohort: str | None
    state: QueueState
    message: str | None
    pending: int
    admitted: int
    resources: tuple[Quota, ...]


class LocalQueueSummary(Model, omit_defaults=False):
    namespace: str
    name: str
    cluster_queue: str
    state: QueueState
    message: str | None
    pending: int
    admitted: int
    resources: tuple[Usage, ...]


class Queues(Model, omit_defaults=False):
    cluster_queues: tuple[ClusterQueueSummary, ...]
    local_queues: tuple[LocalQueueSummary, ...]


async def gather_queues(reader: Reader, namespace: str | None) -> Queues:
    """All queues, or a namespace's LocalQueues and the ClusterQueues that they lead to."""
    try:
        local = await reader.require(LOCAL_QUEUES, namespace or "")
    except Forbidden:
        if namespace:
            raise
        local = await reader.require(LOCAL_QUEUES, reader.own_namespace)
        reader.notes.append(f"You may not list all LocalQueues, so only those in {reader.own_namespace} are shown.")
    shared = await reader.if_allowed(CLUSTER_QUEUES, otherwise="their quotas are not shown")
    reached = {queue.spec.cluster_queue for queue in local}
    return Queues(
        cluster_queues=tuple(_cluster_queue(each) for each in shared if not namespace or each.key in reached),
        local_queues=tuple(sorted(map(_local_queue, local), key=lambda each: (each.namespace, each.name))),
    )


def _cluster_queue(queue: ClusterQueue) -> ClusterQueueSummary:
    state, message = _state(queue.status.conditions)
    return ClusterQueueSummary(
        name=queue.metadata.name,
        cohort=queue.spec.cohort_name or None,
        state=state,
        message=message,
        pending=queue.status.pending_workloads or 0,
        admitted=queue.status.admitted_workloads or 0,
        resources=tuple(_quotas(queue)),
    )


def _quotas(queue: ClusterQueue) -> Iterator[Quota]:
    held = {(flavor.name, each.name): each for flavor in queue.status.flavors_reservation for each in flavor.resources}
    for flavor in (flavor for group in queue.spec.resource_groups for flavor in group.flavors):
        for quota in flavor.resources:
            usage = held.get((flavor.name, quota.name))
            yield Quota(
                flavor=flavor.name,
                resource=quota.name,
                used=_canonical(quota.name, usage.total if usage else 0),
                nominal=_canonical(quota.name, quota.nominal_quota),
                borrowed=_canonical(quota.name, usage.borrowed if usage else 0),
            )


def _local_queue(queue: LocalQueue) -> LocalQueueSummary:
    state, message = _state(queue.status.conditions)
    return LocalQueueSummary(
        namespace=queue.metadata.namespace,
        name=queue.metadata.name,
        cluster_queue=queue.spec.cluster_queue,
        state=state,
        message=message,
        pending=queue.status.pending_workloads or 0,
        admitted=queue.status.admitted_workloads or 0,
        resources=tuple(
            Usage(flavor=flavor.name, resource=each.name, used=_canonical(each.name, each.total))
            for flavor in queue.status.flavors_reservation
            for each in flavor.resources
        ),
    )


def _state(conditions: Conditions) -> tuple[QueueState, str | None]:
    if not (active := find_condition(conditions, "Active")):
        return "Unknown", "It has no status yet; check that the operator is running."
    return ("Active", None) if active.holds else ("Inactive", active.message or active.reason)


def _canonical(resource: str, quantity: Quantity | None) -> str:
    try:
        return from_units(resource, to_units(resource, quantity or 0))
    except QuantityError:
        return str(quantity)
