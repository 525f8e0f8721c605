"""The queues that share quota or nodes, and what is in motion among them. Trees are scheduled apart from each other."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from roadstead.scheduling.assignment import Assignment
from roadstead.scheduling.queue import Queue
from roadstead.scheduling.waitlist import Waiter

PATIENCE = 2.0
"""Seconds that a victim may take to stop before the others in its tree go on without it."""

CONTEST = 5.0
"""Seconds after a preemption in which admissions to its tree count as contested."""

GATHERING = 0.5
"""Seconds that a tree pauses after one victim's release, for those of the other victims that are still on time."""


@dataclass(frozen=True, slots=True)
class Claim:
    """A preemptor's hold on the quota that its victims are about to give back.

    At first a claim only takes its turn in every round, which is all that Kueue does. It becomes *firm* when a victim
    is slow, or has already slipped back in once. Then its victims and the rest of its queue are scheduled around it.
    """

    queue: Queue
    waiter: Waiter
    assignment: Assignment
    displaced: frozenset[str]  # its victims, released or not
    firm_at: float
    firm: bool


class Tree:
    def __init__(self, queues: list[Queue]) -> None:
        self.queues = queues
        self.budgeted = [each for each in queues if each.policy.budget]
        self.backfilling = [each for each in queues if each.policy.backfill]
        self.promises_moved = False
        # Only here can a try that must fail be left out. Among several queues it takes a turn, which bears on others.
        self._plain = len(queues) == 1 and queues[0].spec.preemption.within_cluster_queue == "Never"
        self.lively: dict[Queue, None] = {}  # an ordered set of the queues that may have someone to try
        self.claims: dict[str, Claim] = {}
        self.unexplained: dict[str, None] = {}
        # Who has evicted whom since a Workload last came or went. This is what ends a cycle of preemptions.
        self.grudges: dict[str, Counter[str]] = {}
        # For each waiter, the scan positions that it was tried at, and the value of `moves` at the time.
        self.tried: dict[str, dict[Hashable, int]] = {}
        self.moves = 0
        self.contested_until = 0.0
        # Those who have lost a firm claim since anything was last told. Claims on victims that are leaving anyway can
        # oust each other for ever, so a second gain or loss is no reason for more rounds.
        self.lapsed: set[str] = set()
        self.wake_wanted = False
        self.victim_released = False
        self.retry_at = math.inf  # when time alone removes something that is in a waiter's way
        self._wake_by: float | None = None
        self._resume_at: float | None = None

    def paused(self, now: float) -> bool:
        """Whether to wait for more releases, so that the outcome does not depend on which victim stopped first."""
        if self.victim_released and any(
            victim.holder.counted
            for claim in self.claims.values()
            if not claim.firm
            for victim in claim.assignment.victims
        ):
            if self._resume_at is None:
                self._resume_at = now + GATHERING
            if now < self._resume_at:
                return True
        self.victim_released, self._resume_at = False, None
        return False

    def wake_if_due(self, now: float, *, settled: bool) -> bool:
        """Wake the parked Workloads once the others have had their chance at the freed quota, or have had too long."""
        if not self.wake_wanted:
            return False
        if self._wake_by is None:
            self._wake_by = now + PATIENCE
        if now < self._wake_by and not (settled and all(claim.firm for claim in self.claims.values())):
            return False
        self.wake()
        return True

    def wake(self) -> None:
        self.wake_wanted, self._wake_by, self.retry_at = False, None, math.inf
        self.tried.clear()
        for queue in self.queues:
            if len(queue.waitlist) and not queue.inactive:
                self._wake(queue)

    def _wake(self, queue: Queue) -> None:
        queue.waitlist.wake(queue.still_short if self._plain else None)
        self.lively[queue] = None

    def begin_round(self, now: float) -> None:
        if self.retry_at <= now:
            self.wake()
        if self.promises_moved:  # Backfill goes down each line from its head, so it wakes at once.
            self.promises_moved = False
            for queue in (each for each in self.backfilling if len(each.waitlist) and not each.inactive):
                self._wake(queue)
        if self._plain and not self.queues[0].strict:
            self.queues[0].waitlist.pass_over(self.queues[0].still_short)
        for queue in self.budgeted:
            queue.purse.advance(queue.policy, now)
        for queue in list(self.lively):
            queue.preemption_skips = 0
            if queue.waitlist.dormant:
                del self.lively[queue]

    def end_round(self) -> None:
        for queue in self.budgeted:
            queue.purse.rate = queue.used()

    def next_due(self) -> float | None:
        if self._resume_at is not None:
            return self._resume_at
        due = self.retry_at if self._wake_by is None else min(self.retry_at, self._wake_by)
        for claim in self.claims.values():
            if not claim.firm:
                due = min(due, claim.firm_at)
        return due if due < math.inf else None
