"""Questions about the last of many Workloads that wait, whose start hangs on all the others."""

import time
from dataclasses import dataclass

from bench import objects
from bench.objects import WORKLOADS
from bench.result import Result
from bench.site import Site, in_parallel
from roadstead.api.model import Json, decode
from roadstead.api.own.explanation import EXPLANATIONS, Explanation
from roadstead.errors import RoadsteadError
from roadstead.kube.client import path_of, typed

CPUS, QUESTIONS = 100, 5


@dataclass(frozen=True)
class Explain:
    count: int

    async def fill(self, site: Site, suffix: str = "explain") -> str:
        """The name of the queue, and of its namespace."""
        queue = await site.queue(suffix, CPUS)

        def workload(number: int, cpus: int = 1, priority: int = 0) -> Json:
            manifest = objects.workload(queue.key, f"waiting-{number}", cpus, priority)
            manifest["spec"]["maximumExecutionTimeSeconds"] = 3600 + number * 37 % 3600
            return manifest

        await site.create(WORKLOADS, workload(self.count, CPUS))
        await site.reported(queue, pending=0, admitted=1)
        await in_parallel(lambda n: site.create(WORKLOADS, workload(n, 1 + n % 8)), range(1, self.count))
        await site.create(WORKLOADS, workload(0, CPUS, -1))
        await site.reported(queue, pending=self.count, admitted=1)
        return queue.key

    async def run(self, site: Site) -> Result:
        namespace = await self.fill(site)
        body = typed(EXPLANATIONS, {"metadata": {"name": "question"}, "spec": {"job": "workload/waiting-0"}})
        start, times = await site.meter.start(), []
        for _ in range(QUESTIONS):
            began = time.perf_counter()
            reply = await site.client.request("POST", path_of(EXPLANATIONS, namespace), body, query={"dryRun": "All"})
            times.append(time.perf_counter() - began)
            if not ((answer := decode(reply, Explanation).answer) and answer.estimated_start):
                raise RoadsteadError(f"There was no estimate: {answer}")
        result = await site.result(QUESTIONS, start, await site.meter.since(start), max(times))
        result.details = {"slowest answer, s": max(times), "quickest answer, s": min(times)}
        return result
