"""Runs TrainJobs."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from roadstead.api.embedded import plain
from roadstead.api.jobset.model import JOBSETS, JobSet
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.api.trainer.trainjob import TRAIN_JOBS, TrainJob
from roadstead.kinds.served import Yard
from roadstead.kinds.stopping import SUSPENDED, holds, news
from roadstead.kinds.templates import beyond
from roadstead.kinds.trainer import mpi
from roadstead.kinds.trainer.draft import Unrenderable
from roadstead.kinds.trainer.gangs import COSCHEDULING, VOLCANO, Gang
from roadstead.kinds.trainer.render import Rendering, render
from roadstead.kinds.trainer.snapshots import (
    CONFIG_MAPS,
    PART_LABEL,
    Runtimes,
    missing,
    part_of,
    snapshot_name,
    snapshot_of,
)
from roadstead.kinds.trainer.status import OUT_OF_TIME, deadline, ending, next_status
from roadstead.kube.effects import Effect, Priority, Wake, patch
from roadstead.kube.owner import PATIENCE, Children, OwnerController, Visit

FAILURE = "TrainJobResourcesCreationFailed"
ORIGIN_ANNOTATION = "roadstead.dev/runtime-digest"
"""On a JobSet: which snapshot it was made from."""

SECRETS = Resource("", "v1", "Secret", "secrets", Object, label_selector=PART_LABEL)


class TrainJobRunner:
    def __init__(self, yard: Yard) -> None:
        self._yard = yard
        self.controller = controller = OwnerController(yard.cache, yard.writer, TRAIN_JOBS, self._steps)
        self._jobsets = controller.owns(JOBSETS, FAILURE, shared=True, optional=True)
        self._config_maps = controller.owns(CONFIG_MAPS, FAILURE)
        self._secrets = controller.owns(SECRETS, FAILURE)
        self._groups = {each: controller.owns(each, FAILURE, optional=True) for each in (COSCHEDULING, VOLCANO)}
        self.runtimes = Runtimes(yard.cache, self._config_maps)
        self.runtimes.follow(controller.add)

    def _steps(self, visit: Visit[TrainJob]) -> Iterator[Effect]:
        job, stored = visit.owner, visit.owner.status
        if not job.ours:
            return
        if not self._jobsets.stored.live:
            yield from self._await(visit, self._jobsets)
            return
        jobset = self._jobsets.own(job, job.metadata.name)
        status = next_status(job, jobset, visit.now, starting=visit.starting)
        priority = Priority.RELEASE if status.conditions != stored.conditions else Priority.STATUS
        yield from visit.report(stored, status, priority, news(visit, stored.conditions, status.conditions))

        if limit := deadline(job, status.conditions):
            yield Wake(limit)
        if (end := ending(stored.conditions)) and end.reason == OUT_OF_TIME and jobset:
            yield from visit.remove(self._jobsets, [jobset], foreground=True)
        elif ending(status.conditions):
            return
        elif jobset and job.spec.suspend and not jobset.spec.suspend:
            yield patch(JOBSETS, jobset, {"spec": {"suspend": True}}, Priority.EVICTION)
        elif not (job.deleting or (jobset and jobset.deleting)):
            try:
                yield from self._provide(visit, jobset)
            except Unrenderable as error:
                yield from visit.warn(FAILURE, str(error))

    def _provide(self, visit: Visit[TrainJob], jobset: JobSet | None) -> Iterator[Effect]:
        job = visit.owner
        if (snapshot := self.runtimes.snapshot(job)) is None:
            if (runtime := self.runtimes.live(job)) is None:
                raise missing(job)
            yield from visit.ensure(
                self._config_maps, snapshot_name(job), partial(snapshot_of, job, runtime), Priority.ADMISSION
            )
            return
        rendering = render(job, self.runtimes.of(job))
        if lacking := list(self._provide_parts(visit, rendering)):
            yield from lacking
        elif jobset and not jobset.spec.suspend:
            return
        elif jobset and jobset.metadata.annotations.get(ORIGIN_ANNOTATION, snapshot.digest) != snapshot.digest:
            # The snapshot was deleted, and taken again from a changed runtime, by which quota is now asked for.
            yield from visit.remove(self._jobsets, [jobset], foreground=True)
        elif job.spec.suspend or not holds(job.status.conditions, SUSPENDED):
            yield from self._provide_jobset(visit, jobset, _manifest(rendering.jobset, snapshot.digest))

    def _provide_parts(self, visit: Visit[TrainJob], rendering: Rendering) -> Iterator[Effect]:
        """Yields nothing once all that the JobSet needs is there."""
        job, name = visit.owner, visit.owner.metadata.name
        if rendering.host_file is not None:
            hosts = part_of(job, {"data": {"hostfile": rendering.host_file}})
            yield from visit.ensure(self._config_maps, mpi.host_file_name(name), hosts.copy)
            yield from visit.ensure(self._secrets, mpi.keys_name(name), lambda: part_of(job, mpi.new_keys()))
        for gang in rendering.gangs:
            yield from self._provide_gang(visit, gang)

    def _provide_gang(self, visit: Visit[TrainJob], gang: Gang) -> Iterator[Effect]:
        groups = self._groups[gang.resource]
        if groups.stored.live:
            yield from visit.ensure(groups, visit.owner.metadata.name, {"spec": gang.spec}.copy)
        else:
            yield from self._await(visit, groups)

    def _await(self, visit: Visit[TrainJob], children: Children[Any]) -> Iterator[Effect]:
        if not self._yard.cache.wants(children.stored):
            resource = children.resource
            message = f"It needs a {resource.kind}, but no CRD {resource.qualified_name} serves {resource.version}"
            yield from visit.warn(FAILURE, message)
        yield Wake(visit.now + PATIENCE)

    def _provide_jobset(self, visit: Visit[TrainJob], jobset: JobSet | None, wanted: Json) -> Iterator[Effect]:
        suspend = visit.owner.spec.suspend
        priority = Priority.STATUS if suspend else Priority.JOB
        if not suspend and (pause := self._yard.unpaid(visit)):
            yield pause
        elif jobset is None:
            yield from visit.ensure(self._jobsets, visit.owner.metadata.name, wanted.copy, priority)
        elif changes := _changes(jobset, wanted):
            yield patch(JOBSETS, jobset, changes, priority)


def _manifest(jobset: JobSet, origin: str) -> Json:
    annotations = jobset.metadata.annotations | {ORIGIN_ANNOTATION: origin}
    return {"metadata": {"labels": jobset.metadata.labels, "annotations": annotations}, "spec": plain(jobset.spec)}


def _changes(jobset: JobSet, wanted: Json) -> Json:
    """What a suspended JobSet must change by. Its templates follow only on resumption, when they matter."""
    changes: Json = {}
    for sort in ("labels", "annotations"):
        if added := beyond(getattr(jobset.metadata, sort), wanted["metadata"][sort]):
            changes.setdefault("metadata", {})[sort] = added
    if not wanted["spec"]["suspend"]:
        changes["spec"] = {"suspend": False, "replicatedJobs": wanted["spec"]["replicatedJobs"]}
    return changes
