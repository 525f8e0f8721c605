"""When a Workload starts, if no other arrives and each runs as long as is known of it."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from roadstead.api.kueue.workload import Workload
from roadstead.scheduling.demand import Request
from roadstead.scheduling.foresight.lengths import UNKNOWN, Basis, Length, Lengths
from roadstead.scheduling.queue import Queue
from roadstead.scheduling.scheduler import Scheduler
from roadstead.scheduling.timeline import Happening, Started, Timeline
from roadstead.scheduling.tree import PATIENCE


class Follower(NamedTuple):
    """A Workload that joins its queue once others have ended."""

    request: Request
    after: frozenset[str]


@dataclass
class Outlook:
    """What a forecast needs to know besides the scheduler."""

    workloads: Mapping[str, Workload]
    request_of: Callable[[Workload], Request | None]
    """What one that holds quota would ask for after a preemption."""
    followers: Mapping[str, Follower] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.lengths = Lengths(self.workloads.values())

    def remaining(self, key: str, now: float) -> Length:
        """Of the run that it is in, or else of a whole one."""
        if (workload := self.workloads.get(key)) is None:
            return UNKNOWN
        admitted = workload.holds("Admitted")
        return self.lengths.remaining(workload, now - admitted.last_transition_time.timestamp() if admitted else 0)


class Forecast(NamedTuple):
    start: float | None
    bases: frozenset[Basis]
    """Of the Workloads that end before."""
    endless: int
    """How many with no known end still hold quota by then, in its tree or among its dependencies."""
    by_the_clock: bool = False
    """It starts as a budget is renewed or a minimum run time is over, and not as another ends."""


class Run(NamedTuple):
    start: float | None
    """None if it has begun."""
    end: float
    """Infinite if that is not known."""
    preempted: bool = False


class _Script:
    def __init__(self, scheduler: Scheduler, outlook: Outlook, now: float) -> None:
        self.runs: dict[str, Length] = {}
        self.began: dict[str, float] = {}
        self._outlook = outlook
        self._spent: dict[str, float] = {}  # of their time limits, in runs that the forecast has cut short
        for holder in scheduler.holders():
            self.runs[holder.key], self.began[holder.key] = outlook.remaining(holder.key, now), holder.seniority[0]

    def length(self, key: str) -> float:
        workload = self._outlook.workloads.get(key)
        self.runs[key] = self._outlook.lengths.remaining(self._after_runs(workload), 0) if workload else UNKNOWN
        return self.runs[key].seconds

    def again(self, key: str, now: float) -> Request | None:
        self._spent[key] = self._spent.get(key, 0) + now - self.began[key]
        workload = self._outlook.workloads.get(key)
        return self._outlook.request_of(self._after_runs(workload)) if workload else None

    def _after_runs(self, workload: Workload) -> Workload:
        if spent := round(self._spent.get(workload.key, 0)):
            spent += workload.status.accumulated_past_execution_time_seconds or 0
            return workload.replace(status=workload.status.replace(accumulated_past_execution_time_seconds=spent))
        return workload


def _happenings(
    scheduler: Scheduler, script: _Script, outlook: Outlook, now: float, queues: Set[Queue]
) -> Iterator[Happening]:
    """All that bears on these queues, which must be whole trees."""
    timeline = Timeline(scheduler, script, now)
    awaited = {name: set(each.after) for name, each in outlook.followers.items()}
    followers_of: dict[str, list[str]] = {}
    for name, after in awaited.items():
        for each in after:
            followers_of.setdefault(each, []).append(name)
    for holder in scheduler.holders():
        if holder.queue in queues or awaited:  # Only a dependency can carry an effect from one tree to another.
            timeline.expect(holder.key, now + script.runs[holder.key].seconds)
    for happening in timeline.play():
        if isinstance(happening, Started):
            script.began[happening.key] = happening.at
        elif happening.why == "ended":
            for name in followers_of.get(happening.key, ()):
                awaited[name].remove(happening.key)
                if not awaited[name]:
                    scheduler.enqueue(outlook.followers[name].request)
        yield happening


def schedule(
    scheduler: Scheduler, queues: Iterable[Queue], keys: Set[str], outlook: Outlook, now: float
) -> Iterator[tuple[str, Run] | None]:
    """The next run of each of these Workloads, again if it turns out to be preempted. None stands for any other step.

    It uses up the scheduler, and ends once all of them have started that ever will.
    """
    script, trees = _Script(scheduler, outlook, now), {each for home in queues for each in scheduler.neighbours(home)}
    runs = {key: Run(None, now + script.runs[key].seconds) for key in keys if scheduler.holder(key)}
    yield from runs.items()
    unstarted = set(keys) - runs.keys()
    for happening in _happenings(scheduler, script, outlook, now, trees) if unstarted else ():
        key = happening.key
        if isinstance(happening, Started) and key in unstarted:
            unstarted.remove(key)
            runs[key] = Run(happening.at, happening.at + script.runs[key].seconds)
            yield key, runs[key]
            if not unstarted:
                return
        elif not isinstance(happening, Started) and (run := runs.pop(key, None)):
            yield key, Run(run.start, happening.at, happening.why == "preempted" and happening.at > now)
        else:
            yield None


def forecast(scheduler: Scheduler, key: str, outlook: Outlook, now: float) -> Generator[None, None, Forecast]:
    """It uses up the scheduler, and yields after each step, so that the caller can do other work or give up."""
    script = _Script(scheduler, outlook, now)
    waiter = scheduler.waiter(key)
    request = waiter.request if waiter else outlook.followers[key].request
    home = scheduler.queue(request.queue)
    tree = set(scheduler.neighbours(home)) if home else set()
    relevant = {each.key for queue in tree for each in queue.all_holders()} | _upstream(key, outlook.followers)
    start, last_end, bases = None, now, set()
    for happening in _happenings(scheduler, script, outlook, now, tree):
        if isinstance(happening, Started):
            if happening.key == key:
                start = happening.at
                break
            if scheduler.queue(happening.admit.request.queue) in tree:
                relevant.add(happening.key)
        elif happening.why == "ended" and happening.key in relevant:
            last_end = happening.at
            bases.add(script.runs[happening.key].basis)
        yield
    endless = sum(script.runs.get(each, UNKNOWN).basis is None for each in relevant if scheduler.holder(each))
    return Forecast(start, frozenset(filter(None, bases)), endless, start is not None and start > last_end + PATIENCE)


def _upstream(key: str, followers: Mapping[str, Follower]) -> set[str]:
    """Those that it depends on, however indirectly."""
    found: set[str] = set()
    fresh = {key}
    while fresh := {each for name in fresh if name in followers for each in followers[name].after} - found:
        found |= fresh
    return found
