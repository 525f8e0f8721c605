"""A custom kind, and the CustomResourceDefinition that installs it."""

from dataclasses import dataclass
from typing import Literal

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.api.schema import schema_of

# Models leave these two to their `Resource`.
_TYPE_FIELDS = {
    "apiVersion": {"type": "string", "description": "The group and version that this object is written in."},
    "kind": {"type": "string", "description": "What sort of object this is."},
}


@dataclass(frozen=True)
class Column:
    """A column of `kubectl get`. A wide one shows only with `-o wide`."""

    name: str
    path: str
    type: Literal["string", "integer", "boolean", "date"] = "string"
    wide: bool = False

    def manifest(self) -> Json:
        return {"name": self.name, "jsonPath": self.path, "type": self.type} | ({"priority": 1} if self.wide else {})


AGE = Column("Age", ".metadata.creationTimestamp", "date")


def condition_column(condition: str) -> Column:
    return Column(condition, f".status.conditions[?(@.type=='{condition}')].status")


@dataclass(frozen=True)
class Version:
    """One served version of a kind. A model with a `status` gets the status subresource."""

    resource: Resource[Object]
    columns: tuple[Column, ...] = ()
    selectable_fields: tuple[str, ...] = ()

    def manifest(self, *, stored: bool) -> Json:
        schema = schema_of(self.resource.model)
        schema["properties"] = _TYPE_FIELDS | schema["properties"]
        return _without_empty(
            name=self.resource.version,
            served=True,
            storage=stored,
            schema={"openAPIV3Schema": schema},
            subresources={"status": {}} if "status" in schema["properties"] else {},
            additionalPrinterColumns=[column.manifest() for column in self.columns],
            selectableFields=[{"jsonPath": path} for path in self.selectable_fields],
        )


@dataclass(frozen=True)
class CustomKind:
    """A kind that we serve. The first of its versions is the one that is stored."""

    versions: tuple[Version, ...]
    short_names: tuple[str, ...] = ()

    @property
    def resource(self) -> Resource[Object]:
        return self.versions[0].resource

    def manifest(self) -> Json:
        resource = self.resource
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": resource.qualified_name},
            "spec": {
                "group": resource.group,
                "scope": "Namespaced" if resource.namespaced else "Cluster",
                "names": _without_empty(
                    kind=resource.kind,
                    listKind=f"{resource.kind}List",
                    singular=resource.kind.lower(),
                    plural=resource.plural,
                    shortNames=list(self.short_names),
                ),
                "versions": [version.manifest(stored=version is self.versions[0]) for version in self.versions],
            },
        }


def _without_empty(**fields: object) -> Json:
    # The API server drops empty lists, so `kubectl apply` would take them for a change every time.
    return {name: value for name, value in fields.items() if value not in ([], {})}
