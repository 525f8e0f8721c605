"""Works out the answer about one Workload, on copies of the scheduler and in short slices of time."""

import time
from collections import Counter
from collections.abc import Generator, Iterable
from itertools import takewhile

from roadstead.api.kueue.workload import Workload
from roadstead.api.own.explanation import Answer, Blocker, Suggestion
from roadstead.api.own.terms import HELD, job_name
from roadstead.api.quantity import from_units
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.foresight.outlook import Patience, moment, outlook_of
from roadstead.queueing.intake import Wait
from roadstead.scheduling.demand import Request
from roadstead.scheduling.foresight.diagnosis import Diagnosis, diagnose, never_fits
from roadstead.scheduling.foresight.forecast import Forecast, Outlook, forecast
from roadstead.scheduling.foresight.suggestions import Choices, Trials
from roadstead.scheduling.queue import Holder
from roadstead.scheduling.scheduler import Scheduler
from roadstead.scheduling.workloads import time_to_stop

MAX_BLOCKERS = 10

_BASES = {
    "TimeLimit": "time limits",
    "ExpectedRuntime": "expected run times",
    "FinishedJobs": "how long the queue's finished jobs ran",
}


class Inquiry:
    def __init__(self, catalog: Catalog, admitter: Admitter, workload: Workload, patience: Patience) -> None:
        """`workload` need not be stored."""
        self._catalog = catalog
        self._admitter = admitter
        self._workload = workload
        self._patience = patience
        self._now = time.time()

    async def answer(self) -> Answer:
        workload, intake = self._workload, self._admitter.intake
        request = intake.request(workload, heed_dependencies=False)
        if not isinstance(request, Request):
            return _outside_the_queue(workload, request)
        self._admitter.catch_up()
        outlook = outlook_of([*self._catalog.workloads, workload], intake)
        copy = self._admitter.scheduler.frozen()
        hindrance, never = intake.dependencies.hindrance(workload), never_fits(request, self._admitter.scheduler)
        scheduler = copy()
        if not (hindrance or scheduler.waiter(request.key) or scheduler.holder(request.key)):
            scheduler.enqueue(request)
        await self._patience.of(None for _ in iter(lambda: scheduler.round(self._now), None))

        if scheduler.holder(request.key):
            answer = Answer(cause="Fits", reason="It fits now.", cluster_queue=request.queue)
            return answer.replace(estimated_start=moment(self._now), estimate_note="Nothing is in its way.")
        if hindrance:
            answer = self._awaiting(hindrance.reason, never.reason if never else f"{hindrance.message}.", outlook)
        else:
            queue = scheduler.queue(request.queue)
            assert queue
            diagnosis = never or diagnose(scheduler, request, queue)
            answer = self._waiting(scheduler, request, diagnosis, outlook)
            if diagnosis.cause != "Preempting":
                answer = answer.replace(suggestions=await self._suggestions(copy(), request, diagnosis))
        if answer.cause == "AwaitingDependency" and not never and request.key not in outlook.followers:
            return answer.replace(estimate_note="It waits for a job that has not been submitted.")
        if never or answer.cause == "QueueInactive" or (hindrance and request.key not in outlook.followers):
            return answer.replace(cause="NeverFits" if never else answer.cause, estimate_note="Waiting will not help.")
        return _with_forecast(answer, await self._patience.of(forecast(scheduler, request.key, outlook, self._now)))

    def _awaiting(self, cause: str, reason: str, outlook: Outlook) -> Answer:
        awaited = self._admitter.intake.dependencies.awaited(self._workload)
        blockers = []
        for dependency, other in awaited[:MAX_BLOCKERS]:
            blocker = Blocker(job=dependency.job, namespace=self._workload.metadata.namespace, role="Dependency")
            if other and (quota := other.quota):
                end = moment(self._now + outlook.remaining(other.key, self._now).seconds)
                blocker = blocker.replace(cluster_queue=quota.cluster_queue, estimated_end=end)
            blockers.append(blocker)
        return Answer(cause=cause, reason=reason, blocked_by=tuple(blockers), blockers=len(awaited))

    def _waiting(self, scheduler: Scheduler, request: Request, diagnosis: Diagnosis, outlook: Outlook) -> Answer:
        queue = scheduler.queue(request.queue)
        line = [each.request for each in queue.waitlist.in_order()] if queue else []
        ahead = list(takewhile(lambda each: each.key != request.key, line))
        in_the_way = ahead if diagnosis.behind else []
        ends = {each.key: self._now + outlook.remaining(each.key, self._now).seconds for each in diagnosis.running}
        running = sorted(diagnosis.running, key=lambda each: (ends[each.key], each.key))[
            : MAX_BLOCKERS - min(len(in_the_way), 3)
        ]
        blockers = [_running(each, outlook, ends[each.key]) for each in running]
        blockers += (_ahead(each, outlook) for each in in_the_way[: MAX_BLOCKERS - len(running)])
        return Answer(
            cause=diagnosis.cause,
            reason=diagnosis.reason,
            cluster_queue=request.queue,
            position=len(ahead) + 1,
            waiting=len(line),
            blocked_by=tuple(blockers),
            blockers=len(diagnosis.running) + len(in_the_way),
        )

    async def _suggestions(self, scheduler: Scheduler, request: Request, why: Diagnosis) -> tuple[Suggestion, ...]:
        workload, found = self._workload, []
        offers = (
            self._admitter.intake.request(workload.replace(spec=workload.spec.replace(queue_name=each.metadata.name)))
            for each in self._catalog.local_queues_in[workload.metadata.namespace]
        )
        choices = Choices(
            local_queues={each.local_queue: each.queue for each in offers if isinstance(each, Request)},
            priorities={each.key: each.value for each in self._catalog.workload_priorities},
            grace=time_to_stop(workload),
        )

        def work() -> Generator[None, None, None]:
            for suggestion in Trials(scheduler, request, self._now).suggestions(why.obstacles, choices):
                found.extend([suggestion] if suggestion else [])
                yield

        await self._patience.of(work())
        return tuple(dict.fromkeys(found))


