"""ClusterIP Services: the node listens on each one's address, and passes connections on."""

import asyncio
import logging
import random
from functools import partial
from ipaddress import IPv4Address

from roadstead.local.node.net.bridge import POD_RANGE, Bridge
from roadstead.local.node.net.directory import Directory, Service, ServicePort
from roadstead.local.node.net.relay import Duplex, serve, splice

log = logging.getLogger(__name__)

API_SERVICE = "default/kubernetes"


def reachable(directory: Directory, service: Service, port: ServicePort) -> list[tuple[str, int]]:
    """Simulated pods have addresses too, but nothing behind them."""
    return [each for each in directory.targets(service, port) if IPv4Address(each[0]) in POD_RANGE]


async def connect_to_any(bridge: Bridge, targets: list[tuple[str, int]]) -> Duplex:
    if not targets:
        raise ConnectionRefusedError(0, "no pod behind it is ready")
    return await asyncio.open_connection(sock=await bridge.hub.connect(*random.choice(targets)))


class ServiceProxy:
    def __init__(self, bridge: Bridge, directory: Directory, api_port: int) -> None:
        self._bridge = bridge
        self._directory = directory
        self._api_port = api_port
        self._changed = asyncio.Event()
        self._changed.set()
        self._wanted: dict[tuple[str, int], tuple[Service, ServicePort]] = {}
        directory.services.on_change(lambda *_: self._changed.set())
        directory.slices.on_change(lambda *_: self._changed.set())

    async def run(self) -> None:
        """A port with nobody behind it is not listened on, so that connections to it are refused."""
        servers: dict[tuple[str, int], asyncio.Server] = {}
        while await self._changed.wait():
            self._changed.clear()
            self._wanted = {
                (service.address, port.port): (service, port)
                for service in self._directory.services
                for port in service.spec.ports
                if service.address and port.protocol == "TCP"
                if service.key == API_SERVICE or reachable(self._directory, service, port)
            }
            for address in servers.keys() - self._wanted.keys():
                servers.pop(address).close()
            for address in self._wanted.keys() - servers.keys():
                try:
                    servers[address] = await serve(self._bridge.hub.listen(*address), partial(self._pass_on, address))
                except OSError as error:
                    log.warning("Cannot serve the Service %s: %s", self._wanted[address][0].key, error)

    async def _pass_on(self, address: tuple[str, int], near: Duplex) -> None:
        if found := self._wanted.get(address):
            if found[0].key == API_SERVICE:
                far = await asyncio.open_connection("127.0.0.1", self._api_port)
            else:
                far = await connect_to_any(self._bridge, reachable(self._directory, *found))
            await splice(near, far)
