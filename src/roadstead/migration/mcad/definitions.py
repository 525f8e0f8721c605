"""The old CRDs, and the wrappers that they hold.

To freeze one is to stop serving v1beta1, and to serve its objects under a name that only the migration uses. No
client and no controller can then create or change a wrapper, on any version of Kubernetes.
"""

from dataclasses import dataclass

from roadstead.api.appwrapper.model import APP_WRAPPERS
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, from_json
from roadstead.errors import RoadsteadError
from roadstead.kube.client import Client, path_of, typed
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.nesting import decode_stored
from roadstead.migration.mcad.legacy import GROUPS, VERSION
from roadstead.migration.requests import amend, fetch, until

_FROZEN = "migrating"
_ANY = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


@dataclass(frozen=True)
class OldDefinition:
    stored: Json

    @property
    def head(self) -> Object:
        return from_json(self.stored, Object)

    @property
    def frozen(self) -> bool:
        return [each["name"] for each in self.stored["spec"]["versions"] if each["served"]] == [_FROZEN]

    @property
    def resource(self) -> Resource[Object]:
        """Where its wrappers are served now."""
        return self.at(_FROZEN if self.frozen else VERSION)

    def at(self, version: str) -> Resource[Object]:
        return Resource(self.stored["spec"]["group"], version, APP_WRAPPERS.kind, APP_WRAPPERS.plural, Object)

    def versions(self, *, frozen: bool) -> list[Json]:
        (own,) = (each for each in self.stored["spec"]["versions"] if each["name"] == VERSION)
        ours = {"name": _FROZEN, "served": True, "storage": False, "schema": _ANY, "subresources": {"status": {}}}
        return [own | {"served": not frozen}, *[ours] * frozen]

    def original(self) -> Json:
        return self.stored | {"spec": self.stored["spec"] | {"versions": self.versions(frozen=False)}}


async def old_definitions(client: Client) -> list[OldDefinition]:
    """It waits for one that is being deleted to go."""
    found: list[OldDefinition] = []

    async def settled() -> bool:
        found[:] = filter(None, [await _old(client, f"{APP_WRAPPERS.plural}.{group}") for group in GROUPS])
        return not any(each.head.deleting for each in found)

    await until(settled, "the old CRD is still being deleted, which the finalizers of its wrappers can hold up")
    return found


async def _old(client: Client, name: str) -> OldDefinition | None:
    stored = await fetch(client, path_of(DEFINITIONS, name=name))
    if stored is None or VERSION not in (versions := {each["name"] for each in stored["spec"]["versions"]}):
        return None
    if others := ", ".join(sorted(versions - {VERSION, _FROZEN})):
        raise RoadsteadError(
            f"The CRD {name} has {others} beside {VERSION}, so it is not MCAD's own;"
            " save its wrappers with `kubectl get -o yaml` and convert that file."
        )
    return OldDefinition(stored)


async def wrappers_in(client: Client, definition: OldDefinition) -> list[Json]:
    """Whole, and as v1beta1."""
    head = typed(definition.at(VERSION), {})
    pages = client.pages(definition.resource)
    return [decode_stored(item, Json) | head async for page in pages for item in page.items]


async def old_wrappers(client: Client) -> list[Json]:
    found: list[Json] = []

    async def listed() -> bool:
        found[:] = [each for old in await old_definitions(client) for each in await wrappers_in(client, old)]
        return True

    await until(listed, "the old wrappers still cannot be listed")
    return found


async def set_frozen(client: Client, frozen: bool) -> None:
    """Returns once the API server is seen to act on it."""

    async def done() -> bool:
        for each in await old_definitions(client):
            if each.frozen != frozen:
                await amend(client, DEFINITIONS, each.head, {"spec": {"versions": each.versions(frozen=frozen)}})
            # No namespace has this name, so the answer is short.
            if (await fetch(client, path_of(each.at(VERSION), "0--0")) is None) != frozen:
                return False
        return True

    await until(done, "the API server has not taken in the change to the old CRD")
