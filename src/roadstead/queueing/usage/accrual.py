"""From stays on quota to totals. A record is added to only beyond its own watermark, so nothing counts twice."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from roadstead.api.own.policy import period_around
from roadstead.api.own.usage import date_of

FOR_EVER = 2**62

Totals: TypeAlias = Counter[tuple[str, str, str]]
"""By date, namespace and resource."""


@dataclass(eq=False, slots=True)
class Stay:
    """A time, in whole seconds, for which one Workload holds the same amounts."""

    namespace: str
    amounts: Mapping[str, int]
    start: int
    end: int = FOR_EVER


def unrecorded(stays: Iterable[Stay], through: Callable[[int], int], until: int) -> dict[int, Totals]:
    """By the start of each month, what is yet to be added to it. `through` gives the watermark of such a month."""
    months: dict[int, Totals] = {}
    for stay in stays:
        for month, start, end in _pieces(stay, through, until):
            totals = months.setdefault(month, Counter())
            while start < end:
                stop = min(end, (start // 86400 + 1) * 86400)
                for resource, amount in stay.amounts.items():
                    totals[date_of(start), stay.namespace, resource] += amount * (stop - start)
                start = stop
    return months


def recorded(stay: Stay, through: Callable[[int], int]) -> bool:
    return stay.end != FOR_EVER and not any(_pieces(stay, through, stay.end))


def _pieces(stay: Stay, through: Callable[[int], int], until: int) -> Iterator[tuple[int, int, int]]:
    start, end = stay.start, min(stay.end, until)
    while start < end:
        month, next_month = map(int, period_around("month", start))
        if (since := max(start, through(month))) < min(end, next_month):
            yield month, since, min(end, next_month)
        start = next_month
