"""Passing one connection on to another."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import TypeAlias

Duplex: TypeAlias = tuple[asyncio.StreamReader, asyncio.StreamWriter]
CHUNK = 65536


async def splice(near: Duplex, far: Duplex) -> None:
    """Until both have finished sending, or either fails. `far` is closed afterwards."""

    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while data := await reader.read(CHUNK):
            writer.write(data)
            await writer.drain()
        writer.write_eof()

    with closing(far[1]):
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(copy(near[0], far[1]))
                group.create_task(copy(far[0], near[1]))
        except* OSError:
            pass


async def serve(listener: socket.socket, handle: Callable[[Duplex], Awaitable[None]]) -> asyncio.Server:
    """A connection is closed when its handler returns or fails. To close the server leaves open ones alone."""

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.CancelledError):
            await handle((reader, writer))

    return await asyncio.start_server(accept, sock=listener)
