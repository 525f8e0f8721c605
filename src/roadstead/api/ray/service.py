"""RayService."""

from datetime import datetime

from msgspec import field

from roadstead.api.constraints import Count, Int64, frozen
from roadstead.api.crd import Column, Version
from roadstead.api.dialect import Dialect, Recast, nothing, without
from roadstead.api.embedded import ABSENT, Embedding
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.meta import Conditions, Object, Resource
from roadstead.api.model import Model
from roadstead.api.ray import names
from roadstead.api.ray.cluster import NO_CLUSTER, ManagedBy, RayClusterSpec, RayClusterStatus, Service, both_versions


class IncrementalUpgrade(Model):
    gateway_class_name: str
    interval_seconds: int
    step_size_percent: int
    max_surge_percent: int = 100


class ServiceUpgrade(Model):
    type: str = ""
    """NewCluster, the default, or None, with which a change to rayClusterConfig has no effect."""
    cluster_upgrade_options: IncrementalUpgrade | None = None
    """Not supported."""


class RayServiceSpec(Embedding):
    ray_cluster_config: RayClusterSpec
    """A change to it starts a second cluster, which takes over once it serves."""
    serve_config_v2: str = ""
    """Ray Serve's configuration, as YAML. A change to it is made in place."""
    serve_service: Service = ABSENT
    exclude_head_pod_from_serve_svc: bool = False
    upgrade_strategy: ServiceUpgrade | None = None
    ray_cluster_deletion_delay_seconds: Count | None = None
    """How long a replaced cluster has to finish its requests; 60 by default."""
    suspend: bool = False
    managed_by: ManagedBy = ""
    service_unhealthy_second_threshold: int | None = None
    """Unused."""
    deployment_unhealthy_second_threshold: int | None = None
    """Unused."""

    CONSTRAINTS = frozen("managedBy")


class DeploymentReport(Model):
    status: str = ""
    message: str = ""


class ApplicationReport(Model):
    status: str = ""
    message: str = ""
    serve_deployment_statuses: dict[str, DeploymentReport] = {}


class ClusterReport(Model):
    ray_cluster_name: str = ""
    ray_cluster_status: RayClusterStatus | None = None
    application_statuses: dict[str, ApplicationReport] = {}
    target_capacity: int | None = None
    traffic_routed_percent: int | None = None
    last_traffic_migrated_time: datetime | None = None


class RayServiceStatus(Model):
    conditions: Conditions = ()
    service_status: str = ""
    num_serve_endpoints: int = 0
    active_service_status: ClusterReport = field(default_factory=ClusterReport)
    pending_service_status: ClusterReport = field(default_factory=ClusterReport)
    observed_generation: Int64 = 0
    last_update_time: datetime | None = None


class RayService(Object):
    """Ray Serve applications, on a cluster that can be replaced while they answer."""

    spec: RayServiceSpec = field(default_factory=lambda: RayServiceSpec(ray_cluster_config=NO_CLUSTER))
    status: RayServiceStatus = field(default_factory=RayServiceStatus)

    @property
    def ours(self) -> bool:
        return self.spec.managed_by != MULTIKUEUE


class _Dated(Model):
    health_last_update_time: datetime | None = None
    """Unused."""


_REPORTS = (
    f"status.{which}ServiceStatus.applicationStatuses{{}}{below}"
    for which in ("active", "pending")
    for below in ("", ".serveDeploymentStatuses{}")
)
_V1ALPHA1 = Dialect(
    recast=tuple(Recast(path, _Dated, worth_keeping=nothing) for path in _REPORTS), keywords=without("required", "spec")
)

RAY_SERVICES = Resource(names.GROUP, "v1", "RayService", "rayservices", RayService)

_COLUMNS = Column("service status", ".status.serviceStatus"), Column("num serve endpoints", ".status.numServeEndpoints")
RAY_SERVICE_KIND = both_versions(Version(RAY_SERVICES, _COLUMNS), _V1ALPHA1)
