"""Deletes finished Workloads, and the jobs of those that the operator has deactivated, once their time is up."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from roadstead.api.duration import Duration, parse_duration
from roadstead.api.kueue.configuration import WorkloadRetention
from roadstead.api.kueue.names import IN_USE_FINALIZER
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Wake, Write, delete, event, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.revision import DEACTIVATED
from roadstead.queueing.workloads.owners import Owners, job_of, may_be_custom


class RetentionController:
    def __init__(self, catalog: Catalog, writer: Writer, policy: WorkloadRetention) -> None:
        self._workloads = workloads = catalog.workloads
        self._writer = writer
        self._after_finished = _length(policy.after_finished)
        self._after_deactivated = _length(policy.after_deactivated_by_kueue)
        self._by_custom_owner = workloads.index(
            lambda each: [] if self._job_expiry(each) is None else map(may_be_custom, job_of(each))
        )
        self._owners = Owners(catalog.cache, lambda: True in self._by_custom_owner, workloads)
        self.controller = Controller("Retention", self._reconcile, writer, self._refused)
        workloads.on_change(self._workload_changed)
        self._owners.definitions.on_change(lambda *_: self._kinds_changed())
        self._owners.definitions.on_live.append(self._kinds_changed)

    def _workload_changed(self, key: str, *versions: Workload | None) -> None:
        if any(each and (each.finished or not each.spec.active) for each in versions):
            self.controller.retract(key)

    def _kinds_changed(self) -> None:
        for workload in self._by_custom_owner[True]:
            self.controller.add(workload.key)

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        if workload := self._workloads.get(key):
            message = f"Cannot delete {write.resource.kind} {write.key}: {error.message}"
            self._writer.record(event(WORKLOADS, workload, "FailedDelete", message, warning=True))

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        workload = self._workloads.get(key)
        if workload is None:
            return
        finished = workload.holds("Finished")
        if finished and finished.reason == "FailedToStart" and workload.metadata.owner_references:
            return  # Its job would get another, which would preempt others only to fail in the same way.
        if finished and self._after_finished is not None:
            expiry = finished.last_transition_time + self._after_finished
            yield from [Wake(expiry)] if now < expiry else _delete_workload(workload)
        elif (job_expiry := self._job_expiry(workload)) and not self._only_growth(workload):
            yield from [Wake(job_expiry)] if now < job_expiry else self._delete_job(workload)

    def _only_growth(self, workload: Workload) -> bool:
        """Whether its job has another slice to run on."""
        replaced = self._workloads.get(workload.replaces)
        return replaced is not None and not replaced.finished

    def _job_expiry(self, workload: Workload) -> datetime | None:
        if self._after_deactivated is None or workload.spec.active or workload.finished or workload.deleting:
            return None
        evicted = workload.holds("Evicted")
        # If it has been back in its queue since that eviction, this is another deactivation, not yet recorded.
        if evicted is None or (workload.quota is None and workload.holds("Requeued")):
            return None
        by_operator = evicted.reason.startswith(f"{DEACTIVATED}DueTo")
        return evicted.last_transition_time + self._after_deactivated if by_operator else None

    def _delete_job(self, workload: Workload) -> Iterator[Effect]:
        told = event(WORKLOADS, workload, "Deleted", "Deleted its job, having kept it deactivated for the set time")
        for index, owner in enumerate(job_of(workload)):
            if write := self._owners.deletion(owner, workload.metadata.namespace, [] if index else [told]):
                yield write
            elif self._owners.definitions.live or not may_be_custom(owner):
                message = (
                    f"Cannot delete {owner.kind} {owner.name}: it is not a known kind of job in {owner.api_version}"
                )
                yield event(WORKLOADS, workload, "FailedDelete", message, warning=True)


def _delete_workload(workload: Workload) -> Iterator[Effect]:
    if IN_USE_FINALIZER in workload.metadata.finalizers:
        yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
    elif not workload.deleting:
        told = event(WORKLOADS, workload, "Deleted", "Deleted, having been kept for the set time after it finished")
        yield delete(WORKLOADS, workload, Priority.STATUS, events=[told])


def _length(duration: Duration | None) -> timedelta | None:
    return None if duration is None else parse_duration(duration)
