"""The terms on which a job of any kind is queued, which it states in its own labels and annotations."""

from roadstead.api.checks import Errors, entry, is_dns_subdomain, newly_wrong, shown
from roadstead.api.kueue.names import (
    ADMISSION_GATED_BY_ANNOTATION,
    ELASTIC_JOB_ANNOTATION,
    MAX_EXECUTION_TIME_LABEL,
    PREBUILT_WORKLOAD,
    PRIORITY_CLASS_LABEL,
    PROVISIONING_PREFIX,
    QUEUE_LABEL,
)
from roadstead.api.kueue.validation_workload import check_gates, check_gates_only_go
from roadstead.api.kueue.workload import is_elastic
from roadstead.api.meta import FieldError, Object
from roadstead.api.own.names import JOB_ANNOTATIONS
from roadstead.api.own.terms import check_own_terms
from roadstead.queueing.jobs.spelling import MAX_INT32, read_positive

_ELASTIC = entry("metadata.annotations", ELASTIC_JOB_ANNOTATION)
_PRIORITY = entry("metadata.labels", PRIORITY_CLASS_LABEL)


def queue_of(job: Object) -> str:
    return job.metadata.labels.get(QUEUE_LABEL, "")


def time_limit(job: Object) -> int | None:
    """Seconds. None too if the label cannot be read, which `check_terms` tells."""
    return read_positive(job.metadata.labels.get(MAX_EXECUTION_TIME_LABEL, ""))


def prebuilt_name(job: Object) -> str:
    return job.metadata.annotations.get(PREBUILT_WORKLOAD) or job.metadata.labels.get(PREBUILT_WORKLOAD, "")


def passed_on(job: Object) -> dict[str, str]:
    """The annotations that its Workload gets too."""
    return {
        key: value
        for key, value in job.metadata.annotations.items()
        if key.startswith(PROVISIONING_PREFIX)
        or key in JOB_ANNOTATIONS
        or (key == ADMISSION_GATED_BY_ANNOTATION and value)
    }


def check_terms(job: Object) -> Errors:
    labels = job.metadata.labels
    names = {entry("metadata.labels", label): labels.get(label) for label in (QUEUE_LABEL, PRIORITY_CLASS_LABEL)}
    for path, name in (names | {_prebuilt_path(job): prebuilt_name(job)}).items():
        if name and not is_dns_subdomain(name):
            problem = f"{shown(name)} cannot be the name of any object; use lower-case letters, digits, '-' and '.'"
            yield FieldError(path, problem)
    if (text := labels.get(MAX_EXECUTION_TIME_LABEL)) is not None and time_limit(job) is None:
        problem = f"must be a number of seconds from 1 to {MAX_INT32}, not {shown(text)}"
        yield FieldError(entry("metadata.labels", MAX_EXECUTION_TIME_LABEL), problem)
    if is_elastic(job) and prebuilt_name(job):
        yield FieldError(_ELASTIC, f"cannot be combined with {PREBUILT_WORKLOAD}")
    yield from check_gates(job)
    yield from check_own_terms(job)


def review_terms(job: Object, old: Object | None, *, running: bool, rest: str = "the job is suspended") -> Errors:
    """For a hook. `old` is None on creation; `running` says that the job runs before the change, or after it."""
    yield from newly_wrong(check_terms, job, old)
    if old is None:
        return
    labels, before = job.metadata.labels, old.metadata.labels
    if running:
        for label in (QUEUE_LABEL, MAX_EXECUTION_TIME_LABEL):
            if labels.get(label, "") != before.get(label, ""):
                yield FieldError(entry("metadata.labels", label), f"can change only while {rest}")
        if prebuilt_name(job) != prebuilt_name(old):
            yield FieldError(_prebuilt_path(job), f"can change only while {rest}")
    if before.get(PRIORITY_CLASS_LABEL) and not labels.get(PRIORITY_CLASS_LABEL):
        yield FieldError(_PRIORITY, "can be changed, but not removed")
    elif running and labels.get(PRIORITY_CLASS_LABEL) and not before.get(PRIORITY_CLASS_LABEL):
        yield FieldError(_PRIORITY, f"can be added only while {rest}")
    if is_elastic(job) != is_elastic(old):
        yield FieldError(_ELASTIC, "can be set only when the job is created")
    yield from check_gates_only_go(job, old)


def _prebuilt_path(job: Object) -> str:
    annotated = job.metadata.annotations.get(PREBUILT_WORKLOAD)
    return entry("metadata.annotations" if annotated else "metadata.labels", PREBUILT_WORKLOAD)
