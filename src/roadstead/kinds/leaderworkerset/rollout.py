"""How many groups there should be, and which of them at the latest revision. Nothing is remembered between steps."""

from collections.abc import Set
from typing import NamedTuple

from roadstead.api.leaderworkerset.model import LeaderWorkerSetSpec


class Step(NamedTuple):
    """What the leaders' StatefulSet is told."""

    groups: int
    extra: int
    """How many of those are surge."""
    partition: int
    """From this index up, groups get the latest revision."""


def next_step(spec: LeaderWorkerSetSpec, last: Step, ready: Set[int], outdated: Set[int]) -> Step:
    """The sets hold indexes of groups. When the revision has just changed, `last.partition` must be above them all."""
    wanted, held = spec.replicas, max(spec.rolling.partition, 0)
    # A percentage can come to nothing after a change of scale, which no hook sees.
    unavailable = spec.unavailable or (0 if spec.surge else 1)
    serving = {index for index in ready if index < last.groups and (index not in outdated or index < last.partition)}

    def spare(groups: int) -> int:
        return sum(index < groups for index in serving) - (wanted - unavailable)

    extra, regular = 0, range(held, wanted)
    if last.extra or not outdated.isdisjoint(regular):
        pending = sum(index in outdated or index not in serving for index in regular)
        extra = spec.surge if pending > spec.surge else max(pending - unavailable, 0)
        while extra < min(last.extra, spec.surge) and spare(wanted + extra) < min(spare(last.groups), 0):
            extra += 1

    partition, budget = min(last.partition, wanted + extra), spare(wanted + extra)
    while partition > held:
        costs = partition - 1 in serving and partition - 1 in outdated
        if costs and budget <= 0:
            break
        partition, budget = partition - 1, budget - costs
    return Step(wanted + extra, extra, max(partition, held))
