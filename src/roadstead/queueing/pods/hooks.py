"""The admission hooks of pods. They fail closed, so the API server is told exactly which pods to ask about."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from roadstead.api.checks import MAX_ERRORS, Errors
from roadstead.api.kueue.names import (
    ADMISSION_GATE,
    GROUP,
    MANAGED,
    PARENT_ANNOTATION,
    POD_GROUP_INDEX_LABEL,
    POD_GROUP_INDEX_SOURCE_ANNOTATION,
    POD_SET_LABEL,
    QUEUE_LABEL,
    ROLE_ANNOTATION,
    TOPOLOGY_GATE,
    WORKLOAD_ANNOTATION,
)
from roadstead.api.meta import FieldError, LabelSelector, Object, Resource
from roadstead.api.model import Json, combined, merge_patch
from roadstead.kube.admission import Hook, Review, Verdict
from roadstead.queueing.jobs.onlooker import Onlooker
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE, JobPolicy
from roadstead.queueing.pods.parents import Parents
from roadstead.queueing.pods.pod import QUEUED_PODS, QueuedPod
from roadstead.queueing.pods.validation import review_pod, review_resize


def pod_hooks(
    policy: JobPolicy, parents: Parents, onlooker: Onlooker, jobs: Iterable[Resource[Object]], *, plain: bool
) -> list[Hook[Any]]:
    """`jobs` are the kinds that are queued whole. Without `plain`, only the pods of `parents` are queued."""

    def created(asked: Review[QueuedPod]) -> Verdict:
        pod = asked.new
        if pod.parent_kind in parents.kinds:
            try:
                return _enrol(pod, parents.marks(pod))
            except ValueError as error:
                return Verdict([FieldError("metadata.ownerReferences", str(error))])
        default = policy.default_for(pod)
        wanted = plain and (default or policy.asks_for_queue(pod))
        if wanted and not (parents.has_queued_ancestor(pod) or onlooker.pays_for(pod)):
            return _enrol(pod, {"labels": {QUEUE_LABEL: DEFAULT_QUEUE}} if default else {})
        return _disown(pod)

    def changed(asked: Review[QueuedPod]) -> Verdict:
        return verdict(review_pod(asked.new, asked.old))

    def resized(asked: Review[QueuedPod]) -> Verdict:
        return verdict(review_resize(asked.new, asked.old or asked.new))

    labelled, claimed = _has("labels", QUEUE_LABEL), _has("labels", MANAGED)
    parented = f"{_value('annotations', PARENT_ANNOTATION)} in {json.dumps(sorted(parents.kinds))}"
    # The pods of a job that we have started are paid for, and those of any other are its own concern unless they ask.
    exempt = f"({_controlled_by(jobs)} && ({_has('annotations', WORKLOAD_ANNOTATION)} || !{labelled}))"
    asking = f"(!{exempt} && {'true' if policy.queues_all else labelled})" if plain else "false"
    new: dict[str, Any] = {"resource": QUEUED_PODS, "review": created, "operations": ("CREATE",), "mutating": True}
    managed = LabelSelector(match_labels={MANAGED: "true"})
    hooks = [
        Hook("new-pod", **new, namespaces=policy.namespaces, condition=f"{claimed} || {parented} || {asking}"),
        Hook("changed-pod", QUEUED_PODS, changed, ("UPDATE",), objects=managed, condition=OUR_MARKS_CHANGE),
        Hook("resized-pod", QUEUED_PODS, resized, ("UPDATE",), subresource="resize", objects=managed),
    ]
    if plain and (scope := policy.defaulted_scope):
        hooks.append(Hook("unlabelled-pod", **new, **scope._asdict(), condition=f"!({claimed} || {exempt})"))
    return hooks


def verdict(errors: Errors, changes: Json | None = None) -> Verdict:
    return Verdict(list(islice(errors, MAX_ERRORS)), changes or {})


def _enrol(pod: QueuedPod, marks: Json) -> Verdict:
    """The API server may ask again after other hooks, so this gives the same for its own result."""
    meta = pod.metadata
    labels, annotations = meta.labels | {MANAGED: "true"}, {ROLE_ANNOTATION: pod.role} | meta.annotations
    if (source := annotations.get(POD_GROUP_INDEX_SOURCE_ANNOTATION)) is not None:
        labels[POD_GROUP_INDEX_LABEL] = labels.get(source, "")
    # In the copy of a pod that ran, these would have it pinned to a domain before it is admitted.
    labels.pop(POD_SET_LABEL, None)
    annotations.pop(WORKLOAD_ANNOTATION, None)
    # A parent must be free to delete a pod and make another of the same name.
    finalizers = meta.finalizers if pod.parent_kind else tuple(dict.fromkeys([*meta.finalizers, MANAGED]))
    labels, annotations = labels | marks.get("labels", {}), annotations | marks.get("annotations", {})
    marked = pod.replace(metadata=meta.replace(labels=labels, annotations=annotations, finalizers=finalizers))

    gates = dict.fromkeys([*(each.name for each in pod.spec.scheduling_gates), ADMISSION_GATE, TOPOLOGY_GATE])
    changes = {"spec": {"schedulingGates": [{"name": name} for name in gates]}}
    return verdict(review_pod(marked, None), combined(changes, {"metadata": merge_patch(meta, marked.metadata)}))


def _disown(pod: QueuedPod) -> Verdict:
    """A pod that is not queued must not look it, as the copy of a queued one would."""
    if MANAGED not in pod.metadata.labels:
        return Verdict()
    gates = [each for each in pod.spec.scheduling_gates if each.name != ADMISSION_GATE]
    if WORKLOAD_ANNOTATION not in pod.metadata.annotations:
        gates = [each for each in gates if each.name != TOPOLOGY_GATE]
    metadata = {"labels": {MANAGED: None}, "finalizers": [each for each in pod.metadata.finalizers if each != MANAGED]}
    warning = f"The label {MANAGED} was taken off, since this pod is not queued by itself."
    return Verdict(changes={"metadata": metadata, "spec": {"schedulingGates": gates}}, warnings=[warning])


# CEL


def _has(where: str, key: str) -> str:
    return f"object.metadata.?{where}[?'{key}'].hasValue()"


def _value(where: str, key: str) -> str:
    return f"object.metadata.?{where}[?'{key}'].orValue('')"


def _controlled_by(kinds: Iterable[Resource[Object]]) -> str:
    tests = " || ".join(f"(o.kind == '{each.kind}' && o.apiVersion.startsWith('{each.group}/'))" for each in kinds)
    owners = "object.metadata.?ownerReferences.orValue([])"
    return f"{owners}.exists(o, o.?controller.orValue(false) && ({tests or 'false'}))"


def _gains(one: str, other: str, where: str) -> str:
    mine, theirs = (f"{each}.metadata.?{where}" for each in (one, other))
    return f"{mine}.orValue({{}}).exists(k, k.startsWith('{GROUP}/') && {mine}[?k] != {theirs}[?k])"


OUR_MARKS_CHANGE = " || ".join(
    _gains(*pair, where)
    for pair in (("object", "oldObject"), ("oldObject", "object"))
    for where in ("labels", "annotations")
)
"""For an update. Finalizers, gates and others' labels can so be changed while the operator is down."""
