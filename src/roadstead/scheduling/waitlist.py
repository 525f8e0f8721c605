"""The Workloads that wait in one ClusterQueue, in order.

Workloads of one *shape* (priority and pod sets) meet the same fate, so they form a batch that is parked and woken as
one. The cost of a wake-up therefore follows the number of shapes, not the depth of the queue.
"""

import math
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from roadstead.scheduling.demand import PodSetDemand, Request
from roadstead.scheduling.obstacles import Obstacle

Rank: TypeAlias = tuple[float, float, str, str]
Shape: TypeAlias = tuple[int, tuple[PodSetDemand, ...], str, str]
Positions: TypeAlias = Mapping[tuple[int, int], int]
"""Where unfinished flavor scans go on, by pod set and resource group."""

FROM_THE_TOP: Positions = {}


@dataclass(eq=False, slots=True)
class Batch:
    lane: str
    ranks: list[Rank] = field(default_factory=list)
    parked: bool = False
    obstacles: tuple[Obstacle, ...] = ()
    proven: bool = False  # its obstacles were found under the present settings
    shortest: float = math.inf  # none in it has a lower time limit


def rank_of(request: Request, ageing: float, now: float) -> Rank:
    """All in one queue age alike, so their order among themselves is the same for any `now`."""
    return -request.priority - ageing * (now - request.queued_at), request.queued_at, request.uid, request.key


class Waiter:
    __slots__ = ("batch", "obstacles", "positions", "rank", "request", "sighted")

    def __init__(self, request: Request, ageing: float) -> None:
        self.request = request
        self.rank = rank_of(request, ageing, 0)
        self.batch: Batch | None = None  # None while it stands aside
        self.positions = FROM_THE_TOP
        self.sighted: tuple[Obstacle, ...] = ()  # by the scans since the last one from the top
        self.obstacles: tuple[Obstacle, ...] = ()


