"""apps/v1 Deployments and StatefulSets. The models are partial: never write one back whole."""

import msgspec
from msgspec import field

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model

POD_INDEX_LABEL = "apps.kubernetes.io/pod-index"
TEMPLATE_HASH_LABEL = "pod-template-hash"


class ReplicatedSpec(Model):
    template: msgspec.Raw = msgspec.Raw(b"{}")
    replicas: int = 1

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "template", self.template.copy())  # Let go of the page that it came in.


class ReplicatedStatus(Model):
    ready_replicas: int = 0


class Deployment(Object):
    spec: ReplicatedSpec = field(default_factory=ReplicatedSpec)
    status: ReplicatedStatus = field(default_factory=ReplicatedStatus)


class Ordinals(Model):
    start: int = 0


class StatefulSetSpec(ReplicatedSpec):
    ordinals: Ordinals = field(default_factory=Ordinals)


class StatefulSet(Object):
    spec: StatefulSetSpec = field(default_factory=StatefulSetSpec)
    status: ReplicatedStatus = field(default_factory=ReplicatedStatus)


DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments", Deployment)
STATEFUL_SETS = Resource("apps", "v1", "StatefulSet", "statefulsets", StatefulSet)
