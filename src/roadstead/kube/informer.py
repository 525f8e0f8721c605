"""Keeps a `Store` equal to a collection on the API server, and never lets an object in it go back in time."""

import asyncio
import logging
import random
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

import msgspec

from roadstead.api.meta import Object, ObjectT, Resource
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Change, Client, WatchError
from roadstead.kube.nesting import decode_stored
from roadstead.kube.relisting import Relisting
from roadstead.kube.store import Store, version_of

log = logging.getLogger(__name__)

WATCH_SECONDS = 120, 240
"""The server is asked to end each watch within this range, which bounds how long a dead connection goes unnoticed."""
MAX_PAUSE = 5.0
HEIRS_PAUSE = 2.0
"""Each watch needs a new connection. One that has inherited its objects lets those that must list go first."""


class Informer(Store[ObjectT]):
    def __init__(self, client: Client, resource: Resource[ObjectT]) -> None:
        super().__init__()
        self.resource = resource
        self.live = False
        """Whether the store stands for the collection: not before the first list, nor while its kind is not served."""
        self.failure: RoadsteadError | None = None
        """What went wrong with the latest attempt to list."""
        self.essential = True
        """Whether the cache counts as filled only once this is live."""
        self.on_live: list[Callable[[], None]] = []
        """Called after the first list, and after the first in another version."""
        self._client = client
        self._served = resource
        self._announced = False
        self._position = 0  # every change up to this version has been seen
        self._inherited = False
        self._relisting = Relisting(self, resource.kind)

    def inherit(self, other: "Informer[ObjectT]") -> None:
        """Before `run`, which then watches from where `other` has got to, with no list. Until then, it lags as much."""
        for each in other:
            self.put(each.key, each)
        self._position, self._inherited = other._position, True

    async def run(self, version: str = "") -> None:
        """To be run again in another `version`, it need not be cleared: the objects are the same."""
        self._served, self._announced = replace(self.resource, version=version or self.resource.version), False
        pause, must_list, self._inherited = 0.0, not self._inherited, False
        if not must_list:
            self._relisting.start_over()
            self._announce()
            await asyncio.sleep(HEIRS_PAUSE)
        while True:
            position, least_pause = self._position, 0.0
            try:
                if must_list or self._relisting.due:
                    with self._relisting.listing():
                        await self._list()
                    position, must_list = self._position, False
                async with self._relisting.until_due():
                    await self._watch()
            except (RoadsteadError, msgspec.DecodeError) as error:
                if must_list and isinstance(error, RoadsteadError):
                    self.failure = error
                expired = isinstance(error, ApiError) and error.status == 410
                must_list |= _needs_a_list(error)
                # Before the first list, a failure most often means that a new CRD is not quite served yet.
                # After any change to a CRD, the server asks for patience while it fills its own cache again.
                routine = not self.live or (isinstance(error, ApiError) and error.status == 429)
                if not expired and (not routine or pause >= MAX_PAUSE):
                    log.warning("Watching %s will be tried again: %s", self.resource.qualified_name, error)
                least_pause = getattr(error, "retry_after", 0)
            # Only a watch that got somewhere counts as success, or one that always fails would have us list non-stop.
            pause = 0 if self._position != position else min(max(2 * pause, 0.05), MAX_PAUSE)
            await asyncio.sleep(max(pause, least_pause) * random.uniform(1, 1.2))

    def clear(self) -> None:
        """The kind is no longer served. `run` must have been stopped."""
        self.live, self.failure, self._position = False, None, 0
        for stored in self:
            self.put(stored.key, None)

    def observe(self, body: bytes) -> None:
        """Take in the answer to a write of our own, ahead of the watch."""
        written = self._read(body)
        # If the watch has passed this version, the object may since have gone, and must not come back.
        if self.live and written and version_of(written) > self._position:
            self._advance(written)

    def doubt(self, key: str, version: str) -> None:
        """A write has found the object not to be in this version. Unless the watch soon says so too, all is listed."""
        self._relisting.doubt(key, version)

    async def _list(self) -> None:
        listed: dict[str, ObjectT | None] = {}
        async for page in self._client.pages(self._served):
            position = int(page.metadata.resource_version)
            for item in page.items:
                found = self._read(item)
                head = found or decode_stored(item, Object)
                known = self.get(head.key)
                if found:  # Holding on to what is known keeps a relist from doubling the memory.
                    listed[head.key] = known if known and found.metadata == known.metadata else found
                elif known and known.metadata.uid == head.metadata.uid:
                    listed[head.key] = None

        # Nothing is awaited from here on, so nobody acts on half a list.
        rewound = position < self._position  # as when etcd is restored from a backup
        for stored in self:
            if stored.key not in listed and (rewound or version_of(stored) <= position):
                self.put(stored.key, None)
        for key, found in listed.items():
            if found and rewound:
                self.put(key, found)
            elif found:
                self._advance(found)
        self._position, self.failure = position, None
        self._announce()

    def _announce(self) -> None:
        if not (self.live and self._announced):
            self.live = self._announced = True
            for notify in self.on_live:
                notify()

    async def _watch(self) -> None:
        async with aclosing(self._client.watch(self._served, self._position, random.randint(*WATCH_SECONDS))) as stream:
            async for change in stream:
                self._take(change)

    def _take(self, change: Change) -> None:
        if change.type in ("ADDED", "MODIFIED") and (changed := self._read(change.object)):
            self._advance(changed)
            self._position = version_of(changed)
            return
        head = decode_stored(change.object, Object)
        self._position = version_of(head)
        if change.type == "DELETED" and (known := self.get(head.key)) and version_of(known) <= self._position:
            self.put(head.key, None)

    def _advance(self, new: ObjectT) -> None:
        key = new.key
        known = self.get(key)
        if known is None or version_of(new) > version_of(known):
            self.put(key, new)

    def _read(self, body: bytes | msgspec.Raw) -> ObjectT | None:
        """None for a malformed object. Its last good version stays, so a Workload does not lose its quota over it."""
        try:
            return decode_stored(body, self.resource.model)
        except msgspec.DecodeError as error:
            key = decode_stored(body, Object).key
            log.warning("Ignoring this version of %s %s: %s", self.resource.kind, key, error)
            return None


def _needs_a_list(error: Exception) -> bool:
    """Whether to watch again from the same version could fail in the same way for ever."""
    if isinstance(error, WatchError):  # A compaction right at the next change gives 500, not 410.
        return error.status != 429
    if isinstance(error, ApiError) and error.status in (403, 404, 410):  # Only a list sets `failure`.
        return True
    return "Too large resource version" in str(error) or isinstance(error, ValueError)
