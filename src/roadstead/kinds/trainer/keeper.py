"""Keeps what the SDK reads before it submits anything: the built-in runtimes, and the ConfigMap with the version."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from roadstead.api.core import NAMESPACES
from roadstead.api.embedded import plain
from roadstead.api.meta import Object, Resource, object_key
from roadstead.api.model import Json, Model, from_json, merge_patch
from roadstead.api.trainer.runtime import CLUSTER_RUNTIMES, FRAMEWORK_LABEL, RuntimeSpec
from roadstead.kinds.served import Yard
from roadstead.kinds.trainer.built_in import BUILT_IN, TRAINER_VERSION
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, create, patch

DIGEST_ANNOTATION = "roadstead.dev/built-in"
"""The digest of a runtime's spec as we wrote it. While the spec still has that digest, nobody has edited it."""
OURS = {"app.kubernetes.io/managed-by": "roadstead"}

SDK_NAMESPACE = "kubeflow-system"
VERSION_NAMESPACES = (SDK_NAMESPACE, "kubeflow")
VERSION_MAP = "kubeflow-trainer-public"
_VERSION = {"kubeflow_trainer_version": TRAINER_VERSION}


class _VersionMap(Object):
    data: dict[str, str] = {}


_VERSION_MAPS = Resource("", "v1", "ConfigMap", "configmaps", _VersionMap).where(fields=f"metadata.name={VERSION_MAP}")


def digest(spec: RuntimeSpec) -> str:
    return hashlib.sha256(msgspec.json.encode(_stated(spec), order="sorted")).hexdigest()[:16]


def _stated(value: Any) -> Any:
    """Without the defaults, which the API server fills in, and of which a later model may have more."""
    if isinstance(value, Model):
        fields = ((each, getattr(value, each.name)) for each in msgspec.structs.fields(value))
        return {each.encode_name: _stated(item) for each, item in fields if item != _default(each)}
    if isinstance(value, tuple):
        return [_stated(each) for each in value]
    return plain(value) if isinstance(value, msgspec.Raw) else value


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


class Keeper:
    """Its keys are the names of runtimes and of namespaces."""

    def __init__(self, yard: Yard) -> None:
        self._wanted = BUILT_IN if yard.settings.built_in_runtimes else {}
        self._runtimes = yard.cache.informer(CLUSTER_RUNTIMES)
        self._namespaces = yard.cache.informer(NAMESPACES)
        self._versions = yard.cache.informer(_VERSION_MAPS)
        self.controller = Controller("built-in runtime", yard.cache.versions.translating(self._reconcile), yard.writer)
        self._runtimes.on_change(lambda name, *_: self._add(name))
        self._namespaces.on_change(lambda name, *_: self._add(name))
        self._versions.on_change(lambda key, *_: self._add(key.partition("/")[0]))
        for stored in (self._runtimes, self._versions):
            stored.on_live.append(lambda: self._add(*self._wanted, *VERSION_NAMESPACES))

    def _add(self, *keys: str) -> None:
        for key in keys:
            if key in self._wanted or key in VERSION_NAMESPACES:
                self.controller.add(key)

    def owes(self, now: datetime) -> bool:
        return any(any(self._reconcile(key, now)) for key in (*self._wanted, *VERSION_NAMESPACES))

    def _reconcile(self, key: str, _: datetime) -> Iterator[Effect]:
        if self._runtimes.live:
            yield from self._keep_runtime(key, self._wanted[key]) if key in self._wanted else self._keep_version(key)

    def _keep_runtime(self, name: str, fields: Json) -> Iterator[Effect]:
        spec, stored = from_json(fields, RuntimeSpec), self._runtimes.get(name)
        metadata: Json = {"annotations": {DIGEST_ANNOTATION: digest(spec)}}
        if stored is None:
            metadata |= {"name": name, "labels": OURS | {FRAMEWORK_LABEL: name.partition("-")[0]}}
            yield create(CLUSTER_RUNTIMES, {"metadata": metadata, "spec": spec}, Priority.ADMISSION)
        elif stored.metadata.annotations.get(DIGEST_ANNOTATION) == digest(stored.spec) != digest(spec):
            changes = {"metadata": metadata, "spec": merge_patch(stored.spec, spec)}
            yield patch(CLUSTER_RUNTIMES, stored, changes, Priority.ADMISSION)

    def _keep_version(self, name: str) -> Iterator[Effect]:
        namespace, stored = self._namespaces.get(name), self._versions.get(object_key(name, VERSION_MAP))
        if namespace is None or namespace.deleting or not self._versions.live:
            return
        if stored is None:
            metadata = {"name": VERSION_MAP, "namespace": name, "labels": OURS}
            yield create(_VERSION_MAPS, {"metadata": metadata, "data": _VERSION}, Priority.ADMISSION)
        elif OURS.items() <= stored.metadata.labels.items() and not _VERSION.items() <= stored.data.items():
            yield patch(_VERSION_MAPS, stored, {"data": _VERSION}, Priority.ADMISSION)
