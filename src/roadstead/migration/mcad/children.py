"""What old wrappers have made. One dialect owns its children, and the other only labels them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from roadstead.api.appwrapper.model import APP_WRAPPERS, WRAPPER_LABEL
from roadstead.api.checks import is_dns_subdomain
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.kube.client import Client
from roadstead.migration.mcad.legacy import NAME_LABEL, dig
from roadstead.migration.requests import amend, fetch, remove, until

_SELECTOR = f"{NAME_LABEL},!{WRAPPER_LABEL}"


class Child(NamedTuple):
    resource: Resource[Object]
    stored: Object

    def __str__(self) -> str:
        return f"{self.resource.kind} {self.stored.metadata.name}"


class Children:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._resources: dict[tuple[str, str], Resource[Object] | None] = {}

    async def of(self, wrappers: Sequence[Json]) -> dict[str, list[Child]]:
        """By the wrapper's uid: its objects, and the pods that MCAD counted as its own."""
        uids = {each["metadata"]["uid"] for each in wrappers}
        named = {
            (each["metadata"]["namespace"], each["metadata"]["name"]): each["metadata"]["uid"] for each in wrappers
        }
        places = {(*kind, each["metadata"]["namespace"]) for each in wrappers for kind in _kinds_in(each)}
        found = defaultdict(list)
        for group, kind, namespace in sorted(places):
            if (resource := await self._resource(group, kind)) is None:
                continue
            for child in await self._client.objects(resource, namespace if resource.namespaced else ""):
                owners = [each.uid for each in child.metadata.owner_references if each.kind == APP_WRAPPERS.kind]
                for uid in owners or [named.get((child.metadata.namespace, child.metadata.labels[NAME_LABEL]), "")]:
                    if uid in uids:
                        found[uid].append(Child(resource, child))
        return found

    async def disown(self, wrappers: Sequence[Json]) -> None:
        """The garbage collector then leaves them when their wrapper goes."""

        async def done() -> bool:
            for uid, children in (await self.of(wrappers)).items():
                for resource, child in children:
                    owners = child.metadata.owner_references
                    if (others := tuple(each for each in owners if each.uid != uid)) != owners:
                        await amend(self._client, resource, child, {"metadata": {"ownerReferences": others or None}})
            return True

        await until(done, "the children of finished wrappers keep changing")

    async def delete(self, wrappers: Sequence[Json]) -> None:
        """Returns once they are gone, so that nothing runs twice at once and their names are free."""

        async def gone() -> bool:
            left = [child for children in (await self.of(wrappers)).values() for child in children]
            # Pods go last, or their controllers would make new ones.
            for resource, child in sorted(left, key=lambda each: each.resource.kind == "Pod"):
                if not child.deleting:
                    await remove(self._client, resource, child, unchanged=False)
            return not left

        await until(gone, f"some children of running wrappers, which have the label {NAME_LABEL}, have not stopped")

    async def _resource(self, group: str, kind: str) -> Resource[Object] | None:
        """At any version that the cluster serves."""
        if (group, kind) not in self._resources:
            self._resources[group, kind] = await self._discover(group, kind)
        return self._resources[group, kind]

    async def _discover(self, group: str, kind: str) -> Resource[Object] | None:
        versions = dig(await fetch(self._client, f"/apis/{group}"), "versions") if group else [{"version": "v1"}]
        for version in (each["version"] for each in versions or ()):
            served = await fetch(self._client, f"/apis/{group}/{version}" if group else "/api/v1")
            for each in dig(served, "resources") or ():
                if each["kind"] == kind and "/" not in each["name"] and "list" in each["verbs"]:
                    return Resource(group, version, kind, each["name"], Object, each["namespaced"], _SELECTOR)
        return None


def _kinds_in(wrapper: Json) -> Iterator[tuple[str, str]]:
    """Each with its group."""
    yield "", "Pod"
    for item in dig(wrapper, "spec", "resources", "GenericItems") or ():
        version, kind = (dig(item, "generictemplate", name) for name in ("apiVersion", "kind"))
        if isinstance(version, str) and isinstance(kind, str):
            group = version.rpartition("/")[0]
            if not group or is_dns_subdomain(group):
                yield group, kind
