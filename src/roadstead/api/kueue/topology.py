"""Topology: the hierarchy that nodes stand in, such as blocks of racks of hosts."""

from typing import Annotated

from roadstead.api.constraints import LabelName, Rule, Size
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model

HOSTNAME_LABEL = "kubernetes.io/hostname"


class TopologyLevel(Model):
    node_label: Annotated[LabelName, Size(1, 316)]
    """The label whose value tells which domain of this level a node is in."""


class TopologySpec(Model):
    levels: Annotated[
        tuple[TopologyLevel, ...],
        Size(1, 16),
        Rule("self == oldSelf", "levels cannot change; create another Topology"),
        Rule("self.all(one, self.exists_one(other, other == one))", "each nodeLabel can be in levels only once"),
        Rule(
            f"self[size(self) - 1].nodeLabel == '{HOSTNAME_LABEL}'"
            f" || self.all(level, level.nodeLabel != '{HOSTNAME_LABEL}')",
            f"{HOSTNAME_LABEL} can only be the last of the levels",
        ),
    ]
    """The levels, from the widest to the narrowest."""


class Topology(Object):
    """How nodes are grouped, so that pods which talk much can be placed close together. A ResourceFlavor names it."""

    spec: TopologySpec | None = None
    """The hierarchy."""

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(each.node_label for each in self.spec.levels) if self.spec else ()


TOPOLOGIES = Resource(GROUP, VERSION, "Topology", "topologies", Topology, namespaced=False)
