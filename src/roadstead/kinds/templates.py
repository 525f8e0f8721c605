"""Making and editing pod templates and other manifests, as plain dicts and lists."""

from collections.abc import Iterable, Iterator, Mapping

from roadstead.api.embedded import within
from roadstead.api.model import Json

PLACEMENT = ("nodeSelector", "tolerations", "schedulingGates")
"""With the labels and annotations, what a queue changes in a template to start its job."""


_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def only(source: Json, *names: str) -> Json:
    """Those of these fields that it has."""
    return {name: source[name] for name in names if name in source}


def beyond(present: Json, wanted: Json) -> Json:
    """The entries of `wanted` that `present` lacks, or has with another value."""
    return {key: value for key, value in wanted.items() if present.get(key) != value}


def containers(template: Json) -> Iterator[Json]:
    """Its init containers, and then the others."""
    for sort in ("initContainers", "containers"):
        yield from template.get("spec", {}).get(sort, ())


def container(template: Json, name: str) -> Json | None:
    return next((each for each in containers(template) if each.get("name") == name), None)


def upsert(holder: Json, field: str, items: Iterable[Json], key: str = "name", *, keep: bool = False) -> None:
    """Add the items to a list. Each takes the place of one with the same key, or with `keep` gives way to it."""
    for item in items:
        present = holder.setdefault(field, [])
        index = next((index for index, each in enumerate(present) if each.get(key) == item.get(key)), len(present))
        if not (keep and index < len(present)):
            present[index : index + 1] = [item]


def variables(values: Mapping[str, str | int | Json]) -> list[Json]:
    """A map stands for a `valueFrom`."""
    return [
        {"name": name, "valueFrom": value} if isinstance(value, dict) else {"name": name, "value": str(value)}
        for name, value in values.items()
    ]


def field_ref(path: str) -> Json:
    return {"fieldRef": {"fieldPath": path}}


def mark(target: Json, *, labels: Mapping[str, str] = {}, annotations: Mapping[str, str] = {}) -> None:
    """Add to the metadata of an object or a template."""
    for sort, added in (("labels", labels), ("annotations", annotations)):
        if added:
            within(target, "metadata", sort).update(added)


def marks_of(template: Json) -> Json:
    """All of its metadata that passes to what is made from it. Both maps are always there."""
    return {sort: template.get("metadata", {}).get(sort, {}) for sort in ("labels", "annotations")}


def inherited(annotations: Mapping[str, str]) -> dict[str, str]:
    """Those that an owner passes on to its children."""
    return {key: value for key, value in annotations.items() if key != _LAST_APPLIED}


def headless_service(labels: Mapping[str, str], selector: Mapping[str, str], **spec: object) -> Json:
    """Pods need each other's names in order to become ready, so by default those are published at once."""
    usual = {"clusterIP": "None", "selector": selector, "publishNotReadyAddresses": True}
    return {"metadata": {"labels": labels}, "spec": usual | spec}


def placement(template: Json) -> Json:
    """The part of a template that a queue can change."""
    spec = template.get("spec", {})
    return {"metadata": marks_of(template), "spec": {name: spec[name] for name in PLACEMENT if spec.get(name)}}


def keep_apart(
    pod: Json, topology: str, label: str, value: str, rivals: Iterable[Json] = (), *, local: bool = False
) -> Json:
    """The affinity of `pod`, with terms that give the pods whose `label` has this value a domain to themselves.

    `rivals` are further requirements that the pods to be kept out must meet. With `local`, those of other
    namespaces are not kept out.
    """
    affinity: Json = dict(pod.get("spec", {}).get("affinity", {}))
    others = [{"key": label, "operator": "Exists"}, {"key": label, "operator": "NotIn", "values": [value]}, *rivals]
    for sort, expressions in (
        ("podAffinity", [{"key": label, "operator": "In", "values": [value]}]),
        ("podAntiAffinity", others),
    ):
        term = {"labelSelector": {"matchExpressions": expressions}, "topologyKey": topology}
        term |= {} if local else {"namespaceSelector": {}}
        affinity[sort] = dict(affinity.get(sort, {}))
        terms = affinity[sort].get("requiredDuringSchedulingIgnoredDuringExecution", [])
        affinity[sort]["requiredDuringSchedulingIgnoredDuringExecution"] = terms if term in terms else [*terms, term]
    return affinity
