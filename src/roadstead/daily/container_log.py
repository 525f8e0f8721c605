"""The log of one container through all its runs, with remarks on how they end."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from roadstead.api.pods import ContainerStatus, Termination
from roadstead.daily.tails import Give, Tail
from roadstead.kube.client import ApiError, RequestError

_CONTROLS = re.compile(r"(?P<colour>\x1b\[[0-9;]*m)|\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Remarks:
    def __init__(self, remark: Callable[[str], Awaitable[None]]) -> None:
        self.make = remark
        self._said: dict[str, str] = {}

    async def say(self, topic: str, sentence: str, *, once: bool = False) -> None:
        """Unless it is what was last said of the topic."""
        if sentence and sentence != self._said.get(topic) and not (once and topic in self._said):
            await self.make(sentence)
        self._said[topic] = sentence

    async def on_waiting(self, name: str, status: ContainerStatus) -> None:
        if status.state and (waiting := status.state.waiting) and waiting.message:
            await self.say(name, f"[{name}] {waiting.reason}: {waiting.message}")


class ContainerLog:
    def __init__(self, name: str, tail: Tail, give: Give, remarks: Remarks) -> None:
        self.name = name
        self.read_at_rest: int | None = None
        """The run that was read to its end."""
        self._tail = tail
        self._give = give
        self._remarks = remarks
        self._restarts = 0
        self._told: set[tuple[int, str]] = set()

    async def catch_up(self, status: ContainerStatus, *, follow: bool) -> None:
        self._restarts = status.restart_count
        if status.waits:  # Then its latest run also counts as the one before.
            await self._tell_of_restart(status)
        try:
            await self._tail.read(
                self._give, lambda: self._tell_of_restart(status), follow=follow and status.runs, peek=self._peek
            )
            self.read_at_rest = None if status.runs else status.restart_count
        except RequestError as error:
            if isinstance(error, ApiError) and error.status >= 500:
                sentence = f"[{self.name}] Its node gives no log just now."
                await self._remarks.say(f"node of {self.name}", sentence, once=True)
            elif isinstance(error, ApiError) and error.status != 404:
                await self._remarks.say(error.message, f"[{self.name}] {error.message}", once=True)
            elif not (follow or isinstance(error, ApiError)):
                raise
        if latest := status.last_state if status.waits else status.state:
            await self._tell_of_end(status.restart_count, latest.terminated)
        await self._remarks.on_waiting(self.name, status)
        if follow and self.read_at_rest is None:
            await asyncio.sleep(0.5)  # Its status has yet to say that it has stopped, or the connection broke.

    async def notice(self, status: ContainerStatus) -> None:
        """While `catch_up` is at work, which may have got to a new run ahead of the status."""
        if self._restarts < status.restart_count:
            await self._tell_of_restart(status)

    async def _tell_of_restart(self, status: ContainerStatus) -> None:
        if count := status.restart_count:
            if status.last_state and not status.waits:
                await self._tell_of_end(count - 1, status.last_state.terminated)
            await self._tell(count, f"has been restarted ({count} in all).")

    async def _tell_of_end(self, run: int, end: Termination | None) -> None:
        if end and end.exit_code:
            await self._tell(run, str(end))

    async def _tell(self, run: int, news: str) -> None:
        if (run, news) not in self._told:
            self._told.add((run, news))
            await self._remarks.make(f"[{self.name}] {news}")

    async def _peek(self, unfinished: bytes) -> None:
        await self._remarks.make(f"[{self.name}] {legible(unfinished)}")


def legible(line: bytes, *, colours: bool = False) -> str:
    """As a terminal would leave it, where a progress bar overwrites itself, but with nothing that steers one."""
    text = line.decode(errors="replace").rstrip("\r").rpartition("\r")[2]
    if text.isprintable():
        return text
    kept = _CONTROLS.sub(lambda found: found[0] if colours and found["colour"] else "", text)
    return f"{kept}\x1b[0m" if "\x1b" in kept else kept
