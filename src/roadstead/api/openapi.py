"""Kubernetes' own types, such as pod templates, are opaque in our CRDs. This checks them by the cluster's schemas."""

from collections import OrderedDict
from functools import cache
from hashlib import blake2b
from typing import Any

import msgspec

from roadstead.api.checks import Errors
from roadstead.api.conformance import MAX_DEPTH, check_shape
from roadstead.api.meta import FieldError
from roadstead.api.model import Json, Model
from roadstead.api.quantity import Quantity
from roadstead.api.schema import schema_of
from roadstead.errors import RoadsteadError

MAX_TEMPLATE_BYTES = 3 * 1024 * 1024  # The most that the API server takes in one request.
REMEMBERED_VERDICTS = 1024

DOCUMENTS = (
    "/openapi/v3/api/v1",
    "/openapi/v3/apis/batch/v1",
    "/openapi/v3/apis/autoscaling/v2",
    "/openapi/v3/apis/networking.k8s.io/v1",
)

_ROOT = "io.k8s.api.core.v1.PodTemplateSpec"
_SCALARS = {
    "io.k8s.apimachinery.pkg.api.resource.Quantity": Quantity,
    "io.k8s.apimachinery.pkg.util.intstr.IntOrString": int | str,
}

# Up to Kubernetes 1.34 its schema also demands `status`, which the API server fills in.
_REALLY_REQUIRED = {"io.k8s.api.batch.v1.PodFailurePolicyOnPodConditionsPattern": ["type"]}

_schema_of = cache(schema_of)


class UnusableDocument(RoadsteadError):
    pass


class _Components(msgspec.Struct):
    schemas: dict[str, msgspec.Raw]


class _Document(msgspec.Struct):
    components: _Components


class TemplateSchema:
    """The schemas in an API server's `DOCUMENTS`. Pod templates need only the first."""

    def __init__(self, *documents: bytes) -> None:
        try:
            parts = (msgspec.json.decode(each, type=_Document).components.schemas for each in documents)
            self._resolver = _Resolver({name: schema.copy() for part in parts for name, schema in part.items()})
            self._schema = self._resolver.named(_ROOT)
        except (msgspec.DecodeError, KeyError) as error:
            raise UnusableDocument(
                f"The API server's OpenAPI document does not describe pod templates ({error});"
                " check that /openapi/v3/api/v1 reaches it unaltered."
            ) from error
        self._verdicts: OrderedDict[bytes, list[FieldError]] = OrderedDict()

    def check(self, template: msgspec.Raw, path: str) -> list[FieldError]:
        """What is wrong with the template at `path`: at most `MAX_ERRORS` errors, down to `MAX_DEPTH` levels."""
        if len(template) > MAX_TEMPLATE_BYTES:
            return [FieldError(path, f"may take at most {MAX_TEMPLATE_BYTES} bytes, not {len(template)}")]
        # Keyed by digest, so that a verdict is small however large its template is.
        digest = blake2b(memoryview(template)).digest()
        if digest in self._verdicts:
            self._verdicts.move_to_end(digest)
        else:
            self._verdicts[digest] = self._judge(template)
            if len(self._verdicts) > REMEMBERED_VERDICTS:
                self._verdicts.popitem(last=False)
        return [
            FieldError(f"{path}.{error.path}" if error.path else path, error.problem)
            for error in self._verdicts[digest]
        ]

    def check_within(self, whole: bytes | msgspec.Raw, model: type[Model]) -> Errors:
        """What is wrong in the `Native` parts of an object of this model."""
        try:
            value = msgspec.json.decode(whole)
        except RecursionError:
            return iter([FieldError("spec", f"is nested more than {MAX_DEPTH} levels deep")])
        return self._check_natives(value, _schema_of(model), "")

    def _check_natives(self, value: Any, schema: Json, path: str) -> Errors:
        if "title" in schema and value is not None:
            yield from check_shape(value, self._resolver.named(schema["title"]), path)
        elif isinstance(value, list) and "items" in schema:
            for index, item in enumerate(value):
                yield from self._check_natives(item, schema["items"], f"{path}[{index}]")
        elif isinstance(value, dict):
            for name, item in value.items():
                if below := schema.get("properties", {}).get(name, schema.get("additionalProperties")):
                    yield from self._check_natives(item, below, f"{path}.{name}".removeprefix("."))

    def _judge(self, template: msgspec.Raw) -> list[FieldError]:
        try:
            return check_shape(msgspec.json.decode(template), self._schema)
        except RecursionError:
            return [FieldError("", f"is nested more than {MAX_DEPTH} levels deep")]
        except msgspec.DecodeError as error:
            return [FieldError("", f"cannot be read: {error}")]


class _Resolver:
    """Replaces references by what they name, and keeps only the keywords that `check_shape` needs."""

    def __init__(self, definitions: dict[str, msgspec.Raw]) -> None:
        self._definitions = definitions
        self._resolved = {name: schema_of(scalar) for name, scalar in _SCALARS.items()}

    def named(self, name: str) -> Json:
        if name not in self._resolved:
            # Entered before it is filled, in case a definition leads back to itself.
            self._resolved[name] = {}
            self._resolved[name].update(self._resolve(msgspec.json.decode(self._definitions[name])))
            if name in _REALLY_REQUIRED:
                self._resolved[name]["required"] = _REALLY_REQUIRED[name]
        return self._resolved[name]

    def _resolve(self, schema: Json) -> Json:
        # A reference that has a description or a default is wrapped in an `allOf` of one.
        if reference := schema.get("allOf", [schema])[0].get("$ref"):
            return self.named(reference.rpartition("/")[2])
        kept: Json = {keyword: schema[keyword] for keyword in ("type", "format", "required") if keyword in schema}
        for keyword in ("items", "additionalProperties"):
            if keyword in schema:
                kept[keyword] = self._resolve(schema[keyword])
        if "properties" in schema:
            kept["properties"] = {name: self._resolve(field) for name, field in schema["properties"].items()}
        return kept
