"""The objects of one collection as last seen, with indexes, and whom to tell when they change."""

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic

from roadstead.api.meta import Object, ObjectT

log = logging.getLogger(__name__)


def version_of(stored: Object) -> int:
    """Resource versions of one collection are ordered as integers."""
    return int(stored.metadata.resource_version)


class Index(Generic[ObjectT]):
    """`index[value]` lists the objects for which the index's function gave that value."""

    def __init__(self, values: Callable[[ObjectT], Iterable[Hashable]]) -> None:
        self._values = values
        self._entries: dict[Hashable, dict[str, ObjectT]] = {}
        self._filed: dict[str, tuple[Hashable, ...]] = {}

    def __getitem__(self, value: Hashable) -> list[ObjectT]:
        return list(self._entries.get(value, {}).values())

    def __contains__(self, value: Hashable) -> bool:
        return value in self._entries

    def update(self, key: str, new: ObjectT | None) -> None:
        try:
            values = tuple(self._values(new)) if new else ()
        except Exception:
            log.exception("Could not index %s", key)
            values = ()
        if values != (before := self._filed.get(key, ())):
            for value in set(before).difference(values):
                del self._entries[value][key]
                if not self._entries[value]:
                    del self._entries[value]
            if values:
                self._filed[key] = values
            else:
                del self._filed[key]
        if new:
            for value in values:
                self._entries.setdefault(value, {})[key] = new


class Store(Generic[ObjectT]):
    def __init__(self) -> None:
        self._objects: dict[str, ObjectT] = {}
        self._indexes: list[Index[ObjectT]] = []
        self._handlers: list[Callable[[str, ObjectT | None, ObjectT | None], None]] = []

    def get(self, key: str) -> ObjectT | None:
        return self._objects.get(key)

    @property
    def empty(self) -> bool:
        return not self._objects

    def __iter__(self) -> Iterator[ObjectT]:
        return iter(list(self._objects.values()))

    def index(self, values: Callable[[ObjectT], Iterable[Hashable]]) -> Index[ObjectT]:
        index = Index(values)
        for key, stored in self._objects.items():
            index.update(key, stored)
        self._indexes.append(index)
        return index

    def on_change(self, handler: Callable[[str, ObjectT | None, ObjectT | None], None]) -> None:
        """Call `handler(key, old, new)` after each change. One made anew is a deletion, then an addition."""
        self._handlers.append(handler)

    def put(self, key: str, new: ObjectT | None) -> None:
        old = self._objects.get(key)
        if old and new and old.metadata.uid != new.metadata.uid:
            self.put(key, None)
            old = None
        if new:
            self._objects[key] = new
        elif self._objects.pop(key, None) is None:
            return
        for index in self._indexes:
            index.update(key, new)
        for notify in self._handlers:
            try:
                notify(key, old, new)
            except Exception:
                log.exception("Could not take in the change to %s", key)
