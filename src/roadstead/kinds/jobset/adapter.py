"""A JobSet as a queued kind: one pod set for each replicated job."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from roadstead.api.batch import COMPLETION_INDEX
from roadstead.api.embedded import plain, raw
from roadstead.api.jobset import names
from roadstead.api.jobset.model import JOBSETS, JobSet, JobSetSpec, ReplicatedJob
from roadstead.api.jobset.names import CONTROLLER
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import MAX_POD_SETS, PodSet
from roadstead.api.meta import FieldError
from roadstead.api.model import Json, patched
from roadstead.kinds.jobset.policies import may_restart
from roadstead.kinds.jobset.status import ending
from roadstead.kinds.stopping import winding_down
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit
from roadstead.queueing.jobs.passage import Passage


class Counts(Protocol):
    """Of the Jobs of one replicated job, as a JobSet or its owner reports them."""

    @property
    def name(self) -> str: ...
    @property
    def ready(self) -> int: ...
    @property
    def succeeded(self) -> int: ...


class QueuedJobSet(JobKind[JobSet]):
    name = "jobset.x-k8s.io/jobset"
    resource = JOBSETS
    passage = Passage(CONTROLLER, left_behind=("spec.ttlSecondsAfterFinished",))

    def __init__(self, *, managed: bool = True) -> None:
        self._managed = managed

    def pod_sets(self, job: JobSet) -> tuple[PodSet, ...]:
        return pod_sets(job.spec)

    def template_path(self, job: JobSet, pod_set: str) -> str:
        index = [each.name for each in job.spec.replicated_jobs].index(pod_set)
        return f"spec.replicatedJobs[{index}].template.spec.template"

    def state(self, job: JobSet) -> JobState:
        counts, end = job.status.replicated_jobs_status, ending(job.status.conditions)
        suspended = bool(job.spec.suspend)
        return JobState(
            suspended=suspended,
            active=not end and any(each.active for each in counts),
            terminating=self._managed and job.ours and winding_down(job.status.conditions, suspended and not end),
            pods_ready=all_ready(job.spec, counts),
            outcome=Outcome(end.type == "Completed", end.message, end.last_transition_time) if end else None,
            remaining=remaining(job.spec, counts, job.status.restarts_used),
        )

    def edit(self, job: JobSet, edits: Sequence[PodSetEdit]) -> Json:
        changes = {each.name: {"spec": {"template": each.template}} for each in edits}
        jobs = [
            each.replace(template=raw(patched(plain(each.template), changes[each.name])))
            if each.name in changes
            else each
            for each in job.spec.replicated_jobs
        ]
        return {"spec": {"replicatedJobs": [plain(each) for each in jobs]}}

    def validate(self, job: JobSet, old: JobSet | None) -> Iterator[FieldError]:
        if old is None and (problem := unqueueable(job.spec)):
            yield FieldError("spec.replicatedJobs", problem)


def unqueueable(spec: JobSetSpec) -> str | None:
    count = len(spec.replicated_jobs)
    return None if 1 <= count <= MAX_POD_SETS else f"a queue takes 1 to {MAX_POD_SETS} replicated jobs, not {count}"


def pod_sets(spec: JobSetSpec) -> tuple[PodSet, ...]:
    """Raises `ValueError`."""
    if problem := unqueueable(spec):
        raise ValueError(problem)
    return tuple(
        PodSet(
            name=each.name,
            template=each.view.spec.template,
            count=_pods(each, each.replicas),
            topology_request=TopologyRequest(
                pod_index_label=COMPLETION_INDEX, sub_group_index_label=names.INDEX, sub_group_count=each.replicas
            ),
        )
        for each in spec.replicated_jobs
    )


def all_ready(spec: JobSetSpec, counts: Iterable[Counts]) -> bool:
    return sum(each.ready + each.succeeded for each in counts) >= sum(each.replicas for each in spec.replicated_jobs)


def remaining(spec: JobSetSpec, counts: Iterable[Counts], restarts_used: int) -> dict[str, int]:
    """A Job that has succeeded keeps its quota for as long as a restart could run it again."""
    done = {each.name: each.succeeded for each in counts if each.succeeded}
    if may_restart(spec, restarts_used):
        return {}
    return {
        job.name: _pods(job, max(job.replicas - done[job.name], 0)) for job in spec.replicated_jobs if job.name in done
    }


def _pods(job: ReplicatedJob, jobs: int) -> int:
    return jobs * job.view.spec.pods_at_once
