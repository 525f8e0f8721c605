"""Pod templates are stored as they were typed, and a Go client respells one merely by reading and writing it."""

from collections.abc import Iterator, Mapping
from typing import Any

from roadstead.api.quantity import QuantityError, parse_quantity

_RESOURCE_LISTS = {"requests", "limits", "overhead"}
_QUANTITIES = {"sizeLimit", "divisor"}
# In these the keys are the user's own, and an empty value is a value.
_STRING_MAPS = {"labels", "annotations", "nodeSelector", "matchLabels", "options", "volumeAttributes"}
# Go does not tell false or 0 from absent in these. Elsewhere, as in `runAsUser: 0`, it does.
_ZERO_IS_ABSENT = {
    *("hostIPC", "hostNetwork", "hostPID", "stdin", "stdinOnce", "tty", "readOnly", "hostPort", "divisor"),
    *("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"),
}


def meaning(value: Any) -> Any:
    """`value`, which is or holds a pod template, without empty fields and with quantities as numbers."""
    if isinstance(value, list):
        return [meaning(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: _field(name, item) for name, item in value.items()}
    return {
        name: item
        for name, item in fields.items()
        if item not in (None, "", {}, []) and not (item == 0 and name in _ZERO_IS_ABSENT)
    }


def changed_paths(old: Any, new: Any, path: str) -> Iterator[str]:
    """The narrowest paths, from `path` down, at which two values differ in their `meaning`."""
    return _changed(meaning(old), meaning(new), path)


def _changed(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changed(old.get(name), new.get(name), f"{path}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changed(*pair, f"{path}[{index}]")
    elif old != new:
        yield path


def amounts(resources: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _amount(quantity) for name, quantity in resources.items()}


def _field(name: str, value: Any) -> Any:
    if name in _RESOURCE_LISTS and isinstance(value, dict):
        return amounts(value)
    if name in _STRING_MAPS and isinstance(value, dict):
        return {key: "" if item is None else item for key, item in value.items()}
    return _amount(value) if name in _QUANTITIES else meaning(value)


def _amount(quantity: Any) -> Any:
    try:
        return parse_quantity(str(quantity))
    except QuantityError:
        return quantity
