"""What a Workload is to the scheduler: a request while it waits, a reservation while it holds quota."""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from roadstead.api.core import NodeSelectorTerm, Toleration
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.model import Model


class Pool(NamedTuple):
    """One resource in one flavor: the thing that has a quota."""

    flavor: str
    resource: str


Usage: TypeAlias = Mapping[Pool, int]
"""Amounts in the whole units of `roadstead.api.quantity`."""

Units: TypeAlias = tuple[tuple[str, int], ...]
"""Such amounts for one pod, sorted by resource."""

Site: TypeAlias = tuple[str, ...]
"""A lowest domain of a topology, which is most often one node."""

Footprint: TypeAlias = Mapping[tuple[Site, str], int]
"""How much of each resource a Workload takes at each site."""


class Constraints(Model):
    """What a pod demands of its node."""

    node_selector: tuple[tuple[str, str], ...] = ()
    required_terms: tuple[NodeSelectorTerm, ...] = ()
    tolerations: tuple[Toleration, ...] = ()


class PodSetDemand(Model, cache_hash=True):
    name: str
    count: int
    per_pod: Units
    """What it is charged."""
    on_node: Units = (("pods", 1),)
    """What it takes of a node. That can be more or less."""
    topology: TopologyRequest | None = None
    min_count: int | None = None
    elastic: bool = False
    constraints: Constraints = Constraints()

    @property
    def group(self) -> tuple[str, str]:
        """Equal for the pod sets that must get the same flavor and domain."""
        name = self.topology.pod_set_group_name if self.topology else ""
        return (name, "") if name else ("", self.name)


class Standing(Model):
    """What decides a Workload's place among others."""

    key: str
    uid: str
    queue: str
    priority: int
    queued_at: float
    local_queue: str
    replaces: str
    """The Workload that this one is a larger slice of, if any. While that holds quota, this one pays the rest."""


class Request(Standing):
    pod_sets: tuple[PodSetDemand, ...]
    time_limit: float = math.inf
    """The most seconds that it can hold quota once admitted, with the time that its pods get to stop."""


class Reservation(Standing):
    usage: Usage
    reserved_at: float
    evicted_at: float | None = None
    flavors: Mapping[str, Mapping[str, str]] = {}  # by pod set and resource
    footprint: Footprint = {}
    pods_ready: bool = False
    deadline: float = math.inf
    """When its time limit will have freed its quota."""
