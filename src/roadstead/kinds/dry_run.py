"""Asking the API server, from a hook, whether it would take an object."""

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.kube.client import ApiError, Client, Unreachable, path_of

SECONDS = 3


async def objection(
    client: Client, resource: Resource[Object], namespace: str, manifest: Json, *, strict: bool = False
) -> ApiError | None:
    """None also if no answer comes in time. With `strict`, unknown fields are refused."""
    query = {"dryRun": "All"} | ({"fieldValidation": "Strict"} if strict else {})
    try:
        await client.request("POST", path_of(resource, namespace), manifest, query=query, timeout=SECONDS)
    except ApiError as error:
        return error
    except Unreachable:
        pass
    return None
