"""Knows a caller on this machine by its socket: its user, or the process of an API server that shows no certificate.

Linux lists each process's sockets under /proc, to its own user and to root. Wherever it does not, the answer is no.
"""

import asyncio
import sys
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

from yarl import URL

from roadstead.kube.client import CONNECT_SECONDS
from roadstead.kube.credentials import Credentials

_PROC = Path("/proc")
_PROGRAM = "kube-apiserver"
"""A tunnel to the API server would pass for it otherwise, and may also carry what others send."""


async def api_server_process(credentials: Credentials) -> int | None:
    """The process that shows the cluster's certificate at the kubeconfig's address."""
    url, name = URL(credentials.server), credentials.cluster.tls_server_name
    if url.scheme != "https" or credentials.cluster.proxy_url:
        return None
    tls = (await credentials.proof()).tls
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            _, connection = await asyncio.open_connection(url.host, url.port, ssl=tls, server_hostname=name or url.host)
    except OSError:
        return None
    try:
        return await _far_process(connection.transport)
    finally:
        connection.close()


async def comes_from_api_server(transport: asyncio.BaseTransport, credentials: Credentials) -> bool:
    sender = await _far_process(transport)
    return sender is not None and sender == await api_server_process(credentials)


async def far_user(transport: asyncio.BaseTransport) -> int | None:
    """Who has the other end of a connection, if that is on this machine."""
    near, far = transport.get_extra_info("sockname"), transport.get_extra_info("peername")
    row = await asyncio.to_thread(_row, far[:2], near[:2]) if near and far else None
    return int(row[7]) if row else None


async def _far_process(transport: asyncio.BaseTransport) -> int | None:
    near, far = transport.get_extra_info("sockname"), transport.get_extra_info("peername")
    return await asyncio.to_thread(_holder, far[:2], near[:2]) if near and far else None


def _holder(local: tuple[str, int], remote: tuple[str, int]) -> int | None:
    """The kube-apiserver that has the socket with these two ends."""
    if (row := _row(local, remote)) and (inode := int(row[9])):
        for process in _PROC.glob("[0-9]*"):
            with suppress(OSError):
                if (process / "comm").read_bytes().strip() == _PROGRAM.encode() and _has_socket(process, inode):
                    return int(process.name)
    return None


def _row(local: tuple[str, int], remote: tuple[str, int]) -> list[str] | None:
    """What the kernel's table says of the socket with these two ends."""
    wanted = [(_plain(ip_address(host)), port) for host, port in (local, remote)]
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in (_PROC / "net" / table).read_text().splitlines()[1:]:
                row = line.split()
                if row[1].endswith(f":{local[1]:04X}") and [_end(row[1]), _end(row[2])] == wanted:
                    return row
    return None


def _end(text: str) -> tuple[IPv4Address | IPv6Address, int]:
    """The table spells an address in words of four bytes, each in the machine's own order."""
    host, _, port = text.partition(":")
    packed = b"".join(int(host[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(host), 8))
    return _plain(ip_address(packed)), int(port, 16)


def _plain(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _has_socket(process: Path, inode: int) -> bool:
    for descriptor in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            if descriptor.readlink().name == f"socket:[{inode}]":
                return True
    return False
