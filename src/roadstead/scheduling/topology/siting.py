"""Placing all the pod sets of one Workload, once each has its flavor."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from roadstead.api.kueue.layout import Layout
from roadstead.scheduling.demand import PodSetDemand, Site
from roadstead.scheduling.obstacles import NoRoom
from roadstead.scheduling.topology.packing import Packing, Space
from roadstead.scheduling.topology.terrain import Domain, Terrain
from roadstead.scheduling.topology.wish import Closeness, Wish


class Party(NamedTuple):
    """A pod set that needs nodes."""

    pods: PodSetDemand
    terrain: Terrain
    wish: Wish


@dataclass(slots=True)
class Plan:
    layouts: dict[str, Layout] = field(default_factory=dict)  # by pod set
    footprint: Counter[tuple[Site, str]] = field(default_factory=Counter)
    _terrains: dict[Site, Terrain] = field(default_factory=dict)

    def add(self, party: Party, counts: Mapping[Domain, int]) -> None:
        self.layouts[party.pods.name] = party.terrain.layout(counts)
        for leaf, count in counts.items():
            self._terrains[leaf.site] = party.terrain
            for resource, amount in party.pods.on_node:
                self.footprint[leaf.site, resource] += amount * count

    def copy(self) -> "Plan":
        return Plan(dict(self.layouts), self.footprint.copy(), dict(self._terrains))

    def still_fits(self) -> bool:
        return all(self._terrains[key[0]].has_room({key: amount}) for key, amount in self.footprint.items())


def find_plan(parties: Iterable[Party], *, vacant: bool = False) -> Plan | NoRoom:
    """With `vacant`, as if no other placed Workload ran."""
    groups: dict[tuple[str, str], list[Party]] = {}
    for party in parties:
        groups.setdefault(party.pods.group, []).append(party)
    plan = Plan()
    for group in groups.values():
        main, *others = sorted(group, key=lambda each: -each.pods.count)
        if (found := _Group(main, others, vacant).place(plan)) is None:
            return no_room(main, ever=vacant)
        plan = found
    return plan


def no_room(party: Party, *, ever: bool) -> NoRoom:
    pods, terrain, wish = party
    level = terrain.levels[wish.depth - 1] if wish.closeness is Closeness.REQUIRED else ""
    return NoRoom(pods.name, terrain.flavor.key, pods.count, level, wish.slices[0][1], ever)


@dataclass(frozen=True, slots=True)
class _Group:
    """Pod sets that share one domain, such as workers and their leader. The largest chooses it."""

    main: Party
    others: Sequence[Party]
    vacant: bool

    def place(self, before: Plan) -> Plan | None:
        pods, terrain, _ = self.main
        packing = self._packing(self.main, before, terrain.domain(()))
        for home in packing.homes(pods.count):
            if not self.others:
                before.add(self.main, packing.deal(home, pods.count))
                return before
            if plan := self._narrowest(packing, home, before):
                return plan
        return None

    def _narrowest(self, packing: Packing, home: Domain, before: Plan) -> Plan | None:
        for child in packing.holding(home.children, self.main.pods.count):
            if plan := self._narrowest(packing, child, before):
                return plan
        plan = before.copy()
        for party in (*self.others, self.main):
            own = self._packing(party, plan, home)
            if own.capacity[home] < party.pods.count:
                return None
            if party is not self.main and party.pods.count == 1:
                plan.add(party, {self._least_in_the_way(party, own, plan): 1})
            else:
                plan.add(party, own.deal(home, party.pods.count))
        return plan

    def _least_in_the_way(self, leader: Party, own: Packing, plan: Plan) -> Domain:
        """Where the leader costs the fewest workers their place, and among those, where it has most of them by it."""
        workers, terrain, _ = self.main
        space, usable = Space(terrain, plan.footprint, self.vacant), terrain.usable(workers.constraints)

        def harm(leaf: Domain) -> tuple[int, int]:
            if leaf not in usable:
                return 0, 0
            left = space.capacity(leaf, workers, beside=leader.pods)
            return space.capacity(leaf, workers) - left, -left

        return min((each for each, room in own.capacity.items() if room and each.hosts), key=harm)

    def _packing(self, party: Party, plan: Plan, region: Domain) -> Packing:
        return Packing(Space(party.terrain, plan.footprint, self.vacant), party.pods, party.wish, region)
