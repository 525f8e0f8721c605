"""What a kind must say about itself if it cannot be suspended, and so has its pods queued. All of it is pure."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Generic, NamedTuple

import msgspec

from roadstead.api.kueue.names import PARENT_ANNOTATION
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError, Object, ObjectT, Resource
from roadstead.queueing.jobs.templates import annotations_of


class Place(NamedTuple):
    """Where a pod stands in its parent's scheme."""

    group: str
    role: str
    """The name of its pod set."""
    rank: int
    """From 0, over the whole group. A pod whose rank is beyond the admitted size stays gated."""


class PodParent(ABC, Generic[ObjectT]):
    """Without `groups` and `place`, its pods queue one by one."""

    name: str
    """As in the configuration's `integrations.frameworks`, and in its pods' `pod-suspending-parent` annotation."""
    resource: Resource[ObjectT]
    checked_when = ""
    """CEL for the updates that `validate` must see, beyond those of its templates and terms."""
    template_paths: tuple[str, ...] = ("spec.template",)

    @abstractmethod
    def templates(self, parent: ObjectT) -> Mapping[str, msgspec.Raw]:
        """By path, for those of `template_paths` that it has."""

    @abstractmethod
    def running(self, parent: ObjectT) -> bool:
        """While it is, its queue cannot change."""

    @abstractmethod
    def owner_of(self, pod: Object) -> str | None:
        """The name of the object of this kind that the pod was made for."""

    def groups(self, parent: ObjectT) -> Mapping[str, tuple[PodSet, ...]]:
        """The pod sets of each Workload that it needs now, by name. One without any pods is put on hold.

        These are serving groups with fast admission. One that is no longer named ends once its pods are gone.
        """
        return {}

    def place(self, pod: Object, parent: ObjectT | None) -> Place | None:
        """`parent` is None if the pod has outrun the news of it. Raises `ValueError` to have the pod made again."""
        return None

    def defers(self, parent: ObjectT) -> bool:
        """Whether it is a part of something else, which sees to the queueing of its pods."""
        return False

    def validate(self, parent: ObjectT, old: ObjectT | None) -> Iterable[FieldError]:
        """What is wrong with a queued one beyond what all kinds are checked for. `old` is None on creation."""
        return ()

    def marked_by(self, parent: ObjectT) -> set[str]:
        """The kinds that its templates name as their pods' parent."""
        return set(filter(None, (annotations_of(t).get(PARENT_ANNOTATION) for t in self.templates(parent).values())))
