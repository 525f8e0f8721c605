"""Lets a job's manifest be applied again while it runs, though its admission has since been written into it."""

from collections.abc import Iterator

import msgspec

from roadstead.api.core import Toleration
from roadstead.api.kueue.names import WORKLOAD_ANNOTATION
from roadstead.api.kueue.workload import PodSet, Workload
from roadstead.api.meta import FieldError, ObjectT, object_key
from roadstead.api.model import Json, Model, decode, encode, from_json
from roadstead.kube.admission import Review, Verdict
from roadstead.kube.store import Store
from roadstead.queueing.jobs.kind import JobKind, PodSetEdit
from roadstead.queueing.jobs.originals import originals
from roadstead.queueing.jobs.templates import Additions, Conflict, annotations_of, editable_part, reshape, started
from roadstead.queueing.jobs.validation import known_pod_sets

WAS_APPLIED = "oldObject.metadata.?managedFields.orValue([]).exists(m, m.operation == 'Apply')"


def keep_admission(kind: JobKind[ObjectT], workloads: Store[Workload], review: Review[ObjectT]) -> Verdict:
    """What a change drops of the admission is put back, or the job's later pods would miss their nodes."""
    job, old = review.new, review.old
    if old is None or kind.state(job).suspended or kind.state(old).suspended:
        return Verdict()
    before = {each.name: each for each in known_pod_sets(kind, old) if started(each.template)}
    edits = []
    for each in (each for each in known_pod_sets(kind, job) if each.name in before) if before else ():
        name = annotations_of(before[each.name].template)[WORKLOAD_ANNOTATION]
        workload = workloads.get(object_key(job.metadata.namespace, name))
        added = _added(before[each.name], originals(workload).get(each.name) if workload else None)
        try:
            if changes := reshape(each.template, each.template, added):
                edits.append(PodSetEdit(each.name, changes))
        except Conflict as conflict:
            return Verdict([FieldError(kind.template_path(job, each.name), f"{conflict}; suspend it first")])
    return Verdict(changes=kind.edit(job, edits) if edits else {})


def _added(running: PodSet, original: PodSet | None) -> Additions:
    """Without the original, as when an elastic job's first slice has expired, all is taken to have been added."""
    whole, own = decode(running.template, Json), editable_part(original.template if original else msgspec.Raw(b"{}"))

    def entries(part: str, name: str) -> dict[str, str]:
        return {k: v for k, v in (whole[part].get(name) or {}).items() if k not in own[part].get(name, {})}

    def items(name: str) -> Iterator[Json]:
        return (each for each in whole["spec"].get(name) or () if each not in own["spec"].get(name, ()))

    return Additions(
        labels=entries("metadata", "labels"),
        annotations=entries("metadata", "annotations"),
        node_selector=entries("spec", "nodeSelector"),
        tolerations=[from_json(each, Toleration) for each in items("tolerations")],
        gates=[each["name"] for each in items("schedulingGates")],
    )


class _Claims(Model):
    managed_fields: tuple[Json, ...] = ()


class _Claimed(Model):
    metadata: _Claims


def leave_ownership(review: Review[ObjectT]) -> Verdict:
    """For our own writes. To add to a list takes all of it from whoever applied it, whose next apply would conflict.

    One who has applied `suspend` itself is left to conflict, or they would stop the job unawares.
    """
    claims = decode(review.request.old_object, _Claimed).metadata.managed_fields
    if any(each.get("operation") == "Apply" and b'"f:suspend"' in encode(each) for each in claims):
        return Verdict()
    return Verdict(changes={"metadata": {"managedFields": claims}})
