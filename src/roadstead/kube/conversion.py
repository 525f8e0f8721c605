"""Keeps the CRDs pointed at our conversion webhook, and finds out when their earlier versions can be used."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from itertools import count

from roadstead.api.crd import CustomKind, conversion_by
from roadstead.api.meta import Object, Resource
from roadstead.api.model import merge_patch
from roadstead.errors import RoadsteadError
from roadstead.kube.cache import Cache
from roadstead.kube.client import CONTROLLER_MANAGER, ApiError, Client, RequestError, path_of, typed
from roadstead.kube.crds import DEFINITIONS, Definition
from roadstead.kube.hook_registry import HookRegistry
from roadstead.kube.informer import Informer
from roadstead.kube.probe import PROBE_LABEL
from roadstead.kube.webhooks import WebhookServer

log = logging.getLogger(__name__)

MAX_PAUSE = 60.0
POLL_SECONDS = 0.05


class Conversion:
    """Make it once the server is serving, and before the cache runs."""

    def __init__(
        self,
        client: Client,
        cache: Cache,
        server: WebhookServer,
        registry: HookRegistry,
        kinds: Sequence[CustomKind],
        may_write: Callable[[], bool] = lambda: True,
    ) -> None:
        self._client = client
        self._server = server
        self._registry = registry
        self._may_write = may_write
        self._definitions = {
            kind.resource.qualified_name: (
                kind,
                cache.informer(DEFINITIONS.where(fields=f"metadata.name={kind.resource.qualified_name}")),
            )
            for kind in kinds
        }

    async def point(self) -> None:
        """Point the CRDs that exist at this process."""

        async def point_one(name: str, kind: CustomKind) -> None:
            if definition := await self._client.get(DEFINITIONS, name):
                await self._repair(kind, definition)

        await asyncio.gather(*(point_one(name, kind) for name, (kind, _) in self._definitions.items()))

    async def keep(self) -> None:
        """Do so again whenever one is installed or changed."""
        async with asyncio.TaskGroup() as group:
            for kind, definitions in self._definitions.values():
                group.create_task(self._keep(kind, definitions))

    async def reached(self) -> None:
        """Return once the API server is seen to convert here. It takes in a CRD's change a moment after storing it."""
        await asyncio.gather(*map(self._reach, self._earlier_versions()))

    async def cached(self) -> None:
        """Return once lists and watches succeed: the API server refuses them until it has converted every object."""
        query = {"resourceVersion": "0", "labelSelector": PROBE_LABEL}
        for resource in self._earlier_versions():
            for attempt in count():
                try:
                    await self._client.request("GET", path_of(resource), query=query)
                    break
                except RequestError as error:
                    if isinstance(error, ApiError) and error.status in (403, 404):
                        break
                if attempt % 200 == 100:
                    log.info("Waiting for the API server to convert all %s to %s.", resource.plural, resource.version)
                await asyncio.sleep(POLL_SECONDS)

    def _earlier_versions(self) -> list[Resource[Object]]:
        kinds = (kind for kind, _ in self._definitions.values() if kind.needs_conversion)
        return [version.resource for kind in kinds for version in kind.versions[1:]]

    async def _repair(self, kind: CustomKind, definition: Definition) -> bool:
        present = definition.spec.conversion
        # Kueue's own CRDs name a webhook for one kind that needs none.
        if len(definition.spec.versions) < 2 or not (kind.needs_conversion or present.get("strategy") == "Webhook"):
            return False
        changes = merge_patch(present, conversion_by(self._server.conversion_config))
        if changes and self._may_write():
            await self._client.patch(DEFINITIONS, definition, {"spec": {"conversion": changes}})
        return bool(changes)

    async def _keep(self, kind: CustomKind, definitions: Informer[Definition]) -> None:
        name, changed = kind.resource.qualified_name, asyncio.Event()
        definitions.on_change(lambda *_: changed.set())
        changed.set()
        pause, repaired_at = 0.0, 0.0
        while await changed.wait():
            changed.clear()
            try:
                if not ((definition := definitions.get(name)) and await self._repair(kind, definition)):
                    continue
                log.info("The CRD %s named another conversion webhook, or none, and now names this one.", name)
            except RoadsteadError as error:
                log.warning("Setting the conversion webhook of %s will be tried again: %s", name, error)
                changed.set()
            # Each change ends every watch of the kind, so a tug of war with another program must be a slow one.
            pause = min(2 * pause, MAX_PAUSE) if pause and time.monotonic() < repaired_at + 2 * MAX_PAUSE else 0.25
            repaired_at = time.monotonic()
            await asyncio.sleep(pause)

    async def _reach(self, resource: Resource[Object]) -> None:
        path = path_of(resource, "default" if resource.namespaced else "", "roadstead-probe")
        probe = typed(resource, {"metadata": {"name": "roadstead-probe"}})
        # An apply, since a POST to a new kind is held for two seconds. As a controller, to get past our own hooks.
        query = {"dryRun": "All", "fieldManager": CONTROLLER_MANAGER}

        async def attempt() -> str:
            try:
                await self._client.request("PATCH", path, probe, query=query, content_type="apply-patch+yaml")
            except ApiError as error:
                # Any other refusal, as by a policy or for a kind that is not served, is no reason not to start.
                return error.message if "conversion webhook" in error.message else ""
            return ""

        await self._registry.await_calls(attempt)
