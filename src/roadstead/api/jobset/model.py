"""JobSet: Jobs that start, fail, restart and end together."""

from typing import Annotated, Literal

from msgspec import field

from roadstead.api.batch import JobSpec
from roadstead.api.constraints import Count, Format, Required, Size, frozen
from roadstead.api.crd import AGE, Column, CustomKind, Version
from roadstead.api.embedded import BY_NAME, ClaimTemplate, Embedding, JobTemplate, TemplateMetadata
from roadstead.api.jobset import names
from roadstead.api.meta import Conditions, Object, Resource
from roadstead.api.model import Model, decode
from roadstead.api.recent import recent

MAX_JOBS = 10_000
MAX_RESTARTABLE_JOBS = 1024

Action = Literal[
    "FailJobSet", "RestartJobSet", "RestartJobSetAndIgnoreMaxRestarts", "RestartJob", "RestartJobAndIgnoreMaxRestarts"
]


class JobView(Model):
    """What is read from a Job template."""

    metadata: TemplateMetadata = field(default_factory=TemplateMetadata)
    spec: JobSpec = field(default_factory=JobSpec)


@recent(1024)
def _view(template: bytes) -> JobView:
    return decode(template, JobView)


class Dependency(Model):
    name: str
    """A replicated job that is listed earlier."""
    status: Literal["Ready", "Complete"]
    """What all its Jobs must have reached."""


class ReplicatedJob(Embedding):
    """Jobs that are made from one template."""

    name: str
    """A part of the name of each Job, which is `<jobset>-<name>-<index>`."""
    template: JobTemplate
    """Its completionMode defaults to Indexed, and its pods' restartPolicy to OnFailure."""
    group_name: str = "default"
    """The Jobs of one group are numbered together in their labels."""
    replicas: int = 1
    """How many Jobs."""
    depends_on: Annotated[tuple[Dependency, ...], Size(max=5), BY_NAME] = ()
    """What must happen before its Jobs are made."""

    @property
    def view(self) -> JobView:
        """Raises `ValueError`."""
        return _view(bytes(self.template))


class Network(Model):
    enable_dns_hostnames: bool | None = field(default=None, name="enableDNSHostnames")
    """Whether pods can reach each other as `<job>-<pod index>.<subdomain>`. True by default."""
    subdomain: str = ""
    """The name of the headless Service. The JobSet's own by default."""
    publish_not_ready_addresses: bool | None = None
    """Whether a pod's name resolves before it is ready. True by default."""


class SuccessPolicy(Model):
    operator: Literal["All", "Any"]
    """Whether all the target Jobs must complete, or any one."""
    target_replicated_jobs: tuple[str, ...] = ()
    """Empty means all."""


class FailureRule(Model):
    action: Action
    """What to do."""
    name: Annotated[str, Required()] = ""
    """Shown in the status when the rule is followed. It is filled in on admission."""
    on_job_failure_reasons: tuple[str, ...] = ()
    """The reasons of a Job's Failed condition that match. Empty matches all."""
    on_job_failure_message_patterns: tuple[str, ...] = ()
    """RE2 expressions, of which one must be found in that condition's message. Empty matches all."""
    target_replicated_jobs: tuple[str, ...] = ()
    """Empty matches all."""


class FailurePolicy(Model):
    max_restarts: int = 0
    """How many restarts are allowed, apart from those of rules that ignore this."""
    restart_strategy: Literal["Recreate", "BlockingRecreate", "InPlaceRestart"] = "Recreate"
    """BlockingRecreate makes no new Job until all the old ones are gone. InPlaceRestart is not supported."""
    rules: tuple[FailureRule, ...] = ()
    """The first that matches a failed Job is followed. If none does, the JobSet is restarted."""

    @property
    def restarts_single_jobs(self) -> bool:
        return any(rule.action in ("RestartJob", "RestartJobAndIgnoreMaxRestarts") for rule in self.rules)


class StartupPolicy(Model):
    startup_policy_order: Literal["AnyOrder", "InOrder"]
    """With InOrder, each replicated job starts once the one before it is ready."""


class Coordinator(Model):
    """The pod whose address all Jobs and pods get as a label and an annotation."""

    replicated_job: str
    job_index: Annotated[int, Format(None)] = 0
    pod_index: Annotated[int, Format(None)] = 0


