"""The cohort trees as the stored objects tell them, and whose idle quota their borrowers are using.

The scheduler keeps no record of lenders, since idle quota is one pool. So what is borrowed within a cohort is put down
to those that could lend it, in proportion to what each has idle.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.kueue.quota import ResourceGroup
from roadstead.api.quantity import Quantity, QuantityError, to_units
from roadstead.scheduling.demand import Pool
from roadstead.scheduling.quota import Account, Node

MAX_DEPTH = 100
"""A cohort that is deeper, or that closes a cycle, is shown as a root."""


class Standing(NamedTuple):
    """In units, and for a cohort with all that is below it."""

    nominal: int
    used: int
    borrowed: int
    lent: int


class QuotaTrees:
    def __init__(self, cohorts: Sequence[Cohort], queues: Sequence[ClusterQueue]) -> None:
        names = {each.key for each in cohorts} | {each.spec.parent_name for each in cohorts}
        self.cohorts = {name: Node(name) for name in names | {each.spec.cohort_name for each in queues} if name}
        self.queues = {each.key: Node(each.key) for each in queues}
        self._nominal: dict[Node, Counter[Pool]] = {}
        self._used: dict[Node, Counter[Pool]] = {}
        self._lent: dict[tuple[Node, Pool], int] = {}

        for cohort in sorted(cohorts, key=lambda each: each.key):
            node, parent = self.cohorts[cohort.key], self.cohorts.get(cohort.spec.parent_name)
            if parent and node not in (above := [*parent.path()]) and len(above) + _depth(node) < MAX_DEPTH:
                _attach(node, parent)
        for queue in sorted(queues, key=lambda each: each.key):
            if queue.spec.cohort_name:
                _attach(self.queues[queue.key], self.cohorts[queue.spec.cohort_name])
        groups = {self.cohorts[each.key]: each.spec.resource_groups for each in cohorts}
        groups |= {self.queues[each.key]: each.spec.resource_groups for each in queues}
        usage = {self.queues[each.key]: _usage(each) for each in queues}
        nodes = sorted((*self.cohorts.values(), *self.queues.values()), key=lambda each: -len([*each.path()]))
        for node in nodes:
            self._take_in(node, groups.get(node, ()), usage.get(node, {}))
        for root in (each for each in nodes if not each.parent):
            for pool in self._nominal[root]:
                self._lend(root, pool, 0)

    def standings(self, node: Node) -> dict[Pool, Standing]:
        return {
            pool: Standing(nominal, self._used[node][pool], _borrowed(node.account(pool)), self._lent[node, pool])
            for pool, nominal in self._nominal[node].items()
        }

    def _take_in(self, node: Node, groups: Sequence[ResourceGroup], usage: dict[Pool, int]) -> None:
        """After its children."""
        with suppress(QuantityError):  # The queue's message tells of it.
            node.endow(groups)
        node.charge(usage)
        self._nominal[node], self._used[node] = Counter(dict(_stated(groups))), Counter(usage)
        for child in node.children:
            self._nominal[node].update(self._nominal[child])
            self._used[node].update(self._used[child])

    def _lend(self, node: Node, pool: Pool, lent: int) -> None:
        self._lent[node, pool] = lent
        accounts = [child.account(pool) for child in node.children]
        wanted = lent + sum(map(_borrowed, accounts))
        own = node.account(pool).total - sum(each.total - each.kept for each in accounts)
        idle = [max(0, each.total - max(each.used, each.kept)) for each in accounts]
        for child, share in zip(node.children, _shares(wanted, [*idle, own]), strict=False):
            self._lend(child, pool, share)


def _attach(node: Node, parent: Node) -> None:
    node.parent = parent
    parent.children.append(node)


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, node.children), default=0)


def _borrowed(account: Account) -> int:
    """A root that is over its quota, as after a cut, borrows from nobody."""
    return max(0, account.used - account.total) if account.parent else 0


def _shares(wanted: int, offers: list[int]) -> Iterator[int]:
    """In whole units that add up."""
    offered = sum(offers)
    wanted = min(wanted, offered)
    for offer in offers:
        share = wanted * offer // offered if offer else 0
        wanted, offered = wanted - share, offered - offer
        yield share


def _stated(groups: Iterable[ResourceGroup]) -> Iterator[tuple[Pool, int]]:
    for flavor in (flavor for group in groups for flavor in group.flavors):
        yield from ((Pool(flavor.name, each.name), _units(each.name, each.nominal_quota)) for each in flavor.resources)


def _usage(queue: ClusterQueue) -> dict[Pool, int]:
    held = ((flavor.name, each) for flavor in queue.status.flavors_reservation for each in flavor.resources)
    return {Pool(flavor, each.name): _units(each.name, each.total or 0) for flavor, each in held}


def _units(resource: str, quantity: Quantity) -> int:
    try:
        return max(0, to_units(resource, quantity))
    except QuantityError:
        return 0
