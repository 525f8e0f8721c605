"""A RayService that runs in another cluster, as a queued kind. One that runs here is queued through its clusters."""

from collections.abc import Iterable, Sequence

from roadstead.api.checks import Errors, first_fault, newly_wrong
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.service import RAY_SERVICES, RayService
from roadstead.kinds.ray import demand
from roadstead.kinds.ray.cluster.adapter import QueuedRayCluster
from roadstead.kinds.stopping import holds
from roadstead.queueing.jobs.kind import JobKind, JobState, PodSetEdit
from roadstead.queueing.jobs.passage import Passage

_CONFIG = "spec.rayClusterConfig"


class DispatchedRayService(JobKind[RayService]):
    name = QueuedRayCluster.name
    resource = RAY_SERVICES
    passage = Passage(names.CONTROLLER, followed=("spec.serveConfigV2",))
    only_abroad = True

    def exempt(self, job: RayService) -> bool:
        return job.ours

    def pod_sets(self, job: RayService) -> tuple[PodSet, ...]:
        if fault := first_fault(_check(job)):
            raise ValueError(fault)
        return demand.pod_sets(job.spec.ray_cluster_config, {})

    def template_path(self, job: RayService, pod_set: str) -> str:
        return demand.template_path(job.spec.ray_cluster_config, _CONFIG, pod_set)

    def state(self, job: RayService) -> JobState:
        ready = holds(job.status.conditions, "Ready") is not None
        return JobState(suspended=job.spec.ray_cluster_config.suspend, active=ready, pods_ready=ready)

    def edit(self, job: RayService, edits: Sequence[PodSetEdit]) -> Json:
        return {"spec": {"rayClusterConfig": demand.edit(job.spec.ray_cluster_config, edits)}}

    def suspend(self, suspended: bool) -> Json:
        return {"spec": {"rayClusterConfig": {"suspend": suspended}}}

    def validate(self, job: RayService, old: RayService | None) -> Iterable[FieldError]:
        return newly_wrong(_check, job, old)


def _check(service: RayService) -> Errors:
    return demand.check_queueable(service, service.spec.ray_cluster_config, _CONFIG)
