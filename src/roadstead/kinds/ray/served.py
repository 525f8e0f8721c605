"""Ray's parts, put together."""

from typing import Any

from roadstead.api.openapi import TemplateSchema
from roadstead.api.ray.cluster import RAY_CLUSTER_KIND
from roadstead.api.ray.job import RAY_CRON_JOB_KIND, RAY_JOB_KIND
from roadstead.api.ray.service import RAY_SERVICE_KIND
from roadstead.kinds.ray.cluster.adapter import QueuedRayCluster
from roadstead.kinds.ray.cluster.runner import RayClusterRunner
from roadstead.kinds.ray.codeflare.features import Switchboard
from roadstead.kinds.ray.codeflare.runner import CodeFlareRunner
from roadstead.kinds.ray.hooks import ray_hooks
from roadstead.kinds.ray.job.adapter import QueuedRayJob
from roadstead.kinds.ray.job.cron import RayCronJobRunner
from roadstead.kinds.ray.job.runner import RayJobRunner
from roadstead.kinds.ray.parts import Clusters
from roadstead.kinds.ray.service.adapter import DispatchedRayService
from roadstead.kinds.ray.service.runner import RayServiceRunner
from roadstead.kinds.served import Served, Yard
from roadstead.kube.admission import Hook


class ServedRay(Served):
    crds = (RAY_CLUSTER_KIND, RAY_JOB_KIND, RAY_SERVICE_KIND, RAY_CRON_JOB_KIND)

    def __init__(self, yard: Yard) -> None:
        self._client = yard.client
        self._switchboard = Switchboard(yard)
        clusters = Clusters(yard.cache)
        jobs = RayJobRunner(yard, clusters)
        self.queued = [QueuedRayCluster(), QueuedRayJob(jobs.clusters), DispatchedRayService()]
        self.controllers = [
            RayClusterRunner(yard).controller,
            CodeFlareRunner(yard, self._switchboard).controller,
            jobs.controller,
            RayServiceRunner(yard, clusters).controller,
            RayCronJobRunner(yard).controller,
        ]

    def hooks(self, schemas: TemplateSchema) -> list[Hook[Any]]:
        return ray_hooks(schemas, self._client, self._switchboard)
