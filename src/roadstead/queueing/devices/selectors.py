"""Whether a device could match a CEL selector. Where that cannot be told, it could: so nobody is charged too little."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from roadstead.api.devices import Device
from roadstead.api.model import Json
from roadstead.api.quantity import parse_quantity

MAX_LENGTH = 1000
_LOOP = re.compile(r"\b(all|exists|exists_one|map|filter|reduce|size)\b")
"""Loops could keep the operator busy for long, and these may depend on attributes that they do not name."""


def may_match(expression: str, driver: str, device: Device) -> bool:
    if len(expression) > MAX_LENGTH or _LOOP.search(expression):
        return True
    # Devices differ mostly in what no selector asks about, such as their serial numbers. Without that, few are left.
    seen: Json = {"driver": driver, "attributes": {}, "capacity": {}}
    attributes = {name: _attribute(typed) for name, typed in device.attributes.items()}
    capacity = {name: float(parse_quantity(amount.value)) for name, amount in device.capacity.items()}
    for sort, values in ("attributes", attributes), ("capacity", capacity):
        for name, value in values.items():
            domain, _, short = name.rpartition("/")
            known = seen[sort].setdefault(domain or driver, {})
            if short in expression:
                if value is None:
                    return True
                known[short] = value
    return _evaluate(expression, json.dumps(seen, sort_keys=True))


def _attribute(typed: dict[str, bool | int | str]) -> bool | int | str | None:
    """None for a version, which does not compare as text."""
    return next((value for type, value in typed.items() if type != "version"), None)


@lru_cache(maxsize=4096)
def _evaluate(expression: str, device: str) -> bool:
    import celpy  # It takes half a second, and few clusters need it.
    from celpy.adapter import json_to_cel
    from celpy.celtypes import BoolType, DoubleType, IntType

    functions: dict[str, Callable[..., Any]] = {
        "quantity": lambda text: DoubleType(parse_quantity(str(text))),
        "compareTo": lambda one, other: IntType(int(one > other) - int(one < other)),
        "isGreaterThan": lambda one, other: BoolType(one > other),
        "isLessThan": lambda one, other: BoolType(one < other),
    }
    environment = celpy.Environment()
    try:
        program = environment.program(environment.compile(expression), functions)
        return bool(program.evaluate({"device": json_to_cel(json.loads(device))}))
    except Exception:  # The library's errors have no common base.
        return True
