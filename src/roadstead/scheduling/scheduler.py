"""The scheduling core's one entrance: tell it what exists, and ask it for rounds until it rests."""

from collections.abc import Iterator
from itertools import count
from typing import TypeVar

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.meta import ObjectMeta
from roadstead.scheduling.decisions import Decision, Explain
from roadstead.scheduling.demand import Request, Reservation
from roadstead.scheduling.forest import Forest, QueueSetting
from roadstead.scheduling.obstacles import Behind, Obstacle
from roadstead.scheduling.queue import Holder, Queue
from roadstead.scheduling.rounds import Round
from roadstead.scheduling.tree import Tree

T = TypeVar("T")


class Scheduler:
    """Every method that tells it something is idempotent, and they can be called in any order."""

    def __init__(self) -> None:
        self._forest = Forest()
        self._outdated = False
        self._waiting: dict[str, Queue] = {}
        self._holding: dict[str, Holder] = {}
        self._stirred: dict[Tree, None] = {}  # an ordered set of the trees that are owed a round
        self._alarms: dict[Tree, float] = {}
        self._serials = count()

    # Settings. None stands for an object that is gone.

    def set_flavor(self, name: str, flavor: ResourceFlavor | None) -> None:
        essence = flavor and ResourceFlavor(metadata=ObjectMeta(name=name), spec=flavor.spec)
        self._set(self._forest.flavors, name, essence)

    def set_cohort(self, name: str, cohort: Cohort | None) -> None:
        self._set(self._forest.cohorts, name, cohort.spec if cohort else None)

    def set_queue(self, name: str, queue: ClusterQueue | None) -> None:
        self._set(self._forest.settings, name, QueueSetting(queue.spec, queue.deleting) if queue else None)

    def _set(self, settings: dict[str, T], name: str, value: T | None) -> None:
        if settings.get(name) != value:
            self._outdated = True
            if value is None:
                del settings[name]
            else:
                settings[name] = value

    # Workloads

    def enqueue(self, request: Request) -> None:
        """The Workload waits. If it held quota, that is now free."""
        key = request.key
        if key in self._waiting and self._waiting[key].waitlist[key].request == request:
            return
        returning = key in self._holding
        self._vacate(key)
        queue = self._waiting[key] = self._queue(request.queue)
        queue.waitlist.add(request)
        if tree := self._stir(queue):
            if not queue.inactive:
                tree.lively[queue] = None
            if not returning:
                tree.grudges.clear()

    def reserve(self, reservation: Reservation) -> None:
        """The Workload holds quota, whether or not this scheduler gave it."""
        holder = self._holding.get(reservation.key)
        if holder is None or (holder.reservation.uid, holder.queue.name) != (reservation.uid, reservation.queue):
            self._vacate(reservation.key)
            seniority = reservation.reserved_at, next(self._serials)
            holder = self._holding[reservation.key] = Holder(self._queue(reservation.queue), reservation, seniority)
            holder.seat()
            self._stir(holder.queue)
            return

        before = holder.reservation
        reweighed = (reservation.usage, reservation.priority) != (before.usage, before.priority)
        if reweighed:
            holder.unseat()
        holder.reservation = reservation
        if reweighed:
            holder.seat()
        if (reservation.evicted_at is None) != (holder.evicted_at is None):
            holder.evicted_at = reservation.evicted_at
            self._stir(holder.queue)
        if reweighed and (tree := self._stir(holder.queue)):
            tree.wake_wanted = True

    def remove(self, key: str) -> None:
        """The Workload neither waits nor holds quota: it has finished, is gone, or is kept out of its queue."""
        if (queue := self._vacate(key)) and (tree := self._stir(queue)):
            tree.wake_wanted = True
            tree.grudges.clear()

    def _vacate(self, key: str) -> Queue | None:
        if queue := self._waiting.pop(key, None):
            queue.waitlist.remove(key)
            self._stir(queue)
        elif holder := self._holding.pop(key, None):
            queue = holder.queue
            holder.unseat()
            if tree := self._stir(queue):
                tree.wake_wanted = True
                tree.victim_released |= holder.evicted_at is not None
        if queue and queue.name not in self._forest.settings and not queue.holders and not len(queue.waitlist):
            self._outdated = True
        return queue

    def _queue(self, name: str) -> Queue:
        if name not in self._forest.queues:
            self._forest.queues[name] = Queue(name)
            self._outdated = True
        return self._forest.queues[name]

    def _stir(self, queue: Queue) -> Tree | None:
        """The queue's tree, which is now owed a round. A queue that has none yet gets a round with its new one."""
        if tree := self._forest.tree_of.get(queue):
            self._stirred[tree] = None
            tree.tried.clear()
        return tree

    def _refresh(self) -> None:
        if self._outdated:
            self._outdated = False
            self._stirred |= dict.fromkeys(self._forest.rebuild())
            standing = set(self._forest.tree_of.values())
            self._stirred = {tree: None for tree in self._stirred if tree in standing}
            self._alarms = {tree: due for tree, due in self._alarms.items() if tree in standing}

    # Deciding

    def round(self, now: float) -> list[Decision] | None:
        """Play one round in the next tree that is owed one. None if there is no such tree."""
        self._refresh()
        for tree in [tree for tree, due in self._alarms.items() if due <= now]:
            self._stirred[tree] = None
        if not self._stirred:
            return None
        tree = next(iter(self._stirred))
        del self._stirred[tree]
        decisions = [] if tree.paused(now) else self._play(tree, now)
        if (due := tree.next_due()) is None:
            self._alarms.pop(tree, None)
        else:
            self._alarms[tree] = due
        return decisions

    def _play(self, tree: Tree, now: float) -> list[Decision]:
        played = Round(tree, now, self._serials)
        played.play()
        for holder in played.seated:
            del self._waiting[holder.key]
            self._holding[holder.key] = holder
        if tree.wake_if_due(now, settled=played.settled) or not played.settled:
            self._stirred[tree] = None
        elif tree.unexplained:
            keys, tree.unexplained = tuple(key for key in tree.unexplained if key in self._waiting), {}
            return [*played.decisions, Explain(keys)]
        return list(played.decisions)

    def settle(self, now: float) -> Iterator[Decision]:
        """Play rounds until nothing more happens at `now`."""
        while (decisions := self.round(now)) is not None:
            yield from decisions

    def next_due(self) -> float | None:
        """When a round is owed even if nothing changes."""
        return min(self._alarms.values(), default=None)

    # Looking

    def queue(self, name: str) -> Queue | None:
        self._refresh()
        return self._forest.queues.get(name) if name in self._forest.settings else None

    def obstacles(self, key: str) -> tuple[Obstacle, ...]:
        """Why a waiting Workload was not admitted when it, or one of its shape, was last tried."""
        queue = self._waiting[key]
        waiter = queue.waitlist[key]
        return waiter.obstacles or (waiter.batch and waiter.batch.obstacles) or (Behind(queue.name),)
