"""MultiKueueCluster and MultiKueueConfig: the worker clusters that a manager sends jobs to."""

from typing import Annotated, Literal

from msgspec import field

from roadstead.api.constraints import Rule, Size
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.meta import Conditions, Object, Resource, find_condition
from roadstead.api.model import Model

SECRET_KEY = "kubeconfig"
MAX_CLUSTERS = 20
OUT_OF_REACH = "is out of reach"
"""In the message of a check that stays Ready while its worker may yet come back."""


class KubeconfigSource(Model):
    location: Annotated[str, Size(1, 256)]
    """The name of a Secret in the operator's namespace, whose key `kubeconfig` has it; or a path in its pod."""
    location_type: Literal["Secret", "Path"] = "Secret"
    """Which of the two."""


class ProfileReference(Model):
    name: Annotated[str, Size(1, 256)]
    """The ClusterProfile."""


class ClusterSource(Model):
    kube_config: KubeconfigSource | None = None
    """Where the worker's kubeconfig is. It may name no program and no file."""
    cluster_profile_ref: ProfileReference | None = None
    """Not supported."""

    CONSTRAINTS = (
        Rule("has(self.kubeConfig) != has(self.clusterProfileRef)", "needs either kubeConfig or clusterProfileRef"),
    )


class MultiKueueClusterSpec(Model):
    cluster_source: ClusterSource
    """How to reach it."""


class MultiKueueClusterStatus(Model):
    conditions: Annotated[Conditions, Size(max=16)] = ()
    """Active says whether it is connected, and if not, why."""


class MultiKueueCluster(Object):
    """A worker cluster."""

    spec: MultiKueueClusterSpec | None = None
    """Where it is."""
    status: MultiKueueClusterStatus = field(default_factory=MultiKueueClusterStatus)
    """Whether it answers."""

    @property
    def active(self) -> bool:
        condition = find_condition(self.status.conditions, "Active")
        return condition is not None and condition.holds


class MultiKueueConfigSpec(Model):
    clusters: Annotated[
        tuple[Annotated[str, Size(max=256)], ...],
        Size(1, MAX_CLUSTERS),
        Rule("self.all(name, self.exists_one(other, other == name))", "must be unique"),
    ]
    """The names of MultiKueueClusters, with the most preferred first."""
    quota_management: Literal["Manual", "Automated"] | None = None
    """Has no effect: the manager's quota is always what its ClusterQueues say."""


class MultiKueueConfig(Object):
    """The parameters of an AdmissionCheck whose controller is kueue.x-k8s.io/multikueue."""

    spec: MultiKueueConfigSpec | None = None
    """The workers to choose from."""

    @property
    def clusters(self) -> tuple[str, ...]:
        return self.spec.clusters if self.spec else ()


WORKER_CLUSTERS = Resource(
    GROUP, VERSION, "MultiKueueCluster", "multikueueclusters", MultiKueueCluster, namespaced=False
)
WORKER_CONFIGS = Resource(GROUP, VERSION, "MultiKueueConfig", "multikueueconfigs", MultiKueueConfig, namespaced=False)
