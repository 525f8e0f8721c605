"""A reader that keeps watching what it was asked for, so that asking again costs no request."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from roadstead.api.meta import Object, ObjectT, Resource
from roadstead.daily.reader import Reader
from roadstead.errors import RoadsteadError
from roadstead.kube.client import CONNECT_SECONDS, ApiError, Client
from roadstead.kube.informer import Informer

T = TypeVar("T")

PULSE = 5
"""Seconds between checks that the API server is still there. A watch that has lost it only falls silent."""
RETRY_REFUSED = 60
"""Seconds until a collection is asked for again that was forbidden, or not served."""
FORGET_UNUSED = 300


@dataclass
class _Watch:
    store: Informer[Any]
    task: asyncio.Task[None]
    asked_at: float = field(default_factory=time.monotonic)
    refused_at: float = 0


class Mirror(Reader):
    """Use it as an async context manager."""

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self.revision = 0
        """It rises whenever anything that is watched changes."""
        self.trouble = ""
        """Why what it says may be out of date."""
        self._watches: dict[Resource[Object], _Watch] = {}
        self._derived: dict[str, dict[object, tuple[Object, Any]]] = {}
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._keeper = asyncio.create_task(self._keep())
        return self

    async def __aexit__(self, *_: object) -> None:
        tasks = self._keeper, *(each.task for each in self._watches.values())
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def until_after(self, revision: int, seconds: float) -> None:
        """Return once there is a later one, or after `seconds`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.revision == revision:
                    await self._changed.wait()

    def derived(self, derive: Callable[[ObjectT], T], stored: ObjectT) -> T:
        known = self._derived.setdefault(stored.metadata.uid, {})
        if derive not in known or known[derive][0] is not stored:
            known[derive] = stored, derive(stored)
        result: T = known[derive][1]
        return result

    async def _objects(self, resource: Resource[ObjectT], namespace: str) -> list[ObjectT]:
        resource, now = replace(resource, only_in=namespace), time.monotonic()
        watch = self._watches.get(resource)
        if not watch or (watch.refused_at and now > watch.refused_at + RETRY_REFUSED):
            store = Informer(self.client, resource)
            store.on_change(self._note_change)
            watch = self._watches[resource] = _Watch(store, asyncio.create_task(store.run()))
        watch.asked_at = now
        while not (watch.store.live or watch.store.failure):
            await asyncio.sleep(0.01)
        failure = watch.store.failure
        if isinstance(failure, ApiError) and failure.status in (403, 404):
            watch.task.cancel()
            watch.refused_at = watch.refused_at or now
        if failure and (watch.refused_at or not watch.store.live):
            raise failure.with_traceback(None)
        return list(watch.store)

    def _note_change(self, _: str, old: Object | None, new: Object | None) -> None:
        if old and not new:
            self._derived.pop(old.metadata.uid, None)
        self._advance()

    def _advance(self) -> None:
        self.revision += 1
        self._changed.set()
        self._changed.clear()

    async def _keep(self) -> None:
        while True:
            await asyncio.sleep(PULSE)
            for resource, watch in list(self._watches.items()):
                if time.monotonic() > watch.asked_at + FORGET_UNUSED:
                    watch.task.cancel()
                    self._watches.pop(resource).store.clear()
            try:
                await self.client.request("GET", "/api", timeout=CONNECT_SECONDS)
                trouble = ""
            except RoadsteadError as error:
                trouble = str(error)
            if trouble != self.trouble:
                self.trouble = trouble
                self._advance()
