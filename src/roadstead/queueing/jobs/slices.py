"""The Workloads of an elastic job. It runs on one slice, and grows by a successor that takes over once admitted."""

from collections.abc import Container, Mapping, Sequence
from itertools import count

from roadstead.api.kueue.names import (
    ADMISSION_GATED_BY_ANNOTATION,
    ELASTIC_JOB_ANNOTATION,
    SLICE_NAME_ANNOTATION,
    SLICE_REPLACEMENT_ANNOTATION,
)
from roadstead.api.kueue.workload import PodSet, Workload
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, combined
from roadstead.queueing.jobs.blueprint import new_workload, workload_name
from roadstead.queueing.jobs.originals import ORIGINALS_ANNOTATION
from roadstead.queueing.jobs.templates import ELASTIC_LABEL
from roadstead.queueing.priorities import Rank

REPLACED = "WorkloadSliceReplaced"


def chain_name(workload: Workload) -> str:
    """The name of the job's first slice, which all its slices and pods carry."""
    return workload.metadata.annotations.get(SLICE_NAME_ANNOTATION, workload.metadata.name)


def current_and_next(own: Sequence[Workload]) -> tuple[Workload | None, Workload | None]:
    """Of slices in order of preference, the one that the job runs or waits on, and the one that is to replace that."""
    live = {each.key: each for each in own if not each.finished}
    if not live:
        ended = [each for each in own if (end := each.holds("Finished")) and end.reason not in (REPLACED, "OutOfSync")]
        return ended[-1] if ended else None, None
    current = min(live.values(), key=lambda each: each.replaces in live)
    return current, next((e for e in live.values() if e.replaces == current.key and e is not current), None)


def as_first_slice(manifest: Json, resource: Resource[Object], job: Object, taken: Container[str]) -> Json:
    name = _free_name(resource, job, "", taken)
    annotations = {ELASTIC_JOB_ANNOTATION: "true", SLICE_NAME_ANNOTATION: name}
    return combined(
        manifest, {"metadata": {"name": name, "labels": {ELASTIC_LABEL: "true"}, "annotations": annotations}}
    )


def next_slice(
    resource: Resource[Object], job: Object, current: Workload, counts: Mapping[str, int], taken: Container[str]
) -> Json:
    """It is like `current` but for its size, since the job's own templates have what was added to start it."""
    rank = Rank(current.spec.priority_class_ref, current.spec.priority)
    manifest = new_workload(resource, job, resized(current, counts), rank, ())
    metadata, inherited = manifest["metadata"], current.metadata.annotations
    metadata["name"] = _free_name(resource, job, current.metadata.uid, taken)
    metadata["labels"] = current.metadata.labels | metadata["labels"]
    metadata["annotations"].pop(ADMISSION_GATED_BY_ANNOTATION, None)  # They opened before `current` was admitted.
    metadata["annotations"] |= {key: inherited[key] for key in inherited.keys() & {ORIGINALS_ANNOTATION}} | {
        ELASTIC_JOB_ANNOTATION: "true",
        SLICE_NAME_ANNOTATION: chain_name(current),
        SLICE_REPLACEMENT_ANNOTATION: current.key,
    }
    return manifest


def resized(workload: Workload, counts: Mapping[str, int]) -> tuple[PodSet, ...]:
    return tuple(each.replace(count=counts.get(each.name, each.count)) for each in workload.spec.pod_sets)


def _free_name(resource: Resource[Object], job: Object, after: str, taken: Container[str]) -> str:
    """It follows from the slice before, not from the job's version, so two quick resizes cannot make two slices."""
    names = (workload_name(resource, job, f"{after}{attempt}") for attempt in count(1))
    return next(name for name in names if name not in taken)
