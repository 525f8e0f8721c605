"""The Workload controller: writes the scheduler's decisions, and all else that does not depend on a Workload's job."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.names import IN_USE_FINALIZER, JOB_UID_LABEL
from roadstead.api.kueue.quota import StopPolicy
from roadstead.api.kueue.workload import WORKLOADS, Admission, Workload
from roadstead.api.own.terms import HELD, HELD_MESSAGE, is_held
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Write, event, patch, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog, respecified
from roadstead.queueing.revision import Revision
from roadstead.queueing.workloads import checks
from roadstead.queueing.workloads.eviction import Stop, evict_inactive, reactivate, release_unattended, requeue
from roadstead.queueing.workloads.limits import PodsReadyLimit, limit_execution_time
from roadstead.scheduling.decisions import Preempt
from roadstead.scheduling.workloads import admission_of, resource_requests_of

_GROUNDS = {
    "InClusterQueue": "which goes first in the same ClusterQueue",
    "InCohortReclamation": "whose ClusterQueue reclaims the quota that it lent",
    "InCohortReclaimWhileBorrowing": "which has a higher priority and borrows from the same cohort",
    "InCohortFairSharing": "whose ClusterQueue has less than its fair share",
}


class WorkloadController:
    def __init__(self, catalog: Catalog, admitter: Admitter, writer: Writer, settings: Configuration) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self._pods_ready = PodsReadyLimit(settings.wait_for_pods_ready)
        self.controller = Controller("Workload", self._reconcile, writer, self._refused)
        admitter.on_workload = self.controller.retract
        catalog.workloads.on_change(lambda key, *_: self.controller.add(key))
        catalog.cluster_queues.on_change(self._cluster_queue_changed)
        catalog.local_queues.on_change(self._local_queue_changed)

    def _cluster_queue_changed(self, name: str, old: ClusterQueue | None, new: ClusterQueue | None) -> None:
        if not respecified(old, new):
            return
        rechecked = _check_terms(old) != _check_terms(new)
        if rechecked or _stop_policy(old) != _stop_policy(new) or new is None or new.deleting:
            waiting = (each for each in self._catalog.waiting_in(name) if rechecked or each.holds("Evicted"))
            for workload in (*self._catalog.reserving_in[name], *waiting):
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
        elif workload.finished:
            return
        elif workload.spec.active and workload.holds("DeactivationTarget"):
            yield patch(WORKLOADS, workload, {"spec": {"active": False}}, Priority.EVICTION)
        else:
            self._advance(revision)
        yield from revision.effects()

    def _advance(self, revision: Revision) -> None:
        stored = revision.stored
        if stored.status.admission and not stored.admission:
            revision.complete_release()
        # A check's objection is always written, which takes the Workload out of its queue and so voids the decision.
        objected = any(each.state in ("Retry", "Rejected") for each in stored.status.admission_checks)
        if (admit := self._admitter.admissions.get(stored.key)) and not objected:
            revision.reserve(admission_of(admit), contested=admit.contested)
        if not stored.spec.active:
            evict_inactive(revision)
        elif quota := revision.workload.quota:
            self._hold(revision, quota)
        else:
            self._wait(revision)

    def _wait(self, revision: Revision) -> None:
        reactivate(revision)
        if not checks.heed_rejection(revision):
            requeue(revision, self._stops(revision.workload))
            self._list_checks(revision)
            if not checks.checks_saying(revision.workload, "Retry"):
                self._explain(revision)

    def _hold(self, revision: Revision, quota: Admission) -> None:
        listed = self._list_checks(revision)
        if checks.heed_rejection(revision) or limit_execution_time(revision):
            return
        if not (revision.workload.holds("Evicted") or checks.heed_retry(revision)):
            if preempt := self._admitter.preemptions.get(revision.stored.key):
                self._preempt(revision, preempt)
            elif revision.workload.holds("Admitted"):
                self._run(revision)
            elif is_held(revision.workload):
                revision.unreserve(HELD, HELD_MESSAGE)
            elif problem := self._closed(revision.workload, quota):
                revision.unreserve("Inadmissible", problem)
            elif not listed:
                revision.unreserve("Inadmissible", f"More than {checks.MAX_CHECKS} admission checks apply to it")
            else:
                checks.admit_when_cleared(revision, quota)
        release_unattended(revision)

    def _run(self, revision: Revision) -> None:
        if is_held(revision.workload):
            return revision.evict(HELD, "It was put on hold")
        for kind, name, policy in self._stops(revision.workload):
            if policy == "HoldAndDrain":
                return revision.evict(f"{kind}Stopped", f"{kind} {name} is stopped")
        return self._pods_ready.enforce(revision)

    def _closed(self, workload: Workload, quota: Admission) -> str | None:
        """Why its queues would no longer let it start."""
        local_queue = self._catalog.local_queues.get(workload.local_queue_key)
        queues = local_queue, self._catalog.cluster_queues.get(quota.cluster_queue)
        for queue, (kind, name, policy) in zip(queues, self._stops(workload), strict=True):
            if queue is None or queue.deleting:
                return f"{kind} {name} is gone, or being deleted"
            if policy != "None":
                return f"{kind} {name} is stopped"
        return None

    def _list_checks(self, revision: Revision) -> bool:
        """False if more apply than can be listed."""
        workload = revision.workload
        queue = self._catalog.cluster_queues.get(self._cluster_queue_of(workload))
        if queue is None:
            return True
        names = checks.required_checks(queue.spec, workload.quota)
        # A new reservation is sent as it is. The API server's refusal then tells the user, and frees the quota.
        if len(names) > checks.MAX_CHECKS and workload.quota == revision.stored.quota:
            return False
        checks.list_checks(revision, names)
        return True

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

    def _cluster_queue_of(self, workload: Workload) -> str:
        local_queue = self._catalog.local_queues.get(workload.local_queue_key)
        source = workload.admission or (local_queue and local_queue.spec)
        return source.cluster_queue if source else ""

    def _stops(self, workload: Workload) -> Iterator[Stop]:
        local_queue = self._catalog.local_queues.get(workload.local_queue_key)
        yield Stop("LocalQueue", workload.spec.queue_name, _stop_policy(local_queue))
        name = self._cluster_queue_of(workload)
        yield Stop("ClusterQueue", name, _stop_policy(self._catalog.cluster_queues.get(name)))


def _check_terms(queue: ClusterQueue | None) -> object:
    """All that decides which of a queue's checks apply to a Workload."""
    return (queue.spec.check_rules, set(queue.spec.flavor_names)) if queue and queue.spec.check_rules else None


def _stop_policy(queue: ClusterQueue | LocalQueue | None) -> StopPolicy:
    return queue.spec.stop_policy if queue else "None"
