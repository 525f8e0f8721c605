"""A Workload that its user made ahead of the job that names it."""

from collections.abc import Iterable, Mapping

from roadstead.api.kueue.names import IN_USE_FINALIZER, JOB_UID_LABEL
from roadstead.api.kueue.workload import WORKLOADS, PodSet, Workload, is_elastic
from roadstead.api.meta import Object, Resource, object_key
from roadstead.kube.effects import Event, Priority, Write, patch
from roadstead.queueing.jobs.blueprint import size_misfit
from roadstead.queueing.jobs.kind import Scrutiny
from roadstead.queueing.jobs.templates import as_stated, same_demand, started
from roadstead.queueing.jobs.terms import prebuilt_name, time_limit
from roadstead.queueing.jobs.topology import asked, asks_in_annotations


def prebuilt_keys(job: Object) -> list[str]:
    return [object_key(job.metadata.namespace, name)] if (name := prebuilt_name(job)) else []


def unavailable(workload: Workload | None) -> str | None:
    """Why no job can adopt it."""
    if workload is None:
        return "doesn't exist"
    if owner := workload.metadata.controller:
        return f"belongs to another {owner.kind}, {owner.name}"
    return "is being deleted" if workload.deleting else None


def adoption(resource: Resource[Object], job: Object, workload: Workload, events: Iterable[Event] = ()) -> Write:
    meta = workload.metadata
    others = [each for each in meta.owner_references if each.uid != job.metadata.uid]
    metadata = {
        "ownerReferences": [*others, resource.owner_reference(job)],
        "labels": {JOB_UID_LABEL: job.metadata.uid},
        "finalizers": list(dict.fromkeys([*meta.finalizers, IN_USE_FINALIZER])),
    }
    return patch(WORKLOADS, workload, {"metadata": metadata}, Priority.JOB, events=events)


def mismatch(
    workload: Workload, job: Object, pod_sets: tuple[PodSet, ...], remaining: Mapping[str, int], scrutiny: Scrutiny
) -> str | None:
    """How the job differs from what the Workload says of it. None if it does not."""
    stated = {each.name: each for each in workload.spec.pod_sets}
    if [each.name for each in pod_sets] != list(stated):
        return f"its pod sets are named {', '.join(each.name for each in pod_sets)}, not {', '.join(stated)}"
    if time_limit(job) != workload.spec.maximum_execution_time_seconds:
        return "its maximum execution time differs"
    if is_elastic(workload):
        return "a prebuilt Workload cannot be elastic"
    for each in pod_sets:
        theirs = stated[each.name]
        if each.min_count != theirs.min_count:
            return f"the fewest pods that {each.name} can start with differs"
        restated = scrutiny is not Scrutiny.TEMPLATES and same_demand(each.template, theirs.template, charges_only=True)
        if not (restated or as_stated(each.template, theirs.template)):
            return f"the containers, resources or tolerations of {each.name} differ"
        if not started(each.template) and asks_in_annotations(each) and asked(each) != asked(theirs):
            return f"the topology request of {each.name} differs"
    return size_misfit(workload, pod_sets, remaining)
