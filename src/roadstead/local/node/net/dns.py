"""Cluster DNS. Other names are looked up on this machine, if pods have a route out."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, suppress
from ipaddress import IPv4Address

from dnslib import CNAME, PTR, QTYPE, RCODE, RD, RR, SRV, A, DNSError, DNSRecord

from roadstead.local.node.net.bridge import GATEWAY, Bridge
from roadstead.local.node.net.directory import DOMAIN, Directory, Service
from roadstead.local.node.net.egress import HOST_ADDRESS, HOST_NAME
from roadstead.local.node.net.relay import Duplex, serve

TTL = 5
MAX_ALIASES = 8
_MAX_DATAGRAM = 512
_REVERSE = ".in-addr.arpa"


def cluster_records(directory: Directory, name: str) -> list[RD]:
    """Of every type."""
    if name.endswith(_REVERSE):
        address = ".".join(reversed(name.removesuffix(_REVERSE).split(".")))
        return [PTR(each) for each in _names_of(directory, address)][:1]
    match name.removesuffix(f".{DOMAIN}").split("."):
        case [dashed, _, "pod"]:
            with suppress(ValueError):
                return [A(str(IPv4Address(dashed.replace("-", "."))))]
        case [*prefix, own, namespace, "svc"] if service := directory.services.get(f"{namespace}/{own}"):
            return list(_service_records(directory, service, prefix))
    return []


def _service_records(directory: Directory, service: Service, prefix: list[str]) -> Iterator[RD]:
    members = list(directory.members(service))
    if not prefix and service.spec.external_name:
        yield CNAME(service.spec.external_name)
    elif not prefix:
        yield from map(A, [service.address] if service.address else [each.address for each in members])
    elif len(prefix) == 1:
        yield from (A(each.address) for each in members if each.hostname == prefix[0])
    hosts = [(f"{each.hostname}.{service.domain}", each.ports) for each in members]
    for host, ports in [(service.domain, service.spec.ports)] if service.address else hosts:
        for port in ports:
            if prefix in ([], [f"_{port.name}", f"_{port.protocol.lower()}"]):
                yield SRV(0, 100, port.port, host)


def _names_of(directory: Directory, address: str) -> Iterator[str]:
    for service in directory.services:
        if service.address == address:
            yield service.domain
        elif not service.address:
            members = directory.members(service)
            yield from (f"{each.hostname}.{service.domain}" for each in members if each.address == address)


class _Resolver(asyncio.DatagramProtocol):
    def __init__(self, bridge: Bridge, directory: Directory) -> None:
        self._bridge = bridge
        self._directory = directory
        self._tasks: set[asyncio.Task[None]] = set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._send = transport.sendto  # type: ignore[attr-defined]

    def datagram_received(self, data: bytes, sender: tuple[str, int]) -> None:
        async def answer() -> None:
            with suppress(DNSError):
                reply = await self._reply(data)
                packed = reply.pack()
                self._send(packed if len(packed) <= _MAX_DATAGRAM else _truncated(reply), sender)

        self._tasks.add(task := asyncio.create_task(answer()))
        task.add_done_callback(self._tasks.discard)

    async def converse(self, near: Duplex) -> None:
        reader, writer = near
        with suppress(DNSError):
            while True:
                reply = await self._reply(await reader.readexactly(int.from_bytes(await reader.readexactly(2))))
                writer.write(len(packed := reply.pack()).to_bytes(2) + packed)
                await writer.drain()

    async def _reply(self, data: bytes) -> DNSRecord:
        query = DNSRecord.parse(data)
        reply, name = query.reply(), query.q.qname
        for _ in range(MAX_ALIASES):
            records = await self._records(str(name).lower().rstrip("."))
            if not records:
                reply.header.rcode = RCODE.NXDOMAIN
            for each in records:
                if (type := getattr(QTYPE, each.__class__.__name__)) in (query.q.qtype, QTYPE.CNAME):
                    reply.add_answer(RR(name, type, ttl=TTL, rdata=each))
            if not (records and isinstance(records[0], CNAME)):
                break
            name = records[0].label
        return reply

    async def _records(self, name: str) -> list[RD]:
        if name.endswith((f".{DOMAIN}", _REVERSE)):
            return cluster_records(self._directory, name)
        if name.endswith(".localhost"):  # The hosts of Ingresses.
            return [A(GATEWAY)]
        if not self._bridge.routes_out:
            return []
        if name == HOST_NAME:
            return [A(HOST_ADDRESS)]
        try:
            found = await asyncio.get_running_loop().getaddrinfo(name, None, family=socket.AF_INET)
        except (OSError, UnicodeError):
            return []
        addresses = (IPv4Address(each[4][0]) for each in found)
        return list(map(A, dict.fromkeys(HOST_ADDRESS if each.is_loopback else str(each) for each in addresses)))


def _truncated(reply: DNSRecord) -> bytes:
    """Tells the client to ask again over TCP."""
    reply.header.tc = 1
    return bytes(DNSRecord(reply.header, questions=reply.questions).pack())


@asynccontextmanager
async def serving_dns(bridge: Bridge, directory: Directory) -> AsyncIterator[None]:
    resolver = _Resolver(bridge, directory)
    datagrams = bridge.hub.inside(lambda: socket.socket(type=socket.SOCK_DGRAM))
    datagrams.bind((GATEWAY, 53))
    transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: resolver, sock=datagrams)
    with closing(transport), closing(await serve(bridge.hub.listen(GATEWAY, 53), resolver.converse)):
        yield
