"""Backfill: the first Workload that is blocked is promised a time, and others pass it only if that promise holds.

The time comes from enforced limits alone, and is worked out anew whenever someone wants to pass.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from roadstead.scheduling.assignment import without_preempting
from roadstead.scheduling.queue import Holder, Queue, without
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.turns import Bid
from roadstead.scheduling.waitlist import Waiter


class Promise(NamedTuple):
    head: Waiter
    at: float
    """Infinite if the head waits for a Workload without a time limit."""
    leaving: list[Holder]
    """Those that will be gone by then."""
    fits: Callable[[], bool]

    def passer(self, bid: Bid, now: float) -> Waiter | None:
        """Who may start now with the bid's assignment: its own waiter, another of the same batch, or nobody."""
        queue, assignment = bid.queue, bid.assignment
        if assignment.victims or self.at == math.inf:
            return None
        window = -math.inf if queue.spec.check_rules else self.at - now  # No limit runs while checks are awaited.
        if bid.waiter.request.time_limit <= window:
            return bid.waiter
        with without(self.leaving), queue.taken(assignment.usage, assignment.plan.footprint if assignment.plan else {}):
            if self.fits():
                return bid.waiter
        return queue.waitlist.first_within(bid.waiter, window)


def promise_before(waiter: Waiter, queue: Queue, tree: Iterable[Queue], rules: Rules) -> Promise | None:
    """To the first of those ahead that could ever start. One that could not must not hold up the others."""

    def fits(head: Waiter) -> bool:
        return without_preempting(head.request, queue, rules).fits

    ahead = queue.waitlist.ahead_of(waiter)
    line = sorted((holder for each in tree for holder in each.all_holders()), key=_deadline) if ahead else []
    for head in ahead:
        guess = bisect_right(line, queue.promised_at, key=_deadline)
        if (needed := _departures_needed(line, partial(fits, head), guess)) is not None:
            at = queue.promised_at = _deadline(line[needed - 1]) if needed else -math.inf
            return Promise(head, at, line[: bisect_right(line, at, key=_deadline)], partial(fits, head))
    return None


def _deadline(holder: Holder) -> float:
    return holder.reservation.deadline


def _departures_needed(line: list[Holder], fits: Callable[[], bool], guess: int) -> int | None:
    """How many from the front of `line` must go. The guess only saves time, and is most often right."""
    out = 0

    def leave_out(count: int) -> None:
        nonlocal out
        for holder in line[out:count]:
            holder.take_out()
        for holder in line[count:out]:
            holder.put_back()
        out = count

    def enough(count: int) -> bool:
        leave_out(count)
        return fits()

    try:
        low, high = 0, guess
        while not enough(high):
            if high == len(line):
                return None
            low, high = high + 1, min(2 * high + 1, len(line))
        if high == guess and guess and not enough(guess - 1):
            return guess
        return low + bisect_left(range(low, high), True, key=enough)
    finally:
        leave_out(0)
