"""Work that a reconciler needs done outside the API server. It says which it wants, and reads what they have found.

Each errand is a task of its own, so one that hangs delays no other. One that fails starts again, with backoff.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from roadstead.errors import RoadsteadError
from roadstead.kube.client import Client

log = logging.getLogger(__name__)

FIRST_PAUSE, MAX_PAUSE = 0.5, 15.0

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Errand(Protocol[T_co]):
    """A hashable value. An equal one is the same errand."""

    def run(self, client: Client) -> AsyncIterator[T_co]: ...


@dataclass
class Finding(Generic[T]):
    """Empty until the first attempt has ended."""

    value: T | None = None
    problem: str = ""


class Ask(Protocol):
    def __call__(self, errand: Errand[T], /) -> Finding[T]: ...


class Errands:
    def __init__(self, client: Client, wake: Callable[[str], None]) -> None:
        """`wake` is given the key for which something new has been found."""
        self._client = client
        self._wake = wake
        self._running: dict[str, dict[Errand[Any], tuple[asyncio.Task[None], Finding[Any]]]] = {}

    @contextmanager
    def of(self, key: str) -> Iterator[Ask]:
        """Errands that are asked for in the block start, or go on. The key's others end."""
        running, wanted = self._running.setdefault(key, {}), set()

        def ask(errand: Errand[T], /) -> Finding[T]:
            wanted.add(errand)
            if errand not in running:
                finding = Finding[T]()
                running[errand] = asyncio.create_task(self._pursue(key, errand, finding)), finding
            return running[errand][1]

        try:
            yield ask
        finally:
            for errand in running.keys() - wanted:
                running.pop(errand)[0].cancel()
            if not running:
                del self._running[key]

    def end(self, key: str) -> None:
        with self.of(key):
            pass

    async def _pursue(self, key: str, errand: Errand[T], finding: Finding[T]) -> None:
        def note(value: T | None, problem: str) -> None:
            if (finding.value, finding.problem) != (value, problem):
                finding.value, finding.problem = value, problem
                self._wake(key)

        pause = FIRST_PAUSE
        while True:
            try:
                async for value in errand.run(self._client):
                    pause = FIRST_PAUSE
                    note(value, "")
                return
            except RoadsteadError as error:
                note(None, str(error).rstrip("."))
            except Exception as error:
                log.exception("An errand for %s failed, and will be tried again", key)
                note(None, repr(error))
            await asyncio.sleep(pause)
            pause = min(2 * pause, MAX_PAUSE)
