"""One round in one tree: the head of every queue is tried against the same state, and then they are served in order."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from roadstead.scheduling.assignment import Assigner, Assignment
from roadstead.scheduling.backfill import promise_before
from roadstead.scheduling.classical import Borrowers
from roadstead.scheduling.decisions import Admit, Preempt
from roadstead.scheduling.demand import Footprint, Pool, Reservation, Usage
from roadstead.scheduling.obstacles import AwaitingVictims, Obstacle, Outranked, Promised
from roadstead.scheduling.queue import Holder, Queue, without
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.tree import CONTEST, PATIENCE, Claim, Tree
from roadstead.scheduling.turns import Bid, classical_order, fair_order
from roadstead.scheduling.waitlist import FROM_THE_TOP, Rank, Waiter, rank_of

MAX_REPEATS = 2
"""How often one Workload may evict another while none comes or goes. After that the victim is immune to it."""


class Round:
    """While a round lasts, the tree shows the future: preemptors are booked in and their victims are taken out."""

    def __init__(self, tree: Tree, rules: Rules, now: float, serials: Iterator[int]) -> None:
        self.tree = tree
        self.now = now
        self.decisions: list[Admit | Preempt] = []
        self.seated: list[Holder] = []
        self.settled = True  # whether another round would be in vain
        self._rules = rules
        self._serials = serials
        self._old_claims, tree.claims = tree.claims, {}
        self._firm = [claim for claim in self._old_claims.values() if claim.firm]
        self._bookings: list[tuple[Queue, Usage, Footprint]] = []
        self._leaving: list[Holder] = []

    def play(self) -> None:
        first, last = self._turns()
        in_order = fair_order if self._rules.fair_strategies else classical_order
        borrowers = Borrowers()
        for bid in in_order([self._bid(queue, waiter, borrowers) for queue, waiter in first]):
            if self._serve(bid):
                continue
            bid.queue.preemption_skips += bool(bid.assignment.victims)
            if self._firm:
                last.append((bid.queue, bid.waiter))
            else:
                self._wait(bid, outranked=True, may_park=False)
        # These get what the claims leave over. If that is too little, they are parked until a claim ends.
        for queue, waiter in sorted(last, key=lambda turn: self._rank(*turn)):
            if not self._serve(bid := self._bid(queue, waiter, Borrowers())):
                self._wait(bid, outranked=True, may_park=True)

        self._show_future(False)
        for key, claim in self._old_claims.items():
            if key not in self.tree.claims:
                claim.queue.waitlist.step_back(claim.waiter)
                if claim.firm and key not in self.tree.lapsed:
                    self.tree.wake_wanted = True
                    if claim.waiter.batch:
                        self.tree.lapsed.add(key)

    def _turns(self) -> tuple[list[tuple[Queue, Waiter]], list[tuple[Queue, Waiter]]]:
        """Who is tried in this round: those who compete, and those who must not get in the way of a firm claim."""
        first: list[tuple[Queue, Waiter]] = []
        last: list[tuple[Queue, Waiter]] = []
        displaced = {key for claim in self._firm for key in claim.displaced}
        for queue in self.tree.lively:
            aside = queue.waitlist.aside
            first += [(queue, waiter) for waiter in aside.values()]
            if head := queue.waitlist.head():
                (last if aside or head.request.key in displaced else first).append((queue, head))
        return first, last

    def _bid(self, queue: Queue, waiter: Waiter, borrowers: Borrowers) -> Bid:
        key = waiter.request.key
        grudges = self.tree.grudges.get(key)
        spared = {victim for victim, times in grudges.items() if times >= MAX_REPEATS} if grudges else set()
        if replaced := _replaced(queue, waiter):
            spared.add(replaced.key)

        def immune(holder: Holder) -> bool:
            if sheltered := holder.sheltered_until > self.now:
                self._retry_by(holder.sheltered_until)
            return sheltered or holder.key in spared

        if queue.purse.exhausted:
            self._retry_by(queue.purse.renews_at)
        grown_from = replaced.reservation if replaced else None
        assigner = Assigner(waiter.request, queue, waiter.positions, self._rules, immune, grown_from, borrowers)
        assignment = assigner.best()
        claim = self._old_claims.get(key)
        # A Workload that has changed since is a new waiter, and the old assignment is not for it.
        if self._firm and not assignment.fits and claim and claim.waiter is waiter:
            assignment = _still_good(claim) or assignment
        return Bid(queue, waiter, assignment, self._rank(queue, waiter))

    def _rank(self, queue: Queue, waiter: Waiter) -> Rank:
        return rank_of(waiter.request, queue.policy.ageing, self.now) if queue.policy.ageing else waiter.rank

    def _retry_by(self, time: float) -> None:
        self.tree.retry_at = min(self.tree.retry_at, time)

    def _serve(self, bid: Bid) -> bool:
        """Act on a bid. False if it was workable when made, but one that was served earlier has spoilt it."""
        queue, assignment = bid.queue, bid.assignment
        if not assignment.workable:
            if assignment.complete and queue.spec.preemption.reclaim_within_cohort != "Any":
                # It could not be sure of getting back what others borrow now, so they must wait too.
                self._book(bid, _share_to_hold(bid))
            self._wait(bid, outranked=False, may_park=True)
            return True

        victims = [victim.holder for victim in assignment.victims]
        if not all(holder.counted for holder in victims):
            return False
        with without(victims):
            if not assignment.has_room(queue):
                return False
        if not victims and not self._fits_today(bid):
            return False
        if queue.policy.backfill and not self._may_pass(bid):
            assignment.obstacles = [Promised(queue.name)]
            self._wait(bid, outranked=False, may_park=True)
        elif victims:
            self._preempt(bid)
        elif self._rules.one_at_a_time and self.seated:
            self._book(bid, assignment.usage)
        else:
            self._admit(bid)
        return True

    def _may_pass(self, bid: Bid) -> bool:
        """Whether backfill lets it start. The bid may be handed to one of its batch that has a shorter time limit."""
        self._show_future(False)
        promise = promise_before(bid.waiter, bid.queue, self.tree.queues, self._rules)
        passer = promise.passer(bid, self.now) if promise else bid.waiter
        self._show_future(True)
        if not promise and not bid.assignment.victims:
            self.tree.promises_moved = True  # It was the head. The next one's promise may let others pass.
        bid.waiter = passer or bid.waiter
        return passer is not None

    def _fits_today(self, bid: Bid) -> bool:
        """Victims hold their quota until it is released, however much of it their preemptors leave over."""
        if not self._leaving:
            return True
        self._show_future(False)
        plan = bid.assignment.plan
        fits = bid.queue.has_room(bid.assignment.usage) and (plan is None or plan.still_fits())
        self._show_future(True)
        return fits

    def _show_future(self, shown: bool) -> None:
        for queue, usage, footprint in self._bookings:
            queue.charge(usage, 1 if shown else -1)
            queue.ground.charge(footprint, 1 if shown else -1)
        for holder in self._leaving:
            if shown:
                holder.take_out()
            else:
                holder.put_back()

    def _book(self, bid: Bid, usage: Usage) -> None:
        footprint = bid.assignment.plan.footprint if bid.assignment.plan else {}
        bid.queue.charge(usage)
        bid.queue.ground.charge(footprint)
        self._bookings.append((bid.queue, usage, footprint))

    def _move(self) -> None:
        self.tree.moves += 1
        self.settled = False

    def _admit(self, bid: Bid) -> None:
        request, pod_sets, plan = bid.waiter.request, bid.assignment.pod_sets, bid.assignment.plan
        usage: dict[Pool, int] = {}
        for pod_set in pod_sets:
            for resource, flavor in pod_set.flavors.items():
                pool = Pool(flavor, resource)
                usage[pool] = usage.get(pool, 0) + pod_set.amounts.get(resource, 0)
        bid.queue.waitlist.remove(request.key)
        reservation = Reservation(
            key=request.key,
            uid=request.uid,
            queue=request.queue,
            priority=request.priority,
            queued_at=request.queued_at,
            local_queue=request.local_queue,
            replaces=request.replaces,
            usage=usage,
            reserved_at=self.now,
            flavors={each.name: each.flavors for each in pod_sets},
            footprint=plan.footprint if plan else {},
            deadline=math.inf if bid.queue.spec.check_rules else self.now + request.time_limit,
        )
        holder = Holder(bid.queue, reservation, (self.now, next(self._serials)))
        holder.seat(_replaced(bid.queue, bid.waiter))
        self.seated.append(holder)
        contested = self.now < self.tree.contested_until
        self.decisions.append(Admit(request, tuple(pod_sets), plan.layouts if plan else {}, contested))
        self._move()

    def _preempt(self, bid: Bid) -> None:
        queue, waiter, victims = bid.queue, bid.waiter, bid.assignment.victims
        key = waiter.request.key
        old = self._old_claims.get(key)
        grudges = self.tree.grudges.setdefault(key, Counter())
        firm_at = self.now + PATIENCE
        for holder, ground in victims:
            if holder.evicted_at is None:
                holder.evicted_at = self.now
                grudges[holder.key] += 1
                self.tree.contested_until = self.now + CONTEST
                self.decisions.append(Preempt(holder.reservation, waiter.request, ground))
                # Only a new eviction restarts the scans: while it merely waits, they could lead back here for ever.
                waiter.positions = FROM_THE_TOP
                self._move()
            firm_at = min(firm_at, holder.evicted_at + PATIENCE)
            holder.take_out()
            self._leaving.append(holder)
        self._book(bid, bid.assignment.usage)

        displaced = frozenset(victim.holder.key for victim in victims) | (old.displaced if old else frozenset())
        was_firm = old is not None and old.firm
        firm = was_firm or firm_at <= self.now or any(grudges[victim] > 1 for victim in displaced)
        self.tree.claims[key] = Claim(queue, waiter, bid.assignment, displaced, firm_at, firm)
        if firm and not was_firm and key not in self.tree.lapsed:
            self._move()
        if not queue.strict or queue.policy.ageing:  # With ageing, its victims could come back ahead of it.
            queue.waitlist.favourite = waiter
        if firm and not queue.strict:
            queue.waitlist.step_aside(waiter)
        self._explain(waiter, (*bid.assignment.obstacles, AwaitingVictims(len(displaced))))

    def _wait(self, bid: Bid, *, outranked: bool, may_park: bool) -> None:
        """Let the waiter's flavor scans go on from where they stopped; once they have nothing new to try, park it."""
        waiter, assignment = bid.waiter, bid.assignment
        sighted = (*(waiter.sighted if waiter.positions else ()), *assignment.obstacles, *[Outranked()] * outranked)
        waiter.sighted = tuple(dict.fromkeys(sighted))

        tried = self.tree.tried.setdefault(waiter.request.key, {})
        tried[frozenset(waiter.positions.items())] = self.tree.moves
        # The scans of several pod sets or resource groups can stay out of step for ever.
        going_round = frozenset(assignment.positions.items()) in tried
        waiter.positions = FROM_THE_TOP if going_round and frozenset() not in tried else assignment.positions
        if tried.get(frozenset(waiter.positions.items())) != self.tree.moves:
            self.settled = False

        if assignment.positions and not (going_round and frozenset() in tried):
            return
        if may_park and not bid.queue.strict:
            if waiter.obstacles:
                self.tree.unexplained[waiter.request.key] = None
            waiter.obstacles = waiter.sighted
            self.tree.unexplained |= dict.fromkeys(bid.queue.waitlist.park(waiter))
            self._move()
        else:
            self._explain(waiter, waiter.sighted)

    def _explain(self, waiter: Waiter, obstacles: tuple[Obstacle, ...]) -> None:
        if waiter.obstacles != obstacles:
            waiter.obstacles = obstacles
            self.tree.unexplained[waiter.request.key] = None


def _replaced(queue: Queue, waiter: Waiter) -> Holder | None:
    return queue.holder(waiter.request.replaces) if waiter.request.replaces else None


def _still_good(claim: Claim) -> Assignment | None:
    """The claim's own assignment, if its victims still suffice: choosing afresh could stop others for nothing."""
    victims = [victim for victim in claim.assignment.victims if victim.holder.counted]
    with without([victim.holder for victim in victims]):
        if not claim.assignment.has_room(claim.queue):
            return None
    return replace(claim.assignment, victims=victims, contested=claim.assignment.contested if victims else set())


def _share_to_hold(bid: Bid) -> Usage:
    """The part of a blocked request that its queue is entitled to."""
    share = {}
    for pool, amount in bid.assignment.usage.items():
        account = bid.queue.account(pool)
        if not bid.assignment.borrowing_level:
            amount = min(amount, account.total - account.used)
        elif account.borrowing_limit is not None:
            amount = min(amount, account.total + account.borrowing_limit - account.used)
        share[pool] = max(0, amount)
    return share
