"""The pods of one PyTorchJob, and what their state means for the job."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from roadstead.api.pods import ReportedPod
from roadstead.api.pytorch import CONTAINER, MASTER, WORKER, PyTorchJob

REPLACEMENTS_ANNOTATION = "roadstead.dev/replacements"
"""How often failed pods have been replaced, and then the UIDs of the latest of them. Kept only with a backoffLimit."""
SIGNALLED = 128


class End(NamedTuple):
    type: str
    message: str


class Crew:
    def __init__(self, job: PyTorchJob, pods: Iterable[ReportedPod]) -> None:
        self._job = job
        self.everyone = list(pods)
        self.members: dict[str, dict[int, ReportedPod]] = {role: {} for role in job.roles}
        """By type and index. A pod that is being deleted is none: it ends as Failed, whatever its program did."""
        self.surplus: list[ReportedPod] = []
        for pod in self.everyone:
            place = place_of(job, pod.metadata.name)
            if place is None:
                self.surplus.append(pod)
            elif not pod.deleting:
                self.members[place[0]][place[1]] = pod

    def in_phase(self, role: str, phase: str) -> list[ReportedPod]:
        return [pod for _, pod in sorted(self.members[role].items()) if pod.status.phase == phase]

    def failed(self, *, replaceable: bool) -> Iterator[ReportedPod]:
        for role, spec in self._job.roles.items():
            for pod in self.in_phase(role, "Failed"):
                signalled = (_exit_code(pod) or SIGNALLED) >= SIGNALLED  # Without a code, its node refused or lost it.
                if replaceable == (signalled if spec.restarts == "ExitCode" else spec.restarts != "Never"):
                    yield pod

    @property
    def running(self) -> bool:
        return any(self.in_phase(role, "Running") for role in list(self.members)[:1])

    @property
    def end(self) -> End | None:
        job = self._job
        if MASTER in job.roles and self.in_phase(MASTER, "Succeeded"):
            return End("Succeeded", "Its master has succeeded")
        done = len(self.in_phase(WORKER, "Succeeded")) if list(job.roles) == [WORKER] else 0
        if done and (job.spec.elastic_policy or done == job.roles[WORKER].count):
            return End("Succeeded", f"{done} of its {job.roles[WORKER].count} workers succeeded")
        if pod := next(self.failed(replaceable=False), None):
            code = _exit_code(pod)
            cause = f" with exit code {code}" if code else f": {pod.status.message}" if pod.status.message else ""
            return End("Failed", f"Pod {pod.metadata.name} failed{cause}")
        return None

    @property
    def out_of_retries(self) -> bool:
        if (limit := self._job.spec.run_policy.backoff_limit) is None:
            return False
        restarts = sum(pod.restarts for pods in self.members.values() for pod in pods.values() if not pod.finished)
        return restarts >= max(limit, 1) or (bool(self.uncounted) and self.replacements >= limit)

    @property
    def replacements(self) -> int:
        count = self._job.metadata.annotations.get(REPLACEMENTS_ANNOTATION, "").partition(" ")[0]
        return int(count) if count.isascii() and count.isdecimal() and len(count) < 10 else 0

    @property
    def uncounted(self) -> list[ReportedPod]:
        """Failed pods whose replacement has yet to be put on record."""
        counted = self._job.metadata.annotations.get(REPLACEMENTS_ANNOTATION, "").split()
        return [pod for pod in self.failed(replaceable=True) if mark_of(pod) not in counted]


def _exit_code(pod: ReportedPod) -> int | None:
    codes = pod.failures
    return codes.get(CONTAINER) or next(iter(codes.values()), None)


def mark_of(pod: ReportedPod) -> str:
    return pod.metadata.uid[:8]


def place_of(job: PyTorchJob, name: str) -> tuple[str, int] | None:
    """The type and index of the replica that a pod or a Service of this name is for, if the job has that replica."""
    index = name.rpartition("-")[2]
    for role, spec in job.roles.items() if index.isdecimal() else ():
        if name == job.replica_name(role, int(index)) and int(index) < spec.count:
            return role, int(index)
    return None
