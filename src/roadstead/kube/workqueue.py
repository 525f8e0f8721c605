"""Keys that are owed a look. A key is in the queue once, however often it is added."""

import asyncio
import random
from collections import OrderedDict

FIRST_BACKOFF = 0.02
MAX_BACKOFF = 30.0


class WorkQueue:
    def __init__(self) -> None:
        self._ready: OrderedDict[str, None] = OrderedDict()
        self._timers: dict[str, tuple[float, asyncio.TimerHandle]] = {}
        self._failures: dict[str, tuple[int, float]] = {}  # how many, and when the pause that is running ends
        self._filled = asyncio.Event()

    def add(self, key: str, after: float = 0) -> None:
        """Of several times given for one key, the earliest counts."""
        if key in self._ready:
            return
        if after <= 0:
            self._cancel(key)
            self._ready[key] = None
            self._filled.set()
            return
        loop = asyncio.get_running_loop()
        due = loop.time() + after
        if key not in self._timers or due < self._timers[key][0]:
            self._cancel(key)
            self._timers[key] = due, loop.call_later(after, self.add, key)

    def retry(self, key: str) -> float:
        """Add the key after a pause, which is returned, and doubles with each call until `forget`."""
        (failures, until), now = self._failures.get(key, (0, 0)), asyncio.get_running_loop().time()
        pause = min(FIRST_BACKOFF * (1 << min(failures, 16)), MAX_BACKOFF) * random.uniform(0.9, 1)
        self._failures[key] = failures + 1, until if until > now else now + pause
        self.add(key, pause)
        return pause

    def resume(self, key: str) -> None:
        """Add the key, but not before the end of a pause that `retry` has begun."""
        self.add(key, self._failures.get(key, (0, 0))[1] - asyncio.get_running_loop().time())

    def failing(self, key: str) -> bool:
        return key in self._failures

    def forget(self, key: str) -> None:
        self._failures.pop(key, None)

    async def get(self) -> str:
        while not self._ready:
            self._filled.clear()
            await self._filled.wait()
        return self._ready.popitem(last=False)[0]

    def _cancel(self, key: str) -> None:
        if timer := self._timers.pop(key, None):
            timer[1].cancel()
