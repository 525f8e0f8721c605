"""The Configuration file. Unlike v1beta2's, its fair sharing and its wait for pods are off unless `enable` is true."""

from collections.abc import Iterator
from datetime import timedelta
from typing import get_args

from roadstead.api.checks import Errors
from roadstead.api.dialect import Dialect, Recast
from roadstead.api.duration import parse_duration
from roadstead.api.kueue.configuration import Strategy
from roadstead.api.meta import FieldError, LabelSelector
from roadstead.api.model import Json, Model

API_VERSION = "config.kueue.x-k8s.io/v1beta1"

NEVER = "2562047h"
"""The longest duration, 292 years. v1beta2 has no other way to say that pods may take as long as they like."""

_SWITCHED = ("waitForPodsReady", "fairSharing")


class _Switch(Model):
    enable: bool = False


class _PodSelectors(Model):
    namespace_selector: LabelSelector | None = None
    pod_selector: LabelSelector | None = None


class _PodOptions(Model):
    pod_options: _PodSelectors | None = None


class _ListedPerQueue(Model):
    max_count: int = 0


class _Listing(Model):
    cluster_queues: _ListedPerQueue | None = None
    update_interval_seconds: int = 0


class _QueueVisibility(Model):
    queue_visibility: _Listing | None = None


CONFIGURATION = Dialect(
    recast=(
        *(Recast(block, _Switch) for block in _SWITCHED),
        Recast("", _QueueVisibility, ("visibilityServer",)),
        Recast("integrations", _PodOptions),
        Recast("resources", stored=("quotaCheckStrategy",)),
        Recast("resources.deviceClassMappings[]", stored=("sources",)),
        Recast("multiKueue", stored=("clusterProfile", "incrementalDispatcherConfig")),
        Recast("metrics.customLabels[]", stored=("sourceKind", "trackedValues")),
    ),
    keywords={"fairSharing": {"required": None}},
)
"""For its schema only: a file is converted one way, by the functions below, which take one that fits the schema."""


def check(body: Json) -> Errors:
    waiting = body.get("waitForPodsReady") or {}
    if waiting.get("enable") and parse_duration(waiting.get("timeout") or NEVER) == timedelta(0):
        yield FieldError("waitForPodsReady.timeout", "must be more than 0; to have no limit, set enable to false")


def idle_keys(body: Json) -> Iterator[tuple[str, str]]:
    """The keys that Kueue itself accepts and ignores, each with the end of a sentence that says why."""
    for name in _SWITCHED:
        block = _present(body.get(name))
        if not block.pop("enable", False):
            yield from ((f"{name}.{key}", f"has no effect unless {name}.enable is true") for key in block)
    if "podOptions" in _present(body.get("integrations")):
        yield "integrations.podOptions", "has no effect; use managedJobsNamespaceSelector"
    if "queueVisibility" in _present(body):
        yield "queueVisibility", "has no effect; the visibility API has replaced it"


def in_force(body: Json) -> Json:
    """The file without `idle_keys` and switches. The keys that are left are spelt alike in both versions."""
    kept = _without(body, "queueVisibility", *_SWITCHED)
    if "integrations" in kept:
        kept["integrations"] = _without(kept["integrations"], "podOptions")
    return kept | {name: _without(body[name], "enable") for name in _SWITCHED if _present(body.get(name)).get("enable")}


def with_defaults(kept: Json) -> Json:
    """What is `in_force`, as a v1beta2 file that means the same."""
    waiting, sharing = kept.get("waitForPodsReady"), kept.get("fairSharing")
    waiting = {"timeout": NEVER} if waiting is None else {"timeout": "5m", "blockAdmission": True} | waiting
    if sharing is not None:
        sharing = {"preemptionStrategies": sharing.get("preemptionStrategies") or list(get_args(Strategy))}
    return kept | {"waitForPodsReady": waiting, "fairSharing": sharing}


def _present(block: Json | None) -> Json:
    return {key: value for key, value in (block or {}).items() if value is not None}


def _without(block: Json, *keys: str) -> Json:
    return {key: value for key, value in _present(block).items() if key not in keys}
