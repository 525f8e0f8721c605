"""What a Workload is to the scheduler: a request while it waits, a reservation while it holds quota."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from roadstead.api.core import NodeSelectorTerm, Toleration
from roadstead.api.model import Model


class Pool(NamedTuple):
    """One resource in one flavor: the thing that has a quota."""

    flavor: str
    resource: str


Usage: TypeAlias = Mapping[Pool, int]
"""Amounts in the whole units of `roadstead.api.quantity`."""


class Constraints(Model):
    """What a pod demands of its node."""

    node_selector: tuple[tuple[str, str], ...] = ()
    required_terms: tuple[NodeSelectorTerm, ...] = ()
    tolerations: tuple[Toleration, ...] = ()


class PodSetDemand(Model, cache_hash=True):
    name: str
    count: int
    per_pod: tuple[tuple[str, int], ...]
    min_count: int | None = None
    constraints: Constraints = Constraints()


class Standing(Model):
    """What decides a Workload's place among others."""

    key: str
    uid: str
    queue: str
    priority: int
    queued_at: float


class Request(Standing):
    pod_sets: tuple[PodSetDemand, ...]


class Reservation(Standing):
    usage: Usage
    reserved_at: float
    evicted_at: float | None = None
