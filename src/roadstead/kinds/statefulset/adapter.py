"""A StatefulSet is one serving group, with one pod set, named main."""

from collections.abc import Iterator, Sequence

import msgspec

from roadstead.api.apps import POD_INDEX_LABEL, STATEFUL_SETS, StatefulSet
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.leaderworkerset import names as leaderworkerset
from roadstead.api.meta import FieldError, Object, ObjectMeta
from roadstead.queueing.jobs.blueprint import workload_name
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.pods.parent import Place, PodParent
from roadstead.queueing.pods.shapes import reshaped

POD_SET = "main"

_RANKS = TopologyRequest(pod_index_label=POD_INDEX_LABEL)


class QueuedStatefulSet(PodParent[StatefulSet]):
    name = "statefulset"
    resource = STATEFUL_SETS
    grouped = True
    checked_when = (
        "(object.spec.replicas != oldObject.spec.replicas && object.spec.replicas * oldObject.spec.replicas > 0)"
    )

    def templates(self, parent: StatefulSet) -> dict[str, msgspec.Raw]:
        return {"spec.template": parent.spec.template}

    def running(self, parent: StatefulSet) -> bool:
        return parent.status.ready_replicas > 0

    def owner_of(self, pod: Object) -> str | None:
        owner = pod.metadata.controller
        return owner.name if owner and group_kind(owner) == (self.resource.group, self.resource.kind) else None

    def groups(self, parent: StatefulSet) -> list[str]:
        return [workload_name(self.resource, parent)]

    def pod_sets(self, parent: StatefulSet, pods: Sequence[Object], stored: tuple[PodSet, ...]) -> tuple[PodSet, ...]:
        spec = parent.spec
        return (PodSet(name=POD_SET, template=spec.template, count=spec.replicas, topology_request=_RANKS),)

    def place(self, pod: Object, parent: StatefulSet | None) -> Place | None:
        if not (self.owner_of(pod) and (owner := pod.metadata.controller)):
            return None
        group = workload_name(self.resource, Object(metadata=ObjectMeta(name=owner.name, uid=owner.uid)))
        ordinal, first = pod.metadata.name.rpartition("-")[2], parent.spec.ordinals.start if parent else 0
        rank = max(int(ordinal) - first, 0) if ordinal.isdecimal() else 0
        return Place(group, POD_SET, rank, size=parent.spec.replicas if parent else 0)

    def defers(self, parent: StatefulSet) -> bool:
        in_a_group = leaderworkerset.NAME in parent.metadata.labels and parent.metadata.controller is not None
        return in_a_group or bool(self.marked_by(parent) - {self.name})

    def validate(self, parent: StatefulSet, old: StatefulSet | None) -> Iterator[FieldError]:
        if not (old and old.spec.replicas and parent.spec.replicas):
            return
        if parent.spec.replicas != old.spec.replicas:
            yield FieldError("spec.replicas", "a queued StatefulSet can be scaled only to zero and from zero")
        for path in reshaped(parent.spec.template, old.spec.template):
            yield FieldError(f"spec.template.{path}", "can change only while a queued StatefulSet is scaled to zero")
