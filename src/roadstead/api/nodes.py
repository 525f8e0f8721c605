"""Nodes. The models are partial: never write one back whole."""

import platform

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


class _LabelledNode(Object):
    """No other informer has this model, so this one can stop while nobody needs it."""


def own_architecture() -> str:
    """This machine's, as Kubernetes names it."""
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


NODES = Resource("", "v1", "Node", "nodes", Node, namespaced=False)
NODE_LABELS = Resource("", "v1", "Node", "nodes", _LabelledNode, namespaced=False)
