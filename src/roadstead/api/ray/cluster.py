"""RayCluster. Its spec is also a part of the other three kinds."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Raw, field

from roadstead.api import embedded
from roadstead.api.constraints import Default, Int64, KeyedBy, Native, Nullable, Required, Rule, frozen
from roadstead.api.crd import Column, CustomKind, Version
from roadstead.api.dialect import Dialect
from roadstead.api.embedded import ABSENT, Embedding, PodTemplate, plain
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.meta import Conditions, Object, Resource
from roadstead.api.model import Model
from roadstead.api.quantity import Quantity
from roadstead.api.ray import names

MAX_INT32 = 2**31 - 1

ManagedBy = Annotated[
    str, Rule(f"self in ['{names.CONTROLLER}', '{MULTIKUEUE}']", f"must be {names.CONTROLLER} or {MULTIKUEUE}")
]
Service = Annotated[Raw, Native("io.k8s.api.core.v1.Service")]

_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})")


class AuthOptions(Model):
    mode: Literal["disabled", "token"] | None = None
    secret_name: str = ""
    """A Secret with the key auth_token. Without one, a token is made up and kept in a Secret named as the cluster."""
    enable_k8s_token_auth: bool = field(default=False, name="enableK8sTokenAuth")
    """Have Ray check Kubernetes' tokens instead."""


class AutoscalerOptions(Embedding):
    """What differs from the usual container of Ray's autoscaler, and how that behaves."""

    version: Literal["v1", "v2"] | None = None
    upscaling_mode: Literal["Default", "Aggressive", "Conservative"] | None = None
    idle_timeout_seconds: int | None = None
    image: str = ""
    image_pull_policy: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: tuple[embedded.EnvVar, ...] = ()
    env_from: tuple[Annotated[Raw, Native("io.k8s.api.core.v1.EnvFromSource")], ...] = ()
    resources: embedded.Resources = ABSENT
    security_context: embedded.ContainerSecurity = ABSENT
    volume_mounts: tuple[embedded.VolumeMount, ...] = ()


class Credential(Embedding):
    value: str = ""
    value_from: Annotated[Raw, Native("io.k8s.api.core.v1.EnvVarSource")] = ABSENT


class EmbeddedStorage(Model):
    access_modes: tuple[str, ...] = ()
    claim_name: str = ""
    deletion_policy: Literal["DeleteWithCluster", "Retain"] | None = None
    size: Quantity | None = None
    storage_class_name: str = ""
    sub_path: str = ""


class FaultTolerance(Model):
    """Keeps the cluster's own state in Redis, so that it outlasts its head."""

    backend: Annotated[Literal["redis", "rocksdb"], Rule("self == oldSelf", "cannot be changed")] | None = None
    """Only redis is supported."""
    redis_address: str = ""
    redis_username: Credential | None = None
    redis_password: Credential | None = None
    external_storage_namespace: str = ""
    """The cluster's UID by default."""
    storage: EmbeddedStorage | None = None
    """Not supported."""


class IngressOptions(Embedding):
    host: str = ""
    path: str = ""
    path_type: Literal["Exact", "Prefix", "ImplementationSpecific"] | None = None
    tls: tuple[Annotated[Raw, Native("io.k8s.api.networking.v1.IngressTLS")], ...] = ()


class NodeGroup(Embedding):
    template: PodTemplate
    """Its first container runs Ray."""
    ray_start_params: dict[str, str] = {}
    """Flags of `ray start`. A shell reads their values."""
    resources: dict[str, str] = {}
    """What Ray takes each node to have, if not what its container has."""
    labels: dict[str, str] = {}
    """For both Ray's nodes and their pods."""


class HeadGroup(NodeGroup):
    service_type: str = ""
    head_service: Service = ABSENT
    enable_ingress: bool = False
    ingress_options: IngressOptions | None = None


class ScaleStrategy(Model):
    workers_to_delete: tuple[str, ...] = ()


class WorkerGroup(NodeGroup):
    group_name: Annotated[str, Required()] = ""
    replicas: Annotated[int, Default(0)] = 0
    min_replicas: Annotated[int, Default(0), Required()] = 0
    max_replicas: Annotated[int, Required()] = MAX_INT32
    num_of_hosts: int = 1
    """The pods of one replica, which come and go together."""
    idle_timeout_seconds: int | None = None
    priority: Annotated[int, Default(0)] = 0
    scale_strategy: ScaleStrategy | None = None
    suspend: bool = False

    @property
    def hosts(self) -> int:
        return max(self.num_of_hosts, 1)

    @property
    def wanted_replicas(self) -> int:
        return 0 if self.suspend else max(min(self.replicas, self.max_replicas), self.min_replicas, 0)

    @property
    def wanted_pods(self) -> int:
        return self.wanted_replicas * self.hosts


class Collector(Embedding):
    image: str = ""
    image_pull_policy: str = ""
    env: tuple[embedded.EnvVar, ...] = ()
    resources: embedded.Resources = ABSENT


class HistoryServerOptions(Model):
    collector_options: Collector | None = None


class TrafficRules(Embedding):
    ingress_rules: tuple[Annotated[Raw, Native("io.k8s.api.networking.v1.NetworkPolicyIngressRule")], ...] = ()
    egress_rules: tuple[Annotated[Raw, Native("io.k8s.api.networking.v1.NetworkPolicyEgressRule")], ...] = ()


class GroupTrafficRules(TrafficRules):
    group_name: Annotated[str, Required()] = ""


class NetworkPolicyOptions(Model):
    mode: Literal["DenyAll", "DenyAllIngress", "DenyAllEgress"] = "DenyAll"
    head: TrafficRules | None = None
    worker: TrafficRules | None = None
    worker_groups: Annotated[tuple[GroupTrafficRules, ...], KeyedBy("groupName")] = ()


