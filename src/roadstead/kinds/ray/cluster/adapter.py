"""A RayCluster as a queued kind. One that a RayService has made queues like any other."""

from collections.abc import Iterable, Sequence

from roadstead.api.checks import first_fault, newly_wrong
from roadstead.api.kueue.workload import PodSet, is_elastic
from roadstead.api.meta import FieldError, find_condition
from roadstead.api.model import Json
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.api.ray.names import CONTROLLER
from roadstead.api.ray.validation import check_cluster
from roadstead.kinds.ray import demand
from roadstead.kinds.ray.cluster.status import HEAD_READY, SUSPENDED, SUSPENDING, halted
from roadstead.kinds.stopping import holds
from roadstead.queueing.jobs.kind import JobKind, JobState, PodSetEdit
from roadstead.queueing.jobs.passage import Passage


class QueuedRayCluster(JobKind[RayCluster]):
    name = "ray.io/raycluster"
    also_named = ("ray.io/rayservice",)
    resource = RAY_CLUSTERS
    passage = Passage(CONTROLLER)
    elastic = True

    def __init__(self, *, managed: bool = True) -> None:
        self._managed = managed

    def pod_sets(self, job: RayCluster) -> tuple[PodSet, ...]:
        """An autoscaler that was stopped has left a size that may never fit again, so such a cluster starts small."""
        spec = job.spec
        if fault := first_fault(check_cluster(job), demand.check_queueable(job, spec, "spec")):
            raise ValueError(fault)
        stopped = spec.suspend and find_condition(job.status.conditions, SUSPENDING)
        small = spec.worker_group_specs if stopped and spec.enable_in_tree_autoscaling and is_elastic(job) else ()
        return demand.pod_sets(spec, {each.group_name: each.min_replicas * each.hosts for each in small})

    def template_path(self, job: RayCluster, pod_set: str) -> str:
        return demand.template_path(job.spec, "spec", pod_set)

    def state(self, job: RayCluster) -> JobState:
        status, suspend = job.status, job.spec.suspend
        # A service's workers are ready only while they have something to serve.
        serving = job.origin == "RayService" and holds(status.conditions, HEAD_READY)
        ready = status.state == "ready" or bool(
            serving and status.available_worker_replicas >= status.desired_worker_replicas
        )
        ours = self._managed and job.ours
        stopping = ours and not holds(status.conditions, SUSPENDED)
        return JobState(
            suspended=suspend,
            active=not (job.deleting or suspend or halted(status)) if ours else status.state == "ready",
            terminating=stopping,
            pods_ready=ready,
            growth_steps=demand.growth_steps(job.spec),
        )

    def edit(self, job: RayCluster, edits: Sequence[PodSetEdit]) -> Json:
        return {"spec": demand.edit(job.spec, edits)}

    def validate(self, job: RayCluster, old: RayCluster | None) -> Iterable[FieldError]:
        return newly_wrong(lambda each: demand.check_queueable(each, each.spec, "spec"), job, old)
