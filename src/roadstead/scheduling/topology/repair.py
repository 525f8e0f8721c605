"""Finding new places for the pods whose nodes have failed, and leaving all others where they are."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence

from roadstead.api.kueue.layout import Address, Layout
from roadstead.scheduling.obstacles import NoRoom
from roadstead.scheduling.topology.packing import Packing, Space
from roadstead.scheduling.topology.siting import Party, Plan, no_room
from roadstead.scheduling.topology.terrain import Domain
from roadstead.scheduling.topology.wish import Closeness, Wish


def repair(parties: Sequence[Party], layouts: Mapping[str, Layout], lost: Container[str]) -> dict[str, Layout] | NoRoom:
    """New layouts for the pod sets that have pods on the `lost` hosts. The old ones must still be charged."""
    moved, repaired = Plan(), {}
    for party in parties:
        layout = layouts[party.pods.name]
        if not (missing := sum(count for (*_, host), count in layout.domains if host in lost)):
            continue
        fellows = [layouts[each.pods.name] for each in parties if each.pods.group == party.pods.group]
        mending = _Mending(party, moved, lost, _standing(party, [layout], lost))
        if not mending.mend(missing, _standing(party, fellows, lost)):
            return no_room(party, ever=False)
        repaired[party.pods.name] = _merged(layout, party.terrain.layout(mending.added), lost)
    return repaired


class _Mending:
    def __init__(self, party: Party, moved: Plan, lost: Container[str], standing: Counter[Domain]) -> None:
        self.added: Counter[Domain] = Counter()
        self._party = party
        self._moved = moved
        self._standing = standing
        # A host can be lost to this Workload and still look fine to others.
        usable = party.terrain.usable(party.pods.constraints)
        self._shunned = Counter({(leaf.site, "pods"): 2**62 for leaf in usable if leaf.address[-1] in lost})

    def mend(self, missing: int, fellows: Iterable[Domain]) -> bool:
        _, terrain, wish = self._party
        # A slice that has lost some of its pods is made whole in its own domain, the innermost first.
        for index, (depth, size) in reversed(list(enumerate(wish.slices))):
            counts: Counter[Address] = Counter()
            for leaf, count in (self._standing + self.added).items():
                counts[leaf.address[:depth]] += count
            inner = wish._replace(depth=depth, slices=wish.slices[index + 1 :] or ((len(terrain.levels), 1),))
            for address, count in sorted(counts.items()):
                if not self._add(min(-count % size, missing - self.added.total()), inner, address):
                    return False
        anchor = next(iter(fellows), None)
        rest = missing - self.added.total()
        if anchor and wish.closeness is not Closeness.NONE:
            # Failing the domain that was asked for, a preference settles for the nearest wider one.
            depths = [wish.depth] if wish.closeness is Closeness.REQUIRED else range(wish.depth, -1, -1)
            return any(self._add(rest, wish, anchor.address[:depth]) for depth in depths)
        return self._add(rest, wish, ())

    def _add(self, count: int, wish: Wish, within: Address) -> bool:
        if not count:
            return True
        pods, terrain, _ = self._party
        packing = Packing(Space(terrain, self._moved.footprint + self._shunned), pods, wish, terrain.domain(within))
        if (home := next(packing.homes(count), None)) is None:
            return False
        counts = packing.deal(home, count)
        self._moved.add(self._party, counts)
        self.added += counts
        return True


def _standing(party: Party, layouts: Iterable[Layout], lost: Container[str]) -> Counter[Domain]:
    counts: Counter[Domain] = Counter()
    for layout in layouts:
        for address, count in layout.domains:
            if address[-1] not in lost and (leaf := party.terrain.leaf(address)):
                counts[leaf] += count
    return counts


def _merged(old: Layout, added: Layout, lost: Container[str]) -> Layout:
    """The new hosts stand where the first lost one stood, so that the other pods keep their ranks where they can."""
    counts: Counter[Address] = Counter()
    for address, count in old.domains:
        if address[-1] not in lost:
            counts[address] += count
        else:
            counts.update(dict(added.domains))
            added = added._replace(domains=())
    return old._replace(domains=tuple(counts.items()))
