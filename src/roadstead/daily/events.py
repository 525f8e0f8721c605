"""Events, as their readers need them."""

from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec import field

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model


class _Subject(Model):
    uid: str = ""


class Event(Object):
    involved_object: _Subject = field(default_factory=_Subject)
    type: str = ""
    reason: str = ""
    message: str = ""
    count: int = 1
    last_timestamp: datetime | None = None

    @property
    def time(self) -> datetime:
        return self.last_timestamp or self.metadata.creation_timestamp or datetime.fromtimestamp(0, UTC)


EVENTS = Resource("", "v1", "Event", "events", Event)


def in_order(events: Iterable[Event]) -> list[Event]:
    """Their times are whole seconds, but a name ends in the nanosecond of its first occurrence."""
    return sorted(events, key=lambda each: (each.time, each.count > 1, each.metadata.name.rpartition(".")[2]))
