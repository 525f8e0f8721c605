"""The route out, for TCP: the kernel redirects each connection here, and it is made again from this machine."""

import asyncio
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from ipaddress import IPv4Address, IPv4Network

from pyroute2 import NetlinkError
from pyroute2.nftables.expressions import genex
from pyroute2.nftables.main import NFTables

from roadstead.local.control_plane import SERVICE_RANGE
from roadstead.local.node.net.bridge import GATEWAY, POD_RANGE, Bridge
from roadstead.local.node.net.relay import Duplex, serve, splice
from roadstead.local.node.sandbox.namespaces import CONNECT_SECONDS

HOST_NAME, HOST_ADDRESS = "host.roadstead.internal", "192.0.2.2"
"""How a pod reaches this machine's loopback. The address is one that is reserved for examples."""

_INSIDE = POD_RANGE, IPv4Network(SERVICE_RANGE)
_SO_ORIGINAL_DST = 80
_PROTOCOL_AT, _DESTINATION_AT = 9, 16  # in an IP header


def destination(address: IPv4Address) -> str | None:
    """Where a connection for that address goes. A cloud machine keeps its credentials at a link-local one."""
    if address.is_link_local or any(address in each for each in _INSIDE):
        return None
    return "127.0.0.1" if str(address) == HOST_ADDRESS else str(address)


@asynccontextmanager
async def serving_egress(bridge: Bridge) -> AsyncIterator[None]:
    """Raises `OSError` where the kernel has no nftables."""
    listener = bridge.hub.listen(GATEWAY, 0)
    with closing(await serve(listener, _pass_on)):
        bridge.hub.inside(lambda: _redirect(listener.getsockname()[1]))
        bridge.routes_out = True
        yield


async def _pass_on(near: Duplex) -> None:
    original = near[1].get_extra_info("socket").getsockopt(socket.SOL_IP, _SO_ORIGINAL_DST, 16)
    port, address = struct.unpack_from("!2xH4s", original)
    if host := destination(IPv4Address(address)):
        async with asyncio.timeout(CONNECT_SECONDS):
            far = await asyncio.open_connection(host, port)
        await splice(near, far)


def _redirect(port: int) -> None:
    def value(data: bytes) -> object:
        return {"attrs": [("NFTA_DATA_VALUE", data)]}

    def header(offset: int, data: bytes, *, equal: bool) -> list[object]:
        return [
            genex("payload", {"dreg": 1, "base": 1, "offset": offset, "len": len(data)}),
            genex("cmp", {"sreg": 1, "op": int(not equal), "data": value(data)}),
        ]

    rule = [
        header(_PROTOCOL_AT, bytes([socket.IPPROTO_TCP]), equal=True),
        *(header(_DESTINATION_AT, each.network_address.packed[: each.prefixlen // 8], equal=False) for each in _INSIDE),
        [genex("immediate", {"dreg": 1, "data": value(port.to_bytes(2))}), genex("redir", {"reg_proto_min": 1})],
    ]
    try:
        with closing(NFTables()) as tables:
            tables.table("add", name="egress")
            tables.chain("add", table="egress", name="out", hook="prerouting", type="nat", policy=1)
            tables.rule("add", table="egress", chain="out", expressions=rule)
    except NetlinkError as error:
        raise OSError(f"nftables: {error.args[-1]}") from None
