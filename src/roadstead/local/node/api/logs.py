"""`kubectl logs`."""

import math
from collections import deque
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from datetime import UTC, datetime, timedelta

from aiohttp import web

from roadstead.local.node.pods.container import ContainerRun
from roadstead.local.node.pods.output import Output, stamp


async def send_log(request: web.Request, container: ContainerRun) -> web.StreamResponse:
    query = request.query
    output = _choose(container, previous=query.get("previous") == "true")
    left = int(query["limitBytes"]) if "limitBytes" in query else math.inf
    response = web.StreamResponse(headers={"Content-Type": "text/plain"})
    with suppress(ConnectionError):
        await response.prepare(request)
        async with aclosing(_text(output, query)) as pieces:
            async for piece in pieces:
                await response.write(piece[: int(min(left, len(piece)))])
                left -= len(piece)
                if left <= 0 or not request.transport:
                    break
    return response


def _choose(container: ContainerRun, *, previous: bool) -> Output:
    """While it waits to be restarted, its last run is both the present one and the previous."""
    status = container.status
    between_runs = not (status.state.running or status.state.terminated)
    if previous and not status.last_state.terminated:
        raise web.HTTPBadRequest(text=f"The container {status.name} has not been restarted, so it has no previous log.")
    if between_runs and not status.last_state.terminated:
        why = f": {status.state.waiting.message}" if status.state.waiting else "."
        raise web.HTTPBadRequest(text=f"The container {status.name} is waiting to start{why}")
    return container.output_of(status.restart_count - 1) if previous and not between_runs else container.output


async def _text(output: Output, query: Mapping[str, str]) -> AsyncGenerator[bytes, None]:
    since, stamped, at_start, wanted = _since(query), query.get("timestamps") == "true", True, False
    tail: deque[bytearray] | None = deque(maxlen=min(int(query["tailLines"]), 2**31)) if "tailLines" in query else None
    async with aclosing(output.read(follow=query.get("follow") == "true")) as batches:
        async for batch in batches:
            pieces = []
            for record in batch:
                if at_start:  # A line that was written in parts has the time of its first.
                    wanted = record.time >= since
                if wanted:
                    piece = (record.time + b" ") * (stamped and at_start) + record.printed
                    if tail is None:
                        pieces.append(piece)
                    elif at_start or not tail:
                        tail.append(bytearray(piece))
                    else:
                        tail[-1] += piece
                at_start = record.ends_line
            if tail is not None and not batch:
                pieces, tail = list(map(bytes, tail)), None
            yield b"".join(pieces)
    yield b"".join(tail or ())


def _since(query: Mapping[str, str]) -> bytes:
    with suppress(OverflowError):
        if "sinceSeconds" in query:
            return stamp(datetime.now(UTC) - timedelta(seconds=int(query["sinceSeconds"])))
        if "sinceTime" in query:
            return stamp(datetime.fromisoformat(query["sinceTime"]))
    return b""
