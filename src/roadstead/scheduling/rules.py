"""The settings of the scheduler that hold for the whole cluster."""

from dataclasses import dataclass
from typing import Self

from roadstead.api.kueue.configuration import AdmissionFairSharing, Configuration, Strategy


@dataclass(frozen=True, slots=True)
class Rules:
    fair_strategies: tuple[Strategy, ...] = ()
    """Fair sharing is on if there are any."""
    admission_fairness: AdmissionFairSharing | None = None
    ignore_undeclared: bool = False
    """Whether a resource that a queue has no quota for is free, rather than unavailable."""
    one_at_a_time: bool = False
    """Whether nothing is admitted while any Workload that holds quota has pods that are not ready."""

    @classmethod
    def of(cls, settings: Configuration) -> Self:
        return cls(
            settings.fair_sharing.preemption_strategies if settings.fair_sharing else (),
            settings.admission_fair_sharing,
            settings.resources.quota_check_strategy == "IgnoreUndeclared",
            settings.wait_for_pods_ready.block_admission,
        )
