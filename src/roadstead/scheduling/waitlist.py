"""The Workloads that wait in one ClusterQueue, in order.

Workloads of one *shape* (priority and pod sets) meet the same fate, so they form a batch that is parked and woken as
one. The cost of a wake-up therefore follows the number of shapes, not the depth of the queue.
"""

from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from roadstead.scheduling.demand import PodSetDemand, Request
from roadstead.scheduling.obstacles import Obstacle

Rank: TypeAlias = tuple[int, float, str, str]
Shape: TypeAlias = tuple[int, tuple[PodSetDemand, ...]]
Positions: TypeAlias = Mapping[tuple[int, int], int]
"""Where unfinished flavor scans go on, by pod set and resource group."""

FROM_THE_TOP: Positions = {}


@dataclass(eq=False, slots=True)
class Batch:
    ranks: list[Rank] = field(default_factory=list)
    parked: bool = False
    obstacles: tuple[Obstacle, ...] = ()


class Waiter:
    __slots__ = ("batch", "obstacles", "positions", "rank", "request", "sighted")

    def __init__(self, request: Request) -> None:
        self.request = request
        self.rank: Rank = (-request.priority, request.queued_at, request.uid, request.key)
        self.batch: Batch | None = None  # None while it stands aside
        self.positions = FROM_THE_TOP
        self.sighted: tuple[Obstacle, ...] = ()  # by the scans since the last one from the top
        self.obstacles: tuple[Obstacle, ...] = ()

    @property
    def shape(self) -> Shape:
        return self.request.priority, self.request.pod_sets


class Waitlist:
    def __init__(self) -> None:
        self._waiters: dict[str, Waiter] = {}
        self._batches: dict[Shape, Batch] = {}
        self._fronts: list[Rank] = []  # the first of each batch that is not parked
        self._parked: set[Batch] = set()
        self.aside: dict[str, Waiter] = {}  # those that are tried every round without taking the queue's turn
        self.favourite: Waiter | None = None  # the one that goes first, whatever its rank

    def __len__(self) -> int:
        return len(self._waiters)

    def __iter__(self) -> Iterator[Waiter]:
        return iter(self._waiters.values())

    def __getitem__(self, key: str) -> Waiter:
        return self._waiters[key]

    def head(self) -> Waiter | None:
        if self.favourite and self.favourite.batch and not self.favourite.batch.parked:
            return self.favourite
        return self._waiters[self._fronts[0][-1]] if self._fronts else None

    def add(self, request: Request) -> None:
        waiter = self._waiters[request.key] = Waiter(request)
        self._link(waiter)

    def remove(self, key: str) -> None:
        waiter = self._waiters.pop(key)
        self._unlink(waiter)
        self.aside.pop(key, None)
        if self.favourite is waiter:
            self.favourite = None

    def step_aside(self, waiter: Waiter) -> None:
        self._unlink(waiter)
        self.aside[waiter.request.key] = waiter

    def step_back(self, waiter: Waiter) -> None:
        if self.aside.pop(waiter.request.key, None):
            self._link(waiter)

    def park(self, waiter: Waiter) -> list[str]:
        """Pass over the waiter's whole batch until the next wake-up. Returns those whose obstacles have changed."""
        self.step_back(waiter)
        batch = self._batches[waiter.shape]
        if not batch.parked:
            _discard(self._fronts, batch.ranks[0])
            batch.parked = True
            self._parked.add(batch)
        changed = batch.obstacles != waiter.obstacles
        batch.obstacles, waiter.obstacles, waiter.positions = waiter.obstacles, (), FROM_THE_TOP
        return [rank[-1] for rank in batch.ranks] if changed else []

    def wake(self) -> None:
        for batch in self._parked:
            batch.parked = False
            insort(self._fronts, batch.ranks[0])
        self._parked.clear()

    def _link(self, waiter: Waiter) -> None:
        batch = waiter.batch = self._batches.get(waiter.shape) or self._batches.setdefault(waiter.shape, Batch())
        if not batch.parked and (not batch.ranks or waiter.rank < batch.ranks[0]):
            if batch.ranks:
                _discard(self._fronts, batch.ranks[0])
            insort(self._fronts, waiter.rank)
        insort(batch.ranks, waiter.rank)

    def _unlink(self, waiter: Waiter) -> None:
        batch, waiter.batch = waiter.batch, None
        if batch is None:
            return
        in_front = not batch.parked and batch.ranks[0] == waiter.rank
        _discard(batch.ranks, waiter.rank)
        if in_front:
            _discard(self._fronts, waiter.rank)
            if batch.ranks:
                insort(self._fronts, batch.ranks[0])
        if not batch.ranks:
            del self._batches[waiter.shape]
            self._parked.discard(batch)


def _discard(ranks: list[Rank], rank: Rank) -> None:
    del ranks[bisect_left(ranks, rank)]
