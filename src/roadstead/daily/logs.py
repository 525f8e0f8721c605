"""The log of a whole job: that of every container of every pod that it has, or comes to have."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.pods import ContainerStatus, ReportedPod
from roadstead.daily.events import EVENTS, in_order
from roadstead.daily.finding import Found
from roadstead.daily.jobs import summarize_workload
from roadstead.daily.kinds import AnyJob, End
from roadstead.daily.mirror import Mirror
from roadstead.daily.pods import pods_of, rank_of
from roadstead.daily.tails import Tail
from roadstead.kube.client import ApiError, RequestError

MAX_FOLLOWED = 256
"""Containers at once. The lines of any more come as those end."""
_PACE = 0.2
_RETRY = 2
_NO_LOG = "It has no pods here, and a log lasts only as long as its pod."
_POD_WARNINGS = EVENTS.where(fields="type=Warning,involvedObject.kind=Pod")
_CONTROLS = re.compile(r"(?P<colour>\x1b\[[0-9;]*m)|\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass
class _Source:
    name: str
    pod: str
    tail: Tail
    restarts: int = 0
    """So many have been told of."""
    read_at_rest: int | None = None
    """The run that was read to its end."""
    task: asyncio.Task[None] | None = None

    def news_of_restart(self, status: ContainerStatus) -> str:
        if status.restart_count <= self.restarts:
            return ""
        self.restarts = status.restart_count
        return f"[{self.name}] has been restarted ({self.restarts} in all)."


class JobLog:
    def __init__(
        self,
        mirror: Mirror,
        job: Found,
        give: Callable[[str, list[bytes]], Awaitable[None]],
        remark: Callable[[str], Awaitable[None]],
        *,
        lines: int | None = None,
        rank: str = "",
    ) -> None:
        """`give` gets lines with their rank, and `remark` sentences about the job. `lines` is for each container."""
        self._mirror = mirror
        self._job = job
        self._give = give
        self._remark = remark
        self._lines = lines
        self._rank = rank
        self._sources: dict[tuple[str, str], _Source] = {}
        self._had_pods = False
        self._said: dict[str, str] = {}

    async def read(self) -> None:
        """What there is, rank by rank."""
        pods = await self._pods()
        await self._read_all(pods)
        if not self._sources:
            ended, standing = await self._standing()
            gone = ended and not self._had_pods
            await self._remark(f"{standing} {_NO_LOG}" if gone else standing or f"No pod of {self._job} has started.")

    async def follow(self) -> None:
        """Until the job has ended."""
        try:
            await self._follow()
        except ExceptionGroup as failures:  # If one reader cannot go on, as when the pipe is closed, none can.
            raise failures.exceptions[0] from None

    async def _follow(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                revision, (ended, standing) = self._mirror.revision, await self._standing()
                pods = await self._pods()
                if ended and not any(each.deleting and not each.finished for each in pods):
                    break
                await self._say("job", "" if ended else standing)
                await self._say("cluster", self._mirror.trouble)
                await self._start_following(group, pods)
                self._lines = None  # What starts from now on is shown whole.
                await asyncio.sleep(_PACE)
                await self._mirror.until_after(revision, _RETRY)
            # Some kinds leave pods running. The others' logs end of themselves, if they have not yet.
            if busy := [each.task for each in self._sources.values() if each.task]:
                for task in (await asyncio.wait(busy, timeout=1))[1]:
                    task.cancel()
        await self._read_all(pods)
        await self._remark(standing if self._had_pods else f"{standing} {_NO_LOG}")

    async def _pods(self) -> list[ReportedPod]:
        pods = await pods_of(self._mirror, self._job)
        chosen = [each for each in pods if self._rank in ("", rank_of(each, self._job.name))]
        if pods and not chosen:
            ranks = ", ".join(dict.fromkeys(rank_of(each, self._job.name) for each in pods[:10]))
            await self._say("rank", f"No pod has the rank {self._rank}; its ranks are: {ranks}.")
        self._had_pods |= bool(pods)
        await self._say("start", await self._hindrance([each for each in chosen if each.status.phase == "Pending"]))
        return chosen

    async def _hindrance(self, pending: list[ReportedPod]) -> str:
        """What keeps the first of these from starting, such as a lack of nodes or a volume that is not there."""
        warnings = in_order(await self._mirror.if_there(_POD_WARNINGS, self._job.namespace)) if pending else []
        latest = {each.involved_object.uid: each for each in warnings}
        told = ((pod, latest[pod.metadata.uid]) for pod in pending if pod.metadata.uid in latest)
        return next((f"[{rank_of(pod, self._job.name)}] {each.reason}: {each.message}" for pod, each in told), "")

    async def _read_all(self, pods: list[ReportedPod]) -> None:
        for pod in pods:
            for status in pod.status.containers:
                if source := await self._unread(pod, status):
                    await self._catch_up(source, status, follow=False)

    async def _start_following(self, group: asyncio.TaskGroup, pods: list[ReportedPod]) -> None:
        room = MAX_FOLLOWED - sum(bool(each.task and not each.task.done()) for each in self._sources.values())
        for pod in pods:
            for status in pod.status.containers:
                if not (source := await self._unread(pod, status)):
                    continue
                if source.task and not source.task.done():  # It may have got to the new run ahead of the status.
                    await self._say(f"restart of {source.pod} {status.name}", source.news_of_restart(status))
                    continue
                if (room := room - 1) < 0:
                    return await self._say("room", f"Only {MAX_FOLLOWED} containers are followed at once; see --rank.")
                source.task = group.create_task(self._catch_up(source, status, follow=True))
        return None

    async def _unread(self, pod: ReportedPod, status: ContainerStatus) -> _Source | None:
        """None if the container has nothing new."""
        name = rank_of(pod, self._job.name)
        name += f"/{status.name}" if [status.name] != [each.name for each in pod.spec.containers] else ""
        waiting = status.state.waiting if status.state else None
        if waiting and waiting.message:
            await self._say(name, f"[{name}] {waiting.reason}: {waiting.message}")
        if not status.has_run:
            return None
        if (key := (pod.metadata.uid, status.name)) not in self._sources:
            if any(each.name == name for each in self._sources.values()):
                await self._remark(f"[{name}] is now the pod {pod.metadata.name}.")
            # A few lines from the end are those of the present run.
            skipped = 0 if self._lines is None else status.restart_count
            tail = Tail(self._mirror.client, pod, status.name, self._lines)
            self._sources[key] = _Source(name, pod.metadata.uid, tail, skipped)
        return source if (source := self._sources[key]).read_at_rest != status.restart_count else None

    async def _catch_up(self, source: _Source, status: ContainerStatus, *, follow: bool) -> None:
        give, running = partial(self._give, source.name), bool(status.state and status.state.running is not None)

        async def peek(unfinished: bytes) -> None:
            await self._remark(f"[{source.name}] {legible(unfinished)}")

        between = partial(self._say, f"restart of {source.pod} {status.name}", source.news_of_restart(status))
        try:
            await source.tail.read(give, between, follow=follow and running, peek=peek)
            source.read_at_rest = None if running else status.restart_count
        except RequestError as error:
            if isinstance(error, ApiError) and error.status >= 500:
                await self._say(f"node of {source.name}", f"[{source.name}] Its node gives no log just now.", once=True)
            elif isinstance(error, ApiError) and error.status != 404:
                await self._say(error.message, f"[{source.name}] {error.message}", once=True)
            elif not (follow or isinstance(error, ApiError)):
                raise
        if (end := status.state and status.state.terminated) and end.exit_code:
            await self._say(f"end of {source.pod} {status.name} {status.restart_count}", f"[{source.name}] {end}")
        if follow and source.read_at_rest is None:
            await asyncio.sleep(0.5)  # Its status has yet to say that it has stopped, or the connection broke.

    async def _standing(self) -> tuple[bool, str]:
        """Whether no more is to come, and where the job stands if that is worth saying."""
        name = self._job
        if not (job := await self._job.again(self._mirror)):
            return True, f"{name} has been deleted."
        own = job.workloads(await self._mirror.if_there(WORKLOADS, job.namespace))
        summaries = [summarize_workload(each) for each in [each for each in own if not each.finished] or own[-1:]]
        states, message = {each.state for each in summaries}, summaries[0].message if summaries else None
        if isinstance(job.stored, AnyJob):  # Its own word counts: a Workload that has finished may get a successor.
            end = job.stored.end
        else:
            end = End(states == {"Succeeded"}, message or "") if own and all(w.finished for w in own) else None
        if end:
            return True, f"{name} has succeeded." if end.succeeded else _sentence(f"{name} has failed", end.message)
        if cluster := next((each.cluster for each in summaries if each.cluster), None):
            return True, f"{name} runs in the cluster {cluster}; read its log there, with --context or --kubeconfig."
        if states == {"Inactive"}:
            return all(not each.spec.active for each in own), _sentence(f"{name} is stopped", message)
        if states and states <= {"Pending", "Reserved", "Held", "Evicting"}:
            return False, _sentence(f"{name} {'is being stopped' if 'Evicting' in states else 'waits'}", message)
        return False, ""

    async def _say(self, topic: str, sentence: str, *, once: bool = False) -> None:
        """Unless it is what was last said of the topic."""
        if sentence and sentence != self._said.get(topic) and not (once and topic in self._said):
            await self._remark(sentence)
        self._said[topic] = sentence


def _sentence(fact: str, cause: str | None) -> str:
    return f"{fact}: {cause.rstrip('.')}." if cause else f"{fact}."


def legible(line: bytes, *, colours: bool = False) -> str:
    """As a terminal would leave it, where a progress bar overwrites itself, but with nothing that steers one."""
    text = line.decode(errors="replace").rstrip("\r").rpartition("\r")[2]
    if text.isprintable():
        return text
    kept = _CONTROLS.sub(lambda found: found[0] if colours and found["colour"] else "", text)
    return f"{kept}\x1b[0m" if "\x1b" in kept else kept
