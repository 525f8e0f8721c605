"""PyTorchJob, of the first Kubeflow training operator. Its defaults are not stored, so they are properties here."""

from datetime import datetime
from typing import Annotated

from msgspec import field

from roadstead.api.constraints import Default, Int64, Rule
from roadstead.api.core import ResourceList
from roadstead.api.crd import AGE, Column, CustomKind, Scale, Version
from roadstead.api.embedded import ABSENT, Embedding, Metric, PodTemplate
from roadstead.api.meta import LabelSelector, Object, Resource
from roadstead.api.model import Model

MASTER, WORKER = "Master", "Worker"
CONTAINER = "pytorch"
CONTROLLER = "kubeflow.org/training-operator"
MAX_REPLICAS = 10_000

OPERATOR_LABEL, OPERATOR = "training.kubeflow.org/operator-name", "pytorchjob-controller"
JOB_LABEL = "training.kubeflow.org/job-name"
TYPE_LABEL = "training.kubeflow.org/replica-type"
INDEX_LABEL = "training.kubeflow.org/replica-index"
ROLE_LABEL = "training.kubeflow.org/job-role"


class ReplicaSpec(Embedding):
    replicas: int | None = None
    """One by default."""
    restart_policy: str = ""
    """OnFailure, the default; Always; Never; or ExitCode, which replaces a pod that ends with a code from 128 up."""
    template: PodTemplate = ABSENT
    """It needs a container named pytorch."""

    @property
    def count(self) -> int:
        return 1 if self.replicas is None else self.replicas

    @property
    def restarts(self) -> str:
        return self.restart_policy or "OnFailure"


class RendezvousSetting(Model):
    key: str = ""
    value: str = ""


class ElasticPolicy(Embedding):
    """The settings of torchrun for a job whose workers come and go."""

    min_replicas: int | None = None
    max_replicas: int | None = None
    rdzv_backend: str = ""
    """c10d by default."""
    rdzv_host: str = ""
    """The first worker by default."""
    rdzv_port: int | None = None
    rdzv_id: str = ""
    rdzv_conf: tuple[RendezvousSetting, ...] = ()
    standalone: bool = False
    n_proc_per_node: int | None = None
    """Deprecated: use spec.nprocPerNode."""
    max_restarts: int | None = None
    metrics: tuple[Metric, ...] = ()
    """If there are any, a HorizontalPodAutoscaler sets the number of workers by them."""


class SchedulingPolicy(Model):
    """Only priorityClass is read, for the job's place in its queue."""

    min_available: int | None = None
    queue: Annotated[str, Rule("self == oldSelf", "cannot be changed")] = ""
    min_resources: ResourceList = {}
    priority_class: str = ""
    schedule_timeout_seconds: int | None = None


class RunPolicy(Model):
    clean_pod_policy: str = ""
    """Which pods are deleted when the job ends: None, the default; Running; or All."""
    ttl_seconds_after_finished: int | None = None
    active_deadline_seconds: Int64 | None = None
    """How long it may run, from its start or its latest resumption."""
    backoff_limit: int | None = None
    """How many restarts fail the job."""
    scheduling_policy: SchedulingPolicy | None = None
    suspend: Annotated[bool, Default(False)] = False
    """A suspended job has no pods."""
    managed_by: str = ""


class PyTorchJobSpec(Model):
    pytorch_replica_specs: dict[str, ReplicaSpec]
    """By type: Master and Worker."""
    run_policy: RunPolicy = field(default_factory=RunPolicy)
    elastic_policy: ElasticPolicy | None = None
    nproc_per_node: str = ""
    """A number, or auto, the default; cpu; or gpu."""


class JobCondition(Model):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_update_time: datetime | None = None
    last_transition_time: datetime | None = None


class ReplicaStatus(Model):
    """How many pods of one type are in each phase."""

    active: int = 0
    succeeded: int = 0
    failed: int = 0
    selector: str = ""
    label_selector: LabelSelector | None = None
    """Unused."""


class PyTorchJobStatus(Model):
    conditions: tuple[JobCondition, ...] = ()
    replica_statuses: dict[str, ReplicaStatus] = {}
    start_time: datetime | None = None
    completion_time: datetime | None = None
    last_reconcile_time: datetime | None = None
    """Unused."""

    def holds(self, type: str) -> JobCondition | None:
        return next((each for each in self.conditions if each.type == type and each.status == "True"), None)

    @property
    def end(self) -> JobCondition | None:
        return self.holds("Failed") or self.holds("Succeeded")


class PyTorchJob(Object):
    """Pods that train together with torch.distributed."""

    spec: PyTorchJobSpec = field(default_factory=lambda: PyTorchJobSpec(pytorch_replica_specs={}))
    status: PyTorchJobStatus = field(default_factory=PyTorchJobStatus)

    @property
    def ours(self) -> bool:
        return self.spec.run_policy.managed_by in ("", CONTROLLER)

    @property
    def roles(self) -> dict[str, ReplicaSpec]:
        """The Master first."""
        specs = self.spec.pytorch_replica_specs
        return {role: specs[role] for role in (MASTER, WORKER) if role in specs}

    @property
    def worker_range(self) -> tuple[int, int]:
        """The fewest and the most workers that it can train with."""
        count = workers.count if (workers := self.roles.get(WORKER)) else 0
        elastic = self.spec.elastic_policy or ElasticPolicy()
        bounds = [each for each in (elastic.min_replicas, elastic.max_replicas) if each is not None] or [count]
        return bounds[0], bounds[-1]

    def replica_name(self, role: str, index: int) -> str:
        return f"{self.metadata.name}-{role.lower()}-{index}"


PYTORCH_JOBS = Resource("kubeflow.org", "v1", "PyTorchJob", "pytorchjobs", PyTorchJob)

_WORKERS = Scale(
    ".spec.pytorchReplicaSpecs.Worker.replicas",
    ".status.replicaStatuses.Worker.active",
    ".status.replicaStatuses.Worker.selector",
)
_COLUMNS = Column("State", ".status.conditions[-1:].type"), AGE
PYTORCH_JOB_KIND = CustomKind((Version(PYTORCH_JOBS, _COLUMNS, scale=_WORKERS),))
