"""The operator's settings for AppWrappers. The keys that upstream has are spelt as there."""

from datetime import timedelta
from typing import Annotated, Literal

from msgspec import field

from roadstead.api.appwrapper.model import GROUP
from roadstead.api.checks import (
    Errors,
    check_label_value,
    check_qualified_name,
    entry,
    is_dns_label,
    is_dns_subdomain,
    shown,
)
from roadstead.api.constraints import Count, Range
from roadstead.api.duration import Duration, parse_duration
from roadstead.api.meta import FieldError
from roadstead.api.model import Model, to_json

_GPU_HEALTH = "autopilot.ibm.com/gpuhealth"
_NEVER_WRAPPED = {
    "rbac.authorization.k8s.io": "the right to create a role or a binding does not say which rights it may give",
    GROUP: "wrappers cannot be nested",
}


class FaultTolerance(Model):
    """What holds for a wrapper whose annotations do not say otherwise."""

    admission_grace_period: Duration = "1m"
    warmup_grace_period: Duration = "5m"
    failure_grace_period: Duration = "1m"
    reset_pause: Duration = "90s"
    retry_limit: Count = 3
    deletion_grace_period: Duration = "10m"
    grace_period_ceiling: Duration = "24h"
    success_ttl_ceiling: Duration = field(default="168h", name="successTTLCeiling")


class HealthMark(Model):
    """A node's label, which is treated as a taint would be."""

    key: str
    effect: Literal["PreferNoSchedule", "NoSchedule", "NoExecute"]
    value: str = ""


class Autopilot(Model):
    inject_anti_affinities: bool = True
    monitor_nodes: bool = True
    resource_taints: dict[str, tuple[HealthMark, ...]] | None = None
    prefer_no_schedule_weight: Annotated[int, Range(1, 100)] = 50

    @property
    def marks(self) -> dict[str, tuple[HealthMark, ...]]:
        """By the resource whose users must heed them."""
        if self.resource_taints is not None:
            return self.resource_taints
        return {
            "nvidia.com/gpu": (
                HealthMark(key=_GPU_HEALTH, value="WARN", effect="PreferNoSchedule"),
                HealthMark(key=_GPU_HEALTH, value="TESTING", effect="NoSchedule"),
                HealthMark(key=_GPU_HEALTH, value="EVICT", effect="NoExecute"),
            )
        }


class ExtraKind(Model):
    api_version: str
    kind: str
    resource: str
    """Its plural, as in a Role."""


class AppWrapperSettings(Model):
    fault_tolerance: FaultTolerance = field(default_factory=FaultTolerance)
    autopilot: Autopilot = field(default_factory=Autopilot)
    default_queue_name: str = ""
    scheduler_name: str = ""
    extra_kinds: tuple[ExtraKind, ...] = ()


def check_settings(settings: AppWrapperSettings, path: str) -> Errors:
    yield from _check_periods(settings.fault_tolerance, f"{path}.faultTolerance")
    for key, name in (("defaultQueueName", settings.default_queue_name), ("schedulerName", settings.scheduler_name)):
        if name and not (is_dns_subdomain(name) and len(name) <= 63):
            yield FieldError(f"{path}.{key}", f"{shown(name)} must be up to 63 lower-case letters, digits, '-' and '.'")
    for resource, marks in settings.autopilot.marks.items():
        for index, each in enumerate(marks):
            here = f"{entry(f'{path}.autopilot.resourceTaints', resource)}[{index}]"
            yield from check_qualified_name(each.key, f"{here}.key")
            yield from check_label_value(each.value, f"{here}.value")
    for index, extra in enumerate(settings.extra_kinds):
        yield from _check_kind(extra, f"{path}.extraKinds[{index}]")


def _check_periods(tolerance: FaultTolerance, path: str) -> Errors:
    ceiling = parse_duration(tolerance.grace_period_ceiling)
    for key, text in to_json(tolerance).items():
        if isinstance(text, str) and parse_duration(text) < timedelta():
            yield FieldError(f"{path}.{key}", f"cannot be negative, but is {text}")
        elif isinstance(text, str) and key != "successTTLCeiling" and parse_duration(text) > ceiling:
            yield FieldError(
                f"{path}.{key}", f"is {text}, above the gracePeriodCeiling of {tolerance.grace_period_ceiling}"
            )


def _check_kind(extra: ExtraKind, path: str) -> Errors:
    group, _, version = extra.api_version.rpartition("/")
    if not is_dns_label(version) or ("/" in extra.api_version and not is_dns_subdomain(group)):
        yield FieldError(f"{path}.apiVersion", f"must be like v1 or example.com/v1, not {shown(extra.api_version)}")
    elif why := _NEVER_WRAPPED.get(group):
        yield FieldError(f"{path}.apiVersion", f"no kind of {group} can be wrapped, since {why}")
    if not (extra.kind.isascii() and extra.kind.isalnum()):
        yield FieldError(f"{path}.kind", f"must be a kind such as ConfigMap, not {shown(extra.kind)}")
    if not is_dns_label(extra.resource):
        yield FieldError(f"{path}.resource", f"must be a plural such as configmaps, not {shown(extra.resource)}")
