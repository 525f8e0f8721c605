"""Reads one container's log, each line once, however often the container restarts or the connection breaks."""

import math
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from time import monotonic

from roadstead.api.pods import PODS, Pod
from roadstead.kube.client import ApiError, Client, path_of

MAX_LINE = 64 * 1024
"""Bytes. A longer line is handed on in parts."""
STREAM_SECONDS = 3600
PEEK_SECONDS = 5

Give = Callable[[list[bytes]], Awaitable[None]]
Peek = Callable[[bytes], Awaitable[None]]

_STAMP = re.compile(rb"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[-+]\d\d:\d\d) ")


class Tail:
    def __init__(self, client: Client, pod: Pod, container: str, lines: int | None) -> None:
        """With `lines`, it starts that far from the end of the present run."""
        self._client = client
        self._path = path_of(PODS, pod.metadata.namespace, pod.metadata.name, "log")
        self._container = container
        self._lines = lines
        self._reached: tuple[int, float] = -1, 0
        """The last line given: its time in nanoseconds, and its place among those that were written at that time."""

    async def read(
        self, give: Give, between: Callable[[], Awaitable[None]], *, follow: bool, peek: Peek | None = None
    ) -> None:
        """Give what is new of the run before, call `between`, and do the same for this run. Raises `RequestError`.

        A pod's status may not yet tell of a restart, so the node is always asked for the run before. That happens once
        the present run's log is open, or a restart could come between the two.
        `peek` is now and then shown a line that keeps overwriting itself, as a progress bar does.
        """
        async with aclosing(self._open(follow=follow)) as present:
            await anext(present)
            if self._lines is None:
                with suppress(ApiError):  # There was none.
                    async with aclosing(self._open(previous=True)) as previous:
                        await self._copy(_batches(previous), give)
            await between()
            await self._copy(_batches(present, peek if follow else None), give)

    def _open(self, **flags: bool) -> AsyncGenerator[bytes, None]:
        query = {"container": self._container, "timestamps": "true"} | {name: "true" for name in flags if flags[name]}
        if self._lines is not None:
            query["tailLines"] = str(self._lines)
        elif (time := self._reached[0]) > 0:
            query["sinceTime"] = f"{datetime.fromtimestamp(time // 10**9, UTC):%Y-%m-%dT%H:%M:%SZ}"
        return self._client.stream(self._path, query, STREAM_SECONDS)

    async def _copy(self, batches: AsyncIterator[list[bytes]], give: Give) -> None:
        known, time, place = self._reached, 0, 0.0
        async for batch in batches:
            fresh = []
            for line in batch:
                if stamp := _STAMP.match(line):
                    before, time, line = time, _nanoseconds(stamp), line[stamp.end() :]
                    place = place + 1 if time == before else 1
                if self._lines is not None:  # Any number of lines with this time may have been left out.
                    self._lines, place = None, math.inf
                if (time, place) > known:
                    self._reached = max(self._reached, (time, place))
                    fresh.append(line)
            if fresh:
                await give(fresh)


async def _batches(chunks: AsyncIterator[bytes], peek: Peek | None = None) -> AsyncIterator[list[bytes]]:
    unfinished, peek_at = b"", 0.0
    async for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        if len(unfinished) > MAX_LINE:
            lines, unfinished = [*lines, unfinished], b""
        yield lines
        if peek and b"\r" in unfinished and monotonic() > peek_at:
            peek_at = monotonic() + PEEK_SECONDS
            await peek(_STAMP.sub(b"", unfinished, count=1))
    yield [unfinished] if unfinished else []


def _nanoseconds(stamp: re.Match[bytes]) -> int:
    seconds = int(datetime.fromisoformat((stamp[1] + stamp[3]).decode()).timestamp())
    return seconds * 10**9 + int((stamp[2] or b"").ljust(9, b"0"))
