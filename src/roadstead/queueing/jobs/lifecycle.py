"""The life cycle of one queued job: given the job and its Workload as they are stored, what to do next.

    suspended -> Workload -> admitted -> started -> finished
                    ^                       |
                    +-- released <- stopped and restored <- evicted

Two rules keep quota honest. A job runs only while a stored Workload admits it as it is. A Workload lets go of its quota
only when the job's pods are gone.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from roadstead.api.batch import REPORT_TIMEOUT
from roadstead.api.kueue.names import IN_USE_FINALIZER
from roadstead.api.kueue.workload import WORKLOADS, Admission, Workload, is_elastic
from roadstead.kube.effects import Effect, Priority, Wake, create, delete, patch, set_finalizer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs import blueprint, prebuilt, slices, upkeep
from roadstead.queueing.jobs.additions import MissingFlavor, additions_for
from roadstead.queueing.jobs.driver import RETRY, Driver
from roadstead.queueing.jobs.elastic_pods import ElasticPods
from roadstead.queueing.jobs.kind import Outcome, Scrutiny
from roadstead.queueing.jobs.lineage import MAX_DEPTH, Ancestry
from roadstead.queueing.jobs.originals import originals_update
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.jobs.readiness import report_readiness
from roadstead.queueing.jobs.scaling import Scaler, withdraw
from roadstead.queueing.jobs.templates import Conflict
from roadstead.queueing.jobs.terms import check_terms, prebuilt_name
from roadstead.queueing.jobs.validation import check_elastic
from roadstead.queueing.priorities import rank_of
from roadstead.queueing.revision import Revision

OUT_OF_SYNC = "OutOfSync"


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


class Lifecycle:
    def __init__(
        self, driver: Driver[Any], catalog: Catalog, policy: JobPolicy, pods: ElasticPods, own: Sequence[Workload]
    ) -> None:
        """`own` are all the Workloads that the job controls."""
        self._driver = driver
        self._catalog = catalog
        self._policy = policy
        self._pods = pods
        self._job = driver.job
        self._state = driver.state
        self._now = driver.now
        self._prebuilt = prebuilt_name(driver.job)
        self._elastic = is_elastic(driver.job)
        # Slices aside, only others can make a second Workload. The one that holds quota counts, else the oldest.
        self._own = sorted(own, key=lambda each: (each.quota is None, each.metadata.creation_timestamp, each.key))
        self._names = {each.metadata.name for each in own}

    def _workloads(self) -> tuple[Workload | None, Workload | None]:
        """The one that counts, and the slice that is to follow it."""
        return slices.current_and_next(self._own) if self._elastic else (next(iter(self._own), None), None)

    def paid_for(self) -> bool:
        """Whether pods may be made for the job as it stands. If not, and it runs, `steps` is about to stop it."""
        workload, _ = self._workloads()
        if workload is None or not (workload.quota or self._policy.asks_for_queue(self._job)):
            return not self._policy.manages(self._job.metadata.namespace) or self._policy.may_run_unadmitted(self._job)
        admitted = workload.quota and workload.holds("Admitted") and not workload.holds("Evicted")
        return bool(admitted) and self._ending(workload) is None

    def steps(self) -> Iterator[Effect]:
        workload, successor = self._workloads()
        for other in self._own:
            if other is not workload and other is not successor:
                yield from abandon(other, self._now, OUT_OF_SYNC, "Its job has another Workload")
        if workload is None:
            if not (self._state.outcome or self._job.deleting) and self._policy.manages(self._job.metadata.namespace):
                yield from self._without_workload()
        elif (ending := self._ending(workload)) is not None:
            yield from withdraw(self._driver, successor)
            yield from ending
        else:
            yield from self._follow(workload, successor)

    # Getting a Workload

    def _without_workload(self) -> Iterator[Effect]:
        driver = self._driver
        if (ancestry := self._policy.lineage.ancestry(self._job)) != Ancestry():
            yield from self._as_child(ancestry)
        elif not self._policy.asks_for_queue(self._job):
            return
        elif not self._state.suspended:
            yield from driver.stop(None, "NoMatchingWorkload", "It has no Workload")
        elif fault := driver.fault or self._objection():
            yield driver.event("ErrWorkloadCompose", f"It cannot be queued: {fault}", warning=True)
        elif self._prebuilt:
            yield self._adopt()
        else:
            yield self._enqueue()

    def _as_child(self, ancestry: Ancestry) -> Iterator[Effect]:
        """It is never resumed from here: its parent must first give it the placement of the admission."""
        top, missing = ancestry.top, ancestry.missing
        if self._policy.may_run_unadmitted(self._job):
            return
        if ancestry.too_deep:
            message = f"It is more than {MAX_DEPTH} jobs deep, or its owners form a cycle"
            yield self._driver.event("JobNestingTooDeep", message, warning=True)
        elif missing and not top:
            message = f"It waits for its owner, {missing.kind} {missing.name}, which cannot be found"
            yield self._driver.event("OwnerNotFound", message, warning=True)
        else:
            assert top
            message = f"It is part of {top.kind} {top.name}, which is not admitted"
        yield from self._driver.stop(None, "NotAdmitted", message)

    def _objection(self) -> str | None:
        """What the hooks would have refused, had they been asked."""
        errors = *check_terms(self._job), *check_elastic(self._driver.kind, self._job)
        return str(errors[0]) if errors else None

    def _adopt(self) -> Effect:
        (key,) = prebuilt.prebuilt_keys(self._job)
        workload = self._catalog.workloads.get(key)
        if (problem := prebuilt.unavailable(workload)) or workload is None:
            message = f"It waits for its prebuilt Workload {self._prebuilt}, which {problem}"
            return self._driver.event("PrebuiltWorkloadNotFound", message, warning=True)
        told = self._driver.event("AdoptedWorkload", f"Adopted Workload: {key}")
        return prebuilt.adoption(self._driver.kind.resource, self._job, workload, [told])

    def _enqueue(self) -> Effect:
        resource, pod_sets = self._driver.kind.resource, self._driver.pod_sets
        rank = rank_of(self._catalog, self._job, pod_sets, self._driver.kind.priority_class(self._job))
        if rank.value is None:
            return upkeep.missing_class(resource, self._job, rank)
        manifest = blueprint.new_workload(resource, self._job, pod_sets, rank, self._policy.copied_labels)
        if self._elastic:
            manifest = slices.as_first_slice(manifest, resource, self._job, self._names)
        name = f"{self._job.metadata.namespace}/{manifest['metadata']['name']}"
        told = self._driver.event("CreatedWorkload", f"Created Workload: {name}")
        return create(WORKLOADS, manifest, Priority.ADMISSION, events=[told])

    # Parting with it

    def _ending(self, workload: Workload) -> Iterator[Effect] | None:
        """The steps that are left, if the job will not run on this Workload again."""
        if self._state.outcome:
            return self._finish(workload, self._state.outcome)
        if self._job.deleting:
            return self._outlive(workload)
        if workload.deleting:
            return self._let_go(workload)
        if problem := self._estranged(workload):
            return self._discard(workload, problem)
        if self._prebuilt:
            if not workload.finished and (problem := self._mismatch(workload)):
                return self._fall_out_of_sync(workload, problem)
        elif problem := self._misfit(workload):
            return self._discard(workload, problem)
        return self._rest(workload) if workload.finished else None

    def _estranged(self, workload: Workload) -> str | None:
        if not self._policy.asks_for_queue(self._job):
            return "it is no longer queued"
        if top := self._policy.lineage.ancestry(self._job).top:
            return f"it is part of {top.kind} {top.name}, which is queued"
        if self._prebuilt not in ("", workload.metadata.name):
            return f"it names the prebuilt Workload {self._prebuilt}"
        return None

    def _misfit(self, workload: Workload) -> str | None:
        driver = self._driver
        if driver.fault:
            return driver.fault
        if self._elastic != is_elastic(workload):
            return f"it is {'now' if self._elastic else 'no longer'} elastic"
        if workload.finished and driver.restoration(workload):
            return None  # Look again once it is as its user made it.
        if workload.admission or workload.finished:
            has_started = not self._state.suspended or workload.holds("Evicted")
            scrutiny = driver.kind.scrutiny if has_started else Scrutiny.TEMPLATES
            return blueprint.misfit(workload, self._job, driver.pod_sets, self._state.remaining, scrutiny)
        return self._objection()

    def _mismatch(self, workload: Workload) -> str | None:
        driver = self._driver
        if workload.quota is None and driver.restoration(workload):
            return None
        remaining, scrutiny = self._state.remaining, driver.kind.scrutiny
        return driver.fault or prebuilt.mismatch(workload, self._job, driver.pod_sets, remaining, scrutiny)

    def _finish(self, workload: Workload, outcome: Outcome) -> Iterator[Effect]:
        if workload.finished or workload.deleting:
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
            return
        if outcome.at and not (yield from self._driver.drained(outcome.at)):
            return
        revision = Revision(workload, self._now)
        revision.finish("Succeeded" if outcome.succeeded else "Failed", outcome.message)
        revision.events.append(self._driver.event("FinishedWorkload", f"Workload {workload.key} is finished"))
        yield from revision.effects()

    def _outlive(self, workload: Workload) -> Iterator[Effect]:
        if (yield from self._driver.drained(self._job.metadata.deletion_timestamp)):
            yield from abandon(workload, self._now)

    def _let_go(self, workload: Workload) -> Iterator[Effect]:
        yield from self._driver.stop(workload, "WorkloadDeleted", "Its Workload is being deleted")
        if (yield from self._driver.stopped(workload, workload.metadata.deletion_timestamp)):
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)

    def _discard(self, workload: Workload, problem: str) -> Iterator[Effect]:
        if workload.quota and IN_USE_FINALIZER not in workload.metadata.finalizers:
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, True)  # It holds the quota meanwhile.
        else:
            told = self._driver.event("DeletedWorkload", f"Deleted Workload {workload.key}: {problem}")
            yield delete(WORKLOADS, workload, Priority.EVICTION, events=[told])

    def _fall_out_of_sync(self, workload: Workload, problem: str) -> Iterator[Effect]:
        """To finish a Workload frees its quota, so a job that runs on it is evicted first."""
        revision, evicted = Revision(workload, self._now), workload.holds("Evicted")
        message = f"The job does not match its prebuilt Workload: {problem}"
        yield from self._driver.stop(workload, "NoMatchingWorkload", message)
        if (yield from self._driver.stopped(workload, evicted.last_transition_time if evicted else None)):
            revision.finish(OUT_OF_SYNC, message)
            revision.events.append(self._driver.event(OUT_OF_SYNC, message, warning=True))
        elif workload.quota and not evicted:
            revision.evict(OUT_OF_SYNC, message)
        yield from revision.effects()

    def _rest(self, workload: Workload) -> Iterator[Effect]:
        yield from self._driver.stop(workload, "WorkloadFinished", "Its Workload has finished")
        yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)

    # The Workload follows the job.

    def _updates(self, workload: Workload) -> Iterator[Effect]:
        driver = self._driver
        at_rest = not workload.admission and self._state.suspended and not driver.restoration(workload)
        return upkeep.updates(
            self._catalog, driver.kind.resource, self._job, driver.pod_sets, workload, at_rest=at_rest
        )

    # The job follows the Workload.

    def _follow(self, workload: Workload, successor: Workload | None) -> Iterator[Effect]:
        driver, evicted, quota = self._driver, workload.holds("Evicted"), workload.quota
        admission = quota if workload.holds("Admitted") and not evicted else None
        yield from self._updates(workload)
        yield from upkeep.news(driver.kind.resource, self._job, successor or workload)
        if self._elastic and admission and not self._state.suspended:
            yield from self._updates(successor) if successor else ()
            yield from Scaler(driver, self._catalog, self._pods, workload).steps(admission, successor, self._names)
            return

        yield from withdraw(driver, successor)
        revision = Revision(workload, self._now)
        if not (self._elastic and quota):  # What that holds is for the `Scaler` to lower, which knows the pods.
            revision.change(Priority.RELEASE, reclaimable_pods=blueprint.reclaimable(workload, self._state.remaining))
        report_readiness(revision, self._state.pods_ready and not self._state.suspended)
        if evicted and quota and self._state.unreported and self._now < evicted.last_transition_time + REPORT_TIMEOUT:
            yield Wake(evicted.last_transition_time + REPORT_TIMEOUT)
        elif evicted:
            yield from driver.stop(workload, evicted.reason, evicted.message)
            if quota and (yield from driver.stopped(workload, evicted.last_transition_time)):
                revision.release()
        elif admission is None:
            yield from driver.stop(workload, "NotAdmitted", "It is not admitted")
        elif self._state.suspended and workload.spec.active:
            yield from self._start(revision, admission)
        yield from revision.effects()

    def _start(self, revision: Revision, admission: Admission) -> Iterator[Effect]:
        driver, workload = self._driver, revision.stored
        if driver.kind.passage and driver.kind.passage.stranded(self._job, revision):
            return
        if note := originals_update(workload, driver.pod_sets):
            yield patch(WORKLOADS, workload, {"metadata": {"annotations": note}}, Priority.JOB)
            return
        told = driver.event("Started", f"Admitted by ClusterQueue {admission.cluster_queue}")
        try:
            yield driver.start(workload, additions_for(self._catalog, workload, admission), told)
        except MissingFlavor as name:
            yield driver.event("FlavorNotFound", f"It cannot start, since ResourceFlavor {name} is gone", warning=True)
            yield Wake(self._now + RETRY)
        except Conflict as conflict:
            revision.finish("FailedToStart", f"The job cannot start: {conflict}")
            revision.events.append(driver.event("FailedToStart", f"It cannot start: {conflict}", warning=True))
