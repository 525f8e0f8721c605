"""Rewrites objects in the version that their CRD stores now, so that the earlier ones can be dropped from it."""

from collections.abc import Iterable
from functools import partial

from roadstead.api.crd import CustomKind
from roadstead.api.meta import Object, Resource
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client
from roadstead.kube.crds import DEFINITIONS, Definition
from roadstead.kube.retry import persistently
from roadstead.migration.requests import amend, for_each

Stale = tuple[CustomKind, Definition]


async def stale_definitions(client: Client, kinds: Iterable[CustomKind]) -> list[Stale]:
    """Those that store the version that we do, and may still have objects in another."""
    found = [(kind, await client.get(DEFINITIONS, kind.resource.qualified_name)) for kind in kinds]
    return [
        (kind, each) for kind, each in found if each and each.stale_versions and each.storage == kind.resource.version
    ]


def describe(stale: Stale) -> str:
    _, definition = stale
    return f"{definition.key} from {', '.join(definition.stale_versions)} to {definition.storage}"


async def move_forward(client: Client, stale: Stale) -> str:
    """No object's content changes. Returns a sentence that says what was done."""
    kind, definition = stale
    of = kind.resource
    resource = Resource(of.group, of.version, of.kind, of.plural, Object, of.namespaced)

    async def rewrite(target: Object) -> None:
        try:
            await persistently(partial(client.patch, resource, target, {}))
        except ApiError as error:
            if error.status != 404:
                raise RoadsteadError(f"Cannot rewrite the {of.kind} {target.key}. {error}") from error

    try:
        objects = await client.objects(resource)
    except ApiError as error:
        if "conversion webhook" not in error.message:
            raise
        raise RoadsteadError(
            f"Cannot read {definition.key}, whose conversion webhook does not answer; start the operator first."
        ) from error
    await for_each(objects, rewrite)

    latest = await client.get(DEFINITIONS, definition.key)
    if not latest or latest.storage != definition.storage:
        raise RoadsteadError(f"The CRD {definition.key} was changed meanwhile; run `roadstead migrate` again.")
    await amend(client, DEFINITIONS, latest, {"status": {"storedVersions": [latest.storage]}}, subresource="status")
    return f"Moved {len(objects)} {describe(stale)}."
