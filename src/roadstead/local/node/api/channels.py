"""Several streams of bytes over one connection, and the way of doing that over a WebSocket."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from aiohttp import WSMsgType, web

WEBSOCKET_PROTOCOLS = ("v5.channel.k8s.io", "v4.channel.k8s.io")
_CLOSE = 255


class Channel:
    def __init__(self, send: Callable[[bytes], Awaitable[None]], headers: Mapping[str, str] = {}) -> None:
        self.headers = headers
        self.send = send
        """To send nothing ends it, where the protocol has a way to say so."""
        self._received: asyncio.Queue[bytes] = asyncio.Queue(16)
        self._heeded = True

    async def receive(self) -> bytes:
        """Nothing means that it has ended."""
        return await self._received.get()

    async def pour(self, writer: asyncio.StreamWriter) -> None:
        """Pass on all that it receives, until it ends."""
        while data := await self.receive():
            writer.write(data)
            await writer.drain()

    async def deliver(self, data: bytes) -> None:
        """It waits for a slow reader, and so holds up the whole connection."""
        if self._heeded:
            await self._received.put(data)

    def ignore(self) -> None:
        """Nobody will read any more."""
        self._heeded = False
        while not self._received.empty():
            self._received.get_nowait()


class WebSocketChannels:
    """Each message begins with the number of its channel."""

    def __init__(self, socket: web.WebSocketResponse, count: int) -> None:
        self._socket = socket
        self.channels = [Channel(partial(self._send, number)) for number in range(count)]

    async def _send(self, number: int, data: bytes) -> None:
        if data:
            await self._socket.send_bytes(bytes([number]) + data)

    async def pump(self) -> None:
        """Until the client has gone."""
        async for message in self._socket:
            if message.type in (WSMsgType.BINARY, WSMsgType.TEXT):
                data = message.data.encode() if isinstance(message.data, str) else message.data
                if len(data) > 1:
                    number, data = (data[1], b"") if data[0] == _CLOSE else (data[0], data[1:])
                    if number < len(self.channels):
                        await self.channels[number].deliver(data)


async def while_connected(pump: Awaitable[None], work: Awaitable[None], linger: float = 0) -> None:
    """Cancel the work if the client goes. Once it is done, give the client `linger` seconds to go first."""
    pumping, working = asyncio.ensure_future(pump), asyncio.ensure_future(work)
    try:
        await asyncio.wait([pumping, working], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([pumping], timeout=linger)
    finally:
        for task in (pumping, working):
            task.cancel()
        for outcome in await asyncio.gather(pumping, working, return_exceptions=True):
            if isinstance(outcome, Exception) and not isinstance(outcome, OSError | EOFError):
                raise outcome
