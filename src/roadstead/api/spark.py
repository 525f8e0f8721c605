"""SparkApplication, of Kubeflow's Spark operator, as far as queueing needs it."""

from datetime import datetime

from msgspec import field

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model


class Gpu(Model):
    name: str = ""
    quantity: int = 0


class Role(Model):
    """The driver, or the executors."""

    instances: int = 0
    core_request: str = ""
    core_limit: str = ""
    memory: str = ""
    memory_limit: str = ""
    gpu: Gpu = Gpu()
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    node_selector: dict[str, str] = {}
    tolerations: tuple[Json, ...] = ()
    affinity: Json = {}
    priority_class_name: str = ""
    init_containers: tuple[Json, ...] = ()
    sidecars: tuple[Json, ...] = ()
    volume_mounts: tuple[Json, ...] = ()
    template: Json = {}


class DynamicAllocation(Model):
    enabled: bool = False


class SparkSpec(Model):
    mode: str = ""
    suspend: bool = False
    driver: Role = field(default_factory=Role)
    executor: Role = field(default_factory=Role)
    node_selector: dict[str, str] = {}
    """It cannot be combined with those of the roles."""
    volumes: tuple[Json, ...] = ()
    dynamic_allocation: DynamicAllocation = DynamicAllocation()
    spark_conf: dict[str, str] = {}


class ApplicationState(Model):
    state: str = ""
    error_message: str = ""


class SparkStatus(Model):
    application_state: ApplicationState = ApplicationState()
    executor_state: dict[str, str] = {}
    termination_time: datetime | None = None


class SparkApplication(Object):
    spec: SparkSpec = field(default_factory=SparkSpec)
    status: SparkStatus = field(default_factory=SparkStatus)

    @property
    def roles(self) -> dict[str, Role]:
        return {"driver": self.spec.driver, "executor": self.spec.executor}


SPARK_APPLICATIONS = Resource(
    "sparkoperator.k8s.io", "v1beta2", "SparkApplication", "sparkapplications", SparkApplication
)
