"""The requests that a migration makes in more than one place."""

import asyncio
from collections.abc import Awaitable, Callable

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.kube.nesting import decode_stored

PATIENCE_SECONDS = 120
_PAUSE = 0.1


async def until(attempt: Callable[[], Awaitable[bool]], problem: str) -> None:
    """Repeat `attempt` until it succeeds. It must read what it changes, for it is also repeated when overtaken."""
    deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
    while True:
        try:
            if await attempt():
                return
        except ApiError as error:
            if error.status not in (404, 409, 429):
                raise
        if asyncio.get_running_loop().time() > deadline:
            raise RoadsteadError(f"After {PATIENCE_SECONDS} seconds, {problem}; run `roadstead migrate` again.")
        await asyncio.sleep(_PAUSE)


async def fetch(client: Client, path: str) -> Json | None:
    """All of an object, where `Client.get` gives the part that a model has."""
    try:
        return decode_stored(await client.request("GET", path), Json)
    except ApiError as error:
        if error.status == 404:
            return None
        raise


async def remove(client: Client, resource: Resource[Object], target: Object, *, unchanged: bool = True) -> None:
    """Delete this very object and no successor; if `unchanged`, only as it was read."""
    metadata = target.metadata
    preconditions = {"uid": metadata.uid} | ({"resourceVersion": metadata.resource_version} if unchanged else {})
    options = {"preconditions": preconditions, "propagationPolicy": "Background"}
    try:
        await client.request("DELETE", path_of(resource, metadata.namespace, metadata.name), options)
    except ApiError as error:
        if error.status != 404:
            raise


async def amend(client: Client, resource: Resource[Object], target: Object, changes: Json) -> Object:
    """A merge patch that holds only for the object as it was read."""
    metadata = changes.get("metadata", {}) | {"resourceVersion": target.metadata.resource_version}
    return await client.patch(resource, target, changes | {"metadata": metadata})
