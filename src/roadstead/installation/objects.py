"""Sending one of the manifests."""

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.kube.retry import persistently

MANAGER = "roadstead-install"
"""Not the operator's, or to apply a webhook configuration would take the operator's hooks out of it."""


def resource_of(manifest: Json) -> Resource[Object]:
    """Every kind in the manifests has a regular plural."""
    group, _, version = manifest["apiVersion"].rpartition("/")
    kind = manifest["kind"]
    return Resource(group, version, kind, f"{kind.lower()}s", Object, "namespace" in manifest["metadata"])


async def apply(client: Client, manifest: Json, *, dry_run: bool = False) -> None:
    """A dry run passes where the namespace has yet to be made."""
    name, query = manifest["metadata"]["name"], {"force": "true", "fieldManager": MANAGER}
    query |= {"dryRun": "All"} if dry_run else {}
    path = path_of(resource_of(manifest), manifest["metadata"].get("namespace", ""), name)
    try:
        await persistently(
            lambda: client.request("PATCH", path, manifest, query=query, content_type="apply-patch+yaml")
        )
    except ApiError as error:
        if not (dry_run and error.status == 404):
            raise RoadsteadError(f"Cannot apply the {manifest['kind']} {name}. {error}") from error
