"""When to list a collection again although its watch reports no fault.

A watch can skip changes, or stand still, without saying so. Only a list finds that out.
"""

import asyncio
import logging
import math
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from roadstead.kube.store import Store

log = logging.getLogger(__name__)

LIST_SECONDS = 600, 900
"""From one list to the next. It is a range, so that the kinds do not all come at once."""
GRACE = 30.0
"""Seconds that a watch has to bring a change that the API server has let on about. Also the least between two lists."""


class Relisting:
    def __init__(self, store: Store[Any], kind: str) -> None:
        self._store = store
        self._kind = kind
        self._due_at = math.inf
        self._doubts: dict[tuple[str, str], asyncio.TimerHandle] = {}
        self._alarm: asyncio.Timeout | None = None

    @property
    def due(self) -> bool:
        return asyncio.get_running_loop().time() >= self._due_at

    def start_over(self) -> None:
        self._due_at = asyncio.get_running_loop().time() + random.uniform(*LIST_SECONDS)
        while self._doubts:
            self._doubts.popitem()[1].cancel()

    def doubt(self, key: str, version: str) -> None:
        """The API server has said that this version of the object is not the stored one."""
        if self._has(key, version) and (key, version) not in self._doubts:
            self._doubts[key, version] = asyncio.get_running_loop().call_later(GRACE, self._settle, key, version)

    @asynccontextmanager
    async def until_due(self) -> AsyncIterator[None]:
        """Cuts its block short once a list is due."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._due_at) as self._alarm:
                    yield
        finally:
            self._alarm = None

    def _settle(self, key: str, version: str) -> None:
        del self._doubts[key, version]
        if self._has(key, version) and not self.due:
            log.warning("Listing every %s again: a write found %s changed, and the watch has not.", self._kind, key)
            self._due_at = asyncio.get_running_loop().time()
            if self._alarm and not self._alarm.expired():
                self._alarm.reschedule(self._due_at)

    def _has(self, key: str, version: str) -> bool:
        known = self._store.get(key)
        return known is not None and known.metadata.resource_version == version
