"""A pod that is queued itself, and what its labels and annotations say about how."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum, auto
from functools import cached_property

import msgspec

from roadstead.api.core import PodSpec
from roadstead.api.kueue.names import (
    ADMISSION_GATE,
    FAST_ADMISSION_ANNOTATION,
    MANAGED,
    PARENT_ANNOTATION,
    POD_GROUP_INDEX_LABEL,
    POD_GROUP_NAME,
    POD_GROUP_SIZE_ANNOTATION,
    RETRIABLE_ANNOTATION,
    ROLE_ANNOTATION,
    SERVING_ANNOTATION,
)
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, decode
from roadstead.api.pods import PodStatus
from roadstead.queueing.jobs.blueprint import workload_name
from roadstead.queueing.jobs.driver import STRAGGLER_MARGIN
from roadstead.queueing.jobs.spelling import read_positive
from roadstead.queueing.jobs.terms import prebuilt_name
from roadstead.queueing.pods.shapes import role_hash
from roadstead.scheduling.accounting import Amounts, pod_requests

TERMINATION_TARGET = "TerminationTarget"


class Stage(Enum):
    GATED = auto()
    RUNNING = auto()
    """Through the admission gate, whether or not it has a node yet."""
    STOPPING = auto()
    SUCCEEDED = auto()
    LOST = auto()
    """It has ended, or is as good as gone, with its work not done."""


class QueuedPod(Object, dict=True, gc=True):
    """Each change to a group has all its pods looked at, so what is costly to tell of one is remembered."""

    whole_spec: msgspec.Raw = msgspec.field(default=msgspec.Raw(b"{}"), name="spec")
    status: PodStatus = msgspec.field(default_factory=PodStatus)

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "whole_spec", self.whole_spec.copy())  # Let go of the page that it came in.

    @cached_property
    def spec(self) -> PodSpec:
        return decode(self.whole_spec, PodSpec)

    def spec_json(self) -> Json:
        return decode(self.whole_spec, Json)

    @cached_property
    def requests(self) -> Amounts:
        """Raises `ValueError` for a pod that the API server would not store."""
        return pod_requests(self.spec)

    # Where it belongs

    @cached_property
    def group(self) -> str:
        return self.metadata.annotations.get(POD_GROUP_NAME) or self.metadata.labels.get(POD_GROUP_NAME, "")

    @cached_property
    def workload_name(self) -> str:
        return self.group or prebuilt_name(self) or workload_name(QUEUED_PODS, self)

    @cached_property
    def role(self) -> str:
        return self.metadata.annotations.get(ROLE_ANNOTATION) or role_hash(self.spec_json())

    @cached_property
    def group_size(self) -> int | None:
        """None if it cannot be read."""
        return read_positive(self.metadata.annotations.get(POD_GROUP_SIZE_ANNOTATION, "")) if self.group else 1

    @property
    def index(self) -> int | None:
        text = self.metadata.labels.get(POD_GROUP_INDEX_LABEL, "")
        return int(text) if text.isascii() and text.isdecimal() else None

    @property
    def parent_kind(self) -> str:
        return self.metadata.annotations.get(PARENT_ANNOTATION, "")

    @property
    def provided_for(self) -> bool:
        """Whether its parent says what its group needs, and decides which pods there are."""
        return bool(self.parent_kind and self.group and prebuilt_name(self))

    @property
    def serving(self) -> bool:
        return bool(self.group) and self.metadata.annotations.get(SERVING_ANNOTATION) == "true"

    @property
    def fast(self) -> bool:
        """Whether it speaks for all of its group, which then need not be there in order to be admitted."""
        return self.metadata.annotations.get(FAST_ADMISSION_ANNOTATION) == "true"

    @property
    def final(self) -> bool:
        """Whether it says that the failed pods of its group will not be replaced."""
        return self.metadata.annotations.get(RETRIABLE_ANNOTATION) == "false"

    # How far it has come

    def has_gate(self, name: str) -> bool:
        return any(each.name == name for each in self.spec.scheduling_gates)

    def says(self, condition: str) -> bool:
        return any(each.type == condition and each.status == "True" for each in self.status.conditions)

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def live(self) -> bool:
        return not (self.finished or self.deleting)

    @cached_property
    def gated(self) -> bool:
        return self.live and self.has_gate(ADMISSION_GATE)

    @property
    def stops_by(self) -> datetime | None:
        """When it ceases to count as terminating. Without a grace period, only finalizers still keep it."""
        meta = self.metadata
        terminating = self.spec.node_name and meta.deletion_grace_period_seconds
        return meta.deletion_timestamp + STRAGGLER_MARGIN if meta.deletion_timestamp and terminating else None

    def stage(self, now: datetime) -> Stage:
        if self.finished:
            return Stage.SUCCEEDED if self.status.phase == "Succeeded" and not self.serving else Stage.LOST
        if self.deleting:
            return Stage.STOPPING if now < (self.stops_by or now) else Stage.LOST
        return Stage.GATED if self.gated else Stage.RUNNING


QUEUED_PODS = Resource("", "v1", "Pod", "pods", QueuedPod).where(labels=f"{MANAGED}=true")


def oldest_first(pods: Iterable[QueuedPod]) -> list[QueuedPod]:
    return sorted(pods, key=lambda each: (each.metadata.creation_timestamp, each.metadata.name))
