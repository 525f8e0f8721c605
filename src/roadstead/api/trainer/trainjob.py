"""TrainJob: one run of a runtime, with a researcher's own code, data and size."""

from datetime import datetime
from typing import Annotated

from msgspec import field

from roadstead.api import embedded
from roadstead.api.constraints import Count, Default, Int64, KeyedBy, Range, Rule, Size, frozen
from roadstead.api.core import SchedulingGate, Toleration
from roadstead.api.crd import AGE, Column, CustomKind, Version
from roadstead.api.embedded import ABSENT, BY_NAME, Embedding, LocalReference, TemplateMetadata
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.meta import Conditions, Object, Resource, object_key
from roadstead.api.model import Model
from roadstead.api.trainer.runtime import CLUSTER_RUNTIMES, GROUP, RUNTIMES, Processes, Runtime

CONTROLLER = "trainer.kubeflow.org/trainjob-controller"
QUEUE_MANAGER = "kueue.x-k8s.io/manager"
"""The manager of the patch that holds what an admission adds."""
MAX_PATCHES = 16

Name = Annotated[str, Size(1, 253)]
Env = Annotated[tuple[embedded.EnvVar, ...], Size(max=128), BY_NAME]
Words = Annotated[tuple[Annotated[str, Size(max=1048576)], ...], Size(max=128)]


class RuntimeRef(Model):
    name: Name
    api_group: Annotated[str, Size(max=253)] = GROUP
    kind: Annotated[str, Size(max=253)] = CLUSTER_RUNTIMES.kind
    """Or TrainingRuntime, for one in the TrainJob's namespace."""

    @property
    def resource(self) -> Resource[Runtime] | None:
        kinds = {(each.group, each.kind): each for each in (RUNTIMES, CLUSTER_RUNTIMES)}
        return kinds.get((self.api_group, self.kind))

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Source(Embedding):
    """Where an initializer downloads from."""

    storage_uri: Annotated[
        str,
        Size(max=2048),
        Rule("self == '' || self.matches('^[A-Za-z][-+.A-Za-z0-9]*://.')", "must be a URI such as hf://owner/name"),
    ] = ""
    """Given to the initializer as STORAGE_URI."""
    env: Env = ()
    secret_ref: LocalReference | None = None
    """A Secret whose keys become variables."""


class Initializer(Model):
    dataset: Source | None = None
    model: Source | None = None


class Trainer(Embedding):
    """What differs from the runtime's container named node."""

    image: Annotated[str, Size(max=500)] = ""
    command: Words = ()
    args: Words = ()
    env: Env = ()
    """Merged by name."""
    num_nodes: Count | None = None
    num_proc_per_node: Processes | None = None
    resources_per_node: embedded.Resources = ABSENT
    """Merged resource by resource."""


class ContainerPatch(Embedding):
    name: Name
    env: Env = ()
    volume_mounts: Annotated[tuple[embedded.VolumeMount, ...], Size(max=128), BY_NAME] = ()
    security_context: embedded.ContainerSecurity = ABSENT


ContainerPatches = Annotated[tuple[ContainerPatch, ...], Size(max=64), BY_NAME]


class PodSpecPatch(Embedding):
    """Only the first four can change later."""

    node_selector: dict[str, str] = {}
    affinity: embedded.Affinity = ABSENT
    tolerations: Annotated[tuple[Toleration, ...], Size(max=128)] = ()
    """These replace the runtime's."""
    scheduling_gates: Annotated[tuple[SchedulingGate, ...], Size(max=16), BY_NAME] = ()
    service_account_name: Annotated[str, Size(max=253)] = ""
    volumes: Annotated[tuple[embedded.Volume, ...], Size(max=128), BY_NAME] = ()
    init_containers: ContainerPatches = ()
    containers: ContainerPatches = ()
    image_pull_secrets: Annotated[tuple[LocalReference, ...], Size(max=64), BY_NAME] = ()
    security_context: embedded.PodSecurity = ABSENT
    termination_grace_period_seconds: Annotated[Int64, Range(min=0)] | None = None


class PodPatch(Model):
    metadata: TemplateMetadata = field(default_factory=TemplateMetadata)
    spec: PodSpecPatch | None = None


