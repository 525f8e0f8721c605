"""What the scheduler tells its caller. It assumes each decision at once; the caller makes it true."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from roadstead.api.kueue.layout import Layout
from roadstead.scheduling.assignment import PodSetPlacement
from roadstead.scheduling.demand import Request, Reservation
from roadstead.scheduling.victims import Ground


@dataclass(frozen=True, slots=True)
class Admit:
    request: Request
    pod_sets: tuple[PodSetPlacement, ...]
    layouts: Mapping[str, Layout]  # by pod set
    contested: bool = False
    """Others have just been preempted where it is admitted."""


@dataclass(frozen=True, slots=True)
class Preempt:
    """The victim keeps its quota until the caller reports it released."""

    victim: Reservation
    preemptor: Request
    ground: Ground


@dataclass(frozen=True, slots=True)
class Explain:
    """`Scheduler.obstacles` has a new answer for these Workloads."""

    keys: tuple[str, ...]


Decision: TypeAlias = Admit | Preempt | Explain
