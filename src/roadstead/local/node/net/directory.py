"""Services, and who stands behind each."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import field

from roadstead.api.meta import Object, Resource, object_key
from roadstead.api.model import Model
from roadstead.kube.cache import Cache

DOMAIN = "cluster.local"


class ServicePort(Model):
    port: int = 0
    name: str = ""
    protocol: str = "TCP"


class _ServiceSpec(Model):
    cluster_ip: str = field(default="", name="clusterIP")
    external_name: str = ""
    ports: tuple[ServicePort, ...] = ()


class Service(Object):
    spec: _ServiceSpec

    @property
    def address(self) -> str:
        """Empty if it is headless."""
        return "" if self.spec.cluster_ip == "None" else self.spec.cluster_ip

    @property
    def domain(self) -> str:
        return f"{self.metadata.name}.{self.metadata.namespace}.svc.{DOMAIN}"


class _Conditions(Model):
    ready: bool = True


class _Endpoint(Model):
    addresses: tuple[str, ...]
    hostname: str = ""
    conditions: _Conditions = _Conditions()


class _Slice(Object):
    address_type: str
    endpoints: tuple[_Endpoint, ...] = ()
    ports: tuple[ServicePort, ...] = ()


class Member(NamedTuple):
    address: str
    hostname: str
    ports: tuple[ServicePort, ...]


SERVICES = Resource("", "v1", "Service", "services", Service)
_SLICES = Resource("discovery.k8s.io", "v1", "EndpointSlice", "endpointslices", _Slice)


class Directory:
    def __init__(self, cache: Cache) -> None:
        self.services = cache.informer(SERVICES)
        self.slices = cache.informer(_SLICES)
        self._slices_of = self.slices.index(
            lambda each: [
                object_key(each.metadata.namespace, each.metadata.labels.get("kubernetes.io/service-name", ""))
            ]
        )

    def members(self, service: Service) -> Iterator[Member]:
        """Those that are ready. Where a Service publishes the others too, Kubernetes lists them as ready."""
        for part in self._slices_of[service.key]:
            for each in part.endpoints:
                if part.address_type == "IPv4" and each.conditions.ready:
                    address = each.addresses[0]
                    yield Member(address, each.hostname or address.replace(".", "-"), part.ports)

    def targets(self, service: Service, port: ServicePort) -> list[tuple[str, int]]:
        members = self.members(service)
        return [(each.address, own.port) for each in members for own in each.ports if own.name == port.name]
