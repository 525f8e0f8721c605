"""One connection to a worker, and the copies that are seen through it. Nothing seen outlasts the connection."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from roadstead.api.kueue.names import ORIGIN_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object, object_key
from roadstead.api.whole import Document
from roadstead.kube.cache import Cache
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.kube.informer import Informer
from roadstead.kube.writer import Writer
from roadstead.queueing.dispatch.carriers import Carrier
from roadstead.queueing.dispatch.voyages import VOYAGE_ANNOTATION

ANSWER_SECONDS = 10
LISTING_SECONDS = 120
RECHECK_SECONDS = 30
"""How soon to try a kind again that the worker does not serve, or does not let us list."""


class Holding(NamedTuple):
    """All that a worker has for one of the manager's Workloads."""

    workload: Workload | None
    cargo: list[tuple[Carrier, Document]]


class Lack(NamedTuple):
    why: str
    since: datetime


@dataclass(eq=False)
class _Watch:
    informer: Informer[Any]
    task: asyncio.Task[None] | None = None
    lack: Lack | None = None
    due: float = 0


class Link:
    def __init__(
        self,
        name: str,
        client: Client,
        origin: str,
        carriers: Sequence[Carrier],
        may_write: Callable[[], bool],
        workers: Collection[str],
    ) -> None:
        """`workers` has the names of all, at any time."""
        self.name = name
        self.origin = origin
        self.on_change: list[Callable[[str], None]] = []
        """Called with the key of the manager's Workload."""
        self.refusals: dict[str, str] = {}
        """By that key, why the worker would not take the latest copy."""
        self._client = client
        self._workers = workers
        cache, ours = Cache(client), f"{ORIGIN_LABEL}={origin}"  # It is not run: we need no right to the CRDs.
        self.writer = Writer(client, cache, may_write)
        self.workloads = cache.informer(WORKLOADS.where(labels=ours))
        self.copies = {each: cache.informer(each.resource.where(labels=ours)) for each in carriers}
        self._sent_with = {each: self.copies[each].index(partial(_workload_keys, each)) for each in carriers}
        informers: list[Informer[Any]] = [self.workloads, *self.copies.values()]
        self._watches = {each: _Watch(each) for each in informers}
        self.workloads.on_change(lambda key, *_: self.tell(key))
        for carrier, copies in self.copies.items():
            copies.on_change(partial(self._copy_changed, carrier))

    def tell(self, key: str) -> None:
        for notify in self.on_change:
            notify(key)

    def _copy_changed(self, carrier: Carrier, _: str, old: Document | None, new: Document | None) -> None:
        for key in {key for each in (old, new) if each for key in _workload_keys(carrier, each)}:
            self.tell(key)

    def keys(self) -> set[str]:
        sent = (key for carrier, copies in self.copies.items() for c in copies for key in _workload_keys(carrier, c))
        return {*(each.key for each in self.workloads), *sent}

    @property
    def empty(self) -> bool:
        return all(self.holding(key) == Holding(None, []) for key in self.keys())

    def holding(self, key: str) -> Holding:
        workload = self.workloads.get(key)
        cargo = [
            (carrier, each) for carrier, index in self._sent_with.items() for each in index[key] if self._own(each)
        ]
        return Holding(workload if workload and self._own(workload) else None, cargo)

    def _own(self, copy: Object) -> bool:
        """Were one cluster registered under two names, each would otherwise remove the other's copies."""
        worker = copy.metadata.annotations.get(VOYAGE_ANNOTATION, "").partition("/")[0]
        return worker == self.name or worker not in self._workers

    def lack(self, carrier: Carrier) -> Lack | None:
        """Why the copies of this kind cannot be seen."""
        return self._watches[self.copies[carrier]].lack

    async def open(self, tasks: asyncio.TaskGroup) -> None:
        """Return once every kind is listed, or known to be lacking. Raises `RequestError` or `TimeoutError`."""
        await self.check(tasks)
        async with asyncio.timeout(LISTING_SECONDS):
            while not all(each.informer.live or each.lack for each in self._watches.values()):
                await asyncio.sleep(0.02)
                self._tend(tasks)

    async def check(self, tasks: asyncio.TaskGroup) -> bool:
        """Raises `RequestError` unless the worker answers. Returns whether it serves other kinds than before."""
        query = {"limit": "1", "fieldSelector": "metadata.name=probe"}  # It names one, so nothing is searched.
        try:
            await self._client.request("GET", path_of(WORKLOADS, "default"), query=query, timeout=ANSWER_SECONDS)
        except ApiError as error:
            if error.status != 429:
                raise
        return self._tend(tasks)

    def _tend(self, tasks: asyncio.TaskGroup) -> bool:
        changed = False
        for watch in self._watches.values():
            informer, failure = watch.informer, watch.informer.failure
            if isinstance(failure, ApiError) and failure.status in (403, 404) and watch.task:
                if informer is self.workloads:
                    raise failure
                why = "does not serve" if failure.status == 404 else "does not let the manager list"
                changed |= watch.lack is None
                watch.lack = watch.lack or Lack(f"{why} {informer.resource.qualified_name}", datetime.now(UTC))
                watch.task.cancel()
                watch.task, watch.due = None, time.monotonic() + RECHECK_SECONDS
                informer.clear()
            elif watch.task is None and time.monotonic() >= watch.due:
                watch.task = tasks.create_task(informer.run())
            elif watch.lack and informer.live:
                watch.lack, changed = None, True
        return changed


def _workload_keys(carrier: Carrier, copy: Document) -> list[str]:
    """What a copy makes may inherit its labels, but has an owner."""
    name = "" if copy.metadata.controller else carrier.workload_of(copy)
    return [object_key(copy.metadata.namespace, name)] if name else []
