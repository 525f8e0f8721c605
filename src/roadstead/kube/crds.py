"""CustomResourceDefinitions: whether one serves its kind, and installing our own."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from itertools import compress

import msgspec

from roadstead.api.core import StatusCondition
from roadstead.api.crd import CustomKind
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model, decode
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client

log = logging.getLogger(__name__)

ESTABLISH_SECONDS = 60


class _Version(Model):
    name: str
    served: bool = False
    storage: bool = False


class _Spec(Model):
    versions: tuple[_Version, ...] = ()
    conversion: Json = {}


class _Status(Model):
    conditions: tuple[StatusCondition, ...] = ()
    stored_versions: tuple[str, ...] = ()


class Definition(Object):
    spec: _Spec = msgspec.field(default_factory=_Spec)
    status: _Status = msgspec.field(default_factory=_Status)

    @property
    def versions(self) -> list[str]:
        """The one that is stored comes first."""
        return [each.name for each in sorted(self.spec.versions, key=lambda each: not each.storage)]

    @property
    def storage(self) -> str:
        return next((each.name for each in self.spec.versions if each.storage), "")

    @property
    def stale_versions(self) -> list[str]:
        """Those in which objects were once stored, and some may still be."""
        return [each for each in self.status.stored_versions if each != self.storage]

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
    """Apply the CRDs, and return once a client that looks for their kinds will find them.

    One that has stored objects in a version that ours lacks is left as it is.
    """
    manifests = [kind.manifest(webhook) for kind in kinds]
    applied = await asyncio.gather(*(_apply(client, manifest) for manifest in manifests))
    await await_served(client, compress(manifests, applied))


async def await_served(client: Client, manifests: Iterable[Json]) -> None:
    """Until each version of these CRDs can be discovered."""
    for spec in (each["spec"] for each in manifests):
        names = spec["names"]
        served = [Resource(spec["group"], v["name"], names["kind"], names["plural"], Object) for v in spec["versions"]]
        try:
            async with asyncio.timeout(ESTABLISH_SECONDS):
                while not all([await _discoverable(client, each) for each in served]):
                    await asyncio.sleep(0.05)
        except TimeoutError:
            name = served[0].qualified_name
            raise RoadsteadError(
                f"The CRD {name} was not established; `kubectl describe crd {name}` says why."
            ) from None


async def _apply(client: Client, manifest: Json) -> bool:
    name, ours = manifest["metadata"]["name"], {each["name"] for each in manifest["spec"]["versions"]}
    present = await client.get(DEFINITIONS, name)
    if present and (foreign := ", ".join(each for each in present.status.stored_versions if each not in ours)):
        log.warning(
            "The CRD %s stores %s, which Roadstead does not serve, so it is left as it is; see `roadstead migrate`.",
            name,
            foreign,
        )
        return False
    await client.apply(DEFINITIONS, manifest)
    return True


async def _discoverable(client: Client, resource: Resource[Object]) -> bool:
    try:
        served = decode(await client.request("GET", f"/apis/{resource.api_version}"), _Discovery).resources
    except ApiError as error:
        if error.status == 404:
            return False
        raise
    return any(each.name == resource.plural for each in served)
