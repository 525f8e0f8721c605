"""What every way of choosing victims shares: who may be taken, in which order, and sparing those not needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from roadstead.scheduling.demand import Pool, Request, Usage
from roadstead.scheduling.queue import Holder, Queue

Ground: TypeAlias = Literal[
    "InClusterQueue", "InCohortReclamation", "InCohortReclaimWhileBorrowing", "InCohortFairSharing"
]


class Victim(NamedTuple):
    holder: Holder
    ground: Ground


@dataclass(slots=True)
class Need:
    """Room that a Workload wants made for it."""

    request: Request
    queue: Queue
    usage: Usage
    contested: frozenset[Pool]  # the pools in which it does not fit as things stand
    immune: Callable[[Holder], bool]
    placeable: Callable[[], bool] = lambda: True  # whether its pods could be given nodes

    def fits(self) -> bool:
        return self.queue.has_room(self.usage) and self.placeable()

    def candidates(self, queue: Queue) -> Iterator[Holder]:
        """Those in `queue` that use a contested pool, and that the preemptor's policy lets it take."""
        preemption = self.queue.spec.preemption
        policy = preemption.within_cluster_queue if queue is self.queue else preemption.reclaim_within_cohort
        if policy == "Never" or queue.inactive:
            return
        own = self.request
        for priority, peers in queue.holders.items():
            if policy == "Any" or priority < own.priority:
                allowed: Iterable[Holder] = peers.values()
            elif policy == "LowerOrNewerEqualPriority" and priority == own.priority:
                allowed = (peer for peer in peers.values() if peer.reservation.queued_at > own.queued_at)
            else:
                continue
            for holder in allowed:
                if holder.counted and not self.contested.isdisjoint(holder.usage) and not self.immune(holder):
                    yield holder

    def order(self, holder: Holder) -> tuple[bool, bool, tuple[float, int, float, int, str]]:
        """First those on their way out, then other queues'."""
        return holder.evicted_at is None, holder.queue is self.queue, precedence(holder)


def precedence(holder: Holder) -> tuple[float, int, float, int, str]:
    """Among equals, the heaviest user's goes first, then the lowest priority, then the youngest."""
    since, serial = holder.seniority
    reservation = holder.reservation
    usage = holder.queue.waitlist.usage_of(reservation.local_queue)
    return -usage, reservation.priority, -since, -serial, reservation.uid


def take_until(fits: Callable[[], bool], offers: Iterable[Victim]) -> list[Victim]:
    """The offers that make the preemptor fit, without any that it can do without; none if all would not do.

    `offers` is read lazily, and sees the tree without the victims taken so far. The tree is left as it was found.
    """
    taken: list[Victim] = []
    try:
        for victim in offers:
            victim.holder.take_out()
            taken.append(victim)
            if fits():
                break
        else:
            return []
        for victim in reversed(taken[:-1]):
            victim.holder.put_back()
            if not fits():
                victim.holder.take_out()
        return [victim for victim in taken if not victim.holder.counted]
    finally:
        for victim in taken:
            if not victim.holder.counted:
                victim.holder.put_back()
