"""The scheduling core's one entrance: tell it what exists, and ask it for rounds until it rests."""

import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.topology import Topology
from roadstead.api.meta import ObjectMeta
from roadstead.api.nodes import Node
from roadstead.api.own.policy import read_policy
from roadstead.scheduling import quota
from roadstead.scheduling.decisions import Decision, Explain
from roadstead.scheduling.demand import Footprint, Request, Reservation, Units, Usage
from roadstead.scheduling.forest import CheckSetting, Forest, QueueSetting
from roadstead.scheduling.ledger import Ledger
from roadstead.scheduling.obstacles import AwaitingPods, Behind, Obstacle
from roadstead.scheduling.queue import Holder, Queue
from roadstead.scheduling.rounds import Round
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.topology.terrain import Host, Terrain, host_of
from roadstead.scheduling.tree import Tree
from roadstead.scheduling.waitlist import Waiter

T = TypeVar("T")


class Scheduler:
    """Every method that tells it something is idempotent, and they can be called in any order."""

    def __init__(self, rules: Rules = Rules()) -> None:
        self.rules = rules
        self.ledger = Ledger(rules.admission_fairness)
        self.attempts = 0  # the rounds in which any Workload was tried
        self._forest = Forest(self.ledger)
        self._outdated = False
        self._waiting: dict[str, Queue] = {}
        self._holding: dict[str, Holder] = {}
        self._heirs: dict[str, set[str]] = {}  # for each Workload, the holders that are larger slices of it
        self._starting: set[str] = set()  # the holders whose pods are not ready
        self._other_pods: dict[str, tuple[str, Units]] = {}
        self._stirred: dict[Tree, None] = {}  # an ordered set of the trees that are owed a round
        self._alarms: dict[Tree, float] = {}
        self._serials = iter(range(sys.maxsize))  # Unlike `itertools.count`, it can be copied.
        self._vacant: tuple[int, Scheduler] | None = None

    # Settings. None stands for an object that is gone.

    def set_flavor(self, name: str, flavor: ResourceFlavor | None) -> None:
        essence = flavor and ResourceFlavor(metadata=ObjectMeta(name=name), spec=flavor.spec)
        self._set(self._forest.flavors, name, essence)

    def set_cohort(self, name: str, cohort: Cohort | None) -> None:
        self._set(self._forest.cohorts, name, cohort.spec if cohort else None)

    def set_queue(self, name: str, queue: ClusterQueue | None) -> None:
        setting = QueueSetting(queue.spec, queue.deleting, read_policy(queue)) if queue else None
        self._set(self._forest.settings, name, setting)

    def set_topology(self, name: str, topology: Topology | None) -> None:
        self._set(self._forest.topologies, name, topology.levels if topology else None)

    def set_check(self, name: str, check: AdmissionCheck | None) -> None:
        self._set(self._forest.checks, name, CheckSetting(check.controller_name, check.active) if check else None)

    def _set(self, settings: dict[str, T], name: str, value: T | None) -> None:
        if settings.get(name) != value:
            self._outdated, self._vacant = True, None
            if value is None:
                del settings[name]
            else:
                settings[name] = value

    # Nodes. They matter only to flavors that have a topology.

    def set_node(self, name: str, node: Node | None) -> bool:
        """False if nothing that matters has changed, as with a heartbeat."""
        ground = self._forest.ground
        host = host_of(node) if node else None
        if changed := host != ground.hosts.get(name):
            ground.set_host(name, host)
            self._wake_around(host)
        return changed

    def set_other_pod(self, key: str, node: str, units: Units) -> bool:
        """What a pod that no topology assignment covers takes of its node. True if that has freed any room."""
        ground, before = self._forest.ground, self._other_pods.pop(key, None)
        if units:
            self._other_pods[key] = node, units
            ground.charge_other(node, units)
        if before:
            ground.charge_other(*before, -1)
            if before != (node, units):
                self._wake_around(ground.hosts.get(before[0]))
                return True
        return False

    def _wake_around(self, host: Host | None) -> None:
        if host and (flavors := {name for name, terrain in self._forest.terrains.items() if terrain.has(host)}):
            for queue in self._forest.tree_of:
                if not flavors.isdisjoint(queue.terrains) and (tree := self._stir(queue)):
                    tree.wake_wanted = True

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
            self._seat(holder)
            self._stir(holder.queue)
            return

        before = holder.reservation
        if reweighed := _weight(reservation) != _weight(before):
            self._unseat(holder)
        holder.reservation = reservation
        if reweighed:
            self._seat(holder)
        self._note_readiness(reservation)
        home = self._forest.tree_of.get(holder.queue)
        if home and home.backfilling and reservation.deadline != before.deadline:
            self._stir(holder.queue)
        if (reservation.evicted_at is None) != (holder.evicted_at is None):
            holder.evicted_at = reservation.evicted_at
            self._stir(holder.queue)
        if reweighed and (tree := self._stir(holder.queue)):
            tree.wake_wanted = True

    def move(self, key: str, footprint: Footprint) -> None:
        """The Workload, which holds quota, is about to be given other nodes."""
        self.reserve(self._holding[key].reservation.replace(footprint=footprint))

    def sample(self, local_queue: str, queue: str, usage: Usage, now: float) -> None:
        """Enter in the ledger what a LocalQueue uses now, which can change who goes first in its ClusterQueue."""
        self.ledger.sample(local_queue, usage, now)
        if queue in self._forest.queues:
            self._stir(self._forest.queues[queue])

    def set_spending(self, name: str, spent: Mapping[str, float], now: float) -> None:
        """What the ClusterQueue has spent in this period of its budget. From there the scheduler counts by itself."""
        if (queue := self.queue(name)) and queue.policy.budget:
            before, queue.purse.rate = queue.purse.exhausted, queue.used()
            queue.purse.correct(queue.policy, spent, now)
            if queue.purse.exhausted != before and (tree := self._stir(queue)):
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
            self._unseat(holder)
            if not queue.terrains:  # It has lost the flavor, and so its tie to those who want its nodes.
                for site, _ in holder.reservation.footprint:
                    self._wake_around(self._forest.ground.hosts.get(site[-1]))
            if tree := self._stir(queue):
                tree.wake_wanted = True
                tree.victim_released |= holder.evicted_at is not None
        if queue and queue.name not in self._forest.settings and not queue.holders and not len(queue.waitlist):
            self._outdated = True
        return queue

    def _seat(self, holder: Holder) -> None:
        holder.seat(self._replaced_by(holder))
        self._register(holder)

    def _register(self, holder: Holder) -> None:
        if replaces := holder.reservation.replaces:
            self._heirs.setdefault(replaces, set()).add(holder.key)
        self._note_readiness(holder.reservation)
        self._recharge_heirs(holder.key)

    def _unseat(self, holder: Holder) -> None:
        holder.unseat()
        self._starting.discard(holder.key)
        if replaces := holder.reservation.replaces:
            self._heirs[replaces].remove(holder.key)
            if not self._heirs[replaces]:
                del self._heirs[replaces]
        self._recharge_heirs(holder.key)

    def _recharge_heirs(self, key: str) -> None:
        for heir in map(self._holding.__getitem__, self._heirs.get(key, ())):
            heir.unseat()
            heir.seat(self._replaced_by(heir))

    def _replaced_by(self, holder: Holder) -> Holder | None:
        replaced = holder.queue.holder(holder.reservation.replaces) if holder.reservation.replaces else None
        return replaced if replaced and replaced.reservation.replaces != holder.key else None

    def _note_readiness(self, reservation: Reservation) -> None:
        if reservation.pods_ready:
            self._starting.discard(reservation.key)
        elif self.rules.one_at_a_time:
            self._starting.add(reservation.key)

    def _queue(self, name: str) -> Queue:
        if name not in self._forest.queues:
            self._forest.queues[name] = Queue(name, self._forest.ground)
            self._outdated = True
        return self._forest.queues[name]

    def _stir(self, queue: Queue) -> Tree | None:
        """The queue's tree, which is now owed a round. A queue that has none yet gets a round with its new one."""
        if tree := self._forest.tree_of.get(queue):
            self._stirred[tree] = None
            tree.tried.clear()
            tree.lapsed.clear()
            tree.promises_moved = True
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
        if self._starting:
            return None
        for tree, alarm in self._alarms.items():
            if alarm <= now:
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
        tree.begin_round(now)
        decisions: list[Decision] = []
        settled = True
        if tree.lively or tree.claims:
            played = Round(tree, self.rules, now, self._serials)
            played.play()
            decisions += played.decisions
            settled = played.settled
            self.attempts += bool(tree.lively)
            for holder in played.seated:
                del self._waiting[holder.key]
                self._holding[holder.key] = holder
                self._register(holder)
                self.ledger.enter(holder.reservation.local_queue, holder.usage)
        tree.end_round()
        if tree.wake_if_due(now, settled=settled) or not settled:
            self._stirred[tree] = None
        elif tree.unexplained:
            keys, tree.unexplained = tuple(key for key in tree.unexplained if key in self._waiting), {}
            decisions.append(Explain(keys))
        return decisions

    def settle(self, now: float) -> Iterator[Decision]:
        """Play rounds until nothing more happens at `now`."""
        while (decisions := self.round(now)) is not None:
            yield from decisions

    def next_due(self) -> float | None:
        """When a round is owed even if nothing changes."""
        return None if self._starting else min(self._alarms.values(), default=None)

    # Looking

    def queue(self, name: str) -> Queue | None:
        self._refresh()
        return self._forest.queues.get(name) if name in self._forest.settings else None

    def holder(self, key: str) -> Holder | None:
        return self._holding.get(key)

    def holders(self) -> Iterator[Holder]:
        return iter(self._holding.values())

    def waiter(self, key: str) -> Waiter | None:
        return self._waiting[key].waitlist[key] if key in self._waiting else None

    def neighbours(self, queue: Queue) -> list[Queue]:
        """The queues that share quota or nodes with this one, and itself."""
        self._refresh()
        return self._forest.tree_of[queue].queues

    def all_queues(self) -> list[Queue]:
        self._refresh()
        return list(self._forest.tree_of)

    def cohort(self, name: str) -> quota.Node | None:
        """None unless there is a queue under it."""
        self._refresh()
        return self._forest.cohort_nodes.get(name)

    def terrain(self, flavor: str) -> Terrain | None:
        self._refresh()
        return self._forest.terrains.get(flavor)

    def obstacles(self, key: str) -> tuple[Obstacle, ...]:
        """Why a waiting Workload was not admitted when it, or one of its shape, was last tried."""
        queue = self._waiting[key]
        waiter = queue.waitlist[key]
        untried = AwaitingPods() if self._starting else Behind(queue.name)
        return waiter.obstacles or (waiter.batch and waiter.batch.obstacles) or (untried,)

    # Supposing

    def frozen(self) -> Callable[[], "Scheduler"]:
        """Each call of the result gives a copy of the scheduler as it is now, down to who is parked.

        Pickling does that ten times as fast as `deepcopy`. The bytes never leave the process.
        """
        self._refresh()
        return partial(pickle.loads, pickle.dumps(self, pickle.HIGHEST_PROTOCOL))

    def vacant(self) -> "Scheduler":
        """One with the same settings and nodes, but no Workload and no other pod. Only look at it."""
        ground = self._forest.ground
        if self._vacant is None or self._vacant[0] != ground.revision:
            vacant = Scheduler(self.rules)
            vacant._forest.take_settings(self._forest)
            vacant._outdated = True
            self._vacant = ground.revision, vacant
        return self._vacant[1]


def _weight(reservation: Reservation) -> tuple[object, ...]:
    return reservation.usage, reservation.priority, reservation.footprint, reservation.replaces
