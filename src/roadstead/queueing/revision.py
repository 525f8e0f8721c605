"""The next status of a Workload, built up step by step and then written at once. No I/O, and the time is given."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from roadstead.api.kueue.workload import (
    WORKLOADS,
    Admission,
    AdmissionCheckState,
    EvictionCount,
    RequeueState,
    SchedulingStats,
    Workload,
)
from roadstead.api.meta import with_condition
from roadstead.api.model import merge_patch
from roadstead.api.own.terms import HELD
from roadstead.kube.effects import Effect, Event, Priority, Wake, event, patch

DEACTIVATED = "Deactivated"
OUT_OF_TIME = "MaximumExecutionTimeExceeded"
_REQUEUED_AT_ONCE = ("Preempted", "NodeFailures", HELD)


class Revision:
    def __init__(self, stored: Workload, now: datetime) -> None:
        self.stored = stored
        self.now = now
        self.workload = stored
        """As it will be."""
        self.events: list[Event] = []
        self._priority = Priority.MESSAGE
        self._contested = False
        self._alarms: list[datetime] = []

    def effects(self) -> Iterator[Effect]:
        if self.workload.status != self.stored.status:
            changes = {"status": merge_patch(self.stored.status, self.workload.status)}
            priority = (
                Priority.CONTESTED if self._contested and self._priority == Priority.ADMISSION else self._priority
            )
            yield patch(WORKLOADS, self.stored, changes, priority, subresource="status", events=self.events)
        if self._alarms:
            yield Wake(min(self._alarms))

    # Small steps

    def change(self, priority: Priority, **fields: Any) -> None:
        """Set fields of the status. The write is as urgent as the most urgent step that changed something."""
        status = self.workload.status
        if any(getattr(status, name) != value for name, value in fields.items()):
            self.workload = self.workload.replace(status=status.replace(**fields))
            self._priority = min(self._priority, priority)

    def set(self, type: str, holds: bool, reason: str, message: str, priority: Priority = Priority.STATUS) -> bool:
        """Set a condition. False if it already said so."""
        old = self.workload.condition(type)
        if old and (old.holds, old.reason, old.message) == (holds, reason, message):
            return False
        conditions, generation = self.workload.status.conditions, self.stored.metadata.generation
        changed = with_condition(conditions, type, holds, reason, message, now=self.now, generation=generation)
        self.change(priority, conditions=changed)
        return True

    def drop(self, type: str, priority: Priority = Priority.STATUS) -> None:
        self.change(priority, conditions=tuple(each for each in self.workload.status.conditions if each.type != type))

    def note(self, reason: str, message: str, *, warning: bool = False) -> None:
        self.events.append(event(WORKLOADS, self.stored, reason, message, warning=warning))

    def due(self, at: datetime) -> bool:
        """Whether `at` has come. If not, the Workload is looked at again when it does."""
        if at > self.now:
            self._alarms.append(at)
        return at <= self.now

    # The transitions of a Workload's life

    def reserve(self, admission: Admission, *, contested: bool = False) -> None:
        queue, self._contested = admission.cluster_queue, contested
        if self.workload.admission is None:
            self._end_run()  # Someone else may have released it, and left what was true of the last run.
        self.change(Priority.ADMISSION, admission=admission, resource_requests=())
        self.set("QuotaReserved", True, "QuotaReserved", f"Quota reserved in ClusterQueue {queue}")
        requeued = self.workload.holds("Requeued")
        since = requeued.last_transition_time if requeued else self.stored.metadata.creation_timestamp or self.now
        self.note(
            "QuotaReserved", f"Quota reserved in ClusterQueue {queue} after {(self.now - since).total_seconds():.0f}s"
        )
        for type in ("Evicted", "Preempted"):
            if earlier := self.workload.holds(type):
                self.set(type, False, "QuotaReserved", f"Previously: {earlier.message}")

    def admit(self, cluster_queue: str) -> None:
        self.set("Admitted", True, "Admitted", "The workload is admitted", Priority.ADMISSION)
        self.note("Admitted", f"Admitted by ClusterQueue {cluster_queue}")
        if self.workload.metadata.owner_references:
            self._await_pods()  # Its job's controller would spend a write of its own on this.

    def evict(self, reason: str, message: str, cause: str = "") -> None:
        """Ask for the Workload's pods to be stopped. It keeps its quota until `release`."""
        spelt = f"{reason}DueTo{cause}" if cause and reason == DEACTIVATED else reason
        self.set("Evicted", True, spelt, message, Priority.EVICTION)
        self.note(f"EvictedDueTo{spelt}", message)
        counts = {(each.reason, each.underlying_cause): each.count for each in self._evictions()}
        counts[reason, cause] = counts.get((reason, cause), 0) + 1
        evictions = tuple(EvictionCount(reason=r, underlying_cause=c, count=n) for (r, c), n in counts.items())
        self.change(Priority.EVICTION, scheduling_stats=SchedulingStats(evictions=evictions), unhealthy_nodes=())
        self.reset_checks(forgive=reason == DEACTIVATED)

    def release(self) -> None:
        """Give back the quota of an evicted Workload whose pods are gone, and which is on no worker."""
        if (evicted := self.workload.holds("Evicted")) and not self.workload.status.cluster_name:
            self.set("Requeued", evicted.reason in _REQUEUED_AT_ONCE, evicted.reason, evicted.message)
            self.unreserve("Pending", evicted.message)

    def unreserve(self, reason: str, message: str) -> None:
        self.change(Priority.RELEASE, admission=None, unhealthy_nodes=())
        self.set("QuotaReserved", False, reason, message)
        self.reset_checks()
        self._end_run()

    def complete_release(self) -> None:
        """Someone has set QuotaReserved to False, and left the rest. The quota is free already."""
        self.change(Priority.MESSAGE, admission=None, unhealthy_nodes=())
        self._end_run()

    def deactivate(self, cause: str, message: str) -> None:
        """The first of three writes: `spec.active` follows, and then the eviction, which names the cause."""
        self.set("DeactivationTarget", True, cause, message, Priority.EVICTION)

    def defer(self, until: datetime) -> None:
        """Keep the Workload out of its queue until then, unless it is to stay out longer already."""
        state = self.workload.status.requeue_state or RequeueState()
        until = until.replace(microsecond=0)
        if until > (state.requeue_at or self.now):
            self.change(Priority.EVICTION, requeue_state=state.replace(requeue_at=until))

    def reset_checks(self, *, forgive: bool = False) -> None:
        """A verdict is for one reservation. Rejected stands until it has had its effect, which `forgive` says."""
        kept = ("Pending",) if forgive else ("Pending", "Rejected")
        checks = self.workload.status.admission_checks
        for until in filter(None, map(retry_time, checks)):
            self.defer(until)
        fresh = tuple(each if each.state in kept else _reset(each, self.now) for each in checks)
        self.change(Priority.ADMISSION, admission_checks=fresh)

    def finish(self, reason: str, message: str) -> None:
        self.set("Finished", True, reason, message, Priority.RELEASE)

    def _end_run(self) -> None:
        if admitted := self.workload.holds("Admitted"):
            evicted = self.workload.holds("Evicted")
            # One that ran out of time gets all of it again if it is reactivated.
            if not (evicted and evicted.reason == f"{DEACTIVATED}DueTo{OUT_OF_TIME}"):
                ran = max(0, int((self.now - admitted.last_transition_time).total_seconds()))
                past = self.workload.status.accumulated_past_execution_time_seconds or 0
                self.change(Priority.ADMISSION, accumulated_past_execution_time_seconds=past + ran)
            if all(each.state == "Ready" for each in self.workload.status.admission_checks):
                self.set("Admitted", False, "NoReservation", "The workload has no quota")
            else:
                message = "The workload has no quota, and not all its checks are Ready"
                self.set("Admitted", False, "NoReservationUnsatisfiedChecks", message)
        if self.workload.condition("PodsReady"):
            self._await_pods()

    def _await_pods(self) -> None:
        self.set("PodsReady", False, "WaitForStart", "Not all pods are ready or succeeded")

    def _evictions(self) -> tuple[EvictionCount, ...]:
        stats = self.workload.status.scheduling_stats
        return stats.evictions if stats else ()


def retry_time(check: AdmissionCheckState) -> datetime | None:
    """When a check that says Retry wants the Workload back in its queue, if it has named a time."""
    if check.state != "Retry" or check.requeue_after_seconds is None:
        return None
    return check.last_transition_time + timedelta(seconds=check.requeue_after_seconds)


def _reset(check: AdmissionCheckState, now: datetime) -> AdmissionCheckState:
    return check.replace(
        state="Pending",
        message=f"Reset to Pending; it was {check.state}",
        last_transition_time=now.replace(microsecond=0),
        retry_count=(check.retry_count or 0) + 1 if check.state == "Retry" else None,
        pod_set_updates=(),
    )
