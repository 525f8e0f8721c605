"""The one sort of Workload that Kueue makes and Roadstead would not: a RayService's, where ours are its clusters'."""

from roadstead.api.kueue.names import JOB_UID_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.api.ray.service import RAY_SERVICES
from roadstead.kube.client import Client
from roadstead.migration.requests import discard
from roadstead.queueing.jobs.blueprint import FOR_OWNER_ANNOTATION, PART_ANNOTATION


async def adopt_ray_services(client: Client) -> None:
    """One that runs goes on running on its Workload. One that waits is queued again, through its cluster."""
    for workload in await client.objects(WORKLOADS):
        owner, metadata = workload.metadata.controller, workload.metadata
        if not owner or owner.kind != RAY_SERVICES.kind or PART_ANNOTATION in metadata.annotations:
            continue
        if workload.quota and (cluster := await _cluster_of(client, workload, owner.name)):
            await client.patch(RAY_CLUSTERS, cluster, {"metadata": {"annotations": {FOR_OWNER_ANNOTATION: "true"}}})
            part = {PART_ANNOTATION: f"{RAY_CLUSTERS.kind}/{cluster.metadata.name}"}
            marks = {"labels": {JOB_UID_LABEL: cluster.metadata.uid}, "annotations": part}
            await client.patch(WORKLOADS, workload, {"metadata": marks})
        else:
            await client.patch(WORKLOADS, workload, {"metadata": {"finalizers": None}})
            await discard(client, WORKLOADS, metadata.name, metadata.namespace)


async def _cluster_of(client: Client, workload: Workload, service: str) -> RayCluster | None:
    namespace = workload.metadata.namespace
    if not (found := await client.get(RAY_SERVICES, service, namespace)):
        return None
    name = found.status.active_service_status.ray_cluster_name or found.status.pending_service_status.ray_cluster_name
    return await client.get(RAY_CLUSTERS, name, namespace) if name else None
