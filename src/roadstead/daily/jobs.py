"""One summary for each queued job. Its Workload tells all, once it has one."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from enum import IntEnum
from typing import Literal

import msgspec

from roadstead.api.batch import JOBS
from roadstead.api.core import ResourceList, read_template
from roadstead.api.kueue.multikueue import OUT_OF_REACH
from roadstead.api.kueue.names import GROUP_WORKLOAD_ANNOTATION, JOB_UID_LABEL, PRIORITY_CLASS_LABEL, QUEUE_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object, Resource, find_condition
from roadstead.api.model import Model, encode
from roadstead.api.own.terms import HELD_MESSAGE, is_held, job_of
from roadstead.api.quantity import from_units, to_units
from roadstead.daily.events import EVENTS, in_order
from roadstead.daily.kinds import POD_GROUP, SUSPENDED_WHOLE, AnyJob
from roadstead.daily.reader import Forbidden, Reader
from roadstead.queueing.jobs.blueprint import PART_ANNOTATION
from roadstead.queueing.pods.pod import QUEUED_PODS, QueuedPod, oldest_first
from roadstead.scheduling.accounting import in_units, pod_requests
from roadstead.scheduling.workloads import usage_of

JobState = Literal[
    "Pending", "Reserved", "Admitted", "Evicting", "Held", "Inactive", "Unqueued", "Succeeded", "Failed", "Deleted"
]
"""Only a watch tells of the last."""

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Stage(IntEnum):
    RUNNING = 0
    WAITING = 1
    ENDED = 2


_STAGES = dict.fromkeys(("Admitted", "Evicting", "Unqueued"), Stage.RUNNING)
_STAGES |= dict.fromkeys(("Succeeded", "Failed"), Stage.ENDED)


class JobSummary(Model, omit_defaults=False):
    namespace: str
    kind: str
    name: str
    workload: str | None
    queue: str
    priority: int | None
    state: JobState
    message: str | None
    resources: dict[str, str]
    flavors: dict[str, str]
    created: datetime
    cluster: str | None = None

    @property
    def stage(self) -> Stage:
        return _STAGES.get(self.state, Stage.WAITING)


class Jobs(Model, omit_defaults=False):
    jobs: tuple[JobSummary, ...]


_PENDING_PODS = QUEUED_PODS.where(labels=QUEUED_PODS.label_selector, fields="status.phase=Pending")


async def gather_jobs(reader: Reader, namespace: str) -> Jobs:
    """The jobs of one namespace, or of all if it is empty, oldest first."""
    # Jobs are listed first, so that one submitted meanwhile is not taken to lack a Workload.
    listed = await asyncio.gather(*(_labelled(reader, each, namespace) for each in SUSPENDED_WHOLE))
    labelled = {
        job.metadata.uid: (kind, job) for kind, jobs in zip(SUSPENDED_WHOLE, listed, strict=True) for job in jobs
    }
    gated = await _gated_pods(reader, namespace)
    stored = await reader.require(WORKLOADS, namespace)
    workloads = _current(reader, stored)
    summaries, bare = [], dict[str, list[AnyJob]]()
    for uid, workload in workloads.items():
        summary = reader.derived(summarize_workload, workload)
        if uid in labelled:
            summary = summary.replace(created=_created(job := labelled[uid][1]))
            if job.deleting and workload.quota:
                summary = summary.replace(state="Evicting", message="It is being deleted.")
        summaries.append(summary)
    covered = workloads.keys() | {uid for uid, (_, job) in labelled.items() if job.deleting}
    for uid in labelled.keys() - covered:
        kind, job = labelled[uid]
        if not ((parent := job.metadata.controller) and (parent.uid in workloads or parent.uid in labelled)):
            bare.setdefault(kind.kind, []).append(job)
    for name, jobs in bare.items():
        warnings = await _latest_warnings(reader, namespace, name) if any(each.suspended for each in jobs) else {}
        summaries += (_summarize_bare_job(name, job, warnings.get(job.metadata.uid)) for job in jobs)
    summaries += map(_summarize_bare_pods, _unclaimed(gated, stored))
    return Jobs(
        jobs=tuple(sorted(summaries, key=lambda each: (each.namespace, each.created, each.name, each.workload or "")))
    )


def most_pressing_first(jobs: Iterable[JobSummary]) -> list[JobSummary]:
    """Those that run, those that wait, and those that have ended; of each the newest first."""
    newest_first = sorted(jobs, key=lambda each: each.created, reverse=True)
    return sorted(newest_first, key=lambda each: each.stage)


async def _labelled(reader: Reader, kind: Resource[AnyJob], namespace: str) -> list[AnyJob]:
    if kind.kind != JOBS.kind:
        return await reader.if_there(kind.where(labels=QUEUE_LABEL), namespace)
    otherwise = "those that have no Workload are not shown"
    return await reader.if_allowed(kind.where(labels=QUEUE_LABEL), namespace, otherwise=otherwise)


async def _latest_warnings(reader: Reader, namespace: str, kind: str) -> dict[str, str]:
    """By UID. Why a job gets no Workload is told by an Event, until that expires."""
    warnings = EVENTS.where(fields=f"type=Warning,involvedObject.kind={kind}")
    found = await reader.if_allowed(warnings, namespace, otherwise="some reasons are not shown")
    return {each.involved_object.uid: each.message for each in in_order(found)}


async def _gated_pods(reader: Reader, namespace: str) -> list[QueuedPod]:
    try:
        return [each for each in await reader.require(_PENDING_PODS, namespace) if each.gated]
    except Forbidden:
        return []  # Whoever may not see pods has made none.


def _unclaimed(gated: Iterable[QueuedPod], workloads: Iterable[Workload]) -> Iterable[list[QueuedPod]]:
    """Each group, or single pod, that has no Workload."""
    groups: dict[str, list[QueuedPod]] = {}
    for pod in oldest_first(gated):
        groups.setdefault(f"{pod.metadata.namespace}/{pod.workload_name}", []).append(pod)
    for workload in workloads:
        groups.pop(workload.key, None)
    return groups.values()


def _current(reader: Reader, workloads: Iterable[Workload]) -> dict[str, Workload]:
    """By the UID of its job, or for a group its own. A job can also own a finished one, or a slice that still waits."""
    ranked = sorted(((reader.derived(_claim, each), each) for each in workloads), key=lambda pair: pair[0])
    return {claim[0]: each for claim, each in ranked}


def _claim(workload: Workload) -> tuple[str, bool, bool, datetime]:
    meta = workload.metadata
    job = None if GROUP_WORKLOAD_ANNOTATION in meta.annotations else job_of(workload)
    holder = meta.labels.get(JOB_UID_LABEL, meta.uid) if PART_ANNOTATION in meta.annotations else (job or meta).uid
    return holder, not workload.finished, bool(workload.quota), _created(workload)


def summarize_workload(workload: Workload) -> JobSummary:
    owner, admission = job_of(workload), workload.admission
    unowned = POD_GROUP if GROUP_WORKLOAD_ANNOTATION in workload.metadata.annotations else WORKLOADS.kind
    state, message = _state(workload)
    flavors: dict[str, set[str]] = {}
    for assignment in admission.pod_set_assignments if admission else ():
        for resource, flavor in assignment.flavors.items():
            flavors.setdefault(resource, set()).add(flavor)
    return JobSummary(
        namespace=workload.metadata.namespace,
        kind=owner.kind if owner else unowned,
        name=(owner or workload.metadata).name,
        workload=workload.metadata.name,
        queue=workload.spec.queue_name,
        priority=workload.spec.priority or 0,
        state=state,
        message=message or None,
        resources=_resources(workload),
        flavors={resource: ",".join(sorted(names)) for resource, names in sorted(flavors.items())},
        created=_created(workload),
        cluster=workload.status.cluster_name or None,
    )


def _state(workload: Workload) -> tuple[JobState, str]:
    finished, reserved, evicted = (
        find_condition(workload.status.conditions, type) for type in ("Finished", "QuotaReserved", "Evicted")
    )
    eviction = evicted.message if evicted and evicted.holds else ""
    if finished and finished.holds:
        return ("Succeeded", "") if finished.reason == "Succeeded" else ("Failed", finished.message or finished.reason)
    if reserved and reserved.holds:
        if evicted and evicted.holds:
            return "Evicting", eviction
        if workload.deleting:
            return "Evicting", "Its Workload is being deleted."
        if workload.holds("Admitted"):
            said = (each.message for each in workload.status.admission_checks if OUT_OF_REACH in each.message)
            return "Admitted", next(said, "")
        waiting = (each for each in workload.status.admission_checks if each.state != "Ready")
        checks = [f"{each.name} ({each.message})" if each.message else each.name for each in waiting]
        return "Reserved", f"It waits for these admission checks: {', '.join(checks)}." if checks else ""
    if not workload.spec.active:
        return "Inactive", eviction or "Its Workload has spec.active set to false."
    if is_held(workload):
        return "Held", f"{HELD_MESSAGE}."
    if reserved and reserved.reason == "OnHold":
        return "Inactive", reserved.message
    return "Pending", reserved.message if reserved else ""


def _resources(workload: Workload) -> dict[str, str]:
    """What it holds or last held, else what the operator says that it needs, else what its templates ask for."""
    if quota := workload.quota:
        return _total({pool.resource: from_units(pool.resource, n)} for pool, n in usage_of(workload, quota).items())
    if admission := workload.admission:
        return _total(each.resource_usage for each in admission.pod_set_assignments)
    if requests := workload.status.resource_requests:
        return _total(each.resources for each in requests)
    return _total(_stated(each.template, each.count) for each in workload.spec.pod_sets)


def _summarize_bare_job(kind: str, job: AnyJob, warning: str | None) -> JobSummary:
    state, message = _bare_state(job, warning)
    return JobSummary(
        namespace=job.metadata.namespace,
        kind=kind,
        name=job.metadata.name,
        workload=None,
        queue=job.metadata.labels[QUEUE_LABEL],
        priority=None,
        state=state,
        message=message or None,
        resources=_total([_stated(job.spec.template, job.spec.pods_at_once)]),
        flavors={},
        created=_created(job),
    )


def _summarize_bare_pods(pods: list[QueuedPod]) -> JobSummary:
    lead = pods[0]
    kind, name = (POD_GROUP, lead.group) if lead.group else (QUEUED_PODS.kind, lead.metadata.name)
    if lead.provided_for and (parent := lead.metadata.controller):
        kind, name = parent.kind, parent.name
    short = not lead.fast and len(pods) < (lead.group_size or 0)
    told = f"{kind.lower()}/{name}" if lead.provided_for else f"pod/{lead.metadata.name}"
    return JobSummary(
        namespace=lead.metadata.namespace,
        kind=kind,
        name=name,
        workload=None,
        queue=lead.metadata.labels.get(QUEUE_LABEL, ""),
        priority=None,
        state="Pending",
        message=f"It has {len(pods)} of its {lead.group_size} pods."
        if short
        else f"It has no Workload yet; see the Events of {told}.",
        resources=_total(_stated(msgspec.Raw(encode({"spec": each.whole_spec})), 1) for each in pods),
        flavors={},
        created=_created(lead),
    )


def _bare_state(job: AnyJob, warning: str | None) -> tuple[JobState, str]:
    if end := job.end:
        return ("Succeeded", "") if end.succeeded else ("Failed", end.message)
    if not job.suspended:
        return "Unqueued", "It runs without quota; check that the operator is running and manages this namespace."
    priority_class = job.metadata.labels.get(PRIORITY_CLASS_LABEL)
    suspect = f"the WorkloadPriorityClass {priority_class} exists and that " if priority_class else ""
    return "Pending", warning or f"It has no Workload yet; check that {suspect}the operator is running."


def _stated(template: msgspec.Raw, count: int) -> ResourceList:
    try:
        units = dict(in_units(pod_requests(read_template(template).spec)))
    except ValueError:  # The operator's message says what is wrong with the template.
        return {}
    return {resource: from_units(resource, amount * count) for resource, amount in units.items()}


def _total(parts: Iterable[ResourceList]) -> dict[str, str]:
    units: Counter[str] = Counter()
    try:
        for part in parts:
            units.update({resource: to_units(resource, amount) for resource, amount in part.items()})
    except ValueError:
        return {}
    return {resource: from_units(resource, amount) for resource, amount in sorted(units.items()) if amount}


def _created(stored: Object) -> datetime:
    return stored.metadata.creation_timestamp or _LONG_AGO
