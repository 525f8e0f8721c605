"""The dashboard's pages over a deep queue, in which something changes before every request."""

import asyncio
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import count

import aiohttp

from bench import objects
from bench.loads.explain import Explain
from bench.objects import WORKLOADS
from bench.result import Result, percentile
from bench.site import Site
from roadstead.errors import RoadsteadError


@dataclass(frozen=True)
class Dashboard:
    count: int
    rounds: int = 20

    async def run(self, site: Site) -> Result:
        queue, numbers = await Explain(self.count).fill(site, "dashboard"), count()
        paths = "/", "/jobs", "/jobs?q=waiting-9", f"/queues/{queue}", "/timeline", f"/jobs/{queue}/workload/waiting-0"
        with tempfile.NamedTemporaryFile() as kubeconfig:
            kubeconfig.write(site.kubeconfig)
            kubeconfig.flush()
            start, began, times = await site.meter.start(), time.perf_counter(), []
            command = sys.executable, "-m", "roadstead", "dashboard", "--port=0", f"--kubeconfig={kubeconfig.name}"
            process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
            try:
                if not (process.stdout and (url := re.search(rb"http://[\d.:]+", await process.stdout.readline()))):
                    raise RoadsteadError("The dashboard did not start.")
                starting = time.perf_counter() - began
                async with aiohttp.ClientSession(url[0].decode(), raise_for_status=True) as browser:
                    for path in paths * self.rounds:
                        await site.create(WORKLOADS, objects.workload(queue, f"late-{next(numbers)}", 1))
                        began = time.perf_counter()
                        async with browser.get(path) as response:
                            await response.read()
                        times.append(time.perf_counter() - began)
            finally:
                if process.returncode is None:
                    process.terminate()
                await process.wait()
        result = await site.result(len(times), start, await site.meter.since(start), percentile(times, 0.5))
        result.details = {"start, s": starting, "slowest page, s": max(times)}
        return result
