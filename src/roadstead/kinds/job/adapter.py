"""A batch/v1 Job as a queued kind: one pod set, named main."""

from collections.abc import Iterator, Sequence

from roadstead.api.batch import COMPLETION_INDEX, JOBS, Job
from roadstead.api.checks import entry, newly_wrong, shown
from roadstead.api.kueue.names import COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION, MIN_PARALLELISM_ANNOTATION
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.kinds.job.passage import PASSAGE
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit
from roadstead.queueing.jobs.spelling import read_flag, read_positive
from roadstead.queueing.jobs.templates import without_labels

POD_SET = "main"

_GENERATED_LABELS = frozenset({"job-name", "controller-uid", "batch.kubernetes.io/controller-uid"})
_MINIMUM = entry("metadata.annotations", MIN_PARALLELISM_ANNOTATION)
_IN_STEP = entry("metadata.annotations", COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION)
_RANKS = TopologyRequest(pod_index_label=COMPLETION_INDEX)


class BatchJob(JobKind[Job]):
    name = "batch/job"
    resource = JOBS
    elastic = True
    passage = PASSAGE

    def pod_sets(self, job: Job) -> tuple[PodSet, ...]:
        count, minimum = job.spec.pods_at_once, _minimum(job)
        pod_set = PodSet(
            name=POD_SET,
            template=without_labels(job.spec.template, _GENERATED_LABELS),
            count=count,
            min_count=minimum if 0 < minimum <= count else None,
            topology_request=_RANKS if job.spec.completion_mode == "Indexed" else None,
        )
        return (pod_set,)

    def template_path(self, job: Job, pod_set: str) -> str:
        return "spec.template"

    def state(self, job: Job) -> JobState:
        status, end = job.status, job.end
        remaining = _wanted(job) - status.succeeded - _count_indexes(status.failed_indexes)
        done = status.succeeded + len(status.uncounted_terminated_pods.succeeded)
        return JobState(
            suspended=job.spec.suspend,
            active=status.active > 0,
            terminating=status.terminating > 0,
            unreported=job.unreported,
            pods_ready=status.ready + done + _count_indexes(status.failed_indexes) >= job.spec.pods_at_once,
            outcome=Outcome(end.type == "Complete", end.message) if end else None,
            # With none remaining it is about to finish, which frees the same quota in one write less.
            remaining={POD_SET: max(remaining, 1)} if remaining < _wanted(job) else {},
        )

    def edit(self, job: Job, edits: Sequence[PodSetEdit]) -> Json:
        (edit,) = edits
        spec: Json = {"template": edit.template} if edit.template else {}
        if edit.count is not None:
            spec["parallelism"] = edit.count
            if _in_step(job):
                spec["completions"] = edit.count
        return {"spec": spec}

    def unlock(self, job: Job) -> Json | None:
        # Kubernetes lets a Job's scheduling fields change only while it counts as never started.
        return {"status": {"startTime": None}} if job.status.start_time else None

    def validate(self, job: Job, old: Job | None) -> Iterator[FieldError]:
        yield from newly_wrong(_check_annotations, job, old)
        if old and not old.spec.suspend and _minimum(old):
            if job.spec.parallelism != old.spec.parallelism:
                yield FieldError("spec.parallelism", "cannot change while a job that allows partial admission runs")
            if _in_step(job) != _in_step(old):
                yield FieldError(_IN_STEP, "can change only while the job is suspended")


def _check_annotations(job: Job) -> Iterator[FieldError]:
    annotations = job.metadata.annotations
    if (text := annotations.get(MIN_PARALLELISM_ANNOTATION)) is not None:
        # Once started, its parallelism is what it was admitted at, which can be the minimum itself.
        most = job.spec.pods_at_once - (job.spec.suspend or job.metadata.generation <= 1)
        if not 0 < _minimum(job) <= most:
            yield FieldError(
                _MINIMUM,
                f"must be a number above 0 and below the job's {job.spec.pods_at_once} pods, not {shown(text)}",
            )
    if (text := annotations.get(COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION)) is not None and read_flag(text) is None:
        yield FieldError(_IN_STEP, f"must be true or false, not {shown(text)}")
    if _in_step(job):
        if job.spec.completion_mode != "Indexed":
            yield FieldError("spec.completionMode", f"must be Indexed with {COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION}")
        if job.spec.completions != job.spec.parallelism:
            yield FieldError(
                "spec.completions", f"must equal parallelism with {COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION}"
            )


def _wanted(job: Job) -> int:
    """How many pods must succeed. Without `completions`, no new pod is made once one has."""
    return job.spec.parallelism if job.spec.completions is None else job.spec.completions


def _minimum(job: Job) -> int:
    """0 if there is none that can be read."""
    return read_positive(job.metadata.annotations.get(MIN_PARALLELISM_ANNOTATION, "")) or 0


def _in_step(job: Job) -> bool:
    return bool(read_flag(job.metadata.annotations.get(COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION, "")))


def _count_indexes(ranges: str) -> int:
    """`1,3-5` has four."""
    bounds = [each.split("-") for each in ranges.split(",") if each]
    return sum(int(each[-1]) - int(each[0]) + 1 for each in bounds)
