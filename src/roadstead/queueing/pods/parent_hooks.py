"""The admission hooks of a kind that has its pods queued: they mark its templates, which gets the pods gated."""

from functools import partial, reduce
from typing import Any

from roadstead.api.checks import Errors, entry, newly_wrong
from roadstead.api.kueue.names import (
    ADMISSION_GATED_BY_ANNOTATION,
    MANAGED,
    MAX_EXECUTION_TIME_LABEL,
    MULTIKUEUE,
    PARENT_ANNOTATION,
    PREBUILT_WORKLOAD,
    QUEUE_LABEL,
)
from roadstead.api.meta import FieldError, ObjectT
from roadstead.api.model import Json, combined
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE, JobPolicy
from roadstead.queueing.jobs.templates import annotations_of
from roadstead.queueing.jobs.terms import prebuilt_name, queue_of, review_terms
from roadstead.queueing.jobs.topology import check_annotations
from roadstead.queueing.pods.hooks import OUR_MARKS_CHANGE, verdict
from roadstead.queueing.pods.parent import PodParent
from roadstead.queueing.pods.parents import passed_down
from roadstead.queueing.pods.validation import check_not_elastic


def parent_hooks(kind: PodParent[ObjectT], policy: JobPolicy) -> list[Hook[Any]]:
    def review(asked: Review[ObjectT]) -> Verdict:
        parent, old = asked.new, asked.old
        if kind.defers(parent) or policy.lineage.ancestry(parent).top:
            return Verdict()
        changes: Json = {}
        # One that is replaced by its first manifest comes without the label that it was given.
        if policy.default_for(parent) and (old is None or queue_of(old) == DEFAULT_QUEUE):
            labels = parent.metadata.labels | {QUEUE_LABEL: DEFAULT_QUEUE}
            parent, changes = (
                parent.replace(metadata=parent.metadata.replace(labels=labels)),
                {"metadata": {"labels": labels}},
            )
        if not any(each and policy.asks_for_queue(each) for each in (parent, old)):
            return Verdict()
        if kind.passage and kind.stays_idle_abroad and (old is None or queue_of(old) != queue_of(parent)):
            abroad = policy.sends_abroad(parent)
            if abroad != kind.passage.abroad(parent):
                changes = combined(changes, kind.passage.marking(MULTIKUEUE if abroad else None))
        found = verdict(_review(kind, parent, old), combined(changes, _marks(kind, parent)))
        return Verdict(found.errors, found.changes, [] if kind.grouped else _unheeded(kind, parent))

    name, resource = kind.resource.kind.lower(), kind.resource
    relevant = " || ".join(filter(None, (differs(*kind.template_paths), OUR_MARKS_CHANGE, kind.checked_when)))
    hooks = [Hook(name, resource, review, mutating=True, condition=relevant, **policy.queued_scope._asdict())]
    if scope := policy.defaulted_scope:
        hooks.append(Hook(f"unlabelled-{name}", resource, review, ("CREATE",), mutating=True, **scope._asdict()))
    return hooks


def _marks(kind: PodParent[ObjectT], parent: ObjectT) -> Json:
    """Just those that Kueue makes: any other change to a template would restart the pods of one that it has queued."""
    metadata: Json = {"annotations": {PARENT_ANNOTATION: kind.name}}
    if not kind.grouped:
        metadata["labels"] = passed_down(parent) | {MANAGED: "true"}
    changes: Json = {}
    for path in kind.templates(parent):
        template: Json = {"metadata": metadata}
        changes = combined(changes, reduce(lambda inner, name: {name: inner}, reversed(path.split(".")), template))
    return changes


def _review(kind: PodParent[ObjectT], parent: ObjectT, old: ObjectT | None) -> Errors:
    running = old is not None and kind.running(old)
    if old and queue_of(old) and not queue_of(parent):
        yield FieldError(entry("metadata.labels", QUEUE_LABEL), "cannot be removed")
    else:
        yield from review_terms(parent, old, running=running, rest="none of its pods is ready")
    yield from newly_wrong(partial(_check, kind), parent, old)
    yield from kind.validate(parent, old)


def _check(kind: PodParent[ObjectT], parent: ObjectT) -> Errors:
    yield from check_not_elastic(parent, kind.resource.kind)
    if prebuilt_name(parent):
        where = "metadata.annotations" if PREBUILT_WORKLOAD in parent.metadata.annotations else "metadata.labels"
        yield FieldError(entry(where, PREBUILT_WORKLOAD), f"a {kind.resource.kind} cannot use a prebuilt Workload")
    for path, template in kind.templates(parent).items():
        yield from check_annotations(annotations_of(template), f"{path}.metadata.annotations")


def _unheeded(kind: PodParent[ObjectT], parent: ObjectT) -> list[str]:
    present = parent.metadata.labels.keys() | parent.metadata.annotations.keys()
    return [
        f"{key} has no effect on a {kind.resource.kind}, whose pods queue one by one; put it on the pod template."
        for key in (MAX_EXECUTION_TIME_LABEL, ADMISSION_GATED_BY_ANNOTATION)
        if key in present
    ]
