"""Jobs with ample quota, from their submission until they are unsuspended: a burst of them, or one at a time."""

import asyncio
import random
import statistics
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bench import objects
from bench.objects import JOBS, WORKLOADS, Seen, SeenJob
from bench.probe import probing
from bench.result import Result, percentile
from bench.site import Site, in_parallel, when_all

Submit = Callable[[Site, Seen, int], Awaitable[SeenJob]]


async def _submit(site: Site, queue: Seen, number: int) -> SeenJob:
    return await site.create(JOBS, objects.job(queue.key, f"job-{number}"))


async def _submit_and_start(site: Site, queue: Seen, number: int) -> SeenJob:
    job = await _submit(site, queue, number)
    await site.admit(await site.create(WORKLOADS, objects.workload(queue.key, job.metadata.name)))
    return await site.client.patch(JOBS, job, {"spec": {"suspend": False}})


@dataclass(frozen=True)
class Burst:
    count: int

    async def run(self, site: Site) -> Result:
        queue = await site.queue("jobs", self.count)
        await site.reported(queue, pending=0, admitted=0)
        return await self._measure(site, queue, _submit)

    async def limit(self, site: Site) -> Result:
        queue = await site.queue("jobs", self.count)
        await site.fill(queue, 1)  # The first write of a new kind is held for two seconds.
        return await self._measure(site, queue, _submit_and_start)

    async def _measure(self, site: Site, queue: Seen, submit: Submit) -> Result:
        async with site.watching(JOBS) as jobs:
            started = when_all(jobs, self.count, lambda each: not each.spec.suspend)
            start = await site.meter.start()
            async with probing(site.client, queue.key) as webhook:
                await in_parallel(lambda number: submit(site, queue, number), range(self.count))
                await started.wait()
                timed = await site.meter.since(start)
        result = await site.result(self.count, start, timed)
        result.details = webhook
        return result


@dataclass(frozen=True)
class Latency:
    stuck: int
    """How many Workloads that can never fit wait in the same queue."""
    count: int

    async def run(self, site: Site) -> Result:
        queue = await self._crowded(site)
        await site.reported(queue, pending=self.stuck, admitted=0)
        return await self._measure(site, queue, _submit)

    async def limit(self, site: Site) -> Result:
        return await self._measure(site, await self._crowded(site), _submit_and_start)

    async def _crowded(self, site: Site) -> Seen:
        queue = await site.queue("latency", self.count)
        await site.fill(queue, self.stuck, cpus=self.count + 1)
        return queue

    async def _measure(self, site: Site, queue: Seen, submit: Submit) -> Result:
        samples: list[float] = []
        pauses = random.Random(0)
        starts: asyncio.Queue[float] = asyncio.Queue()

        def changed(_: str, old: SeenJob | None, new: SeenJob | None) -> None:
            if new and not new.spec.suspend and (old is None or old.spec.suspend):
                starts.put_nowait(time.monotonic())

        async with site.watching(JOBS) as jobs:
            jobs.on_change(changed)
            start = await site.meter.start()
            for number in range(self.count):
                began = time.monotonic()
                await submit(site, queue, number)
                samples.append(await starts.get() - began)
                await asyncio.sleep(pauses.uniform(0.1, 0.3))  # Uneven, so as not to keep step with any timer.
            timed = await site.meter.since(start)
        result = await site.result(self.count, start, timed, statistics.median(samples))
        result.details = {"p90, ms": percentile(samples, 0.9) * 1000}
        return result
