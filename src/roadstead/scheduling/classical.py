"""Classical preemption: take back what was lent, and let priority settle the rest."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from roadstead.scheduling.queue import Holder, Queue
from roadstead.scheduling.quota import Node
from roadstead.scheduling.victims import Ground, Need, Victim, take_until


class _Tier(IntEnum):
    OWED = 0  # the preemptor's request fits its own branch's quota, so this one runs on what that branch lent
    FELLOW_BORROWER = 1
    OWN_QUEUE = 2


class _Candidate(NamedTuple):
    holder: Holder
    tier: _Tier
    ground: Ground
    branch: tuple[Node, ...]  # from its queue up to just below the common ancestor


def classical_victims(need: Need) -> list[Victim]:
    candidates = [_Candidate(holder, _Tier.OWN_QUEUE, "InClusterQueue", ()) for holder in need.candidates(need.queue)]
    if need.queue.spec.preemption.reclaim_within_cohort != "Never":
        candidates += _foreign_candidates(need)
    if not candidates:
        return []
    candidates.sort(key=lambda each: (each.holder.evicted_at is None, each.tier, need.order(each.holder)))
    for may_borrow in _attempts(need, {each.tier for each in candidates}):
        if victims := _attempt(need, candidates, may_borrow):
            return victims
    return []


def _foreign_candidates(need: Need) -> Iterator[_Candidate]:
    owed = False
    asked = need.usage
    for home in need.queue.path():
        if home.parent is None:
            return
        owed = owed or home.covers(asked)
        asked = {pool: max(0, amount - home.account(pool).unused_kept) for pool, amount in asked.items()}
        for sibling in home.parent.children:
            if sibling is home:
                continue
            for queue, branch in _borrowers(need, sibling, ()):
                for holder in need.candidates(queue):
                    if owed:
                        yield _Candidate(holder, _Tier.OWED, "InCohortReclamation", branch)
                    elif _yields_to_a_borrower(need, holder):
                        yield _Candidate(holder, _Tier.FELLOW_BORROWER, "InCohortReclaimWhileBorrowing", branch)
                    else:
                        yield _Candidate(holder, _Tier.FELLOW_BORROWER, "InCohortReclamation", branch)


def _borrowers(need: Need, node: Node, above: tuple[Node, ...]) -> Iterator[tuple[Queue, tuple[Node, ...]]]:
    """The queues under `node` that borrow a contested pool at every level up to it."""
    if node.borrows(need.contested):
        branch = (node, *above)
        if isinstance(node, Queue):
            yield node, branch
        for child in node.children:
            yield from _borrowers(need, child, branch)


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


def _attempt(need: Need, candidates: list[_Candidate], may_borrow: bool) -> list[Victim]:
    def offers() -> Iterator[Victim]:
        for holder, tier, ground, branch in candidates:
            if may_borrow and tier is _Tier.FELLOW_BORROWER and ground == "InCohortReclamation":
                continue
            if all(node.borrows(need.contested) for node in branch):
                yield Victim(holder, ground)

    def fits() -> bool:
        return (may_borrow or need.queue.covers(need.usage)) and need.fits()

    return take_until(fits, offers())
