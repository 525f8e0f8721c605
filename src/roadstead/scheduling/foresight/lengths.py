"""How much longer a Workload will run, and how that is known."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from roadstead.api.kueue.workload import Workload
from roadstead.api.own.terms import expected_runtime, job_name
from roadstead.scheduling.workloads import time_left

Basis: TypeAlias = Literal["TimeLimit", "ExpectedRuntime", "FinishedJobs"]

ENOUGH_HISTORY = 3


class Length(NamedTuple):
    seconds: float
    basis: Basis | None = None


UNKNOWN = Length(math.inf)


class Lengths:
    def __init__(self, workloads: Iterable[Workload]) -> None:
        self._workloads = workloads

    def remaining(self, workload: Workload, ran: float) -> Length:
        """`ran` is how long its present run has lasted. An expectation that it has outlived says nothing any more."""
        limit, expected = time_left(workload), expected_runtime(workload)
        if expected is not None and ran < expected < limit:
            return Length(expected - ran, "ExpectedRuntime")
        if limit < math.inf:
            return Length(max(0, limit - ran), "TimeLimit")
        past = self._history.get(_sort_of(workload), [])
        if (longer := len(past) - bisect_right(past, ran)) >= ENOUGH_HISTORY:
            return Length(past[-(longer // 2) - 1] - ran, "FinishedJobs")  # The median of those that got this far.
        return UNKNOWN

    @cached_property
    def _history(self) -> dict[tuple[str, str], list[float]]:
        history: dict[tuple[str, str], list[float]] = {}
        for workload in self._workloads:
            end, start = workload.holds("Finished"), workload.holds("Admitted")
            if start and end and end.reason == "Succeeded":
                length = end.last_transition_time - start.last_transition_time
                history.setdefault(_sort_of(workload), []).append(length.total_seconds())
        return {sort: sorted(lengths) for sort, lengths in history.items()}


def _sort_of(workload: Workload) -> tuple[str, str]:
    """Batch jobs say nothing of how long a server in the same queue will stay."""
    return workload.local_queue_key, job_name(workload).partition("/")[0]
