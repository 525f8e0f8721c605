"""Classical preemption: take back what was lent, and let priority settle the rest."""

import heapq
import math
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from roadstead.scheduling.demand import Pool
from roadstead.scheduling.queue import Holder, Queue
from roadstead.scheduling.quota import Node
from roadstead.scheduling.victims import Ground, Need, Victim, precedence, take_until

_Branch: TypeAlias = tuple[Node, ...]
"""From a queue up to just below the ancestor that it shares with the preemptor."""


class _Tier(IntEnum):
    OWED = 0  # the preemptor's request fits its own branch's quota, so this one runs on what that branch lent
    FELLOW_BORROWER = 1
    OWN_QUEUE = 2


class _Candidate(NamedTuple):
    holder: Holder
    tier: _Tier
    ground: Ground
    branch: _Branch


class Borrowers:
    """Who runs on borrowed quota, in the order in which they go. It serves all searches until the tree changes."""

    def __init__(self) -> None:
        self._lines: dict[tuple[Node, frozenset[Pool], float], list[tuple[Holder, _Branch]]] = {}

    def under(self, cohort: Node, contested: frozenset[Pool], below_priority: float) -> list[tuple[Holder, _Branch]]:
        key = cohort, contested, below_priority
        if key not in self._lines:
            found = (
                (holder, branch)
                for child in cohort.children
                for queue, branch in _borrowing(child, contested, ())
                for priority, peers in queue.holders.items()
                if priority < below_priority
                for holder in peers.values()
                if holder.counted and not contested.isdisjoint(holder.usage)
            )
            self._lines[key] = sorted(found, key=lambda each: (each[0].evicted_at is None, precedence(each[0])))
        return self._lines[key]


def _borrowing(node: Node, contested: frozenset[Pool], above: _Branch) -> Iterator[tuple[Queue, _Branch]]:
    """The active queues under `node` that borrow a contested pool at every level up to it."""
    if node.borrows(contested):
        branch = (node, *above)
        if isinstance(node, Queue) and not node.inactive:
            yield node, branch
        for child in node.children:
            yield from _borrowing(child, contested, branch)


class _Level(NamedTuple):
    """The preemptor's queue or one of its cohorts, and the borrowers under that one's parent."""

    home: Node
    tier: _Tier
    line: list[tuple[Holder, _Branch]]

    def candidates(self, need: Need, may_borrow: bool) -> Iterator[_Candidate]:
        owed = self.tier is _Tier.OWED
        if may_borrow and not owed and need.queue.spec.preemption.borrow_within_cohort.policy == "Never":
            return
        for holder, branch in self.line:
            if branch[-1] is self.home or need.immune(holder):
                continue
            if not owed and _yields_to_a_borrower(need, holder):
                yield _Candidate(holder, self.tier, "InCohortReclaimWhileBorrowing", branch)
            elif owed or not may_borrow:
                yield _Candidate(holder, self.tier, "InCohortReclamation", branch)


def classical_victims(need: Need, borrowers: Borrowers) -> list[Victim]:
    own = [_Candidate(holder, _Tier.OWN_QUEUE, "InClusterQueue", ()) for holder in need.candidates(need.queue)]
    own.sort(key=_place)
    levels = list(_levels(need, borrowers))
    tiers = {level.tier for level in levels} | {each.tier for each in own}
    if not tiers:
        return []
    for may_borrow in (True,) if _must_borrow(need, own) else _attempts(need, tiers):
        lines = [level.candidates(need, may_borrow) for level in levels]
        if victims := _attempt(need, heapq.merge(*lines, own, key=_place), may_borrow):
            return victims
    return []


def _place(candidate: _Candidate) -> tuple[bool, _Tier, tuple[float, int, float, int, str]]:
    return candidate.holder.evicted_at is None, candidate.tier, precedence(candidate.holder)


def _must_borrow(need: Need, own: list[_Candidate]) -> bool:
    """Even with all its own candidates gone."""
    return not need.queue.covers(
        {pool: amount - sum(each.holder.usage.get(pool, 0) for each in own) for pool, amount in need.usage.items()}
    )


def _levels(need: Need, borrowers: Borrowers) -> Iterator[_Level]:
    """Those that have a candidate."""
    policy = need.queue.spec.preemption.reclaim_within_cohort
    owed, asked = False, need.usage
    for home in need.queue.path():
        if home.parent is None or policy == "Never":
            return
        owed = owed or home.covers(asked)
        asked = {pool: max(0, amount - home.account(pool).unused_kept) for pool, amount in asked.items()}
        line = borrowers.under(home.parent, need.contested, math.inf if policy == "Any" else need.request.priority)
        level = _Level(home, _Tier.OWED if owed else _Tier.FELLOW_BORROWER, line)
        if any(level.candidates(need, may_borrow=False)):
            yield level


def _yields_to_a_borrower(need: Need, holder: Holder) -> bool:
    rule = need.queue.spec.preemption.borrow_within_cohort
    priority = holder.reservation.priority
    return (
        rule.policy == "LowerPriority"
        and priority < need.request.priority
        and (rule.max_priority_threshold is None or priority <= rule.max_priority_threshold)
    )


def _attempts(need: Need, tiers: set[_Tier]) -> tuple[bool, ...]:
    """For each attempt in turn, whether the preemptor may end up borrowing."""
    if tiers == {_Tier.OWN_QUEUE}:
        return (True,)
    if need.queue.spec.preemption.borrow_within_cohort.policy == "Never":
        if not all(need.queue.account(pool).covers(1) for pool in need.contested):
            return (True,)
        if _Tier.OWED not in tiers:
            return False, True
    return True, False


def _attempt(need: Need, candidates: Iterable[_Candidate], may_borrow: bool) -> list[Victim]:
    def offers() -> Iterator[Victim]:
        for holder, _, ground, branch in candidates:
            if all(node.borrows(need.contested) for node in branch):
                yield Victim(holder, ground)

    def fits() -> bool:
        return (may_borrow or need.queue.covers(need.usage)) and need.fits()

    return take_until(fits, offers())
