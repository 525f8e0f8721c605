"""Cancelling, holding and releasing a job. Each gives the sentence that tells what it did."""

from collections.abc import Iterable

from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.api.own.names import GROUP, HOLD
from roadstead.api.own.terms import is_held
from roadstead.api.pods import PODS
from roadstead.daily.finding import Found
from roadstead.daily.kinds import KINDS, POD_GROUP, AnyJob
from roadstead.daily.pods import pods_of
from roadstead.daily.reader import Reader
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.queueing.jobs.blueprint import PART_ANNOTATION
from roadstead.queueing.jobs.terms import prebuilt_name

HELD_REPLICAS = f"{GROUP}/held-replicas"
"""A Deployment's pods queue one by one, so it is held by scaling it to zero. This remembers its size."""

_Target = tuple[Resource[Object], Object]


async def cancel(reader: Reader, job: Found) -> str:
    _check_whole(job)
    if job.kind == POD_GROUP:
        for pod in await pods_of(reader, job):
            await delete(reader.client, PODS, pod)
    else:
        await delete(reader.client, job.resource, job.stored)
    return f"{job} is cancelled."


async def delete(client: Client, resource: Resource[Object], stored: Object) -> None:
    """The job stays until its pods are gone, and so its quota stays taken for just as long."""
    meta = stored.metadata
    options = {"propagationPolicy": "Foreground", "preconditions": {"uid": meta.uid}}
    try:
        await client.request("DELETE", path_of(resource, meta.namespace, meta.name), options)
    except ApiError as error:
        if error.status not in (404, 409):
            raise


async def hold(reader: Reader, job: Found) -> str:
    workloads = await _unfinished(reader, job)
    if not (workloads or QUEUE_LABEL in job.stored.metadata.labels):
        raise RoadsteadError(f"{job} is in no queue, so it cannot be held; `roadstead cancel` ends it.")
    running = any(each.holds("Admitted") for each in workloads)
    if running and job.kind in (PODS.kind, POD_GROUP):
        raise RoadsteadError(f"{job} has started, and bare pods cannot start again; `roadstead cancel` ends it.")
    if job.kind == "Deployment":
        assert isinstance(job.stored, AnyJob)
        if running := bool(size := job.stored.spec.replicas):
            await _scale(reader.client, job, 0, remembered=str(size))
    else:
        await _mark(reader.client, await _bearers(reader, job, workloads), "true")
    return f"{job} is held{', and its pods are being stopped' * running}; `roadstead release {job}` undoes that."


async def release(reader: Reader, job: Found) -> str:
    workloads, size = await _unfinished(reader, job), job.stored.metadata.annotations.get(HELD_REPLICAS, "")
    held = [(resource, each) for resource, each in await _bearers(reader, job, workloads) if is_held(each)]
    inactive = [each for each in workloads if not each.spec.active]
    if job.kind == "Deployment" and size.isascii() and size.isdigit():
        await _scale(reader.client, job, int(size), remembered=None)
    elif not (held or inactive):
        return f"{job} is not held."
    await _mark(reader.client, held, None)
    for workload in inactive:
        try:
            await reader.client.patch(WORKLOADS, workload, {"spec": {"active": True}})
        except ApiError as error:
            if error.status != 403:
                raise
            raise RoadsteadError(
                f"{job} is deactivated, which only someone who may edit Workloads can undo; ask, or submit it anew."
            ) from None
    return f"{job} is back in its queue."


def _check_whole(job: Found) -> None:
    """Its owner would undo whatever is done to a part."""
    owner = job.stored.metadata.controller
    if owner and (owner.kind.lower() in KINDS or job.resource.kind == WORKLOADS.kind):
        raise RoadsteadError(f"{job} is part of {owner.kind.lower()}/{owner.name}; name that instead.")


async def _unfinished(reader: Reader, job: Found) -> list[Workload]:
    """Its Workloads. Raises `RoadsteadError` for a job that is past holding and releasing."""
    _check_whole(job)
    own = job.workloads(await reader.require(WORKLOADS, job.namespace))
    ended = job.stored.end if isinstance(job.stored, AnyJob) else own and all(each.finished for each in own)
    if ended or job.stored.deleting:
        raise RoadsteadError(
            f"{job} {'has finished' if ended else 'is being deleted'}; to run it again, submit it anew."
        )
    return [each for each in own if not each.finished]


async def _bearers(reader: Reader, job: Found, workloads: Iterable[Workload]) -> list[_Target]:
    """The objects from which its Workloads take their annotations."""
    if prebuilt_name(job.stored):
        return [(WORKLOADS, each) for each in workloads]
    if job.kind == POD_GROUP:
        return [(PODS, each) for each in await pods_of(reader, job) if not each.finished]
    bearers: list[_Target] = [(job.resource, job.stored)]
    for workload in workloads:
        kind, _, name = workload.metadata.annotations.get(PART_ANNOTATION, "").partition("/")
        if (resource := KINDS.get(kind.lower())) and (part := await reader.client.get(resource, name, job.namespace)):
            bearers.append((resource, part))
    return bearers


async def _mark(client: Client, targets: Iterable[_Target], value: str | None) -> None:
    for resource, stored in targets:
        await client.patch(resource, stored, {"metadata": {"uid": stored.metadata.uid, "annotations": {HOLD: value}}})


async def _scale(client: Client, job: Found, replicas: int, *, remembered: str | None) -> None:
    metadata: Json = {"uid": job.stored.metadata.uid, "annotations": {HELD_REPLICAS: remembered}}
    await client.patch(job.resource, job.stored, {"metadata": metadata, "spec": {"replicas": replicas}})
