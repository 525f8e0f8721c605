"""A pod set's topology request, read against the levels of one topology."""

from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from roadstead.api.kueue.placement import TopologyRequest


class Closeness(Enum):
    REQUIRED = auto()
    PREFERRED = auto()
    NONE = auto()


class Wish(NamedTuple):
    closeness: Closeness
    depth: int
    """Of the domains that should hold all its pods. The widest level is 1."""
    slices: tuple[tuple[int, int], ...]
    """Depth and size, from the outermost in. Without slices, each pod is one at the lowest level."""

    def unit(self, depth: int) -> int | None:
        """Domains at this depth take pods only in multiples of this. None below the innermost slices."""
        return next((size for at, size in self.slices if depth <= at), None)


def asks_for_topology(request: TopologyRequest | None) -> bool:
    return bool(request and (request.required or request.preferred or request.unconstrained or _slices(request)))


def read_wish(request: TopologyRequest | None, levels: tuple[str, ...]) -> Wish:
    """Raises `ValueError`, with the cause, if this topology cannot serve it."""

    def depth(level: str) -> int:
        if level not in levels:
            raise ValueError(f"its topology has no level {level}")
        return levels.index(level) + 1

    request = request or TopologyRequest()
    slices = tuple((depth(level), size) for level, size in _slices(request))
    if request.required or request.preferred:
        closeness = Closeness.REQUIRED if request.required else Closeness.PREFERRED
        wish = Wish(closeness, depth(request.required or request.preferred), slices or ((len(levels), 1),))
    else:
        wish = Wish(Closeness.NONE, 1 if slices else len(levels), slices or ((len(levels), 1),))

    if any(size < 1 for _, size in slices):
        raise ValueError("a slice must have at least 1 pod")
    if wish.slices[0][0] < wish.depth:
        raise ValueError("the level of the slices is above that of the whole pod set")
    for (outer_depth, outer_size), (inner_depth, inner_size) in pairwise(slices):
        if inner_depth <= outer_depth or outer_size % inner_size:
            raise ValueError("each layer of slices must be at a lower level than the one before, and divide its size")
    return wish


def _slices(request: TopologyRequest) -> list[tuple[str, int]]:
    if layers := request.podset_slice_required_topology_constraints:
        return [(each.topology, each.size) for each in layers]
    level = request.pod_set_slice_required_topology
    return [(level, request.pod_set_slice_size or 0)] if level else []
