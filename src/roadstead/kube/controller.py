"""Runs a reconciler for each key that needs it, and carries out what it yields."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from roadstead.kube.client import ApiError
from roadstead.kube.effects import Effect, Event, Wake, Write
from roadstead.kube.workqueue import WorkQueue
from roadstead.kube.writer import Writer

log = logging.getLogger(__name__)

SLICE = 0.005
"""Seconds of reconciling before webhooks, watches and writes get their turn."""

RETELL = 1800.0
"""Seconds after which an Event that still holds is recorded again. The API server drops one after an hour."""

Reconciler = Callable[[str, datetime], Iterable[Effect]]
"""Given a key and the time, yields all that is still to do for it. Each run replaces what the last one asked for."""


class Controller:
    def __init__(
        self,
        name: str,
        reconcile: Reconciler,
        writer: Writer,
        on_refused: Callable[[str, Write, ApiError], None] | None = None,
    ) -> None:
        self._name = name
        self._reconcile = reconcile
        self._writer = writer
        self._on_refused = on_refused
        self._queue = WorkQueue()
        self._said: dict[str, dict[Event, float]] = {}  # the Events of a key's latest run, and when each is due again
        self._to_land: dict[str, int] = {}  # how many writes of its latest run a failing key still waits for

    def add(self, key: str, after: float = 0) -> None:
        if not self._writer.idle:
            self._queue.add(key, after)

    def retract(self, key: str) -> None:
        """Send nothing more for `key` until it has been reconciled again."""
        self._writer.submit(self, key, ())
        self.add(key)

    async def run(self) -> None:
        rest_at = 0.0
        while True:
            self._visit(await self._queue.get())
            if time.monotonic() > rest_at:
                await asyncio.sleep(0)
                rest_at = time.monotonic() + SLICE

    def _visit(self, key: str) -> None:
        now = datetime.now(UTC)
        try:
            effects = list(self._reconcile(key, now))
        except Exception:
            log.exception("The %s controller failed on %s, and will try it again", self._name, key)
            self._writer.submit(self, key, ())
            self._queue.retry(key)
            return

        writes = [each for each in effects if isinstance(each, Write)]
        self._writer.submit(self, key, writes)
        if not writes:
            self._recovered(key)
        elif self._queue.failing(key):
            self._to_land[key] = len(writes)
        said = self._said.pop(key, {})
        for effect in effects:
            if isinstance(effect, Wake):
                self.add(key, max((effect.at - now).total_seconds(), 0.001))
            elif isinstance(effect, Event):
                self._tell(key, effect, said.get(effect, 0))

    def _tell(self, key: str, event: Event, due: float) -> None:
        clock = time.monotonic()
        if clock >= due:
            self._writer.record(event)
            due = clock + RETELL
        self._said.setdefault(key, {})[event] = due
        self.add(key, due - clock)

    def _recovered(self, key: str) -> None:
        self._to_land.pop(key, None)
        self._queue.forget(key)

    # What the writer reports.

    def landed(self, subject: str) -> None:
        # A write that lands each time must not end the backoff of another that fails each time.
        if subject in self._to_land:
            self._to_land[subject] -= 1
            if not self._to_land[subject]:
                self._recovered(subject)

    def outdated(self, subject: str) -> None:
        self.add(subject)

    def absent(self, subject: str) -> None:
        self._queue.resume(subject)  # Not at once, or creations that fail in turns would end each other's backoff.

    def failed(self, subject: str, write: Write, refusal: ApiError | None) -> None:
        self._queue.retry(subject)
        if refusal and self._on_refused:
            try:
                self._on_refused(subject, write, refusal)
            except Exception:
                log.exception("The %s controller failed on a refusal for %s", self._name, subject)
