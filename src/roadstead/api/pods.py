"""Pods. The models are partial: never write one back whole."""

from datetime import datetime

import msgspec

from roadstead.api.core import PodSpec, StatusCondition
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model


class PodStatus(Model):
    phase: str = "Pending"
    message: str = ""
    conditions: tuple[StatusCondition, ...] = ()
    start_time: datetime | None = None
    host_ip: str = msgspec.field(default="", name="hostIP")


class Pod(Object):
    spec: PodSpec = msgspec.field(default_factory=PodSpec)
    status: PodStatus = msgspec.field(default_factory=PodStatus)

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def awaits_removal(self) -> bool:
        """Whether its node must delete it once it has ended.

        That takes the API server two writes. If it dies between them, the pod is left with no grace and no finalizer.
        """
        return self.deleting and bool(self.metadata.deletion_grace_period_seconds or not self.metadata.finalizers)

    def holds(self, type: str) -> bool:
        return any(each.type == type and each.status == "True" for each in self.status.conditions)


class Termination(Model):
    exit_code: int = 0
    finished_at: datetime | None = None
    reason: str = ""
    message: str = ""

    def __str__(self) -> str:
        cause = self.message.strip() or (self.reason if self.reason not in ("Error", "Completed") else "")
        return f"exited with {self.exit_code}{f': {cause[:500]}' if cause else ''}"


class _Waiting(Model):
    reason: str = ""
    message: str = ""


class _ContainerState(Model):
    waiting: _Waiting | None = None
    running: Model | None = None
    terminated: Termination | None = None


class ContainerStatus(Model):
    name: str = ""
    restart_count: int = 0
    state: _ContainerState | None = None
    last_state: _ContainerState | None = None

    @property
    def runs(self) -> bool:
        return bool(self.state and self.state.running is not None)

    @property
    def waits(self) -> bool:
        return not (self.runs or (self.state and self.state.terminated))

    @property
    def has_run(self) -> bool:
        return any(each and (each.running is not None or each.terminated) for each in (self.state, self.last_state))


class PodReport(PodStatus):
    pod_ip: str = msgspec.field(default="", name="podIP")
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()

    @property
    def containers(self) -> tuple[ContainerStatus, ...]:
        return *self.init_container_statuses, *self.container_statuses


class ReportedPod(Pod):
    """With the state of its containers, which only those who run pods need."""

    status: PodReport = msgspec.field(default_factory=PodReport)

    @property
    def ready(self) -> bool:
        """One that is being deleted is not, whatever its condition still says."""
        return self.status.phase == "Running" and self.holds("Ready") and not self.deleting

    @property
    def restarts(self) -> int:
        return sum(each.restart_count for each in self.status.containers)

    @property
    def failures(self) -> dict[str, int]:
        """The exit code of each container that has failed."""
        ended = ((each.name, each.state.terminated) for each in self.status.containers if each.state)
        return {name: end.exit_code for name, end in ended if end and end.exit_code}

    @property
    def waiting(self) -> tuple[str, str] | None:
        """The reason and the message of the first container that waits."""
        states = (each.state.waiting for each in self.status.containers if each.state)
        return next(((each.reason, each.message) for each in states if each), None)

    def end_of(self, container: str) -> Termination | None:
        return next(
            (each.state.terminated for each in self.status.containers if each.name == container and each.state), None
        )


REPORTED_PODS = Resource("", "v1", "Pod", "pods", ReportedPod)
PODS = Resource("", "v1", "Pod", "pods", Pod)
