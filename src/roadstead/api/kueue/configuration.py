"""Kueue's Configuration file, with every key that Kueue has, and Roadstead's own under `roadstead`."""

from ipaddress import ip_address
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
from msgspec import field

from roadstead.api.address import parse_address
from roadstead.api.appwrapper.settings import AppWrapperSettings, check_settings
from roadstead.api.checks import Errors, check_qualified_name, check_selector, is_dns_label, shown
from roadstead.api.constraints import Count, Int64, Positive, Range
from roadstead.api.core import ResourceList
from roadstead.api.custom_kinds import KindDescription, check_description
from roadstead.api.duration import Duration, parse_duration
from roadstead.api.meta import FieldError, LabelSelector, Requirement
from roadstead.api.model import Model
from roadstead.api.ray.settings import RaySettings, check_ray_settings

API_VERSION = "config.kueue.x-k8s.io/v1beta2"
KIND = "Configuration"

_NAMESPACE_NAME = "kubernetes.io/metadata.name"
_SAMPLING_INTERVAL = "5m"

Port = Annotated[int, Range(1, 65535)]
Mode = Literal["manage", "queue-only", "off"]
Strategy = Literal["LessThanOrEqualToFinalShare", "LessThanInitialShare"]
Framework = Literal[
    "batch/job",
    "deployment",
    "jobset.x-k8s.io/jobset",
    "kubeflow.org/jaxjob",
    "kubeflow.org/mpijob",
    "kubeflow.org/paddlejob",
    "kubeflow.org/pytorchjob",
    "kubeflow.org/tfjob",
    "kubeflow.org/xgboostjob",
    "leaderworkerset.x-k8s.io/leaderworkerset",
    "pod",
    "ray.io/raycluster",
    "ray.io/rayjob",
    "ray.io/rayservice",
    "sparkoperator.k8s.io/sparkapplication",
    "statefulset",
    "trainer.kubeflow.org/trainjob",
    "workload.codeflare.dev/appwrapper",
]


# What is queued, and how.


class Integrations(Model):
    frameworks: tuple[Framework, ...] | None = None
    """The job kinds that are queued. Absent means every kind, and empty means batch/job alone, as in Kueue."""
    external_frameworks: tuple[str, ...] = ()
    label_keys_to_copy: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.frameworks == ():
            msgspec.structs.force_setattr(self, "frameworks", ("batch/job",))


class RequeuingStrategy(Model):
    timestamp: Literal["Eviction", "Creation"] = "Eviction"
    backoff_limit_count: Count | None = None
    backoff_base_seconds: Count = 60
    backoff_max_seconds: Count = 3600


class WaitForPodsReady(Model):
    timeout: Duration = "30m"
    recovery_timeout: Duration | None = None
    """Absent means the same as timeout, and 0s means no limit."""
    block_admission: bool = False
    requeuing_strategy: RequeuingStrategy = field(default_factory=RequeuingStrategy)


class FairSharing(Model):
    preemption_strategies: tuple[Strategy, ...]


class AdmissionFairSharing(Model):
    usage_half_life_time: Duration = "0s"
    usage_sampling_interval: Duration = _SAMPLING_INTERVAL
    resource_weights: dict[str, Annotated[float, Range(min=0)]] = {}

    def __post_init__(self) -> None:
        if not parse_duration(self.usage_sampling_interval):  # As in Kueue, which cannot tell zero from absent.
            msgspec.structs.force_setattr(self, "usage_sampling_interval", _SAMPLING_INTERVAL)


class Transformation(Model):
    input: str
    strategy: Literal["Retain", "Replace"] = "Retain"
    multiply_by: str = ""
    outputs: ResourceList = {}


class CelSelector(Model):
    expression: str


class DeviceSelector(Model):
    cel: CelSelector


class DeviceSource(Model):
    name: str
    driver: str
    device_selector: DeviceSelector


class DeviceClassSource(Model):
    counter: DeviceSource | None = None
    capacity: DeviceSource | None = None


class DeviceClassMapping(Model):
    name: str
    device_class_names: tuple[str, ...]
    sources: tuple[DeviceClassSource, ...] = ()


class Resources(Model):
    quota_check_strategy: Literal["BlockUndeclared", "IgnoreUndeclared"] = "BlockUndeclared"
    exclude_resource_prefixes: tuple[str, ...] = ()
    transformations: tuple[Transformation, ...] = ()
    device_class_mappings: tuple[DeviceClassMapping, ...] = ()


class WorkloadRetention(Model):
    after_finished: Duration | None = None
    after_deactivated_by_kueue: Duration | None = None


class RetentionPolicies(Model):
    workloads: WorkloadRetention = field(default_factory=WorkloadRetention)


