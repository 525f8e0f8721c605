"""The queues, with what waits in them and what they hold."""

from collections.abc import Iterator, Mapping
from typing import Literal

from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES, ClusterQueue
from roadstead.api.kueue.cohort import COHORTS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES, LocalQueue
from roadstead.api.meta import Conditions, find_condition
from roadstead.api.model import Model
from roadstead.api.quantity import Quantity, QuantityError, from_units, parse_quantity, to_units
from roadstead.daily.reader import Forbidden, Reader
from roadstead.daily.trees import QuotaTrees
from roadstead.scheduling.quota import Node

QueueState = Literal["Active", "Inactive", "Unknown"]


class Usage(Model, omit_defaults=False):
    flavor: str
    resource: str
    used: str


class Quota(Usage):
    nominal: str
    borrowed: str
    lent: str

    def parts(self) -> tuple[float, float, float, float]:
        """Of its own quota what is used, lent and idle; and what is borrowed. They add up to 1, or are all 0."""
        used, nominal, borrowed, lent = map(parse_quantity, (self.used, self.nominal, self.borrowed, self.lent))
        whole, idle = max(used, nominal + borrowed) or 1, nominal + borrowed - used - lent
        return (
            float((used - borrowed) / whole),
            float(lent / whole),
            max(float(idle / whole), 0),
            float(borrowed / whole),
        )


class CohortSummary(Model, omit_defaults=False):
    name: str
    parent: str | None
    pending: int
    admitted: int
    resources: tuple[Quota, ...]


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
    cohorts: tuple[CohortSummary, ...]
    cluster_queues: tuple[ClusterQueueSummary, ...]
    local_queues: tuple[LocalQueueSummary, ...]

    def outline(self) -> Iterator[tuple[tuple[bool, ...], CohortSummary | ClusterQueueSummary]]:
        """The trees from the top down. With each entry, whether it and each cohort above it has a later sibling."""
        below: dict[str | None, list[CohortSummary | ClusterQueueSummary]] = {}
        for cohort in self.cohorts:
            below.setdefault(cohort.parent, []).append(cohort)
        for queue in self.cluster_queues:
            below.setdefault(queue.cohort, []).append(queue)
        stack: list[tuple[tuple[bool, ...], CohortSummary | ClusterQueueSummary]]
        stack = [((), each) for each in reversed(below.get(None, []))]
        while stack:
            path, entry = stack.pop()
            yield path, entry
            members = below.get(entry.name, []) if isinstance(entry, CohortSummary) else []
            stack += (((*path, each is not members[-1]), each) for each in reversed(members))


async def gather_queues(reader: Reader, namespace: str | None) -> Queues:
    """All queues, or a namespace's LocalQueues and the ClusterQueues that they lead to."""
    try:
        local = await reader.require(LOCAL_QUEUES, namespace or "")
    except Forbidden:
        if namespace:
            raise
        local = await reader.require(LOCAL_QUEUES, reader.own_namespace)
        reader.note(f"You may not list all LocalQueues, so only those in {reader.own_namespace} are shown.")
    shared = await reader.if_allowed(CLUSTER_QUEUES, otherwise="their quotas are not shown")
    trees = QuotaTrees(await reader.if_there(COHORTS) if shared else [], shared)
    reached = {queue.spec.cluster_queue for queue in local}
    shown = sorted((each for each in shared if not namespace or each.key in reached), key=lambda each: each.key)
    above = {node.name for each in shown for node in [*trees.queues[each.key].path()][1:]}
    by_name = {each.key: each for each in shared}
    return Queues(
        cohorts=tuple(
            _cohort(node, trees, by_name)
            for name, node in sorted(trees.cohorts.items())
            if not namespace or name in above
        ),
        cluster_queues=tuple(_cluster_queue(each, trees) for each in shown),
        local_queues=tuple(sorted(map(_local_queue, local), key=lambda each: (each.namespace, each.name))),
    )


def _cohort(node: Node, trees: QuotaTrees, queues: Mapping[str, ClusterQueue]) -> CohortSummary:
    statuses = [queues[each.name].status for each in node.leaves() if trees.queues.get(each.name) is each]
    return CohortSummary(
        name=node.name,
        parent=node.parent.name if node.parent else None,
        pending=sum(each.pending_workloads or 0 for each in statuses),
        admitted=sum(each.admitted_workloads or 0 for each in statuses),
        resources=_quotas(node, trees),
    )


def _cluster_queue(queue: ClusterQueue, trees: QuotaTrees) -> ClusterQueueSummary:
    state, message = _state(queue.status.conditions)
    return ClusterQueueSummary(
        name=queue.metadata.name,
        cohort=queue.spec.cohort_name or None,
        state=state,
        message=message,
        pending=queue.status.pending_workloads or 0,
        admitted=queue.status.admitted_workloads or 0,
        resources=_quotas(trees.queues[queue.key], trees),
    )


def _quotas(node: Node, trees: QuotaTrees) -> tuple[Quota, ...]:
    return tuple(
        Quota(
            flavor=pool.flavor,
            resource=pool.resource,
            **{name: from_units(pool.resource, units) for name, units in standing._asdict().items()},
        )
        for pool, standing in trees.standings(node).items()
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
