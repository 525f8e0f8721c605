"""A container's variables."""

import os
import re
from collections.abc import Iterator, Mapping

from roadstead.local.node.net.services import API_SERVICE
from roadstead.local.node.objects import Container, Pod, Reference, Variable
from roadstead.local.node.pods.downward import downward_value
from roadstead.local.node.pods.host import Host, Missing

_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")


def expand(text: str, variables: Mapping[str, str]) -> str:
    """`$(NAME)` stays as it is if there is no such variable, and `$$` is one dollar."""
    return _REFERENCE.sub(lambda found: "$" if found[0] == "$$" else variables.get(found[1], found[0]), text)


def variables_of(container: Container, pod: Pod, address: str, host: Host) -> dict[str, str]:
    """Without the image's, which `$(NAME)` does not see. Raises `Missing`."""

    def entries(kind: str, reference: Reference | None) -> dict[str, str]:
        data = host.data(kind, pod.metadata.namespace, reference.name, optional=reference.optional) if reference else {}
        return {key: os.fsdecode(value) for key, value in data.items()}

    def value_of(variable: Variable) -> str | None:
        if not (source := variable.value_from):
            return expand(variable.value, variables)
        for kind, reference in (("ConfigMap", source.config_map_key_ref), ("Secret", source.secret_key_ref)):
            if reference:
                if (value := entries(kind, reference).get(reference.key)) is None and not reference.optional:
                    raise Missing(f"The {kind} {reference.name} has no key {reference.key}.")
                return value
        return downward_value(source, pod, address, container)

    variables = dict(_service_links(pod, host))
    for source in container.env_from:
        found = entries("ConfigMap", source.config_map_ref) | entries("Secret", source.secret_ref)
        variables |= {source.prefix + key: value for key, value in found.items()}
    for variable in container.env:
        if (value := value_of(variable)) is not None:
            variables[variable.name] = value
    return variables


def _service_links(pod: Pod, host: Host) -> Iterator[tuple[str, str]]:
    def spelt(name: str) -> str:
        return name.upper().replace("-", "_")

    for service in host.directory.services:
        linked = pod.spec.enable_service_links and service.metadata.namespace == pod.metadata.namespace
        if service.address and service.spec.ports and (linked or service.key == API_SERVICE):
            name, first = spelt(service.metadata.name), service.spec.ports[0]
            yield f"{name}_SERVICE_HOST", service.address
            yield f"{name}_SERVICE_PORT", str(first.port)
            yield f"{name}_PORT", f"{first.protocol.lower()}://{service.address}:{first.port}"
            yield from ((f"{name}_SERVICE_PORT_{spelt(p.name)}", str(p.port)) for p in service.spec.ports if p.name)
