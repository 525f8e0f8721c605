"""One container of a pod, through all its restarts."""

import asyncio
import os
import signal
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from roadstead.local.node.objects import Container, ContainerStatus, Running, State, Terminated, Waiting
from roadstead.local.node.pods.actions import Actor
from roadstead.local.node.pods.environment import expand, variables_of
from roadstead.local.node.pods.minder import Minder
from roadstead.local.node.pods.output import Output
from roadstead.local.node.pods.pipes import reading
from roadstead.local.node.pods.place import Place, now
from roadstead.local.node.sandbox.sandbox import KILLED, Command, Sandbox, Setting, StartError, sandbox
from roadstead.local.placement import SIMULATED

FIRST_BACKOFF, MAX_BACKOFF = 10, 300
"""Seconds. The first restart has none, nor has one after a run of twice the longest."""
LEAST_GRACE = 2
CANNOT_START = 128
MAX_MESSAGE = 4096

_NO_COMMAND = (
    "The container has no command, and images are not used here; give it one,"
    f' or give its pod the annotation {SIMULATED}: "true".'
)


class ContainerRun:
    def __init__(self, spec: Container, place: Place, stored: ContainerStatus | None) -> None:
        self.spec = spec
        self.status = stored or ContainerStatus(name=spec.name, image=spec.image, started=False)
        self.started = asyncio.Event()
        self._place = place
        self.output = self.output_of(self.status.restart_count)
        self.input: int | None = None
        """The descriptor that leads to its standard input, while that is open."""
        self._actor: Actor | None = None
        self._command: Command | None = None
        self._life: asyncio.Task[None] | None = None
        self._told_to_stop = False
        if running := self.status.state.running:
            lost = "The node stopped while it ran."
            self._end(Terminated(exit_code=KILLED, reason="ContainerStatusUnknown", message=lost), running)

    @property
    def sandbox(self) -> Sandbox | None:
        return self._actor.sandbox if self._actor else None

    def close_input(self) -> None:
        if self.input is not None:
            os.close(self.input)
        self.input = None

    def output_of(self, run: int) -> Output:
        return Output(self._place.disk / "logs" / self.spec.name, run)

    async def supervise(self, policy: str) -> None:
        """Return once it is not to run again. To cancel this ends its restarts, but not its process."""
        pause, began = 0, time.monotonic()
        while True:
            if end := self.status.state.terminated:
                if policy == "Never" or (policy == "OnFailure" and not end.exit_code):
                    return
                pause = 0 if time.monotonic() - began > 2 * MAX_BACKOFF else pause
                self._set(last_state=self.status.state, state=State())
                if pause:
                    self._wait("CrashLoopBackOff", f"It has ended again, and is restarted after {pause} s.")
                    self._place.note("BackOff", f"Waiting before {self.spec.name} is restarted", warning=True)
                    await asyncio.sleep(pause)
                pause = min(max(2 * pause, FIRST_BACKOFF), MAX_BACKOFF)
            variables, setting = await self._place.keep_trying(self._configure, self._misconfigured)
            began = time.monotonic()
            self._life = asyncio.create_task(self._live(variables, setting))
            await asyncio.shield(self._life)

    async def stop(self) -> None:
        """Ask it to, and wait however long that takes."""
        if self._actor and (hook := self.spec.lifecycle.pre_stop) and (problem := await self._actor.perform(hook)):
            self._place.note("FailedPreStopHook", f"The preStop hook of {self.spec.name}: {problem}", warning=True)
        self._terminate()
        await self._gone()

    async def kill(self) -> None:
        """One that has had no SIGTERM yet gets that first, and a moment."""
        if not self._told_to_stop:
            self._terminate()
            await self._gone(LEAST_GRACE)
        if self._actor:
            self._actor.sandbox.kill()
        await self._gone()

    def conclude(self, *, cut_short: bool) -> None:
        """Its pod has ended, so it waits for nothing any more."""
        if not self.status.state.terminated:
            if self.status.last_state.terminated:
                self._set(state=self.status.last_state, last_state=State())
            elif cut_short:
                never = "The pod ended before it had started."
                self._end(Terminated(exit_code=KILLED, reason="ContainerStatusUnknown", message=never))

    def _terminate(self) -> None:
        if self._command and not self._told_to_stop:
            self._command.signal(signal.SIGTERM)
            self._place.note("Killing", f"Stopping container {self.spec.name}")
        self._told_to_stop = True

    async def _gone(self, seconds: float | None = None) -> None:
        if self._life:
            await asyncio.wait([self._life], timeout=seconds)

    async def _configure(self) -> tuple[Mapping[str, str], Setting]:
        place = self._place
        assert place.link
        variables = variables_of(self.spec, place.pod, place.link.address, place.host)
        return variables, place.setting(self.spec, variables)

    def _misconfigured(self, problem: str) -> None:
        self._wait("CreateContainerConfigError", problem)
        self._place.note("Failed", f"Container {self.spec.name}: {problem}", warning=True)

    async def _live(self, variables: Mapping[str, str], setting: Setting) -> None:
        """One run. Its end is recorded only when all its processes are gone."""
        run = self.status.restart_count + bool(self.status.last_state.terminated)
        self._told_to_stop = False
        self.output_of(run - 2).discard()
        output = self.output_of(run)
        try:
            async with self._launched(
                [expand(each, variables) for each in self.spec.command + self.spec.args], setting, output
            ) as (actor, command):
                self._begin(run, output)
                code = await self._attend(actor, command)
            end = Terminated(exit_code=code, reason="Error" if code else "Completed")
            end = end.replace(message=await self._last_words(code))
        except (StartError, OSError) as error:
            self._begin(run, output)
            end = Terminated(exit_code=CANNOT_START, reason="StartError", message=str(error))
            self._place.note("Failed", f"Container {self.spec.name}: {error}", warning=True)
        self._end(end, self.status.state.running)

    @asynccontextmanager
    async def _launched(
        self, words: list[str], setting: Setting, output: Output
    ) -> AsyncIterator[tuple[Actor, Command]]:
        link, folders = self._place.link, self._place.host.folders
        assert link
        if not words:
            raise StartError(_NO_COMMAND)
        async with AsyncExitStack() as stack:
            output.open()
            stack.callback(output.close)
            copying: list[asyncio.Task[None]] = []
            stack.push_async_callback(lambda: asyncio.gather(*copying))  # After the sandbox, whose end also ends that.
            box = await stack.enter_async_context(sandbox(link.namespaces, setting, folders.scratch, folders.memory))
            with box.streams(terminal=self.spec.tty, outputs=1) as ((self.input, printed), theirs):
                stack.callback(self.close_input)
                copying.append(asyncio.create_task(_copy(printed, output)))
                command = await box.start(words, theirs)
            if not self.spec.stdin:
                self.close_input()
            yield Actor(self.spec, box, link), command

    def _begin(self, run: int, output: Output) -> None:
        self.output, name = output, f"roadstead://{self._place.pod.metadata.uid}-{self.spec.name}-{run}"
        self._set(state=State(running=Running(started_at=now())), restart_count=run, container_id=name)

    async def _attend(self, actor: Actor, command: Command) -> int:
        self._actor, self._command = actor, command
        self._place.note("Started", f"Started container {self.spec.name}")
        if self._told_to_stop:  # while it was being set up
            actor.sandbox.kill()
        minding = asyncio.create_task(Minder(actor, self._place, self).run())
        try:
            return await command.wait()
        finally:
            minding.cancel()
            self._actor = self._command = None

    def report(self, *, ready: bool) -> None:
        self._set(started=True, ready=ready)
        self.started.set()

    async def give_up(self, grace: int | None) -> None:
        """Unless its pod is being stopped anyway, with a grace period of its own."""
        if not self._place.stopping.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(grace or self._place.pod.spec.termination_grace_period_seconds):
                    await self.stop()
            await self.kill()

    async def _last_words(self, code: int) -> str:
        with self._place.last_words_file(self.spec).open("rb") as file:
            words = file.read(MAX_MESSAGE)
        if code and not words and self.spec.termination_message_policy == "FallbackToLogsOnError":
            last: deque[bytes] = deque(maxlen=80)
            async for batch in self.output.read():
                last.extend(each.printed for each in batch)
            words = b"".join(last)[-2048:]
        return words.decode(errors="replace")

    def _wait(self, reason: str, message: str) -> None:
        self._set(state=State(waiting=Waiting(reason=reason, message=message)))

    def _end(self, end: Terminated, running: Running | None = None) -> None:
        since = running.started_at if running else now()
        end = end.replace(started_at=since, finished_at=now(), container_id=self.status.container_id)
        self._set(state=State(terminated=end), started=False, ready=False)

    def _set(self, **changes: Any) -> None:
        if self.status != (status := self.status.replace(**changes)):
            self.status = status
            self._place.changed()


async def _copy(descriptor: int, output: Output) -> None:
    async with reading(descriptor) as reader:
        while data := await reader.read(65536):
            output.write(data)
