"""What has happened to a Workload between two of its stored versions. The log and the metrics both tell of it."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import Condition
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.scheduling.decisions import Decision, Preempt

Step = Literal["created", "reserved", "admitted", "ready", "evicted", "released", "finished"]


class Milestone(NamedTuple):
    step: Step
    workload: Workload
    """As it is afterwards."""
    cluster_queue: str
    at: datetime
    reason: str = ""
    cause: str = ""
    first: bool = False
    """Whether it is the Workload's first eviction for this reason and cause."""
    preemption: Preempt | None = None

    def since(self, condition: Condition | None) -> float:
        """Seconds from the condition's last transition, or without one from the Workload's creation."""
        start = condition.last_transition_time if condition else self.workload.metadata.creation_timestamp
        return max(0, (self.at - (start or self.at)).total_seconds())

    @property
    def waited(self) -> float:
        """Seconds since it was made, or last put back in its queue."""
        return self.since(self.workload.condition("Requeued"))


class Milestones:
    """Each is told once, when it is seen stored. What the first list shows is an earlier process's doing."""

    def __init__(self, catalog: Catalog, admitter: Admitter) -> None:
        self.listeners: list[Callable[[Milestone], None]] = []
        self._catalog = catalog
        self._preemptions: dict[str, Preempt] = {}  # A victim's status does not name the queue that it made room in.
        admitter.on_attempt.append(self._decided)
        catalog.workloads.on_change(self._workload_changed)

    def _decided(self, decisions: Iterable[Decision], _: float) -> None:
        for decision in decisions:
            if isinstance(decision, Preempt):
                self._preemptions[decision.victim.key] = decision

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        if new is None:
            self._preemptions.pop(key, None)
        elif self._catalog.workloads.live:
            for milestone in passed(old, new, self._cluster_queue(old, new), datetime.now(UTC)):
                if milestone.step in ("evicted", "finished"):
                    preemption = self._preemptions.pop(key, None)
                    if milestone.reason == "Preempted":
                        milestone = milestone._replace(preemption=preemption)
                for listener in self.listeners:
                    listener(milestone)

    def _cluster_queue(self, old: Workload | None, new: Workload) -> str:
        if admission := new.admission or (old and old.admission):
            return admission.cluster_queue
        local_queue = self._catalog.local_queues.get(new.local_queue_key)
        return local_queue.spec.cluster_queue if local_queue else ""


def passed(old: Workload | None, new: Workload, cluster_queue: str, now: datetime) -> Iterator[Milestone]:
    """One write can hold several steps, and so can a gap in the watch."""
    before = {each.type: each for each in old.status.conditions if each.holds} if old else {}
    after = {each.type: each for each in new.status.conditions if each.holds}
    fresh = {
        type
        for type, condition in after.items()
        if type not in before or before[type].last_transition_time != condition.last_transition_time
    }
    held = bool(old and old.admission)
    if old is None:
        yield Milestone("created", new, cluster_queue, now)
    if held or new.admission:
        earlier = _evictions(old)
        for (reason, cause), count in _evictions(new).items():
            if count > (count_before := earlier.get((reason, cause), 0)):
                yield Milestone("evicted", new, cluster_queue, now, reason, cause, first=not count_before)
    if new.admission:
        if "QuotaReserved" in fresh:
            yield Milestone("reserved", new, cluster_queue, now)
        if "Admitted" in fresh:
            yield Milestone("admitted", new, cluster_queue, now)
        if "PodsReady" in fresh and after["PodsReady"].reason == "Started":
            yield Milestone("ready", new, cluster_queue, now)
    elif held and "Evicted" in after:
        yield Milestone("released", new, cluster_queue, now, after["Evicted"].reason)
    if "Finished" in after and "Finished" not in before:
        yield Milestone("finished", new, cluster_queue, now, after["Finished"].reason)


def _evictions(workload: Workload | None) -> dict[tuple[str, str], int]:
    stats = workload.status.scheduling_stats if workload else None
    return {(each.reason, each.underlying_cause): each.count for each in stats.evictions} if stats else {}