class TlsOptions(Model):
    enabled: bool = False


class ClusterUpgrade(Model):
    type: Literal["Recreate", "None"] | None = None
    """With Recreate, a change to a template replaces all pods. Otherwise it reaches only those made later."""


class RayClusterSpec(Model):
    head_group_spec: HeadGroup
    worker_group_specs: tuple[WorkerGroup, ...] = ()
    ray_version: str = ""
    """That of the image. It decides which probes are used."""
    suspend: bool = False
    enable_in_tree_autoscaling: bool = False
    autoscaler_options: AutoscalerOptions | None = None
    auth_options: AuthOptions | None = None
    gcs_fault_tolerance_options: FaultTolerance | None = None
    head_service_annotations: dict[str, str] = {}
    upgrade_strategy: ClusterUpgrade | None = None
    managed_by: ManagedBy = ""
    network_policy: NetworkPolicyOptions | None = None
    """Not supported; see the annotation roadstead.dev/network-policies."""
    tls_options: TlsOptions | None = None
    """Not supported; see the annotation roadstead.dev/mtls."""
    history_server_options: HistoryServerOptions | None = None
    """Not supported."""

    CONSTRAINTS = frozen("managedBy")

    def groups(self) -> Iterator[tuple[str, NodeGroup]]:
        """Each with its path from here."""
        yield "headGroupSpec", self.head_group_spec
        yield from ((f"workerGroupSpecs[{index}]", each) for index, each in enumerate(self.worker_group_specs))

    def at_least(self, major: int, minor: int) -> bool | None:
        """None if its Ray's version is not stated."""
        found = _VERSION.match(self.ray_version)
        return (int(found[1]), int(found[2])) >= (major, minor) if found else None

    @property
    def token_auth(self) -> AuthOptions | None:
        return self.auth_options if self.auth_options and self.auth_options.mode == "token" else None


class HeadInfo(Model):
    pod_name: str = ""
    pod_ip: str = field(default="", name="podIP")
    service_name: str = ""
    service_ip: str = field(default="", name="serviceIP")


class RayClusterStatus(Model):
    state: str = ""
    """It becomes ready or suspended, and says nothing of later health."""
    state_transition_times: dict[str, datetime] = {}
    conditions: Conditions = ()
    reason: str = ""
    head: HeadInfo = field(default_factory=HeadInfo)
    endpoints: dict[str, str] = {}
    desired_worker_replicas: int = 0
    min_worker_replicas: int = 0
    max_worker_replicas: int = 0
    available_worker_replicas: int = 0
    ready_worker_replicas: int = 0
    desired_cpu: Quantity | None = field(default=None, name="desiredCPU")
    desired_memory: Quantity | None = None
    desired_gpu: Quantity | None = field(default=None, name="desiredGPU")
    desired_tpu: Quantity | None = field(default=None, name="desiredTPU")
    observed_generation: Int64 = 0
    last_update_time: Annotated[datetime, Nullable()] | None = None


NO_CLUSTER = RayClusterSpec(head_group_spec=HeadGroup(template=ABSENT))


class RayCluster(Object):
    """A head pod, and groups of workers."""

    spec: RayClusterSpec = field(default_factory=lambda: NO_CLUSTER)
    status: RayClusterStatus = field(default_factory=RayClusterStatus)

    @property
    def ours(self) -> bool:
        return self.spec.managed_by != MULTIKUEUE

    @property
    def origin(self) -> str:
        """The kind that it was made for."""
        return self.metadata.labels.get(names.ORIGIN_KIND, "RayCluster")

    @property
    def head_service_name(self) -> str:
        stated: str = plain(self.spec.head_group_spec.head_service).get("metadata", {}).get("name", "")
        return stated or f"{self.metadata.name}-head-svc"

    @property
    def token_secret(self) -> str:
        """Empty if it has none."""
        auth = self.spec.token_auth
        return (
            auth.secret_name or names.shortened(self.metadata.name) if auth and not auth.enable_k8s_token_auth else ""
        )

    @property
    def uses_redis(self) -> bool:
        return self.spec.gcs_fault_tolerance_options is not None or self.says(names.FAULT_TOLERANT)

    def says(self, annotation: str) -> bool:
        return self.metadata.annotations.get(annotation, "").lower() == "true"


def both_versions(current: Version, dialect: Dialect | None = None, *, columns: bool = False) -> CustomKind:
    """Upstream's v1alpha1 has fewer fields, so that a write through it drops the others. Ours has them all."""
    earlier = current.earlier("v1alpha1", dialect or Dialect())
    return CustomKind((current, earlier if columns else replace(earlier, columns=())), categories=("all",))


RAY_CLUSTERS = Resource(names.GROUP, "v1", "RayCluster", "rayclusters", RayCluster)

AGE = Column("age", ".metadata.creationTimestamp", "date")
_COLUMNS = (
    Column("desired workers", ".status.desiredWorkerReplicas", "integer"),
    Column("available workers", ".status.availableWorkerReplicas", "integer"),
    Column("cpus", ".status.desiredCPU"),
    Column("memory", ".status.desiredMemory"),
    Column("gpus", ".status.desiredGPU"),
    Column("tpus", ".status.desiredTPU", wide=True),
    Column("status", ".status.state"),
    AGE,
    Column("head pod IP", ".status.head.podIP", wide=True),
    Column("head service IP", ".status.head.serviceIP", wide=True),
)
RAY_CLUSTER_KIND = both_versions(Version(RAY_CLUSTERS, _COLUMNS), columns=True)
