"""A pod, as far as it takes to run one. The models are partial: never write one back whole."""

from datetime import datetime
from typing import Any

from msgspec import field

from roadstead.api import core, pods
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.quantity import Quantity

Port = int | str


class Reference(Model):
    name: str = ""
    key: str = ""
    optional: bool = False


class FieldReference(Model):
    field_path: str


class ResourceReference(Model):
    resource: str
    container_name: str = ""
    divisor: Quantity = "1"


class ValueSource(Model):
    field_ref: FieldReference | None = None
    resource_field_ref: ResourceReference | None = None
    config_map_key_ref: Reference | None = None
    secret_key_ref: Reference | None = None


class Variable(Model):
    name: str
    value: str = ""
    value_from: ValueSource | None = None


class VariableSource(Model):
    prefix: str = ""
    config_map_ref: Reference | None = None
    secret_ref: Reference | None = None


class Item(ValueSource):
    """One file of a volume."""

    path: str = ""
    key: str = ""
    mode: int | None = None


class Files(Model):
    """A ConfigMap, a Secret or the downward API."""

    name: str = ""
    secret_name: str = ""
    items: tuple[Item, ...] = ()
    optional: bool = False
    default_mode: int = 0o644


class Token(Model):
    path: str
    audience: str = ""
    expiration_seconds: int = 3600


class Projection(Model):
    config_map: Files | None = None
    secret: Files | None = None
    downward_api: Files | None = field(default=None, name="downwardAPI")
    service_account_token: Token | None = None


class Projected(Model):
    sources: tuple[Projection, ...] = ()
    default_mode: int = 0o644


class EmptyDir(Model):
    medium: str = ""


class HostPath(Model):
    path: str
    type: str = ""


class ClaimUse(Model):
    claim_name: str
    read_only: bool = False


class Volume(Projection):
    name: str = ""
    projected: Projected | None = None
    empty_dir: EmptyDir | None = None
    host_path: HostPath | None = None
    persistent_volume_claim: ClaimUse | None = None
    ephemeral: dict[str, Any] | None = None


class VolumeMount(Model):
    name: str
    mount_path: str
    read_only: bool = False
    sub_path: str = ""
    sub_path_expr: str = ""


class Exec(Model):
    command: tuple[str, ...] = ()


class Header(Model):
    name: str
    value: str = ""


class Target(Model):
    port: Port
    host: str = ""
    path: str = "/"
    scheme: str = "HTTP"
    http_headers: tuple[Header, ...] = ()


class Sleep(Model):
    seconds: int = 0


class Action(Model):
    exec: Exec | None = None
    http_get: Target | None = None
    tcp_socket: Target | None = None
    grpc: Target | None = None
    sleep: Sleep | None = None


class Probe(Action):
    initial_delay_seconds: int = 0
    timeout_seconds: int = 1
    period_seconds: int = 10
    success_threshold: int = 1
    failure_threshold: int = 3
    termination_grace_period_seconds: int | None = None


class Lifecycle(Model):
    post_start: Action | None = None
    pre_stop: Action | None = None


class ContainerPort(Model):
    container_port: int
    name: str = ""


class Security(Model):
    run_as_user: int | None = None
    run_as_group: int | None = None


class Container(core.Container):
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    working_dir: str = ""
    stdin: bool = False
    stdin_once: bool = False
    tty: bool = False
    env: tuple[Variable, ...] = ()
    env_from: tuple[VariableSource, ...] = ()
    ports: tuple[ContainerPort, ...] = ()
    volume_mounts: tuple[VolumeMount, ...] = ()
    startup_probe: Probe | None = None
    liveness_probe: Probe | None = None
    readiness_probe: Probe | None = None
    lifecycle: Lifecycle = Lifecycle()
    security_context: Security = Security()
    termination_message_path: str = "/dev/termination-log"
    termination_message_policy: str = "File"


class HostAlias(Model):
    ip: str
    hostnames: tuple[str, ...] = ()


class DnsConfig(Model):
    nameservers: tuple[str, ...] = ()
    searches: tuple[str, ...] = ()
    options: tuple[Header, ...] = ()


class ReadinessGate(Model):
    condition_type: str


class PodSpec(core.PodSpec):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    volumes: tuple[Volume, ...] = ()
    service_account_name: str = ""
    enable_service_links: bool = True
    hostname: str = ""
    subdomain: str = ""
    set_hostname_as_fqdn: bool = field(default=False, name="setHostnameAsFQDN")
    host_aliases: tuple[HostAlias, ...] = ()
    dns_policy: str = "ClusterFirst"
    dns_config: DnsConfig = DnsConfig()
    security_context: Security = Security()
    readiness_gates: tuple[ReadinessGate, ...] = ()
    active_deadline_seconds: int | None = None


class Waiting(Model):
    reason: str = ""
    message: str = ""


class Running(Model):
    started_at: datetime | None = None


class Terminated(Model):
    exit_code: int
    reason: str = ""
    message: str = ""
    started_at: datetime | None = None
    finished_at: datetime | None = None
    container_id: str = field(default="", name="containerID")


class State(Model):
    waiting: Waiting | None = None
    running: Running | None = None
    terminated: Terminated | None = None


class ContainerStatus(Model):
    name: str
    image: str = ""
    container_id: str = field(default="", name="containerID")
    state: State = State()
    last_state: State = State()
    restart_count: int = 0
    started: bool | None = None
    ready: bool = False


class PodStatus(pods.PodStatus):
    reason: str = ""
    pod_ip: str = field(default="", name="podIP")
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(pods.Pod):
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = field(default_factory=PodStatus)


class ConfigMap(Object):
    data: dict[str, str] = {}
    binary_data: dict[str, bytes] = {}


class Secret(Object):
    data: dict[str, bytes] = {}


BOUND_PODS = Resource("", "v1", "Pod", "pods", Pod, field_selector="spec.nodeName!=")
CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", ConfigMap)
SECRETS = Resource("", "v1", "Secret", "secrets", Secret)
SERVICE_ACCOUNTS = Resource("", "v1", "ServiceAccount", "serviceaccounts", Object)
