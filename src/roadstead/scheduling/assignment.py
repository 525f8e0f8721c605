"""The best that one Workload can do as things stand: its flavors, size and nodes, and who would have to give way."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.scheduling.classical import Borrowers, classical_victims
from roadstead.scheduling.demand import PodSetDemand, Pool, Request, Reservation
from roadstead.scheduling.eligibility import objection, topology_objection
from roadstead.scheduling.fair import fair_victims
from roadstead.scheduling.obstacles import InUse, NoRoom, Obstacle, OverBudget, TooLarge, Uncovered, Unplaceable
from roadstead.scheduling.queue import FlavorGroup, Holder, Queue, without
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.topology.siting import Party, Plan, find_plan
from roadstead.scheduling.topology.wish import asks_for_topology, read_wish
from roadstead.scheduling.victims import Need, Victim
from roadstead.scheduling.waitlist import Positions


class PodSetPlacement(NamedTuple):
    name: str
    count: int  # type: ignore[assignment]
    flavors: Mapping[str, str]  # by resource
    amounts: Mapping[str, int]  # by resource, for all its pods together
    deferred: bool = False  # it is to be placed, but its nodes have yet to be made


@dataclass(slots=True)
class Assignment:
    pod_sets: list[PodSetPlacement] = field(default_factory=list)
    usage: dict[Pool, int] = field(default_factory=dict)  # what it adds to its queue's
    complete: bool = False  # every pod set has a flavor for all it needs, and there are nodes that could take it
    contested: set[Pool] = field(default_factory=set)
    victims: list[Victim] = field(default_factory=list)
    borrowing_level: int = 0
    positions: dict[tuple[int, int], int] = field(default_factory=dict)
    obstacles: list[Obstacle] = field(default_factory=list)
    parties: list[Party] = field(default_factory=list)  # the pod sets that need nodes
    plan: Plan | None = None  # where they go once the victims are gone; without any, once all others are

    @property
    def fits(self) -> bool:
        return self.complete and not self.contested

    @property
    def workable(self) -> bool:
        return self.fits or bool(self.victims)

    def has_room(self, queue: Queue) -> bool:
        """Whether it fits just now. If its nodes have been taken meanwhile, it is given others."""
        if not queue.has_room(self.usage):
            return False
        if self.plan and not self.plan.still_fits():
            if isinstance(plan := find_plan(self.parties), NoRoom):
                return False
            self.plan = plan
        return True


class _Way(IntEnum):
    """How a pool could supply a request, from worst to best."""

    WAIT = 0  # only preemption could make room, and there is nobody to preempt
    PREEMPT = 1
    RECLAIM = 2  # by preempting in other queues only
    FIT = 3


class _Rating(NamedTuple):
    way: _Way
    borrowing_level: int


@dataclass(slots=True)
class Assigner:
    request: Request
    queue: Queue
    positions: Positions
    rules: Rules
    immune: Callable[[Holder], bool]
    replaced: Reservation | None = None
    """The slice that it grows from. It keeps that one's flavors, and needs quota only for the difference."""
    borrowers: Borrowers = field(default_factory=Borrowers)
    _found: dict[tuple[Pool, int], list[Victim]] = field(default_factory=dict, init=False)

    def best(self) -> Assignment:
        """The assignment at full size if that works, or else at the largest size that does, or else at full size."""
        pod_sets = self.request.pod_sets
        full = self._assign(pod_sets)
        if not full.workable:
            for index, pod_set in enumerate(pod_sets):
                if pod_set.min_count is not None and pod_set.min_count < pod_set.count:
                    least = self._shrunk(index, range(pod_set.count, pod_set.min_count - 1, -1))
                    if least.workable:
                        return least
                    full.obstacles = least.obstacles  # What it waits for is room for its smallest size.
        return full

    def _shrunk(self, index: int, counts: range) -> Assignment:
        """At the first of the counts that works, or else at the last."""
        tried: dict[int, Assignment] = {}

        def works(count: int) -> bool:
            pod_sets = list(self.request.pod_sets)
            pod_sets[index] = pod_sets[index].replace(count=count)
            tried[count] = self._assign(tuple(pod_sets))
            return tried[count].workable

        found = bisect_left(counts, True, key=works)
        return tried[counts[min(found, len(counts) - 1)]]

    def _assign(self, pod_sets: tuple[PodSetDemand, ...]) -> Assignment:
        assignment = Assignment()
        if self.replaced:
            assignment.usage = {pool: -amount for pool, amount in self.replaced.usage.items()}
        groups: dict[tuple[str, str], list[PodSetDemand]] = {}
        for pod_set in pod_sets:
            groups.setdefault(pod_set.group, []).append(pod_set)
        assignment.complete = all(self._flavor(index, each, assignment) for index, each in enumerate(groups.values()))
        if len(groups) < len(pod_sets):
            names = [each.name for each in pod_sets]
            assignment.pod_sets.sort(key=lambda each: names.index(each.name))
        if self.replaced:
            assignment.usage = {pool: max(0, amount) for pool, amount in assignment.usage.items()}
        if assignment.complete and assignment.parties:
            self._site(assignment)
        if assignment.complete and assignment.contested:
            self._make_room(assignment)
        return assignment

    def _site(self, assignment: Assignment) -> None:
        """Find nodes now, or failing that, once others have made way."""
        if not assignment.contested:
            if isinstance(plan := find_plan(assignment.parties), Plan):
                assignment.plan = plan
                return
            assignment.obstacles.append(plan)
        if isinstance(hope := find_plan(assignment.parties, vacant=True), NoRoom):
            assignment.obstacles = [*(each for each in assignment.obstacles if not isinstance(each, NoRoom)), hope]
            assignment.complete = False
            return
        assignment.plan = hope
        # Whoever shares its flavors may be on the nodes that it needs, however much quota is left.
        placed = [each for each in assignment.pod_sets if each.name in hope.layouts]
        assignment.contested |= {Pool(flavor, name) for each in placed for name, flavor in each.flavors.items()}

    def _make_room(self, assignment: Assignment) -> None:
        def placeable() -> bool:
            return not assignment.parties or isinstance(find_plan(assignment.parties), Plan)

        contested = frozenset(assignment.contested)
        if len(assignment.usage) == 1 and not assignment.parties:
            assignment.victims = self._victims_in(*next(iter(assignment.usage.items())))
            return
        assignment.victims = self._victims(
            Need(self.request, self.queue, assignment.usage, contested, self.immune, placeable)
        )
        if assignment.victims and assignment.parties:
            with without([victim.holder for victim in assignment.victims]):
                plan = find_plan(assignment.parties)
            assert isinstance(plan, Plan)
            assignment.plan = plan

    def _victims_in(self, pool: Pool, amount: int) -> list[Victim]:
        """If that were all that it needed."""
        if (pool, amount) not in self._found:
            need = Need(self.request, self.queue, {pool: amount}, frozenset([pool]), self.immune)
            self._found[pool, amount] = self._victims(need)
        return self._found[pool, amount]

    def _victims(self, need: Need) -> list[Victim]:
        strategies = self.rules.fair_strategies
        return fair_victims(strategies, need) if strategies else classical_victims(need, self.borrowers)

    def _flavor(self, index: int, group: Sequence[PodSetDemand], assignment: Assignment) -> bool:
        """Give a group of pod sets one flavor from each resource group that it draws on, and add it to `assignment`."""
        amounts: dict[str, dict[str, int]] = {}
        total: dict[str, int] = {}
        for pod_set in group:
            own = amounts[pod_set.name] = {}
            for resource, each in pod_set.per_pod:
                if resource in self.queue.covered:
                    own[resource] = each * pod_set.count
                elif each and pod_set.count and not self.rules.ignore_undeclared:
                    assignment.obstacles.append(Uncovered(pod_set.name, resource, self.queue.name))
                    return False
            if "pods" in self.queue.covered:
                own["pods"] = pod_set.count
            for resource, amount in own.items():
                if amount and resource in self.queue.purse.exhausted:
                    period = self.queue.policy.period
                    assignment.obstacles.append(OverBudget(pod_set.name, resource, self.queue.name, period))
                    return False
                total[resource] = total.get(resource, 0) + amount

        ratings: dict[Pool, _Rating] = {}
        positions = {}
        for number, offer in enumerate(self.queue.groups):
            if wanted := {resource: amount for resource, amount in total.items() if resource in offer.resources}:
                chosen, resume = self._scan(offer, self.positions.get((index, number), 0), group, wanted, assignment)
                if not chosen:
                    return False
                ratings |= chosen
                if resume < len(offer.flavors):
                    positions[index, number] = resume

        assignment.positions |= positions
        flavors = {resource: flavor for flavor, resource in ratings}
        for pool, rating in ratings.items():
            assignment.usage[pool] = assignment.usage.get(pool, 0) + total[pool.resource]
            assignment.borrowing_level = max(assignment.borrowing_level, rating.borrowing_level)
            if rating.way is not _Way.FIT:
                assignment.contested.add(pool)
        return all(self._add(each, flavors, amounts[each.name], assignment) for each in group)

    def _add(
        self, pod_set: PodSetDemand, flavors: dict[str, str], amounts: dict[str, int], assignment: Assignment
    ) -> bool:
        """`flavors` are those of its whole group."""
        queue, deferred = self.queue, False
        own = {resource: flavors[resource] for resource in amounts}
        if pod_set.count and (queue.always_places or asks_for_topology(pod_set.topology)):
            placing = {resource: flavor for resource, flavor in flavors.items() if flavor in queue.terrains}
            if len(names := set(placing.values())) > 1 or not (names or queue.always_places):
                cause = f"its resources come from {'several flavors' if names else 'no flavor'} with a topology"
                assignment.obstacles.append(Unplaceable(pod_set.name, "", cause))
                return False
            if names:
                terrain = queue.terrains[name := names.pop()]
                if name not in own.values():  # A leader may ask for nothing, and must still go with its workers.
                    own |= placing
                if not (deferred := name in queue.provisioned):
                    assignment.parties.append(Party(pod_set, terrain, read_wish(pod_set.topology, terrain.levels)))
        assignment.pod_sets.append(PodSetPlacement(pod_set.name, pod_set.count, own, amounts, deferred))
        return True

    def _scan(
        self,
        offer: FlavorGroup,
        start: int,
        group: Sequence[PodSetDemand],
        wanted: dict[str, int],
        assignment: Assignment,
    ) -> tuple[dict[Pool, _Rating], int]:
        """The ratings of the best flavor from `start` on (none if no flavor will do), and where a retry would go on."""
        options: list[tuple[_Rating, dict[Pool, _Rating]]] = []
        for position in range(start, len(offer.flavors)):
            flavor = offer.flavors[position]
            if not all(self._eligible(each, flavor, offer, assignment) for each in group):
                continue
            ratings = {}
            for resource, amount in wanted.items():
                pool = Pool(flavor.metadata.name, resource)
                if not (rating := self._rate(group[0], pool, amount + assignment.usage.get(pool, 0), assignment)):
                    break
                ratings[pool] = rating
            else:
                worst = min(ratings.values(), key=self._merit)
                if self._ends_the_search(worst):
                    return ratings, position + 1
                options.append((worst, ratings))
        return max(options, key=lambda option: self._merit(option[0]))[1] if options else {}, len(offer.flavors)

    def _eligible(
        self, pod_set: PodSetDemand, flavor: ResourceFlavor, offer: FlavorGroup, assignment: Assignment
    ) -> bool:
        if self.replaced:
            had = self.replaced.flavors.get(pod_set.name, {})
            if any(had.get(resource, flavor.key) != flavor.key for resource in offer.resources):
                return False
        if obstacle := objection(pod_set, flavor) or topology_objection(pod_set, flavor, offer, self.queue):
            assignment.obstacles.append(obstacle)
        return obstacle is None

    def _rate(self, pod_set: PodSetDemand, pool: Pool, amount: int, assignment: Assignment) -> _Rating | None:
        account = self.queue.account(pool)
        payer = account.payer(amount)
        if account.has_room(amount):
            return _Rating(_Way.FIT, payer.height)
        paid = self.replaced.usage.get(pool, 0) if self.replaced else 0
        if amount + paid > (ceiling := account.ceiling()):
            assignment.obstacles.append(TooLarge(pod_set.name, pool, amount + paid, ceiling))
            return None
        assignment.obstacles.append(InUse(pod_set.name, pool, amount))
        if amount > account.total and payer.parent is None and not self._may_preempt_to_borrow():
            return None

        victims = self._victims_in(pool, amount)
        if not victims:
            return _Rating(_Way.WAIT, payer.height)
        at_home = any(victim.holder.queue is self.queue for victim in victims)
        with without([victim.holder for victim in victims]):
            return _Rating(_Way.PREEMPT if at_home else _Way.RECLAIM, account.payer(amount).height)

    def _may_preempt_to_borrow(self) -> bool:
        preemption = self.queue.spec.preemption
        if self.rules.fair_strategies:
            return preemption.reclaim_within_cohort != "Never"
        return preemption.borrow_within_cohort.policy != "Never"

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


def without_preempting(request: Request, queue: Queue, rules: Rules) -> Assignment:
    """The best that it can do with what is free, whoever waits ahead of it."""
    replaced = queue.holder(request.replaces) if request.replaces else None
    return Assigner(request, queue, {}, rules, lambda _: True, replaced.reservation if replaced else None).best()
