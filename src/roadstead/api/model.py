"""The base of every model, and the one way in which models are read from and written to JSON."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Self, TypeVar, dataclass_transform

import msgspec

Json = dict[str, Any]
T = TypeVar("T")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(msgspec.field,))
class _ModelMeta(msgspec.StructMeta):
    # msgspec does not inherit `kw_only`, so it is set here for every class. Values hold no cycles, and the garbage
    # collector would otherwise stop everything to walk through the whole cache.
    def __new__(mcls, name: str, bases: tuple[type, ...], namespace: Json, /, **options: Any) -> _ModelMeta:
        return super().__new__(
            mcls, name, bases, namespace, **{"kw_only": True, "frozen": True, "gc": False, **options}
        )


class Model(msgspec.Struct, metaclass=_ModelMeta, omit_defaults=True, rename="camel"):
    """A frozen value with camelCase names on the wire.

    Unknown fields are skipped on reading, so a model of someone else's kind can be partial. Such a model must never
    be written back whole: write the `merge_patch` between two of them, or a patch made by hand.
    """

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


@cache
def _decoder(model: type[T]) -> Callable[[bytes | msgspec.Raw], T]:
    return msgspec.json.Decoder(model).decode


def decode(data: bytes | msgspec.Raw, model: type[T]) -> T:
    """Read JSON into `model`, taking `null` as absent. Raises `msgspec.DecodeError`, which names the field."""
    read: Callable[[bytes | msgspec.Raw], T] = _decoder(model)  # type: ignore[arg-type]
    try:
        return read(data)
    except msgspec.ValidationError as error:
        if "null" not in str(error):
            raise
    # Go writes `null` for some empty lists and maps. That is rare enough to pay for only when it happens.
    return read(encode(without_nulls(msgspec.json.decode(data))))


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    return value


encode: Callable[[Any], bytes] = msgspec.json.Encoder().encode


def from_json(value: Any, model: type[T]) -> T:
    """Read plain dicts and lists, such as a parsed manifest, into `model`."""
    return decode(encode(value), model)


def to_json(value: Any) -> Any:
    """The plain dicts and lists that `value` is on the wire."""
    return msgspec.json.decode(encode(value))


def merge_patch(old: Any, new: Any) -> Json:
    """The JSON merge patch (RFC 7386) that turns one model or dict into another; empty if they are equal."""
    return _difference(to_json(old), to_json(new))


def _difference(old: Json, new: Json) -> Json:
    patch: Json = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        before = old.get(key)
        if value != before:
            patch[key] = _difference(before, value) if isinstance(value, dict) and isinstance(before, dict) else value
    return patch


def patched(target: Json, changes: Json) -> Json:
    """What the merge patch `changes` makes of `target`."""
    result = dict(target)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = patched(present if isinstance(present := result.get(key), dict) else {}, value)
        else:
            result[key] = value
    return result


def combined(first: Json, second: Json) -> Json:
    """One merge patch that does what both do. Where they disagree, the second wins."""
    result = dict(first)
    for key, value in second.items():
        both_maps = isinstance(value, dict) and isinstance(first.get(key), dict)
        result[key] = combined(first[key], value) if both_maps else value
    return result
