"""Resource-hours by queue and namespace, and the state of each budget."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime

from roadstead.api.checks import shown
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES, ClusterQueue
from roadstead.api.model import Model
from roadstead.api.own.policy import Policy, period_around, read_policy
from roadstead.api.own.usage import USAGE_RECORDS, UsageRecord, date_of
from roadstead.api.quantity import is_bytes
from roadstead.daily.reader import Forbidden, Reader
from roadstead.errors import RoadsteadError


class Used(Model, omit_defaults=False):
    cluster_queue: str
    namespace: str
    resource: str
    hours: float
    unit: str


class Budget(Model, omit_defaults=False):
    cluster_queue: str
    resource: str
    period: str
    spent: float
    hours: float
    unit: str
    renews: datetime


class Usage(Model, omit_defaults=False):
    since: date
    until: date
    usage: tuple[Used, ...]
    budgets: tuple[Budget, ...]


async def gather_usage(reader: Reader, first: date, last: date, queue: str, namespace: str) -> Usage:
    try:
        records = [each for each in await reader.require(USAGE_RECORDS) if queue in ("", each.spec.cluster_queue)]
    except Forbidden:
        raise Forbidden(f"You may not list {USAGE_RECORDS.qualified_name}; ask for the batch-admin role.") from None
    queues = await reader.if_allowed(CLUSTER_QUEUES, otherwise="budgets are not shown")
    if queue and queues and not records and queue not in [each.key for each in queues]:
        raise RoadsteadError(f"There is no ClusterQueue {shown(queue)}; `roadstead queues` lists them.")
    used = (
        Used(cluster_queue=name, namespace=where, resource=resource, hours=_hours(resource, n), unit=_unit(resource))
        for (name, where, resource), n in sorted(_totals(records, str(first), str(last)).items())
        if namespace in ("", where)
    )
    budgets = (budget for each in queues if queue in ("", each.key) for budget in _budgets(each, records))
    return Usage(since=first, until=last, usage=tuple(used), budgets=tuple(budgets))


def _totals(records: Iterable[UsageRecord], first: str, last: str) -> Counter[tuple[str, str, str]]:
    totals: Counter[tuple[str, str, str]] = Counter()
    for record in records:
        for (day, namespace, resource), total in record.totals().items():
            if first <= day <= last:
                totals[record.spec.cluster_queue, namespace, resource] += total
    return totals


def _budgets(queue: ClusterQueue, records: Iterable[UsageRecord]) -> Iterator[Budget]:
    if isinstance(policy := read_policy(queue), Policy) and policy.budget:
        began, renews = period_around(policy.period, time.time())
        own = (each for each in records if each.spec.cluster_queue == queue.key)
        totals = _totals(own, date_of(began), date_of(renews))
        for resource, most in policy.budget:
            yield Budget(
                cluster_queue=queue.key,
                resource=resource,
                period=policy.period,
                spent=_hours(resource, sum(total for (_, _, name), total in totals.items() if name == resource)),
                hours=_hours(resource, most),
                unit=_unit(resource),
                renews=datetime.fromtimestamp(renews, UTC),
            )


def _hours(resource: str, total: int) -> float:
    return total / 3600 / (1000 if resource == "cpu" else 2**30 if is_bytes(resource) else 1)


def _unit(resource: str) -> str:
    return "core-hours" if resource == "cpu" else "GiB-hours" if is_bytes(resource) else "hours"
