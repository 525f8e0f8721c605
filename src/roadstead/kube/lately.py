"""A mapping that forgets."""

import time
from collections import OrderedDict
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Lately(Generic[K, V]):
    """Each entry lasts for `seconds` from when it was last noted."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: OrderedDict[K, tuple[V, float]] = OrderedDict()

    def note(self, key: K, value: V) -> None:
        now = time.monotonic()
        while self._entries and next(iter(self._entries.values()))[1] < now:
            self._entries.popitem(last=False)
        self._entries[key] = value, now + self._seconds
        self._entries.move_to_end(key)

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        return entry[0] if entry and time.monotonic() < entry[1] else None

    def forget(self, key: K) -> None:
        self._entries.pop(key, None)
