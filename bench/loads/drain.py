"""Workloads wait in a held queue with room for them all. From its release until all are admitted."""

from dataclasses import dataclass

from bench.objects import CLUSTER_QUEUES, EVENTS, WORKLOADS
from bench.probe import probing
from bench.result import Result
from bench.site import Site, in_parallel, when_all


@dataclass(frozen=True)
class Drain:
    count: int

    async def run(self, site: Site) -> Result:
        queue = await site.queue("drain", self.count, stopPolicy="Hold")
        await site.fill(queue, self.count)
        await site.reported(queue, pending=self.count, admitted=0)
        async with site.watching(WORKLOADS) as workloads:
            told = sum(any(each.message for each in one.status.conditions) for one in workloads)
            admitted = when_all(workloads, self.count, lambda each: each.holds("Admitted"))
            start = await site.meter.start()
            async with probing(site.client, queue.key) as webhook:
                await site.client.patch(CLUSTER_QUEUES, queue, {"spec": {"stopPolicy": "None"}})
                await admitted.wait()
                timed = await site.meter.since(start)
        await site.reported(queue, pending=0, admitted=self.count)
        result = await site.result(self.count, start, timed)
        events = await site.client.objects(EVENTS.where(fields="reason=Admitted"), queue.key)
        result.details = webhook | {
            "told why they wait": told,
            "with an Admitted Event": len({each.involved_object.name for each in events}),
        }
        if site.restart:
            result.details["restart, s"] = await site.restart()
        return result

    async def limit(self, site: Site) -> Result:
        waiting = await site.fill(await site.queue("drain", self.count), self.count)
        async with site.watching(WORKLOADS) as workloads:
            admitted = when_all(workloads, self.count, lambda each: each.holds("Admitted"))
            start = await site.meter.start()
            await in_parallel(site.admit, waiting)
            await admitted.wait()
            timed = await site.meter.since(start)
        return await site.result(self.count, start, timed)
