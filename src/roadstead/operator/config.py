"""Reads the operator's configuration file. Whatever the file says is honoured, refused, or named in a warning."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roadstead.api import paths
from roadstead.api.checks import Errors, did_you_mean, entry, shown
from roadstead.api.conformance import check_shape
from roadstead.api.documents import DocumentError, read_documents
from roadstead.api.kueue.configuration import API_VERSION, KIND, Configuration, check_configuration
from roadstead.api.kueue.feature_gates import DEFAULT_GATES
from roadstead.api.kueue.v1beta1 import configuration as v1beta1
from roadstead.api.kueue.validation_configuration import check_policies
from roadstead.api.meta import FieldError
from roadstead.api.model import Json, from_json
from roadstead.api.schema import schema_of
from roadstead.errors import RoadsteadError
from roadstead.operator.families import Census

MAX_BYTES = 256 * 1024

HONOURED = frozenset(
    {
        "namespace",
        "managedJobsNamespaceSelector",
        "integrations.frameworks",
        "integrations.labelKeysToCopy",
        "manageJobsWithoutQueueName",
        "integrations.externalFrameworks",
        "waitForPodsReady.timeout",
        "waitForPodsReady.recoveryTimeout",
        "waitForPodsReady.blockAdmission",
        "waitForPodsReady.requeuingStrategy.timestamp",
        "waitForPodsReady.requeuingStrategy.backoffLimitCount",
        "waitForPodsReady.requeuingStrategy.backoffBaseSeconds",
        "waitForPodsReady.requeuingStrategy.backoffMaxSeconds",
        "objectRetentionPolicies.workloads.afterFinished",
        "objectRetentionPolicies.workloads.afterDeactivatedByKueue",
        "fairSharing.preemptionStrategies",
        "admissionFairSharing.usageHalfLifeTime",
        "admissionFairSharing.usageSamplingInterval",
        "admissionFairSharing.resourceWeights",
        "resources.quotaCheckStrategy",
        "resources.excludeResourcePrefixes",
        "resources.transformations",
        "resources.deviceClassMappings",
        "multiKueue.origin",
        "multiKueue.workerLostTimeout",
        "multiKueue.dispatcherName",
        "multiKueue.incrementalDispatcherConfig.stepSize",
        "metrics.bindAddress",
        "metrics.enableClusterQueueResources",
        "metrics.localQueueMetrics.enable",
        "metrics.localQueueMetrics.localQueueSelector",
        "health.healthProbeBindAddress",
        "health.readinessEndpointName",
        "health.livenessEndpointName",
        "visibilityServer.bindAddress",
        "visibilityServer.bindPort",
        "leaderElection.resourceName",
        "leaderElection.leaseDuration",
        "leaderElection.renewDeadline",
        "leaderElection.retryPeriod",
        "internalCertManagement.webhookServiceName",
        "webhook.port",
        "webhook.host",
        "roadstead.kinds",
        "roadstead.customKinds",
        "roadstead.builtInRuntimes",
        "roadstead.appWrapper",
        "roadstead.ray",
    }
)

_HEADER = {"apiVersion": (API_VERSION, v1beta1.API_VERSION), "kind": (KIND,)}
_START = f"start it with 'apiVersion: {API_VERSION}' and 'kind: {KIND}'"


class ConfigError(RoadsteadError):
    def __init__(self, path: Path | str, problem: str) -> None:
        super().__init__(f"Cannot use the configuration file {path}: {_sentence_end(problem)}")
        self.problem = _sentence_end(problem)


@dataclass(frozen=True)
class Config:
    settings: Configuration
    warnings: tuple[str, ...] = ()


def load_config(path: Path | None) -> Config:
    """The file's settings over the defaults, or the defaults alone. Raises `ConfigError`."""
    if path is None:
        return Config(Configuration(), (*Census(Configuration()).warnings,))
    return config_from(read_document(path), str(path))


