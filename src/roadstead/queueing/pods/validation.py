"""What is wrong with a queued pod, or with a change to one."""

from roadstead.api.checks import Errors, entry, is_dns_label, is_dns_subdomain, newly_wrong, shown
from roadstead.api.kueue.names import (
    ELASTIC_JOB_ANNOTATION,
    FAST_ADMISSION_ANNOTATION,
    MANAGED,
    PARENT_ANNOTATION,
    POD_GROUP_INDEX_LABEL,
    POD_GROUP_NAME,
    POD_GROUP_SIZE_ANNOTATION,
    PREBUILT_WORKLOAD,
    RETRIABLE_ANNOTATION,
    ROLE_ANNOTATION,
    SERVING_ANNOTATION,
)
from roadstead.api.kueue.workload import is_elastic
from roadstead.api.meta import FieldError, Object
from roadstead.queueing.jobs.terms import prebuilt_name, review_terms
from roadstead.queueing.jobs.topology import check_annotations
from roadstead.queueing.pods.pod import QueuedPod
from roadstead.queueing.pods.shapes import beyond

_LABELS, _ANNOTATIONS = "metadata.labels", "metadata.annotations"
_AT_REST = "the pod waits to be admitted"


def review_pod(pod: QueuedPod, old: QueuedPod | None) -> Errors:
    """`old` is None on creation."""
    yield from review_terms(pod, old, running=old is not None and not old.gated, rest=_AT_REST)
    yield from newly_wrong(_check_pod, pod, old)
    if old:
        yield from _check_change(pod, old)
    elif pod.spec.node_name:
        yield FieldError("spec.nodeName", "would have a queued pod run before it is admitted; use a nodeSelector")


def review_resize(pod: QueuedPod, old: QueuedPod) -> Errors:
    if resource := beyond(pod.requests, old.requests):
        yield FieldError("spec.containers", f"a queued pod cannot request more {resource} than it did; make a new pod")


def check_not_elastic(queued: Object, kind: str) -> Errors:
    if is_elastic(queued):
        yield FieldError(entry(_ANNOTATIONS, ELASTIC_JOB_ANNOTATION), f"a {kind} cannot be elastic")


def _check_pod(pod: QueuedPod) -> Errors:
    annotations = pod.metadata.annotations
    yield from check_not_elastic(pod, "Pod")
    yield from check_annotations(annotations, _ANNOTATIONS)
    if pod.group:
        yield from _check_member(pod)
    elif POD_GROUP_SIZE_ANNOTATION in annotations:
        yield FieldError(entry(_LABELS, POD_GROUP_NAME), f"is required with the annotation {POD_GROUP_SIZE_ANNOTATION}")


def _check_member(pod: QueuedPod) -> Errors:
    if not is_dns_subdomain(pod.group):
        problem = f"{shown(pod.group)} cannot be the name of a Workload; use lower-case letters, digits, '-' and '.'"
        yield FieldError(_path(pod, POD_GROUP_NAME), problem)
    if not is_dns_label(pod.role):
        problem = f"{shown(pod.role)} cannot be the name of a pod set; use up to 63 lower-case letters, digits and '-'"
        yield FieldError(entry(_ANNOTATIONS, ROLE_ANNOTATION), problem)
    if prebuilt_name(pod) not in ("", pod.group):
        yield FieldError(_path(pod, PREBUILT_WORKLOAD), f"must be the name of the pod's group, {shown(pod.group)}")
    if pod.provided_for:
        return
    size, path = pod.group_size, entry(_ANNOTATIONS, POD_GROUP_SIZE_ANNOTATION)
    if (text := pod.metadata.annotations.get(POD_GROUP_SIZE_ANNOTATION)) is None:
        yield FieldError(path, f"is required with {POD_GROUP_NAME}")
    elif size is None:
        yield FieldError(path, f"must be a whole number above 0, not {shown(text)}")
    elif (text := pod.metadata.labels.get(POD_GROUP_INDEX_LABEL)) is not None and pod.index not in range(size):
        problem = f"must be a number from 0 to {size - 1}, not {shown(text)}"
        yield FieldError(entry(_LABELS, POD_GROUP_INDEX_LABEL), problem)


def _check_change(pod: QueuedPod, old: QueuedPod) -> Errors:
    def changed(*keys: str) -> list[str]:
        now, before = pod.metadata.annotations, old.metadata.annotations
        return [entry(_ANNOTATIONS, key) for key in keys if now.get(key) != before.get(key)]

    # Only labelled pods are watched: without the label, a pod would run without quota and keep its finalizer for ever.
    if pod.metadata.labels.get(MANAGED) != old.metadata.labels.get(MANAGED):
        yield FieldError(entry(_LABELS, MANAGED), "is set when a queued pod is created, and cannot change")
    for path in changed(ROLE_ANNOTATION, PARENT_ANNOTATION):
        yield FieldError(path, "cannot change")
    if pod.group != old.group and (old.group or not old.gated):
        yield FieldError(_path(pod, POD_GROUP_NAME), f"can be added while {_AT_REST}, but never changed")
    if old.gated and prebuilt_name(pod) != prebuilt_name(old):
        yield FieldError(_path(pod, PREBUILT_WORKLOAD), "cannot change")
    for path in () if old.gated else changed(POD_GROUP_SIZE_ANNOTATION, FAST_ADMISSION_ANNOTATION, SERVING_ANNOTATION):
        yield FieldError(path, f"can change only while {_AT_REST}")
    if old.group and old.final and not pod.final:
        yield FieldError(entry(_ANNOTATIONS, RETRIABLE_ANNOTATION), "cannot change once it is false")


def _path(pod: QueuedPod, key: str) -> str:
    """Of something that can be an annotation or a label."""
    return entry(_ANNOTATIONS if pod.metadata.annotations.get(key) else _LABELS, key)
