"""What one pod will really ask of its node, once the API server has filled in its defaults."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from roadstead.api.core import Container, LimitRangeItem, PodSpec, ResourceList, ResourceRequirements
from roadstead.api.quantity import parse_quantity, whole_units
from roadstead.scheduling.demand import Units

Amounts: TypeAlias = dict[str, Fraction]


class _Resources(NamedTuple):
    requests: Amounts
    limits: Amounts


class UnusablePod(ValueError):
    """The API server would refuse to create this pod, so quota for it would be wasted."""


def pod_requests(spec: PodSpec, ranges: Sequence[LimitRangeItem] = (), overhead: ResourceList | None = None) -> Amounts:
    """`overhead` is that of its RuntimeClass.

    Raises `UnusablePod` or `QuantityError`.
    """
    per_container = [item for item in ranges if item.type == "Container"]
    total = _peak(spec, lambda container: _defaulted(container, per_container).requests)
    ceiling = _peak(spec, lambda container: _defaulted(container, per_container).limits)
    if spec.resources:
        own = _pod_level(spec, spec.resources)
        _check_holds_containers(own, total, spec.containers, per_container)
        total |= own.requests
        ceiling |= own.limits
        _check("the pod", total, own.limits, ())
    _check_bounds("the pod", total, ceiling, [each for each in ranges if each.type == "Pod"])
    return total_of([total, _amounts(spec.overhead or overhead or {})])


def in_units(amounts: Amounts) -> Units:
    return tuple(sorted((resource, whole_units(resource, amount)) for resource, amount in amounts.items()))


def taken_on_node(requests: Amounts) -> Units:
    """Every pod also takes one of its node's places for pods."""
    return tuple(each for each in in_units(requests | {"pods": Fraction(1)}) if each[1])


def _stated(container: Container) -> _Resources:
    """A container's own limit becomes its request before any LimitRange is consulted."""
    limits = _amounts(container.resources.limits)
    return _Resources(limits | _amounts(container.resources.requests), limits)


def _defaulted(container: Container, ranges: Sequence[LimitRangeItem]) -> _Resources:
    requests, limits = _stated(container)
    for item in ranges:
        limits = _amounts(item.default) | limits
        requests = _amounts(item.default_request) | requests
    requests = limits | requests
    _check(f"container {container.name}", requests, limits, ranges)
    return _Resources(requests, limits)


def _peak(spec: PodSpec, amounts: Callable[[Container], Amounts]) -> Amounts:
    """The most that is needed at any stage of the pod's life."""
    stages = [total_of(map(amounts, together)) for together in _stages(spec)]
    return {resource: max(stage.get(resource, Fraction()) for stage in stages) for resource in total_of(stages)}


def _stages(spec: PodSpec) -> Iterator[list[Container]]:
    sidecars: list[Container] = []
    for container in spec.init_containers:
        if container.restart_policy == "Always":
            sidecars.append(container)
        else:
            yield [*sidecars, container]
    yield [*sidecars, *spec.containers]


def _check(who: str, requests: Amounts, limits: Amounts, ranges: Iterable[LimitRangeItem]) -> None:
    for resource, request in requests.items():
        if request < 0:
            raise UnusablePod(f"{who} requests a negative amount of {resource}")
        if request > limits.get(resource, request):
            raise UnusablePod(f"{who} requests more {resource} than its limit")
    _check_bounds(who, requests, limits, ranges)


def _check_bounds(who: str, requests: Amounts, limits: Amounts, ranges: Iterable[LimitRangeItem]) -> None:
    for item in ranges:
        for resource, least in item.min.items():
            if requests.get(resource, 0) < parse_quantity(least):
                raise UnusablePod(f"{who} requests less {resource} than the LimitRange's minimum of {least}")
            # A pod's limit leaves out the containers that have none, so it can be below the pod's request.
            if resource in limits and limits[resource] < parse_quantity(least):
                raise UnusablePod(f"{who} has a limit for {resource} below the LimitRange's minimum of {least}")
        for resource, most in item.max.items():
            if max(requests.get(resource, 0), limits.get(resource, 0)) > parse_quantity(most):
                raise UnusablePod(f"{who} asks for more {resource} than the LimitRange's maximum of {most}")
            if resource not in limits:
                raise UnusablePod(f"{who} needs a limit for {resource}, since the LimitRange has a maximum of {most}")


def _pod_level(spec: PodSpec, resources: ResourceRequirements) -> _Resources:
    """A pod with limits of its own gets its missing requests from what its containers state, or else from the limits.

    That too happens before any LimitRange is consulted.
    """
    requests, limits = _shareable(_amounts(resources.requests)), _shareable(_amounts(resources.limits))
    if limits:
        requests = limits | _shareable(_peak(spec, lambda container: _stated(container).requests)) | requests
    return _Resources(requests, limits)


def _check_holds_containers(
    pod: _Resources, total: Amounts, containers: Iterable[Container], ranges: Sequence[LimitRangeItem]
) -> None:
    for resource, request in pod.requests.items():
        if request < total.get(resource, request):
            raise UnusablePod(f"the pod requests less {resource} than its containers")
    for container in containers:
        for resource, limit in _defaulted(container, ranges).limits.items():
            if limit > pod.limits.get(resource, limit):
                raise UnusablePod(f"container {container.name} has a higher limit for {resource} than the pod")


def _shareable(amounts: Amounts) -> Amounts:
    """The resources that can be stated for a pod as a whole."""
    return {
        resource: amount
        for resource, amount in amounts.items()
        if resource in ("cpu", "memory") or resource.startswith("hugepages-")
    }


def _amounts(resources: ResourceList) -> Amounts:
    return {resource: parse_quantity(quantity) for resource, quantity in resources.items()}


def total_of(parts: Iterable[Amounts]) -> Amounts:
    total: Amounts = {}
    for part in parts:
        for resource, amount in part.items():
            total[resource] = total.get(resource, 0) + amount
    return total
