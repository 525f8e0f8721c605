"""Gives each PersistentVolumeClaim a folder in the state folder."""

import asyncio
import os
import shutil
import stat
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from roadstead.api.core import ResourceRequirements
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client
from roadstead.kube.controller import Controller
from roadstead.kube.credentials import find_credentials
from roadstead.kube.effects import Effect, Priority, Wake, create, delete, event
from roadstead.kube.writer import Writer

CLASS, PROVISIONER = "local", "roadstead.dev/local"
TIME_TO_APPEAR = timedelta(seconds=3)
"""For the class that a claim names, or a volume of that class, which may be further down in the same file."""

_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"


class _ClaimSpec(Model):
    storage_class_name: str = ""
    volume_name: str = ""
    volume_mode: str = "Filesystem"
    access_modes: tuple[str, ...] = ()
    resources: ResourceRequirements = ResourceRequirements()


class Claim(Object):
    spec: _ClaimSpec


class _Place(Model):
    path: str


class _VolumeSpec(Model):
    storage_class_name: str = ""
    persistent_volume_reclaim_policy: str = "Retain"
    host_path: _Place | None = None
    local: _Place | None = None


class _VolumeStatus(Model):
    phase: str = ""


class Volume(Object):
    spec: _VolumeSpec
    status: _VolumeStatus = _VolumeStatus()

    @property
    def ours(self) -> bool:
        return self.metadata.annotations.get(_PROVISIONED_BY) == PROVISIONER


class _StorageClass(Object):
    provisioner: str
    reclaim_policy: str = "Delete"


CLAIMS = Resource("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", Claim)
VOLUMES = Resource("", "v1", "PersistentVolume", "persistentvolumes", Volume, namespaced=False)
_CLASSES = Resource("storage.k8s.io", "v1", "StorageClass", "storageclasses", _StorageClass, namespaced=False)


def folder_of(volume: Volume, state: Path) -> Path | None:
    """Ours are found by name, since the state folder may have been moved."""
    if volume.ours:
        return state / "volumes" / volume.key
    place = volume.spec.host_path or volume.spec.local
    return Path(place.path) if place else None


async def provide_for_claims(kubeconfig: Path, state: Path, ready: asyncio.Event) -> None:
    """Until it is cancelled."""
    async with Client(find_credentials(kubeconfig)) as client:
        if not await client.objects(_CLASSES):
            metadata = {"name": CLASS, "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
            await client.create(_CLASSES, {"metadata": metadata, "provisioner": PROVISIONER})
        ready.set()
        cache = Cache(client)
        writer = Writer(client, cache)
        provisioner = _Provisioner(cache, writer, state)
        async with asyncio.TaskGroup() as group:
            group.create_task(cache.run())
            await cache.filled()
            for part in (writer, *provisioner.controllers):
                group.create_task(part.run())


class _Provisioner:
    def __init__(self, cache: Cache, writer: Writer, state: Path) -> None:
        self._state = state
        self._claims, self._volumes = cache.informer(CLAIMS), cache.informer(VOLUMES)
        self._classes = cache.informer(_CLASSES)
        claims, volumes = self.controllers = (
            Controller("claim", self._provide, writer),
            Controller("volume", self._reclaim, writer),
        )
        self._claims.on_change(lambda key, *_: claims.add(key))
        self._volumes.on_change(lambda key, *_: volumes.add(key))

    def _provide(self, key: str, now: datetime) -> Iterator[Effect]:
        claim = self._claims.get(key)
        if not claim or claim.deleting or claim.spec.volume_name or not (wanted := claim.spec.storage_class_name):
            return
        meta, name, known = claim.metadata, f"pvc-{claim.metadata.uid}", self._classes.get(wanted)
        if self._volumes.get(name) or (known and known.provisioner != PROVISIONER):
            return
        if not known:  # A manifest from another cluster names that cluster's class.
            if any(each.spec.storage_class_name == wanted and not each.ours for each in self._volumes):
                return
            if now < (due := (meta.creation_timestamp or now) + TIME_TO_APPEAR):
                yield Wake(due)
                return
        if claim.spec.volume_mode != "Filesystem":
            yield event(CLAIMS, claim, "ProvisioningFailed", "A folder cannot serve as a block device.", warning=True)
            return
        spec = {
            "claimRef": {"namespace": meta.namespace, "name": meta.name, "uid": meta.uid},
            "storageClassName": wanted,
            "accessModes": claim.spec.access_modes,
            "capacity": claim.spec.resources.requests,
            "persistentVolumeReclaimPolicy": known.reclaim_policy if known else "Delete",
            "hostPath": {"path": str(self._state / "volumes" / name)},
        }
        metadata = {"name": name, "annotations": {_PROVISIONED_BY: PROVISIONER}}
        yield create(VOLUMES, {"metadata": metadata, "spec": spec}, Priority.STATUS)

    def _reclaim(self, name: str, _: datetime) -> Iterator[Effect]:
        volume = self._volumes.get(name)
        if not (volume and volume.ours and volume.status.phase == "Released"):
            return
        if volume.spec.persistent_volume_reclaim_policy == "Delete":
            _remove(self._state / "volumes" / name)
            if not volume.deleting:
                yield delete(VOLUMES, volume, Priority.STATUS)


def _remove(folder: Path) -> None:
    """Pods may have taken away their own right to write."""
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, each) for each in children):
            if not child.is_symlink():
                child.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)
