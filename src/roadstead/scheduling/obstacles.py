"""Why a Workload waits, as data.

An obstacle holds no figure that moves as others come and go, so its text is written to the cluster once, not at
every change of usage.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from roadstead.api.core import Taint
from roadstead.api.quantity import from_units
from roadstead.scheduling.demand import Pool


@dataclass(frozen=True, slots=True)
class Uncovered:
    pod_set: str
    resource: str
    queue: str

    def __str__(self) -> str:
        return f"resource {self.resource} unavailable in ClusterQueue {self.queue}"


@dataclass(frozen=True, slots=True)
class Tainted:
    pod_set: str
    flavor: str
    taint: Taint

    def __str__(self) -> str:
        return f"untolerated taint {self.taint} in flavor {self.flavor}"


@dataclass(frozen=True, slots=True)
class WrongLabels:
    pod_set: str
    flavor: str

    def __str__(self) -> str:
        return f"the labels of flavor {self.flavor} do not match its node selector or node affinity"


@dataclass(frozen=True, slots=True)
class TooLarge:
    """More than the queue could get even if nothing else ran."""

    pod_set: str
    pool: Pool
    needed: int
    ceiling: int

    def __str__(self) -> str:
        flavor, resource = self.pool
        return (
            f"insufficient quota for {resource} in flavor {flavor} (it needs {from_units(resource, self.needed)},"
            f" and the queue can never have more than {from_units(resource, self.ceiling)})"
        )


@dataclass(frozen=True, slots=True)
class InUse:
    pod_set: str
    pool: Pool
    needed: int

    def __str__(self) -> str:
        flavor, resource = self.pool
        needed = from_units(resource, self.needed)
        return f"insufficient unused quota for {resource} in flavor {flavor} (it needs {needed})"


@dataclass(frozen=True, slots=True)
class Unplaceable:
    """The flavor cannot serve the pod set's topology request, whatever its nodes."""

    pod_set: str
    flavor: str
    cause: str

    def __str__(self) -> str:
        return f"flavor {self.flavor} cannot place it: {self.cause}" if self.flavor else self.cause


@dataclass(frozen=True, slots=True)
class NoRoom:
    pod_set: str
    flavor: str
    count: int
    level: str  # at which all its pods must share a domain, if any
    slice_size: int
    ever: bool  # not even if every placed Workload were gone

    def __str__(self) -> str:
        pods = f"{self.count} pod{'s' * (self.count != 1)}" + f" in slices of {self.slice_size}" * (self.slice_size > 1)
        where = f"no single {self.level} of flavor {self.flavor} has" if self.level else ""
        where = where or f"the nodes of flavor {self.flavor} do not have"
        return f"{where} room for its {pods}" + ", even with no other workload running" * self.ever


@dataclass(frozen=True, slots=True)
class OverBudget:
    pod_set: str
    resource: str
    queue: str
    period: str

    def __str__(self) -> str:
        return f"ClusterQueue {self.queue} has spent its budget of {self.resource} for this {self.period}"


@dataclass(frozen=True, slots=True)
class Promised:
    """It would fit, but backfill holds it back."""

    queue: str

    def __str__(self) -> str:
        return f"by the time limits, to start it could delay the workload at the head of ClusterQueue {self.queue}"


@dataclass(frozen=True, slots=True)
class AwaitingPods:
    def __str__(self) -> str:
        return "waiting for the pods of all admitted workloads to be ready"


@dataclass(frozen=True, slots=True)
class AwaitingVictims:
    count: int

    def __str__(self) -> str:
        return f"waiting for {self.count} preempted workload{'s' if self.count > 1 else ''} to stop"


@dataclass(frozen=True, slots=True)
class Outranked:
    def __str__(self) -> str:
        return "the quota that it needs is promised to a workload that goes first"


@dataclass(frozen=True, slots=True)
class Behind:
    queue: str

    def __str__(self) -> str:
        return f"waiting behind other workloads in ClusterQueue {self.queue}"


PodSetObstacle: TypeAlias = Uncovered | Tainted | WrongLabels | TooLarge | InUse | Unplaceable | NoRoom | OverBudget
Obstacle: TypeAlias = PodSetObstacle | AwaitingVictims | AwaitingPods | Outranked | Behind | Promised


def describe(obstacles: Iterable[Obstacle]) -> str:
    """One line for a condition or an Event."""
    by_pod_set: dict[str | None, list[str]] = {}
    for obstacle in obstacles:
        pod_set = obstacle.pod_set if isinstance(obstacle, PodSetObstacle) else None
        by_pod_set.setdefault(pod_set, []).append(str(obstacle))
    return "; ".join(f"pod set {name}: " * bool(name) + ", ".join(texts) for name, texts in by_pod_set.items())
