"""The life cycle of one queued job: given the job and its Workload as they are stored, what to do next.

    suspended -> Workload -> admitted -> started -> finished
                    ^                       |
                    +-- released <- stopped and restored <- evicted

Two rules keep quota honest. A job runs only while a stored Workload admits it as it is. A Workload lets go of its quota
only when the job's pods are gone.
"""

from collections.abc import Generator, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Generic

from roadstead.api.core import read_template
from roadstead.api.kueue.names import IN_USE_FINALIZER, PRIORITY_CLASS_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Admission, PodSet, Workload
from roadstead.api.meta import ObjectT
from roadstead.api.model import Json, combined
from roadstead.kube.effects import Effect, Event, Priority, Wake, Write, create, delete, event, patch, set_finalizer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs import blueprint
from roadstead.queueing.jobs.additions import MissingFlavor, additions_for
from roadstead.queueing.jobs.kind import JobKind, Outcome, PodSetEdit
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.jobs.readiness import report_readiness
from roadstead.queueing.jobs.templates import Additions, Conflict, reshape, started
from roadstead.queueing.jobs.terms import check_terms
from roadstead.queueing.jobs.topology import with_topology
from roadstead.queueing.priorities import Rank, rank_of
from roadstead.queueing.revision import Revision

STRAGGLER_MARGIN = timedelta(seconds=60)
"""How long past their grace period pods may hold quota while terminating. On a dead node they would for ever."""
MAX_GRACE = 365 * 24 * 3600
RETRY = timedelta(seconds=5)


def abandon(
    workload: Workload, now: datetime, reason: str = "OwnerNotFound", message: str = "Its job is gone"
) -> Iterator[Effect]:
    """No job runs on this Workload, or ever will. The garbage collector deletes it after its owner."""
    if workload.finished or workload.deleting:
        yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
    else:
        revision = Revision(workload, now)
        revision.finish(reason, message)
        yield from revision.effects()


