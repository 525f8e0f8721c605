"""Events that wait to be sent. One that repeats raises the count of the first."""

import logging
import time
from collections import OrderedDict
from dataclasses import dataclass
from datetime import UTC, datetime

from roadstead.api.meta import Object, Resource
from roadstead.errors import RoadsteadError
from roadstead.kube.client import FIELD_MANAGER, ApiError, Client, path_of, typed
from roadstead.kube.effects import Event

log = logging.getLogger(__name__)

EVENTS = Resource("", "v1", "Event", "events", Object)
MAX_WAITING = 100_000
REMEMBERED = 4096


@dataclass(slots=True)
class _Series:
    first: int  # nanoseconds since the epoch
    last: int
    waiting_since: float
    count: int = 1
    stored: bool = False


class EventLog:
    def __init__(self, client: Client) -> None:
        self.dropped = 0
        self._client = client
        self._waiting: OrderedDict[Event, _Series] = OrderedDict()
        self._sent: OrderedDict[Event, _Series] = OrderedDict()
        self._latest = 0

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def record(self, event: Event) -> None:
        now = self._latest = max(time.time_ns(), self._latest + 1)  # It names the Event, and clocks can be coarse.
        if series := self._sent.pop(event, None):
            series.waiting_since = time.monotonic()
        if series := series or self._waiting.get(event):
            series.count, series.last = series.count + 1, now
        self._waiting[event] = series or _Series(now, now, time.monotonic())
        if len(self._waiting) > MAX_WAITING:
            self._waiting.popitem(last=False)
            self._drop(f"More than {MAX_WAITING} Events wait to be sent, so the oldest are dropped.")

    def _drop(self, why: str) -> None:
        log.log(logging.DEBUG if self.dropped % MAX_WAITING else logging.WARNING, "%s", why)
        self.dropped += 1

    def longest_wait(self) -> float | None:
        """Seconds, or None if no Event waits."""
        series = next(iter(self._waiting.values()), None)
        return time.monotonic() - series.waiting_since if series else None

    async def send_one(self) -> None:
        """Raises `RoadsteadError` if the Event has been put back to be tried again."""
        if not self._waiting:
            return
        event, series = self._waiting.popitem(last=False)
        self._sent[event] = series
        if len(self._sent) > REMEMBERED:
            self._sent.popitem(last=False)
        try:
            await self._send(event, series)
        except RoadsteadError as error:
            status = error.status if isinstance(error, ApiError) else 0
            if status == 409 or (status == 404 and series.stored):  # It had landed after all, or has expired since.
                series.stored = status == 409
            elif 400 <= status < 500 and status not in (401, 429):
                if status != 404 and "is being terminated" not in str(error):  # Or it would go with its namespace.
                    self._drop(f"An Event about {event.kind} {event.name} was refused: {error}")
                return
            self._waiting.setdefault(event, self._sent.pop(event, series))
            if status not in (404, 409):
                raise

    async def _send(self, event: Event, series: _Series) -> None:
        namespace, name = event.namespace or "default", f"{event.name[:230].rstrip('.-')}.{series.first:x}"
        latest = {"count": series.count, "lastTimestamp": _stamp(series.last)}
        if series.stored:
            await self._client.request(
                "PATCH", path_of(EVENTS, namespace, name), latest, content_type="merge-patch+json"
            )
            return
        about = {"apiVersion": event.api_version, "kind": event.kind, "name": event.name, "uid": event.uid}
        manifest = {
            "metadata": {"name": name},
            "involvedObject": about | {"namespace": event.namespace},
            "type": event.type,
            "reason": event.reason,
            "message": event.message,
            "source": {"component": FIELD_MANAGER},
            "reportingComponent": FIELD_MANAGER,
            "firstTimestamp": _stamp(series.first),
        }
        await self._client.request("POST", path_of(EVENTS, namespace), typed(EVENTS, manifest | latest))
        series.stored = True


def _stamp(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds // 10**9, UTC)
