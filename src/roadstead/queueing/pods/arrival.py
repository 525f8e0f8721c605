"""Pods that have no Workload: there is none yet, or the one that has the name is not theirs."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

from roadstead.api.kueue.names import GROUP_WORKLOAD_ANNOTATION, ORIGIN_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.kube.effects import Effect, Priority, create, delete, event
from roadstead.queueing.jobs import prebuilt, upkeep
from roadstead.queueing.jobs.terms import prebuilt_name
from roadstead.queueing.pods.claim import composed, ordered
from roadstead.queueing.pods.pod import QUEUED_PODS, QueuedPod
from roadstead.queueing.pods.roster import is_pod, owner_uids
from roadstead.queueing.pods.visit import Visit, dismiss, let_go
from roadstead.queueing.priorities import rank_of


def part(pods: Sequence[QueuedPod], workload: Workload | None) -> tuple[list[QueuedPod], list[QueuedPod]]:
    """Those that the Workload is for, and the others."""
    if workload is None:
        return [], list(pods)
    meta, owners, controller = workload.metadata, owner_uids(workload), workload.metadata.controller
    owned = any(each.metadata.uid in owners for each in pods)
    # What was made for pods that are all gone is not for the next to take the name.
    bygone = owners and not owned and all(map(is_pod, meta.owner_references))
    closed = bygone or workload.finished or workload.deleting

    def belongs(pod: QueuedPod) -> bool:
        if not pod.group:
            return controller is not None and controller.uid == pod.metadata.uid
        if controller and is_pod(controller):
            return False
        if pod.metadata.uid in owners:
            return True
        welcome = GROUP_WORKLOAD_ANNOTATION in meta.annotations or (prebuilt_name(pod) and not controller)
        return bool(welcome) and not (closed and pod.gated)

    return list(filter(belongs, pods)), list(filterfalse(belongs, pods))


def arrive(visit: Visit, pods: Sequence[QueuedPod], workload: Workload | None, *, in_use: bool) -> Iterator[Effect]:
    """`in_use`: the Workload has other pods."""
    yield from let_go(each for each in pods if not each.live)
    if visit.policy.manages(visit.namespace):
        queued = (each for each in pods if each.parent_kind or visit.policy.asks_for_queue(each))
        running = (each for each in queued if each.live and not each.gated)
        yield from visit.stop(running, "NoMatchingWorkload", "It has no Workload")
    gated = [each for each in pods if each.gated]
    if visit.doomed:
        return
    if visit.order:
        sent = ORIGIN_LABEL in visit.order.parent.metadata.labels  # Its manager sends the Workloads too.
        yield from () if workload or sent or not visit.order.size else _enqueue(visit, gated)
    elif gated and prebuilt_name(gated[0]):
        yield from _adopt(visit, gated, workload)
    elif gated:
        yield from _make_way(visit, gated, workload, in_use) if workload else _enqueue(visit, gated)


def _enqueue(visit: Visit, gated: Sequence[QueuedPod]) -> Iterator[Effect]:
    copied = visit.policy.copied_labels
    grouped = [each for each in gated if bool(each.group) == bool(gated[0].group)]
    try:
        claim = ordered(visit.order) if visit.order else composed(grouped, copied)
    except ValueError as error:
        yield from visit.tell(gated, "ErrWorkloadCompose", f"It cannot be queued: {error}")
        return
    rank = rank_of(visit.catalog, claim.job, claim.pod_sets)
    if rank.value is None:
        yield upkeep.missing_class(claim.resource, claim.job, rank)
        return
    told = event(claim.resource, claim.job, "CreatedWorkload", f"Created Workload: {visit.namespace}/{visit.name}")
    yield create(WORKLOADS, claim.manifest(visit.name, rank, copied), Priority.ADMISSION, events=[told])
    yield from dismiss(grouped[len(claim.pods) :] if claim.pods else ())


def _adopt(visit: Visit, gated: Sequence[QueuedPod], workload: Workload | None) -> Iterator[Effect]:
    """A group has no need of this: its pods become owners as they come."""
    lead, problem = gated[0], prebuilt.unavailable(workload)
    if workload and not problem:
        if workload.finished:
            problem = "has finished"
        elif lead.group or owner_uids(workload):
            problem = "belongs to other pods"
        else:
            told = event(QUEUED_PODS, lead, "AdoptedWorkload", f"Adopted Workload: {workload.key}")
            yield prebuilt.adoption(QUEUED_PODS, lead, workload, [told])
            return
    message = f"It waits for its prebuilt Workload {visit.name}, which {problem}"
    yield from visit.tell(gated, "PrebuiltWorkloadNotFound", message)


def _make_way(visit: Visit, gated: Sequence[QueuedPod], workload: Workload, in_use: bool) -> Iterator[Effect]:
    if GROUP_WORKLOAD_ANNOTATION not in workload.metadata.annotations:
        message = f"The Workload {visit.name} belongs to something else; give the group another name"
        yield from visit.tell(gated, "WorkloadNameConflict", message)
    elif workload.finished and in_use:
        message = f"The group {visit.name} has finished; delete its earlier pods, or use another name"
        yield from visit.tell(gated, "WorkloadNameConflict", message)
    elif workload.finished and not workload.deleting:
        yield delete(WORKLOADS, workload, Priority.ADMISSION)
