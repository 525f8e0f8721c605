"""The life cycle of a Workload that pods have: given both as they are stored, what to do next.

    gated -> Workload -> admitted -> ungated -> finished
                ^                       |
                +-- released, replaced <- deleted <- evicted

As for jobs, a pod runs only while a stored Workload admits it, and quota is let go only when the pods are gone. A pod
keeps its finalizer only while the Workload's fate hangs on it.
"""

from collections.abc import Iterator, Sequence

from roadstead.api.kueue.names import GROUP_WORKLOAD_ANNOTATION, IN_USE_FINALIZER, JOB_UID_LABEL
from roadstead.api.kueue.workload import WORKLOADS, ReclaimablePod, Workload
from roadstead.kube.effects import Effect, Priority, Wake, Write, delete, event, patch, set_finalizer
from roadstead.queueing.jobs import upkeep
from roadstead.queueing.jobs.blueprint import own_term_updates
from roadstead.queueing.jobs.driver import RETRY
from roadstead.queueing.jobs.kind import Outcome
from roadstead.queueing.jobs.readiness import report_readiness
from roadstead.queueing.jobs.terms import prebuilt_name, time_limit
from roadstead.queueing.pods import gatekeeper
from roadstead.queueing.pods.claim import shared_ownership
from roadstead.queueing.pods.fitting import Fitting
from roadstead.queueing.pods.pod import QUEUED_PODS, QueuedPod, Stage
from roadstead.queueing.pods.roster import Roster, is_pod
from roadstead.queueing.pods.visit import Visit, dismiss, let_go
from roadstead.queueing.revision import Revision

ON_HOLD = "OnHold"
AWAITING_PODS = "WaitingForReplacementPods"