class Retention(Model):
    when_deleted: Literal["Delete", "Retain"] = "Delete"
    """What becomes of the claims when the JobSet is deleted."""


class VolumeClaimPolicy(Embedding):
    templates: Annotated[tuple[ClaimTemplate, ...], Size(max=50)] = ()
    """Each gives one claim, `<name>-<jobset>`, and a volume for every pod that mounts `<name>`."""
    retention_policy: Retention | None = None

    @property
    def retained(self) -> bool:
        return self.retention_policy is not None and self.retention_policy.when_deleted == "Retain"


class JobSetSpec(Model):
    replicated_jobs: Annotated[tuple[ReplicatedJob, ...], BY_NAME] = ()
    """Only where their pods go can change, and only while the JobSet is suspended."""
    network: Network | None = None
    success_policy: SuccessPolicy | None = None
    """When the JobSet has completed. By default, when all its Jobs have."""
    failure_policy: FailurePolicy | None = None
    """What to do when a Job fails. Without one, the JobSet fails."""
    startup_policy: StartupPolicy | None = None
    suspend: bool | None = None
    """Whether its Jobs are kept from running."""
    coordinator: Coordinator | None = None
    managed_by: str = ""
    """Another controller that runs this JobSet."""
    ttl_seconds_after_finished: Count | None = None
    """How long after it has ended it is deleted."""
    volume_claim_policies: Annotated[tuple[VolumeClaimPolicy, ...], Size(max=50)] = ()
    """Claims that its pods share."""

    @property
    def in_order(self) -> bool:
        return self.startup_policy is not None and self.startup_policy.startup_policy_order == "InOrder"


class ReplicatedJobStatus(Model):
    """How many Jobs of one replicated job are in each state."""

    name: str
    ready: int
    succeeded: int
    failed: int
    active: int
    suspended: int
    job_restarts: Annotated[tuple[int, ...], Size(max=MAX_RESTARTABLE_JOBS)] = ()
    """How often each Job has been restarted by itself."""
    job_restarts_count_towards_max: Annotated[tuple[int, ...], Size(max=MAX_RESTARTABLE_JOBS)] = ()
    """How many of those restarts count against maxRestarts."""


class JobSetStatus(Model):
    conditions: Conditions = ()
    restarts: int | None = None
    """How often all its Jobs have been restarted."""
    restarts_count_towards_max: int = 0
    """How many of those restarts count against maxRestarts."""
    terminal_state: str = ""
    """Completed or Failed."""
    replicated_jobs_status: Annotated[tuple[ReplicatedJobStatus, ...], BY_NAME] = ()
    current_in_place_restart_attempt: Count | None = None
    """Unused."""
    previous_in_place_restart_attempt: Count | None = None
    """Unused."""

    @property
    def restarts_used(self) -> int:
        """How much of maxRestarts."""
        single = sum(sum(each.job_restarts_count_towards_max) for each in self.replicated_jobs_status)
        return self.restarts_count_towards_max + single


_FROZEN = frozen("network", "successPolicy", "failurePolicy", "startupPolicy", "managedBy", "volumeClaimPolicies")


class JobSet(Object):
    """Jobs that start, fail, restart and end together."""

    spec: Annotated[JobSetSpec, *_FROZEN] = field(default_factory=JobSetSpec)
    status: JobSetStatus = field(default_factory=JobSetStatus)

    @property
    def ours(self) -> bool:
        return self.spec.managed_by in ("", names.CONTROLLER)

    @property
    def subdomain(self) -> str:
        return (self.spec.network and self.spec.network.subdomain) or self.metadata.name

    @property
    def has_host_names(self) -> bool:
        return self.spec.network is None or self.spec.network.enable_dns_hostnames is not False

    @property
    def coordinator_address(self) -> str:
        if (pod := self.spec.coordinator) is None:
            return ""
        return names.host_name(self.metadata.name, self.subdomain, pod.replicated_job, pod.job_index, pod.pod_index)


JOBSETS = Resource("jobset.x-k8s.io", "v1alpha2", "JobSet", "jobsets", JobSet)

_COLUMNS = (
    Column("TerminalState", ".status.terminalState"),
    Column("Restarts", ".status.restarts"),
    Column("Completed", '.status.conditions[?(@.type=="Completed")].status'),
    Column("Suspended", ".spec.suspend"),
    AGE,
)
JOBSET_KIND = CustomKind((Version(JOBSETS, _COLUMNS),))
