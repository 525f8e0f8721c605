"""The switch that all pods are plugged into. It lies in a network of its own, so the machine's is not touched."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from ipaddress import IPv4Address, IPv4Network
from itertools import count
from typing import NamedTuple

from pyroute2 import IPRoute, NetlinkError

from roadstead.local.control_plane import SERVICE_RANGE
from roadstead.local.node.sandbox import linux
from roadstead.local.node.sandbox.namespaces import Namespaces

POD_RANGE = IPv4Network("10.244.0.0/16")
GATEWAY = str(POD_RANGE[1])

_LOOPBACK, _LOCAL_TABLE = 1, 255


class Link(NamedTuple):
    """A pod's place in the network."""

    namespaces: Namespaces
    address: str


class Bridge:
    def __init__(self) -> None:
        """Raises `OSError`."""
        self.hub = Namespaces("node")
        """Here the node has the gateway's address, and that of every Service."""
        self.routes_out = False
        self._serials = count(2)
        self._taken: set[IPv4Address] = set()
        self._index = self.hub.inside(self._build)

    def _build(self) -> int:
        with _netlink() as routes:
            routes.link("add", ifname="pods", kind="bridge", address=_mac(IPv4Address(GATEWAY)))
            index = _raise(routes, "pods", GATEWAY)
            routes.route("add", dst=SERVICE_RANGE, oif=_LOOPBACK, type="local", scope="host", table=_LOCAL_TABLE)
            return index

    @asynccontextmanager
    async def attached(self, hostname: str) -> AsyncIterator[Link]:
        """The kernel removes its cable along with its namespace."""
        while (address := POD_RANGE[2 + (serial := next(self._serials)) % 65000]) in self._taken:
            pass
        namespaces = Namespaces(hostname)
        self._taken.add(address)
        try:
            plugging = asyncio.create_task(asyncio.to_thread(self._plug, namespaces, address, f"pod{serial}"))
            try:
                await asyncio.shield(plugging)
            finally:
                await asyncio.wait([plugging])  # It uses the descriptors that are closed below.
            yield Link(namespaces, str(address))
        finally:
            namespaces.close()
            self._taken.remove(address)

    def _plug(self, pod: Namespaces, address: IPv4Address, name: str) -> None:
        def lay_cable() -> None:
            with _netlink() as routes:
                peer = {"ifname": "eth0", "net_ns_fd": pod.net, "address": _mac(address)}
                routes.link("add", ifname=name, kind="veth", peer=peer, master=self._index, state="up")

        def connect() -> None:
            with suppress(FileNotFoundError):
                linux.write_setting("/proc/sys/net/ipv6/conf/eth0/disable_ipv6", "1")
            with _netlink() as routes:
                _raise(routes, "eth0", str(address))
                routes.route("add", dst="0.0.0.0/0" if self.routes_out else SERVICE_RANGE, gateway=GATEWAY)
            linux.write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")

        self.hub.inside(lay_cable)
        pod.inside(connect)


@contextmanager
def _netlink() -> Iterator[IPRoute]:
    try:
        with IPRoute() as routes:
            yield routes
    except NetlinkError as error:
        raise OSError(error.code, f"{error.args[-1]}, in making a bridge or a veth") from None


def _raise(routes: IPRoute, name: str, address: str) -> int:
    index: int = routes.link("get", ifname=name)[0]["index"]
    routes.addr("add", index=index, address=address, prefixlen=POD_RANGE.prefixlen)
    for each in (_LOOPBACK, index):
        routes.link("set", index=each, state="up")
    return index


def _mac(address: IPv4Address) -> str:
    """It follows from the address, so that what neighbours remember of an earlier pod is still right."""
    return (b"\x02\x00" + address.packed).hex(":")
