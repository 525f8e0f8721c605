"""What a kind must say about itself if it cannot be suspended, and so has its pods queued. All of it is pure."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, NamedTuple

import msgspec

from roadstead.api.kueue.names import PARENT_ANNOTATION
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError, Object, ObjectT, Resource
from roadstead.queueing.jobs.passage import Passage
from roadstead.queueing.jobs.templates import annotations_of
from roadstead.queueing.pods.pod import QueuedPod


class Place(NamedTuple):
    """Where a pod stands in its parent's scheme."""

    group: str
    role: str
    """The name of its pod set."""
    rank: int
    """From 0, over the whole group. A pod whose rank is beyond the admitted size stays gated."""
    size: int = 0
    """That of the group, if it can be told."""
    first: int | None = None
    """The lowest rank in its pod set, for a kind in which that is not always 0."""


class PodParent(ABC, Generic[ObjectT]):
    name: str
    """As in the configuration's `integrations.frameworks`, and in its pods' `pod-suspending-parent` annotation."""
    resource: Resource[ObjectT]
    checked_when = ""
    """CEL for the updates that `validate` must see, beyond those of its templates and terms."""
    template_paths: tuple[str, ...] = ("spec.template",)
    """Fields that hold all its templates."""
    grouped = False
    """Whether it has `groups`, `pod_sets` and `place`. If not, its pods queue one by one."""
    regroups = False
    """Whether it replaces all of a group's pods to change what they ask for. The group is then queued again."""
    passage: Passage | None = None
    """Without one, it cannot be sent to another cluster. With one, it needs `first_group`."""
    stays_idle_abroad = False
    """Whether its controller heeds the passage's mark. If not, it makes pods here too, which stay at their gate."""

    @abstractmethod
    def templates(self, parent: ObjectT) -> Mapping[str, msgspec.Raw]:
        """By path."""

    @abstractmethod
    def running(self, parent: ObjectT) -> bool:
        """While it is, its queue cannot change."""

    @abstractmethod
    def owner_of(self, pod: Object) -> str | None:
        """The name of the object of this kind that the pod was made for."""

    def groups(self, parent: ObjectT) -> Sequence[str]:
        """The name of each Workload that it needs now.

        These are serving groups with fast admission. One that is no longer named ends once its pods are gone.
        """
        return ()

    def first_group(self, parent: Object) -> str:
        """The first of `groups`, from the metadata alone."""
        raise NotImplementedError

    def pod_sets(self, parent: ObjectT, pods: Sequence[Object], stored: tuple[PodSet, ...]) -> tuple[PodSet, ...]:
        """What a group with these live pods needs, whose Workload has `stored`. Without any pods, it is put on hold."""
        return ()

    def current(self, parent: ObjectT, pods: Sequence[QueuedPod]) -> Callable[[Object], bool]:
        """Tells which of a group's live pods `pod_sets` speaks of. The others stay gated."""
        return lambda _: True

    def place(self, pod: Object, parent: ObjectT | None) -> Place | None:
        """`parent` is None if the pod has outrun the news of it. Raises `ValueError` to have the pod made again."""
        return None

    def follow(self, wake: Callable[[str], None]) -> None:
        """For a kind whose pod sets depend on other objects: call `wake` with each parent's key when those change."""

    def defers(self, parent: ObjectT) -> bool:
        """Whether it is a part of something else, which sees to the queueing of its pods."""
        return False

    def validate(self, parent: ObjectT, old: ObjectT | None) -> Iterable[FieldError]:
        """What is wrong with a queued one beyond what all kinds are checked for. `old` is None on creation."""
        return ()

    def marked_by(self, parent: ObjectT) -> set[str]:
        """The kinds that its templates name as their pods' parent."""
        return set(filter(None, (annotations_of(t).get(PARENT_ANNOTATION) for t in self.templates(parent).values())))
