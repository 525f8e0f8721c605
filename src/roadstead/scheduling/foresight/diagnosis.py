"""Why a Workload waits in its queue, with today's figures, and who is in its way."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from roadstead.api.quantity import from_units
from roadstead.scheduling.assignment import without_preempting
from roadstead.scheduling.demand import Pool, Request
from roadstead.scheduling.obstacles import (
    AwaitingPods,
    AwaitingVictims,
    InUse,
    NoRoom,
    Obstacle,
    OverBudget,
    PodSetObstacle,
    Promised,
    TooLarge,
)
from roadstead.scheduling.queue import Holder, Queue
from roadstead.scheduling.scheduler import Scheduler


class Diagnosis(NamedTuple):
    cause: str
    reason: str
    obstacles: Sequence[Obstacle] = ()
    running: Sequence[Holder] = ()
    """Those that hold what it needs."""
    behind: bool = False
    """Whether those ahead of it are in its way too."""


def never_fits(request: Request, scheduler: Scheduler) -> Diagnosis | None:
    """Whether it would wait even if nothing else ran. The scheduler is only looked at."""
    queue = scheduler.vacant().queue(request.queue)
    if queue is None or queue.inactive or (alone := without_preempting(request, queue, scheduler.rules)).fits:
        return None
    why = _words(alone.obstacles, request, queue)
    reason = f"It can never start in ClusterQueue {queue.name} as that is set up now: {why}."
    return Diagnosis("NeverFits", reason, alone.obstacles)


def diagnose(scheduler: Scheduler, request: Request, queue: Queue) -> Diagnosis:
    """The request must wait in the scheduler, which must have settled."""
    if queue.inactive:
        return Diagnosis("QueueInactive", f"ClusterQueue {queue.name} admits nothing: {queue.inactive.message}.")
    told = scheduler.obstacles(request.key)
    if any(isinstance(each, AwaitingVictims) for each in told):
        leaving = [h for each in scheduler.neighbours(queue) for h in each.all_holders() if h.evicted_at is not None]
        return Diagnosis("Preempting", "It starts once the jobs that it preempts have stopped.", (), leaving)
    own = without_preempting(request, queue, scheduler.rules)
    if own.fits:
        return _held_back(scheduler, told, queue)
    types = set(map(type, own.obstacles))
    cause = "Budget" if OverBudget in types else "Quota" if InUse in types else "Topology"
    running = _holding(scheduler, queue, own.obstacles)
    reason = (
        f"It {'may not start' if cause == 'Budget' else 'does not fit'} yet: {_words(own.obstacles, request, queue)}."
    )
    if cause == "Topology" and queue.ground.others:
        reason += " Pods that were not placed by topology take room too; they are not listed, and are taken to stay."
    return Diagnosis(cause, reason, own.obstacles, running, queue.strict or queue.policy.backfill)


def _held_back(scheduler: Scheduler, told: Sequence[Obstacle], queue: Queue) -> Diagnosis:
    if any(isinstance(each, AwaitingPods) for each in told):
        starting = [each for each in scheduler.holders() if not each.reservation.pods_ready]
        reason = "It would fit, but this cluster starts one job at a time, and another's pods are not ready yet."
        return Diagnosis("OthersStarting", reason, (), starting)
    if any(isinstance(each, Promised) for each in told):
        reason = "It would fit, but a job ahead of it waits for room, and by the time limits it could delay that job."
        return Diagnosis("Backfill", reason, told, behind=True)
    waitlist = queue.waitlist
    if queue.strict and (head := waitlist.head()) and scheduler.obstacles(head.request.key) is not told:
        reason = f"It would fit, but ClusterQueue {queue.name} keeps strict order, and a job ahead of it does not fit."
        return Diagnosis("Behind", reason, behind=True)
    return Diagnosis("Behind", "It would fit, but the free quota is promised to a job that goes first.", behind=True)


def _holding(scheduler: Scheduler, queue: Queue, obstacles: Sequence[Obstacle]) -> list[Holder]:
    """Another queue's jobs count only if they use what this one could."""
    pools = {each.pool for each in obstacles if isinstance(each, InUse)}
    flavors = {each.flavor for each in obstacles if isinstance(each, NoRoom)}
    found: list[Holder] = []
    for peer in scheduler.neighbours(queue):
        shared = {pool for pool in pools if peer is queue or _competes(peer, queue, pool)}
        crowding = any(queue.terrains[name].may_overlap(each) for name in flavors for each in peer.terrains.values())
        for holder in peer.all_holders():
            if any(holder.usage.get(pool) for pool in shared) or (crowding and holder.reservation.footprint):
                found.append(holder)
    return found


def _competes(peer: Queue, queue: Queue, pool: Pool) -> bool:
    theirs, ours = peer.account(pool), queue.account(pool)
    may_borrow = ours.borrowing_limit != 0
    return peer.root() is queue.root() and theirs.used > (theirs.kept if may_borrow else theirs.total)


def _words(obstacles: Iterable[Obstacle], request: Request, queue: Queue) -> str:
    texts = []
    for obstacle in obstacles:
        named = isinstance(obstacle, PodSetObstacle) and len(request.pod_sets) > 1
        texts.append(f"for its pod set {getattr(obstacle, 'pod_set', '')}, " * named + _figures(obstacle, queue))
    return "; ".join(dict.fromkeys(texts))


def _figures(obstacle: Obstacle, queue: Queue) -> str:
    if not isinstance(obstacle, InUse | TooLarge):
        return str(obstacle)
    (flavor, resource), account = obstacle.pool, queue.account(obstacle.pool)
    needs = f"it needs {from_units(resource, obstacle.needed)} {resource} of flavor {flavor}"
    most = from_units(resource, account.ceiling())
    if isinstance(obstacle, TooLarge):
        return f"{needs}, and the queue can have at most {most}"
    return f"{needs}, and {from_units(resource, max(0, account.available()))} of {most} are free"
