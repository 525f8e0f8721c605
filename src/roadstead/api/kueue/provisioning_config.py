"""ProvisioningRequestConfig: how an admission check asks a cluster autoscaler for nodes."""

from typing import Annotated, Literal

from msgspec import field

from roadstead.api.constraints import Default, Distinct, KeyedBy, LabelName, ObjectName, Size
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model


class RetryStrategy(Model):
    backoff_limit_count: int = 3
    """How many times a failed request is made again before the Workload is deactivated."""
    backoff_base_seconds: int = 60
    """The wait before the first retry. It doubles with each one."""
    backoff_max_seconds: int = 1800
    """The longest wait."""


class SelectorUpdate(Model):
    key: Annotated[LabelName, Size(1, 317)]
    """The node label to select by."""
    value_from_provisioning_class_detail: Annotated[str, Size(1, 32768)]
    """The key, in the request's status.provisioningClassDetails, that holds the label's value."""


class ProvisioningUpdates(Model):
    node_selector: Annotated[tuple[SelectorUpdate, ...], Size(max=8), KeyedBy("key")] = ()
    """Entries to add to the pods' node selector."""


class ProvisioningRequestConfigSpec(Model):
    provisioning_class_name: Annotated[ObjectName, Size(min=1)]
    """The autoscaler's way of providing the nodes."""
    parameters: Annotated[dict[str, Annotated[str, Size(max=255)]], Size(max=100)] = {}
    """Settings for that class."""
    managed_resources: Annotated[tuple[str, ...], Size(max=100), Distinct()] = ()
    """Nodes are requested only for the pod sets that need one of these resources. Empty means for all."""
    retry_strategy: Annotated[
        RetryStrategy, Default({"backoffBaseSeconds": 60, "backoffLimitCount": 3, "backoffMaxSeconds": 1800})
    ] = field(default_factory=RetryStrategy)
    """What follows a failed request."""
    pod_set_updates: ProvisioningUpdates | None = None
    """What to add to the pods, so that they land on the nodes that were provided."""
    pod_set_merge_policy: Literal["IdenticalPodTemplates", "IdenticalWorkloadSchedulingRequirements"] | None = None
    """Which pod sets are asked for as one: those with equal templates, or those that ask the same of their nodes."""


class ProvisioningRequestConfig(Object):
    """The parameters of an AdmissionCheck whose controller is kueue.x-k8s.io/provisioning-request."""

    spec: ProvisioningRequestConfigSpec | None = None
    """What to ask the autoscaler for."""


PROVISIONING_CONFIGS = Resource(
    GROUP,
    VERSION,
    "ProvisioningRequestConfig",
    "provisioningrequestconfigs",
    ProvisioningRequestConfig,
    namespaced=False,
)
