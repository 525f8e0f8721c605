"""TrainingRuntime and ClusterTrainingRuntime: the blueprints that TrainJobs are made from."""

from typing import Annotated, Literal

from msgspec import field

from roadstead.api.constraints import Default, Distinct, Format, KeyedBy, Rule, Size
from roadstead.api.crd import CustomKind, Version
from roadstead.api.embedded import TemplateMetadata
from roadstead.api.jobset.model import JobSetSpec
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model

GROUP = "trainer.kubeflow.org"
FRAMEWORK_LABEL = "trainer.kubeflow.org/framework"
SUPPORT_LABEL = "trainer.kubeflow.org/support"
VALIDATION_LABEL = "trainer.kubeflow.org/webhook-validation"
STEP_LABEL = "trainer.kubeflow.org/trainjob-ancestor-step"
"""On a Job template: which part of a TrainJob overrides it."""

TRAINER, DATASET, MODEL = "trainer", "dataset-initializer", "model-initializer"
NODE, LAUNCHER = "node", "launcher"
CONTAINER_OF_STEP = {TRAINER: NODE, DATASET: DATASET, MODEL: MODEL}

Processes = Annotated[int, Rule("self >= 1", "must be at least 1")]


class InjectionTarget(Model):
    job_name: Annotated[str, Size(1, 253)]
    container_names: Annotated[tuple[Annotated[str, Size(max=63)], ...], Size(1, 8), Distinct()]


class EnvInjection(Model):
    targets: Annotated[tuple[InjectionTarget, ...], Size(max=16), KeyedBy("jobName")] = ()
    """Further containers that get the PET_ variables."""


class TorchPolicy(Model):
    """Sets the PET_ variables that torchrun reads."""

    env_injection: EnvInjection | None = None


class MpiPolicy(Model):
    """Provides a host file and SSH keys for mpirun."""

    num_proc_per_node: Processes = 1
    """The slots of each host. If it is 1, a node with several GPUs has as many slots."""
    mpi_implementation: Literal["OpenMPI", ""] = "OpenMPI"
    ssh_auth_mount_path: Annotated[str, Size(max=4096)] = "/root/.ssh"
    run_launcher_as_node: Annotated[bool, Default(False)] = False
    """Whether the launcher is one of the hosts."""


class JaxPolicy(Model):
    """Sets the JAX_ variables for jax.distributed."""


class XgboostPolicy(Model):
    """Sets the DMLC_ variables for XGBoost's tracker."""


class FluxPolicy(Model):
    """Not supported: a TrainJob that uses it is refused."""

    num_proc_per_node: Processes = 1


class MlPolicy(Model):
    num_nodes: int | None = None
    """How many pods train, unless the TrainJob says. One by default."""
    torch: TorchPolicy | None = None
    mpi: MpiPolicy | None = None
    jax: JaxPolicy | None = None
    xgboost: XgboostPolicy | None = None
    flux: FluxPolicy | None = None

    CONSTRAINTS = (
        Rule(
            "[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost), has(self.flux)].filter(p, p)"
            ".size() < 2",
            "may have only one of torch, mpi, jax, xgboost and flux",
        ),
    )


class Coscheduling(Model):
    """A PodGroup of scheduling.x-k8s.io."""

    schedule_timeout_seconds: int = 60


class NetworkTopology(Model):
    mode: Literal["hard", "soft"] = "hard"
    highest_tier_allowed: Annotated[int, Format(None)] = 1


class Volcano(Model):
    """A PodGroup of scheduling.volcano.sh."""

    network_topology: NetworkTopology | None = None


class PodGroupPolicy(Model):
    coscheduling: Coscheduling | None = None
    volcano: Volcano | None = None


class JobSetTemplate(Model):
    metadata: TemplateMetadata = field(default_factory=TemplateMetadata)
    spec: JobSetSpec = field(default_factory=JobSetSpec)

    CONSTRAINTS = (Size(min=1),)


class RuntimeSpec(Model):
    ml_policy: MlPolicy | None = None
    """How the pods find each other."""
    pod_group_policy: PodGroupPolicy | None = None
    """For a gang scheduler, which is installed separately."""
    template: JobSetTemplate = field(default_factory=JobSetTemplate)
    """The JobSet that each TrainJob gets."""

    CONSTRAINTS = (Size(min=1),)


class Runtime(Object):
    """A blueprint for TrainJobs."""

    spec: RuntimeSpec = field(default_factory=RuntimeSpec)


RUNTIMES = Resource(GROUP, "v1alpha1", "TrainingRuntime", "trainingruntimes", Runtime)
CLUSTER_RUNTIMES = Resource(GROUP, "v1alpha1", "ClusterTrainingRuntime", "clustertrainingruntimes", Runtime, False)
RUNTIME_KINDS = tuple(CustomKind((Version(each),)) for each in (RUNTIMES, CLUSTER_RUNTIMES))
