"""A topology assignment spelt out, and the way to and from the packed form in which it is stored."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple, TypeAlias

from roadstead.api.kueue.placement import (
    AssignmentSlice,
    IndividualValues,
    LevelValues,
    PodCounts,
    TopologyAssignment,
)
from roadstead.api.kueue.topology import HOSTNAME_LABEL

MAX_SLICE = 100_000

Address: TypeAlias = tuple[str, ...]
"""A domain, by its label's value at each level."""


class Layout(NamedTuple):
    levels: tuple[str, ...]
    domains: tuple[tuple[Address, int], ...]
    """How many pods go to each domain, in the order of the pods' ranks."""

    @property
    def by_host(self) -> bool:
        return self.levels[-1] == HOSTNAME_LABEL


def unpack(assignment: TopologyAssignment) -> Layout:
    domains: list[tuple[Address, int]] = []
    for part in assignment.slices:
        size = min(part.domain_count, MAX_SLICE)
        addresses = zip(*(_unpack_level(each, size) for each in part.values_per_level), strict=False)
        domains += zip(addresses, part.pod_counts.individual or repeat(part.pod_counts.universal or 0), strict=False)
    return Layout(assignment.levels, tuple(domains))


def _unpack_level(level: LevelValues, size: int) -> list[str]:
    if each := level.individual:
        return [each.prefix + root + each.suffix for root in each.roots]
    return [level.universal or ""] * size


def pack(layout: Layout) -> TopologyAssignment:
    slices = []
    for start in range(0, len(layout.domains), MAX_SLICE):
        addresses, counts = zip(*layout.domains[start : start + MAX_SLICE], strict=True)
        slices.append(
            AssignmentSlice(
                domain_count=len(counts),
                values_per_level=tuple(map(_pack_level, zip(*addresses, strict=True))),
                pod_counts=PodCounts(universal=counts[0]) if len(set(counts)) == 1 else PodCounts(individual=counts),
            )
        )
    return TopologyAssignment(levels=layout.levels, slices=tuple(slices))


def _pack_level(values: tuple[str, ...]) -> LevelValues:
    if len(set(values)) == 1:
        return LevelValues(universal=values[0])
    prefix = _common_start(values)
    rests = [each.removeprefix(prefix) for each in values]
    suffix = _common_start([each[::-1] for each in rests])[::-1]
    roots = tuple(each.removesuffix(suffix) for each in rests)
    return LevelValues(individual=IndividualValues(roots=roots, prefix=prefix, suffix=suffix))


def _common_start(values: Sequence[str]) -> str:
    first, last = min(values), max(values)
    return next((first[:end] for end, letter in enumerate(first) if letter != last[end]), first)
