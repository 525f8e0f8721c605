"""A PyTorchJob as a queued kind: the pod sets master and worker."""

from collections.abc import Sequence

from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.model import Json
from roadstead.api.pytorch import INDEX_LABEL, PYTORCH_JOBS, WORKER, PyTorchJob
from roadstead.kinds.pytorch.validation import SPECS
from roadstead.kinds.stopping import STOPPING, SUSPENDED
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit

_RANKS = TopologyRequest(pod_index_label=INDEX_LABEL)


class QueuedPyTorchJob(JobKind[PyTorchJob]):
    name = "kubeflow.org/pytorchjob"
    resource = PYTORCH_JOBS
    elastic = True

    def pod_sets(self, job: PyTorchJob) -> tuple[PodSet, ...]:
        if not job.roles or any(spec.count < 1 or not spec.template for spec in job.roles.values()):
            raise ValueError(f"{SPECS} needs a Master or a Worker, each with a template and at least one replica")
        return tuple(
            PodSet(name=role.lower(), template=spec.template, count=spec.count, topology_request=_RANKS)
            for role, spec in job.roles.items()
        )

    def template_path(self, job: PyTorchJob, pod_set: str) -> str:
        return f"{SPECS}.{pod_set.capitalize()}.template"

    def state(self, job: PyTorchJob) -> JobState:
        status, end, suspended = job.status, job.status.end, job.spec.run_policy.suspend
        up = {role: each.active + each.succeeded for role, each in status.replica_statuses.items()}
        needed = {role: spec.count for role, spec in job.roles.items()}
        if job.spec.elastic_policy and WORKER in needed:
            needed[WORKER] = min(needed[WORKER], job.worker_range[0])
        unconfirmed = suspended and not (end or status.holds(SUSPENDED))
        return JobState(
            suspended=suspended,
            active=not end and any(each.active for each in status.replica_statuses.values()),
            terminating=job.ours and bool(unconfirmed or status.holds(STOPPING)),
            pods_ready=bool(status.holds("Running")) and all(up.get(role, 0) >= n for role, n in needed.items()),
            outcome=Outcome(end.type == "Succeeded", end.message, end.last_transition_time) if end else None,
        )

    def edit(self, job: PyTorchJob, edits: Sequence[PodSetEdit]) -> Json:
        return {
            "spec": {"pytorchReplicaSpecs": {each.name.capitalize(): {"template": each.template} for each in edits}}
        }

    def suspend(self, suspended: bool) -> Json:
        return {"spec": {"runPolicy": {"suspend": suspended}}}

    def priority_class(self, job: PyTorchJob) -> str:
        policy = job.spec.run_policy.scheduling_policy
        return policy.priority_class if policy else ""
