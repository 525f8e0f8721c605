"""What a declared kind says about itself. This is public, as `roadstead.plugin`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

from roadstead.queueing.jobs.kind import Outcome


class Pods(NamedTuple):
    """Pods of one job that are all alike."""

    name: str
    """A DNS label, which becomes that of the Workload's pod set."""
    template: str
    """Where the job has their pod template, such as `spec.tasks[0].template`. An admission is written into it."""
    replicas: int = 1


class Adapter(ABC):
    """One namespaced custom kind. Its methods get a job's `metadata`, `spec` and `status`, and must not block."""

    api_version: str
    kind: str
    resource: str
    """Its plural, as in a Role."""
    suspend: str = "spec.suspend"
    """The flag that makes its operator keep it without pods."""
    unlike_versions: tuple[str, ...] = ()
    """Versions of the kind that this adapter cannot read."""

    @abstractmethod
    def pods(self, job: dict[str, Any]) -> Iterable[Pods]:
        """Raise `ValueError`, with the cause, for a job that cannot be queued."""

    @abstractmethod
    def outcome(self, job: dict[str, Any]) -> Outcome | None:
        """None until it has ended for good."""

    def ready(self, job: dict[str, Any]) -> bool:
        """Whether the pods of a job that has been started are all ready."""
        return True

    def active(self, job: dict[str, Any]) -> bool:
        """Whether its status says that it has pods. Those made from its templates are watched in any case."""
        return False
