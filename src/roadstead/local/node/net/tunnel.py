"""The API server's way to pods and Services, as for a webhook: it asks for each connection with HTTP's CONNECT."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, chdir, closing
from functools import partial
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

from roadstead.local.control_plane import SERVICE_RANGE, TUNNEL_SOCKET
from roadstead.local.node.net.bridge import POD_RANGE, Bridge
from roadstead.local.node.net.relay import Duplex, serve, splice

_INSIDE = POD_RANGE, IPv4Network(SERVICE_RANGE)


@asynccontextmanager
async def serving_tunnel(bridge: Bridge, run_folder: Path) -> AsyncIterator[None]:
    listener = socket.socket(socket.AF_UNIX)
    (run_folder / TUNNEL_SOCKET).unlink(missing_ok=True)
    with chdir(run_folder):  # The whole path may be too long for a socket.
        listener.bind(TUNNEL_SOCKET)
    with closing(await serve(listener, partial(_pass_on, bridge))):
        yield


async def _pass_on(bridge: Bridge, near: Duplex) -> None:
    try:
        _, target, *_ = (await near[0].readuntil(b"\r\n\r\n")).decode().split()
        host, _, port = target.rpartition(":")
        far = await _connect(bridge, host, int(port))
    except (OSError, ValueError, OverflowError) as error:
        near[1].write(f"HTTP/1.1 503 {getattr(error, 'strerror', None) or 'no route'}\r\n\r\n".encode())
        return
    near[1].write(b"HTTP/1.1 200 OK\r\n\r\n")
    await splice(near, far)


async def _connect(bridge: Bridge, host: str, port: int) -> Duplex:
    """The API server sends all that is for the cluster this way, so also what is for the node's own loopback port."""
    if host == "localhost" or IPv4Address(host).is_loopback:
        return await asyncio.open_connection(host, port)
    if not any(IPv4Address(host) in each for each in _INSIDE):
        raise ValueError(host)
    return await asyncio.open_connection(sock=await bridge.hub.connect(host, port))
