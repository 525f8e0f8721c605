"""A custom kind, and the CustomResourceDefinition that installs it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from roadstead.api.dialect import Dialect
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
class Scale:
    """Where `kubectl scale` and autoscalers find the wanted size, the present size, and the selector of the pods."""

    wanted: str
    present: str
    selector: str

    def manifest(self) -> Json:
        return {"specReplicasPath": self.wanted, "statusReplicasPath": self.present, "labelSelectorPath": self.selector}


@dataclass(frozen=True)
class Version:
    """One served version of a kind. A model with a `status` gets the status subresource."""

    resource: Resource[Object]
    columns: tuple[Column, ...] = ()
    selectable_fields: tuple[str, ...] = ()
    dialect: Dialect | None = None
    """For an earlier version, how it differs from the stored one, whose model its `resource` has."""
    scale: Scale | None = None
    deprecated: bool = False

    def earlier(self, name: str, dialect: Dialect, *, deprecated: bool = True) -> "Version":
        """An earlier version, with the same columns."""
        moved = {f".{path}": f".{path.rpartition('.')[0]}.{earlier}" for path, earlier in dialect.renamed.items()}
        columns = tuple(replace(column, path=moved.get(column.path, column.path)) for column in self.columns)
        return Version(replace(self.resource, version=name), columns, dialect=dialect, deprecated=deprecated)

    def schema(self) -> Json:
        return self.dialect.schema(self.resource.model) if self.dialect else schema_of(self.resource.model)

    def manifest(self, *, stored: bool) -> Json:
        schema = self.schema()
        schema["properties"] = _TYPE_FIELDS | schema["properties"]
        return _without_empty(
            name=self.resource.version,
            served=True,
            storage=stored,
            schema={"openAPIV3Schema": _as_stored(schema)},
            subresources=({"status": {}} if "status" in schema["properties"] else {})
            | ({"scale": self.scale.manifest()} if self.scale else {}),
            additionalPrinterColumns=[column.manifest() for column in self.columns],
            selectableFields=[{"jsonPath": path} for path in self.selectable_fields],
        ) | ({"deprecated": True} if self.deprecated else {})


@dataclass(frozen=True)
class CustomKind:
    """A kind that we serve. The first of its versions is the one that is stored."""

    versions: tuple[Version, ...]
    short_names: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()

    @property
    def resource(self) -> Resource[Object]:
        return self.versions[0].resource

    @property
    def needs_conversion(self) -> bool:
        return any(version.dialect and version.dialect.needs_conversion for version in self.versions)

    def manifest(self, webhook: Json | None = None) -> Json:
        """`webhook` is the `clientConfig` of the conversion webhook.

        Without one, versions that need it are left out: the API server would store their objects with fields missing.
        """
        resource = self.resource
        versions = self.versions[:1] if self.needs_conversion and not webhook else self.versions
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
                    categories=list(self.categories),
                ),
                "versions": [version.manifest(stored=version is versions[0]) for version in versions],
            }
            | ({"conversion": conversion_by(webhook)} if self.needs_conversion and webhook else {}),
        }


def conversion_by(webhook: Json) -> Json:
    """A CRD's `spec.conversion`."""
    return {"strategy": "Webhook", "webhook": {"clientConfig": webhook, "conversionReviewVersions": ["v1"]}}


def _without_empty(**fields: object) -> Json:
    # The API server drops empty lists, so `kubectl apply` would take them for a change every time.
    return {name: value for name, value in fields.items() if value not in ([], {})}


def _as_stored(schema: Any) -> Any:
    """The API server drops empty `properties`, so every apply would find a change to make."""
    if not isinstance(schema, dict):
        return schema
    return {key: _as_stored(value) for key, value in schema.items() if (key, value) != ("properties", {})}
