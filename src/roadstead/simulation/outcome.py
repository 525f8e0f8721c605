"""What came of a simulation, and the figures that follow from it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple, TypeVar

from roadstead.simulation.traces.model import Job

K = TypeVar("K", str, int, tuple[str, int])

_SHORTEST = 60
"""Seconds that a shorter job counts as when its slowdown is worked out, so that trifles do not decide it."""


class Run(NamedTuple):
    """One stay of a job on its quota. A job that is preempted has several."""

    job: Job
    queue: str
    flavor: str
    size: float
    queued: float
    start: float
    end: float
    ending: Literal["finished", "preempted", "timed out"]


class Waits(NamedTuple):
    """Seconds that jobs spent in the queue, before their first run and between runs."""

    jobs: int
    mean: float
    median: float
    p95: float
    worst: float


@dataclass(frozen=True)
class Outcome:
    policy: str
    resource: str
    """The one that `capacity`, sizes and utilisation are about: GPUs if any job has them."""
    capacity: float
    runs: Sequence[Run]
    never_started: Sequence[tuple[Job, str]]
    """Each with the reason. No other figure covers them."""
    notes: Sequence[str]

    @cached_property
    def span(self) -> tuple[float, float]:
        """From the first submission to the last end."""
        return min((run.queued for run in self.runs), default=0), max((run.end for run in self.runs), default=0)

    @cached_property
    def utilisation(self) -> float:
        return self._share(self.runs)

    @cached_property
    def lost(self) -> float:
        """The part of `utilisation` that went to runs which were preempted."""
        return self._share(run for run in self.runs if run.ending == "preempted")

    @cached_property
    def preemptions(self) -> int:
        return sum(run.ending == "preempted" for run in self.runs)

    @cached_property
    def timeouts(self) -> int:
        return sum(run.ending == "timed out" for run in self.runs)

    @cached_property
    def waits(self) -> Waits:
        return _waits(self._waited)

    @cached_property
    def waits_by_queue(self) -> dict[str, Waits]:
        return {name: _waits(each) for name, each in self._grouped(lambda run: run.queue).items()}

    @cached_property
    def waits_by_size(self) -> dict[int, Waits]:
        """By the power of two that the size is rounded up to."""
        return {size: _waits(each) for size, each in self._grouped(_size_class).items()}

    @cached_property
    def fairness(self) -> float:
        """Jain's index of the mean slowdown of each size of job in each queue: 1 if all are slowed alike."""
        slowdowns = [
            fmean(1 + wait / max(run.end - run.start, _SHORTEST) for run, wait in group)
            for group in self._grouped(lambda run: (run.queue, _size_class(run))).values()
        ]
        return sum(slowdowns) ** 2 / (len(slowdowns) * sum(each**2 for each in slowdowns)) if slowdowns else 1

    @cached_property
    def _waited(self) -> list[tuple[Run, float]]:
        """Each job's last run, and all its waiting."""
        earlier: dict[int, float] = {}
        waited = []
        for run in self.runs:
            wait = earlier.pop(id(run.job), 0) + run.start - run.queued
            if run.ending == "preempted":
                earlier[id(run.job)] = wait
            else:
                waited.append((run, wait))
        return waited

    def _grouped(self, key: Callable[[Run], K]) -> dict[K, list[tuple[Run, float]]]:
        groups: dict[K, list[tuple[Run, float]]] = {}
        for run, wait in self._waited:
            groups.setdefault(key(run), []).append((run, wait))
        return {name: groups[name] for name in sorted(groups)}

    def _share(self, runs: Iterable[Run]) -> float:
        offered = self.capacity * (self.span[1] - self.span[0])
        return sum(run.size * (run.end - run.start) for run in runs) / offered if offered else 0


def _size_class(run: Run) -> int:
    return 1 << (math.ceil(run.size) - 1).bit_length() if run.size else 0


def _waits(waited: Iterable[tuple[Run, float]]) -> Waits:
    if not (waits := sorted(wait for _, wait in waited)):
        return Waits(0, 0, 0, 0, 0)
    median, p95 = (waits[math.ceil(part * len(waits)) - 1] for part in (0.5, 0.95))
    return Waits(len(waits), fmean(waits), median, p95, waits[-1])
