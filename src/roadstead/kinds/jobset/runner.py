"""Runs JobSets. A verdict is stored before it is acted on, so a restart of the operator repeats and loses none."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial

from roadstead.api.batch import JOBS, REPORT_TIMEOUT, Job
from roadstead.api.checks import Errors, first_fault
from roadstead.api.core import CLAIMS, PRIORITY_CLASSES, SERVICES
from roadstead.api.embedded import plain
from roadstead.api.equivalence import meaning
from roadstead.api.jobset import names
from roadstead.api.jobset.defaults import defaulted
from roadstead.api.jobset.model import JOBSETS, JobSet, ReplicatedJob
from roadstead.api.jobset.validation import check_jobset
from roadstead.api.meta import Condition, find_condition
from roadstead.api.model import Json, merge_patch
from roadstead.kinds.jobset import render
from roadstead.kinds.jobset.census import Census
from roadstead.kinds.jobset.policies import Restart, judge
from roadstead.kinds.jobset.status import ending, next_status
from roadstead.kinds.limits import expire
from roadstead.kinds.served import Yard
from roadstead.kinds.stopping import SUSPENDED, holds, news
from roadstead.kinds.templates import only, placement
from roadstead.kube.effects import Effect, Priority, Wake, patch
from roadstead.kube.owner import OwnerController, Visit

_GENERATED_LABELS = ("job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid")


class JobSetRunner:
    def __init__(self, yard: Yard) -> None:
        self._yard = yard
        self.controller = controller = OwnerController(yard.cache, yard.writer, JOBSETS, self._steps)
        self._jobs = controller.owns(JOBS, "JobCreationFailed", shared=True)
        # All of these are watched, since a JobSet also uses those that others have made.
        self._services = controller.owns(SERVICES, "HeadlessServiceCreationFailed")
        self._claims = controller.owns(CLAIMS, "PVCCreationFailed")
        self._priorities = yard.cache.informer(PRIORITY_CLASSES)

    def _steps(self, visit: Visit[JobSet]) -> Iterator[Effect]:
        jobset, stored = visit.owner, visit.owner.status
        if not jobset.ours:
            return
        jobs = self._jobs.of(jobset)
        census, end = Census(jobset, jobs), ending(stored.conditions)
        verdict = None if end or jobset.deleting else judge(jobset, census)
        status = next_status(jobset, jobs, census, verdict, visit.now, starting=visit.starting)
        told = list(news(visit, stored.conditions, status.conditions))
        if isinstance(verdict, Restart):
            told.append(visit.event(f"{verdict.action}FailurePolicyAction", str(verdict.failure), warning=True))
        urgent = verdict or status.conditions != stored.conditions
        yield from visit.report(stored, status, Priority.RELEASE if urgent else Priority.STATUS, told)

        yield from visit.remove(self._jobs, census.stale, foreground=True)
        if end:
            yield from visit.remove(self._jobs, (each for each in census if not each.end), foreground=True)
            yield from expire(visit, end.last_transition_time, jobset.spec.ttl_seconds_after_finished, foreground=True)
            return
        if jobset.spec.suspend:
            yield from _suspend(census, status.conditions, visit.now)
        if not (verdict or jobset.deleting):
            yield from self._provide(visit, census)

    def _provide(self, visit: Visit[JobSet], census: Census) -> Iterator[Effect]:
        jobset, suspend, policy = visit.owner, bool(visit.owner.spec.suspend), visit.owner.spec.failure_policy
        due = list(census.due())
        complete = due and all(len(census.current[job.name]) == job.replicas for job in due)
        if not complete and (fault := first_fault(_check(jobset), template="spec.replicatedJobs: a Job template")):
            yield from visit.warn("InvalidSpec", fault)
            return
        if jobset.has_host_names and not self._services.named(jobset, jobset.subdomain):
            yield from visit.ensure(
                self._services, jobset.subdomain, partial(render.service, jobset), Priority.EVICTION
            )
        if hindrances := list(self._provide_claims(visit)):
            yield from hindrances
            return
        if not suspend and holds(jobset.status.conditions, SUSPENDED):
            return

        blocked = census.stale and policy and policy.restart_strategy == "BlockingRecreate"
        lacking = (
            []
            if blocked
            else [(job, n) for job in due for n in range(job.replicas) if n not in census.current[job.name]]
        )
        resting = [
            (job, n, child)
            for job in due
            for n, child in census.current[job.name].items()
            if child.spec.suspend and not (child.end or suspend)
        ]
        if (lacking or resting) and not suspend and (pause := self._yard.unpaid(visit)):
            yield pause
            return
        for job, index, child in resting:
            yield from self._resume(child, self._render(jobset, job, index))
        for job, index in lacking:
            name, priority = (
                names.job_name(jobset.metadata.name, job.name, index),
                Priority.STATUS if suspend else Priority.JOB,
            )
            yield from visit.ensure(self._jobs, name, partial(self._render, jobset, job, index), priority)

    def _provide_claims(self, visit: Visit[JobSet]) -> Iterator[Effect]:
        """Yields nothing once all are there. Until then no Job starts, or it might use another's claim."""
        for claim in render.claims(visit.owner):
            yield from visit.ensure(self._claims, claim.name, claim.manifest.copy, owned=not claim.retained)

    def _render(self, jobset: JobSet, job: ReplicatedJob, index: int) -> Json:
        return render.job(jobset, job, index, self._priority_of)

    def _priority_of(self, name: str) -> int | None:
        if name:
            return found.value if (found := self._priorities.get(name)) else None
        return min((each.value for each in self._priorities if each.global_default), default=0)

    def _resume(self, job: Job, wanted: Json) -> Iterator[Effect]:
        """The Job's placement is replaced, not added to: nothing is left of an earlier admission's."""
        present, template = placement(plain(job.spec.template)), placement(wanted["spec"]["template"])
        template["metadata"]["labels"] |= only(present["metadata"]["labels"], *_GENERATED_LABELS)
        changes = {} if meaning(present) == meaning(template) else {"template": merge_patch(present, template)}
        if changes and job.status.active:
            return  # Those pods have the old placement, and must go first.
        if job.status.start_time:  # Kubernetes lets the placement change only while the Job counts as never started.
            yield patch(JOBS, job, {"status": {"startTime": None}}, Priority.JOB, subresource="status")
        else:
            yield patch(JOBS, job, {"spec": changes | {"suspend": False}}, Priority.JOB)


def _suspend(census: Census, conditions: Iterable[Condition], now: datetime) -> Iterator[Effect]:
    suspended = find_condition(conditions, SUSPENDED)
    deadline = suspended.last_transition_time + REPORT_TIMEOUT if suspended else now
    for job in (each for each in census if not (each.spec.suspend or each.end)):
        if job.unreported and now < deadline:
            yield Wake(deadline)
        else:
            yield patch(JOBS, job, {"spec": {"suspend": True}}, Priority.EVICTION)


def _check(jobset: JobSet) -> Errors:
    """A generator, so that what the defaults trip over counts as a fault too."""
    yield from check_jobset(jobset.replace(spec=defaulted(jobset.spec)))
