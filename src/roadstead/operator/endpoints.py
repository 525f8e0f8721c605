"""Where each of the operator's servers listens, and how the API server reaches the two that it calls."""

import logging

from roadstead.api.address import Address, parse_address
from roadstead.api.kueue.configuration import Configuration, VisibilityServer
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.kube.client import Client
from roadstead.kube.listener import LOOPBACK, Endpoint

log = logging.getLogger(__name__)

DEFAULT_NAMESPACE = "kueue-system"
HEALTH_PORT, VISIBILITY_PORT, METRICS_PORT, WEBHOOK_PORT = 8081, 8082, 8443, 9443
VISIBILITY_SERVICE = "kueue-visibility-server"
LEADER_LABEL = "roadstead.dev/leader"
"""On the leader's pod, while the visibility API is configured: no other replica knows the order of the queues."""


def visibility_service(service: str) -> str:
    return f"{service}-visibility"


class _Port(Model):
    port: int


class _ServiceSpec(Model):
    ports: tuple[_Port, ...] = ()
    selector: dict[str, str] = {}
    publish_not_ready_addresses: bool = False


class _Service(Object):
    spec: _ServiceSpec


_SERVICES = Resource("", "v1", "Service", "services", _Service)


class Endpoints:
    """With `local`, what the configuration leaves open is loopback and a free port, so that several can run at once."""

    def __init__(self, settings: Configuration, local: bool, service: str = "") -> None:
        """`service` is that of an installation, which is taken as the manifests have it."""
        self._service = service
        self._settings = settings
        self._local = local
        self.health = self._spelt(settings.health.health_probe_bind_address, HEALTH_PORT)
        self.metrics = self._spelt(settings.metrics.bind_address, METRICS_PORT)

    async def webhooks(self, client: Client) -> Endpoint | None:
        webhook, service = self._settings.webhook, self._settings.internal_cert_management.webhook_service_name
        address = self._address(webhook.host, webhook.port, WEBHOOK_PORT)
        if self._service:
            return Endpoint(*address, self._service, self._settings.namespace, needs_ready=True)
        return await self._behind(
            client,
            service,
            address,
            "no webhooks are registered: objects are not validated, v1beta1 is not converted, and a job that is not"
            " created suspended runs for a moment before it is stopped",
        )

    async def visibility(self, client: Client, server: VisibilityServer) -> Endpoint | None:
        address = self._address(server.bind_address, server.bind_port, VISIBILITY_PORT)
        if self._service:
            return Endpoint(*address, visibility_service(self._service), self._settings.namespace, needs_ready=True)
        return await self._behind(client, VISIBILITY_SERVICE, address, "the visibility API is not served")

    def _spelt(self, text: str, usual_port: int) -> Address | None:
        if text == "0":
            return None
        host, port = parse_address(text) if text else ("", None)
        return self._address(host, port, usual_port)

    def _address(self, host: str, port: int | None, usual_port: int) -> Address:
        if self._local:
            return Address(host or LOOPBACK, port or 0)
        return Address(host, usual_port if port is None else port)

    async def _behind(self, client: Client, service: str, address: Address, otherwise: str) -> Endpoint | None:
        if self._local:
            return Endpoint(*address)
        namespace = self._settings.namespace
        if found := await client.get(_SERVICES, service, namespace):
            spec = found.spec
            port = spec.ports[0].port if len(spec.ports) == 1 else 443
            needs_ready = bool(spec.selector) and not spec.publish_not_ready_addresses
            return Endpoint(*address, service, namespace, port, needs_ready)
        log.warning(
            "There is no Service %s/%s, so %s. For an API server on this machine, use --local.",
            namespace,
            service,
            otherwise,
        )
        return None
