"""CustomResourceDefinitions: whether one serves its kind, and installing our own."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from roadstead.api.core import StatusCondition
from roadstead.api.crd import CustomKind
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model, decode
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client

ESTABLISH_SECONDS = 60


class _Version(Model):
    name: str
    served: bool = False


class _Spec(Model):
    versions: tuple[_Version, ...] = ()
    conversion: Json = {}


class _Status(Model):
    conditions: tuple[StatusCondition, ...] = ()


class Definition(Object):
    spec: _Spec = msgspec.field(default_factory=_Spec)
    status: _Status = msgspec.field(default_factory=_Status)

    def serves(self, version: str) -> bool:
        established = any(each.type == "Established" and each.status == "True" for each in self.status.conditions)
        return established and any(each.name == version and each.served for each in self.spec.versions)


DEFINITIONS = Resource(
    "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", Definition, namespaced=False
)


class _Discovered(Model):
    name: str


class _Discovery(Model):
    resources: tuple[_Discovered, ...] = ()


async def install_crds(client: Client, kinds: Sequence[CustomKind], webhook: Json | None = None) -> None:
    """Apply the CRDs, and return once a client that looks for their kinds will find them."""
    manifests = [kind.manifest(webhook) for kind in kinds]
    await asyncio.gather(*(client.apply(DEFINITIONS, manifest) for manifest in manifests))
    for kind, manifest in zip(kinds, manifests, strict=True):
        served = [replace(kind.resource, version=each["name"]) for each in manifest["spec"]["versions"]]
        try:
            async with asyncio.timeout(ESTABLISH_SECONDS):
                while not all([await _discoverable(client, each) for each in served]):
                    await asyncio.sleep(0.05)
        except TimeoutError:
            name = kind.resource.qualified_name
            raise RoadsteadError(
                f"The CRD {name} was not established; `kubectl describe crd {name}` says why."
            ) from None


async def _discoverable(client: Client, resource: Resource[Object]) -> bool:
    try:
        served = decode(await client.request("GET", f"/apis/{resource.api_version}"), _Discovery).resources
    except ApiError as error:
        if error.status == 404:
            return False
        raise
    return any(each.name == resource.plural for each in served)
