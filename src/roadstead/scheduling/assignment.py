"""The best that one Workload can do as things stand: its flavors, its size, and who would have to give way."""

from bisect import bisect_left
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from roadstead.scheduling.demand import PodSetDemand, Pool, Request
from roadstead.scheduling.eligibility import objection
from roadstead.scheduling.obstacles import InUse, Obstacle, TooLarge, Uncovered
from roadstead.scheduling.queue import FlavorGroup, Queue, without
from roadstead.scheduling.victims import Need, Victim, VictimFinder
from roadstead.scheduling.waitlist import Positions


class PodSetPlacement(NamedTuple):
    name: str
    count: int  # type: ignore[assignment]
    flavors: Mapping[str, str]  # by resource
    amounts: Mapping[str, int]  # by resource, for all its pods together


@dataclass(slots=True)
class Assignment:
    pod_sets: list[PodSetPlacement] = field(default_factory=list)
    usage: dict[Pool, int] = field(default_factory=dict)
    complete: bool = False  # every pod set has a flavor for all it needs
    contested: set[Pool] = field(default_factory=set)
    victims: list[Victim] = field(default_factory=list)
    borrowing_level: int = 0
    positions: dict[tuple[int, int], int] = field(default_factory=dict)
    obstacles: list[Obstacle] = field(default_factory=list)

    @property
    def fits(self) -> bool:
        return self.complete and not self.contested

    @property
    def workable(self) -> bool:
        return self.fits or bool(self.victims)


class _Way(IntEnum):
    """How a pool could supply a request, from worst to best."""

    WAIT = 0  # only preemption could make room, and there is nobody to preempt
    PREEMPT = 1
    RECLAIM = 2  # by preempting in other queues only
    FIT = 3


class _Rating(NamedTuple):
    way: _Way
    borrowing_level: int


@dataclass(frozen=True, slots=True)
class Assigner:
    request: Request
    queue: Queue
    positions: Positions
    find_victims: VictimFinder
    immune: Container[str] = ()

    def best(self) -> Assignment:
        """The assignment at full size if that works, or else at the largest size that does, or else at full size."""
        pod_sets = self.request.pod_sets
        full = self._assign(pod_sets)
        if not full.workable:
            for index, pod_set in enumerate(pod_sets):
                if pod_set.min_count is not None and pod_set.min_count < pod_set.count:
                    return self._shrunk(index, range(pod_set.count, pod_set.min_count - 1, -1)) or full
        return full

    def _shrunk(self, index: int, counts: range) -> Assignment | None:
        tried: dict[int, Assignment] = {}

        def works(count: int) -> bool:
            pod_sets = list(self.request.pod_sets)
            pod_sets[index] = pod_sets[index].replace(count=count)
            tried[count] = self._assign(tuple(pod_sets))
            return tried[count].workable

        found = bisect_left(counts, True, key=works)
        return tried[counts[found]] if found < len(counts) else None

    def _assign(self, pod_sets: tuple[PodSetDemand, ...]) -> Assignment:
        assignment = Assignment()
        assignment.complete = all(self._place(index, each, assignment) for index, each in enumerate(pod_sets))
        if assignment.complete and assignment.contested:
            need = Need(self.request, self.queue, assignment.usage, frozenset(assignment.contested), self.immune)
            assignment.victims = self.find_victims(need)
        return assignment

    def _place(self, index: int, pod_set: PodSetDemand, assignment: Assignment) -> bool:
        """Give one pod set a flavor from each resource group that it draws on, and add it to `assignment`."""
        amounts = {}
        for resource, each in pod_set.per_pod:
            if resource in self.queue.covered:
                amounts[resource] = each * pod_set.count
            elif each and pod_set.count:
                assignment.obstacles.append(Uncovered(pod_set.name, resource))
                return False
        if "pods" in self.queue.covered:
            amounts["pods"] = pod_set.count

        ratings: dict[Pool, _Rating] = {}
        positions = {}
        for number, group in enumerate(self.queue.groups):
            if wanted := {resource: amount for resource, amount in amounts.items() if resource in group.resources}:
                chosen, resume = self._scan(group, self.positions.get((index, number), 0), pod_set, wanted, assignment)
                if not chosen:
                    return False
                ratings |= chosen
                if resume < len(group.flavors):
                    positions[index, number] = resume

        assignment.positions |= positions
        assignment.pod_sets.append(PodSetPlacement(pod_set.name, pod_set.count, {r: f for f, r in ratings}, amounts))
        for pool, rating in ratings.items():
            assignment.usage[pool] = assignment.usage.get(pool, 0) + amounts[pool.resource]
            assignment.borrowing_level = max(assignment.borrowing_level, rating.borrowing_level)
            if rating.way is not _Way.FIT:
                assignment.contested.add(pool)
        return True

    def _scan(
        self, group: FlavorGroup, start: int, pod_set: PodSetDemand, wanted: dict[str, int], assignment: Assignment
    ) -> tuple[dict[Pool, _Rating], int]:
        """The ratings of the best flavor from `start` on (none if no flavor will do), and where a retry would go on."""
        options: list[tuple[_Rating, dict[Pool, _Rating]]] = []
        for position in range(start, len(group.flavors)):
            flavor = group.flavors[position]
            if obstacle := objection(pod_set, flavor):
                assignment.obstacles.append(obstacle)
                continue
            ratings = {}
            for resource, amount in wanted.items():
                pool = Pool(flavor.metadata.name, resource)
                if not (rating := self._rate(pod_set, pool, amount + assignment.usage.get(pool, 0), assignment)):
                    break
                ratings[pool] = rating
            else:
                worst = min(ratings.values(), key=self._merit)
                if self._ends_the_search(worst):
                    return ratings, position + 1
                options.append((worst, ratings))
        return max(options, key=lambda option: self._merit(option[0]))[1] if options else {}, len(group.flavors)

    def _rate(self, pod_set: PodSetDemand, pool: Pool, amount: int, assignment: Assignment) -> _Rating | None:
        account = self.queue.account(pool)
        payer = account.payer(amount)
        if account.has_room(amount):
            return _Rating(_Way.FIT, payer.height)
        if amount > (ceiling := account.ceiling()):
            assignment.obstacles.append(TooLarge(pod_set.name, pool, amount, ceiling))
            return None
        assignment.obstacles.append(InUse(pod_set.name, pool, amount))
        if amount > account.total and payer.parent is None and not self._may_preempt_to_borrow():
            return None

        victims = self.find_victims(Need(self.request, self.queue, {pool: amount}, frozenset([pool]), self.immune))
        if not victims:
            return _Rating(_Way.WAIT, payer.height)
        at_home = any(victim.holder.queue is self.queue for victim in victims)
        with without([victim.holder for victim in victims]):
            return _Rating(_Way.PREEMPT if at_home else _Way.RECLAIM, account.payer(amount).height)

    def _may_preempt_to_borrow(self) -> bool:
        return self.queue.spec.preemption.borrow_within_cohort.policy != "Never"

    def _merit(self, rating: _Rating) -> tuple[bool, int, int]:
        way, level = rating
        if self.queue.spec.flavor_fungibility.preference == "PreemptionOverBorrowing":
            return way is not _Way.WAIT, -level, way
        return way is not _Way.WAIT, way, -level

    def _ends_the_search(self, rating: _Rating) -> bool:
        policy = self.queue.spec.flavor_fungibility
        return (
            rating.way is not _Way.WAIT
            and (rating.way is _Way.FIT or policy.when_can_preempt == "MayStopSearch")
            and (rating.borrowing_level == 0 or policy.when_can_borrow == "MayStopSearch")
        )
