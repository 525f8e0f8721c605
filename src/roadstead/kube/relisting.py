"""When to list a collection again although its watch reports no fault.

A watch can skip changes, or stand still, without saying so. Only a list finds that out.
"""

import asyncio
import logging
import math
import random
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from roadstead.kube.store import Store

log = logging.getLogger(__name__)

LIST_SECONDS = 600, 900
"""From one list to the next. It is a range, so that the kinds do not all come at once."""
GRACE = 30.0
"""Seconds that a watch has to report a change that a write has run into. So also the least between two lists."""


class Relisting:
    def __init__(self, store: Store[Any], kind: str) -> None:
        self._store = store
        self._kind = kind
        self._due_at = math.inf
        self._alarm: asyncio.Timeout | None = None
        self._doubts: dict[str, asyncio.TimerHandle] = {}
        self._overdue: str | None = None  # the key for whose sake a list is due early
        self._groundless: set[str] = set()  # keys that a list has left as they were, such as one beyond the selector
        store.on_change(self._changed)

    @property
    def due(self) -> bool:
        return asyncio.get_running_loop().time() >= self._due_at

    def doubt(self, key: str, version: str) -> None:
        """The API server has another version of the object than this, which is empty for none at all."""
        known = self._store.get(key)
        cached = known.metadata.resource_version if known else ""
        if cached == version and key not in self._doubts and key not in self._groundless:
            self._doubts[key] = asyncio.get_running_loop().call_later(GRACE, self._lose_patience, key)

    def start_over(self) -> None:
        self._due_at, self._overdue = asyncio.get_running_loop().time() + random.uniform(*LIST_SECONDS), None
        while self._doubts:
            self._doubts.popitem()[1].cancel()

    @contextmanager
    def listing(self) -> Iterator[None]:
        """A list that fails counts too, since the watch waits while it is tried."""
        doubted = set(self._doubts)
        try:
            yield
            self._groundless = (doubted & self._doubts.keys()) | (self._groundless if self._overdue else set())
        finally:
            self.start_over()

    @asynccontextmanager
    async def until_due(self) -> AsyncIterator[None]:
        """Cuts its block short once a list is due."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._due_at) as self._alarm:
                    yield
        finally:
            self._alarm = None

    def _changed(self, key: str, *_: object) -> None:
        self._groundless.discard(key)
        if timer := self._doubts.pop(key, None):
            timer.cancel()
            if key == self._overdue:
                log.warning("The watch had not reported what became of %s %s, so all were listed.", self._kind, key)

    def _lose_patience(self, key: str) -> None:
        if not self.due:
            self._due_at, self._overdue = asyncio.get_running_loop().time(), key
            if self._alarm and not self._alarm.expired():
                self._alarm.reschedule(self._due_at)
