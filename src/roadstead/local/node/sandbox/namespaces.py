"""Namespaces that exist only as descriptors, so that they go with this process and leave nothing behind."""

import asyncio
import os
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from roadstead.local.node.sandbox import linux

T = TypeVar("T")

CONNECT_SECONDS = 10


class Namespaces:
    """A network, a host name and System V IPC: what the containers of one pod share."""

    def __init__(self, hostname: str) -> None:
        def make() -> list[int]:
            linux.unshare(linux.NEW_NET | linux.NEW_UTS | linux.NEW_IPC)
            socket.sethostname(hostname)
            return [os.open(f"/proc/thread-self/ns/{kind}", os.O_RDONLY) for kind in ("net", "uts", "ipc")]

        self._descriptors = _apart(make)
        self.net = self._descriptors[0]

    def inside(self, work: Callable[[], T]) -> T:
        def enter() -> T:
            if not self._descriptors:
                raise ConnectionRefusedError(0, "the pod has ended")
            for each in self._descriptors:
                linux.enter(each)
            return work()

        return _apart(enter)

    def listen(self, host: str, port: int) -> socket.socket:
        return self.inside(lambda: socket.create_server((host, port)))

    async def connect(self, host: str, port: int) -> socket.socket:
        """`host` is an address."""
        connection = self.inside(lambda: socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET))
        try:
            connection.setblocking(False)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            async with asyncio.timeout(CONNECT_SECONDS):
                await asyncio.get_running_loop().sock_connect(connection, (host, port))
        except BaseException:
            connection.close()
            raise
        return connection

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())


def _apart(work: Callable[[], T]) -> T:
    """Call it in a thread that ends afterwards. Namespaces belong to threads, and there is no way back from one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()
