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
        """With `lines`, it starts that far from the end of the latest run that has any."""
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
        if self._lines is not None:
            await self._find_start(give)
        async with aclosing(self._open(self._lines, follow=follow)) as present:
            await anext(present)
            if self._lines is None:
                await self._copy_previous(give)
            await between()
            await self._copy(_batches(present, peek if follow else None), give)

    async def _find_start(self, give: Give) -> None:
        """The first line given marks the start. If the present run will give none, the mark is found here."""
        last = await self._last_time(previous=False)
        if not self._lines:
            with suppress(ApiError):
                last = last or await self._last_time(previous=True)
            self._lines, self._reached = None, (last or -1, math.inf)
        elif not last:
            await self._copy_previous(give)
            self._lines = None

    async def _last_time(self, *, previous: bool) -> int | None:
        stamp = _STAMP.match(b"".join([chunk async for chunk in self._open(1, previous=previous, limit=64)]))
        return _nanoseconds(stamp) if stamp else None

    async def _copy_previous(self, give: Give) -> None:
        with suppress(ApiError):  # There was none.
            async with aclosing(self._open(self._lines, previous=True)) as previous:
                await self._copy(_batches(previous), give)

    def _open(self, lines: int | None, limit: int = 0, **flags: bool) -> AsyncGenerator[bytes, None]:
        """So many `lines` from the end, or else from the second that has been reached. `limit` is in bytes."""
        query = {"container": self._container, "timestamps": "true"} | {name: "true" for name in flags if flags[name]}
        if limit:
            query["limitBytes"] = str(limit)
        if lines is not None:
            query["tailLines"] = str(lines)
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
