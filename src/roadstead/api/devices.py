"""Dynamic resource allocation: what pods claim, and what drivers offer. The models are partial."""

from msgspec import field

from roadstead.api.kueue.configuration import CelSelector
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.quantity import Quantity


class Selector(Model):
    cel: CelSelector | None = None


class DeviceWish(Model):
    device_class_name: str = ""
    selectors: tuple[Selector, ...] = ()
    allocation_mode: str = "ExactCount"
    count: int = 1
    admin_access: bool = False


class DeviceRequest(Model):
    exactly: DeviceWish | None = None


class DeviceClaim(Model):
    requests: tuple[DeviceRequest, ...] = ()


class ClaimSpec(Model):
    devices: DeviceClaim = field(default_factory=DeviceClaim)


class ClaimTemplateSpec(Model):
    spec: ClaimSpec = field(default_factory=ClaimSpec)


class ClaimTemplate(Object):
    spec: ClaimTemplateSpec = field(default_factory=ClaimTemplateSpec)


class DeviceClassSpec(Model):
    selectors: tuple[Selector, ...] = ()
    extended_resource_name: str = ""


class DeviceClass(Object):
    spec: DeviceClassSpec = field(default_factory=DeviceClassSpec)


class Amount(Model):
    value: Quantity = 0


class CounterUse(Model):
    counters: dict[str, Amount] = {}


class Device(Model):
    attributes: dict[str, dict[str, bool | int | str]] = {}
    """Each has one entry, whose key is its type."""
    capacity: dict[str, Amount] = {}
    consumes_counters: tuple[CounterUse, ...] = ()


class SliceSpec(Model):
    driver: str = ""
    devices: tuple[Device, ...] = ()


class ResourceSlice(Object):
    spec: SliceSpec = field(default_factory=SliceSpec)


_GROUP = "resource.k8s.io"
CLAIM_TEMPLATES = Resource(_GROUP, "v1", "ResourceClaimTemplate", "resourceclaimtemplates", ClaimTemplate)
DEVICE_CLASSES = Resource(_GROUP, "v1", "DeviceClass", "deviceclasses", DeviceClass, namespaced=False)
RESOURCE_SLICES = Resource(_GROUP, "v1", "ResourceSlice", "resourceslices", ResourceSlice, namespaced=False)
