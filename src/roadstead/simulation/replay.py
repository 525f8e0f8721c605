"""Plays a trace to its end."""

from collections.abc import Callable, Iterable

from roadstead.scheduling.demand import Request
from roadstead.scheduling.obstacles import describe
from roadstead.scheduling.scheduler import Scheduler
from roadstead.scheduling.timeline import Happening, Started, Timeline
from roadstead.simulation.outcome import Outcome, Run
from roadstead.simulation.queues import Queues
from roadstead.simulation.requests import Requests, gpu_of
from roadstead.simulation.traces.model import Job, SimulationError, Trace

_TELL_EVERY = 500


def simulate(
    queues: Queues, trace: Trace, *, cpus_as: str = "cpu", progress: Callable[[int], object] = lambda ended: None
) -> Outcome:
    """`progress` is told now and then how many jobs have ended. Raises `SimulationError`."""
    if not (jobs := sorted(trace.jobs, key=lambda job: job.submit)):
        raise SimulationError("The trace has no jobs.")
    scheduler = queues.scheduler()
    maker = Requests(queues, scheduler, cpus_as)
    made = [maker.of(job, number) for number, job in enumerate(jobs)]
    if not (requests := [each for each in made if each]):
        offered = ", ".join(sorted({name for queue in scheduler.all_queues() for name in queue.covered}))
        raise SimulationError(
            f"No job asks for what its queue has ({offered}); --cpus-as can name one of these for its CPUs."
        )
    asked = {name for pod_sets in {each.pod_sets for each in requests} for name, _ in pod_sets[0].per_pod}
    resource = next((each for each in (gpu_of(asked), cpus_as, "memory") if each in asked), "pods")

    replay = _Replay(jobs, requests, resource, progress)
    timeline = Timeline(scheduler, replay, requests[0].queued_at)
    for request in requests:
        if request.queued_at > timeline.now:
            replay.note(timeline.play(until=request.queued_at))
        scheduler.enqueue(request)
    replay.note(timeline.play())
    progress(len(jobs))

    notes = [*trace.notes, *(f"Where a queue has no quota for {each}, it is free." for each in sorted(maker.free))]
    notes += (
        f"Jobs' {each} is rounded up, so that each pod has the same whole number." for each in sorted(maker.rounded)
    )
    if needless := len(jobs) - len(requests):
        notes.append(f"{needless} of the trace's jobs need nothing that their queue has, and are left out.")
    stuck = [(jobs[int(r.key)], describe(scheduler.obstacles(r.key))) for r in requests if scheduler.waiter(r.key)]
    return Outcome(queues.name, resource, capacity(scheduler, resource), replay.runs, stuck, notes)


def _shown(resource: str, units: int) -> float:
    return units / 1000 if resource == "cpu" else units


def capacity(scheduler: Scheduler, resource: str) -> float:
    """All nominal quota: what the roots have, and what their children keep from them."""
    nodes = {node for queue in scheduler.all_queues() for node in queue.path()}
    accounts = [each for node in nodes for pool, each in node.accounts.items() if pool.resource == resource]
    return _shown(resource, sum(each.kept if each.parent else each.total for each in accounts))


class _Replay:
    """A preempted job begins again from nothing, and keeps only what is left of its time limit."""

    def __init__(
        self, jobs: list[Job], requests: list[Request], resource: str, progress: Callable[[int], object]
    ) -> None:
        self.runs: list[Run] = []
        self._jobs = jobs
        self._requests = {each.key: each for each in requests}
        self._resource = resource
        self._progress = progress
        self._running: dict[str, Started] = {}
        self._waiting_since: dict[str, float] = {}  # of those that have been preempted
        self._ended = 0

    def length(self, key: str) -> float:
        return min(self._jobs[int(key)].runtime, self._requests[key].time_limit)

    def again(self, key: str, now: float) -> Request:
        request = self._requests[key]
        self._requests[key] = request.replace(time_limit=request.time_limit - (now - self._running[key].at))
        return self._requests[key]

    def note(self, happenings: Iterable[Happening]) -> None:
        for happening in happenings:
            key = happening.key
            if isinstance(happening, Started):
                self._running[key] = happening
                continue
            job, (_, start, admit) = self._jobs[int(key)], self._running.pop(key)
            cut_short = job.runtime > admit.request.time_limit
            given = admit.pod_sets[0]
            self.runs.append(
                Run(
                    job=job,
                    queue=admit.request.queue,
                    flavor=given.flavors.get(self._resource, ""),
                    size=_shown(self._resource, given.amounts.get(self._resource, 0)),
                    queued=self._waiting_since.pop(key, job.submit),
                    start=start,
                    end=happening.at,
                    ending="preempted" if happening.why == "preempted" else "timed out" if cut_short else "finished",
                )
            )
            if happening.why == "preempted":
                self._waiting_since[key] = happening.at
            else:
                self._ended += 1
                if not self._ended % _TELL_EVERY:
                    self._progress(self._ended)
