"""The limits that a job's spec sets on how long it runs, and on how long it is kept afterwards."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from roadstead.kube.effects import Effect, Priority, Wake, delete
from roadstead.kube.owner import Visit

_MAX_DEADLINE = 100 * 365 * 24 * 3600


def deadline_after(start: datetime | None, seconds: int | None) -> datetime | None:
    """`seconds` may be any int64, which is more than a date can hold."""
    if start is None or seconds is None:
        return None
    return start + timedelta(seconds=min(max(seconds, 0), _MAX_DEADLINE))


def expire(visit: Visit[Any], end: datetime | None, ttl: int | None, *, foreground: bool = False) -> Iterator[Effect]:
    """Delete the job `ttl` seconds after its end."""
    if (at := deadline_after(end, ttl)) and not visit.owner.deleting:
        deletion = delete(visit.resource, visit.owner, Priority.STATUS, foreground=foreground)
        yield Wake(at) if visit.now < at else deletion