def config_from(document: Any, path: str) -> Config:
    """`path` says where the document comes from."""
    body = _with_modes_spelt(path, _body(path, document))
    old = document["apiVersion"] == v1beta1.API_VERSION
    schema = v1beta1.CONFIGURATION.schema(Configuration) if old else schema_of(Configuration)
    _refuse(path, check_shape(body, schema) or list(_blank_entries(body, schema, "")))
    idle = []
    if old:
        _refuse(path, list(v1beta1.check(body)))
        idle, body = list(v1beta1.idle_keys(body)), v1beta1.in_force(body)
    try:
        settings = from_json(v1beta1.with_defaults(body) if old else body, Configuration)
    except UnicodeEncodeError:
        raise ConfigError(path, "it has a \\u escape that is half a character; write the character itself") from None
    _refuse(path, [*check_configuration(settings), *check_policies(settings)])
    census = Census(settings)
    _refuse(path, census.errors)
    idle += ((key, "Roadstead does not honour") for key in _not_honoured(body | {"featureGates": None}, schema, ""))
    idle += _departures(settings.feature_gates)
    warnings = [f"{path} sets {key}, which {_sentence_end(why)}" for key, why in idle]
    return Config(settings, (*warnings, *census.warnings))


def _with_modes_spelt(path: str, body: Json) -> Json:
    """YAML reads a bare `off` as false, and so does Helm before it writes the file."""
    modes = paths.read(body, "roadstead.kinds")
    for name, mode in modes.items() if isinstance(modes, dict) else ():
        if mode is False:
            modes[name] = "off"
        elif mode is True:
            raise ConfigError(
                path, f"{entry('roadstead.kinds', name)}: must say how it is on; use manage or queue-only"
            )
    return body


def _sentence_end(clause: str) -> str:
    return clause if clause.endswith("?") else f"{clause}."


def _departures(gates: dict[str, bool]) -> Iterator[tuple[str, str]]:
    for name, on in gates.items():
        key = f"featureGates.{shown(name)[1:-1]}"
        if name not in DEFAULT_GATES:
            yield key, f"is not a feature gate of Kueue v0.19{did_you_mean(name, DEFAULT_GATES)}"
        elif on != DEFAULT_GATES[name]:
            yield key, f"Roadstead does not honour: it is always {'off' if on else 'on'}"


def read_document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(path, f"{(error.strerror or str(error)).lower()}; check the path given to --config") from None
    if len(data) > MAX_BYTES:
        raise ConfigError(path, f"it is larger than {MAX_BYTES // 1024} KiB; check the path given to --config")
    try:
        documents = read_documents(data)
    except DocumentError as error:
        raise ConfigError(path, str(error)) from None
    if not documents:
        raise ConfigError(path, f"it is empty; {_START}")
    if len(documents) > 1:
        raise ConfigError(path, f"it holds {len(documents)} YAML documents; keep only the {KIND}")
    return documents[0]


def _body(path: str, document: Any) -> Json:
    """The document without its header, which must be right."""
    if not isinstance(document, dict):
        raise ConfigError(path, f"it is not a YAML map of settings; {_START}")
    for key, wanted in _HEADER.items():
        if (found := document.get(key)) not in wanted:
            state = "is missing" if found is None else f"is {shown(found) if isinstance(found, str) else 'not text'}"
            raise ConfigError(path, f"{key} {state}; {_START}")
    return {key: value for key, value in document.items() if key not in _HEADER}


def _refuse(path: str, errors: list[FieldError]) -> None:
    if errors:
        raise ConfigError(path, str(errors[0]))


def _blank_entries(value: Any, schema: Json, path: str) -> Errors:
    """A setting without a value is merely absent, but to drop a label from a selector would widen it unnoticed."""
    if isinstance(value, dict) and "properties" in schema:
        for name, item in value.items():
            if item is not None:
                yield from _blank_entries(item, schema["properties"][name], f"{path}.{name}".removeprefix("."))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _blank_entries(item, schema["additionalProperties"], entry(path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _blank_entries(item, schema["items"], f"{path}[{index}]")
    elif value is None:
        yield FieldError(path, "has no value; give it one or remove it")


def _not_honoured(block: Json, schema: Json, prefix: str) -> Iterator[str]:
    for name, value in block.items():
        key, field = prefix + name, schema["properties"][name]
        if value is None or key in HONOURED:
            continue
        if "properties" not in field:
            yield key
        elif inner := list(_not_honoured(value, field, f"{key}.")):
            yield from inner
        elif field["properties"] and not any(honoured.startswith(f"{key}.") for honoured in HONOURED):
            yield key  # Even an empty block can switch a feature on.
