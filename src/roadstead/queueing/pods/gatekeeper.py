"""Lets the pods of an admitted Workload through the gate, never more at a time than were admitted."""

from collections.abc import Iterator

from roadstead.api.kueue.workload import Admission
from roadstead.kube.effects import Effect, Wake, event
from roadstead.queueing.jobs.additions import MissingFlavor, additions_for
from roadstead.queueing.jobs.driver import RETRY
from roadstead.queueing.jobs.templates import Conflict
from roadstead.queueing.pods.pod import QUEUED_PODS, QueuedPod, Stage
from roadstead.queueing.pods.roster import Crew, Roster
from roadstead.queueing.pods.visit import Visit, ungate
from roadstead.queueing.revision import Revision


def start(visit: Visit, roster: Roster, revision: Revision, admission: Admission) -> Iterator[Effect]:
    chosen = [
        (given.name, pod)
        for given in admission.pod_set_assignments
        if (crew := roster.crews.get(given.name))
        for pod in _next_through(visit, roster, crew, given.count)
    ]
    if not chosen:
        return
    message = f"Admitted by ClusterQueue {admission.cluster_queue}"
    writes, conflicts = [], []
    try:
        additions = additions_for(visit.catalog, revision.stored, admission)
    except MissingFlavor as gone:
        yield from visit.tell(roster.pods, "FlavorNotFound", f"It cannot start, since ResourceFlavor {gone} is gone")
        yield Wake(visit.now + RETRY)
        return
    except Conflict as conflict:
        conflicts.append((chosen[0][1], conflict))
    else:
        for name, pod in chosen:
            try:
                writes.append(ungate(pod, additions[name], message))
            except Conflict as conflict:
                conflicts.append((pod, conflict))

    told = [event(QUEUED_PODS, pod, "FailedToStart", f"It cannot start: {why}", warning=True) for pod, why in conflicts]
    if conflicts and roster.untouched:
        pod, why = conflicts[0]
        revision.finish("FailedToStart", f"The pod {pod.metadata.name} cannot start: {why}")
        revision.events += told
    else:  # A latecomer that cannot start must not end the others.
        yield from writes
        yield from told


def _next_through(visit: Visit, roster: Roster, crew: Crew, admitted: int | None) -> list[QueuedPod]:
    gated = crew.pods[Stage.GATED]
    # Being an owner first keeps the garbage collector from taking the Workload away from under the pod.
    eligible = [each for each in gated if each.metadata.uid in roster.owners]
    if order := visit.order:
        size = min(order.size, sum(each.pod_set.count for each in roster.crews.values()))
        eligible = [p for p in eligible if (p.index or 0) < size and order.covers(p) and not order.corrections(p)]
    # One that may be through already has taken its place, so it is tried again before any other.
    eligible.sort(key=lambda each: each.key not in roster.in_doubt)
    passed_over = roster.in_doubt.intersection(each.key for each in gated).difference(each.key for each in eligible)
    room = min(crew.places, crew.places if admitted is None else admitted) - crew.on_nodes - len(passed_over)
    return eligible[: max(room, 0)]
