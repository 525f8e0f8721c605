"""The smallest changes that would start a Workload now. Each is tried on a copy of the scheduler."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from roadstead.api.core import Toleration
from roadstead.api.duration import roughly
from roadstead.api.own.explanation import Suggestion
from roadstead.api.quantity import from_units
from roadstead.scheduling.decisions import Admit, Preempt
from roadstead.scheduling.demand import Constraints, PodSetDemand, Request, Units
from roadstead.scheduling.obstacles import InUse, NoRoom, Obstacle, Tainted, TooLarge, WrongLabels
from roadstead.scheduling.scheduler import Scheduler

T = TypeVar("T")

_MAX_WAVES = 5
_LONGEST_LIMIT = 30 * 24 * 60  # minutes
_MARGIN = 60
"""Seconds that a suggested time limit leaves for the user to act on it."""


class Choices(NamedTuple):
    """What else its user could ask for."""

    local_queues: Mapping[str, str]
    """The ClusterQueue of each, by its key."""
    priorities: Mapping[str, int]
    grace: float
    """What its pods' time to stop adds to a time limit."""


class Trials:
    def __init__(self, scheduler: Scheduler, request: Request, now: float) -> None:
        """The scheduler is used up. A changed job is most often a new one, so it is tried at the back of its queue."""
        self._now = now
        self._request = request.replace(queued_at=now)
        scheduler.remove(request.key)
        list(scheduler.settle(now))
        for queue in scheduler.all_queues():  # Those behind the first of their batch change nothing just now.
            needed = {*queue.waitlist.fronts(), *queue.waitlist.aside.values()}
            for waiter in [each for each in queue.waitlist if each not in needed]:
                scheduler.remove(waiter.request.key)
        self._copy = scheduler.frozen()
        self._backfills = bool((home := scheduler.queue(request.queue)) and home.policy.backfill)

    def suggestions(self, obstacles: Sequence[Obstacle], choices: Choices) -> Iterator[Suggestion | None]:
        """None for each kind of change that does not help, so that the caller can do other work or give up."""
        request = self._request
        if self._backfills:
            yield self._time_limit(choices.grace)
        for key, queue in sorted(choices.local_queues.items()):
            if queue != request.queue:
                moved = request.replace(queue=queue, local_queue=key)
                yield self._if_it_starts("Queue", f"Submit it to the LocalQueue {key.partition('/')[2]}", moved)
        for obstacle in dict.fromkeys(obstacles):
            yield self._around(obstacle)
        for pod_set in request.pod_sets:
            yield self._fewer_pods(pod_set)
        scarce = {(each.pod_set, each.pool.resource) for each in obstacles if isinstance(each, InUse | TooLarge)}
        for pod_set in request.pod_sets:
            for resource, amount in pod_set.per_pod:
                if (pod_set.name, resource) in scarce:
                    yield self._less(pod_set, resource, amount)
        higher = sorted((value, name) for name, value in choices.priorities.items() if value > request.priority)
        yield self._first(
            "Priority", higher, lambda p: request.replace(priority=p[0]), lambda p: f"Give it the priority class {p[1]}"
        )

    def _time_limit(self, grace: float) -> Suggestion | None:
        def limited(minutes: int) -> Request:
            return self._request.replace(time_limit=60 * minutes + grace + _MARGIN)

        def words(minutes: int) -> str:
            return f"Limit its time to {roughly(60 * minutes)} (max-exec-time-seconds: {60 * minutes})"

        longest = int(min(_LONGEST_LIMIT, (self._request.time_limit - grace - 1) / 60))
        return self._first("TimeLimit", range(longest, 0, -1), limited, words)

    def _around(self, obstacle: Obstacle) -> Suggestion | None:
        if not isinstance(obstacle, Tainted | WrongLabels | NoRoom):
            return None
        pod_set = next(each for each in self._request.pod_sets if each.name == obstacle.pod_set)
        wanted, whose = pod_set.constraints, self._whose(pod_set)
        if isinstance(obstacle, Tainted):
            tolerations = *wanted.tolerations, Toleration(key=obstacle.taint.key, operator="Exists")
            changed = self._with(pod_set, constraints=wanted.replace(tolerations=tolerations))
            return self._if_it_starts("Toleration", f"Let {whose} tolerate the taint {obstacle.taint}", changed)
        if isinstance(obstacle, WrongLabels):
            changed = self._with(pod_set, constraints=Constraints(tolerations=wanted.tolerations))
            return self._if_it_starts("NodeSelector", f"Drop the node selector and affinity of {whose}", changed)
        if not (pod_set.topology and (level := pod_set.topology.required)):
            return None
        changed = self._with(pod_set, topology=pod_set.topology.replace(required="", preferred=level))
        return self._if_it_starts("Topology", f"Let {whose} prefer one {level}, rather than require it", changed)

    def _fewer_pods(self, pod_set: PodSetDemand) -> Suggestion | None:
        where = f" in {pod_set.name}" * (len(self._request.pod_sets) > 1)
        return self._first(
            "Pods",
            range((pod_set.min_count or pod_set.count) - 1, 0, -1),
            lambda count: self._with(pod_set, count=count, min_count=None),
            lambda count: f"Ask for {count} pod{'s' * (count > 1)}{where} instead of {pod_set.count}",
        )

    def _less(self, pod_set: PodSetDemand, resource: str, amount: int) -> Suggestion | None:
        step = 100 if resource == "cpu" else 2**27 if amount > 2**27 else 1

        def cut(units: Units, to: int) -> Units:
            return tuple((name, to if name == resource else each) for name, each in units)

        return self._first(
            "Resource",
            range((amount - 1) // step * step, 0, -step),
            lambda less: self._with(pod_set, per_pod=cut(pod_set.per_pod, less), on_node=cut(pod_set.on_node, less)),
            lambda less: (
                f"Ask for {from_units(resource, less)} {resource} instead of {from_units(resource, amount)}"
                f" for each of {self._whose(pod_set)}"
            ),
        )

    def _whose(self, pod_set: PodSetDemand) -> str:
        return f"its {pod_set.name} pods" if len(self._request.pod_sets) > 1 else "its pods"

    def _with(self, pod_set: PodSetDemand, **changes: Any) -> Request:
        pod_sets = tuple(each.replace(**changes) if each is pod_set else each for each in self._request.pod_sets)
        return self._request.replace(pod_sets=pod_sets)

    def _first(
        self, change: str, steps: Sequence[T], changed: Callable[[T], Request], words: Callable[[T], str]
    ) -> Suggestion | None:
        """The steps go from the smallest change to the largest."""
        if not steps or self._victims(changed(steps[-1])) is None:
            return None
        found = bisect_left(steps, True, hi=len(steps) - 1, key=lambda step: self._victims(changed(step)) is not None)
        return self._if_it_starts(change, words(steps[found]), changed(steps[found]))

    def _if_it_starts(self, change: str, words: str, request: Request) -> Suggestion | None:
        if (victims := self._victims(request)) is None:
            return None
        cost = f", which preempts {victims} job{'s' * (victims > 1)}" * bool(victims)
        return Suggestion(change=change, message=f"{words}{cost}.", preempts=victims)

    def _victims(self, request: Request) -> int | None:
        """How many it preempts to start now; None if it does not."""
        scheduler, preempted = self._copy(), 0
        scheduler.enqueue(request)
        for _ in range(_MAX_WAVES):
            victims = []
            for decision in scheduler.settle(self._now):
                if isinstance(decision, Admit) and decision.request.key == request.key:
                    return preempted
                if isinstance(decision, Preempt) and decision.preemptor.key == request.key:
                    victims.append(decision.victim.key)
            if not victims:
                break
            preempted += len(victims)
            for key in victims:
                scheduler.remove(key)
        return None