class Lifecycle:
    def __init__(self, visit: Visit, workload: Workload, pods: Sequence[QueuedPod]) -> None:
        self._visit = visit
        self._workload = workload
        self._pods = pods
        self._roster = Roster(visit, workload, pods)
        self._running = self._roster.at[Stage.RUNNING]
        self._revision = Revision(workload, visit.now)

    def steps(self) -> Iterator[Effect]:
        workload, roster = self._workload, self._roster
        yield from map(Wake, sorted(roster.deadlines())[:1])
        if roster.in_doubt:
            yield Wake(self._visit.now + RETRY)
        if workload.finished or workload.deleting:
            yield from self._rest() if workload.finished else self._go_with_it()
            yield from let_go(self._pods)
            return

        if outcome := roster.outcome:
            self._finish(outcome)
        elif roster.deserted and not roster.busy:
            self._desert()
        elif problem := self._out_of_sync():
            message = f"The pods do not match their prebuilt Workload, which {problem}"
            self._revision.finish("OutOfSync", message)
            self._revision.events += self._visit.tell(self._pods, "OutOfSync", message)
        else:
            yield from self._follow()
        yield from self._revision.effects()
        # Were all its owners to go before the next is entered, the garbage collector would take the Workload.
        if not roster.newcomers or self._visit.refused or self._visit.doomed:
            kept = {each.key for each in roster.remembered() if roster.grouped or not each.deleting}
            yield from let_go(each for each in self._pods if not each.live and each.key not in kept)

    # Endings

    def _finish(self, outcome: Outcome) -> None:
        self._revision.finish("Succeeded" if outcome.succeeded else "Failed", outcome.message)
        message = f"Workload {self._workload.key} is finished"
        self._revision.events.append(event(QUEUED_PODS, self._pods[0], "FinishedWorkload", message))

    def _desert(self) -> None:
        message = "Its pods are gone"
        if evicted := self._workload.holds("Evicted"):
            message = f"{message}: {evicted.message}"
            self._revision.release()
            self._revision.set("Requeued", False, evicted.reason, evicted.message)
        self._revision.finish("OwnerNotFound", message)

    def _out_of_sync(self) -> str | None:
        roster, spec = self._roster, self._workload.spec
        lead = next(iter(roster.at[Stage.GATED]), None)
        if not (lead and prebuilt_name(lead) and roster.untouched) or lead.provided_for:
            return None
        if lead.group_size != (size := sum(each.count for each in spec.pod_sets)):
            return f"is for {size} pods, not {lead.group_size}"
        if time_limit(lead) != spec.maximum_execution_time_seconds:
            return "has another maximum execution time"
        return next((problem for _, problem in roster.misfits), None)

    def _rest(self) -> Iterator[Effect]:
        visit, workload = self._visit, self._workload
        yield from visit.stop(self._running, "WorkloadFinished", "Its Workload has finished")
        yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
        if workload.deleting or IN_USE_FINALIZER in workload.metadata.finalizers:
            return
        if visit.order:
            # A parent needs another, unless that would fail in the same way.
            finished, fitting = workload.holds("Finished"), Fitting(visit, workload, self._roster)
            if finished and finished.reason == "FailedToStart" and not fitting.reason_to_hold:
                yield from visit.tell((), "FailedToStart", finished.message)
            elif not self._roster.busy:
                yield delete(WORKLOADS, workload, Priority.ADMISSION)
        elif visit.accounted_for and not all(map(is_pod, workload.metadata.owner_references)):
            yield delete(WORKLOADS, workload, Priority.STATUS)  # Its parent has dropped the group, and may live on.

    def _go_with_it(self) -> Iterator[Effect]:
        """To delete a Workload is the way to end a group. A parent's gated pods stay, for its next one."""
        doomed = [each for each in self._pods if not each.deleting and not (self._visit.order and each.gated)]
        yield from self._visit.stop(doomed, "WorkloadDeleted", "Its Workload is being deleted")
        if not (self._roster.busy or any(each.live for each in doomed)):
            yield from set_finalizer(WORKLOADS, self._workload, IN_USE_FINALIZER, False)

    # While it lasts

    def _follow(self) -> Iterator[Effect]:
        visit, workload, roster, revision = self._visit, self._workload, self._roster, self._revision
        fitting = Fitting(visit, workload, roster)
        yield from self._ownership()
        yield from fitting.steps()
        if subject := visit.subject(self._pods):
            yield from upkeep.news(*subject, workload)
            if not prebuilt_name(subject[1]) and (changes := own_term_updates(workload, subject[1])):
                yield patch(WORKLOADS, workload, {"metadata": {"annotations": changes}}, Priority.JOB)

        evicted, quota, hold = workload.holds("Evicted"), workload.quota, fitting.reason_to_hold
        if evicted:
            yield from visit.stop(self._running, "WorkloadEvicted", evicted.message)
        elif not (quota and workload.holds("Admitted")):
            yield from visit.stop(self._running, "NotAdmitted", "It is not admitted")
        elif fitting.misfit:
            yield from visit.stop(self._running, "NoMatchingWorkload", f"It is queued again: {fitting.misfit}")
        elif not (hold or workload.status.cluster_name or self._stranded()):
            strays = (pod for pod, _ in roster.misfits if not pod.gated)
            yield from visit.stop(strays, "NoMatchingWorkload", "Its Workload has no place for it")
            yield from gatekeeper.start(visit, roster, revision, quota) if workload.spec.active else ()
        if not hold:
            yield from dismiss(each for each in roster.surplus if each.gated or (quota and not evicted))
            for pod, problem in roster.misfits:
                yield event(QUEUED_PODS, pod, "NoMatchingWorkload", f"Workload {visit.name} {problem}", warning=True)

        if quota and not roster.busy:
            if evicted:
                revision.release()
            elif hold:
                revision.unreserve(ON_HOLD, hold)
        self._report(paused=fitting.paused)
        self._keep_out(hold, needed=fitting.paused or quota is not None)

    def _stranded(self) -> bool:
        order = self._visit.order
        return bool(order and order.kind.passage and order.kind.passage.stranded(order.parent, self._revision))

    def _ownership(self) -> Iterator[Write]:
        """Enter the new pods as owners, and strike off those that are gone. This also adopts a prebuilt Workload."""
        if not (newcomers := self._roster.newcomers):
            return
        meta, present = self._workload.metadata, {each.metadata.uid for each in self._pods}
        staying = [each for each in meta.owner_references if each.uid in present or not is_pod(each)]
        if (order := self._visit.order) and all(map(is_pod, staying)):  # A manager's copy comes without an owner.
            staying.insert(0, order.kind.resource.owner_reference(order.parent))
        metadata = {
            "ownerReferences": [*staying, *map(shared_ownership, newcomers)],
            "labels": {JOB_UID_LABEL: meta.labels.get(JOB_UID_LABEL, newcomers[0].metadata.uid)},
            "annotations": {GROUP_WORKLOAD_ANNOTATION: "true"},
            "finalizers": list(dict.fromkeys([*meta.finalizers, IN_USE_FINALIZER])),
        }
        yield patch(WORKLOADS, self._workload, {"metadata": metadata}, Priority.JOB)

    def _report(self, *, paused: bool) -> None:
        revision, roster = self._revision, self._roster
        spare = tuple(ReclaimablePod(name=name, count=crew.done) for name, crew in roster.crews.items() if crew.done)
        revision.change(Priority.RELEASE, reclaimable_pods=spare if roster.grouped else ())
        if paused:
            return
        if not self._workload.status.cluster_name:
            report_readiness(revision, all(each.ready for each in roster.crews.values()))
        evicted, said = self._workload.holds("Evicted"), self._workload.condition(AWAITING_PODS)
        if not (roster.short and roster.owners):
            if said:
                revision.set(AWAITING_PODS, False, "PodsReady", "No pod is missing")
        elif evicted:
            revision.set(AWAITING_PODS, True, evicted.reason, evicted.message)
        elif not (said and said.holds):
            revision.set(AWAITING_PODS, True, "PodsFailed", "Some of its pods have failed or gone, and need replacing")

    def _keep_out(self, hold: str | None, *, needed: bool) -> None:
        """Keep a Workload that has no quota out of its queue for as long as quota would be wasted on it.

        Unless `needed`, `hold` only keeps it out, and does not take it out: the update that ends it is on its way.
        """
        revision = self._revision
        workload, said = revision.workload, revision.workload.condition("QuotaReserved")
        if workload.quota or workload.finished or any(c.state == "Retry" for c in workload.status.admission_checks):
            return  # A check that says Retry keeps it out, and has the say in this condition.
        held = said is not None and said.reason == ON_HOLD
        if hold and (held or needed):
            revision.set("QuotaReserved", False, ON_HOLD, hold, Priority.EVICTION)
        elif self._roster.short and not self._visit.order:
            revision.set("QuotaReserved", False, ON_HOLD, "It waits for pods to fill its group", Priority.EVICTION)
        elif held:
            revision.set("QuotaReserved", False, "Pending", "It is no longer on hold", Priority.ADMISSION)
