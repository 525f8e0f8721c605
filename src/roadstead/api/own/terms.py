"""What a user can tell of a job by annotation: how long it runs, which jobs go before it, and that it is held."""

from collections.abc import Callable
from typing import NamedTuple

from roadstead.api.checks import Errors, entry, is_dns_label, is_dns_subdomain, shown
from roadstead.api.kueue.names import GROUP_WORKLOAD_ANNOTATION
from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import FieldError, Object, OwnerReference
from roadstead.api.own import names
from roadstead.api.own.policy import misspelt, read_length

MAX_DEPENDENCIES = 64

HELD, HELD_MESSAGE = "Held", "It is held; `roadstead release` lets it back into its queue"


class Dependency(NamedTuple):
    job: str
    """As `job/prepare`, in the same namespace."""
    on_success: bool

    def __str__(self) -> str:
        return f"{'success' if self.on_success else 'any'}:{self.job}"


def is_held(job: Object) -> bool:
    """Unlike `spec.active`, this is for a job's user to set, and lifting it undoes nothing of an administrator's."""
    return job.metadata.annotations.get(names.HOLD) == "true"


def job_of(workload: Workload) -> OwnerReference | None:
    """Kueue does not make a StatefulSet the controller of its Workload."""
    meta = workload.metadata
    owners = meta.owner_references if GROUP_WORKLOAD_ANNOTATION in meta.annotations else ()
    return meta.controller or next((each for each in owners if each.kind != "Pod"), None)


def job_name(workload: Workload) -> str:
    """As users write it, and as `roadstead jobs` shows it."""
    if owner := job_of(workload):
        return f"{owner.kind.lower()}/{owner.name}"
    kind = "podgroup" if GROUP_WORKLOAD_ANNOTATION in workload.metadata.annotations else "workload"
    return f"{kind}/{workload.metadata.name}"


def read_job_name(text: str) -> str:
    """A bare name is a Job's. Raises `ValueError`."""
    kind, slash, name = text.strip().rpartition("/")
    kind = kind.lower().partition(".")[0].removesuffix("s") if slash else "job"
    if not (is_dns_label(kind) and is_dns_subdomain(name)):
        raise ValueError(f"{shown(text)} is not the kind and name of a job, such as job/prepare")
    return f"{kind}/{name}"


def expected_runtime(job: Object) -> float | None:
    """Seconds. None too if it cannot be read, which `check_own_terms` tells."""
    try:
        text = job.metadata.annotations.get(names.EXPECTED_RUNTIME)
        return read_length(text) if text else None
    except ValueError:
        return None


def dependencies_of(job: Object) -> list[Dependency]:
    """Raises `ValueError`."""
    annotations = job.metadata.annotations
    return [
        Dependency(name, key == names.AFTER_SUCCESS)
        for key in (names.AFTER_SUCCESS, names.AFTER_ANY)
        if key in annotations
        for name in _job_names(annotations[key])
    ]


def _job_names(text: str) -> list[str]:
    if len(words := text.replace(",", " ").split()) > MAX_DEPENDENCIES:
        raise ValueError(f"may name at most {MAX_DEPENDENCIES} jobs")
    return list(dict.fromkeys(map(read_job_name, words)))


def _flag(text: str) -> None:
    if text not in ("true", "false"):
        raise ValueError(f"must be true or false, not {shown(text)}")


_READERS: dict[str, Callable[[str], object]] = {names.EXPECTED_RUNTIME: read_length, names.HOLD: _flag}


def check_own_terms(job: Object) -> Errors:
    for key, text in job.metadata.annotations.items():
        path = entry("metadata.annotations", key) if key.startswith(names.GROUP) else ""
        if key in names.QUEUE_ANNOTATIONS:
            yield FieldError(path, "is a policy of queues, so it can be set only on a ClusterQueue")
        elif key in names.JOB_ANNOTATIONS:
            try:
                _READERS.get(key, _job_names)(text)
            except ValueError as error:
                yield FieldError(path, str(error))
        elif hint := misspelt(key, names.JOB_ANNOTATIONS):
            yield FieldError(path, f"is not known{hint}")
