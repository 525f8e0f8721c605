"""The next status of a PyTorchJob."""

from datetime import datetime

from roadstead.api.pytorch import JobCondition, PyTorchJob, PyTorchJobStatus, ReplicaStatus
from roadstead.kinds.limits import deadline_after
from roadstead.kinds.pytorch import render
from roadstead.kinds.pytorch.crew import Crew, End
from roadstead.kinds.stopping import STOPPING, STOPPING_MESSAGE, STOPPING_REASON, SUSPENDED

OUT_OF_RETRIES = End("Failed", "It has reached its backoffLimit")
OUT_OF_TIME = End("Failed", "It ran for longer than its activeDeadlineSeconds")


def deadline(job: PyTorchJob, status: PyTorchJobStatus) -> datetime | None:
    seconds = job.spec.run_policy.active_deadline_seconds
    return None if status.end or status.holds(SUSPENDED) else deadline_after(status.start_time, seconds)


def cut_short(status: PyTorchJobStatus) -> bool:
    """Whether it was failed by one of its limits, and so has pods that would run on."""
    return (end := status.end) is not None and End(end.type, end.message) in (OUT_OF_RETRIES, OUT_OF_TIME)


def next_status(job: PyTorchJob, crew: Crew, now: datetime, *, starting: bool) -> PyTorchJobStatus:
    """`starting`: a pod may be about to appear."""
    status = _Status(job.status, now)
    if not job.status.end:
        _advance(job, crew, status, starting)
    unfinished = [pod for pod in crew.everyone if not pod.finished]
    if not (end := status.value.end):
        stopping = bool(status.value.holds(SUSPENDED) or job.deleting) and bool(unfinished or starting)
    elif cut_short(status.value) or job.spec.run_policy.clean_pod_policy in ("Running", "All"):
        stopping = bool(unfinished)
    else:
        stopping = False
    status.stopping(stopping)
    if job.status.end:
        return status.value
    counts = {role: _counts(job, crew, role) for role in job.roles}
    if end:  # These stand from now on, whatever becomes of the pods.
        counts = {role: _settled(each, end.type) for role, each in counts.items()}
    return status.value.replace(replica_statuses=counts)


def _advance(job: PyTorchJob, crew: Crew, status: "_Status", starting: bool) -> None:
    if not status.value.conditions:
        status.set("Created", True, "It is created")
    if status.value.holds(SUSPENDED):
        # Pods that were made before it was suspended have the placement of an earlier admission.
        if job.spec.run_policy.suspend or starting or not all(pod.deleting for pod in crew.everyone):
            return
        status.set(SUSPENDED, False, "It is resumed", "PyTorchJobResumed")
        status.value = status.value.replace(start_time=None)
    if end := crew.end or (OUT_OF_RETRIES if crew.out_of_retries else None):
        status.finish(end)
    elif job.spec.run_policy.suspend:
        status.halt("It is suspended", "PyTorchJobSuspended")
        status.set(SUSPENDED, True, "It is suspended")
    elif status.value.start_time is None:
        status.value = status.value.replace(start_time=status.now)
    elif (limit := deadline(job, status.value)) and status.now >= limit:
        status.finish(OUT_OF_TIME)
    elif pod := next(crew.failed(replaceable=True), None):
        status.drop("Running")
        status.set("Restarting", True, f"Pod {pod.metadata.name} failed, and is replaced")
    elif crew.running:
        status.drop("Restarting")
        status.set("Running", True, "It is running")


def _counts(job: PyTorchJob, crew: Crew, role: str) -> ReplicaStatus:
    active, succeeded, failed = (len(crew.in_phase(role, phase)) for phase in ("Running", "Succeeded", "Failed"))
    selector = ",".join(f"{key}={value}" for key, value in sorted(render.labels(job, role).items()))
    return ReplicaStatus(active=active, succeeded=succeeded, failed=failed, selector=selector)


def _settled(counts: ReplicaStatus, end: str) -> ReplicaStatus:
    return counts.replace(active=0, succeeded=counts.succeeded + counts.active * (end == "Succeeded"))


class _Status:
    """A status in the making. A condition that changes moves to the end, where `kubectl get` finds the state."""

    def __init__(self, stored: PyTorchJobStatus, now: datetime) -> None:
        self.value = stored
        self.now = now.replace(microsecond=0)

    def set(self, type: str, holds: bool, message: str, reason: str = "") -> None:
        old = next((each for each in self.value.conditions if each.type == type), None)
        if old is None or old.status != str(holds):
            self.drop(type)
            new = self._condition(type, holds, reason or f"PyTorchJob{type}", message)
            self.value = self.value.replace(conditions=(*self.value.conditions, new))

    def drop(self, type: str) -> None:
        self.value = self.value.replace(conditions=tuple(each for each in self.value.conditions if each.type != type))

    def halt(self, message: str, reason: str) -> None:
        self.drop("Restarting")
        if self.value.holds("Running"):
            self.set("Running", False, message, reason)

    def finish(self, end: End) -> None:
        self.halt(end.message, f"PyTorchJob{end.type}")
        self.set(end.type, True, end.message)
        self.value = self.value.replace(completion_time=self.now, start_time=self.value.start_time or self.now)

    def stopping(self, holds: bool) -> None:
        if not holds:
            self.drop(STOPPING)
        elif not self.value.holds(STOPPING):
            first = self._condition(STOPPING, True, STOPPING_REASON, STOPPING_MESSAGE)
            self.value = self.value.replace(conditions=(first, *self.value.conditions))

    def _condition(self, type: str, holds: bool, reason: str, message: str) -> JobCondition:
        return JobCondition(
            type=type,
            status=str(holds),
            reason=reason,
            message=message,
            last_update_time=self.now,
            last_transition_time=self.now,
        )
