"""A Workload follows the job that it was made for, and the job is told what holds its Workload up."""

from collections.abc import Iterator

from roadstead.api.kueue.names import PRIORITY_CLASS_LABEL
from roadstead.api.kueue.workload import WORKLOADS, PodSet, Workload
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.kube.effects import Effect, Event, Priority, event, patch
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs import blueprint
from roadstead.queueing.jobs.terms import prebuilt_name, queue_of
from roadstead.queueing.priorities import Rank, rank_of


def updates(
    catalog: Catalog,
    resource: Resource[Object],
    job: Object,
    pod_sets: tuple[PodSet, ...],
    workload: Workload,
    *,
    at_rest: bool,
) -> Iterator[Effect]:
    """`at_rest`: the Workload has no quota, and the job is as its user made it."""
    spec: Json = {}
    annotations: Json = {}
    if prebuilt_name(job):  # All else in it is its user's to say.
        if at_rest and queue_of(job) not in ("", workload.spec.queue_name):
            spec = {"queueName": queue_of(job)}
    else:
        spec = blueprint.updates(workload, job, pod_sets) if at_rest else {}
        annotations = blueprint.annotation_updates(workload, job)
        if _reclassed(workload, job.metadata.labels.get(PRIORITY_CLASS_LABEL)):
            rank = rank_of(catalog, job, pod_sets)
            if rank.value is None:
                yield missing_class(resource, job, rank)
            else:
                spec |= {"priorityClassRef": rank.source, "priority": rank.value}
    if spec or annotations:
        told = event(resource, job, "UpdatedWorkload", f"Updated Workload {workload.key} to match the job")
        changes = {"metadata": {"annotations": annotations}, "spec": spec}
        yield patch(WORKLOADS, workload, changes, Priority.JOB, events=[told])


def missing_class(resource: Resource[Object], job: Object, rank: Rank) -> Event:
    assert rank.source
    message = f"{rank.source.kind} {rank.source.name} doesn't exist; create it, or name another"
    return event(resource, job, "PriorityClassNotFound", message, warning=True)


def news(resource: Resource[Object], job: Object, workload: Workload) -> Iterator[Event]:
    """What holds the Workload up, for those who look only at the job."""
    if (waiting := workload.condition("QuotaReserved")) and waiting.reason == "Inadmissible":
        yield event(resource, job, "Inadmissible", waiting.message, warning=True)
    pending = [each for each in workload.status.admission_checks if each.state == "Pending" and each.message]
    if pending and workload.quota and not workload.holds("Evicted"):
        yield event(resource, job, "UpdatedAdmissionCheck", "; ".join(f"{c.name}: {c.message}" for c in pending))


def _reclassed(workload: Workload, name: str | None) -> bool:
    """Once quota is reserved, one WorkloadPriorityClass can only be swapped for another."""
    source = workload.spec.priority_class_ref
    if source and source.kind == "WorkloadPriorityClass":
        return bool(name) and source.name != name
    return bool(name) and not workload.quota
