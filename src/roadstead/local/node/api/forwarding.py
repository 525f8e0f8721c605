"""`kubectl port-forward`."""

import asyncio
from contextlib import closing, suppress

from aiohttp import web

from roadstead.local.node.api.channels import WEBSOCKET_PROTOCOLS, Channel, WebSocketChannels, while_connected
from roadstead.local.node.api.spdy import Spdy, upgraded
from roadstead.local.node.net.relay import CHUNK
from roadstead.local.node.sandbox.namespaces import Namespaces


async def forward(request: web.Request, pod: Namespaces) -> web.StreamResponse:
    socket = web.WebSocketResponse(protocols=WEBSOCKET_PROTOCOLS)
    if not socket.can_prepare(request):
        async with upgraded(request, "portforward.k8s.io") as spdy:
            await while_connected(spdy.pump(), _serve_pairs(spdy, pod))
        return web.Response()

    ports = [_port(each) for each in ",".join(request.query.getall("port", [])).split(",")]
    if not all(ports) or len(ports) > 127:
        raise web.HTTPBadRequest(text="Name from 1 to 127 ports, each from 1 to 65535.")
    await socket.prepare(request)
    connection = WebSocketChannels(socket, 2 * len(ports))

    async def serve(port: int, data: Channel, error: Channel) -> None:
        for each in (data, error):
            await each.send(port.to_bytes(2, "little"))
        await _connect(pod, port, data, error)

    async def serve_all() -> None:
        await asyncio.gather(*map(serve, ports, connection.channels[::2], connection.channels[1::2]))

    await while_connected(connection.pump(), serve_all())
    await socket.close()
    return socket


def _port(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) <= 5 and int(text) < 2**16 else 0


async def _serve_pairs(spdy: Spdy, pod: Namespaces) -> None:
    """Each connection is two streams that have one request's number."""
    halves: dict[str, Channel] = {}
    async with asyncio.TaskGroup() as group:
        while channel := await spdy.opened.get():
            if other := halves.pop(number := channel.headers.get("requestid", ""), None):
                data, error = sorted((channel, other), key=lambda each: each.headers.get("streamtype", ""))
                group.create_task(_connect(pod, _port(data.headers.get("port", "")), data, error))
            else:
                halves[number] = channel


async def _connect(pod: Namespaces, port: int, data: Channel, error: Channel) -> None:
    async def upload(writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            await data.pour(writer)
            writer.write_eof()
        data.ignore()

    with suppress(OSError):
        try:
            reader, writer = await _open(pod, port)
        except OSError:
            await error.send(f"Nothing in the pod listens on port {port} of its localhost.".encode())
        else:
            uploading = asyncio.create_task(upload(writer))
            try:
                with closing(writer), suppress(ConnectionResetError):
                    while chunk := await reader.read(CHUNK):
                        await data.send(chunk)
            finally:
                uploading.cancel()
        for each in (data, error):
            each.ignore()
            await each.send(b"")


async def _open(pod: Namespaces, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    try:
        connection = await pod.connect("127.0.0.1", port)
    except OSError:
        connection = await pod.connect("::1", port)
    return await asyncio.open_connection(sock=connection)
