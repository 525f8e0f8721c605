"""What the types of the Configuration file cannot say about fair sharing, resources and workers."""

from collections.abc import Iterable, Sequence
from typing import get_args

from roadstead.api.checks import Errors, check_label_value, check_qualified_name, is_dns_label, is_dns_subdomain, shown
from roadstead.api.kueue.configuration import (
    Configuration,
    DeviceClassMapping,
    DeviceClassSource,
    Resources,
    Strategy,
)
from roadstead.api.meta import FieldError

MAX_MAPPINGS = 16
MAX_CLASSES_PER_MAPPING = 8
MAX_DRIVER_LENGTH = 63

_MAPPINGS = "resources.deviceClassMappings"


def check_policies(configuration: Configuration) -> Errors:
    first, second = get_args(Strategy)
    sharing = configuration.fair_sharing
    if sharing and sharing.preemption_strategies not in ((first,), (second,), (first, second)):
        yield FieldError("fairSharing.preemptionStrategies", f"must list {first}, {second}, or both in that order")
    yield from _check_resources(configuration.resources)
    yield from check_label_value(configuration.multi_kueue.origin, "multiKueue.origin")


def _check_resources(resources: Resources) -> Errors:
    if resources.exclude_resource_prefixes and resources.quota_check_strategy == "IgnoreUndeclared":
        problem = "IgnoreUndeclared cannot be combined with excludeResourcePrefixes; keep one of the two"
        yield FieldError("resources.quotaCheckStrategy", problem)
    yield from _check_distinct(
        (each.input for each in resources.transformations), "resources.transformations[{}].input"
    )

    mappings = resources.device_class_mappings
    if len(mappings) > MAX_MAPPINGS:
        yield FieldError(_MAPPINGS, f"may have at most {MAX_MAPPINGS} entries, not {len(mappings)}")
        return
    yield from _check_distinct((each.name for each in mappings), _MAPPINGS + "[{}].name")
    for index, mapping in enumerate(mappings):
        yield from _check_mapping(mapping, mappings[:index], f"{_MAPPINGS}[{index}]")


def _check_mapping(mapping: DeviceClassMapping, earlier: Sequence[DeviceClassMapping], path: str) -> Errors:
    yield from check_qualified_name(mapping.name, f"{path}.name")
    classes = mapping.device_class_names
    if not 1 <= len(classes) <= MAX_CLASSES_PER_MAPPING:
        problem = f"must have 1 to {MAX_CLASSES_PER_MAPPING} entries, not {len(classes)}"
        yield FieldError(f"{path}.deviceClassNames", problem)
        return
    yield from _check_distinct(classes, path + ".deviceClassNames[{}]")
    for index, name in enumerate(classes):
        here = f"{path}.deviceClassNames[{index}]"
        yield from check_qualified_name(name, here)
        for other in earlier:
            if name in other.device_class_names and not _by_different_counters(mapping, other):
                problem = "two mappings can share a class only if each has a counter of its own"
                yield FieldError(here, f"{shown(name)} is already charged as {shown(other.name)}; {problem}")
    for index, source in enumerate(mapping.sources):
        yield from _check_source(source, f"{path}.sources[{index}]")


def _by_different_counters(*mappings: DeviceClassMapping) -> bool:
    counters = (each.sources[0].counter for each in mappings if each.sources)
    return len({counter.name for counter in counters if counter}) == len(mappings)


def _check_source(source: DeviceClassSource, path: str) -> Errors:
    if source.capacity:
        yield FieldError(f"{path}.capacity", "is an alpha feature of Kueue that Roadstead lacks; use a counter")
    elif (counter := source.counter) is None:
        yield FieldError(f"{path}.counter", "is required")
    elif not is_dns_label(counter.name):
        problem = f"{shown(counter.name)} is not a counter's name; use lower-case letters, digits and '-'"
        yield FieldError(f"{path}.counter.name", problem)
    elif len(counter.driver) > MAX_DRIVER_LENGTH or not is_dns_subdomain(counter.driver):
        problem = f"must be a domain name in lower case, of at most {MAX_DRIVER_LENGTH} characters"
        yield FieldError(f"{path}.counter.driver", f"{problem}, not {shown(counter.driver)}")
    elif not counter.device_selector.cel.expression.strip():
        yield FieldError(
            f"{path}.counter.deviceSelector.cel.expression", "is empty; to select every device, use 'true'"
        )


def _check_distinct(names: Iterable[str], path: str) -> Errors:
    """`path` has `{}` for the index."""
    first_at: dict[str, int] = {}
    for index, name in enumerate(names):
        if (first := first_at.setdefault(name, index)) != index:
            yield FieldError(path.format(index), f"{shown(name)} is already at {path.format(first)}; keep one of them")
