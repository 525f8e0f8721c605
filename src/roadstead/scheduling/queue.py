"""A ClusterQueue as the scheduler sees it: its policies, its place in a tree, and who waits in it or holds quota."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from roadstead.api.kueue.cluster_queue import ClusterQueueSpec
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.own.policy import Policy
from roadstead.scheduling.demand import Footprint, Pool, Request, Reservation, Usage
from roadstead.scheduling.obstacles import InUse, Obstacle
from roadstead.scheduling.purse import Purse
from roadstead.scheduling.quota import Node
from roadstead.scheduling.topology.terrain import Ground, Terrain
from roadstead.scheduling.waitlist import Waitlist


@dataclass(frozen=True, slots=True)
class Inactive:
    """Why a queue admits nothing. `reason` is that of its Active condition."""

    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class FlavorGroup:
    """Resources that a pod set takes from one flavor together, and the flavors to choose from, in order."""

    resources: frozenset[str]
    flavors: tuple[ResourceFlavor, ...]


class Queue(Node):
    def __init__(self, name: str, ground: Ground) -> None:
        super().__init__(name)
        self.promised_at = 0.0  # by backfill, the last time that it was asked
        self.ground = ground
        self.spec = ClusterQueueSpec()
        self.policy = Policy()
        self.purse = Purse()
        self.inactive: Inactive | None = Inactive("NotFound", "it does not exist")
        self.groups: tuple[FlavorGroup, ...] = ()
        self.covered: frozenset[str] = frozenset()
        self.terrains: Mapping[str, Terrain] = {}  # of its flavors that have a topology
        self.always_places = False  # all its flavors have one, so pods are placed without asking for it
        self.provisioned: frozenset[str] = frozenset()  # flavors whose nodes are yet to be made, or are a worker's
        self.waitlist = Waitlist()
        self.preemption_skips = 0  # in its latest round, those who would have preempted, had others not gone first
        # By priority, so that a search for victims never visits those that it may not take.
        self.holders: dict[int, dict[str, Holder]] = {}

    @property
    def strict(self) -> bool:
        return self.spec.queueing_strategy == "StrictFIFO" and not self.policy.backfill

    def still_short(self, request: Request, obstacles: tuple[Obstacle, ...]) -> bool:
        """Whether a request is sure to meet the same obstacles again, given that it cannot preempt."""
        for each in obstacles:  # A forecast asks this a dozen times for each job, and `all` is slower.
            if not isinstance(each, InUse) or self.account(each.pool).has_room(each.needed):
                return False
        return bool(obstacles) and len(request.pod_sets) == 1 and not request.replaces

    def used(self) -> dict[str, int]:
        """By resource, over all flavors."""
        used: dict[str, int] = {}
        for (_, resource), account in self.accounts.items():
            used[resource] = used.get(resource, 0) + account.used
        return used

    @contextmanager
    def taken(self, usage: Usage, footprint: Footprint) -> Iterator[None]:
        """What if one more ran here?"""
        self.ground.charge(footprint)
        try:
            with self.charged(usage):
                yield
        finally:
            self.ground.charge(footprint, -1)

    def holder(self, key: str) -> "Holder | None":
        return next((peers[key] for peers in self.holders.values() if key in peers), None)

    def all_holders(self) -> Iterator["Holder"]:
        for peers in self.holders.values():
            yield from peers.values()


class Holder:
    """A Workload that holds quota."""

    __slots__ = ("counted", "evicted_at", "queue", "reservation", "seniority", "usage")

    def __init__(self, queue: Queue, reservation: Reservation, seniority: tuple[float, int]) -> None:
        self.queue = queue
        self.reservation = reservation
        # The API keeps whole seconds. These two keep the finer times for as long as the scheduler lives.
        self.seniority = seniority
        self.evicted_at = reservation.evicted_at
        self.usage = reservation.usage  # less, for a slice, what the one that it replaces still pays for
        self.counted = False  # in its queue's usage: not once it has left, nor while a what-if has taken it out

    def seat(self, replaced: "Holder | None" = None) -> None:
        self.usage = beyond(self.reservation.usage, replaced.reservation.usage) if replaced else self.reservation.usage
        self.queue.holders.setdefault(self.reservation.priority, {})[self.key] = self
        self.put_back()

    def unseat(self) -> None:
        self.take_out()
        peers = self.queue.holders[self.reservation.priority]
        del peers[self.key]
        if not peers:
            del self.queue.holders[self.reservation.priority]

    @property
    def key(self) -> str:
        return self.reservation.key

    @property
    def sheltered_until(self) -> float:
        """Until then it is nobody's victim."""
        minimum = self.queue.policy.min_runtime
        return self.reservation.reserved_at + minimum if minimum and self.evicted_at is None else -math.inf

    def take_out(self) -> None:
        self.counted = False
        self.queue.charge(self.usage, -1)
        self.queue.ground.charge(self.reservation.footprint, -1)

    def put_back(self) -> None:
        self.counted = True
        self.queue.charge(self.usage)
        self.queue.ground.charge(self.reservation.footprint)


def beyond(usage: Usage, paid: Usage) -> dict[Pool, int]:
    return {pool: max(0, amount - paid.get(pool, 0)) for pool, amount in usage.items()}


@contextmanager
def without(holders: list[Holder]) -> Iterator[None]:
    """What if these were gone?"""
    for holder in holders:
        holder.take_out()
    try:
        yield
    finally:
        for holder in holders:
            holder.put_back()
