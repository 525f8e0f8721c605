"""`spec.resources.GenericItems` become components."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from roadstead.api.appwrapper.inference import ROOT, Uncountable, apparent, infer, value_at
from roadstead.api.appwrapper.model import WRAPPER_LABEL, WrappedPods
from roadstead.api.checks import shown
from roadstead.api.embedded import plain
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.migration.fields import Section, Unconvertible
from roadstead.migration.mcad.demand import compare_demand
from roadstead.migration.mcad.legacy import NAME_LABEL, NAMESPACE_LABEL, RESOURCE_LABEL, dig

_TEMPLATE = "generictemplate"


@dataclass(frozen=True)
class Item:
    path: str
    """Of its template, in the old wrapper."""
    template: Json
    pod_sets: list[WrappedPods]
    inferred: bool
    """Whether the operator can tell the pod sets by itself."""

    def component(self) -> Json:
        declared = {} if self.inferred or not self.pod_sets else {"podSets": [plain(each) for each in self.pod_sets]}
        return declared | {"template": self.template}


def convert_items(resources: Section, metadata: Json) -> list[Item]:
    """`metadata` is the new wrapper's. If it names no namespace, it is given that of the first template."""
    if resources.raw("Items"):
        raise Unconvertible(resources.at("Items"), "cannot be converted; move each to GenericItems")
    if not (sections := resources.sections("GenericItems")):
        raise Unconvertible(resources.at("GenericItems"), "is missing or empty; list the objects to wrap there")
    items = [_item(each, metadata) for each in sections]
    remark = f"the children get the label {WRAPPER_LABEL}, and {NAME_LABEL} only where a template states it"
    if added := _keep_selected_labels(items, metadata):
        remark += f"; the pod templates now state what a selector needs: {', '.join(added)}"
    resources.note("GenericItems", remark)
    return items


def _item(item: Section, metadata: Json) -> Item:
    if not (template := deepcopy(item.get(_TEMPLATE, dict))):
        raise Unconvertible(item.at(_TEMPLATE), "is missing; put the object to wrap there")
    head = Section(template, item.at(_TEMPLATE))
    for name in ("apiVersion", "kind"):
        if not head.get(name, str):
            raise Unconvertible(head.at(name), "is required")
    _settle_metadata(item, head.get("metadata", dict) or {}, metadata)
    if template["apiVersion"] in ("ray.io/v1alpha1", "ray.io/v1"):
        _update_ray(item, template)
    try:
        inferred = infer(template)
        pod_sets = list(apparent(template)) if inferred is None else [each.pods for each in inferred]
    except Uncountable as fault:
        raise Unconvertible(item.at(_TEMPLATE) + fault.error.path.removeprefix(ROOT), fault.error.problem) from None
    compare_demand(item, template, pod_sets)
    item.drop(
        "a wrapper now succeeds once all of its jobs and pods have, whatever else they report", "completionstatus"
    )
    item.drop("an item has no such setting of its own", "minavailable", "allocated", "priority", "priorityslope")
    if item.number("replicas") not in (None, 1):
        item.note("replicas", "is dropped: the object is created once")
    return Item(head.path, template, pod_sets, inferred is not None)


def _settle_metadata(item: Section, own: Json, wrapper: Json) -> None:
    path = f"{item.at(_TEMPLATE)}.metadata"
    if namespace := Section(own, path).get("namespace", str):
        if not wrapper.get("namespace"):
            wrapper["namespace"] = namespace
            remark = f"{shown(namespace)} becomes the wrapper's namespace, as it names none"
            item.notes.append(FieldError(f"{path}.namespace", remark))
        elif namespace != wrapper["namespace"]:
            remark = f"{shown(namespace)} is dropped: a component is created in its wrapper's namespace"
            item.notes.append(FieldError(f"{path}.namespace", remark))
    own.pop("namespace", None)
    for name in ("finalizers", "ownerReferences"):
        if own.pop(name, None):
            item.notes.append(FieldError(f"{path}.{name}", "is dropped: a component keeps only labels and annotations"))


def _update_ray(item: Section, template: Json) -> None:
    path = item.at(_TEMPLATE)
    if template["apiVersion"] != "ray.io/v1":
        template["apiVersion"] = "ray.io/v1"
        item.notes.append(FieldError(f"{path}.apiVersion", "becomes ray.io/v1, the only version that can be wrapped"))
    steps = ("spec", "rayClusterSpec") if template["kind"] == "RayJob" else ("spec",)
    groups = dig(template, *steps, "workerGroupSpecs")
    if not (dig(template, *steps, "enableInTreeAutoscaling") and isinstance(groups, list)):
        return
    for index, group in enumerate(groups):
        here = f"{path}.{'.'.join(steps)}.workerGroupSpecs[{index}]"
        if isinstance(group, dict):
            sizes = Section(group, here)
            replicas, most = sizes.number("replicas"), sizes.number("maxReplicas")
            start = max(1 if replicas is None else replicas, sizes.number("minReplicas") or 0)
            if most is None or most > start:
                group["maxReplicas"] = start
                remark = f"becomes {start}: a wrapper has quota only for the pods that it starts with"
                item.notes.append(FieldError(f"{here}.maxReplicas", remark))


def _keep_selected_labels(items: list[Item], wrapper: Json) -> list[str]:
    """MCAD labelled pods by itself, and a Service may count on that. Returns the labels that had to be added."""
    selectors = [each for item in items for each in _selectors(item.template)]
    added = set()
    for item in items:
        given = {
            NAME_LABEL: wrapper.get("name"),
            NAMESPACE_LABEL: wrapper.get("namespace"),
            RESOURCE_LABEL: dig(item.template, "metadata", "name"),
        }
        wanted = {key: value for key, value in given.items() if value and any(s.get(key) == value for s in selectors)}
        for path in (each.path for each in item.pod_sets if wanted):
            if isinstance(pod := value_at(item.template, path), dict):
                here = item.path + path.removeprefix(ROOT)
                labels = Section(pod, here).section("metadata").get("labels", dict) or {}
                added |= {key for key, value in wanted.items() if labels.get(key) != value}
                pod["metadata"] = (pod.get("metadata") or {}) | {"labels": labels | wanted}
    return sorted(added)


def _selectors(value: Any) -> Iterator[Json]:
    if isinstance(value, list):
        for each in value:
            yield from _selectors(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name in ("selector", "matchLabels") and isinstance(each, dict):
                yield each
            yield from _selectors(each)
