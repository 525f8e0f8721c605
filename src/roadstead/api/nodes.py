"""Nodes. The models are partial: never write one back whole."""

import msgspec

from roadstead.api.core import ResourceList, StatusCondition, Taint
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model


class NodeSpec(Model):
    taints: tuple[Taint, ...] = ()
    unschedulable: bool = False


class NodeStatus(Model):
    allocatable: ResourceList = {}
    conditions: tuple[StatusCondition, ...] = ()


class Node(Object):
    spec: NodeSpec = msgspec.field(default_factory=NodeSpec)
    status: NodeStatus = msgspec.field(default_factory=NodeStatus)

    @property
    def ready(self) -> bool:
        return any(each.type == "Ready" and each.status == "True" for each in self.status.conditions)


NODES = Resource("", "v1", "Node", "nodes", Node, namespaced=False)
