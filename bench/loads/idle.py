"""Nothing can move: the head of a StrictFIFO queue does not fit, and others wait behind it."""

import asyncio
from dataclasses import dataclass

from bench.result import Result
from bench.site import Site


@dataclass(frozen=True)
class Idle:
    count: int
    seconds: float

    async def run(self, site: Site) -> Result:
        queue = await site.queue("idle", 3, queueingStrategy="StrictFIFO")
        await site.fill(queue, self.count, cpus=2)
        await site.reported(queue, pending=self.count - 1, admitted=1)
        start = await site.meter.start()
        await asyncio.sleep(self.seconds)
        timed = await site.meter.since(start)
        result = await site.result(self.count, start, timed)
        result.details["writes other than Leases"] = sum(timed.writes.values())
        if "operator" in timed.cpu:
            result.details["operator, % of a core"] = 100 * timed.cpu["operator"] / timed.seconds
        return result
