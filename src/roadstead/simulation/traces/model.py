"""A trace: what was submitted when, and how long it ran."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from roadstead.errors import RoadsteadError

MAX_JOBS = 2_000_000
MAX_PODS = 1_000_000
MAX_SECONDS = 10**10


class SimulationError(RoadsteadError):
    """A trace, a queue or a policy cannot be used."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """Times are in seconds. `gpus`, `cpus` and `memory` (in bytes) are for all its pods together."""

    name: str = ""
    submit: float
    runtime: float
    time_limit: float | None = None
    queue: str = ""
    priority: int = 0
    pods: int = 1
    gpus: float = 0
    cpus: float = 0
    memory: float = 0
    line: int = field(default=0, compare=False)

    def __post_init__(self) -> None:
        for name, most in _BOUNDS:
            if not (isinstance(value := getattr(self, name) or 0, float | int) and 0 <= value <= most):
                raise SimulationError(f"{self.where}: its {name} must be a number from 0 to {most:g}, not {value!r}.")
        if self.pods < 1 or self.time_limit == 0:
            raise SimulationError(f"{self.where}: its {'pods' if self.pods < 1 else 'time_limit'} must be above 0.")

    @property
    def where(self) -> str:
        return f"Line {self.line} of the trace" if self.line else f"The job {self.name!r}"

    @property
    def limit(self) -> float:
        return math.inf if self.time_limit is None else self.time_limit


_BOUNDS = (
    *((name, MAX_SECONDS) for name in ("submit", "runtime", "time_limit")),
    ("pods", MAX_PODS),
    *((name, 2**63) for name in ("gpus", "cpus", "memory")),
)


@dataclass(frozen=True)
class Trace:
    jobs: Sequence[Job]
    notes: Sequence[str] = ()
    """A sentence for each thing in its file that is left out."""
