"""Runs the life cycle for every job of one kind."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Generic

from roadstead.api.kueue.names import JOB_UID_LABEL
from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import ObjectT, object_key
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Write, event
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog, relabelled
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.lifecycle import Lifecycle, abandon
from roadstead.queueing.jobs.policy import JobPolicy


class JobController(Generic[ObjectT]):
    def __init__(self, kind: JobKind[ObjectT], catalog: Catalog, policy: JobPolicy, writer: Writer) -> None:
        self._kind = kind
        self._catalog = catalog
        self._policy = policy
        self._jobs = catalog.cache.informer(kind.resource)
        self._workloads_of = catalog.workloads.index(self._owner_keys)
        self._jobs_in = self._jobs.index(lambda job: [job.metadata.namespace] if policy.asks_for_queue(job) else [])
        self._refusals: dict[str, tuple[Write, str]] = {}
        self.controller = Controller(kind.resource.kind, self._reconcile, writer, self._refused)

        self._jobs.on_change(self._job_changed)
        catalog.workloads.on_change(self._workload_changed)
        catalog.namespaces.on_change(
            lambda name, old, new: self._add(self._jobs_in[name] if relabelled(old, new) else ())
        )
        catalog.workload_priorities.on_change(lambda *_: self._add(self._jobs))
        catalog.pod_priorities.on_change(lambda *_: self._add(self._jobs))
        catalog.workloads.on_live.append(self._listed)
        self._jobs.on_live.append(self._listed)

    def _owner_keys(self, workload: Workload | None) -> list[str]:
        owner, resource = workload.metadata.controller if workload else None, self._kind.resource
        if workload and owner and (owner.api_version.rpartition("/")[0], owner.kind) == (resource.group, resource.kind):
            return [object_key(workload.metadata.namespace, owner.name)]
        return []

    def _add(self, jobs: Iterable[ObjectT]) -> None:
        for job in jobs:
            if self._policy.asks_for_queue(job):
                self.controller.add(job.key)

    def _listed(self) -> None:
        self._add(self._jobs)
        for workload in self._catalog.workloads:
            self._workload_changed(workload.key, None, workload)

    def _job_changed(self, key: str, old: ObjectT | None, new: ObjectT | None) -> None:
        if key in self._workloads_of or any(job and self._policy.asks_for_queue(job) for job in (old, new)):
            self.controller.add(key)

    def _workload_changed(self, _: str, old: Workload | None, new: Workload | None) -> None:
        for key in (*self._owner_keys(old), *self._owner_keys(new)):
            self.controller.add(key)

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        self._refusals[key] = write, error.message

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        refusal = self._refusals.pop(key, None)
        if not (self._jobs.live and self._catalog.workloads.live):
            return  # What is missing from an empty store may well exist.
        job = self._jobs.get(key)
        own = []
        for workload in self._workloads_of[key]:
            owner = workload.metadata.controller
            if job and owner and owner.uid == job.metadata.uid:
                own.append(workload)
            elif workload.deleting or JOB_UID_LABEL in workload.metadata.labels:
                # One that somebody else has made could belong to a job that we have yet to see.
                yield from abandon(workload, now)
        if job is None:
            return

        # Only others can make a second Workload. The one that holds quota counts, else the oldest.
        own.sort(key=lambda each: (each.quota is None, each.metadata.creation_timestamp, each.key))
        for surplus in own[1:]:
            yield from abandon(surplus, now, "OutOfSync", f"Its job has another Workload, {own[0].metadata.name}")
        if refusal:
            write, message = refusal
            message = f"The API server refused a write to {write.resource.kind} {write.key}: {message}"
            yield event(self._kind.resource, job, "WriteRefused", message, warning=True)
        refused = refusal is not None and refusal[0].resource == self._kind.resource
        yield from Lifecycle(self._kind, self._catalog, self._policy, job, now, refused).steps(own[0] if own else None)