# Other clusters.


class ExternalFramework(Model):
    name: str


class EnvVar(Model):
    name: str
    value: str = ""


class ExecConfig(Model):
    api_version: str
    command: str
    interactive_mode: Literal["Never", "IfAvailable", "Always"]
    args: tuple[str, ...] = ()
    env: tuple[EnvVar, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False


class AccessProvider(Model):
    name: str
    exec_config: ExecConfig


class ClusterProfile(Model):
    access_providers: tuple[AccessProvider, ...] = ()
    credentials_providers: tuple[AccessProvider, ...] = ()


ALL_AT_ONCE = "kueue.x-k8s.io/multikueue-dispatcher-all-at-once"
INCREMENTAL = "kueue.x-k8s.io/multikueue-dispatcher-incremental"


class IncrementalDispatcher(Model):
    step_size: Positive = 3


class MultiKueue(Model):
    gc_interval: Duration = "1m"
    origin: str = "multikueue"
    worker_lost_timeout: Duration = "15m"
    dispatcher_name: str = ALL_AT_ONCE
    external_frameworks: tuple[ExternalFramework, ...] = ()
    cluster_profile: ClusterProfile = field(default_factory=ClusterProfile)
    incremental_dispatcher_config: IncrementalDispatcher = field(default_factory=IncrementalDispatcher)


# The operator's own process. Where a server listens if that is left open depends on `--local`.


class Webhook(Model):
    port: Port | None = None
    host: str = ""
    cert_dir: str = "/tmp/k8s-webhook-server/serving-certs"


class CertManagement(Model):
    enable: bool = True
    webhook_service_name: str = "kueue-webhook-service"
    webhook_secret_name: str = "kueue-webhook-server-cert"


class Tls(Model):
    min_version: str = ""
    cipher_suites: tuple[str, ...] = ()
    curve_preferences: tuple[int, ...] = ()


class LeaderElection(Model):
    leader_elect: bool = True
    lease_duration: Duration = "15s"
    renew_deadline: Duration = "10s"
    retry_period: Duration = "2s"
    resource_lock: str = "leases"
    resource_name: str = "c1f6bfd2.kueue.x-k8s.io"
    resource_namespace: str = ""


class CustomLabel(Model):
    name: str
    source_label_key: str = ""
    source_annotation_key: str = ""
    source_kind: Literal["ClusterQueue", "LocalQueue", "Cohort", "Workload"] = "ClusterQueue"
    tracked_values: tuple[str, ...] = ()


class LocalQueueMetrics(Model):
    enable: bool = False
    """False inside a block that does not say, although true when the whole block is absent."""
    local_queue_selector: LabelSelector | None = None


class Metrics(Model):
    bind_address: str = ""
    enable_cluster_queue_resources: bool = False
    custom_labels: tuple[CustomLabel, ...] = ()
    local_queue_metrics: LocalQueueMetrics = field(default_factory=lambda: LocalQueueMetrics(enable=True))


class Health(Model):
    health_probe_bind_address: str = ""
    readiness_endpoint_name: str = "/readyz"
    liveness_endpoint_name: str = "/healthz"


class VisibilityServer(Model):
    bind_address: str = ""
    bind_port: Port | None = None


class Controller(Model):
    group_kind_concurrency: dict[str, int] = {}
    cache_sync_timeout: Int64 | None = None
    """In nanoseconds."""


class ClientConnection(Model):
    qps: float = 300.0
    burst: int = 500


class RoadsteadSettings(Model):
    """Settings that Kueue does not have."""

    kinds: dict[str, Mode] = {}
    """For each family of kinds, whether Roadstead runs it, only queues it, or leaves it alone."""
    custom_kinds: tuple[KindDescription, ...] = ()
    built_in_runtimes: bool = True
    """Whether the operator keeps the ClusterTrainingRuntimes that Kubeflow Trainer ships, such as torch-distributed."""
    app_wrapper: AppWrapperSettings = field(default_factory=AppWrapperSettings)
    ray: RaySettings = field(default_factory=RaySettings)


class Configuration(Model):
    namespace: str = ""
    """The operator's namespace. Empty means its pod's own, or kueue-system outside a pod."""
    manage_jobs_without_queue_name: bool = False
    managed_jobs_namespace_selector: LabelSelector | None = None
    integrations: Integrations = field(default_factory=Integrations)
    wait_for_pods_ready: WaitForPodsReady = field(default_factory=WaitForPodsReady)
    fair_sharing: FairSharing | None = None
    admission_fair_sharing: AdmissionFairSharing | None = None
    resources: Resources = field(default_factory=Resources)
    object_retention_policies: RetentionPolicies = field(default_factory=RetentionPolicies)
    multi_kueue: MultiKueue = field(default_factory=MultiKueue)
    feature_gates: dict[str, bool] = {}
    webhook: Webhook = field(default_factory=Webhook)
    internal_cert_management: CertManagement = field(default_factory=CertManagement)
    tls: Tls = field(default_factory=Tls)
    leader_election: LeaderElection = field(default_factory=LeaderElection)
    metrics: Metrics = field(default_factory=Metrics)
    health: Health = field(default_factory=Health)
    visibility_server: VisibilityServer | None = None
    pprof_bind_address: str = ""
    controller: Controller = field(default_factory=Controller)
    client_connection: ClientConnection = field(default_factory=ClientConnection)
    roadstead: RoadsteadSettings = field(default_factory=RoadsteadSettings)

    def managed_namespaces(self, own_namespace: str) -> LabelSelector:
        """The namespaces whose jobs are queued: those that the file selects, never kube-system or the operator's."""
        others = Requirement(key=_NAMESPACE_NAME, operator="NotIn", values=("kube-system", own_namespace))
        selector = self.managed_jobs_namespace_selector or LabelSelector()
        return selector.replace(match_expressions=(*selector.match_expressions, others))


def check_configuration(configuration: Configuration) -> Errors:
    """What the types cannot say."""
    if configuration.namespace and not is_dns_label(configuration.namespace):
        problem = f"{shown(configuration.namespace)} is not a namespace's name; use lower-case letters, digits and '-'"
        yield FieldError("namespace", problem)
    if selector := configuration.managed_jobs_namespace_selector:
        yield from check_selector(selector, "managedJobsNamespaceSelector")
        # Queueing the cluster's own pods, or the operator's, could keep both from ever starting.
        for namespace in filter(None, ("kube-system", configuration.namespace)):
            if selector.matches({_NAMESPACE_NAME: namespace}):
                problem = f"must not match the namespace {namespace}; exclude it by the label {_NAMESPACE_NAME}"
                yield FieldError("managedJobsNamespaceSelector", problem)
    if not is_dns_label(service := configuration.internal_cert_management.webhook_service_name):
        problem = f"{shown(service)} is not a Service's name; use lower-case letters, digits and '-'"
        yield FieldError("internalCertManagement.webhookServiceName", problem)
    for index, key in enumerate(configuration.integrations.label_keys_to_copy):
        yield from check_qualified_name(key, f"integrations.labelKeysToCopy[{index}]")
    yield from _check_servers(configuration.metrics, configuration.health, configuration.visibility_server)
    yield from check_settings(configuration.roadstead.app_wrapper, "roadstead.appWrapper")
    yield from check_ray_settings(configuration.roadstead.ray, "roadstead.ray")
    for index, described in enumerate(configuration.roadstead.custom_kinds):
        yield from check_description(described, f"roadstead.customKinds[{index}]")
    yield from _check_election(configuration.leader_election)


def _check_election(election: LeaderElection) -> Errors:
    periods = {
        "retryPeriod": election.retry_period,
        "renewDeadline": election.renew_deadline,
        "leaseDuration": election.lease_duration,
    }
    if not parse_duration(election.retry_period):
        yield FieldError("leaderElection.retryPeriod", "must be more than 0")
    for (shorter, least), (longer, text) in pairwise(periods.items()):
        if parse_duration(text) <= parse_duration(least):
            yield FieldError(
                f"leaderElection.{longer}", f"is {text}, but must be longer than {shorter}, which is {least}"
            )


def _check_servers(metrics: Metrics, health: Health, visibility: VisibilityServer | None) -> Errors:
    spelt = {
        "metrics.bindAddress": metrics.bind_address,
        "health.healthProbeBindAddress": health.health_probe_bind_address,
    }
    for path, text in spelt.items():
        try:
            if text not in ("", "0"):
                parse_address(text)
        except ValueError as error:
            yield FieldError(path, f'{shown(text)} is not an address; {error}, or "0" to serve nothing')
    if selector := metrics.local_queue_metrics.local_queue_selector:
        yield from check_selector(selector, "metrics.localQueueMetrics.localQueueSelector")
    if health.readiness_endpoint_name.strip("/") == health.liveness_endpoint_name.strip("/"):
        yield FieldError("health.readinessEndpointName", "must differ from health.livenessEndpointName")
    if visibility and visibility.bind_address:
        try:
            ip_address(visibility.bind_address)
        except ValueError:
            problem = f"{shown(visibility.bind_address)} is not an IP address; the port belongs in bindPort"
            yield FieldError("visibilityServer.bindAddress", problem)
