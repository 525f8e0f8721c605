"""Jobs that make jobs. Only the topmost that is queued gets a Workload, which pays for all below it."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from roadstead.api.checks import is_dns_subdomain, shown
from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import Object, OwnerReference, Resource, object_key
from roadstead.api.model import Model
from roadstead.errors import RoadsteadError
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.informer import Informer
from roadstead.kube.store import Index
from roadstead.queueing.catalog import Catalog

log = logging.getLogger(__name__)

MAX_DEPTH = 10

GroupKind = tuple[str, str]


@dataclass(frozen=True)
class Ancestry:
    top: OwnerReference | None = None
    """The topmost ancestor that is queued."""
    missing: OwnerReference | None = None
    """An ancestor that is gone, or has yet to be seen."""
    too_deep: bool = False
    leaving: bool = False
    """An ancestor is being deleted. The job is about to go or to be orphaned, or was made to clean up."""


class _Followed(NamedTuple):
    objects: Informer[Any]
    children_of: Index[Any]
    wake: Callable[[str], None]


class _Names(Model):
    kind: str
    plural: str


class _Naming(Model):
    group: str
    scope: str
    names: _Names


class _Named(Object):
    spec: _Naming


def group_kind(owner: OwnerReference) -> GroupKind:
    return owner.api_version.rpartition("/")[0], owner.kind


class Lineage:
    def __init__(self, catalog: Catalog, asks_for_queue: Callable[[Object], bool], external: Iterable[str]) -> None:
        """`external` names kinds whose Workloads are made by others, each as `Kind.version.group`."""
        self._cache = cache = catalog.cache
        self._asks_for_queue = asks_for_queue
        self._followed: dict[GroupKind, _Followed] = {}
        self._admitted_for = catalog.workloads.index(_admitted_owners)
        catalog.workloads.on_change(self._workload_changed)

        self.external = _read_kinds(external)
        if self.external:
            # Only its CRD tells where a kind is served. CRDs are large, so they are watched until all have been found.
            api = DEFINITIONS
            definitions = cache.informer(Resource(api.group, api.version, api.kind, api.plural, _Named, False))
            definitions.on_change(lambda _, __, new: self._defined(new.spec) if new else None)
            cache.run_while(definitions, lambda: bool(self.external.keys() - self._followed.keys()), definitions)

    def follow(self, objects: Informer[Any], wake: Callable[[str], None]) -> None:
        """These can be ancestors. `wake` is given the key of any of them whose own ancestors have changed."""
        children_of = objects.index(lambda each: [owner.uid] if (owner := each.metadata.controller) else [])
        self._followed[objects.resource.group, objects.resource.kind] = _Followed(objects, children_of, wake)
        objects.on_change(self._ancestor_changed)

    def has_parent(self, job: Object) -> bool:
        """Whether it was made by a kind of job that can be queued, whether or not that very one is."""
        owner = job.metadata.controller
        return owner is not None and (group_kind(owner) in self._followed or group_kind(owner) in self.external)

    def ancestry(self, job: Object) -> Ancestry:
        top, depth = None, 0
        while (owner := job.metadata.controller) and self.has_parent(job):
            if (depth := depth + 1) > MAX_DEPTH:
                return Ancestry(top, too_deep=True)
            parent = self._find(owner, job.metadata.namespace)
            if parent is None:
                return Ancestry(top, missing=owner)
            top, job = owner if self._asks_for_queue(parent) else top, parent
            if parent.deleting:
                return Ancestry(top, leaving=True)
        return Ancestry(top)

    def admitted(self, ancestor: OwnerReference) -> bool:
        return ancestor.uid in self._admitted_for

    def _find(self, owner: OwnerReference, namespace: str) -> Object | None:
        if (followed := self._followed.get(group_kind(owner))) is None:
            return None
        objects = followed.objects
        found: Object | None = objects.get(object_key(namespace if objects.resource.namespaced else "", owner.name))
        return found if found and found.metadata.uid == owner.uid else None

    def _defined(self, naming: _Naming) -> None:
        kind = naming.group, naming.names.kind
        if kind in self.external and kind not in self._followed:
            version, namespaced = self.external[kind], naming.scope == "Namespaced"
            resource = Resource(naming.group, version, naming.names.kind, naming.names.plural, Object, namespaced)
            self.follow(self._cache.informer(resource), lambda _: None)

    def _ancestor_changed(self, _: str, old: Object | None, new: Object | None) -> None:
        def standing(each: Object | None) -> object:
            return each and (each.metadata.controller, self._asks_for_queue(each))

        if (changed := new or old) and standing(old) != standing(new):
            self._wake_below({changed.metadata.uid})

    def _workload_changed(self, _: str, old: Workload | None, new: Workload | None) -> None:
        self._wake_below(_admitted_owners(old) ^ _admitted_owners(new))

    def _wake_below(self, uids: set[str]) -> None:
        for _ in range(MAX_DEPTH + 1):
            if not uids:
                return
            parents, uids = uids, set()
            for followed in self._followed.values():
                for child in (each for uid in parents for each in followed.children_of[uid]):
                    followed.wake(child.key)
                    uids.add(child.metadata.uid)


def _admitted_owners(workload: Workload | None) -> set[str]:
    if workload and workload.quota and workload.holds("Admitted"):
        return {each.uid for each in workload.metadata.owner_references}
    return set()


def _read_kinds(names: Iterable[str]) -> dict[GroupKind, str]:
    """The version of each."""
    kinds = {}
    for index, name in enumerate(names):
        kind, version, group, *_ = [*name.split(".", 2), "", ""]
        if not (kind and version and is_dns_subdomain(group)):
            raise RoadsteadError(
                f"integrations.externalFrameworks[{index}] is {shown(name)}; write it as Kind.version.group,"
                " such as Pipeline.v1.example.com."
            )
        if "." in group:
            kinds[group, kind] = version
        else:
            log.warning("integrations.externalFrameworks: ignoring %s, which is not a custom kind.", name)
    return kinds