class JobSpecPatch(Model):
    template: PodPatch = field(default_factory=PodPatch)


class JobPatch(Model):
    metadata: TemplateMetadata = field(default_factory=TemplateMetadata)
    spec: JobSpecPatch = field(default_factory=JobSpecPatch)


class ReplicatedJobPatch(Model):
    name: Name
    template: JobPatch = field(default_factory=JobPatch)


class JobSetSpecPatch(Model):
    replicated_jobs: Annotated[tuple[ReplicatedJobPatch, ...], Size(max=100), BY_NAME] = ()


class JobSetPatch(Model):
    metadata: TemplateMetadata = field(default_factory=TemplateMetadata)
    spec: JobSetSpecPatch = field(default_factory=JobSetSpecPatch)


class RuntimeSpecPatch(Model):
    template: JobSetPatch = field(default_factory=JobSetPatch)


class RuntimePatch(Model):
    manager: Name
    """Who keeps this entry, as a path such as example.com/tool."""
    time: datetime | None = None
    """When it last changed. It is set on admission."""
    training_runtime_spec: RuntimeSpecPatch = field(default_factory=RuntimeSpecPatch)

    @property
    def jobs(self) -> tuple[ReplicatedJobPatch, ...]:
        return self.training_runtime_spec.template.spec.replicated_jobs


class TrainJobSpec(Model):
    runtime_ref: RuntimeRef
    """The runtime is copied when the TrainJob is first seen, and later changes to it have no effect."""
    initializer: Initializer | None = None
    trainer: Trainer | None = None
    runtime_patches: Annotated[tuple[RuntimePatch, ...], Size(max=MAX_PATCHES), KeyedBy("manager")] = ()
    """Merged into the runtime's template in order. They can change only while nothing runs."""
    suspend: Annotated[bool, Default(False)] = False
    active_deadline_seconds: Annotated[Int64, Range(min=1)] | None = None
    """How long it may run, from its creation or its latest resumption."""
    managed_by: Annotated[
        str,
        Size(max=253),
        Rule(f"self in ['{CONTROLLER}', '{MULTIKUEUE}']", f"must be {CONTROLLER} or {MULTIKUEUE}"),
    ] = CONTROLLER

    CONSTRAINTS = frozen("runtimeRef", "initializer", "trainer", "activeDeadlineSeconds", "managedBy")


class JobStatus(Model):
    """How many Jobs of one replicated job are in each state."""

    name: Name
    ready: Count
    succeeded: Count
    failed: Count
    active: Count
    suspended: Count


class Metric(Model):
    name: Annotated[str, Size(1, 64)]
    value: Annotated[str, Size(1, 64)]


class Progress(Model):
    """For others to fill in."""

    progress_percentage: Annotated[int, Range(0, 100)] | None = None
    estimated_remaining_seconds: Count | None = None
    metrics: Annotated[tuple[Metric, ...], Size(max=256)] = ()
    last_updated_time: datetime | None = None


class TrainJobStatus(Model):
    conditions: Annotated[Conditions, Size(max=8)] = ()
    jobs_status: Annotated[tuple[JobStatus, ...], Size(max=100), BY_NAME] = ()
    trainer_status: Progress | None = None

    CONSTRAINTS = (Size(min=1),)


class TrainJob(Object):
    """One run of a runtime."""

    spec: TrainJobSpec = field(default_factory=lambda: TrainJobSpec(runtime_ref=RuntimeRef(name="")))
    status: TrainJobStatus = field(default_factory=TrainJobStatus)

    @property
    def ours(self) -> bool:
        return self.spec.managed_by == CONTROLLER

    @property
    def runtime_key(self) -> str:
        ref = self.spec.runtime_ref
        return object_key(self.metadata.namespace if ref.kind == RUNTIMES.kind else "", ref.name)


TRAIN_JOBS = Resource(GROUP, "v1alpha1", "TrainJob", "trainjobs", TrainJob)
TRAIN_JOB_KIND = CustomKind((Version(TRAIN_JOBS, (Column("State", ".status.conditions[-1:].type"), AGE)),))
