"""Which domains the pods of one set go to.

First every domain is given its capacity, from the hosts up. Then the narrowest domain that holds all the pods is
chosen, and they are dealt out from there down. A pod set that wants closeness uses as few domains as it can, and leaves
the least over. One that does not fills the fullest domains first, which keeps the large gaps for the others.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from roadstead.scheduling.demand import PodSetDemand, Site
from roadstead.scheduling.topology.terrain import Domain, Terrain
from roadstead.scheduling.topology.wish import Closeness, Wish


@dataclass(frozen=True, slots=True)
class Space:
    """A terrain as one attempt sees it."""

    terrain: Terrain
    taken: Mapping[tuple[Site, str], int]
    """By the Workload's own pod sets, so far."""
    vacant: bool = False

    def capacity(self, leaf: Domain, pods: PodSetDemand, *, beside: PodSetDemand | None = None) -> int:
        """How many such pods fit, leaving room for one pod of the set `beside`."""
        spared = dict(beside.on_node) if beside else {}
        most = min(
            (
                self.terrain.free(leaf, resource, vacant=self.vacant)
                - self.taken.get((leaf.site, resource), 0)
                - spared.get(resource, 0)
            )
            // amount
            for resource, amount in pods.on_node
        )
        return max(most, 0)


class Packing:
    """One pod set, and how many of its pods each domain inside `region` could take."""

    def __init__(self, space: Space, pods: PodSetDemand, wish: Wish, region: Domain) -> None:
        self.wish = wish
        self._space = space
        self._pods = pods
        self._region = region
        self._usable = space.terrain.usable(pods.constraints)
        self._slice_depth, self._slice_size = wish.slices[0]
        self.capacity: dict[Domain, int] = {}  # in pods, of whole slices only
        self._loose: dict[Domain, int] = {}  # counting the pods that make no whole outer slice too
        self._measure(region)

    def _measure(self, domain: Domain) -> None:
        depth = len(domain.address)
        for child in domain.children:
            self._measure(child)
        if domain.children:
            loose = sum((self._loose if depth < self._slice_depth else self.capacity)[each] for each in domain.children)
        else:
            loose = self._space.capacity(domain, self._pods) if domain in self._usable else 0
        self._loose[domain] = loose
        if depth < self._slice_depth:
            self.capacity[domain] = sum(self.capacity[each] for each in domain.children)
        else:
            self.capacity[domain] = loose - loose % (self.wish.unit(depth) or 1)

    def homes(self, count: int) -> Iterator[Domain]:
        """The domains that could take `count` pods and are narrow enough, from the best to the worst."""
        wish, top = self.wish, len(self._region.address)
        narrowest = max(wish.depth, top)
        widest = narrowest if wish.closeness is Closeness.REQUIRED else top
        for depth in range(narrowest, widest - 1, -1):
            if wish.closeness is not Closeness.NONE or depth in (narrowest, top):
                yield from self.holding(_at_depth([self._region], depth), count)

    def holding(self, domains: Iterable[Domain], count: int) -> list[Domain]:
        """Those that could take `count` pods, the tightest first."""
        return sorted((each for each in domains if self.capacity[each] >= count), key=self._tightness)

    def deal(self, home: Domain, count: int) -> Counter[Domain]:
        """How many pods go to each lowest domain in `home`, which must have the capacity."""
        whole = count + -count % self._slice_size
        depth, shares = len(home.address), {home: whole}
        if self.wish.closeness is Closeness.NONE and depth < self.wish.depth:
            depth = self.wish.depth
            shares = self._fill(_at_depth([home], depth), whole)
        while depth < len(self._space.terrain.levels):
            depth += 1
            if depth <= self._slice_depth:  # Slices can still go anywhere within the domains chosen so far.
                shares = self._fill(_at_depth(list(shares), depth), whole)
            else:
                shares = {child: n for each in shares for child, n in self._fill(each.children, shares[each]).items()}

        counts, surplus = Counter(shares), whole - count
        for leaf in sorted(counts, key=lambda each: each.address, reverse=True):  # The last slice may be short.
            cut = min(surplus, counts[leaf])
            counts[leaf], surplus = counts[leaf] - cut, surplus - cut
        return +counts

    def _fill(self, domains: list[Domain], count: int) -> dict[Domain, int]:
        ranked = sorted((each for each in domains if self.capacity[each]), key=self._tightness)
        fewest = self.wish.closeness is not Closeness.NONE and self.wish.unit(len(ranked[0].address)) is not None
        if fewest:
            ranked.sort(key=lambda each: -self.capacity[each])
        shares = {}
        for index, domain in enumerate(ranked):
            if self.capacity[domain] >= count:
                shares[self.holding(ranked[index:], count)[0] if fewest else domain] = count
                break
            shares[domain] = self.capacity[domain]
            count -= shares[domain]
        return shares

    def _tightness(self, domain: Domain) -> tuple[int, int, tuple[str, ...]]:
        return self.capacity[domain], self._loose[domain], domain.address


def _at_depth(domains: list[Domain], depth: int) -> list[Domain]:
    while domains and len(domains[0].address) < depth:
        domains = [child for each in domains for child in each.children]
    return domains
