"""Starts and stops one job, and tells when its pods are gone."""

from collections.abc import Generator, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Generic

from roadstead.api.core import read_template
from roadstead.api.kueue.workload import PodSet, Workload
from roadstead.api.meta import ObjectT
from roadstead.api.model import Json, combined
from roadstead.kube.effects import Event, Priority, Wake, Write, event, patch
from roadstead.queueing.jobs.blueprint import admitted_counts
from roadstead.queueing.jobs.kind import JobKind, JobState, PodSetEdit
from roadstead.queueing.jobs.originals import originals
from roadstead.queueing.jobs.templates import Additions, reshape, started
from roadstead.queueing.jobs.topology import with_topology

STRAGGLER_MARGIN = timedelta(seconds=60)
"""How long past their grace period pods may hold quota while terminating. On a dead node they would for ever."""
MAX_GRACE = 365 * 24 * 3600
RETRY = timedelta(seconds=5)
FENCE_ANNOTATION = "roadstead.dev/fence"


class Driver(Generic[ObjectT]):
    def __init__(
        self,
        kind: JobKind[ObjectT],
        job: ObjectT,
        state: JobState,
        now: datetime,
        *,
        queued: bool,
        refused: bool,
        in_doubt: bool,
    ) -> None:
        """`queued`: it may not run unless admitted. `refused`: the API server would not take the latest write to it.

        `in_doubt`: a write that was sent for this version of it, such as its start, may yet turn out to be stored.
        """
        self.kind = kind
        self.job = job
        self.now = now
        self.state = state
        self.pod_sets: tuple[PodSet, ...] = ()
        self.fault = ""
        """Why its pod sets cannot be told."""
        self._queued = queued
        self._refused = refused
        self._in_doubt = in_doubt
        try:
            self.pod_sets = kind.pod_sets(job)
            self.pod_sets = with_topology(self.pod_sets)
        except ValueError as error:
            self.fault = str(error)

    def event(self, reason: str, message: str, *, warning: bool = False) -> Event:
        return event(self.kind.resource, self.job, reason, message, warning=warning)

    def start(self, workload: Workload, additions: Mapping[str, Additions], told: Event) -> Write:
        """Raises `Conflict`."""
        return self._edit(self._edits(workload, additions, admitted_counts(workload)), self.kind.suspend(False), told)

    def stop(self, workload: Workload | None, reason: str, message: str) -> Iterator[Write]:
        """Suspend the job, and then take out what was added to start it."""
        if not self.state.suspended:
            if workload is None or workload.quota or self._queued:
                told = self.event("Stopped" if workload and workload.quota else "Suspended", f"{message} ({reason})")
                yield patch(self.kind.resource, self.job, self.kind.suspend(True), Priority.JOB, events=[told])
        elif workload and (edits := self.restoration(workload)):
            yield self._edit(edits, {})

    def stopped(self, workload: Workload, since: datetime | None) -> Generator[Wake | Write, None, bool]:
        """Whether `stop` has done its work and the pods are gone, so that the Workload is no longer needed."""
        if not self.state.suspended:
            return not (workload.quota or self._queued)
        if self.restoration(workload) and not self._refused:
            return False
        if workload.quota and self._in_doubt:
            # This is sent only if the other write gets no answer. Once either is stored, the other cannot be.
            fence = {"metadata": {"annotations": {FENCE_ANNOTATION: self.job.metadata.resource_version}}}
            yield patch(self.kind.resource, self.job, fence, Priority.JOB)
            return False
        return workload.quota is None or (yield from self.drained(since))

    def drained(self, since: datetime | None) -> Generator[Wake, None, bool]:
        if self.state.terminating and not self.state.active:
            specs = (read_template(each.template).spec for each in self.pod_sets)
            grace = min(max((each.termination_grace_period_seconds for each in specs), default=0), MAX_GRACE)
            deadline = (since or self.now) + timedelta(seconds=grace) + STRAGGLER_MARGIN
            if self.now < deadline:
                yield Wake(deadline)
                return False
        return not self.state.active

    def restoration(self, workload: Workload) -> list[PodSetEdit]:
        """What it takes to make the job as its user made it."""
        if not any(started(each.template) for each in self.pod_sets):
            return []
        return self._edits(workload, {}, {each.name: each.count for each in workload.spec.pod_sets})

    def _edits(
        self, workload: Workload, additions: Mapping[str, Additions], counts: Mapping[str, int]
    ) -> list[PodSetEdit]:
        before = originals(workload)
        edits = []
        for current in self.pod_sets:
            original = before.get(current.name, current)
            changes = reshape(current.template, original.template, additions.get(current.name) or Additions())
            count = current.count if original.min_count is None else counts.get(current.name, current.count)
            if changes or count != current.count:
                edits.append(PodSetEdit(current.name, changes, None if count == current.count else count))
        return edits

    def _edit(self, edits: list[PodSetEdit], also: Json, *events: Event) -> Write:
        kind, job = self.kind, self.job
        if any(each.template for each in edits) and (unlock := kind.unlock(job)):
            return patch(kind.resource, job, unlock, Priority.JOB, subresource="status")
        changes = combined(kind.edit(job, edits), also) if edits else also
        return patch(kind.resource, job, changes, Priority.JOB, events=events)
