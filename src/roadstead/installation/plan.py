"""What is to be installed, checked before anything is printed or applied."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from roadstead.api.checks import is_dns_label, shown
from roadstead.api.crd import CustomKind
from roadstead.api.kueue.configuration import API_VERSION, KIND, Configuration
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.model import Json, combined
from roadstead.api.own.crds import OWN_KINDS
from roadstead.errors import RoadsteadError
from roadstead.installation.names import DEFAULT_IMAGE
from roadstead.operator.config import ConfigError, config_from
from roadstead.operator.endpoints import DEFAULT_NAMESPACE, VISIBILITY_PORT, WEBHOOK_PORT, Endpoints
from roadstead.operator.families import Family, Mode, families

_IMAGE = re.compile(r"[A-Za-z0-9][\w.:/@+-]{0,511}", re.ASCII)
_EVERYWHERE = "", "0.0.0.0", "::"


class Source(NamedTuple):
    """A Configuration as it was written."""

    document: Json
    origin: str


DEFAULTS = Source({"apiVersion": API_VERSION, "kind": KIND}, "of the defaults")


@dataclass(frozen=True)
class Plan:
    namespace: str
    image: str
    document: Json
    settings: Configuration
    warnings: tuple[str, ...] = ()

    @cached_property
    def families(self) -> dict[Family, Mode]:
        return families(self.settings)

    @property
    def managed(self) -> list[Family]:
        return [family for family, mode in self.families.items() if mode == "manage"]

    @property
    def crds(self) -> list[CustomKind]:
        return [*KUEUE_KINDS, *OWN_KINDS, *(crd for family in self.managed for crd in family.crds)]


def make_plan(source: Source = DEFAULTS, namespace: str = "", image: str = "", kinds: Sequence[str] = ()) -> Plan:
    """`kinds` are changes to the configuration, each as NAME=MODE."""
    config, document = config_from(*source), source.document
    if modes := dict(map(_mode, kinds)):
        document = combined(document, {"roadstead": {"kinds": modes}})
        try:
            config = replace(config_from(document, source.origin), warnings=config.warnings)
        except ConfigError as error:
            raise RoadsteadError(f"Invalid --kind: {error.problem}") from None
    settings = config.settings
    if namespace and settings.namespace not in ("", namespace):
        raise RoadsteadError(
            f"The configuration {source.origin} says namespace: {settings.namespace}, and the installation is for"
            f" {namespace}; remove that line, or make the two agree."
        )
    namespace = namespace or settings.namespace or DEFAULT_NAMESPACE
    if not is_dns_label(namespace):
        raise RoadsteadError(f"{shown(namespace)} is not a namespace's name; use lower-case letters, digits and '-'.")
    if image and not _IMAGE.fullmatch(image):
        raise RoadsteadError(f"Invalid --image: {shown(image)}; write it as registry.example.com/roadstead:TAG.")
    _check_addresses(settings, source.origin)
    _check_ports(settings, source.origin)
    return Plan(namespace, image or DEFAULT_IMAGE, document, settings.replace(namespace=namespace), config.warnings)


def ports(settings: Configuration) -> dict[str, int]:
    endpoints, visibility = Endpoints(settings, local=False), settings.visibility_server
    found = {
        "webhook": settings.webhook.port or WEBHOOK_PORT,
        "health": endpoints.health and endpoints.health.port,
        "metrics": endpoints.metrics and endpoints.metrics.port,
        "visibility": visibility and (visibility.bind_port or VISIBILITY_PORT),
    }
    return {name: port for name, port in found.items() if port}


def _check_ports(settings: Configuration, origin: str) -> None:
    for (one, port), (other, same) in combinations(ports(settings).items(), 2):
        if port == same:
            raise RoadsteadError(f"The configuration {origin} has {one} and {other} both on port {port}; move one.")


def _mode(option: str) -> tuple[str, str]:
    name, equals, mode = option.partition("=")
    if not (name and equals and mode):
        raise RoadsteadError(f"Invalid --kind: {shown(option)}; write it as NAME=MODE, such as ray=queue-only.")
    return name.strip(), mode.strip()


def _check_addresses(settings: Configuration, origin: str) -> None:
    """The kubelet and the API server come from outside the pod."""
    health, visibility = Endpoints(settings, local=False).health, settings.visibility_server
    reachable = {
        "health.healthProbeBindAddress": bool(health and health.port and health.host in _EVERYWHERE),
        "webhook.host": settings.webhook.host in _EVERYWHERE,
        "visibilityServer.bindAddress": not visibility or visibility.bind_address in _EVERYWHERE,
    }
    for key in (key for key, can in reachable.items() if not can):
        raise RoadsteadError(
            f"The configuration {origin} sets {key} to an address that cannot be reached from outside a pod; remove it."
        )
