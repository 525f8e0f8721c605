"""The parts of Kubernetes' own kinds that queueing reads. These models are partial: never write one back whole."""

from datetime import datetime

import msgspec

from roadstead.api.constraints import Int64
from roadstead.api.meta import Object, ObjectMeta, Requirement, Resource
from roadstead.api.model import Model, decode
from roadstead.api.quantity import Quantity
from roadstead.api.recent import recent

ResourceList = dict[str, Quantity]


class Taint(Model):
    """A mark on a node that keeps away the pods that do not tolerate it."""

    key: str
    """The taint's name."""
    effect: str
    """NoSchedule, PreferNoSchedule or NoExecute."""
    value: str = ""
    """What a toleration with the operator Equal must match."""
    time_added: datetime | None = None
    """When the taint was put on."""

    @property
    def repels(self) -> bool:
        return self.effect in ("NoSchedule", "NoExecute")

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(Model):
    """Lets a pod onto nodes that have a matching taint."""

    key: str = ""
    """The taint's key. Empty matches every key."""
    operator: str = ""
    """Equal, the default, compares the value; Exists matches any."""
    value: str = ""
    """The taint's value."""
    effect: str = ""
    """The taint's effect. Empty matches every effect."""
    toleration_seconds: Int64 | None = None
    """How long the pod may stay once a NoExecute taint appears. Absent means for ever."""

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        return self.operator == "Exists" or (self.operator in ("", "Equal") and self.value == taint.value)


class NodeSelectorTerm(Model):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()


class NodeSelector(Model):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()


class NodeAffinity(Model):
    required: NodeSelector | None = msgspec.field(default=None, name="requiredDuringSchedulingIgnoredDuringExecution")


class Affinity(Model):
    node_affinity: NodeAffinity | None = None


class ResourceRequirements(Model):
    requests: ResourceList = {}
    limits: ResourceList = {}


class Container(Model):
    name: str = ""
    image: str = ""
    restart_policy: str = ""
    resources: ResourceRequirements = msgspec.field(default_factory=ResourceRequirements)


class SchedulingGate(Model):
    name: str


class PodClaim(Model):
    name: str = ""
    resource_claim_template_name: str = ""


class PodSpec(Model):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: ResourceRequirements | None = None
    resource_claims: tuple[PodClaim, ...] = ()
    overhead: ResourceList = {}
    runtime_class_name: str = ""
    priority_class_name: str = ""
    node_name: str = ""
    node_selector: dict[str, str] = {}
    affinity: Affinity | None = None
    tolerations: tuple[Toleration, ...] = ()
    scheduling_gates: tuple[SchedulingGate, ...] = ()
    restart_policy: str = "Always"
    termination_grace_period_seconds: int = 30

    @property
    def required_node_terms(self) -> tuple[NodeSelectorTerm, ...]:
        required = self.affinity and self.affinity.node_affinity and self.affinity.node_affinity.required
        return required.node_selector_terms if required else ()


class PodTemplate(Model):
    metadata: ObjectMeta = msgspec.field(default_factory=ObjectMeta)
    spec: PodSpec = msgspec.field(default_factory=PodSpec)


def read_template(template: msgspec.Raw) -> PodTemplate:
    """The typed view of a pod template. Models keep templates as raw JSON, so that no field of one is ever lost."""
    return _read_template(bytes(template))


@recent(1024)
def _read_template(template: bytes) -> PodTemplate:
    return decode(template, PodTemplate)


class StatusCondition(Model):
    """The condition of a Pod, Node or Job, in which nearly everything is optional."""

    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_transition_time: datetime | None = None


class LimitRangeItem(Model):
    type: str
    max: ResourceList = {}
    min: ResourceList = {}
    default: ResourceList = {}
    default_request: ResourceList = {}


class LimitRangeSpec(Model):
    limits: tuple[LimitRangeItem, ...] = ()


class LimitRange(Object):
    spec: LimitRangeSpec = msgspec.field(default_factory=LimitRangeSpec)


class Overhead(Model):
    pod_fixed: ResourceList = {}


class RuntimeClass(Object):
    overhead: Overhead = msgspec.field(default_factory=Overhead)


class PriorityClass(Object):
    value: int = 0
    global_default: bool = False


NAMESPACES = Resource("", "v1", "Namespace", "namespaces", Object, namespaced=False)
SERVICES = Resource("", "v1", "Service", "services", Object)
CLAIMS = Resource("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", Object)
LIMIT_RANGES = Resource("", "v1", "LimitRange", "limitranges", LimitRange)
RUNTIME_CLASSES = Resource("node.k8s.io", "v1", "RuntimeClass", "runtimeclasses", RuntimeClass, namespaced=False)
PRIORITY_CLASSES = Resource(
    "scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses", PriorityClass, namespaced=False
)