def _outside_the_queue(workload: Workload, wait: Wait | None) -> Answer:
    admission, evicted, backoff = workload.admission, workload.holds("Evicted"), workload.status.requeue_state
    checks = [each for each in workload.status.admission_checks if each.state != "Ready"]
    if wait:
        cause, reason = {"AdmissionGated": "Gated", HELD: HELD}.get(wait.reason, "Inadmissible"), wait.message
    elif finished := workload.holds("Finished"):
        cause, reason = "Finished", f"It has finished: {finished.message or finished.reason}"
    elif admission and evicted:
        cause, reason = "Evicting", f"It is being stopped: {evicted.message}"
    elif admission and workload.holds("Admitted"):
        cause, reason = "Admitted", f"It does not wait: ClusterQueue {admission.cluster_queue} has admitted it"
    elif admission:
        said = "; ".join(f"{each.name} ({each.message or each.state})" for each in checks) or "the placing of its pods"
        cause, reason = "AdmissionCheck", f"It has its quota, and waits for {said}"
    elif not workload.spec.active:
        cause, reason = "Inactive", f"It is deactivated: {evicted.message if evicted else 'spec.active is false'}"
    elif backoff and backoff.requeue_at:
        cause, reason = (
            "Backoff",
            f"It was evicted, and rejoins its queue at {backoff.requeue_at:%Y-%m-%d %H:%M:%S} UTC",
        )
    else:
        last = workload.condition("QuotaReserved") or evicted
        cause, reason = "OnHold", f"It is not in its queue just now{f': {last.message}' if last else ''}"
    queue = admission.cluster_queue if admission else ""
    return Answer(cause=cause, reason=f"{reason.rstrip('.')}.", cluster_queue=queue)


def _with_forecast(answer: Answer, foreseen: Forecast | None) -> Answer:
    if foreseen is None:
        return answer.replace(estimate_note="There are too many jobs before it to work that out in time.")
    follows = answer.cause == "AwaitingDependency"
    endless = f"{foreseen.endless} job{'s' * (foreseen.endless != 1)} of unknown length"
    if foreseen.start is None:
        note = f"It depends on {endless}; a time limit or roadstead.dev/expected-runtime would tell."
        otherwise = (
            "A job that it waits for cannot start; explain that one." if follows else "No job's end would start it."
        )
        return answer.replace(estimate_note=note if foreseen.endless else otherwise)
    bases = [each for each in _BASES if each in foreseen.bases]
    *others, last = [_BASES[each] for each in bases] or ["the rules of the queue alone"]
    grounds = f"{', '.join(others)} and {last}" if others else last
    note = f"From {grounds}, if no other job arrives{' and those that it waits for do not fail' * follows}."
    note += " That is when a budget is renewed, or a minimum run time is over." * foreseen.by_the_clock
    note += f" The end of {endless} could change it." * bool(foreseen.endless)
    return answer.replace(estimated_start=moment(foreseen.start), estimate_basis=tuple(bases), estimate_note=note)


def _running(holder: Holder, outlook: Outlook, end: float) -> Blocker:
    amounts = ((pool.resource, amount) for pool, amount in holder.usage.items())
    return _blocker(outlook.workloads[holder.key], holder.queue.name, "Running", amounts).replace(
        estimated_end=moment(end)
    )


def _ahead(request: Request, outlook: Outlook) -> Blocker:
    amounts = ((resource, amount * each.count) for each in request.pod_sets for resource, amount in each.per_pod)
    return _blocker(outlook.workloads[request.key], request.queue, "Ahead", amounts)


def _blocker(workload: Workload, queue: str, role: str, amounts: Iterable[tuple[str, int]]) -> Blocker:
    totals: Counter[str] = Counter()
    for resource, amount in amounts:
        totals[resource] += amount
    resources = {resource: from_units(resource, total) for resource, total in sorted((+totals).items())}
    namespace = workload.metadata.namespace
    return Blocker(job=job_name(workload), namespace=namespace, cluster_queue=queue, role=role, resources=resources)
