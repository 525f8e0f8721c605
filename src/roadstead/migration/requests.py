"""The requests that commands which change a cluster make in more than one place."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.kube.nesting import decode_stored

PATIENCE_SECONDS = 120
AT_ONCE = 16
_PAUSE = 0.1

T = TypeVar("T")


async def until(attempt: Callable[[], Awaitable[bool]], problem: str, command: str = "migrate") -> None:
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
            raise RoadsteadError(f"After {PATIENCE_SECONDS} seconds, {problem}; run `roadstead {command}` again.")
        await asyncio.sleep(_PAUSE)


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
    """A few at a time. Raises the first failure."""
    remaining = iter(items)

    async def take_turns() -> None:
        for item in remaining:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(AT_ONCE):
                group.create_task(take_turns())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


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


async def discard(client: Client, resource: Resource[Object], name: str, namespace: str = "") -> None:
    """Delete whatever has this name, if anything has."""
    try:
        await client.request("DELETE", path_of(resource, namespace, name))
    except ApiError as error:
        if error.status != 404:
            raise


async def amend(
    client: Client, resource: Resource[Object], target: Object, changes: Json, subresource: str = ""
) -> Object:
    """A merge patch that holds only for the object as it was read."""
    metadata = changes.get("metadata", {}) | {"resourceVersion": target.metadata.resource_version}
    return await client.patch(resource, target, changes | {"metadata": metadata}, subresource=subresource)
