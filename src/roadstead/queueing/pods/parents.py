"""The objects that have their pods queued, as they are stored, and what they want for those pods."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from roadstead.api.kueue.names import (
    FAST_ADMISSION_ANNOTATION,
    INDEX_OFFSET_ANNOTATION,
    POD_GROUP_INDEX_LABEL,
    POD_GROUP_NAME,
    POD_GROUP_SIZE_ANNOTATION,
    PREBUILT_WORKLOAD,
    PRIORITY_CLASS_LABEL,
    QUEUE_LABEL,
    ROLE_ANNOTATION,
    SERVING_ANNOTATION,
)
from roadstead.api.kueue.workload import WORKLOADS, PodSet, Workload
from roadstead.api.meta import Object, OwnerReference, object_key
from roadstead.api.model import Json
from roadstead.kube.effects import Write
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.pods.parent import Place, PodParent
from roadstead.queueing.pods.pod import QueuedPod


@dataclass(frozen=True)
class Order:
    """A parent's wish for one Workload."""

    kind: PodParent[Any]
    parent: Object
    pod_sets: tuple[PodSet, ...]
    covers: Callable[[Object], bool]

    @property
    def size(self) -> int:
        return sum(each.count for each in self.pod_sets)

    def corrections(self, pod: QueuedPod) -> Json:
        """The merge patch of the metadata of a pod that was marked before its parent became what it is."""
        place = self.kind.place(pod, self.parent) if pod.parent_kind == self.kind.name else None
        marks = _marks(place, self.parent) if place else {}
        stale = any(not wanted.items() <= getattr(pod.metadata, name).items() for name, wanted in marks.items())
        return marks if stale else {}


class Parents:
    def __init__(self, catalog: Catalog, policy: JobPolicy, kinds: Iterable[PodParent[Any]]) -> None:
        self.kinds = {kind.name: kind for kind in kinds}
        self._policy = policy
        self._cache = catalog.cache
        self._stored = {kind: catalog.cache.informer(kind.resource) for kind in self.kinds.values()}
        self._ordering = {kind: each.index(partial(_workload_keys, kind)) for kind, each in self._stored.items()}
        self._within = {kind: each.index(lambda p: [p.metadata.namespace]) for kind, each in self._stored.items()}

    def on_change(self, wake: Callable[[str], None]) -> None:
        """`wake` is given the key of each Workload whose order may have changed."""

        def changed(kind: PodParent[Any], _: str, old: Object | None, new: Object | None) -> None:
            before, now = (_workload_keys(kind, each) if each else [] for each in (old, new))
            # Its status changes with every pod, and must not have all its groups looked at each time.
            same = old and new and _terms(kind, old) == _terms(kind, new)
            settled = set(before).intersection(now) if same else ()
            for key in dict.fromkeys([*now, *before]):
                if key not in settled:
                    wake(key)

        def reconsider(kind: PodParent[Any], parent_key: str) -> None:
            for key in _workload_keys(kind, parent) if (parent := self._stored[kind].get(parent_key)) else ():
                wake(key)

        for kind, stored in self._stored.items():
            stored.on_change(partial(changed, kind))
            kind.follow(partial(reconsider, kind))

    def workload_keys(self, namespace: str | None = None) -> Iterator[str]:
        for kind, stored in self._stored.items():
            for parent in stored if namespace is None else self._within[kind][namespace]:
                yield from _workload_keys(kind, parent)

    def order(self, key: str, pods: Iterable[QueuedPod], workload: Workload | None) -> Order | None:
        namespace = key.partition("/")[0]
        for kind, ordering in self._ordering.items():
            for parent in ordering[key] if self._policy.manages(namespace) else ():
                live = [each for each in pods if each.live and each.parent_kind == kind.name]
                pod_sets = kind.pod_sets(parent, live, workload.spec.pod_sets if workload else ())
                return Order(kind, parent, pod_sets, kind.current(parent, live))
        return None

    def knows(self, owner: OwnerReference) -> bool:
        """Whether all objects of its kind that want a Workload are in sight."""
        resources = (
            each.resource for each in self._stored.values() if each.live or self._cache.undefined(each.resource)
        )
        return any(group_kind(owner) == (each.group, each.kind) for each in resources)

    def on_listed(self, handler: Callable[[], None]) -> None:
        """Call it whenever `knows` comes to hold for a kind."""
        for stored in self._stored.values():
            stored.on_live.append(handler)
            self._cache.on_undefined(stored.resource, handler)

    def repointing(self, workload: Workload) -> Iterator[Write]:
        for stored in (each for each in self._stored.values() if each.live):
            yield from self._cache.versions.repointing(stored.resource, WORKLOADS, workload)

    def marks(self, pod: QueuedPod) -> Json:
        """The labels and annotations that make a new pod a member of its parent's group. Raises `ValueError`."""
        kind = self.kinds.get(pod.parent_kind)
        parent = self._find(kind, pod) if kind else None
        return _marks(place, parent) if kind and (place := kind.place(pod, parent)) else {}

    def has_queued_ancestor(self, pod: QueuedPod) -> bool:
        starts = pod, *filter(None, (self._find(kind, pod) for kind in self._stored))
        return any(self._policy.lineage.ancestry(each).top for each in starts)

    def _find(self, kind: PodParent[Any], pod: QueuedPod) -> Object | None:
        name = kind.owner_of(pod)
        return self._stored[kind].get(object_key(pod.metadata.namespace, name)) if name else None


def passed_down(parent: Object | None) -> dict[str, str]:
    """The labels that a parent's pods get from it."""
    labels = parent.metadata.labels if parent else {}
    return {key: labels[key] for key in (QUEUE_LABEL, PRIORITY_CLASS_LABEL) if labels.get(key)}


def _marks(place: Place, parent: Object | None) -> Json:
    # Annotations, because a group's name can be too long for a label.
    annotations = dict.fromkeys((POD_GROUP_NAME, PREBUILT_WORKLOAD), place.group) | {ROLE_ANNOTATION: place.role}
    annotations |= dict.fromkeys((SERVING_ANNOTATION, FAST_ADMISSION_ANNOTATION), "true")
    annotations |= {POD_GROUP_SIZE_ANNOTATION: str(place.size)} if place.size else {}
    annotations |= {} if place.first is None else {INDEX_OFFSET_ANNOTATION: str(place.first)}
    return {"labels": passed_down(parent) | {POD_GROUP_INDEX_LABEL: str(place.rank)}, "annotations": annotations}


def _terms(kind: PodParent[Any], parent: Object) -> object:
    return parent.metadata.generation, parent.metadata.labels, parent.metadata.annotations, kind.running(parent)


def _workload_keys(kind: PodParent[Any], parent: Object) -> list[str]:
    """The mark on its templates decides, not its labels: that is what gets its pods gated."""
    names = () if parent.deleting else kind.groups(parent)
    marked = names and kind.name in kind.marked_by(parent)
    return [object_key(parent.metadata.namespace, name) for name in names] if marked else []