class Waitlist:
    def __init__(self) -> None:
        self._waiters: dict[str, Waiter] = {}
        self._batches: dict[Shape, Batch] = {}
        self._fronts: dict[str, list[Rank]] = {}  # by lane, the first of each batch that is not parked
        self._score: Callable[[str], float] | None = None
        self._ageing = 0.0
        self._parked: set[Batch] = set()
        self.aside: dict[str, Waiter] = {}  # those that are tried every round without taking the queue's turn
        self.favourite: Waiter | None = None  # the one that goes first, whatever its rank

    def __len__(self) -> int:
        return len(self._waiters)

    def __iter__(self) -> Iterator[Waiter]:
        return iter(self._waiters.values())

    def __getitem__(self, key: str) -> Waiter:
        return self._waiters[key]

    def order_by(self, score: Callable[[str], float] | None, ageing: float) -> None:
        """Give each LocalQueue a lane, and let the one with the lowest score go first. None is one lane for all."""
        if (score, ageing) != (self._score, self._ageing):
            linked = [waiter for waiter in self if waiter.batch]
            for waiter in linked:
                self._unlink(waiter)
            self._score, self._ageing = score, ageing
            for waiter in self:
                waiter.rank = rank_of(waiter.request, ageing, 0)
            for waiter in linked:
                self._link(waiter)

    def usage_of(self, local_queue: str) -> float:
        return self._score(local_queue) if self._score else 0

    @property
    def dormant(self) -> bool:
        """Nobody is to be tried before the next wake-up."""
        return not (self._fronts or self.aside)

    def head(self) -> Waiter | None:
        if not (self._score or self.favourite):
            return self._waiters[self._fronts[""][0][-1]] if self._fronts else None
        heads = [self._waiters[fronts[0][-1]] for fronts in self._fronts.values()]
        if self.favourite and self.favourite.batch and not self.favourite.batch.parked:
            heads.append(self.favourite)
        return heads[0] if len(heads) == 1 else min(heads, key=self._place, default=None)

    def in_order(self) -> list[Waiter]:
        """All who wait, parked or not, in the order in which they would be tried."""
        return sorted(self, key=self._place)

    def fronts(self) -> list[Waiter]:
        """The first of each batch, parked or not, and the favourite."""
        fronts = [self._waiters[batch.ranks[0][-1]] for batch in self._batches.values()]
        return [*fronts, self.favourite] if self.favourite and self.favourite.batch else fronts

    def ahead_of(self, waiter: Waiter) -> list[Waiter]:
        """Of the `fronts`, in order, those that go before the waiter."""
        place = self._place(waiter)
        return sorted((each for each in self.fronts() if self._place(each) < place), key=self._place)

    def first_within(self, waiter: Waiter, seconds: float) -> Waiter | None:
        """The first of the waiter's batch whose time limit is no more than that."""
        if (batch := waiter.batch) and batch.shortest <= seconds:
            shortest = math.inf
            for rank in batch.ranks:
                if (limit := self._waiters[rank[-1]].request.time_limit) <= seconds:
                    return self._waiters[rank[-1]]
                shortest = min(shortest, limit)
            batch.shortest = shortest
        return None

    def _place(self, waiter: Waiter) -> tuple[float, bool, Rank]:
        favoured = waiter is self.favourite or waiter.batch is None
        return self.usage_of(waiter.request.local_queue), not favoured, waiter.rank

    def add(self, request: Request) -> None:
        waiter = self._waiters[request.key] = Waiter(request, self._ageing)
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
        batch = self._batches[self._shape(waiter)]
        if not batch.parked:
            self._hide(batch)
            batch.parked = True
            self._parked.add(batch)
        batch.proven = True
        changed = batch.obstacles != waiter.obstacles
        batch.obstacles, waiter.obstacles, waiter.positions = waiter.obstacles, (), FROM_THE_TOP
        return [rank[-1] for rank in batch.ranks] if changed else []

    def wake(self, in_vain: Callable[[Request, tuple[Obstacle, ...]], bool] | None = None) -> None:
        """`in_vain` tells the batches that are sure to fail again, and so can stay parked."""
        for batch in list(self._parked):
            if not (in_vain and in_vain(self._waiters[batch.ranks[0][-1]].request, batch.obstacles)):
                batch.parked = False
                self._show(batch)
                self._parked.remove(batch)

    def pass_over(self, in_vain: Callable[[Request, tuple[Obstacle, ...]], bool]) -> None:
        """Park the batches at the head that are sure to fail again, without trying them."""
        while (
            (head := self.head()) and (batch := head.batch) and batch.proven and not (head.positions or head.obstacles)
        ):
            if not in_vain(head.request, batch.obstacles):
                return
            self._hide(batch)
            batch.parked = True
            self._parked.add(batch)

    def doubt(self) -> None:
        """The settings have changed, so every batch must be tried anew."""
        self.wake()
        for batch in self._batches.values():
            batch.proven = False

    def _shape(self, waiter: Waiter) -> Shape:
        request = waiter.request
        return request.priority, request.pod_sets, request.replaces, request.local_queue if self._score else ""

    def _link(self, waiter: Waiter) -> None:
        shape = self._shape(waiter)
        batch = waiter.batch = self._batches.get(shape) or self._batches.setdefault(shape, Batch(shape[-1]))
        in_front = not batch.parked and (not batch.ranks or waiter.rank < batch.ranks[0])
        if in_front and batch.ranks:
            self._hide(batch)
        insort(batch.ranks, waiter.rank)
        batch.shortest = min(batch.shortest, waiter.request.time_limit)
        if in_front:
            self._show(batch)

    def _unlink(self, waiter: Waiter) -> None:
        batch, waiter.batch = waiter.batch, None
        if batch is None:
            return
        if in_front := not batch.parked and batch.ranks[0] == waiter.rank:
            self._hide(batch)
        _discard(batch.ranks, waiter.rank)
        if not batch.ranks:
            del self._batches[self._shape(waiter)]
            self._parked.discard(batch)
        elif in_front:
            self._show(batch)

    def _show(self, batch: Batch) -> None:
        insort(self._fronts.setdefault(batch.lane, []), batch.ranks[0])

    def _hide(self, batch: Batch) -> None:
        _discard(self._fronts[batch.lane], batch.ranks[0])
        if not self._fronts[batch.lane]:
            del self._fronts[batch.lane]


def _discard(ranks: list[Rank], rank: Rank) -> None:
    del ranks[bisect_left(ranks, rank)]
