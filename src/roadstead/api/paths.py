"""Paths to a field of plain dicts and lists, such as `spec.tasks[0].template`."""

import re
from collections.abc import Iterator
from typing import Any

from roadstead.api.model import Json

EACH = "[*]"

_PATH = re.compile(r"[\w-]+(\.[\w-]+|\[([0-9]{1,4}|\*)\])+", re.ASCII)
_STEP = re.compile(r"([\w-]+)|\[([0-9]+)\]", re.ASCII)


def is_path(text: str) -> bool:
    return _PATH.fullmatch(text) is not None


def _steps(path: str) -> list[str | int]:
    return [name or int(index) for name, index in _STEP.findall(path)]


def read(value: Any, path: str) -> Any:
    """None if there is nothing."""
    for step in _steps(path):
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            value = value[step] if isinstance(value, list) and step < len(value) else None
    return value


def indexes(value: Json, path: str) -> Iterator[int]:
    """What can stand for the `[*]` in the path."""
    items = read(value, path.partition(EACH)[0])
    yield from range(len(items)) if isinstance(items, list) else ()


def setting(path: str, value: Any) -> Json:
    """The merge patch that sets a field whose path leads through no list."""
    name, _, rest = path.partition(".")
    return {name: setting(rest, value) if rest else value}
