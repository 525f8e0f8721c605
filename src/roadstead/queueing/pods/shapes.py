"""A pod's shape: what decides how much quota it needs and where it can run. Pods of one shape have one role."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec

from roadstead.api.equivalence import meaning
from roadstead.api.model import Json, decode, encode
from roadstead.scheduling.accounting import Amounts

_CONTAINERS = ("initContainers", "containers")
_PLACEMENT = (
    *("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"),
    *("runtimeClassName", "priority", "overhead", "resourceClaims"),
)


def role_hash(spec: Json) -> str:
    """The same as Kueue's, so that a group which it admitted can take replacements, and a prebuilt Workload its pods.

    That rests on `spec` having its fields in the order in which the API server sends them.
    """

    def container(each: Json) -> Json:
        return {"ports": each.get("ports"), "resources": {"requests": each.get("resources", {}).get("requests")}}

    shape = {name: spec.get(name) for name in _PLACEMENT}
    shape |= {name: [container(each) for each in spec.get(name, ())] or None for name in _CONTAINERS}
    if "resources" in spec:
        shape["resources"] = spec["resources"].get("requests")
    return hashlib.sha256(encode({"spec": dict(sorted(shape.items()))})).hexdigest()[:8]


def reshaped(template: msgspec.Raw, before: msgspec.Raw) -> Iterator[str]:
    """The fields, such as `spec.nodeSelector`, in which two templates differ in shape."""
    new, old = _shape(template), _shape(before)
    return (f"spec.{path}" for path in new | old if new.get(path) != old.get(path))


def _shape(template: msgspec.Raw) -> dict[str, Any]:
    def requests(holder: Json) -> Json:
        resources = holder.get("resources", {})
        return {**resources.get("limits", {}), **resources.get("requests", {})}

    spec = meaning(decode(template, Json)).get("spec", {})
    shape = {name: spec.get(name) for name in _PLACEMENT} | {"resources.requests": requests(spec)}
    for sort in _CONTAINERS:
        for index, each in enumerate(spec.get(sort, ())):
            shape[f"{sort}[{index}].resources.requests"] = requests(each)
            shape |= {f"{sort}[{index}].{name}": each.get(name) for name in ("ports", "restartPolicy")}
    return shape


def beyond(asked: Amounts, given: Amounts) -> str | None:
    """A resource of which more is asked than is given."""
    return next((name for name, amount in asked.items() if amount > given.get(name, 0)), None)
