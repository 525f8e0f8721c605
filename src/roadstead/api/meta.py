"""What all Kubernetes objects share: metadata, conditions, label selectors, and where a kind is served."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Generic, Literal, Self, TypeVar

from roadstead.api.constraints import Atomic, Int64, KeyedBy, LabelName, Pattern, Range, Size
from roadstead.api.model import Model

_INTEGER = re.compile("[-+]?[0-9]{1,19}")


class OwnerReference(Model):
    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool = False
    block_owner_deletion: bool = False


class ObjectMeta(Model):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    deletion_grace_period_seconds: int | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: tuple[str, ...] = ()
    owner_references: tuple[OwnerReference, ...] = ()

    @property
    def controller(self) -> OwnerReference | None:
        return next((owner for owner in self.owner_references if owner.controller), None)


def object_key(namespace: str, name: str) -> str:
    """`namespace/name`, or the bare name of a cluster-scoped object."""
    return f"{namespace}/{name}" if namespace else name


class Object(Model):
    """Anything with metadata. Used as it is, it reads only the metadata of any kind."""

    metadata: ObjectMeta

    @property
    def key(self) -> str:
        return object_key(self.metadata.namespace, self.metadata.name)

    @property
    def deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None


ObjectT = TypeVar("ObjectT", bound=Object)
ObjectT_co = TypeVar("ObjectT_co", bound=Object, covariant=True)


@dataclass(frozen=True)
class Resource(Generic[ObjectT_co]):
    """A collection on the API server, and the model that its objects are read into."""

    group: str
    version: str
    kind: str
    plural: str
    model: type[ObjectT_co]
    namespaced: bool = True
    label_selector: str = ""
    field_selector: str = ""
    only_in: str = ""
    """A namespace, for a collection that is not listed and watched across all."""

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def qualified_name(self) -> str:
        """`plural.group`, which is also the name of a custom kind's CRD."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def where(self, *, labels: str = "", fields: str = "", namespace: str = "") -> Self:
        """The part of this collection that matches the selectors."""
        return replace(self, label_selector=labels, field_selector=fields, only_in=namespace)

    def owner_reference(self, owner: Object) -> OwnerReference:
        """The reference that makes `owner`, an object of this kind, the controller of another."""
        return OwnerReference(
            api_version=self.api_version,
            kind=self.kind,
            name=owner.metadata.name,
            uid=owner.metadata.uid,
            controller=True,
            block_owner_deletion=True,
        )


class Condition(Model):
    """One fact about an object, and since when it has been so."""

    type: Annotated[LabelName, Size(max=316)]
    """The fact, in CamelCase."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: Annotated[str, Size(1, 1024), Pattern("^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$")]
    """Why, as one word for programs."""
    message: Annotated[str, Size(max=32768)]
    """Why, for people. May be empty."""
    last_transition_time: datetime
    """When the status last changed."""
    observed_generation: Annotated[Int64, Range(min=0)] | None = None
    """The object's metadata.generation when this was written."""

    @property
    def holds(self) -> bool:
        return self.status == "True"


Conditions = Annotated[tuple[Condition, ...], KeyedBy("type")]


def find_condition(conditions: Iterable[Condition], type: str) -> Condition | None:
    for condition in conditions:
        if condition.type == type:
            return condition
    return None


def with_condition(
    conditions: tuple[Condition, ...],
    type: str,
    holds: bool,
    reason: str,
    message: str,
    *,
    now: datetime,
    generation: int | None = None,
) -> tuple[Condition, ...]:
    """`conditions` with this one set. Its transition time moves only if its status does."""
    old = find_condition(conditions, type)
    status: Literal["True", "False"] = "True" if holds else "False"
    new = Condition(
        type=type,
        status=status,
        reason=reason,
        message=message[:32768],
        last_transition_time=old.last_transition_time if old and old.status == status else now.replace(microsecond=0),
        observed_generation=generation,
    )
    return tuple(new if each is old else each for each in conditions) if old else (*conditions, new)


class Requirement(Model):
    """One expression of a label selector or a node selector."""

    key: str
    """The label to look at."""
    operator: str
    """In, NotIn, Exists or DoesNotExist."""
    values: tuple[str, ...] = ()
    """What In and NotIn compare the label with."""

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt" if value is not None and len(self.values) == 1:
                if not (_INTEGER.fullmatch(value) and _INTEGER.fullmatch(self.values[0])):
                    return False
                difference = int(value) - int(self.values[0])
                return difference > 0 if self.operator == "Gt" else difference < 0
        return False


class LabelSelector(Model):
    match_labels: dict[str, str] = {}
    """Labels that must all be present, with these values."""
    match_expressions: tuple[Requirement, ...] = ()
    """Expressions that must all hold."""

    CONSTRAINTS = (Atomic(),)

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(e.matches(labels) for e in self.match_expressions)


@dataclass(frozen=True)
class FieldError:
    """What is wrong with one field, such as `spec.podSets[0].count`."""

    path: str
    problem: str

    def __str__(self) -> str:
        return f"{self.path}: {self.problem}"
