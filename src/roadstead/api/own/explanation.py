"""Explanation: a question about a job, which the operator answers as the API server admits it. None is ever stored."""

from datetime import datetime

from msgspec import field

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.own.names import GROUP, VERSION


class Question(Model):
    job: str = ""
    """A job of this namespace, as in job/train."""
    manifest: str = ""
    """Or else, as JSON, a job that has not been submitted."""
    schedule: str = ""
    """Or else a ClusterQueue, or * for all, to learn when each of its jobs starts and ends."""


class Blocker(Model):
    job: str = ""
    """Its kind and name. Left out, with its namespace, if the caller may not read it."""
    namespace: str = ""
    """Where it is."""
    cluster_queue: str = ""
    """Where it holds quota or waits."""
    role: str = ""
    """Running, Ahead or Dependency."""
    resources: dict[str, str] = {}
    """What it holds or asks for."""
    estimated_end: datetime | None = None
    """For one that runs, if that is known."""


class Suggestion(Model):
    change: str = ""
    """What to change: Pods, Resource, Queue, Priority, Toleration, NodeSelector, Topology or TimeLimit."""
    message: str = ""
    """The change in words."""
    preempts: int = 0
    """How many jobs would be preempted for it."""


class Answer(Model):
    cause: str = ""
    """One word, such as Quota, Topology, Behind, Budget, AwaitingDependency, NeverFits or Admitted."""
    reason: str = ""
    """The cause in plain words."""
    cluster_queue: str = ""
    """Where it waits."""
    position: int = 0
    """Its place there, from 1."""
    waiting: int = 0
    """How many wait there."""
    blocked_by: tuple[Blocker, ...] = ()
    """The first ten jobs in its way."""
    blockers: int = 0
    """How many there are in all."""
    estimated_start: datetime | None = None
    """If no other job arrives. Left out if it is not known."""
    estimate_basis: tuple[str, ...] = ()
    """Which of TimeLimit, ExpectedRuntime and FinishedJobs the estimate rests on."""
    estimate_note: str = ""
    """What it rests on, or why there is none, in words."""
    suggestions: tuple[Suggestion, ...] = ()
    """Changes, each of which would start it now."""


class Slot(Model):
    """When one Workload runs. A time that is not known is left out."""

    namespace: str = ""
    """Where it is."""
    workload: str = ""
    """Its name."""
    position: int = 0
    """Its place in its ClusterQueue, from 1. Left out if it holds quota."""
    start: datetime | None = None
    """If it waits."""
    end: datetime | None = None
    """When it finishes, or is preempted."""
    preempted: bool = False
    """Which of the two."""


class Schedule(Model):
    slots: tuple[Slot, ...] = ()
    """Of the Workloads that the caller may read, the 500 that end first and the 500 that are first in their queues."""
    cut_short: bool = False
    """Whether the time for the question ran out, so that more starts are unknown than need be."""


class Explanation(Object):
    """Why a job waits and when it starts. Create one with --dry-run=server, and read the answer in the result."""

    spec: Question = field(default_factory=Question)
    """Which job."""
    answer: Answer | None = None
    """Filled in by the operator."""
    schedule: Schedule | None = None
    """Filled in instead, if that was asked for."""


EXPLANATIONS = Resource(GROUP, VERSION, "Explanation", "explanations", Explanation)
