"""A TrainJob keeps a copy of its runtime, so that an administrator's later edit or deletion leaves it alone."""

import hashlib
from collections.abc import Callable, Iterable

import yaml

from roadstead.api.documents import read_documents
from roadstead.api.embedded import plain
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model, from_json
from roadstead.api.recent import recent
from roadstead.api.trainer.runtime import CLUSTER_RUNTIMES, RUNTIMES, Runtime
from roadstead.api.trainer.trainjob import TRAIN_JOBS, TrainJob
from roadstead.kinds.trainer.draft import RUNTIME_PATH, Unrenderable
from roadstead.kube.cache import Cache
from roadstead.kube.owner import Children, owner_key

PART_LABEL = "roadstead.dev/trainjob"
"""On a TrainJob's ConfigMaps and Secrets, so that no others need be watched."""


class _Data(Model):
    runtime: str = ""


class Papers(Object):
    """A snapshot, or a host file."""

    data: _Data | None = None

    @property
    def text(self) -> str:
        return self.data.runtime if self.data else ""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", Papers, label_selector=PART_LABEL)


def snapshot_name(job: Object) -> str:
    return f"{job.metadata.name}-runtime-snapshot"


def snapshot_of(job: TrainJob, runtime: Runtime) -> Json:
    ref, meta = job.spec.runtime_ref, runtime.metadata
    manifest = {
        "apiVersion": RUNTIMES.api_version,
        "kind": ref.kind,
        "metadata": {"name": meta.name, "labels": meta.labels}
        | ({"namespace": meta.namespace} if meta.namespace else {}),
        "spec": plain(runtime.spec),
    }
    return part_of(job, {"immutable": True, "data": {"runtime": yaml.safe_dump(manifest)}})


def part_of(job: TrainJob, fields: Json) -> Json:
    return {"metadata": {"labels": {PART_LABEL: job.metadata.name}}, **fields}


class Runtimes:
    def __init__(self, cache: Cache, config_maps: Children[Papers]) -> None:
        self.config_maps = config_maps
        self.versions = cache.versions
        self.stored = {each.kind: cache.informer(each) for each in (RUNTIMES, CLUSTER_RUNTIMES)}
        self._jobs = cache.informer(TRAIN_JOBS)
        self._using = self._jobs.index(lambda job: [job.runtime_key])

    def follow(self, wake: Callable[[str], None]) -> None:
        """`wake` is given the key of each TrainJob for which `of` may have a new answer."""

        def wake_all(jobs: Iterable[TrainJob]) -> None:
            for job in jobs:
                wake(job.key)

        def snapshot_changed(_: str, old: Object | None, new: Object | None) -> None:
            if key := owner_key(new or old, TRAIN_JOBS.kind):
                wake(key)

        for stored in self.stored.values():
            stored.on_change(lambda key, *_: wake_all(self._using[key]))
        self.config_maps.stored.on_change(snapshot_changed)
        self.config_maps.stored.on_live.append(lambda: wake_all(self._jobs))

    def snapshot(self, job: TrainJob) -> Papers | None:
        return self.config_maps.own(job, snapshot_name(job))

    def live(self, job: TrainJob) -> Runtime | None:
        resource = job.spec.runtime_ref.resource
        return self.stored[resource.kind].get(job.runtime_key) if resource else None

    def of(self, job: TrainJob) -> Runtime:
        """Its snapshot, or else the runtime as it is now. Raises `Unrenderable`."""
        if snapshot := self.snapshot(job):
            return read_snapshot(snapshot.text)
        if runtime := self.live(job):
            return runtime
        raise missing(job)


def missing(job: TrainJob, hint: str = "") -> Unrenderable:
    ref = job.spec.runtime_ref
    if ref.resource is None:
        kinds = f"{RUNTIMES.kind} or {CLUSTER_RUNTIMES.kind} of {RUNTIMES.group}"
        return Unrenderable(RUNTIME_PATH, f"must name a {kinds}, not a {ref.kind} of {ref.api_group}")
    return Unrenderable(f"{RUNTIME_PATH}.name", f"{ref} does not exist{hint}")


@recent(256)
def read_snapshot(text: str) -> Runtime:
    try:
        (document,) = read_documents(text.encode())
        return from_json(document, Runtime)
    except ValueError as error:
        raise Unrenderable(RUNTIME_PATH, f"the snapshot of the runtime cannot be read ({error}); delete it") from None
