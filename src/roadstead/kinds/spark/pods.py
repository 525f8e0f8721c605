"""The pods that Spark will make, as far as they are charged and placed.

They are charged as by Kueue, even where Spark itself adds more, or its running applications could not be adopted.
"""

import re

from roadstead.api.checks import shown
from roadstead.api.model import Json
from roadstead.api.quantity import QuantityError, parse_quantity
from roadstead.api.spark import Role, SparkApplication
from roadstead.kinds.templates import placement

_JAVA_SIZE = re.compile("([0-9]+)([kmgtp])b?", re.IGNORECASE)
_SCRATCH = "spark-local-dir-"
"""Spark mounts the volumes that are named so by itself."""


def container_name(role: str) -> str:
    return f"spark-kubernetes-{role}"


def pod_template(app: SparkApplication, name: str) -> Json:
    """Raises `ValueError`."""
    role = app.roles[name]
    volumes = {each.get("name", ""): each for each in app.spec.volumes if not each.get("name", "").startswith(_SCRATCH)}
    mounts = [each for each in role.volume_mounts if each.get("name") in volumes]
    main = {"name": container_name(name), "resources": _resources(role, f"spec.{name}"), "volumeMounts": mounts}
    stated = placement(role.template)
    spec = {
        "containers": [_filled(main), *role.sidecars],
        "initContainers": role.init_containers,
        "volumes": list({each["name"]: volumes[each["name"]] for each in mounts}.values()),
        "priorityClassName": role.priority_class_name,
        "nodeSelector": app.spec.node_selector | role.node_selector,
        "tolerations": role.tolerations,
        "affinity": role.affinity,
        "schedulingGates": stated["spec"].get("schedulingGates"),
    }
    metadata = {sort: maps | getattr(role, sort) for sort, maps in stated["metadata"].items()}
    return {"metadata": metadata, "spec": _filled(spec)}


def _resources(role: Role, path: str) -> Json:
    requests = {
        "cpu": _quantity(role.core_request, f"{path}.coreRequest"),
        "memory": _quantity(_from_java(role.memory), f"{path}.memory"),
    }
    limits = {
        "cpu": _quantity(role.core_limit, f"{path}.coreLimit"),
        "memory": _quantity(_from_java(role.memory_limit), f"{path}.memoryLimit"),
    }
    if role.gpu.name and role.gpu.quantity > 0:
        limits[role.gpu.name] = str(role.gpu.quantity)
    return _filled({"requests": _filled(requests), "limits": _filled(limits)})


def _from_java(size: str) -> str:
    """Its 512m is half a gibibyte, and not half a byte."""
    return f"{match[1]}{match[2].upper()}i" if (match := _JAVA_SIZE.fullmatch(size.strip())) else size


def _quantity(text: str, path: str) -> str:
    try:
        if not text or parse_quantity(text) >= 0:
            return text
    except QuantityError:
        pass
    raise ValueError(f"{path}: {shown(text)} is not an amount; write one such as 2 or 512m")


def _filled(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}
