"""Workloads of three priorities arrive faster than they can run, borrow and preempt. Until all have finished."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bench import objects
from bench.objects import WORKLOADS, Seen
from bench.result import Result
from bench.site import Site, in_parallel, when_all
from roadstead.api.model import Json
from roadstead.kube.client import ApiError
from roadstead.kube.informer import Informer

QUEUES_A_COHORT, QUOTA, BORROWING_LIMIT = 6, 20, 100
_PREEMPTION = {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"}


class Sort(NamedTuple):
    """What each queue receives of one priority."""

    name: str
    arrivals: int
    interval: float
    runs_for: float
    cpus: int
    priority: int


BASELINE = (
    Sort("small", 350, 0.1, 0.2, 1, 50),
    Sort("medium", 100, 0.5, 0.5, 5, 100),
    Sort("large", 50, 1.2, 1.0, 20, 200),
)


@dataclass(frozen=True)
class Churn:
    cohorts: int
    sorts: tuple[Sort, ...] = BASELINE

    @property
    def count(self) -> int:
        return self.cohorts * QUEUES_A_COHORT * sum(each.arrivals for each in self.sorts)

    async def run(self, site: Site) -> Result:
        queues = await self._queues(site)
        await site.reported(queues[-1], pending=0, admitted=0)
        async with site.watching(WORKLOADS) as workloads, asyncio.TaskGroup() as group:
            runner = _Runner(site, workloads, group.create_task)
            finished = when_all(workloads, self.count, lambda each: each.holds("Finished"))
            start = await site.meter.start()
            for queue in queues:
                for sort in self.sorts:
                    group.create_task(runner.feed(queue, sort))
            await finished.wait()
            timed = await site.meter.since(start)
        result = await site.result(self.count, start, timed)
        for sort in self.sorts:
            waits = [each.admitted_at - each.created_at for each in runner.runs.values() if each.sort is sort]
            result.details[f"{sort.name} wait, s"] = statistics.mean(waits)
        result.details["evictions"] = runner.evictions
        return result

    async def limit(self, site: Site) -> Result:
        """Three writes each, or the time that the quota in full use needs, whichever is longer."""

        async def live(arrival: tuple[Json, Sort]) -> Seen:
            manifest, sort = arrival
            return await _finish(site, await site.admit(await site.create(WORKLOADS, manifest), sort.cpus))

        queues = await self._queues(site)
        arrivals = ((each, sort) for queue in queues for sort in self.sorts for each in _manifests(queue, sort))
        async with site.watching(WORKLOADS):
            start = await site.meter.start()
            await in_parallel(live, arrivals)
            timed = await site.meter.since(start)
        ideal = sum(each.arrivals * each.runs_for * each.cpus for each in self.sorts) / QUOTA
        result = await site.result(self.count, start, timed, max(ideal, timed.seconds))
        result.details = {"quota in full use, s": ideal, "three writes each, s": timed.seconds}
        return result

    async def _queues(self, site: Site) -> list[Seen]:
        return [
            await site.queue(f"{c}-{n}", QUOTA, BORROWING_LIMIT, cohortName=f"{site.name}-{c}", preemption=_PREEMPTION)
            for c in range(self.cohorts)
            for n in range(QUEUES_A_COHORT)
        ]


def _manifests(queue: Seen, sort: Sort) -> Iterator[Json]:
    return (objects.workload(queue.key, f"{sort.name}-{n}", sort.cpus, sort.priority) for n in range(sort.arrivals))


async def _finish(site: Site, workload: Seen) -> Seen:
    conditions = objects.with_conditions(workload, "Succeeded", Finished=True)
    return await site.set_status(workload, {"conditions": conditions})


async def _release(site: Site, workload: Seen) -> Seen:
    conditions = objects.with_conditions(workload, "Pending", QuotaReserved=False, Admitted=False)
    return await site.set_status(workload, {"admission": None, "conditions": conditions})


@dataclass(slots=True)
class _Run:
    sort: Sort
    created_at: float
    admitted_at: float = 0
    """The latest time, so a Workload that is evicted counts as waiting all along."""
    running: bool = False
    alarm: asyncio.TimerHandle | None = None


class _Runner:
    """Plays the jobs' part: finishes a Workload when it has run its time, and releases one at once when evicted."""

    def __init__(self, site: Site, workloads: Informer[Seen], spawn: Callable[..., object]) -> None:
        self.runs: dict[str, _Run] = {}
        self.evictions = 0
        self._site = site
        self._spawn = spawn
        workloads.on_change(self._changed)

    async def feed(self, queue: Seen, sort: Sort) -> None:
        began = time.monotonic()
        for number, manifest in enumerate(_manifests(queue, sort), 1):
            await asyncio.sleep(began + number * sort.interval - time.monotonic())
            self.runs[f"{queue.key}/{manifest['metadata']['name']}"] = _Run(sort, time.monotonic())
            await self._site.create(WORKLOADS, manifest)

    def _changed(self, key: str, _: Seen | None, workload: Seen | None) -> None:
        run, now = self.runs[key], time.monotonic()
        if run.alarm:
            run.alarm.cancel()
        if workload is None or workload.holds("Finished"):
            return
        was_running, run.running = run.running, workload.holds("Admitted") and not workload.holds("Evicted")
        if run.running:
            run.admitted_at = run.admitted_at if was_running else now
            left = max(0, run.admitted_at + run.sort.runs_for - now)
            run.alarm = asyncio.get_running_loop().call_later(left, lambda: self._write(_finish(self._site, workload)))
        elif workload.holds("Evicted") and workload.holds("QuotaReserved"):
            self.evictions += was_running
            self._write(_release(self._site, workload))

    def _write(self, write: Awaitable[Seen]) -> None:
        async def send() -> None:
            try:
                await write
            except ApiError as error:
                if error.status != 409:  # After a conflict, the newer version is on its way here.
                    raise

        self._spawn(send())
