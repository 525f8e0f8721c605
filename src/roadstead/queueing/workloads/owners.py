"""Deleting the owners of a Workload, which can be of any kind, knowing no more than its references to them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from roadstead.api.meta import Object, ObjectMeta, OwnerReference, Resource
from roadstead.api.model import Model, encode
from roadstead.kube.cache import Cache
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.effects import Event, Priority, Write, delete
from roadstead.kube.informer import Informer


class _Names(Model):
    kind: str
    plural: str


class _Version(Model):
    name: str
    served: bool = False


class _Spec(Model):
    group: str
    names: _Names
    versions: tuple[_Version, ...] = ()


class _Definition(Object):
    spec: _Spec


class _Owner(Object):
    """No informer has this model, so the writer does not hold a deletion to the version in one."""


_ALL_DEFINITIONS = Resource(
    DEFINITIONS.group, DEFINITIONS.version, DEFINITIONS.kind, DEFINITIONS.plural, _Definition, namespaced=False
)


def job_of(workload: Object) -> tuple[OwnerReference, ...]:
    """Its controller; or all its owners, as with the pods of a group."""
    meta = workload.metadata
    return (meta.controller,) if meta.controller else meta.owner_references


def may_be_custom(owner: OwnerReference) -> bool:
    return "." in owner.api_version.rpartition("/")[0]


class Owners:
    def __init__(self, cache: Cache, needed: Callable[[], bool], *sources: Informer[Any]) -> None:
        """CRDs are large, so they are watched only while `needed`, which depends on `sources`, says so."""
        self.definitions = cache.informer(_ALL_DEFINITIONS)
        self._defining = self.definitions.index(lambda each: [(each.spec.group, each.spec.names.kind)])
        cache.run_while(self.definitions, needed, *sources)

    def deletion(self, owner: OwnerReference, namespace: str, events: Iterable[Event]) -> Write | None:
        """None if it cannot be found. Users write owner references, so it never reaches outside `namespace`."""
        if (resource := self._resource(owner)) is None or owner.name in (".", "..") or "/" in owner.name:
            return None
        target = _Owner(metadata=ObjectMeta(name=owner.name, namespace=namespace, uid=owner.uid))
        options = {"preconditions": {"uid": owner.uid}, "propagationPolicy": "Background"}
        return replace(delete(resource, target, Priority.STATUS, events=events), body=encode(options))

    def _resource(self, owner: OwnerReference) -> Resource[Object] | None:
        group, _, version = owner.api_version.rpartition("/")
        if not may_be_custom(owner):
            # Every built-in kind that runs pods has a regular plural.
            regular = all(each.isascii() and each.isalnum() for each in (group or "core", version, owner.kind))
            return Resource(group, version, owner.kind, f"{owner.kind.lower()}s", _Owner) if regular else None
        for definition in self._defining[group, owner.kind]:
            if served := [each.name for each in definition.spec.versions if each.served]:
                version = version if version in served else served[0]
                return Resource(group, version, owner.kind, definition.spec.names.plural, _Owner)
        return None
