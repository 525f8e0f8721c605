"""What a stretch of time cost: seconds, API writes, and each process's CPU and memory."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from roadstead.kube.client import Client

QUIET_SECONDS = 3.0
_WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE")
# What an API server writes by itself, and questions that are only spelt as writes.
_NOT_OURS = ("leases", "endpoints", "endpointslices", "tokenreviews", "subjectaccessreviews", "selfsubjectreviews")


@dataclass(frozen=True)
class Cost:
    seconds: float
    writes: dict[str, int]
    """By resource, refused ones included."""
    cpu: dict[str, float]
    """Seconds, by process."""
    allocated: float
    """Bytes that the API server allocated. It follows that program's work, whatever the machine's mood."""

    def __sub__(self, earlier: "Cost") -> "Cost":
        cpu = {name: seconds - earlier.cpu.get(name, 0) for name, seconds in self.cpu.items()}
        writes = dict(Counter(self.writes) - Counter(earlier.writes))
        return Cost(self.seconds - earlier.seconds, writes, cpu, self.allocated - earlier.allocated)


class Meter:
    def __init__(self, client: Client, processes: Mapping[str, int]) -> None:
        """Writes are counted by the API server, so they are everybody's, and are right only if there is just one."""
        self._client = client
        self.processes = {**processes, "bench": os.getpid()}

    async def start(self) -> Cost:
        writes, allocated = await self._scrape()
        return Cost(time.monotonic(), writes, self._cpu(), allocated)

    async def since(self, start: Cost) -> Cost:
        now, cpu = time.monotonic(), self._cpu()
        writes, allocated = await self._scrape()
        return Cost(now, writes, cpu, allocated) - start

    async def quiet(self) -> None:
        """Return once nothing has been written for a while."""
        before, (writes, _) = None, await self._scrape()
        while writes != before:
            await asyncio.sleep(QUIET_SECONDS)
            before, (writes, _) = writes, await self._scrape()

    def peak_memory(self) -> dict[str, int]:
        """The most MiB that each process has had resident since it began."""
        peaks = {}
        for name, pid in self.processes.items():
            status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
            peaks[name] = int(status["VmHWM"].split()[0]) // 1024
        return peaks

    def _cpu(self) -> dict[str, float]:
        seconds = {}
        for name, pid in self.processes.items():
            user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            seconds[name] = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
        return seconds

    async def _scrape(self) -> tuple[dict[str, int], float]:
        lines = (await self._client.request("GET", "/metrics")).decode().splitlines()
        allocated = next(line for line in lines if line.startswith("go_memstats_alloc_bytes_total "))
        wanted = "\n".join(line for line in lines if line.startswith("apiserver_request_total{"))
        writes: Counter[str] = Counter()
        for family in text_string_to_metric_families(wanted):
            for _, labels, value, *_ in family.samples:
                if labels["verb"] in _WRITES and not labels["dry_run"] and labels["resource"] not in _NOT_OURS:
                    writes[f"{labels['resource']}/{labels['subresource']}".rstrip("/")] += int(value)
        return dict(writes), float(allocated.split()[1])
