"""Runs the life cycle for every job of one kind."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Generic

from roadstead.api.kueue.names import JOB_UID_LABEL, QUEUE_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object, ObjectT, object_key
from roadstead.api.model import combined
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Write, delete, event, patch
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog, relabelled
from roadstead.queueing.jobs.blueprint import PART_ANNOTATION
from roadstead.queueing.jobs.driver import Driver
from roadstead.queueing.jobs.elastic_pods import ElasticPods
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.lifecycle import Lifecycle, abandon
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.jobs.onlooker import Onlooker
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE, JobPolicy
from roadstead.queueing.jobs.prebuilt import prebuilt_keys


class JobController(Generic[ObjectT]):
    def __init__(
        self,
        kind: JobKind[ObjectT],
        catalog: Catalog,
        policy: JobPolicy,
        pods: ElasticPods,
        onlooker: Onlooker,
        writer: Writer,
    ) -> None:
        self._kind = kind
        self._catalog = catalog
        self._policy = policy
        self._pods = pods
        self._writer = writer
        self._onlooker = onlooker if kind in onlooker.kinds else None
        self._jobs = catalog.cache.informer(kind.resource)
        self._workloads_of = catalog.workloads.index(self._owner_keys)
        self._jobs_in = self._jobs.index(lambda job: [job.metadata.namespace] if policy.concerns(job) else [])
        self._naming = self._jobs.index(prebuilt_keys)
        self._slipped: set[str] = set()  # born between their default queue and the label that brings in the hook
        self._refusals: dict[str, tuple[Write, str]] = {}
        self.controller = Controller(
            kind.resource.kind, catalog.cache.versions.translating(self._reconcile), writer, self._refused
        )

        self._jobs.on_change(self._job_changed)
        catalog.workloads.on_change(self._workload_changed)
        catalog.namespaces.on_change(
            lambda name, old, new: self._add(self._jobs_in[name] if relabelled(old, new) else ())
        )
        catalog.workload_priorities.on_change(lambda *_: self._add(self._jobs))
        catalog.pod_priorities.on_change(lambda *_: self._add(self._jobs))
        catalog.workloads.on_live.append(self._listed)
        self._jobs.on_live.append(self._listed)
        catalog.cache.on_undefined(kind.resource, self._listed)
        policy.exemptions[kind.resource.model] = kind.exempt
        if not kind.only_abroad:
            policy.lineage.follow(self._jobs, self.controller.add)
        pods.on_change.append(self._add_owner)
        onlooker.on_change.append(self._add_owner)
        kind.follow(self.controller.add)

    def paid_for(self, job: ObjectT, now: datetime) -> bool:
        """Whether pods may be made for the job as it stands."""
        if not (self._policy.concerns(job) or job.key in self._workloads_of):
            return True
        if not (self._catalog.workloads.live and self._kind.known(job)):
            return not self._policy.asks_for_queue(job)
        own = [each for each in self._workloads_of[job.key] if _belongs(each, job)]
        return self._lifecycle(job, own, now, refused=False).paid_for()

    def _owner_keys(self, workload: Workload | None) -> list[str]:
        if workload is None:
            return []
        meta, resource = workload.metadata, self._kind.resource
        if part := meta.annotations.get(PART_ANNOTATION):
            kind, _, name = part.partition("/")
            return [object_key(meta.namespace, name)] if kind == resource.kind else []
        owner = meta.controller
        return (
            [object_key(meta.namespace, owner.name)]
            if owner and group_kind(owner) == (resource.group, resource.kind)
            else []
        )

    def _add(self, jobs: Iterable[ObjectT]) -> None:
        for job in jobs:
            if self._policy.concerns(job):
                self.controller.add(job.key)

    def _add_owner(self, workload: Workload | None) -> None:
        for key in self._owner_keys(workload):
            self.controller.add(key)

    def _listed(self) -> None:
        self._add(self._jobs)
        for workload in self._catalog.workloads:
            self._add_owner(workload)

    def _job_changed(self, key: str, old: ObjectT | None, new: ObjectT | None) -> None:
        if new is None:
            self._slipped.discard(key)
        elif old is None and self._jobs.live and self._born_under_default(new):
            self._slipped.add(key)
        concerned = any(job and self._policy.concerns(job) for job in (old, new))
        if concerned or key in self._workloads_of or key in self._slipped:
            self.controller.add(key)

    def _born_under_default(self, job: ObjectT) -> bool:
        """The times matter after a gap in the watch, when a job can be seen later than a queue that came after it."""
        queue, born = self._policy.default_for(job), job.metadata.creation_timestamp
        return bool(queue and born and born >= (queue.metadata.creation_timestamp or born))

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        self._add_owner(old)
        self._add_owner(new)
        self._add(self._naming[key])

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        self._refusals[key] = write, error.message

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        refusal = self._refusals.pop(key, None)
        cache = self._catalog.cache
        if not (self._catalog.workloads.live and (self._jobs.live or cache.undefined(self._kind.resource))):
            return  # What is missing from an empty store may well exist.
        kind, job = self._kind, self._jobs.get(key)
        own = []
        for workload in self._workloads_of[key]:
            yield from cache.versions.repointing(kind.resource, WORKLOADS, workload) if self._jobs.live else ()
            if job and _belongs(workload, job):
                own.append(workload)
            elif PART_ANNOTATION in workload.metadata.annotations and not workload.deleting:
                yield delete(WORKLOADS, workload, Priority.RELEASE)  # Its owner may live on.
            elif workload.deleting or JOB_UID_LABEL in workload.metadata.labels:
                # One that somebody else has made could belong to a job that we have yet to see.
                yield from abandon(workload, now)
        if job is None or not kind.known(job):
            return

        if refusal:
            write, message = refusal
            message = f"The API server refused a write to {write.resource.kind} {write.key}: {message}"
            yield event(kind.resource, job, "WriteRefused", message, warning=True)
        if key in self._slipped and self._policy.default_for(job) and not kind.state(job).outcome:
            told = event(kind.resource, job, "Suspended", f"It belongs in the LocalQueue {DEFAULT_QUEUE}")
            changes = combined({"metadata": {"labels": {QUEUE_LABEL: DEFAULT_QUEUE}}}, kind.suspend(True))
            yield patch(kind.resource, job, changes, Priority.JOB, events=[told])
            return
        self._slipped.discard(key)
        refused = refusal is not None and refusal[0].resource == kind.resource
        yield from self._lifecycle(job, own, now, refused=refused).steps()

    def _lifecycle(self, job: ObjectT, own: list[Workload], now: datetime, *, refused: bool) -> Lifecycle:
        state = self._kind.state(job)
        if self._kind.passage and self._kind.passage.abroad(job):
            # Its status is that of a copy which may be out of reach, and another would start from the beginning.
            away = any(each.status.cluster_name for each in own) and not (state.outcome or job.deleting)
            state = replace(state, active=away, terminating=False, remaining={})
        elif self._onlooker:
            state = self._onlooker.corrected(state, job, own, now)
        resource, queued = self._kind.resource, self._policy.asks_for_queue(job)
        in_doubt = self._writer.may_land((resource.group, resource.plural, job.key), job.metadata.resource_version)
        driver = Driver(self._kind, job, state, now, queued=queued, refused=refused, in_doubt=in_doubt)
        return Lifecycle(driver, self._catalog, self._policy, self._pods, own)


def _belongs(workload: Workload, job: Object) -> bool:
    owner = workload.metadata.controller
    if owner and PART_ANNOTATION in workload.metadata.annotations:
        return workload.metadata.labels.get(JOB_UID_LABEL) == job.metadata.uid
    return owner is not None and owner.uid == job.metadata.uid
