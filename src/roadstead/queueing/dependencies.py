"""Keeps a Workload out of its queue until the jobs that it names have ended.

A dependency that is met is noted on the Workload, so that it stays met when the other job is deleted.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Literal, NamedTuple

from roadstead.api.kueue.names import ORIGIN_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.own.names import MET_DEPENDENCIES
from roadstead.api.own.terms import Dependency, dependencies_of, job_name
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, patch
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.revision import DEACTIVATED, OUT_OF_TIME

MAX_SEARCH = 1000
"""Jobs that a search for a cycle visits."""

_SUPERSEDED = "OutOfSync", "WorkloadSliceReplaced"  # The job lives on in another Workload.


class Hindrance(NamedTuple):
    reason: str
    message: str


def end_of(workload: Workload | None) -> Literal["succeeded", "failed", ""]:
    """To run out of time is to fail, although such a job can be brought back."""
    if workload is None:
        return ""
    if finished := workload.holds("Finished"):
        return "" if finished.reason in _SUPERSEDED else "succeeded" if finished.reason == "Succeeded" else "failed"
    evicted = None if workload.spec.active or workload.admission else workload.holds("Evicted")
    return "failed" if evicted and evicted.reason == f"{DEACTIVATED}DueTo{OUT_OF_TIME}" else ""


class Dependencies:
    def __init__(self, catalog: Catalog, writer: Writer, reconsider: Callable[[Iterable[str]], None]) -> None:
        """`reconsider` is called with the Workloads for which `hindrance` may have a new answer."""
        self._catalog = catalog
        self._reconsider = reconsider
        self._followers = catalog.workloads.index(
            lambda each: [(each.metadata.namespace, dependency.job) for dependency in _unnoted(each)]
        )
        self._seen: dict[str, set[Dependency]] = {}  # by UID, those that are met but not yet noted
        self.controller = Controller("dependency", self._reconcile, writer)
        catalog.workloads.on_change(self._workload_changed)

    def awaited(self, workload: Workload) -> list[tuple[Dependency, Workload | None]]:
        if not (unnoted := _unnoted(workload)):
            return []
        seen, namespace = self._seen.get(workload.metadata.uid, ()), workload.metadata.namespace
        found = ((each, self._catalog.current(namespace, each.job)) for each in unnoted if each not in seen)
        return [(dependency, other) for dependency, other in found if not _meets(other, dependency)]

    def hindrance(self, workload: Workload) -> Hindrance | None:
        try:
            awaited = self.awaited(workload) if dependencies_of(workload) else []
        except ValueError as error:
            return Hindrance("Inadmissible", f"Its dependencies cannot be read: {error}")
        if not awaited:
            return None
        if failed := next((dependency.job for dependency, other in awaited if end_of(other)), None):
            return Hindrance("DependencyFailed", f"It was to start after the success of {failed}, which has failed")
        if cycle := self._cycle(workload):
            return Hindrance("DependencyCycle", f"Its dependencies form a cycle: {' after '.join(cycle)}")
        words = (
            f"{each.job} to {'succeed' if each.on_success else 'end'}" + " (no such job is queued)" * (other is None)
            for each, other in awaited
        )
        return Hindrance("AwaitingDependency", f"It waits for {', and for '.join(words)}")

    def _cycle(self, start: Workload) -> list[str]:
        own = job_name(start)
        paths, to_visit = {own: [own]}, [start]
        while to_visit and len(paths) < MAX_SEARCH:
            path = paths[job_name(workload := to_visit.pop())]
            for dependency, other in self.awaited(workload):
                if dependency.job == own:
                    return [*path, own] if len(path) <= 10 else [*path[:9], "others", own]
                if other and dependency.job not in paths:
                    paths[dependency.job] = [*path[:10], dependency.job]
                    to_visit.append(other)
        return []

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        if old and self._seen and not (new and new.metadata.uid == old.metadata.uid and _unnoted(new)):
            self._seen.pop(old.metadata.uid, None)
        if new and _unnoted(new):
            self._note_what_is_met(new)
        workload = new or old
        if not (workload and (followers := self._followers[workload.metadata.namespace, job_name(workload)])):
            return
        relinked = (_unnoted(old) if old else []) != (_unnoted(new) if new else [])
        if relinked or not (old and new) or end_of(old) != end_of(new):
            for follower in followers:
                self._note_what_is_met(follower)
            self._reconsider(self._downstream(followers) if relinked else [each.key for each in followers])

    def _downstream(self, followers: list[Workload]) -> set[str]:
        """A cycle that has been closed or broken can run through any of them."""
        keys: set[str] = set()
        while followers and len(keys) < MAX_SEARCH:
            keys |= {each.key for each in followers}
            further = (far for each in followers for far in self._followers[each.metadata.namespace, job_name(each)])
            followers = list({each.key: each for each in further if each.key not in keys}.values())
        return keys

    def _note_what_is_met(self, workload: Workload) -> None:
        if met := set(_unnoted(workload)) - {dependency for dependency, _ in self.awaited(workload)}:
            self._seen[workload.metadata.uid] = met
            self.controller.add(workload.key)

    def _reconcile(self, key: str, _: datetime) -> Iterator[Effect]:
        if (workload := self._catalog.workloads.get(key)) and (met := self._seen.get(workload.metadata.uid)):
            noted = workload.metadata.annotations.get(MET_DEPENDENCIES, "").split()
            if (wanted := sorted({*noted, *map(str, met)})) != noted:
                changes = {"metadata": {"annotations": {MET_DEPENDENCIES: " ".join(wanted)}}}
                yield patch(WORKLOADS, workload, changes, Priority.JOB)


def _unnoted(workload: Workload) -> list[Dependency]:
    """A copy in a worker cluster has none: its manager has waited for them."""
    with suppress(ValueError):
        if (wanted := dependencies_of(workload)) and not (
            workload.finished or ORIGIN_LABEL in workload.metadata.labels
        ):
            noted = workload.metadata.annotations.get(MET_DEPENDENCIES, "").split()
            return [each for each in wanted if str(each) not in noted]
    return []


def _meets(other: Workload | None, dependency: Dependency) -> bool:
    return end_of(other) == "succeeded" or (end_of(other) == "failed" and not dependency.on_success)
