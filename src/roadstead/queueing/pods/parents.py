"""The objects that have their pods queued, as they are stored, and what they want for those pods."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from roadstead.api.kueue.names import (
    FAST_ADMISSION_ANNOTATION,
    POD_GROUP_INDEX_LABEL,
    POD_GROUP_NAME,
    POD_GROUP_SIZE_ANNOTATION,
    PREBUILT_WORKLOAD,
    PRIORITY_CLASS_LABEL,
    QUEUE_LABEL,
    ROLE_ANNOTATION,
    SERVING_ANNOTATION,
)
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import Object, OwnerReference, object_key
from roadstead.api.model import Json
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

    @property
    def size(self) -> int:
        return sum(each.count for each in self.pod_sets)

    def corrections(self, pod: QueuedPod) -> Json:
        """The merge patch of the metadata of a pod that was marked before its parent became what it is."""
        place = self.kind.place(pod, self.parent) if pod.parent_kind == self.kind.name else None
        marks = _marks(place, self.parent, self.size) if place else {}
        stale = any(not wanted.items() <= getattr(pod.metadata, name).items() for name, wanted in marks.items())
        return marks if stale else {}


class Parents:
    def __init__(self, catalog: Catalog, policy: JobPolicy, kinds: Iterable[PodParent[Any]]) -> None:
        self.kinds = {kind.name: kind for kind in kinds}
        self._policy = policy
        self._stored = {kind: catalog.cache.informer(kind.resource) for kind in self.kinds.values()}
        self._ordering = {kind: each.index(partial(_workload_keys, kind)) for kind, each in self._stored.items()}
        self._within = {kind: each.index(lambda p: [p.metadata.namespace]) for kind, each in self._stored.items()}

    def on_change(self, wake: Callable[[str], None]) -> None:
        """`wake` is given the key of each Workload whose order may have changed."""

        def changed(kind: PodParent[Any], _: str, *versions: Object | None) -> None:
            for key in {key for each in versions if each for key in _workload_keys(kind, each)}:
                wake(key)

        for kind, stored in self._stored.items():
            stored.on_change(partial(changed, kind))

    def workload_keys(self, namespace: str | None = None) -> Iterator[str]:
        for kind, stored in self._stored.items():
            for parent in stored if namespace is None else self._within[kind][namespace]:
                yield from _workload_keys(kind, parent)

    def order(self, key: str) -> Order | None:
        namespace, _, name = key.partition("/")
        for kind, ordering in self._ordering.items():
            for parent in ordering[key] if self._policy.manages(namespace) else ():
                return Order(kind, parent, kind.groups(parent)[name])
        return None

    def knows(self, owner: OwnerReference) -> bool:
        """Whether all objects of its kind that want a Workload are in sight."""
        resources = (each.resource for each in self._stored.values() if each.live)
        return any(group_kind(owner) == (each.group, each.kind) for each in resources)

    def marks(self, pod: QueuedPod) -> Json:
        """The labels and annotations that make a new pod a member of its parent's group. Raises `ValueError`."""
        kind = self.kinds.get(pod.parent_kind)
        parent = self._find(kind, pod) if kind else None
        if not (kind and (place := kind.place(pod, parent))):
            return {}
        pod_sets = kind.groups(parent).get(place.group, ()) if parent else ()
        return _marks(place, parent, sum(each.count for each in pod_sets))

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


def _marks(place: Place, parent: Object | None, size: int) -> Json:
    # Annotations, because a group's name can be too long for a label.
    annotations = dict.fromkeys((POD_GROUP_NAME, PREBUILT_WORKLOAD), place.group) | {ROLE_ANNOTATION: place.role}
    annotations |= dict.fromkeys((SERVING_ANNOTATION, FAST_ADMISSION_ANNOTATION), "true")
    annotations |= {POD_GROUP_SIZE_ANNOTATION: str(size)} if size else {}
    return {"labels": passed_down(parent) | {POD_GROUP_INDEX_LABEL: str(place.rank)}, "annotations": annotations}


def _workload_keys(kind: PodParent[Any], parent: Object) -> list[str]:
    """The mark on its templates decides, not its labels: that is what gets its pods gated."""
    names = () if parent.deleting else kind.groups(parent)
    marked = names and kind.name in kind.marked_by(parent)
    return [object_key(parent.metadata.namespace, name) for name in names] if marked else []
