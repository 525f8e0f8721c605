"""Pod templates are opaque in our CRDs. This checks them against the cluster's own idea of one."""

from collections import OrderedDict
from hashlib import blake2b

import msgspec

from roadstead.api.conformance import MAX_DEPTH, check_shape
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.quantity import Quantity
from roadstead.api.schema import schema_of
from roadstead.errors import RoadsteadError

MAX_TEMPLATE_BYTES = 3 * 1024 * 1024  # The most that the API server takes in one request.
REMEMBERED_VERDICTS = 1024

_ROOT = "io.k8s.api.core.v1.PodTemplateSpec"
_SCALARS = {
    "io.k8s.apimachinery.pkg.api.resource.Quantity": Quantity,
    "io.k8s.apimachinery.pkg.util.intstr.IntOrString": int | str,
}


class UnusableDocument(RoadsteadError):
    pass


class _Components(msgspec.Struct):
    schemas: dict[str, msgspec.Raw]


class _Document(msgspec.Struct):
    components: _Components


class TemplateSchema:
    """The schema of PodTemplateSpec, out of the document that an API server has at `/openapi/v3/api/v1`."""

    def __init__(self, document: bytes) -> None:
        try:
            definitions = msgspec.json.decode(document, type=_Document).components.schemas
            self._schema = _Resolver(definitions).named(_ROOT)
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
