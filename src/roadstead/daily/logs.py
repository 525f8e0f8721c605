"""The log of a whole job: that of every container of every pod that it has, or comes to have."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.pods import ContainerStatus, ReportedPod
from roadstead.daily.container_log import ContainerLog, Remarks
from roadstead.daily.events import EVENTS, in_order
from roadstead.daily.finding import Found
from roadstead.daily.jobs import summarize_workload
from roadstead.daily.kinds import AnyJob, End
from roadstead.daily.mirror import Mirror
from roadstead.daily.pods import pods_of, rank_of
from roadstead.daily.tails import Tail

MAX_FOLLOWED = 256
"""Containers at once. The lines of any more come as those end."""
_PACE = 0.2
_RETRY = 2
_NO_LOG = "It has no pods here, and a log lasts only as long as its pod."
_POD_WARNINGS = EVENTS.where(fields="type=Warning,involvedObject.kind=Pod")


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
        self._remarks = Remarks(remark)
        self._lines = lines
        self._asked = rank
        self._rank, _, self._container = rank.partition("/")
        self._sources: dict[tuple[str, str], ContainerLog] = {}
        self._following: dict[ContainerLog, asyncio.Task[None]] = {}
        self._had_pods = False

    async def read(self) -> None:
        """What there is, rank by rank."""
        pods = await self._pods()
        await self._read_all(pods)
        if not self._sources:
            ended, standing = await self._standing()
            gone = ended and not self._had_pods
            await self._remarks.make(
                f"{standing} {_NO_LOG}" if gone else standing or f"No pod of {self._job} has started."
            )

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
                await self._remarks.say("job", "" if ended else standing)
                await self._remarks.say("cluster", self._mirror.trouble)
                await self._start_following(group, pods)
                self._lines = None  # What starts from now on is shown whole.
                await asyncio.sleep(_PACE)
                await self._mirror.until_after(revision, _RETRY)
            # Some kinds leave pods running. The others' logs end of themselves, if they have not yet.
            if self._following:
                for task in (await asyncio.wait(self._following.values(), timeout=1))[1]:
                    task.cancel()
        await self._read_all(pods)
        await self._remarks.make(standing if self._had_pods else f"{standing} {_NO_LOG}")

    async def _pods(self) -> list[ReportedPod]:
        pods = await pods_of(self._mirror, self._job)
        chosen = [each for each in pods if self._is_chosen(each)]
        if pods and not chosen:
            ranks = ", ".join(dict.fromkeys(rank_of(each, self._job.name) for each in pods[:10]))
            await self._remarks.say("rank", f"No pod has the rank {self._asked}; its ranks are: {ranks}.")
        self._had_pods |= bool(pods)
        await self._remarks.say(
            "start", await self._hindrance([each for each in chosen if each.status.phase == "Pending"])
        )
        return chosen

    def _is_chosen(self, pod: ReportedPod) -> bool:
        containers = ("", *(each.name for each in (*pod.spec.init_containers, *pod.spec.containers)))
        return self._rank in ("", rank_of(pod, self._job.name)) and self._container in containers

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
                    await source.catch_up(status, follow=False)

    async def _start_following(self, group: asyncio.TaskGroup, pods: list[ReportedPod]) -> None:
        self._following = {source: task for source, task in self._following.items() if not task.done()}
        for pod in pods:
            for status in pod.status.containers:
                if not (source := await self._unread(pod, status)):
                    continue
                if source in self._following:
                    await source.notice(status)
                elif len(self._following) < MAX_FOLLOWED:
                    self._following[source] = group.create_task(source.catch_up(status, follow=True))
                else:
                    await self._remarks.say("room", f"Only {MAX_FOLLOWED} containers are followed at once; see --rank.")
                    return

    async def _unread(self, pod: ReportedPod, status: ContainerStatus) -> ContainerLog | None:
        """None if the container has nothing new."""
        if self._container not in ("", status.name):
            return None
        name = rank_of(pod, self._job.name)
        name += f"/{status.name}" if [status.name] != [each.name for each in pod.spec.containers] else ""
        source = self._sources.get(key := (pod.metadata.uid, status.name))
        if not status.has_run or (source and source.read_at_rest == status.restart_count):
            await self._remarks.on_waiting(name, status)
            return None
        if not source:
            if any(each.name == name for each in self._sources.values()):
                await self._remarks.make(f"[{name}] is now the pod {pod.metadata.name}.")
            if self._lines is None and status.restart_count > (0 if status.waits else 1):
                await self._remarks.make(f"[{name}] Its node has not kept the log of its earliest runs.")
            tail = Tail(self._mirror.client, pod, status.name, self._lines)
            source = self._sources[key] = ContainerLog(name, tail, partial(self._give, name), self._remarks)
        return source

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


def _sentence(fact: str, cause: str | None) -> str:
    return f"{fact}: {cause.rstrip('.')}." if cause else f"{fact}."
