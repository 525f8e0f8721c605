"""The Workload controller: writes the scheduler's decisions, and all else that does not depend on a Workload's job."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.names import IN_USE_FINALIZER, JOB_UID_LABEL
from roadstead.api.kueue.quota import StopPolicy
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Write, event, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog, respecified
from roadstead.queueing.revision import DEACTIVATED, Revision
from roadstead.scheduling.decisions import Preempt
from roadstead.scheduling.workloads import admission_of, resource_requests_of

_GROUNDS = {
    "InClusterQueue": "which goes first in the same ClusterQueue",
    "InCohortReclamation": "whose ClusterQueue reclaims the quota that it lent",
    "InCohortReclaimWhileBorrowing": "which has a higher priority and borrows from the same cohort",
    "InCohortFairSharing": "whose ClusterQueue has less than its fair share",
}


class WorkloadController:
    def __init__(self, catalog: Catalog, admitter: Admitter, writer: Writer) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self.controller = Controller("Workload", self._reconcile, writer, self._refused)
        admitter.on_workload = self.controller.retract
        catalog.workloads.on_change(lambda key, *_: self.controller.add(key))
        catalog.cluster_queues.on_change(self._cluster_queue_changed)
        catalog.local_queues.on_change(self._local_queue_changed)

    def _cluster_queue_changed(self, name: str, old: ClusterQueue | None, new: ClusterQueue | None) -> None:
        if _stop_policy(old) != _stop_policy(new):
            evicted = (each for each in self._catalog.waiting_in(name) if each.holds("Evicted"))
            for workload in (*self._catalog.reserving_in[name], *evicted):
                self.controller.add(workload.key)

    def _local_queue_changed(self, key: str, old: LocalQueue | None, new: LocalQueue | None) -> None:
        if respecified(old, new):
            for workload in self._catalog.submitted_to[key]:
                self.controller.add(workload.key)

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        if write.priority != Priority.MESSAGE:
            self._admitter.refused(key, error.message)

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        workload = self._catalog.workloads.get(key)
        if workload is None:
            return
        revision = Revision(workload, now)
        ownerless = not workload.metadata.owner_references
        if ownerless and (workload.finished or workload.deleting):
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
        elif ownerless and JOB_UID_LABEL in workload.metadata.labels:
            revision.finish("OwnerNotFound", "Its job is gone")
        elif not workload.finished:
            self._advance(revision)
        yield from revision.effects()

    def _advance(self, revision: Revision) -> None:
        key = revision.stored.key
        if admit := self._admitter.admissions.get(key):
            revision.reserve(admission_of(admit))
        if not revision.workload.spec.active:
            _deactivate(revision)
        elif revision.workload.quota is None:
            self._requeue(revision)
            self._explain(revision)
        elif revision.workload.holds("Evicted"):
            pass  # The next step is its job's: to stop, and then release it.
        elif preempt := self._admitter.preemptions.get(key):
            self._preempt(revision, preempt)
        else:
            self._run(revision, revision.workload.quota.cluster_queue)

    def _run(self, revision: Revision, cluster_queue: str) -> None:
        admitted = revision.workload.holds("Admitted")
        for kind, name, policy in self._stop_policies(revision.workload):
            if admitted and policy == "HoldAndDrain":
                return revision.evict(f"{kind}Stopped", f"{kind} {name} is stopped")
            if not admitted and policy != "None":
                return revision.unreserve("Inadmissible", f"{kind} {name} is stopped")
        if not admitted:
            revision.admit(cluster_queue)
        return None

    def _preempt(self, revision: Revision, decision: Preempt) -> None:
        preemptor = decision.preemptor
        message = f"Preempted to make room for {preemptor.key} (UID: {preemptor.uid}), {_GROUNDS[decision.ground]}"
        revision.evict("Preempted", message)
        revision.set("Preempted", True, decision.ground, message)
        revision.note("Preempted", message)
        if winner := self._catalog.workloads.get(preemptor.key):
            message = (
                f"Preempted {decision.victim.key} (UID: {decision.victim.uid}) in ClusterQueue {decision.victim.queue}"
            )
            revision.events.append(event(WORKLOADS, winner, "PreemptedWorkload", message))

    def _requeue(self, revision: Revision) -> None:
        """Put an evicted Workload back once what it was evicted for is over."""
        workload = revision.workload
        if (backoff := workload.status.requeue_state) and backoff.requeue_at:
            if not revision.due(backoff.requeue_at):
                return
            revision.change(Priority.ADMISSION, requeue_state=backoff.replace(requeue_at=None))
        requeued = workload.condition("Requeued")
        if requeued is None or requeued.holds:
            return
        reason, message = "BackoffFinished", "Its backoff is over"
        if requeued.reason.startswith(DEACTIVATED):
            reason, message = "Reactivated", "It is active again"
        for kind, name, policy in self._stop_policies(workload):
            if requeued.reason == f"{kind}Stopped":
                if policy != "None":
                    return
                reason, message = f"{kind}Restarted", f"{kind} {name} is no longer stopped"
        revision.set("Requeued", True, reason, message, Priority.ADMISSION)

    def _explain(self, revision: Revision) -> None:
        explanation = self._admitter.explain(revision.stored.key)
        if explanation is None:
            return
        said = revision.workload.condition("QuotaReserved")
        if not explanation.tried and said and said.reason == explanation.wait.reason:
            return  # Its eviction, or what it last ran into, tells more than that others are ahead.
        if revision.set("QuotaReserved", False, *explanation.wait, Priority.MESSAGE):
            revision.note("Pending", explanation.wait.message, warning=True)
        if explanation.request:
            revision.change(Priority.MESSAGE, resource_requests=resource_requests_of(explanation.request))

    def _stop_policies(self, workload: Workload) -> Iterator[tuple[str, str, StopPolicy]]:
        local_queue = self._catalog.local_queues.get(workload.local_queue_key)
        yield "LocalQueue", workload.spec.queue_name, _stop_policy(local_queue)
        if source := workload.status.admission or (local_queue and local_queue.spec):
            name = source.cluster_queue
            yield "ClusterQueue", name, _stop_policy(self._catalog.cluster_queues.get(name))


def _deactivate(revision: Revision) -> None:
    workload = revision.workload
    evicted = workload.holds("Evicted")
    back_in_queue = workload.quota is None and workload.holds("Requeued")
    if back_in_queue or not (evicted and evicted.reason.startswith(DEACTIVATED)):
        revision.evict(DEACTIVATED, "The workload is deactivated")
    elif workload.quota is None:
        return
    # Nothing runs for a Workload that has no quota, and nobody else would release one that has no job.
    if workload.quota is None or not workload.metadata.owner_references:
        revision.release()


def _stop_policy(queue: ClusterQueue | LocalQueue | None) -> StopPolicy:
    return queue.spec.stop_policy if queue else "None"
