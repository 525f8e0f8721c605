"""Compares the demand that `custompodresources` declares with that of the templates, which is what now counts."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from roadstead.api.appwrapper.inference import value_at
from roadstead.api.appwrapper.model import WrappedPods
from roadstead.api.model import Json
from roadstead.api.quantity import QuantityError, from_units, to_units
from roadstead.migration.fields import Section, Unconvertible
from roadstead.migration.mcad.legacy import dig

_PODS = "pods"


def compare_demand(item: Section, template: Json, pod_sets: Sequence[WrappedPods]) -> None:
    if not (entries := item.sections("custompodresources")):
        return
    declared, real = Counter[str](), Counter[str]()
    for each in entries:
        replicas = each.number("replicas") or 0
        declared[_PODS] += replicas
        _add(declared, replicas, {name: each.get(name, dict) for name in ("requests", "limits")}, each.path)
    for pods in pod_sets:
        real[_PODS] += pods.count
        containers = dig(value_at(template, pods.path), "spec", "containers")
        for container in containers if isinstance(containers, list) else ():
            _add(real, pods.count, dig(container, "resources"), item.at("generictemplate"))
    if differing := sorted(name for name in {*declared, *real} if declared[name] != real[name]):
        said, found = (", ".join(f"{n}={from_units(n, side[n])}" for n in differing) for side in (declared, real))
        item.note("custompodresources", f"declares {said} in all, but quota is now taken for the template's {found}")


def _add(total: Counter[str], count: int, resources: Any, path: str) -> None:
    """A limit stands in for a request that is missing."""
    amounts: Json = {}
    for stated in (dig(resources, "limits"), dig(resources, "requests")):
        amounts |= stated if isinstance(stated, dict) else {}
    for name, amount in amounts.items():
        try:
            total[name] += count * to_units(name, str(amount or 0))
        except QuantityError as error:
            raise Unconvertible(path, str(error)) from None