class Lifecycle(Generic[ObjectT]):
    def __init__(
        self, kind: JobKind[ObjectT], catalog: Catalog, policy: JobPolicy, job: ObjectT, now: datetime, refused: bool
    ) -> None:
        """`refused` says that the API server would not take the latest write to the job."""
        self._kind = kind
        self._catalog = catalog
        self._policy = policy
        self._job = job
        self._now = now
        self._refused = refused
        self._state = kind.state(job)
        self._pod_sets: tuple[PodSet, ...] = ()
        self._fault = str(next(check_terms(job), ""))
        try:
            self._pod_sets = kind.pod_sets(job)
            self._pod_sets = with_topology(self._pod_sets)
        except ValueError as error:
            self._fault = str(error)

    def steps(self, workload: Workload | None) -> Iterator[Effect]:
        state, job = self._state, self._job
        if workload is None:
            if not (state.outcome or job.deleting) and self._policy.queues(job):
                yield from self._enqueue()
        elif state.outcome:
            yield from self._finish(workload, state.outcome)
        elif job.deleting:
            if (yield from self._drained(job.metadata.deletion_timestamp)):
                yield from abandon(workload, self._now)
        elif workload.deleting:
            yield from self._stop(workload, "WorkloadDeleted", "Its Workload is being deleted")
            if (yield from self._stopped(workload, workload.metadata.deletion_timestamp)):
                yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
        elif problem := self._misfit(workload):
            yield from self._discard(workload, problem)
        elif workload.finished:
            yield from self._stop(workload, "WorkloadFinished", "Its Workload has finished")
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
        else:
            yield from self._follow(workload)

    # The Workload follows the job.

    def _enqueue(self) -> Iterator[Effect]:
        if not self._state.suspended:
            yield from self._stop(None, "NoMatchingWorkload", "It has no Workload")
            return
        if self._fault:
            yield self._event("ErrWorkloadCompose", f"It cannot be queued: {self._fault}", warning=True)
            return
        rank = rank_of(self._catalog, self._job, self._pod_sets)
        if rank.value is None:
            yield self._missing(rank)
            return
        resource = self._kind.resource
        manifest = blueprint.new_workload(resource, self._job, self._pod_sets, rank, self._policy.copied_labels)
        name = f"{self._job.metadata.namespace}/{manifest['metadata']['name']}"
        yield create(
            WORKLOADS,
            manifest,
            Priority.ADMISSION,
            events=[self._event("CreatedWorkload", f"Created Workload: {name}")],
        )

    def _misfit(self, workload: Workload) -> str | None:
        if not self._policy.asks_for_queue(self._job):
            return "it is no longer queued"
        if self._fault:
            return self._fault
        if workload.finished and self._restoration(workload):
            return None  # Look again once it is as its user made it.
        if workload.status.admission or workload.finished:
            return blueprint.misfit(workload, self._job, self._pod_sets, self._state.remaining)
        return None

    def _discard(self, workload: Workload, problem: str) -> Iterator[Effect]:
        if workload.quota and IN_USE_FINALIZER not in workload.metadata.finalizers:
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, True)  # It holds the quota meanwhile.
        else:
            told = self._event("DeletedWorkload", f"Deleted Workload {workload.key}: {problem}")
            yield delete(WORKLOADS, workload, Priority.EVICTION, events=[told])

    def _finish(self, workload: Workload, outcome: Outcome) -> Iterator[Effect]:
        if workload.finished or workload.deleting:
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
            return
        revision = Revision(workload, self._now)
        revision.finish("Succeeded" if outcome.succeeded else "Failed", outcome.message)
        revision.events.append(self._event("FinishedWorkload", f"Workload {workload.key} is finished"))
        yield from revision.effects()

    def _updates(self, workload: Workload) -> Iterator[Effect]:
        changes: Json = {}
        if not workload.status.admission and self._state.suspended and not self._restoration(workload):
            changes = blueprint.updates(workload, self._job, self._pod_sets)
        source, name = workload.spec.priority_class_ref, self._job.metadata.labels.get(PRIORITY_CLASS_LABEL)
        labelled = source is not None and source.kind == "WorkloadPriorityClass"
        # Once quota is reserved, one WorkloadPriorityClass can only be swapped for another.
        if name and not (source and labelled and source.name == name) and (labelled or not workload.quota):
            rank = rank_of(self._catalog, self._job, self._pod_sets)
            if rank.value is None:
                yield self._missing(rank)
            else:
                changes |= {"priorityClassRef": rank.source, "priority": rank.value}
        annotations = blueprint.annotation_updates(workload, self._job)
        if changes or annotations:
            told = self._event("UpdatedWorkload", f"Updated Workload {workload.key} to match the job")
            yield patch(
                WORKLOADS,
                workload,
                {"metadata": {"annotations": annotations}, "spec": changes},
                Priority.JOB,
                events=[told],
            )

    # The job follows the Workload.

    def _follow(self, workload: Workload) -> Iterator[Effect]:
        yield from self._updates(workload)
        revision = Revision(workload, self._now)
        revision.change(Priority.RELEASE, reclaimable_pods=blueprint.reclaimable(workload, self._state.remaining))
        report_readiness(revision, self._state.pods_ready and not self._state.suspended)
        evicted, quota = workload.holds("Evicted"), workload.quota
        if evicted:
            yield from self._stop(workload, evicted.reason, evicted.message)
            if quota and (yield from self._stopped(workload, evicted.last_transition_time)):
                revision.release()
        elif not (quota and workload.holds("Admitted")):
            yield from self._stop(workload, "NotAdmitted", "It is not admitted")
        elif self._state.suspended and workload.spec.active:
            yield from self._start(revision, quota)
        if (waiting := workload.condition("QuotaReserved")) and waiting.reason == "Inadmissible":
            yield self._event("Inadmissible", waiting.message, warning=True)
        if quota and (news := [c for c in workload.status.admission_checks if c.state == "Pending" and c.message]):
            yield self._event("UpdatedAdmissionCheck", "; ".join(f"{each.name}: {each.message}" for each in news))
        yield from revision.effects()

    def _start(self, revision: Revision, admission: Admission) -> Iterator[Effect]:
        workload = revision.stored
        try:
            additions = additions_for(self._catalog, workload, admission)
            edits = self._edits(workload, additions, blueprint.admitted_counts(workload))
        except MissingFlavor as name:
            yield self._event("FlavorNotFound", f"It cannot start, since ResourceFlavor {name} is gone", warning=True)
            yield Wake(self._now + RETRY)
        except Conflict as conflict:
            revision.finish("FailedToStart", f"The job cannot start: {conflict}")
            revision.events.append(self._event("FailedToStart", f"It cannot start: {conflict}", warning=True))
        else:
            told = self._event("Started", f"Admitted by ClusterQueue {admission.cluster_queue}")
            yield self._edit(edits, self._kind.suspend(False), told)

    def _stop(self, workload: Workload | None, reason: str, message: str) -> Iterator[Write]:
        """Suspend the job, and then take out what was added to start it."""
        if not self._state.suspended:
            if workload is None or workload.quota or self._policy.asks_for_queue(self._job):
                told = self._event("Stopped" if workload and workload.quota else "Suspended", f"{message} ({reason})")
                yield patch(self._kind.resource, self._job, self._kind.suspend(True), Priority.JOB, events=[told])
        elif workload and (edits := self._restoration(workload)):
            yield self._edit(edits, {})

    def _stopped(self, workload: Workload, since: datetime | None) -> Generator[Wake, None, bool]:
        """Whether `_stop` has done its work and the pods are gone, so that the Workload is no longer needed."""
        if not self._state.suspended:
            return not (workload.quota or self._policy.asks_for_queue(self._job))
        if self._restoration(workload) and not self._refused:
            return False
        return workload.quota is None or (yield from self._drained(since))

    def _drained(self, since: datetime | None) -> Generator[Wake, None, bool]:
        if self._state.terminating and not self._state.active:
            specs = (read_template(each.template).spec for each in self._pod_sets)
            grace = min(max((each.termination_grace_period_seconds for each in specs), default=0), MAX_GRACE)
            deadline = (since or self._now) + timedelta(seconds=grace) + STRAGGLER_MARGIN
            if self._now < deadline:
                yield Wake(deadline)
                return False
        return not self._state.active

    def _restoration(self, workload: Workload) -> list[PodSetEdit]:
        if not any(started(each.template) for each in self._pod_sets):
            return []
        return self._edits(workload, {}, {each.name: each.count for each in workload.spec.pod_sets})

    def _edits(
        self, workload: Workload, additions: Mapping[str, Additions], counts: Mapping[str, int]
    ) -> list[PodSetEdit]:
        originals = {each.name: each for each in workload.spec.pod_sets}
        edits = []
        for current in self._pod_sets:
            original = originals.get(current.name, current)
            changes = reshape(current.template, original.template, additions.get(current.name) or Additions())
            count = current.count if original.min_count is None else counts.get(current.name, current.count)
            if changes or count != current.count:
                edits.append(PodSetEdit(current.name, changes, None if count == current.count else count))
        return edits

    def _edit(self, edits: list[PodSetEdit], also: Json, *events: Event) -> Write:
        kind, job = self._kind, self._job
        if any(each.template for each in edits) and (unlock := kind.unlock(job)):
            return patch(kind.resource, job, unlock, Priority.JOB, subresource="status")
        changes = combined(kind.edit(job, edits), also) if edits else also
        return patch(kind.resource, job, changes, Priority.JOB, events=events)

    # Telling the user

    def _event(self, reason: str, message: str, *, warning: bool = False) -> Event:
        return event(self._kind.resource, self._job, reason, message, warning=warning)

    def _missing(self, rank: Rank) -> Event:
        assert rank.source
        message = f"{rank.source.kind} {rank.source.name} doesn't exist; create it, or name another"
        return self._event("PriorityClassNotFound", message, warning=True)
