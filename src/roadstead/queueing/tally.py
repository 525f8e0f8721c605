"""What each queue's status reports, counted from the stored Workloads as they change."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from roadstead.api.kueue.workload import Workload
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.intake import wants_quota
from roadstead.scheduling.demand import Pool
from roadstead.scheduling.workloads import usage_of


@dataclass(slots=True)
class Holdings:
    workloads: int = 0
    usage: Counter[Pool] = field(default_factory=Counter)


@dataclass(slots=True)
class Totals:
    pending: int = 0
    reserving: Holdings = field(default_factory=Holdings)
    admitted: Holdings = field(default_factory=Holdings)


class Tally:
    """Queues are named by key, so a ClusterQueue by its name and a LocalQueue as `namespace/name`."""

    def __init__(self, catalog: Catalog, on_change: Callable[[str], None]) -> None:
        self._catalog = catalog
        self._on_change = on_change
        self._totals: dict[str, Totals] = {}
        self._growing_in = catalog.workloads.index(_growing_in)
        catalog.workloads.on_change(self._workload_changed)

    def of_local_queue(self, key: str) -> Totals:
        return self._of(key)

    def of_cluster_queue(self, name: str) -> Totals:
        own = self._of(name)
        feeders = [each for each in self._catalog.local_queues_of[name] if each.spec.stop_policy == "None"]
        return Totals(sum(self.of_local_queue(each.key).pending for each in feeders), own.reserving, own.admitted)

    def _of(self, key: str) -> Totals:
        """While a slice and the one that it replaces both hold quota, what they have in common counts once."""
        totals = self._totals.get(key) or Totals()
        for new in self._growing_in[key]:
            old = self._catalog.workloads.get(new.replaces)
            if old and old.quota and new.quota and old.local_queue_key == new.local_queue_key:
                common = Counter(usage_of(old, old.quota)) & Counter(usage_of(new, new.quota))
                reserving, admitted = totals.reserving, totals.admitted
                if old.holds("Admitted") and new.holds("Admitted"):
                    admitted = Holdings(admitted.workloads, admitted.usage - common)
                totals = Totals(totals.pending, Holdings(reserving.workloads, reserving.usage - common), admitted)
        return totals

    def _workload_changed(self, _: str, old: Workload | None, new: Workload | None) -> None:
        for workload, sign in ((new, 1), (old, -1)):
            if workload and (quota := workload.quota):
                usage = {pool: sign * amount for pool, amount in usage_of(workload, quota).items()}
                admitted = workload.holds("Admitted")
                for key in (workload.local_queue_key, quota.cluster_queue):
                    totals = self._open(key)
                    for holdings in (totals.reserving, totals.admitted) if admitted else (totals.reserving,):
                        holdings.workloads += sign
                        holdings.usage.update(usage)
                    self._close(key, totals)
            elif workload and wants_quota(workload):
                totals = self._open(workload.local_queue_key)
                totals.pending += sign
                self._close(workload.local_queue_key, totals)

    def _open(self, key: str) -> Totals:
        return self._totals.get(key) or self._totals.setdefault(key, Totals())

    def _close(self, key: str, totals: Totals) -> None:
        if not (totals.pending or totals.reserving.workloads):
            del self._totals[key]
        self._on_change(key)


def _growing_in(workload: Workload) -> list[str]:
    quota = workload.quota if workload.replaces else None
    return [workload.local_queue_key, quota.cluster_queue] if quota else []
