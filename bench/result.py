"""What one load came to, for one subject."""

from dataclasses import dataclass, field

from bench.meter import Cost


@dataclass
class Result:
    workloads: int
    figure: float
    """What subjects are compared by, in seconds: the wall time, or for `latency` its median."""
    timed: Cost
    settled: Cost
    """From the same start until nothing more is written."""
    peak_memory: dict[str, int]
    details: dict[str, float] = field(default_factory=dict)
    """Other measures, each named with its unit."""


def percentile(samples: list[float], share: float) -> float:
    return sorted(samples)[min(int(len(samples) * share), len(samples) - 1)]
