"""Pod templates: the Workload's copy of one, what starting a job adds to it, and whether two still agree."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from roadstead.api.core import PodSpec, Toleration
from roadstead.api.equivalence import meaning
from roadstead.api.kueue.names import (
    CLUSTER_QUEUE_LABEL,
    LOCAL_QUEUE_LABEL,
    POD_SET_LABEL,
    SLICE_NAME_ANNOTATION,
    TOPOLOGY_GATE,
    WORKER_POD_LABEL,
    WORKLOAD_ANNOTATION,
)
from roadstead.api.meta import ObjectMeta
from roadstead.api.model import Json, Model, decode, encode, from_json, merge_patch, to_json
from roadstead.api.recent import recent

ELASTIC_LABEL = "roadstead.dev/elastic"
"""On an elastic job's Workloads and pods. A watch can select by labels, but not by annotations or gates."""

_OURS = frozenset(
    {POD_SET_LABEL, LOCAL_QUEUE_LABEL, CLUSTER_QUEUE_LABEL, ELASTIC_LABEL, WORKER_POD_LABEL}
    | {WORKLOAD_ANNOTATION, SLICE_NAME_ANNOTATION}
)
_PLACEMENT = ("nodeSelector", "tolerations", "schedulingGates")
_CONTAINERS = "containers", "initContainers"
_DEMAND = (*_CONTAINERS, "resources", "overhead", "runtimeClassName", "resourceClaims")


class Conflict(ValueError):
    pass


class _Metadata(Model):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class _Template(Model):
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    spec: msgspec.Raw = msgspec.Raw(b"{}")


@dataclass
class Additions:
    """What starting a job adds to the pods of one set."""

    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    node_selector: dict[str, str] = field(default_factory=dict)
    tolerations: list[Toleration] = field(default_factory=list)
    gates: list[str] = field(default_factory=list)

    def add(
        self,
        *,
        labels: Mapping[str, str] = {},
        annotations: Mapping[str, str] = {},
        node_selector: Mapping[str, str] = {},
        tolerations: Iterable[Toleration] = (),
    ) -> None:
        """Raises `Conflict` if a key already has another value."""
        self.labels = joined("label", self.labels, labels)
        self.annotations = joined("annotation", self.annotations, annotations)
        self.node_selector = joined("node selector", self.node_selector, node_selector)
        self.tolerations += tolerations


def annotations_of(template: msgspec.Raw) -> dict[str, str]:
    return decode(template, _Template).metadata.annotations


def started(template: msgspec.Raw) -> bool:
    """Whether the template has what was added to start its job."""
    return WORKLOAD_ANNOTATION in annotations_of(template)


def copy_for_workload(template: msgspec.Raw) -> msgspec.Raw:
    parsed = decode(template, _Template)
    spec = msgspec.Raw(_tidied(bytes(parsed.spec)))
    return msgspec.Raw(encode({"metadata": _users_own(parsed.metadata), "spec": spec}))


def without_labels(template: msgspec.Raw, unwanted: frozenset[str]) -> msgspec.Raw:
    parsed = decode(template, _Template)
    labels = {key: value for key, value in parsed.metadata.labels.items() if key not in unwanted}
    return msgspec.Raw(encode(parsed.replace(metadata=parsed.metadata.replace(labels=labels))))


def same_template(one: msgspec.Raw, other: msgspec.Raw) -> bool:
    first, second = decode(one, _Template), decode(other, _Template)
    return _users_own(first.metadata) == _users_own(second.metadata) and _meaning(first) == _meaning(second)


def same_demand(current: msgspec.Raw, admitted: msgspec.Raw, *, charges_only: bool = False) -> bool:
    """Whether quota that was given for one template is right for the other."""
    fields = _DEMAND if started(current) else (*_DEMAND, *_PLACEMENT, "affinity")
    first, second = _meaning(decode(current, _Template)), _meaning(decode(admitted, _Template))
    for name in fields:
        now, then = first.get(name), second.get(name)
        if now != then and not (name in _CONTAINERS and _same_containers(now or [], then or [], charges_only)):
            return False
    return True


def _same_containers(current: list[Json], admitted: list[Json], charges_only: bool) -> bool:
    """Kueue stands in for a sidecar that an operator will add by a container without an image."""
    return len(current) == len(admitted) and all(
        now == then or ((charges_only or "image" not in then) and _charged_alike(now, then))
        for now, then in zip(current, admitted, strict=True)
    )


def _charged_alike(one: Json, other: Json) -> bool:
    return all(one.get(name) == other.get(name) for name in ("resources", "restartPolicy"))


def as_stated(current: msgspec.Raw, stated: msgspec.Raw) -> bool:
    """Whether a template bears out one written by hand, which lacks the defaults that the API server fills in."""
    actual, claimed = _meaning(decode(current, _Template)), _meaning(decode(stated, _Template))
    fields = _DEMAND if started(current) else (*_DEMAND, "tolerations")
    return all(_within(claimed.get(name), actual.get(name)) for name in fields) and (
        claimed.get("resources") == actual.get("resources")
    )


