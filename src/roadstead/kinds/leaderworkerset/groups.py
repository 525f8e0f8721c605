"""The pods of a set, sorted into groups. Names are used again, so who belongs to whom is told by UID."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from roadstead.api.leaderworkerset import names
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model
from roadstead.api.pods import REPORTED_PODS, ReportedPod
from roadstead.kube.owner import controls
from roadstead.queueing.jobs.spelling import read_positive

WORKERS_ANNOTATION = "roadstead.dev/workers"
"""On a leader, a digest of its workers' UIDs. It shows that one was replaced, even while the operator was down."""


class _Partitioned(Model):
    partition: int = 0


class _Strategy(Model):
    rolling_update: _Partitioned = _Partitioned()


class _SetSpec(Model):
    replicas: int = 1
    template: Json = {}
    update_strategy: _Strategy = _Strategy()


class _SetStatus(Model):
    observed_generation: int = 0
    replicas: int = 0
    current_revision: str = ""
    update_revision: str = ""


class MemberSet(Object):
    """The StatefulSet of all leaders, or of one group's workers."""

    spec: _SetSpec = msgspec.field(default_factory=_SetSpec)
    status: _SetStatus = msgspec.field(default_factory=_SetStatus)

    @property
    def partition(self) -> int:
        return self.spec.update_strategy.rolling_update.partition

    @property
    def heeded(self) -> bool:
        """Whether Kubernetes has taken in its latest spec."""
        return self.status.observed_generation >= self.metadata.generation


MEMBER_SETS = Resource("apps", "v1", "StatefulSet", "statefulsets", MemberSet).where(labels=names.NAME)
MEMBERS = REPORTED_PODS.where(labels=names.NAME)


class Position(NamedTuple):
    lws: str
    group: int
    worker: int
    """0 for the leader."""

    @property
    def leader(self) -> str:
        return f"{self.lws}-{self.group}"


def position_of(pod: Object) -> Position | None:
    """Told by its name and its owner's, which it has from the first. None for a mere copy of a member."""
    lws, owner = pod.metadata.labels.get(names.NAME), pod.metadata.controller
    maker, _, ordinal = pod.metadata.name.rpartition("-")
    if not (lws and owner and (owner.kind, owner.name) == ("StatefulSet", maker) and ordinal.isdecimal()):
        return None
    if maker == lws:
        return Position(lws, int(ordinal), 0)
    stem, _, group = maker.rpartition("-")
    return Position(lws, int(group), int(ordinal)) if stem == lws and group.isdecimal() else None


def size_of(pod: Object) -> int:
    """That of its group."""
    return read_positive(pod.metadata.annotations.get(names.SIZE, "")) or 1


@dataclass
class Group:
    index: int
    leader: ReportedPod
    worker_set: MemberSet | None = None
    workers: list[ReportedPod] = field(default_factory=list)
    leftovers: list[ReportedPod] = field(default_factory=list)
    """The workers of an earlier leader."""

    @property
    def pods(self) -> list[ReportedPod]:
        return [self.leader, *self.workers]

    @property
    def whole(self) -> bool:
        return len(self.pods) >= size_of(self.leader)

    @property
    def ready(self) -> bool:
        return self.whole and all(each.ready for each in self.pods)

    @property
    def roll_call(self) -> str:
        uids = sorted(each.metadata.uid for each in self.workers)
        return hashlib.sha256(" ".join(uids).encode()).hexdigest()[:16]


def sort_into_groups(leaders: MemberSet, sets: Iterable[MemberSet], pods: Iterable[ReportedPod]) -> dict[int, Group]:
    """By index, for those that have a leader."""
    placed = [(position, pod) for pod in pods if (position := position_of(pod))]
    groups = {at.group: Group(at.group, pod) for at, pod in placed if not at.worker and controls(leaders, pod)}
    by_owner = {owner.uid: each for each in sets if (owner := each.metadata.controller)}
    for group in groups.values():
        group.worker_set = by_owner.get(group.leader.metadata.uid)
    for at, pod in placed:
        if at.worker and (found := groups.get(at.group)):
            own = found.worker_set and controls(found.worker_set, pod)
            (found.workers if own else found.leftovers).append(pod)
    return groups
