"""What a ClusterQueue has spent of its budget in this period."""

from collections.abc import Mapping

from roadstead.api.own.policy import Policy, period_around


class Purse:
    def __init__(self) -> None:
        self.spent: dict[str, float] = {}  # by resource, whole units times seconds
        self.rate: Mapping[str, int] = {}  # what the queue has been using since the last `advance`
        self.exhausted: frozenset[str] = frozenset()
        self.renews_at = 0.0
        self._at: float | None = None

    def advance(self, policy: Policy, now: float) -> None:
        began, self.renews_at = period_around(policy.period, now)
        since = now if self._at is None else min(self._at, now)
        if since < began:
            self.spent, since = {}, began
        for resource, amount in self.rate.items():
            self.spent[resource] = self.spent.get(resource, 0) + amount * (now - since)
        self._at = now
        self.exhausted = frozenset(name for name, most in policy.budget if self.spent.get(name, 0) >= most)

    def correct(self, policy: Policy, spent: Mapping[str, float], now: float) -> None:
        """Someone knows better."""
        self.spent, self._at = dict(spent), now
        self.advance(policy, now)