def _within(claimed: Any, actual: Any) -> bool:
    if isinstance(claimed, list) and isinstance(actual, list):
        return len(claimed) == len(actual) and all(map(_within, claimed, actual))
    if isinstance(claimed, dict) and isinstance(actual, dict):
        stated = all(_within(item, actual.get(name)) for name, item in claimed.items())
        return stated and _charged_alike(claimed, actual)
    return bool(claimed == actual)


def editable_part(template: msgspec.Raw) -> Json:
    """The user's own values of all that starting a job can change."""
    parsed = decode(template, _Template)
    own = _users_own(parsed.metadata)
    return _editable(own.labels, own.annotations, _spec(_tidied(bytes(parsed.spec))))


def with_tolerations(present: Iterable[Json], added: Iterable[Toleration]) -> list[Json]:
    tolerations = list(present)
    for toleration in added:
        if not any(_same_toleration(from_json(each, Toleration), toleration) for each in tolerations):
            tolerations.append(to_json(toleration))
    return tolerations


def through_gates(metadata: ObjectMeta, spec: PodSpec, gates: Container[str], additions: Additions) -> Json:
    """The merge patch that takes these gates off a pod and makes the additions. Raises `Conflict`."""
    own = _users_own(_Metadata(labels=metadata.labels, annotations=metadata.annotations))
    joined("label", own.labels, additions.labels)
    joined("annotation", own.annotations, additions.annotations)
    changes: Json = {
        "schedulingGates": [each for each in spec.scheduling_gates if each.name not in gates] or None,
        "nodeSelector": joined("node selector", spec.node_selector, additions.node_selector),
    }
    present = to_json(spec.tolerations)
    if (tolerations := with_tolerations(present, additions.tolerations)) != present:
        changes["tolerations"] = tolerations
    return {"metadata": {"labels": additions.labels, "annotations": additions.annotations}, "spec": changes}


def reshape(current: msgspec.Raw, original: msgspec.Raw, additions: Additions) -> Json:
    """The merge patch that leaves `current` with these additions and no earlier ones. Raises `Conflict`."""
    now = decode(current, _Template)
    base = decode(original, _Template) if started(current) else now
    own, spec = _users_own(base.metadata), _spec(_tidied(bytes(base.spec)))
    gates = list(spec.get("schedulingGates") or ())
    gates += [{"name": name} for name in additions.gates if {"name": name} not in gates]
    wanted = _editable(
        joined("label", own.labels, additions.labels),
        joined("annotation", own.annotations, additions.annotations),
        {
            "nodeSelector": joined("node selector", spec.get("nodeSelector") or {}, additions.node_selector),
            "tolerations": with_tolerations(spec.get("tolerations") or (), additions.tolerations),
            "schedulingGates": gates,
        },
    )
    return merge_patch(_editable(now.metadata.labels, now.metadata.annotations, _spec(bytes(now.spec))), wanted)


def _editable(labels: Mapping[str, str], annotations: Mapping[str, str], spec: Json) -> Json:
    # The two maps are always there, so that a patch names the keys to drop and spares any that the kind hid from us.
    placement = {name: spec[name] for name in _PLACEMENT if spec.get(name)}
    return {"metadata": {"labels": labels, "annotations": annotations}, "spec": placement}


def _users_own(metadata: _Metadata) -> _Metadata:
    return _Metadata(
        labels={key: value for key, value in metadata.labels.items() if key not in _OURS},
        annotations={key: value for key, value in metadata.annotations.items() if key not in _OURS},
    )


def joined(what: str, present: Mapping[str, str], added: Mapping[str, str]) -> dict[str, str]:
    for key, value in added.items():
        if present.get(key, value) != value:
            raise Conflict(f"the {what} {key} is {present[key]!r}, but its admission needs {value!r}")
    return {**present, **added}


def _same_toleration(one: Toleration, other: Toleration) -> bool:
    def essence(each: Toleration) -> tuple[str, ...]:
        return each.key, each.operator or "Equal", each.value, each.effect

    return essence(one) == essence(other)


# Jobs come in crowds whose templates differ only in their labels, so the work on specs is remembered.


@recent(256)
def _spec(spec: bytes) -> Json:
    """Shared between callers: never change the result."""
    return decode(spec, dict[str, Any] | None) or {}  # type: ignore[arg-type]


@recent(256)
def _tidied(spec: bytes) -> bytes:
    changed = dict(_spec(spec))
    # Left over from a Workload that was lost, the gate would hold the pods for ever on a flavor without a topology.
    if {"name": TOPOLOGY_GATE} in (gates := changed.get("schedulingGates") or ()):
        changed["schedulingGates"] = [each for each in gates if each != {"name": TOPOLOGY_GATE}]
    # A Job may name a variable twice, and the last wins. Kueue's schema for Workloads does not allow it.
    for sort in _CONTAINERS:
        if changed.get(sort):
            changed[sort] = [
                each | {"env": list({variable.get("name"): variable for variable in each["env"]}.values())}
                if each.get("env")
                else each
                for each in changed[sort]
            ]
    return encode(changed)


def _meaning(template: _Template) -> Json:
    return _spec_meaning(bytes(template.spec))


@recent(256)
def _spec_meaning(spec: bytes) -> Json:
    result: Json = meaning(msgspec.json.decode(_tidied(spec)))
    return result
