"""ResourceFlavor: a sort of node, such as those with one model of GPU."""

from typing import Annotated

from msgspec import field

from roadstead.api.constraints import Atomic, ObjectName, Rule, Size
from roadstead.api.core import Taint, Toleration
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model

_KNOWN_EFFECT = Rule(
    "!has(self.effect) || self.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute']",
    "effect must be NoSchedule, PreferNoSchedule or NoExecute",
    field="effect",
)

# These end up on pods, so what a pod would be refused for is refused here.
PodToleration = Annotated[
    Toleration,
    _KNOWN_EFFECT,
    Rule(
        "!has(self.operator) || self.operator in ['Equal', 'Exists']",
        "operator must be Equal or Exists",
        field="operator",
    ),
    Rule(
        "has(self.key) || self.?operator.orValue('') == 'Exists'",
        "operator must be Exists in a toleration without a key",
        field="operator",
    ),
    Rule(
        "!has(self.value) || self.?operator.orValue('') != 'Exists'",
        "value must be left out when the operator is Exists",
        field="value",
    ),
    Rule(
        "!has(self.tolerationSeconds) || self.?effect.orValue('') == 'NoExecute'",
        "tolerationSeconds needs the effect NoExecute",
        field="tolerationSeconds",
    ),
]


def _frozen_by_topology(name: str) -> Rule:
    return Rule(
        f"!has(oldSelf.topologyName) || (has(self.{name}) ? has(oldSelf.{name}) && self.{name} == oldSelf.{name}"
        f" : !has(oldSelf.{name}))",
        f"{name} cannot change once the flavor has a topology; create another flavor",
        field=name,
    )


class ResourceFlavorSpec(Model):
    node_labels: Annotated[dict[str, str], Size(max=8), Atomic()] = {}
    """The labels of this flavor's nodes. Pods admitted on the flavor get them as a node selector."""
    node_taints: Annotated[tuple[Annotated[Taint, _KNOWN_EFFECT], ...], Size(max=8)] = ()
    """The taints of this flavor's nodes. Only pods that tolerate the NoSchedule and NoExecute ones get the flavor."""
    tolerations: Annotated[tuple[PodToleration, ...], Size(max=8)] = ()
    """Tolerations that are added to the pods admitted on this flavor."""
    topology_name: ObjectName = ""
    """The Topology by which pods are placed on this flavor's nodes."""

    CONSTRAINTS = (
        Rule(
            "!has(self.topologyName) || (has(self.nodeLabels) && size(self.nodeLabels) > 0)",
            "nodeLabels needs at least one label when topologyName is set",
            field="nodeLabels",
        ),
        _frozen_by_topology("topologyName"),
        _frozen_by_topology("nodeLabels"),
        _frozen_by_topology("tolerations"),
    )


class ResourceFlavor(Object):
    """A sort of node, such as spot machines or those with one model of GPU. Quota is given per flavor."""

    spec: ResourceFlavorSpec = field(default_factory=ResourceFlavorSpec)
    """Which nodes these are, and how pods get onto them."""


RESOURCE_FLAVORS = Resource(GROUP, VERSION, "ResourceFlavor", "resourceflavors", ResourceFlavor, namespaced=False)
