"""What a kind of job must say about itself in order to be queued. None of it does I/O: objects in, values out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Generic, NamedTuple

from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError, ObjectT, Resource
from roadstead.api.model import Json
from roadstead.queueing.jobs.passage import Passage


class Outcome(NamedTuple):
    succeeded: bool
    message: str
    at: datetime | None = None
    """When it ended, for a kind that can end while some of its pods are `terminating`."""


@dataclass(frozen=True)
class JobState:
    suspended: bool
    """Whether it has been told not to run."""
    active: bool
    """Whether it has pods that have not been told to stop."""
    terminating: bool = False
    """Whether it has pods that have been told to stop, and have yet to."""
    unreported: bool = False
    """Whether its controller has yet to report on the last change of `suspended`, so that there may be unseen pods."""
    pods_ready: bool = False
    outcome: Outcome | None = None
    """Set once it has ended for good."""
    remaining: Mapping[str, int] = field(default_factory=dict)
    """For each pod set that is running out of work, the most pods that it will still need at once."""
    growth_steps: Mapping[str, int] = field(default_factory=dict)
    """For each pod set of an elastic job that can use a part of its growth, the pods in the smallest part."""


@dataclass(frozen=True)
class PodSetEdit:
    name: str
    template: Json
    """A merge patch of the template's labels, annotations, node selector, tolerations and scheduling gates."""
    count: int | None = None
    """Given only for a pod set that has a `min_count`, and only if its size must change."""


class Scrutiny(Enum):
    """What of a started job must agree with its Workload, which Kueue may have made before Roadstead took over."""

    TEMPLATES = auto()
    CHARGES = auto()
    """Its templates are derived, and not as by Kueue, so only what they are charged for."""
    NOTHING = auto()
    """Its pod sets cannot be edited."""


class JobKind(ABC, Generic[ObjectT]):
    name: str
    """As in the configuration's `integrations.frameworks`."""
    also_named: tuple[str, ...] = ()
    """The names there of kinds whose pods are queued through this one."""
    resource: Resource[ObjectT]
    elastic = False
    """Whether its pod sets can change size while it runs, so that its jobs may ask to be elastic."""
    scrutiny = Scrutiny.TEMPLATES
    passage: Passage | None = None
    """Without one, its jobs cannot be sent to another cluster."""
    only_abroad = False
    """Whether only those are queued whole. The others are `exempt`, and what they make is queued by itself."""

    @abstractmethod
    def pod_sets(self, job: ObjectT) -> tuple[PodSet, ...]:
        """The pods that the job would run as it stands. Raises `ValueError`, with the cause, if that cannot be told.

        A `topology_request` says only which labels number the pods. The rest is read from the template's annotations.
        """

    @abstractmethod
    def template_path(self, job: ObjectT, pod_set: str) -> str:
        """Where the set's template is in the job, such as `spec.template`, so that an error can name the field."""

    @abstractmethod
    def state(self, job: ObjectT) -> JobState: ...

    @abstractmethod
    def edit(self, job: ObjectT, edits: Sequence[PodSetEdit]) -> Json:
        """The merge patch that makes these edits, to start the job or to undo that."""

    def suspend(self, suspended: bool) -> Json:
        """The merge patch that stops the job, or lets it run."""
        return {"spec": {"suspend": suspended}}

    def defaults(self, job: ObjectT) -> Json:
        """A merge patch that a new job needs in order to be queued."""
        return {}

    def exempt(self, job: ObjectT) -> bool:
        """Whether it runs no pods worth queueing, whatever its labels say."""
        return False

    def priority_class(self, job: ObjectT) -> str:
        """A PriorityClass that the job names for itself, which counts before those of its pods."""
        return ""

    def follow(self, wake: Callable[[str], None]) -> None:
        """For a kind whose pod sets depend on other objects: call `wake` with each job's key when those change."""

    def known(self, job: ObjectT) -> bool:
        """False while those other objects have yet to be seen. Nothing is decided about the job meanwhile."""
        return True

    def unlock(self, job: ObjectT) -> Json | None:
        """A merge patch of the status, if one must land before the templates of a suspended job can be edited."""
        return None

    def validate(self, job: ObjectT, old: ObjectT | None) -> Iterable[FieldError]:
        """What is wrong with a queued job beyond what all kinds are checked for. `old` is None on creation."""
        return ()
