"""The cluster's nodes, what is free on them, and how each flavor's topology groups them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

from roadstead.api.core import Taint
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.layout import Address, Layout
from roadstead.api.kueue.topology import HOSTNAME_LABEL
from roadstead.api.nodes import Node
from roadstead.api.quantity import to_units
from roadstead.scheduling.demand import Constraints, Footprint, Site, Units

K = TypeVar("K")


class Host(NamedTuple):
    """All that placement knows of a node."""

    name: str
    labels: Mapping[str, str]
    taints: tuple[Taint, ...]
    allocatable: Mapping[str, int]
    """Empty if it takes no pods just now."""

    def suits(self, wanted: Constraints) -> bool:
        return (
            bool(self.allocatable)
            and all(self.labels.get(key) == value for key, value in wanted.node_selector)
            and all(any(each.tolerates(taint) for each in wanted.tolerations) for taint in self.taints)
            and (
                not wanted.required_terms
                or any(
                    all(each.matches(self.labels) for each in term.match_expressions)
                    and all(each.matches({"metadata.name": self.name}) for each in term.match_fields)
                    for term in wanted.required_terms
                    if term.match_expressions or term.match_fields
                )
            )
        )


def host_of(node: Node) -> Host:
    offered = node.status.allocatable if node.ready and not node.spec.unschedulable else {}
    allocatable = {resource: to_units(resource, amount) for resource, amount in offered.items()}
    return Host(node.key, node.metadata.labels, tuple(each for each in node.spec.taints if each.repels), allocatable)


def site_of(flavor: str, by_host: bool, address: Address) -> Site:
    """Flavors that share a host share what is on it. A wider domain is only the flavor's own part of it."""
    return ("", address[-1]) if by_host else (flavor, *address)


def footprint_of(flavor: str, layout: Layout, per_pod: Units) -> Counter[tuple[Site, str]]:
    footprint: Counter[tuple[Site, str]] = Counter()
    for address, count in layout.domains:
        site = site_of(flavor, layout.by_host, address)
        for resource, amount in per_pod:
            footprint[site, resource] += amount * count
    return footprint


class Ground:
    """One for the whole cluster."""

    def __init__(self) -> None:
        self.hosts: dict[str, Host] = {}
        self.placed: dict[tuple[Site, str], int] = {}
        """What Workloads with a topology assignment take."""
        self.others: dict[tuple[str, str], int] = {}
        """What all other pods take, by node and resource."""
        self.revision = 0  # of `hosts`

    def set_host(self, name: str, host: Host | None) -> None:
        self.revision += 1
        if host:
            self.hosts[name] = host
        else:
            del self.hosts[name]

    def charge(self, footprint: Footprint, sign: int = 1) -> None:
        for key, amount in footprint.items():
            _add(self.placed, key, sign * amount)

    def charge_other(self, node: str, units: Units, sign: int = 1) -> None:
        for resource, amount in units:
            _add(self.others, (node, resource), sign * amount)


def _add(totals: dict[K, int], key: K, amount: int) -> None:
    if total := totals.pop(key, 0) + amount:
        totals[key] = total


@dataclass(eq=False, slots=True)
class Domain:
    address: Address
    """Its length is its depth. The domain above the widest level, which holds everything, has the empty address."""
    children: list["Domain"] = field(default_factory=list)
    hosts: list[Host] = field(default_factory=list)  # only at the lowest level
    site: Site = ()


class Terrain:
    """One flavor's nodes, arranged by the levels of its topology."""

    def __init__(self, flavor: ResourceFlavor, levels: tuple[str, ...], ground: Ground) -> None:
        self.flavor = flavor
        self.levels = levels
        self.by_host = levels[-1] == HOSTNAME_LABEL
        self._ground = ground
        self._revision = -1
        self._domains: dict[Address, Domain] = {}
        self._leaves: dict[Site, Domain] = {}
        self._usable = lru_cache(maxsize=64)(self._sift)

    def __reduce__(self) -> tuple[type["Terrain"], tuple[object, ...], dict[str, object]]:
        """A copy keeps the domains, which plans refer to, and begins its own cache."""
        state = {name: value for name, value in vars(self).items() if name != "_usable"}
        return Terrain, (self.flavor, self.levels, self._ground), state

    def has(self, host: Host) -> bool:
        labels = host.labels
        return self.flavor.spec.node_labels.items() <= labels.items() and all(each in labels for each in self.levels)

    def may_overlap(self, other: "Terrain") -> bool:
        """Whether one node could belong to both."""
        theirs = other.flavor.spec.node_labels
        return all(theirs.get(key, value) == value for key, value in self.flavor.spec.node_labels.items())

    def domain(self, address: Address) -> Domain:
        self._refresh()
        return self._domains[address]

    def leaf(self, address: Address) -> Domain | None:
        """`address` is as a layout has it."""
        self._refresh()
        return self._leaves.get(site_of(self.flavor.key, self.by_host, address))

    def usable(self, wanted: Constraints) -> frozenset[Domain]:
        """The lowest domains that have a node for such pods."""
        self._refresh()
        return self._usable(wanted)

    def free(self, leaf: Domain, resource: str, *, vacant: bool = False) -> int:
        """With `vacant`, what would be free if no placed Workload ran."""
        others = self._ground.others
        free = 0 if vacant else -self._ground.placed.get((leaf.site, resource), 0)
        for host in leaf.hosts:
            free += max(0, host.allocatable.get(resource, 0) - others.get((host.name, resource), 0))
        return free

    def has_room(self, footprint: Footprint) -> bool:
        self._refresh()
        return all(
            site in self._leaves and amount <= self.free(self._leaves[site], resource)
            for (site, resource), amount in footprint.items()
        )

    def layout(self, counts: Mapping[Domain, int]) -> Layout:
        """Neighbours in rank are neighbours in the topology. A host needs no other level to be named."""
        start = -1 if self.by_host else 0
        leaves = sorted((leaf for leaf, count in counts.items() if count), key=lambda leaf: leaf.address)
        return Layout(self.levels[start:], tuple((leaf.address[start:], counts[leaf]) for leaf in leaves))

    def _sift(self, wanted: Constraints) -> frozenset[Domain]:
        wanted = wanted.replace(tolerations=wanted.tolerations + self.flavor.spec.tolerations)
        return frozenset(leaf for leaf in self._leaves.values() if any(host.suits(wanted) for host in leaf.hosts))

    def _refresh(self) -> None:
        if self._revision != self._ground.revision:
            self._revision = self._ground.revision
            self._usable.cache_clear()
            self._arrange(filter(self.has, self._ground.hosts.values()))

    def _arrange(self, hosts: Iterable[Host]) -> None:
        self._domains, self._leaves = {(): Domain(())}, {}
        for address, host in sorted(((tuple(h.labels[each] for each in self.levels), h) for h in hosts), key=_order):
            site = site_of(self.flavor.key, self.by_host, address)
            if site not in self._leaves:
                for depth in range(1, len(address) + 1):
                    if address[:depth] not in self._domains:
                        self._domains[address[:depth]] = Domain(address[:depth])
                        self._domains[address[: depth - 1]].children.append(self._domains[address[:depth]])
                self._leaves[site] = self._domains[address]
                self._leaves[site].site = site
            self._leaves[site].hosts.append(host)


def _order(entry: tuple[Address, Host]) -> tuple[Address, str]:
    return entry[0], entry[1].name
