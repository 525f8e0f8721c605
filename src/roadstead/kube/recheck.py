"""Asks the API server whether an owner is still as the cache has it, once it may have lost a child.

Watches catch up one by one after an outage, so the cache can have an owner that is deleted, and already lack the
children that went with it. Other writes hold only for the version that they were decided on; a creation does not.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from roadstead.api.meta import Object
from roadstead.errors import RoadsteadError
from roadstead.kube.cache import Cache
from roadstead.kube.informer import Informer

log = logging.getLogger(__name__)

PAUSE = 1.0


class Recheck:
    def __init__(self, cache: Cache, owners: Informer[Any], wake: Callable[[str], None]) -> None:
        """`wake` is given the key of an owner whose check has ended."""
        self._cache = cache
        self._owners = owners
        self._wake = wake
        self._doubted: set[str] = set()
        self._asking: dict[str, asyncio.Task[None]] = {}
        owners.on_change(lambda key, _, new: None if new else self._doubted.discard(key))

    def doubt(self, key: str) -> None:
        if self._owners.get(key):
            self._doubted.add(key)

    def confirms(self, key: str) -> bool:
        """Whether it has been found as it is cached since the last doubt. If not, that is looked into."""
        if key in self._doubted and key not in self._asking:
            self._doubted.remove(key)
            self._asking[key] = asyncio.create_task(self._ask(key))
        return not self.under_way(key)

    def under_way(self, key: str) -> bool:
        return key in self._asking

    async def _ask(self, key: str) -> None:
        while not await self._cache_is_right(key):
            await asyncio.sleep(PAUSE)
        del self._asking[key]
        self._wake(key)

    async def _cache_is_right(self, key: str) -> bool:
        if not (owner := self._owners.get(key)):
            return True
        resource = self._owners.resource
        bare = replace(resource, version=self._cache.versions.spoken(resource), model=Object)
        try:
            stored = await self._cache.client.get(bare, owner.metadata.name, owner.metadata.namespace)
        except RoadsteadError as error:
            log.warning("Reading %s %s will be tried again: %s", resource.kind, key, error)
            return False
        return _intent(stored) == _intent(self._owners.get(key))


def _intent(owner: Object | None) -> tuple[str, int, bool] | None:
    return (owner.metadata.uid, owner.metadata.generation, owner.deleting) if owner else None
