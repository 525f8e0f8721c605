"""A cluster as a load sees it."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from bench import objects
from bench.meter import Cost, Meter
from bench.objects import CLUSTER_QUEUES, FLAVORS, LOCAL_QUEUE, LOCAL_QUEUES, NAMESPACES, WORKLOADS, Seen
from bench.result import Result
from roadstead.api.meta import Object, ObjectT, Resource
from roadstead.api.model import Json
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.kube.informer import Informer

T = TypeVar("T")

CONNECTIONS = 16
START_SECONDS = 120
RUN_LABEL = "roadstead.dev/bench"


class Site:
    """All that is made here carries one label, and only that is watched and removed."""

    def __init__(self, client: Client, meter: Meter) -> None:
        self.client = client
        self.meter = meter
        self.name = f"bench-{secrets.token_hex(3)}"
        """Also that of the one ResourceFlavor."""
        self.restart: Callable[[], Awaitable[float]] | None = None
        """Kills the operator, and gives the seconds until a new one is ready."""
        self.kubeconfig = b""
        """Of a control plane that was started for it."""

    @property
    def _selector(self) -> str:
        return f"{RUN_LABEL}={self.name}"

    async def create(self, resource: Resource[ObjectT], manifest: Json) -> ObjectT:
        metadata = manifest["metadata"] | {"labels": manifest["metadata"].get("labels", {}) | {RUN_LABEL: self.name}}
        return await self.client.create(resource, manifest | {"metadata": metadata})

    async def open(self) -> None:
        """Make the flavor, as soon as its kind and webhooks are served."""
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                await self.create(FLAVORS, {"metadata": {"name": self.name}})
                return
            except ApiError as error:
                if error.status in (401, 403) or time.monotonic() > deadline:
                    raise RoadsteadError(f"The cluster does not take a ResourceFlavor. {error}") from None
            await asyncio.sleep(0.2)

    async def queue(self, suffix: str, cpus: int, borrowing: int | None = None, **spec: object) -> Seen:
        """A ClusterQueue, and a namespace of the same name with a LocalQueue for it."""
        name = f"{self.name}-{suffix}"
        await self.create(NAMESPACES, {"metadata": {"name": name}})
        manifest = {"metadata": {"name": name}, "spec": objects.queue_spec(self.name, cpus, borrowing) | spec}
        queue = await self.create(CLUSTER_QUEUES, manifest)
        local_queue = {"metadata": {"name": LOCAL_QUEUE, "namespace": name}, "spec": {"clusterQueue": name}}
        await self.create(LOCAL_QUEUES, local_queue)
        return queue

    async def fill(self, queue: Seen, count: int, cpus: int = 1) -> list[Seen]:
        manifests = (objects.workload(queue.key, f"waiting-{n}", cpus) for n in range(count))
        return await in_parallel(lambda manifest: self.create(WORKLOADS, manifest), manifests)

    async def reported(self, queue: Seen, *, pending: int, admitted: int) -> None:
        """Return once the queue's status says so, and nothing more is written."""
        async with self.watching(CLUSTER_QUEUES) as queues:
            while not (
                (now := queues.get(queue.key))
                and now.status.conditions
                and (now.status.pending_workloads, now.status.admitted_workloads) == (pending, admitted)
            ):
                await asyncio.sleep(0.2)
        await self.meter.quiet()

    async def admit(self, workload: Seen, cpus: int = 1) -> Seen:
        """As a bare client: the one write that an admission takes."""
        given = {"name": "main", "count": 1, "flavors": {"cpu": self.name}, "resourceUsage": {"cpu": str(cpus)}}
        status = {
            "admission": {"clusterQueue": workload.metadata.namespace, "podSetAssignments": [given]},
            "conditions": objects.with_conditions(workload, "Admitted", QuotaReserved=True, Admitted=True),
        }
        return await self.set_status(workload, status)

    async def set_status(self, workload: Seen, status: Json) -> Seen:
        changes = {"metadata": {"resourceVersion": workload.metadata.resource_version}, "status": status}
        return await self.client.patch(WORKLOADS, workload, changes, subresource="status")

    @asynccontextmanager
    async def watching(self, resource: Resource[ObjectT]) -> AsyncIterator[Informer[ObjectT]]:
        informer, listed = Informer(self.client, resource.where(labels=self._selector)), asyncio.Event()
        informer.on_live.append(listed.set)
        async with asyncio.TaskGroup() as group:
            watch = group.create_task(informer.run())
            await listed.wait()
            yield informer
            watch.cancel()

    async def result(self, workloads: int, start: Cost, timed: Cost, figure: float | None = None) -> Result:
        await self.meter.quiet()
        settled = await self.meter.since(start)
        return Result(workloads, timed.seconds if figure is None else figure, timed, settled, self.meter.peak_memory())

    async def clear(self) -> None:
        """Ask for all to be deleted. A queue goes once its Workloads have, which takes the namespace controller."""
        resources: list[Resource[Object]] = [NAMESPACES, CLUSTER_QUEUES, FLAVORS]
        for resource in resources:
            with suppress(ApiError):
                for each in await self.client.objects(resource.where(labels=self._selector)):
                    await self.client.request("DELETE", path_of(resource, "", each.key))


async def in_parallel(call: Callable[[T], Awaitable[ObjectT]], items: Iterable[T]) -> list[ObjectT]:
    """Over `CONNECTIONS` connections."""
    remaining, answers = iter(items), []

    async def work() -> None:
        for item in remaining:
            answers.append(await call(item))

    async with asyncio.TaskGroup() as group:
        for _ in range(CONNECTIONS):
            group.create_task(work())
    return answers


def when_all(informer: Informer[ObjectT], count: int, done: Callable[[ObjectT], bool]) -> asyncio.Event:
    """Set once so many objects have been seen to be done."""
    reached, keys = asyncio.Event(), set()

    def changed(key: str, _: ObjectT | None, new: ObjectT | None) -> None:
        if new and done(new):
            keys.add(key)
            if len(keys) == count:
                reached.set()

    informer.on_change(changed)
    for each in informer:
        changed(each.key, None, each)
    return reached
