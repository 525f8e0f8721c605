"""Workload."""

from typing import Annotated, Literal

import msgspec

from roadstead.api.constraints import Default, ObjectName, Positive, Rule, Size
from roadstead.api.dialect import Dialect, Recast, without
from roadstead.api.kueue.layout import Layout, pack, unpack
from roadstead.api.kueue.names import GROUP
from roadstead.api.kueue.placement import TopologyAssignment
from roadstead.api.model import Json, Model, from_json, to_json
from roadstead.api.schema import LIST_KEYS, LIST_TYPE

MAX_DOMAINS = 250_000
"""More are not spelt out: a few bytes of slices can stand for millions."""

_WORKLOAD_CLASS = f"{GROUP}/workloadpriorityclass"
_CLASSES = {
    _WORKLOAD_CLASS: {"group": GROUP, "kind": "WorkloadPriorityClass"},
    "scheduling.k8s.io/priorityclass": {"group": "scheduling.k8s.io", "kind": "PriorityClass"},
}
_SOURCES = {reference["kind"]: source for source, reference in _CLASSES.items()}


class _PriorityClass(Model):
    priority_class_name: ObjectName = ""
    """The class that the priority comes from."""
    priority_class_source: Annotated[
        Literal["kueue.x-k8s.io/workloadpriorityclass", "scheduling.k8s.io/priorityclass", ""], Default("")
    ] = ""
    """Which kind of class that is. Without it, the name has no effect."""


def _as_reference(fields: Json) -> Json:
    name, kind = fields.get("priorityClassName"), _CLASSES.get(fields.get("priorityClassSource", ""))
    return {"priorityClassRef": kind | {"name": name}} if name and kind else {}


def _as_name_and_source(fields: Json) -> Json:
    reference = fields.get("priorityClassRef") or {}
    # The API server fills in defaults in a request, but not in what we convert, and would take that for an edit.
    source = {"priorityClassSource": _SOURCES.get(reference.get("kind", ""), "")}
    return source | {"priorityClassName": name} if (name := reference.get("name")) else source


class _Domain(Model):
    values: Annotated[tuple[str, ...], Size(1, 16)]
    """Its label's value at each of the levels."""
    count: Positive
    """How many pods go there."""


class _Domains(Model):
    domains: tuple[_Domain, ...]
    """The domains, and the number of pods in each."""


def _as_slices(fields: Json) -> Json:
    if "domains" not in fields:
        return fields
    levels = tuple(fields.get("levels") or ())
    # The schema lets a domain have too few values, or too many.
    domains = tuple(
        ((*each.get("values", ()), *[""] * len(levels))[: len(levels)], each.get("count", 1))
        for each in fields["domains"] or ()
    )
    return _levels(fields) | {"slices": to_json(pack(Layout(levels, domains)).slices)}


def _as_domains(fields: Json) -> Json:
    if "slices" not in fields:
        return fields
    try:
        assignment = from_json({"levels": [], **fields}, TopologyAssignment)
    except msgspec.DecodeError:
        return _levels(fields) | {"domains": []}
    domains = (
        unpack(assignment).domains if sum(abs(each.domain_count) for each in assignment.slices) <= MAX_DOMAINS else ()
    )
    return _levels(fields) | {"domains": [{"values": list(values), "count": count} for values, count in domains]}


def _levels(fields: Json) -> Json:
    return {"levels": fields["levels"]} if "levels" in fields else {}


_REQUEST = "spec.podSets[].topologyRequest"
_ASSIGNMENT = "status.admission.podSetAssignments[]"
_REQUEST_NAMES = (
    "required",
    "preferred",
    "podIndexLabel",
    "subGroupIndexLabel",
    "podSetGroupName",
    "podSetSliceRequiredTopology",
)

WORKLOAD = Dialect(
    renamed={"status.accumulatedPastExecutionTimeSeconds": "accumulatedPastExexcutionTimeSeconds"},  # sic
    recast=(
        Recast("spec", _PriorityClass, ("priorityClassRef",), upgrade=_as_reference, downgrade=_as_name_and_source),
        Recast(
            f"{_ASSIGNMENT}.topologyAssignment",
            _Domains,
            ("slices",),
            shared=("levels",),
            upgrade=_as_slices,
            downgrade=_as_domains,
        ),
        Recast(_REQUEST, stored=("podsetSliceRequiredTopologyConstraints",)),
        Recast("spec", stored=("preemptionGates",)),
        Recast("status", stored=("preemptionGates",)),
    ),
    keywords={
        "spec": {"required": ["podSets"]},
        "spec.podSets[]": {"required": ["count", "template"]},
        "status.admission": {"required": ["clusterQueue", "podSetAssignments"]},
        _ASSIGNMENT: {"required": ["name"]},
        f"{_ASSIGNMENT}.delayedTopologyRequest": dict.fromkeys(("enum", "maxLength")),
        "status.admissionChecks[].name": {"minLength": None},
        "status.unhealthyNodes": dict.fromkeys(("maxItems", LIST_TYPE, LIST_KEYS)),
        **without("maxItems", "status.conditions", "status.schedulingStats.evictions"),
        **without(
            LIST_TYPE,
            f"{_ASSIGNMENT}.topologyAssignment.domains",
            "status.admissionChecks[].podSetUpdates[].tolerations",
        ),
        **without(
            "maxLength",
            *(f"{_REQUEST}.{name}" for name in _REQUEST_NAMES),
            f"{_ASSIGNMENT}.topologyAssignment.levels[]",
            "status.clusterName",
            "status.nominatedClusterNames[]",
            "status.unhealthyNodes[].name",
        ),
    },
    rules={
        "spec": Rule(
            "has(self.priority) || !has(self.priorityClassName)",
            "priority must be set along with priorityClassName",
            field="priority",
        ),
        "": Rule(
            "(self.spec.priorityClassSource == oldSelf.spec.priorityClassSource"
            " && has(self.spec.priorityClassName) == has(oldSelf.spec.priorityClassName)"
            f" && (!has(self.spec.priorityClassName) || self.spec.priorityClassSource == '{_WORKLOAD_CLASS}'"
            " || self.spec.priorityClassName == oldSelf.spec.priorityClassName))"
            " || !has(oldSelf.status) || !has(oldSelf.status.conditions)"
            " || !oldSelf.status.conditions.exists(c, c.type == 'QuotaReserved' && c.status == 'True')",
            "while quota is reserved, the priority class can only go from one WorkloadPriorityClass to another",
            field="spec.priorityClassName",
        ),
    },
)
