"""One pod, from its binding until its processes are gone."""

import asyncio
import logging
import math
import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime

from roadstead.local.node.net.etc import hostname
from roadstead.local.node.objects import Pod
from roadstead.local.node.pods.container import ContainerRun
from roadstead.local.node.pods.host import Host
from roadstead.local.node.pods.place import Place, now
from roadstead.local.node.pods.status import Progress

log = logging.getLogger(__name__)

LEAST_GRACE = 1


class PodRun:
    def __init__(self, host: Host, pod: Pod, changed: Callable[[], None]) -> None:
        self.place = place = Place(host, pod, changed)
        stored = {each.name: each for each in pod.status.init_container_statuses + pod.status.container_statuses}
        self._first = [ContainerRun(each, place, stored.get(each.name)) for each in pod.spec.init_containers]
        self._main = [ContainerRun(each, place, stored.get(each.name)) for each in pod.spec.containers]
        self.containers = {each.spec.name: each for each in (*self._first, *self._main)}
        self._progress = Progress(pod.status.start_time or now(), pod.status.pod_ip)
        self._grace: asyncio.Timeout | None = None
        self._kill_at = math.inf
        self._expiry: asyncio.TimerHandle | None = None
        self.update(pod)

    def progress(self) -> Progress:
        first, main = (tuple(each.status for each in part) for part in (self._first, self._main))
        return self._progress._replace(init_containers=first, containers=main)

    def update(self, pod: Pod) -> None:
        self.place.pod = pod
        self.place.stir()
        if pod.deleting:
            self.stop(pod.metadata.deletion_grace_period_seconds or 0)
        elif (limit := pod.spec.active_deadline_seconds) and not pod.finished:
            if self._expiry:
                self._expiry.cancel()
            left = limit - (datetime.now(UTC) - self._progress.start_time).total_seconds()
            self._expiry = asyncio.get_running_loop().call_later(left, self._expire)

    def stop(self, grace: float) -> None:
        """Its processes are killed after that many seconds, unless an earlier time has been set."""
        self._kill_at = min(self._kill_at, asyncio.get_running_loop().time() + max(grace, LEAST_GRACE))
        if self._grace and not self._grace.expired():
            self._grace.reschedule(self._kill_at)
        self.place.stopping.set()

    async def run(self) -> None:
        place = self.place
        async with AsyncExitStack() as stack:
            stack.callback(shutil.rmtree, place.memory, ignore_errors=True)
            life = asyncio.create_task(self._live(stack))
            life.add_done_callback(lambda _: self.stop(place.pod.spec.termination_grace_period_seconds))
            await place.stopping.wait()
            cut_short = life.cancel()
            await asyncio.wait([life])
            if not life.cancelled() and (error := life.exception()):
                log.error("The pod %s could not be run", place.pod.key, exc_info=error)
                self._fail("UnexpectedError", f"The node could not run it: {error}")
            await self._terminate()
        for each in self.containers.values():
            each.conclude(cut_short=cut_short)
        self._advance(over=True)

    async def _live(self, stack: AsyncExitStack) -> None:
        place, policy = self.place, self.place.pod.spec.restart_policy
        if place.stopping.is_set():
            await asyncio.Future()
        place.furnish(link := await stack.enter_async_context(place.host.bridge.attached(hostname(place.pod))))
        self._advance(address=link.address, networked=True)

        async def refresh() -> None:
            await place.volumes.refresh(place.pod, link.address, datetime.now(UTC))

        async def mount() -> bool:
            await refresh()
            return True

        await place.keep_trying(mount, lambda problem: place.note("FailedMount", problem, warning=True))
        async with asyncio.TaskGroup() as group:
            background: list[asyncio.Task[None]] = [group.create_task(place.keep_trying(refresh))]
            for each in self._first:
                if each.spec.restart_policy == "Always":
                    background.append(group.create_task(each.supervise("Always")))
                    await each.started.wait()
                    continue
                await each.supervise("Never" if policy == "Never" else "OnFailure")
                if (end := each.status.state.terminated) and end.exit_code:
                    break
            else:
                self._advance(initialized=True)
                await asyncio.wait([group.create_task(each.supervise(policy)) for each in self._main])
            for task in background:
                task.cancel()

    async def _terminate(self) -> None:
        """Sidecars outlast the others, and go in the reverse of their order."""
        sidecars = [each for each in self._first if each.spec.restart_policy == "Always"]
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._kill_at) as self._grace:
                await asyncio.gather(*(each.stop() for each in self.containers.values() if each not in sidecars))
                for each in reversed(sidecars):
                    await each.stop()
        self._grace = None
        await asyncio.gather(*(each.kill() for each in self.containers.values()))

    def _expire(self) -> None:
        if not self.place.stopping.is_set():
            self._fail("DeadlineExceeded", "Pod was active on the node longer than the specified deadline")
            self.stop(self.place.pod.spec.termination_grace_period_seconds)

    def _fail(self, reason: str, message: str) -> None:
        self._advance(failure=(reason, message))
        self.place.note(reason, message, warning=True)

    def _advance(self, **changes: object) -> None:
        self._progress = self._progress._replace(**changes)  # type: ignore[arg-type]
        self.place.changed()
