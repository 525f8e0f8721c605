"""What each LocalQueue has used of late. Under admission fair sharing, the one that has used least goes first."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from roadstead.api.duration import parse_duration
from roadstead.api.kueue.configuration import AdmissionFairSharing
from roadstead.scheduling.demand import Usage


@dataclass(slots=True)
class Consumption:
    sampled_at: float
    amounts: dict[str, float] = field(default_factory=dict)
    """A moving average of the usage by resource: in cores for cpu, and otherwise in the resource's own unit."""
    weight: float = 1
    score: float = 0


class Ledger:
    """Without settings it keeps nothing, and every score is 0."""

    def __init__(self, settings: AdmissionFairSharing | None) -> None:
        self.enabled = settings is not None
        settings = settings or AdmissionFairSharing()
        self.interval = max(1, parse_duration(settings.usage_sampling_interval).total_seconds())
        self._half_life = parse_duration(settings.usage_half_life_time).total_seconds()
        self._prices = settings.resource_weights
        self._pages: dict[str, Consumption] = {}

    def get(self, local_queue: str) -> Consumption | None:
        return self._pages.get(local_queue)

    def score(self, local_queue: str) -> float:
        page = self._pages.get(local_queue)
        return page.score if page else 0

    def open(self, local_queue: str, weight: float, amounts: Mapping[str, float], sampled_at: float) -> None:
        """Set the weight. The rest is taken only the first time, since from then on the ledger knows better."""
        if self.enabled:
            page = self._pages.setdefault(local_queue, Consumption(sampled_at, dict(amounts)))
            page.weight = weight
            self._rescore(page)

    def close(self, local_queue: str) -> None:
        self._pages.pop(local_queue, None)

    def enter(self, local_queue: str, usage: Usage) -> None:
        """An admission counts at once as one interval's use, or a queue could take everything between two samples."""
        if page := self._pages.get(local_queue):
            self._add(page, usage, self._faded(self.interval))

    def sample(self, local_queue: str, usage: Usage, now: float) -> None:
        page = self._pages[local_queue]
        faded = self._faded(max(0, now - page.sampled_at))
        page.amounts = {resource: amount * (1 - faded) for resource, amount in page.amounts.items()}
        page.sampled_at = now
        self._add(page, usage, faded)

    def _faded(self, seconds: float) -> float:
        """The part of past usage that is forgotten in this time. With no half-life, none is ever remembered."""
        return 1 - math.pow(0.5, seconds / self._half_life) if self._half_life > 0 else 0

    def _add(self, page: Consumption, usage: Usage, part: float) -> None:
        for (_, resource), units in usage.items():
            amount = units / 1000 if resource == "cpu" else units
            page.amounts[resource] = page.amounts.get(resource, 0) + amount * part
        self._rescore(page)

    def _rescore(self, page: Consumption) -> None:
        used = sum(amount * self._prices.get(resource, 1) for resource, amount in sorted(page.amounts.items()))
        page.score = used / page.weight if page.weight > 0 else math.inf
