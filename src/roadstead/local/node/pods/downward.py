"""The downward API: what a pod may be told about itself."""

import json
import math
import os
import re

from roadstead.api.quantity import parse_quantity
from roadstead.local.node.net.bridge import GATEWAY
from roadstead.local.node.objects import Container, Pod, ResourceReference, ValueSource


def downward_value(source: ValueSource, pod: Pod, address: str, container: Container | None = None) -> str:
    if source.resource_field_ref:
        return _amount(source.resource_field_ref, pod, container)
    return _field(source.field_ref.field_path, pod, address) if source.field_ref else ""


def _field(path: str, pod: Pod, address: str) -> str:
    if found := re.fullmatch(r"metadata\.(labels|annotations)(?:\['(.*)'\])?", path):
        entries: dict[str, str] = getattr(pod.metadata, found[1])
        if found[2] is not None:
            return entries.get(found[2], "")
        return "\n".join(f"{key}={json.dumps(entries[key], ensure_ascii=False)}" for key in sorted(entries))
    return {
        "metadata.name": pod.metadata.name,
        "metadata.namespace": pod.metadata.namespace,
        "metadata.uid": pod.metadata.uid,
        "spec.nodeName": pod.spec.node_name,
        "spec.serviceAccountName": pod.spec.service_account_name,
        **dict.fromkeys(("status.podIP", "status.podIPs"), address),
        **dict.fromkeys(("status.hostIP", "status.hostIPs"), GATEWAY),
    }.get(path, "")


def _amount(reference: ResourceReference, pod: Pod, container: Container | None) -> str:
    """A limit that is not set is all that this machine has."""
    named = (each for each in pod.spec.containers + pod.spec.init_containers if each.name == reference.container_name)
    container = next(named, container or Container())
    bound, _, resource = reference.resource.partition(".")
    if bound == "limits":
        machine = {"cpu": os.cpu_count() or 1, "memory": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")}
        amount = container.resources.limits.get(resource, machine.get(resource, 0))
    else:
        amount = container.resources.requests.get(resource, 0)
    return str(math.ceil(parse_quantity(amount) / (parse_quantity(reference.divisor) or 1)))
