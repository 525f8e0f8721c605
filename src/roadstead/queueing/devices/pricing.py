"""Turns a pod's claims into amounts of the resources that `resources.deviceClassMappings` names."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from roadstead.api.core import PodClaim, PodSpec
from roadstead.api.devices import CLAIM_TEMPLATES, DEVICE_CLASSES, RESOURCE_SLICES, Device, DeviceWish
from roadstead.api.kueue.configuration import DeviceClassMapping, DeviceSource, Resources
from roadstead.api.meta import Object, object_key
from roadstead.api.quantity import parse_quantity
from roadstead.kube.cache import Cache
from roadstead.queueing.catalog import respecified
from roadstead.queueing.devices.selectors import may_match
from roadstead.scheduling.accounting import Amounts, total_of


class UnknownCharge(ValueError):
    """What the pod's devices cost cannot be told, so it must wait."""


class DevicePricing:
    """Without mappings nothing is watched, so the cluster need not serve the API."""

    def __init__(self, cache: Cache, settings: Resources, on_change: Callable[[Iterable[str]], None]) -> None:
        """`on_change` is called with the namespaces whose pods may now cost something else."""
        self._mappings: dict[str, list[DeviceClassMapping]] = {}  # A class has several if they differ in counter.
        for mapping in settings.device_class_mappings:
            for name in mapping.device_class_names:
                self._mappings.setdefault(name, []).append(mapping)
        self._on_change = on_change
        self._namespaces: set[str] = set()  # those that have been priced since the classes or devices last changed
        self._templates = cache.informer(CLAIM_TEMPLATES)
        self._classes = cache.informer(DEVICE_CLASSES)
        self._slices = cache.informer(RESOURCE_SLICES)
        self._slices_of = self._slices.index(lambda each: [each.spec.driver])
        for informer in (self._templates, self._classes):
            cache.run_while(informer, lambda: bool(self._mappings))
        cache.run_while(self._slices, lambda: any(each.sources for each in settings.device_class_mappings))

        self._templates.on_change(lambda key, *_: on_change([key.partition("/")[0]]))
        for source in (self._classes, self._slices):
            source.on_change(lambda _, old, new, source=source: self._changed(old, new) if source.live else None)  # type: ignore[misc]
            source.on_live.append(lambda: self._changed(None, None))

    def _changed(self, old: Object | None, new: Object | None) -> None:
        if respecified(old, new):
            namespaces, self._namespaces = self._namespaces, set()
            self._on_change(namespaces)

    def charge(self, namespace: str, spec: PodSpec, amounts: Amounts) -> Amounts:
        """`amounts` with the pod's devices added. Raises `UnknownCharge`."""
        if self._mappings:
            self._namespaces.add(namespace)
        wishes = [wish for claim in spec.resource_claims for wish in self._wishes(namespace, claim)]
        amounts = dict(amounts)
        # A class can also be asked for as an extended resource, and must cost the same either way.
        for device_class in filter(None, map(self._classes.get, self._mappings)):
            if count := amounts.pop(device_class.spec.extended_resource_name, None):
                wishes.append(DeviceWish(device_class_name=device_class.key, count=int(count)))
        if unmapped := [wish.device_class_name for wish in wishes if wish.device_class_name not in self._mappings]:
            raise UnknownCharge(f"DeviceClass {unmapped[0]} is not in resources.deviceClassMappings")
        prices = [self._price(wish, mapping) for wish in wishes for mapping in self._mappings[wish.device_class_name]]
        return total_of([amounts, *prices])

    def _wishes(self, namespace: str, claim: PodClaim) -> Iterator[DeviceWish]:
        name = claim.resource_claim_template_name
        if not name:
            raise UnknownCharge(f"the claim {claim.name} names a ResourceClaim; use a ResourceClaimTemplate")
        if not self._mappings:
            raise UnknownCharge("the operator's configuration has no resources.deviceClassMappings")
        template = self._templates.get(object_key(namespace, name))
        if template is None:
            raise UnknownCharge(f"ResourceClaimTemplate {name} doesn't exist in namespace {namespace}")
        for request in template.spec.spec.devices.requests:
            wish = request.exactly
            if wish is None or wish.allocation_mode != "ExactCount" or wish.admin_access:
                used = (
                    "firstAvailable" if wish is None else "adminAccess" if wish.admin_access else "allocationMode All"
                )
                raise UnknownCharge(f"ResourceClaimTemplate {name} uses {used}; ask for an exact count of one class")
            yield wish

    def _price(self, wish: DeviceWish, mapping: DeviceClassMapping) -> Amounts:
        if not (counters := [source.counter for source in mapping.sources if source.counter]):
            return {mapping.name: Fraction(wish.count)}
        prices = [price for counter in counters if (price := self._dearest(counter, wish)) is not None]
        if not prices:
            raise UnknownCharge(f"no device that it could get consumes the counter {counters[0].name}")
        return {mapping.name: max(prices) * wish.count}

    def _dearest(self, counter: DeviceSource, wish: DeviceWish) -> Fraction | None:
        """Which device the pod will get is not known yet, so it pays for the largest that it could."""
        device_class = self._classes.get(wish.device_class_name)
        if device_class is None:
            raise UnknownCharge(f"DeviceClass {wish.device_class_name} doesn't exist")
        expressions = [each.cel.expression for each in device_class.spec.selectors + wish.selectors if each.cel]
        expressions.append(counter.device_selector.cel.expression)
        dearest = None
        for offer in self._slices_of[counter.driver]:
            for device in offer.spec.devices:
                price = _consumption(device, counter.name)
                dearer = price is not None and (dearest is None or price > dearest)
                if dearer and all(may_match(each, counter.driver, device) for each in expressions):
                    dearest = price
        return dearest


def _consumption(device: Device, counter: str) -> Fraction | None:
    amounts = [
        parse_quantity(each.counters[counter].value) for each in device.consumes_counters if counter in each.counters
    ]
    return max(Fraction(0), *amounts) if amounts else None
