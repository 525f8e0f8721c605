"""A PyTorchJob as a queued kind: the pod sets master and worker."""

from collections.abc import Iterable
from dataclasses import replace

from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError
from roadstead.api.pytorch import MASTER, PYTORCH_JOBS, WORKER, PyTorchJob
from roadstead.kinds.kubeflow.adapter import QueuedReplicas
from roadstead.kinds.pytorch.validation import SPECS
from roadstead.kinds.stopping import winding_down
from roadstead.queueing.jobs.kind import JobState


class QueuedPyTorchJob(QueuedReplicas[PyTorchJob]):
    elastic = True

    def __init__(self, *, managed: bool = True) -> None:
        super().__init__(PYTORCH_JOBS, "pytorch", (MASTER, WORKER))
        self._managed = managed

    def pod_sets(self, job: PyTorchJob) -> tuple[PodSet, ...]:
        if self._managed and not (job.roles and all(spec.count >= 1 and spec.template for spec in job.roles.values())):
            raise ValueError(f"{SPECS} needs a Master or a Worker, each with a template and at least one replica")
        return super().pod_sets(job)

    def validate(self, job: PyTorchJob, old: PyTorchJob | None) -> Iterable[FieldError]:
        """Where it is managed, its own hook says more."""
        return () if self._managed else super().validate(job, old)

    def state(self, job: PyTorchJob) -> JobState:
        state, status = super().state(job), job.status
        up = {role: each.active + each.succeeded for role, each in status.replica_statuses.items()}
        needed = {role: spec.count for role, spec in job.roles.items()}
        if job.spec.elastic_policy and WORKER in needed:
            needed[WORKER] = min(needed[WORKER], job.worker_range[0])
        stopping = winding_down(status.conditions, state.suspended and not status.end)
        return replace(
            state,
            terminating=self._managed and job.ours and stopping,
            pods_ready=state.pods_ready and all(up.get(role, 0) >= n for role, n in needed.items()),
        )
