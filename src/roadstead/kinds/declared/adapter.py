"""A declared kind as a queued kind."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any

import msgspec

from roadstead.api import paths
from roadstead.api.checks import is_dns_label
from roadstead.api.core import read_template
from roadstead.api.embedded import raw
from roadstead.api.kueue.workload import MAX_POD_SETS, PodSet
from roadstead.api.meta import FieldError, Resource
from roadstead.api.model import Json, merge_patch, patched
from roadstead.api.whole import Document
from roadstead.kinds.declared.interface import Adapter, Pods
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit

_MAX_COUNT = 2**31 - 1


def resource_of(adapter: Adapter) -> Resource[Document]:
    group, _, version = adapter.api_version.rpartition("/")
    return Resource(group, version, adapter.kind, adapter.resource, Document)


class QueuedDocument(JobKind[Document]):
    def __init__(self, adapter: Adapter) -> None:
        self.resource = resource_of(adapter)
        self.name = self.resource.qualified_name
        self._adapter = adapter

    def _pods(self, job: Document) -> dict[str, Pods]:
        try:
            listed = [Pods(*each) for each in self._adapter.pods(job.whole)]
        except ValueError:
            raise
        except Exception as error:  # A plug-in's slip. The job then waits, with an Event that says so.
            raise ValueError(f"its adapter failed with {error!r}") from error
        if not 1 <= len(listed) <= MAX_POD_SETS:
            raise ValueError(f"a queue takes 1 to {MAX_POD_SETS} pod templates, and {len(listed)} were found")
        found = {each.name: each for each in listed}
        if len(found) < len(listed) or not all(isinstance(name, str) and is_dns_label(name) for name in found):
            raise ValueError(f"its pod sets need DNS labels as names, each its own, not {[e.name for e in listed]}")
        return found

    def pod_sets(self, job: Document) -> tuple[PodSet, ...]:
        whole = job.whole
        return tuple(_pod_set(whole, each) for each in self._pods(job).values())

    def template_path(self, job: Document, pod_set: str) -> str:
        return self._pods(job)[pod_set].template

    def state(self, job: Document) -> JobState:
        whole = job.whole
        suspended = paths.read(whole, self._adapter.suspend) is True
        outcome = self._adapter.outcome(whole)
        if outcome:
            at = outcome.at and outcome.at.replace(tzinfo=outcome.at.tzinfo or UTC)
            outcome = Outcome(outcome.succeeded, str(outcome.message or ""), at)
        return JobState(
            suspended=suspended,
            active=not outcome and bool(self._adapter.active(whole)),
            pods_ready=bool(self._adapter.ready(whole)),
            outcome=outcome,
        )

    def edit(self, job: Document, edits: Sequence[PodSetEdit]) -> Json:
        pods, changed = self._pods(job), job.whole
        for each in edits:
            template = paths.read(changed, pods[each.name].template)
            template |= patched(template, each.template)
        return merge_patch(job.whole, changed)

    def suspend(self, suspended: bool) -> Json:
        return paths.setting(self._adapter.suspend, suspended)

    def validate(self, job: Document, old: Document | None) -> Iterator[FieldError]:
        try:
            if old is None:
                self.pod_sets(job)
        except ValueError as error:
            yield FieldError("spec", f"cannot be queued: {error}")


def _pod_set(job: Json, pods: Pods) -> PodSet:
    path = str(pods.template)
    template: Any = paths.read(job, path) if path.startswith("spec.") else None
    try:
        usable = isinstance(template, dict) and read_template(raw(template)).spec.containers
    except msgspec.DecodeError as error:
        raise ValueError(f"{path} is not a pod template: {error}") from None
    if not usable:
        raise ValueError(f"{path} is not a pod template with containers")
    if type(pods.replicas) is not int or not 0 <= pods.replicas <= _MAX_COUNT:
        raise ValueError(f"the number of pods in {pods.name} must be a whole number from 0 up, not {pods.replicas!r}")
    return PodSet(name=pods.name, template=raw(template), count=pods.replicas)
