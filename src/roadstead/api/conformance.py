"""Whether plain dicts and lists have the shape that a schema describes, for the places where no API server asks.

This reads fields, types, formats, enums and ranges. As in Go, `null` is the same as absent.
"""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import msgspec

from roadstead.api.checks import Errors, capped, did_you_mean, entry, shown
from roadstead.api.duration import DurationError, parse_duration
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.quantity import QuantityError, parse_quantity
from roadstead.api.schema import INT_OR_STRING, QUANTITY_PATTERN

MAX_DEPTH = 64

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "object": ((dict,), "a map"),
    "array": ((list,), "a list"),
    "string": ((str,), "a string"),
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "int-or-string": ((int, str), "a whole number or a string"),
    "quantity": ((int, float, str), "a quantity such as 2, 500m or 16Gi"),
    "duration": ((str,), "a duration such as 90s, 1m30s or 168h"),
    "anything": ((dict, list, str, bool, int, float), "anything"),
}


def check_shape(value: Any, schema: Json, path: str = "") -> list[FieldError]:
    """The first `MAX_ERRORS` ways in which `value`, which is found at `path`, departs from `schema`."""
    return capped(_check(value, schema, path, 0))


def _check(value: Any, schema: Json, path: str, depth: int) -> Errors:
    kind = _kind(schema)
    if value is None:
        if kind != "object":
            return
        value = {}
    types, wanted = _TYPES[kind]
    if type(value) not in types:
        quote = "; put it in quotes" if kind == "string" and not isinstance(value, dict | list) else ""
        yield FieldError(path, f"must be {wanted}, not {_described(value)}{quote}")
    elif depth > MAX_DEPTH:
        yield FieldError(path, f"is nested more than {MAX_DEPTH} levels deep")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _check(item, schema.get("items", {}), f"{path}[{index}]", depth + 1)
    elif isinstance(value, dict) and "properties" in schema:
        yield from _check_fields(value, schema, path, depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _check(item, schema.get("additionalProperties", {}), entry(path, key), depth + 1)
    else:
        for problem in _scalar_problems(value, kind, schema):
            yield FieldError(path, problem)


def _kind(schema: Json) -> str:
    if INT_OR_STRING in schema:
        return "quantity" if schema.get("pattern") == QUANTITY_PATTERN else "int-or-string"
    return "duration" if schema.get("format") == "duration" else schema.get("type", "anything")


def _check_fields(fields: Json, schema: Json, path: str, depth: int) -> Errors:
    known = schema["properties"]
    prefix = f"{path}." if path else ""
    for name, value in fields.items():
        if name not in known:
            yield FieldError(prefix + shown(name)[1:-1], "unknown field" + did_you_mean(name, known))
        elif value is not None:
            yield from _check(value, known[name], prefix + name, depth)
    for name in schema.get("required", ()):
        if fields.get(name) is None:
            yield FieldError(prefix + name, "is required")


def _scalar_problems(value: Any, kind: str, schema: Json) -> Iterator[str]:
    try:
        if kind == "quantity":
            parse_quantity(value)
        elif kind == "duration" and parse_duration(value) < timedelta(0):
            yield f"cannot be negative, but is {value}"
        elif schema.get("format") == "date-time" and msgspec.convert(value, datetime).tzinfo is None:
            yield f"{shown(value)} needs a time zone, such as Z"
    except (QuantityError, DurationError) as error:
        yield str(error)
    except msgspec.ValidationError:
        yield f"{shown(value)} is not a time; write one such as 2025-01-31T12:00:00Z"

    if (choices := schema.get("enum")) and value not in choices:
        hint = did_you_mean(value, choices) or f"; use one of {', '.join(choices)}"
        yield f"{shown(value)} is not allowed{hint}"
    if kind in ("integer", "int-or-string", "number") and not isinstance(value, str):
        bits = 31 if schema.get("format") == "int32" or kind == "int-or-string" else 63
        least, most = schema.get("minimum", -(2**bits)), schema.get("maximum", 2**bits - 1)
        if not least <= value <= most:
            yield f"must be between {least} and {most}, not {_described(value)}"


def _described(value: Any) -> str:
    match value:
        case dict():
            return "a map"
        case list():
            return "a list"
        case str():
            return f"the string {shown(value)}"
        case bool():
            return str(value).lower()
    return "a number so large" if 10**30 < abs(value) < math.inf else str(value)
