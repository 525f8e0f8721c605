"""Which workers a Workload is offered to. No I/O, and the time is given."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from roadstead.api.kueue.configuration import ALL_AT_ONCE, INCREMENTAL, MultiKueue

ROUND = timedelta(minutes=5)


class Nomination(NamedTuple):
    workers: tuple[str, ...]
    grows_at: datetime | None = None


def nominate(
    settings: MultiKueue,
    listed: Sequence[str],
    usable: Collection[str],
    nominated: Sequence[str],
    since: datetime,
    now: datetime,
) -> Nomination:
    """`listed` is the order of preference, and the Workload has been ready to leave `since` then.

    A nominated worker that is not usable stays nominated, but takes up no place in a round.
    """
    if settings.dispatcher_name not in (ALL_AT_ONCE, INCREMENTAL):
        return Nomination(tuple(nominated))
    wanted, grows_at = [each for each in listed if each in usable], None
    if settings.dispatcher_name == INCREMENTAL:
        rounds = max(now - since, timedelta()) // ROUND + 1
        places = rounds * settings.incremental_dispatcher_config.step_size
        grows_at = since + rounds * ROUND if len(wanted) > places else None
        wanted = sorted(wanted, key=lambda each: each not in nominated)[:places]
    return Nomination(tuple(each for each in listed if each in wanted or each in nominated), grows_at)
