"""From the name that a user types to a job of any kind, and its Workloads."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace

from roadstead.api.checks import did_you_mean, is_dns_subdomain, shown
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object, OwnerReference, Resource
from roadstead.api.model import Model, decode
from roadstead.api.own.terms import job_name, job_of, read_job_name
from roadstead.daily.kinds import KINDS, POD_GROUP
from roadstead.daily.reader import Reader
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client

_SHORT = {"lw": "leaderworkerset", "st": "statefulset", "deploy": "deployment", "po": "pod", "wl": "workload"}
"""As kubectl takes them, less a final s."""


class NoSuchJob(RoadsteadError):
    pass


@dataclass(frozen=True)
class Found:
    kind: str
    resource: Resource[Object]
    stored: Object
    """The job; or for a group of pods, which has no object of its own, its Workload."""

    @property
    def namespace(self) -> str:
        return self.stored.metadata.namespace

    @property
    def name(self) -> str:
        return self.stored.metadata.name

    def __str__(self) -> str:
        return f"{self.kind.lower()}/{self.name}"

    def workloads(self, among: Iterable[Workload]) -> list[Workload]:
        """Oldest first."""
        uid = self.stored.metadata.uid
        own = (
            w for w in among if uid == w.metadata.uid or any(each.uid == uid for each in w.metadata.owner_references)
        )
        return sorted(own, key=lambda each: (each.metadata.creation_timestamp, each.key))

    async def again(self, reader: Reader) -> "Found | None":
        """As it is now. None if it is gone, even if another has its name."""
        named = await reader.require(self.resource.where(fields=f"metadata.name={self.name}"), self.namespace)
        return next(
            (replace(self, stored=each) for each in named if each.metadata.uid == self.stored.metadata.uid), None
        )


async def find(reader: Reader, namespace: str, text: str) -> Found:
    """`text` is `NAME` or `KIND/NAME`."""
    try:
        kind, _, name = read_job_name(text).partition("/")
    except ValueError:
        raise NoSuchJob(f"{shown(text)} is not the name of a job; write one such as bert or trainjob/bert.") from None
    kind = _SHORT.get(kind, kind) if "/" in text else ""
    resources = [each for known, each in KINDS.items() if kind in ("", known)]
    stored = await asyncio.gather(*(_get(reader.client, each, name, namespace) for each in resources))
    found = [Found(each.kind, each, job) for each, job in zip(resources, stored, strict=True) if job]
    # A job's parts often have its name, such as a TrainJob's JobSet.
    uids = {each.stored.metadata.uid for each in found}
    found = [each for each in found if not ((owner := each.stored.metadata.controller) and owner.uid in uids)]
    if len(found) > 1:
        raise NoSuchJob(
            f"Several jobs in the namespace {namespace} are named {name}; write {' or '.join(map(str, found))}."
        )
    return found[0] if found else await _through_workloads(reader, namespace, kind, name)


async def _through_workloads(reader: Reader, namespace: str, kind: str, name: str) -> Found:
    workloads = await reader.require(WORKLOADS, namespace)
    for workload in workloads:
        own_kind, _, own_name = job_name(workload).partition("/")
        if kind == "workload" and workload.metadata.name == name:
            return Found(WORKLOADS.kind, WORKLOADS, workload)
        if own_name != name or kind not in ("", own_kind.removesuffix("s")):
            continue
        if not (owner := job_of(workload)):
            return Found(POD_GROUP if own_kind == POD_GROUP.lower() else WORKLOADS.kind, WORKLOADS, workload)
        resource = await _resource_of(reader.client, owner)
        if resource and (job := await reader.client.get(resource, name, namespace)):
            return Found(owner.kind, resource, job)
    names = {job_name(each) if kind else job_name(each).partition("/")[2] for each in workloads[:2000]}
    wanted = f"{kind}/{name}" if kind else name
    hint = did_you_mean(wanted, names - {wanted}) or "; `roadstead jobs -A` lists those of every namespace."
    raise NoSuchJob(f"There is no job {wanted} in the namespace {namespace}{hint}")


async def _get(client: Client, resource: Resource[Object], name: str, namespace: str) -> Object | None:
    try:
        return await client.get(resource, name, namespace)
    except ApiError as error:
        if error.status == 403:
            return None  # If it is queued, its Workload leads to it, and then the refusal is told.
        raise


class _Served(Model):
    name: str
    kind: str


class _Discovery(Model):
    resources: tuple[_Served, ...] = ()


async def _resource_of(client: Client, owner: OwnerReference) -> Resource[Object] | None:
    group, _, version = owner.api_version.rpartition("/")
    if not all(map(is_dns_subdomain, (group or version, version))):
        return None
    try:
        served = decode(await client.request("GET", f"/{'apis' if group else 'api'}/{owner.api_version}"), _Discovery)
    except ApiError as error:
        if error.status == 404:
            return None
        raise
    plurals = (each.name for each in served.resources if each.kind == owner.kind and "/" not in each.name)
    return next((Resource(group, version, owner.kind, plural, Object) for plural in plurals), None)
