"""Kubernetes' own types, as they are embedded in custom kinds.

Spelt out, they would make a CRD too large for `kubectl apply`, and would tie it to one version of Kubernetes. So they
are opaque in the CRD, and raw JSON in the model, which loses no field of them.
"""

from typing import Annotated, Any

import msgspec
from msgspec import Raw

from roadstead.api.constraints import Atomic, Default, KeyedBy, Native
from roadstead.api.model import Json, Model, encode, without_nulls

ABSENT = Raw()

Affinity = Annotated[Raw, Native("io.k8s.api.core.v1.Affinity")]
ClaimTemplate = Annotated[Raw, Native("io.k8s.api.core.v1.PersistentVolumeClaim")]
ContainerSecurity = Annotated[Raw, Native("io.k8s.api.core.v1.SecurityContext")]
EnvVar = Annotated[Raw, Native("io.k8s.api.core.v1.EnvVar")]
JobTemplate = Annotated[Raw, Native("io.k8s.api.batch.v1.JobTemplateSpec")]
Metric = Annotated[Raw, Native("io.k8s.api.autoscaling.v2.MetricSpec")]
PodSecurity = Annotated[Raw, Native("io.k8s.api.core.v1.PodSecurityContext")]
PodTemplate = Annotated[Raw, Native("io.k8s.api.core.v1.PodTemplateSpec")]
Resources = Annotated[Raw, Native("io.k8s.api.core.v1.ResourceRequirements")]
Volume = Annotated[Raw, Native("io.k8s.api.core.v1.Volume")]
VolumeMount = Annotated[Raw, Native("io.k8s.api.core.v1.VolumeMount")]

BY_NAME = KeyedBy("name")


class Embedding(Model):
    """A model that has raw fields. As decoded, each is a view that would keep alive the page that it arrived in."""

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if isinstance(value, Raw) and value is not ABSENT:
                msgspec.structs.force_setattr(self, name, value.copy())
            elif isinstance(value, tuple) and value and isinstance(value[0], Raw):
                msgspec.structs.force_setattr(self, name, tuple(each.copy() for each in value))


class TemplateMetadata(Model):
    """The metadata of an object that is yet to be made."""

    name: str = ""
    namespace: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: tuple[str, ...] = ()


class LocalReference(Model):
    """An object in the same namespace."""

    name: Annotated[str, Default("")] = ""

    CONSTRAINTS = (Atomic(),)


def plain(value: Any) -> Json:
    """A raw object or a model as dicts and lists of the caller's own, without the nulls that Go and YAML leave."""
    return without_nulls(msgspec.json.decode(encode(value))) or {} if value else {}


def raw(value: Json) -> Raw:
    return Raw(encode(value))


def within(target: Json, *names: str) -> Json:
    """The map at this path, which is made if it is missing."""
    for name in names:
        target = target.setdefault(name, {})
    return target
