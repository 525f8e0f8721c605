"""The OpenAPI schema of a model, in the structural form that a CRD needs.

A field is required if it has no default. Its default goes into the schema unless it is empty, zero or false, which is
what an absent field means anyway. `constraints` has the markers for everything else.
"""

import ast
import inspect
import sys
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, assert_never, get_args, get_origin

import msgspec

from roadstead.api.constraints import (
    Atomic,
    Constraint,
    Default,
    Distinct,
    Format,
    KeyedBy,
    Native,
    Nullable,
    Pattern,
    Range,
    Required,
    Rule,
    Size,
    WholeObject,
)
from roadstead.api.meta import ObjectMeta
from roadstead.api.model import Json, Model

INT_OR_STRING = "x-kubernetes-int-or-string"
OPAQUE = "x-kubernetes-preserve-unknown-fields"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"
RULES = "x-kubernetes-validations"

_NUMBER = r"(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))"
QUANTITY_PATTERN = f"^{_NUMBER}(([KMGTPE]i)|[numkMGTPE]|([eE]{_NUMBER}))?$"

_PLAIN: dict[Any, Json] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer", "format": "int32"},
    float: {"type": "number"},
    datetime: {"type": "string", "format": "date-time"},
    msgspec.Raw: {"type": "object", OPAQUE: True},
    ObjectMeta: {"type": "object"},  # The API server has its own schema for metadata, and allows no other.
}
_SIZE_OF = {"string": "Length", "array": "Items", "object": "Properties"}


def schema_of(annotation: Any) -> Json:
    """The schema of a model, or of any type that a model's field can have."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return constrained(schema_of(arguments[0]), arguments[1:])
    if origin in (Union, UnionType):
        return _union([each for each in arguments if each is not NoneType])
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin is tuple:
        return {"type": "array", "items": schema_of(arguments[0]), LIST_TYPE: "atomic"}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    if annotation in _PLAIN:
        return dict(_PLAIN[annotation])
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return _object(annotation)
    raise TypeError(f"a CRD has no type for {annotation!r}")


def _union(members: list[Any]) -> Json:
    if len(members) == 1:
        return schema_of(members[0])
    int_or_string = {"anyOf": [{"type": "integer"}, {"type": "string"}], INT_OR_STRING: True}
    if set(members) == {int, str}:
        return int_or_string
    if set(members) == {int, float, str}:
        return {**int_or_string, "pattern": QUANTITY_PATTERN}
    raise TypeError(f"a CRD has no type for the union of {members!r}")


def _object(model: type[Model]) -> Json:
    properties: Json = {}
    required = []
    descriptions = {name: text for base in reversed(model.__mro__) for name, text in _field_docs(base).items()}
    for field in msgspec.structs.fields(model):
        properties[field.encode_name] = schema = schema_of(field.type)
        if field.name in descriptions:
            schema["description"] = descriptions[field.name]
        if field.default and field.default is not msgspec.NODEFAULT:
            schema["default"] = msgspec.to_builtins(field.default)
        demanded = Required() in getattr(field.type, "__metadata__", ())
        if demanded or (field.required and "default" not in schema and field.type is not ObjectMeta):
            required.append(field.encode_name)
    schema = {"type": "object", "properties": properties}
    if model.__doc__:
        schema["description"] = _one_line(model.__doc__)
    if required:
        schema["required"] = required
    return constrained(schema, getattr(model, "CONSTRAINTS", ()))


def constrained(schema: Json, constraints: Iterable[Constraint]) -> Json:
    """Adds the constraints to `schema`, and returns it."""
    for constraint in constraints:
        schema |= {keyword: value for keyword, value in _keywords(constraint, schema).items() if value is not None}
        if constraint == Format(None):
            del schema["format"]
    return schema


def _keywords(constraint: Constraint, schema: Json) -> Json:
    match constraint:
        case Size(least, most):
            unit = _SIZE_OF[schema["type"]]
            return {f"min{unit}": least, f"max{unit}": most}
        case Range(least, most):
            return {"minimum": least, "maximum": most}
        case Pattern(regex):
            return {"pattern": regex}
        case Format(name):
            return {"format": name}
        case KeyedBy(keys=keys) if OPAQUE in schema["items"]:
            named = {"properties": {key: {"type": "string"} for key in keys}, "required": list(keys)}
            return {LIST_TYPE: "map", LIST_KEYS: list(keys), "items": schema["items"] | named}
        case KeyedBy(keys=keys):
            return {LIST_TYPE: "map", LIST_KEYS: list(keys)}
        case Distinct():
            return {LIST_TYPE: "set"}
        case Atomic():
            return {"x-kubernetes-map-type": "atomic"}
        case Default(value):
            return {"default": msgspec.to_builtins(value)}
        case Required():
            return {}  # It is for the object that has the field to say.
        case Native(definition):
            return {"title": definition}
        case Nullable():
            return {"nullable": True}
        case WholeObject():
            return {"x-kubernetes-embedded-resource": True}
        case Rule(holds, message, field):
            rule = {"rule": holds, "message": message} | ({"fieldPath": f".{field}"} if field else {})
            return {RULES: [*schema.get(RULES, ()), rule]}
        case _:
            assert_never(constraint)


def _field_docs(model: type) -> dict[str, str]:
    """The docstring under each field. Python keeps none of them, so they are read from the source."""
    if not issubclass(model, Model):
        return {}
    docs = {}
    for statement, following in pairwise(_class_bodies(model.__module__)[model.__name__]):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                docs[name] = _one_line(text)
    return docs


@cache
def _class_bodies(module: str) -> dict[str, list[ast.stmt]]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node.body for node in tree.body if isinstance(node, ast.ClassDef)}


def _one_line(text: str) -> str:
    return " ".join(text.split())
