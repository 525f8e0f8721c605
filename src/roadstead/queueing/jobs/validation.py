"""What is wrong with a queued job of any kind."""

from functools import partial

from roadstead.api.checks import Errors, entry, newly_wrong
from roadstead.api.kueue.names import ELASTIC_JOB_ANNOTATION, QUEUE_LABEL
from roadstead.api.kueue.workload import PodSet, is_elastic
from roadstead.api.meta import FieldError, ObjectT
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE, JobPolicy
from roadstead.queueing.jobs.templates import annotations_of
from roadstead.queueing.jobs.terms import queue_of, review_terms
from roadstead.queueing.jobs.topology import TOPOLOGY_ANNOTATIONS, check_topology

_ELASTIC = entry("metadata.annotations", ELASTIC_JOB_ANNOTATION)


def review_job(kind: JobKind[ObjectT], policy: JobPolicy, job: ObjectT, old: ObjectT | None) -> Errors:
    """`old` is None on creation."""
    running = old is not None and not (kind.state(job).suspended and kind.state(old).suspended)
    yield from review_terms(job, old, running=running)
    if old and queue_of(old) and policy.default_for(job):
        problem = f"cannot be removed in a namespace that has a LocalQueue named {DEFAULT_QUEUE}"
        yield FieldError(entry("metadata.labels", QUEUE_LABEL), problem)
    # A child's templates are a part of its ancestor's, which have been checked whole.
    if policy.stands_alone(job):
        yield from kind.validate(job, old)
        yield from newly_wrong(partial(_check_topology, kind), job, old)
        yield from newly_wrong(partial(check_elastic, kind), job, old)


def check_elastic(kind: JobKind[ObjectT], job: ObjectT) -> Errors:
    if not is_elastic(job):
        return
    if not kind.elastic:
        yield FieldError(_ELASTIC, f"a {kind.resource.kind} cannot be elastic")
    for pod_set in known_pod_sets(kind, job):
        if pod_set.min_count is not None:
            yield FieldError(_ELASTIC, "cannot be combined with partial admission")
        for key in sorted(annotations_of(pod_set.template).keys() & TOPOLOGY_ANNOTATIONS):
            path = entry(f"{kind.template_path(job, pod_set.name)}.metadata.annotations", key)
            yield FieldError(path, f"an elastic job cannot be placed by topology; remove this, or {_ELASTIC}")


def known_pod_sets(kind: JobKind[ObjectT], job: ObjectT) -> tuple[PodSet, ...]:
    try:
        return kind.pod_sets(job)
    except ValueError:
        return ()  # What it lacks may yet come. Until then, an Event says why it is not queued.


def _check_topology(kind: JobKind[ObjectT], job: ObjectT) -> Errors:
    pod_sets = known_pod_sets(kind, job)
    return check_topology(pod_sets, {each.name: kind.template_path(job, each.name) for each in pod_sets})
