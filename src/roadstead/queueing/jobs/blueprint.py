"""The Workload that a job should have, and how a stored one differs from it."""

import hashlib
from collections.abc import Iterable, Mapping

from roadstead.api.kueue.names import ADMISSION_GATED_BY_ANNOTATION, IN_USE_FINALIZER, JOB_UID_LABEL
from roadstead.api.kueue.validation_workload import admission_gates
from roadstead.api.kueue.workload import PodSet, ReclaimablePod, Workload, WorkloadSpec, is_elastic
from roadstead.api.meta import Object, OwnerReference, Resource
from roadstead.api.model import Json
from roadstead.api.own.names import JOB_ANNOTATIONS
from roadstead.queueing.jobs.kind import Scrutiny
from roadstead.queueing.jobs.templates import copy_for_workload, same_demand, same_template, started
from roadstead.queueing.jobs.terms import passed_on, queue_of, time_limit
from roadstead.queueing.jobs.topology import asked
from roadstead.queueing.priorities import Rank

FOR_OWNER_ANNOTATION = "roadstead.dev/queued-for-owner"
"""On a job that is one of several parts of its owner, each queued alone. Its Workload then belongs to that owner."""
PART_ANNOTATION = "roadstead.dev/part"
"""On such a Workload, the job's kind and name."""


def _patron(job: Object) -> OwnerReference | None:
    return job.metadata.controller if FOR_OWNER_ANNOTATION in job.metadata.annotations else None


def workload_name(resource: Resource[Object], job: Object, extra: str = "") -> str:
    """The name that Kueue gives it. Since it follows from the job, a second attempt cannot make a second Workload."""
    identity = "\n".join((resource.kind, resource.group, job.metadata.name, job.metadata.uid, *filter(None, [extra])))
    digest = hashlib.sha1(identity.encode(), usedforsecurity=False).hexdigest()[:5]
    kind = patron.kind if (patron := _patron(job)) else resource.kind
    return f"{f'{kind.lower()}-{job.metadata.name}'[:247].rstrip('.')}-{digest}"


def new_workload(
    resource: Resource[Object], job: Object, pod_sets: Iterable[PodSet], rank: Rank, copied_labels: Iterable[str]
) -> Json:
    labels = {key: job.metadata.labels[key] for key in copied_labels if key in job.metadata.labels}
    patron = _patron(job)
    metadata = {
        "name": workload_name(resource, job),
        "namespace": job.metadata.namespace,
        "labels": labels | {JOB_UID_LABEL: job.metadata.uid},
        "annotations": passed_on(job) | ({PART_ANNOTATION: f"{resource.kind}/{job.metadata.name}"} if patron else {}),
        "finalizers": [IN_USE_FINALIZER],
        "ownerReferences": [patron or resource.owner_reference(job)],
    }
    spec = WorkloadSpec(
        pod_sets=_copied(pod_sets),
        queue_name=queue_of(job),
        maximum_execution_time_seconds=time_limit(job),
        priority_class_ref=rank.source,
        priority=rank.value,
    )
    return {"metadata": metadata, "spec": spec}


def updates(workload: Workload, job: Object, pod_sets: tuple[PodSet, ...]) -> Json:
    """The merge patch of the spec that brings a Workload without quota in line with its job, which is not started."""
    changes: Json = {}
    stored = workload.spec.pod_sets
    if len(pod_sets) != len(stored) or not all(
        wanted.replace(template=present.template) == present and same_template(wanted.template, present.template)
        for wanted, present in zip(pod_sets, stored, strict=True)
    ):
        changes["podSets"] = _copied(pod_sets)
    if queue_of(job) != workload.spec.queue_name:
        changes["queueName"] = queue_of(job) or None
    if time_limit(job) != workload.spec.maximum_execution_time_seconds:
        changes["maximumExecutionTimeSeconds"] = time_limit(job)
    return changes


def annotation_updates(workload: Workload, job: Object) -> Json:
    """The merge patch of the Workload's annotations. A gate is open once it is off the job, or off the Workload."""
    present = workload.metadata.annotations
    wanted = {} if workload.admission else passed_on(job)
    changes: Json = {
        key: value
        for key, value in wanted.items()
        if key != ADMISSION_GATED_BY_ANNOTATION and present.get(key) != value
    }
    changes |= own_term_updates(workload, job)
    gates = admission_gates(workload)
    if (closed := [each for each in gates if each in admission_gates(job)]) != gates:
        changes[ADMISSION_GATED_BY_ANNOTATION] = ",".join(closed) or None
    return changes


def own_term_updates(workload: Workload, job: Object) -> Json:
    """Our own annotations follow the job at any time."""
    wanted, present = job.metadata.annotations, workload.metadata.annotations
    return {key: wanted.get(key) for key in JOB_ANNOTATIONS if wanted.get(key) != present.get(key)}


def misfit(
    workload: Workload, job: Object, pod_sets: tuple[PodSet, ...], remaining: Mapping[str, int], scrutiny: Scrutiny
) -> str | None:
    """Why the Workload, whose pod sets can no longer be changed, is not right for the job. None if it is."""
    if queue_of(job) != workload.spec.queue_name:
        return "its queue has changed"
    if time_limit(job) != workload.spec.maximum_execution_time_seconds:
        return "its maximum execution time has changed"
    if scrutiny is Scrutiny.NOTHING:
        return None
    if [each.name for each in pod_sets] != [each.name for each in workload.spec.pod_sets]:
        return "its pod sets have changed"
    for wanted, stored in zip(pod_sets, workload.spec.pod_sets, strict=True):
        if not same_demand(wanted.template, stored.template, charges_only=scrutiny is Scrutiny.CHARGES):
            return "its pod template has changed"
        if not started(wanted.template) and asked(wanted) != asked(stored):
            return "its topology request has changed"
    return None if is_elastic(workload) else size_misfit(workload, pod_sets, remaining)


def size_misfit(workload: Workload, pod_sets: tuple[PodSet, ...], remaining: Mapping[str, int]) -> str | None:
    """The pod sets must have the names of the Workload's."""
    counts = admitted_counts(workload)
    for wanted, stored in zip(pod_sets, workload.spec.pod_sets, strict=True):
        if wanted.count != (count := counts[stored.name] if started(wanted.template) else stored.count):
            return f"its number of pods in {stored.name} is {wanted.count}, not {count}"
    spare = {each.name: each.count for each in reclaimable(workload, remaining)}
    if workload.quota and any(spare.get(each.name, 0) < each.count for each in workload.status.reclaimable_pods):
        return "it needs quota that it has given back"
    return None


def admitted_counts(workload: Workload) -> dict[str, int]:
    """The size at which each pod set runs. Only a set with a minimum can be made smaller than it asked."""
    admission = workload.admission
    given = {each.name: each.count for each in admission.pod_set_assignments if each.count} if admission else {}
    return {
        each.name: each.count if each.min_count is None else given.get(each.name, each.count)
        for each in workload.spec.pod_sets
    }


def reclaimable(workload: Workload, remaining: Mapping[str, int]) -> tuple[ReclaimablePod, ...]:
    return tuple(
        ReclaimablePod(name=each.name, count=each.count - remaining[each.name])
        for each in workload.spec.pod_sets
        if remaining.get(each.name, each.count) < each.count
    )


def _copied(pod_sets: Iterable[PodSet]) -> tuple[PodSet, ...]:
    return tuple(each.replace(template=copy_for_workload(each.template)) for each in pod_sets)
