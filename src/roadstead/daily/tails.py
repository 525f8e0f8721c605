"""Reads one container's log, each line once, however often the container restarts or the connection breaks."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic

from roadstead.api.pods import PODS, Pod
from roadstead.kube.client import Client, path_of

MAX_LINE = 64 * 1024
"""Bytes. A longer line is handed on in parts."""
STREAM_SECONDS = 3600
PEEK_SECONDS = 5

Peek = Callable[[bytes], Awaitable[None]]

_STAMP = re.compile(rb"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[-+]\d\d:\d\d) ")


@dataclass
class _Span:
    """The times of the lines that one request has given, in nanoseconds."""

    first: int
    last: int
    at_last: int
    """Lines that were written together can have one time."""


class Tail:
    def __init__(self, client: Client, pod: Pod, container: str, lines: int | None) -> None:
        """With `lines`, it starts that far from the end."""
        self._client = client
        self._path = path_of(PODS, pod.metadata.namespace, pod.metadata.name, "log")
        self._container = container
        self._lines = lines
        self._spans: list[_Span] = []

    async def read(
        self, give: Callable[[list[bytes]], Awaitable[None]], *, previous: bool, follow: bool, peek: Peek | None = None
    ) -> None:
        """Give what is new of the present run, or of the one before. Raises `RequestError`.

        `peek` is now and then shown a line that keeps overwriting itself, as a progress bar does.
        """
        query = {"container": self._container, "timestamps": "true"}
        query |= {name: "true" for name, wanted in (("previous", previous), ("follow", follow)) if wanted}
        earlier, span, from_the_end = list(self._spans), None, self._lines is not None and not self._spans
        newest = max((each.last for each in earlier), default=0)
        if from_the_end:
            query["tailLines"] = str(self._lines)
        elif newest and not previous:
            query["sinceTime"] = f"{datetime.fromtimestamp(newest // 10**9, UTC):%Y-%m-%dT%H:%M:%SZ}"
        time = nth = 0
        async for batch in self._batches(query, peek if follow else None):
            fresh = []
            for line in batch:
                if stamp := _STAMP.match(line):
                    before, time, line = time, _nanoseconds(stamp), line[stamp.end() :]
                    nth = nth + 1 if time == before else 1
                if time <= newest and any(s.first <= time and (time, nth) <= (s.last, s.at_last) for s in earlier):
                    continue
                if span is None:
                    self._spans.append(span := _Span(0 if from_the_end else time, time, nth))
                span.first, (span.last, span.at_last) = (
                    min(span.first, time),
                    max((span.last, span.at_last), (time, nth)),
                )
                fresh.append(line)
            if fresh:
                await give(fresh)

    async def _batches(self, query: dict[str, str], peek: Peek | None) -> AsyncIterator[list[bytes]]:
        unfinished, peek_at = b"", 0.0
        async with aclosing(self._client.stream(self._path, query, STREAM_SECONDS)) as chunks:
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
