"""Runs a scheduler forward in time. The forecast and the simulator differ only in their `Script`.

Here pods start and stop at once, and every admission check passes.
"""

import heapq
import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol, TypeAlias

from roadstead.scheduling.decisions import Admit, Preempt
from roadstead.scheduling.demand import Request
from roadstead.scheduling.scheduler import Scheduler


class Script(Protocol):
    def length(self, key: str) -> float:
        """Seconds that the Workload runs if it starts now; infinite if that is not known."""

    def again(self, key: str, now: float) -> Request | None:
        """What the Workload asks for now that it has been preempted."""


class Started(NamedTuple):
    key: str
    at: float
    admit: Admit


class Stopped(NamedTuple):
    key: str
    at: float
    why: Literal["ended", "preempted"]


Happening: TypeAlias = Started | Stopped


class Timeline:
    def __init__(self, scheduler: Scheduler, script: Script, now: float) -> None:
        """The scheduler is used up: give it a copy."""
        self.scheduler = scheduler
        self.now = now
        self._script = script
        self._ends: list[tuple[float, str]] = []  # a heap, whose entries count only while `_end_of` agrees
        self._end_of: dict[str, float] = {}
        self._victims = [each.key for each in scheduler.holders() if each.evicted_at is not None]
        for holder in list(scheduler.holders()):
            self._be_ready(holder.key)

    def expect(self, key: str, at: float) -> None:
        """The Workload, which holds quota, will end then."""
        if at < math.inf:
            self._end_of[key] = at
            heapq.heappush(self._ends, (at, key))

    def play(self, until: float = math.inf) -> Iterator[Happening]:
        """All that happens before `until`, and what ends just then. Those who arrive then can still be enqueued."""
        while True:
            yield from self.settle()
            due = self.scheduler.next_due()
            at = min(self._next_end(), math.inf if due is None else due, until)
            if at == math.inf:
                return
            self.now = max(self.now, at)
            while self._next_end() <= self.now:
                _, key = heapq.heappop(self._ends)
                del self._end_of[key]
                self.scheduler.remove(key)
                yield Stopped(key, self.now, "ended")
            if at == until:
                return

    def settle(self) -> Iterator[Happening]:
        """All that is decided just now."""
        while True:
            for decision in self.scheduler.settle(self.now):
                if isinstance(decision, Admit):
                    key = decision.request.key
                    self._be_ready(key)
                    self.expect(key, self.now + self._script.length(key))
                    yield Started(key, self.now, decision)
                elif isinstance(decision, Preempt):
                    self._victims.append(decision.victim.key)
            if not self._victims:
                return
            victims, self._victims = sorted(self._victims), []
            for key in victims:
                self._end_of.pop(key, None)
                if request := self._script.again(key, self.now):
                    self.scheduler.enqueue(request)
                else:
                    self.scheduler.remove(key)
                yield Stopped(key, self.now, "preempted")

    def _be_ready(self, key: str) -> None:
        if self.scheduler.rules.one_at_a_time and (holder := self.scheduler.holder(key)):
            self.scheduler.reserve(holder.reservation.replace(pods_ready=True, evicted_at=holder.evicted_at))

    def _next_end(self) -> float:
        while self._ends and self._end_of.get(self._ends[0][1]) != self._ends[0][0]:
            heapq.heappop(self._ends)
        return self._ends[0][0] if self._ends else math.inf
