"""Answers that cost the cluster something, kept for a while and renewed behind the pages' backs."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from roadstead.errors import RoadsteadError

T = TypeVar("T")

REST = 10
"""Between two askings lies this many times what the first took, which bounds what an open page costs the operator."""
MAX_AGE = 30
PATIENCE = 0.25
"""After this long, a page goes out with the earlier answer, or none."""
MAX_KEPT = 200


@dataclass
class _Entry:
    value: Any = None
    revision: int = -1
    stale_at: float = -math.inf
    rest_until: float = -math.inf
    task: asyncio.Task[None] | None = None


class Recent:
    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}

    async def get(self, key: Hashable, revision: int, ask: Callable[[], Awaitable[T]]) -> T | RoadsteadError | None:
        """It is asked again once `revision` has moved on."""
        entry = self._entries[key] = self._entries.pop(key, _Entry())
        if len(self._entries) > MAX_KEPT:
            del self._entries[next(iter(self._entries))]
        now = time.monotonic()
        if (revision != entry.revision or now > entry.stale_at) and now > entry.rest_until:
            entry.revision, entry.rest_until = revision, math.inf
            entry.task = asyncio.create_task(_renew(entry, ask))
            await asyncio.wait([entry.task], timeout=PATIENCE)
        value: T | RoadsteadError | None = entry.value
        return value


async def _renew(entry: _Entry, ask: Callable[[], Awaitable[object]]) -> None:
    began = time.monotonic()
    try:
        entry.value = await ask()
    except RoadsteadError as error:
        entry.value = error
    finally:
        now = time.monotonic()
        entry.rest_until, entry.stale_at = now + min(REST * (now - began), MAX_AGE), now + MAX_AGE
