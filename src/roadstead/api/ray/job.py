"""RayJob and RayCronJob."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import field

from roadstead.api.constraints import Count, Default, Int64, Positive, Rule, Size, frozen
from roadstead.api.crd import Column, CustomKind, Version
from roadstead.api.embedded import ABSENT, Embedding, PodTemplate
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.ray import names
from roadstead.api.ray.cluster import AGE, ManagedBy, RayClusterSpec, RayClusterStatus, both_versions

Policy = Literal["DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone"]


class Mode(StrEnum):
    JOB = "K8sJobMode"
    HTTP = "HTTPMode"
    SIDECAR = "SidecarMode"
    INTERACTIVE = "InteractiveMode"


class Stage(StrEnum):
    INITIALIZING = "Initializing"
    WAITING = "Waiting"
    RUNNING = "Running"
    COMPLETE = "Complete"
    FAILED = "Failed"
    SUSPENDING = "Suspending"
    SUSPENDED = "Suspended"
    RETRYING = "Retrying"
    INVALID = "ValidationFailed"


class DeletionCondition(Model):
    job_status: Literal["SUCCEEDED", "FAILED"] | None = None
    job_deployment_status: Literal["Failed"] | None = None
    ttl_seconds: Annotated[Count, Default(0)] = 0

    CONSTRAINTS = (
        Rule(
            "has(self.jobStatus) != has(self.jobDeploymentStatus)", "needs jobStatus or jobDeploymentStatus, not both"
        ),
    )


class DeletionRule(Model):
    policy: Policy
    condition: DeletionCondition


class DeletionPolicy(Model):
    policy: Policy | None = None


class DeletionStrategy(Model):
    on_success: DeletionPolicy | None = None
    on_failure: DeletionPolicy | None = None
    deletion_rules: Annotated[tuple[DeletionRule, ...], Size(min=1)] = ()
    """Of those that are due, the one that deletes most applies."""

    CONSTRAINTS = (
        Rule(
            "has(self.onSuccess) == has(self.onFailure) && has(self.onSuccess) != has(self.deletionRules)",
            "needs either both onSuccess and onFailure, or deletionRules",
        ),
    )


class SubmitterConfig(Model):
    backoff_limit: int | None = None
    """That of the submitter's Job; 2 by default."""


class RayJobSpec(Embedding):
    entrypoint: str = ""
    """A shell command."""
    entrypoint_num_cpus: float = 0
    entrypoint_num_gpus: float = 0
    entrypoint_resources: str = ""
    """A JSON map of amounts."""
    runtime_env_yaml: str = field(default="", name="runtimeEnvYAML")
    metadata: dict[str, str] = {}
    job_id: str = ""
    ray_cluster_spec: RayClusterSpec | None = None
    cluster_selector: dict[str, str] = {}
    """Its key ray.io/cluster names a cluster to use instead."""
    submission_mode: str = "K8sJobMode"
    """Who submits it to Ray: K8sJobMode, HTTPMode, SidecarMode or InteractiveMode."""
    submitter_pod_template: PodTemplate = ABSENT
    submitter_config: SubmitterConfig | None = None
    backoff_limit: Annotated[int, Default(0)] = 0
    """How often it is tried again, each time on a new cluster."""
    active_deadline_seconds: int | None = None
    pre_running_deadline_seconds: Positive | None = None
    shutdown_after_job_finishes: bool = False
    ttl_seconds_after_finished: Annotated[int, Default(0)] = 0
    deletion_strategy: DeletionStrategy | None = None
    suspend: bool = False
    """It loses its cluster, and starts from the beginning when it is resumed."""
    managed_by: ManagedBy = ""

    CONSTRAINTS = frozen("managedBy")


class RunTimes(Model):
    """As Ray reports them."""

    start_time: datetime | None = None
    end_time: datetime | None = None


class RayJobStatus(Model):
    job_deployment_status: str = ""
    job_status: str = ""
    """As Ray reports it."""
    reason: str = ""
    message: str = ""
    job_id: str = ""
    ray_cluster_name: str = ""
    dashboard_url: str = field(default="", name="dashboardURL")
    start_time: datetime | None = None
    end_time: datetime | None = None
    ray_job_info: RunTimes = field(default_factory=RunTimes)
    succeeded: Annotated[int, Default(0)] = 0
    failed: Annotated[int, Default(0)] = 0
    ray_cluster_status: RayClusterStatus | None = None
    job_status_check_failure_start_time: datetime | None = None
    observed_generation: Int64 = 0

    @property
    def ended(self) -> bool:
        return self.job_deployment_status in (Stage.COMPLETE, Stage.FAILED)

    @property
    def ray_ended(self) -> bool:
        return self.job_status in ("SUCCEEDED", "FAILED", "STOPPED")


class RayJob(Object):
    """One run of a program on a Ray cluster, which is usually made for it."""

    spec: RayJobSpec = field(default_factory=RayJobSpec)
    status: RayJobStatus = field(default_factory=RayJobStatus)

    @property
    def ours(self) -> bool:
        return self.spec.managed_by != MULTIKUEUE


class RayCronJobSpec(Model):
    schedule: str
    """In the five fields of cron, or such as @daily."""
    job_template: RayJobSpec
    time_zone: Annotated[str, Size(min=1)] = ""
    """The operator's by default."""
    suspend: bool = False


class RayCronJobStatus(Model):
    last_schedule_time: datetime | None = None


class RayCronJob(Object):
    """RayJobs on a schedule."""

    spec: RayCronJobSpec = field(default_factory=lambda: RayCronJobSpec(schedule="", job_template=RayJobSpec()))
    status: RayCronJobStatus = field(default_factory=RayCronJobStatus)


RAY_JOBS = Resource(names.GROUP, "v1", "RayJob", "rayjobs", RayJob)
RAY_CRON_JOBS = Resource(names.GROUP, "v1", "RayCronJob", "raycronjobs", RayCronJob)

_JOB_COLUMNS = (
    Column("job status", ".status.jobStatus"),
    Column("deployment status", ".status.jobDeploymentStatus"),
    Column("ray cluster name", ".status.rayClusterName"),
    Column("start time", ".status.startTime"),
    Column("end time", ".status.endTime"),
    AGE,
)
_CRON_COLUMNS = (
    Column("schedule", ".spec.schedule"),
    Column("timezone", ".spec.timeZone"),
    Column("last schedule", ".status.lastScheduleTime", "date"),
    AGE,
    Column("suspend", ".spec.suspend", "boolean"),
)
RAY_JOB_KIND = both_versions(Version(RAY_JOBS, _JOB_COLUMNS))
RAY_CRON_JOB_KIND = CustomKind((Version(RAY_CRON_JOBS, _CRON_COLUMNS),), categories=("all",))
