"""What every question about the future needs: a forecast's inputs, and a limit on the time that it takes."""

import asyncio
import math
import time
from collections.abc import Generator, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from roadstead.api.kueue.workload import Workload, WorkloadStatus
from roadstead.kube.controller import SLICE
from roadstead.queueing.dependencies import end_of
from roadstead.queueing.intake import Intake
from roadstead.scheduling.demand import Request
from roadstead.scheduling.foresight.forecast import Follower, Outlook

T = TypeVar("T")

_LATEST = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


class Patience:
    def __init__(self, seconds: float) -> None:
        self._give_up_at = time.monotonic() + seconds

    async def of(self, work: Generator[None, None, T]) -> T | None:
        """Its result, worked out in short slices. None if the time runs out."""
        rest_at = time.monotonic() + SLICE
        try:
            while (clock := time.monotonic()) < self._give_up_at:
                if clock > rest_at:
                    await asyncio.sleep(0)
                    rest_at = time.monotonic() + SLICE
                next(work)
        except StopIteration as done:
            result: T = done.value
            return result
        return None


def outlook_of(workloads: Iterable[Workload], intake: Intake) -> Outlook:
    """It supposes that the jobs which others wait for succeed."""
    by_key, followers = {each.key: each for each in workloads}, {}
    for workload in by_key.values():
        others = [other for _, other in intake.dependencies.awaited(workload)]
        if others and all(other and not end_of(other) for other in others):
            request = intake.request(workload, heed_dependencies=False)
            if isinstance(request, Request):
                followers[workload.key] = Follower(request, frozenset(each.key for each in others if each))
    return Outlook(by_key, partial(_request_after_preemption, intake), followers)


def _request_after_preemption(intake: Intake, workload: Workload) -> Request | None:
    past = workload.status.accumulated_past_execution_time_seconds
    status = WorkloadStatus(accumulated_past_execution_time_seconds=past)
    request = intake.request(workload.replace(status=status), heed_dependencies=False)
    return request if isinstance(request, Request) else None


def moment(time: float | None) -> datetime | None:
    return datetime.fromtimestamp(math.ceil(time), UTC) if time is not None and time < _LATEST else None
