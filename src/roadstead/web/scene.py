"""All that the pages draw from: the watched objects, and the operator's latest answers."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable
from functools import cached_property, partial
from typing import NamedTuple, Self, TypeVar

from aiohttp import web

from roadstead.api.checks import is_dns_label, shown
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.own.explanation import Slot
from roadstead.daily.asking import ask_schedule
from roadstead.daily.finding import Found, find
from roadstead.daily.jobs import JobSummary, Stage, gather_jobs, most_pressing_first
from roadstead.daily.mirror import Mirror
from roadstead.daily.queues import Queues, gather_queues
from roadstead.daily.reader import Forbidden
from roadstead.errors import RoadsteadError
from roadstead.web.recent import Recent

T = TypeVar("T")

_KEEP_SECONDS = 30
"""Even if nothing changes, the mirror must hear that its watches are still wanted."""


class NoSuchPage(RoadsteadError):
    pass


class Census:
    """The jobs and queues at one moment."""

    def __init__(self, queues: Queues, jobs: list[JobSummary], workloads: list[Workload]) -> None:
        self.queues = queues
        self.jobs = jobs
        """The most pressing first."""
        self._workloads = workloads
        self._leads_to = {(each.namespace, each.name): each.cluster_queue for each in queues.local_queues}

    def cluster_queue_of(self, job: JobSummary) -> str:
        return self._leads_to.get((job.namespace, job.queue), "")

    @cached_property
    def cluster_queue_names(self) -> list[str]:
        return sorted({*self._leads_to.values(), *(each.name for each in self.queues.cluster_queues)})

    @cached_property
    def counts(self) -> Counter[Stage]:
        return Counter(each.stage for each in self.jobs)

    @cached_property
    def workloads(self) -> dict[tuple[str, str | None], Workload]:
        """By namespace and name."""
        return {(each.metadata.namespace, each.metadata.name): each for each in self._workloads}


class Forecast(NamedTuple):
    slots: dict[tuple[str, str | None], Slot]
    """By namespace and Workload."""
    remark: str = ""


class Scene:
    def __init__(self, mirror: Mirror, namespace: str) -> None:
        self.mirror = mirror
        self.namespace = namespace
        """Empty for all."""
        self._recent = Recent()
        self._turn = asyncio.Lock()
        self._census: tuple[int, float, Census | None] = -1, -math.inf, None

    @classmethod
    async def open(cls, mirror: Mirror, namespace: str | None) -> Self:
        """Without a namespace, of all; or for a user who may not see those, of their context's."""
        try:
            await mirror.require(WORKLOADS, namespace or "")
        except Forbidden:
            await mirror.require(WORKLOADS, namespace := namespace or mirror.own_namespace)
        scene = cls(mirror, namespace or "")
        await scene.census()
        return scene

    async def census(self) -> Census:
        async with self._turn:
            (revision, taken_at, census), mirror = self._census, self.mirror
            if not census or revision != mirror.revision or time.monotonic() > taken_at + _KEEP_SECONDS:
                revision, jobs = mirror.revision, await gather_jobs(mirror, self.namespace)
                queues = await gather_queues(mirror, self.namespace or None)
                census = Census(queues, most_pressing_first(jobs.jobs), await mirror.require(WORKLOADS, self.namespace))
                self._census = revision, time.monotonic(), census
            return census

    async def recent(self, key: Hashable, ask: Callable[[], Awaitable[T]]) -> T | RoadsteadError | None:
        """None while the first answer is on its way."""
        return await self._recent.get(key, self.mirror.revision, ask)

    async def forecast(self, cluster_queue: str) -> Forecast:
        """Of one queue, or of all."""
        asking = partial(ask_schedule, self.mirror.client, self.namespace or self.mirror.own_namespace)
        answer = await self.recent(("schedule", cluster_queue), partial(asking, cluster_queue or "*"))
        if answer is None or isinstance(answer, RoadsteadError):
            return Forecast({}, f"There are no estimates. {answer}" if answer else "The estimates are on their way.")
        remark = "The forecast was cut short, so later jobs have no estimate here." * answer.cut_short
        return Forecast({(each.namespace, each.workload): each for each in answer.slots}, remark)

    async def job_at(self, request: web.Request) -> Found:
        where = request.match_info
        if not is_dns_label(where["namespace"]) or self.namespace not in ("", where["namespace"]):
            raise NoSuchPage(f"This dashboard does not show the namespace {shown(where['namespace'])}.")
        return await find(self.mirror, where["namespace"], f"{where['kind']}/{where['name']}")
