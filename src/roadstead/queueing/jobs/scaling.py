"""Keeps the quota of an elastic job that runs in step with its size.

No pod passes the gate unless the slice that the job runs on pays for it. No slice shrinks, or gives way to the next,
while that would leave a pod that has passed unpaid for. A successor has no pods until then, so it can always go.
"""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from roadstead.api.kueue.names import IN_USE_FINALIZER
from roadstead.api.kueue.workload import WORKLOADS, Admission, ReclaimablePod, Workload
from roadstead.kube.effects import Effect, Priority, Wake, create, delete, patch, set_finalizer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs import blueprint
from roadstead.queueing.jobs.additions import MissingFlavor, additions_for
from roadstead.queueing.jobs.driver import RETRY, Driver
from roadstead.queueing.jobs.elastic_pods import Crew, ElasticPods
from roadstead.queueing.jobs.readiness import report_readiness
from roadstead.queueing.jobs.slices import REPLACED, next_slice, resized
from roadstead.queueing.jobs.templates import Conflict
from roadstead.queueing.revision import Revision
from roadstead.scheduling.workloads import needed_counts


def withdraw(driver: Driver[Any], successor: Workload | None) -> Iterator[Effect]:
    if successor and successor.deleting:
        yield from set_finalizer(WORKLOADS, successor, IN_USE_FINALIZER, False)
    elif successor:
        told = driver.event("DeletedWorkload", f"Deleted Workload {successor.key}: the job will not grow into it")
        yield delete(WORKLOADS, successor, Priority.RELEASE, events=[told])


class Scaler:
    def __init__(self, driver: Driver[Any], catalog: Catalog, pods: ElasticPods, current: Workload) -> None:
        """`current` is admitted, and the job has been started on it."""
        self._driver = driver
        self._catalog = catalog
        self._pods = pods
        self._current = current
        self._revision = Revision(current, driver.now)
        self._counts = {each.name: each.count for each in driver.pod_sets}
        self._needed = {name: min(n, driver.state.remaining.get(name, n)) for name, n in self._counts.items()}
        self._held = needed_counts(current)

    def steps(self, admission: Admission, successor: Workload | None, taken: Container[str]) -> Iterator[Effect]:
        """`taken` has the names of all the job's slices."""
        crews = self._pods.crews(self._current, self._driver.now)
        if crews is None:
            return
        if deadlines := [each for crew in crews.values() for each in crew.deadlines]:
            yield Wake(min(deadlines))
        yield from self._ungate(admission, crews)
        growing = any(count > self._held[name] for name, count in self._needed.items())
        # Pods that wait at the gate are not late.
        all_paid_for_ready = all(crew.ready >= self._allowed(name) for name, crew in crews.items())
        report_readiness(self._revision, self._driver.state.pods_ready or (growing and all_paid_for_ready))

        if not growing or (successor and successor.deleting):
            yield from withdraw(self._driver, successor)
        elif successor:
            yield from self._grow_into(successor, crews)
        else:
            manifest = next_slice(self._driver.kind.resource, self._driver.job, self._current, self._counts, taken)
            name = f"{self._current.metadata.namespace}/{manifest['metadata']['name']}"
            told = self._driver.event("CreatedWorkload", f"Created Workload: {name}")
            yield create(WORKLOADS, manifest, Priority.ADMISSION, events=[told])
        if not self._revision.workload.finished:
            yield from self._shrink(crews)
        yield from self._revision.effects()

    def _allowed(self, name: str) -> int:
        return min(self._held[name], self._needed[name])

    def _ungate(self, admission: Admission, crews: Mapping[str, Crew]) -> Iterator[Effect]:
        try:
            for name, crew in crews.items():
                newcomers = crew.gated[: max(0, self._allowed(name) - crew.running)]
                crew.running += len(newcomers)
                if passing := crew.promised + newcomers:
                    additions = additions_for(self._catalog, self._current, admission)[name]
                    yield from (self._pods.ungate(self._current, pod, additions) for pod in passing)
        except MissingFlavor as flavor:
            message = f"Its new pods stay gated, since ResourceFlavor {flavor} is gone"
            yield self._driver.event("FlavorNotFound", message, warning=True)
            yield Wake(self._driver.now + RETRY)
        except Conflict as conflict:
            yield self._driver.event("FailedToStart", f"Its new pods stay gated: {conflict}", warning=True)

    def _shrink(self, crews: Mapping[str, Crew]) -> Iterator[Effect]:
        """Spec and status are written apart, and what is held is the one less the other. So it is one at a time."""
        current, spare, counts = self._current, {}, {}
        for each in current.spec.pod_sets:
            name, needed = each.name, self._needed[each.name]
            counts[name], spare[name] = each.count, each.count - self._held[name]
            if crews[name].running <= needed < self._held[name]:
                counts[name] = min(each.count, max(self._counts[name], needed + spare[name]))
                spare[name] = each.count - needed
        if (pod_sets := resized(current, counts)) != current.spec.pod_sets:
            told = self._driver.event("UpdatedWorkload", f"Shrank Workload {current.key} to match the job")
            yield patch(WORKLOADS, current, {"spec": {"podSets": pod_sets}}, Priority.RELEASE, events=[told])
        else:
            reclaimable = tuple(ReclaimablePod(name=name, count=count) for name, count in spare.items() if count)
            self._revision.change(Priority.RELEASE, reclaimable_pods=reclaimable)

    def _next_ask(self, successor: Workload) -> dict[str, int]:
        """A job that can use a part of its growth halves what it asks for each time that has been found not to fit."""
        counts, said = dict(self._counts), successor.condition("QuotaReserved")
        refused = said is not None and said.observed_generation == successor.metadata.generation
        for each in successor.spec.pod_sets:
            if step := self._driver.state.growth_steps.get(each.name):
                steps = (each.count - self._held[each.name]) // step
                steps = max(steps // 2 if refused else steps, 1)
                counts[each.name] = min(counts[each.name], self._held[each.name] + steps * step)
        return counts

    def _grow_into(self, successor: Workload, crews: Mapping[str, Crew]) -> Iterator[Effect]:
        revision, admitted = Revision(successor, self._driver.now), successor.holds("Admitted")
        if successor.quota is None:
            if (pod_sets := resized(successor, self._next_ask(successor))) != successor.spec.pod_sets:
                yield patch(WORKLOADS, successor, {"spec": {"podSets": pod_sets}}, Priority.JOB)
                return
            reclaimable = blueprint.reclaimable(successor, self._driver.state.remaining)
            revision.change(Priority.ADMISSION, reclaimable_pods=reclaimable)
        elif successor.holds("Evicted"):
            revision.release()
        elif admitted and successor.spec.active:
            held = needed_counts(successor)
            if any(held.get(name, 0) < self._allowed(name) for name in crews):
                yield from withdraw(self._driver, successor)  # It was sized for a job that has changed again since.
                return
            since = self._current.holds("Admitted")
            if since and successor.spec.maximum_execution_time_seconds:  # To grow must not wind the clock back.
                ran = max(0, int((admitted.last_transition_time - since.last_transition_time).total_seconds()))
                past = (self._current.status.accumulated_past_execution_time_seconds or 0) + ran
                revision.change(Priority.JOB, accumulated_past_execution_time_seconds=past)
            if revision.workload is successor and all(crew.running <= held[name] for name, crew in crews.items()):
                self._revision.finish(REPLACED, f"Replaced by {successor.key}, in which the job has grown")
                self._revision.note(REPLACED, f"Replaced by {successor.key}")
        yield from revision.effects()
