"""Kubernetes quantities, exactly.

A quantity stays as it was spelt until arithmetic needs it. Quota is counted in whole *units*: thousandths for `cpu`,
ones for every other resource, rounded up as the kube-scheduler does.
"""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

# A float is what JSON makes of an unquoted `cpu: 0.5`. It is read through its shortest spelling, never computed with.
Quantity: TypeAlias = int | float | str

MAX_LENGTH = 64
MAX_EXPONENT = 100

_BINARY = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50, "Ei": 2**60}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_SPELLING = re.compile(r"([+-]?\d*\.?\d*)(?:([KMGTPE]i)|[eE]([+-]?\d+)|([numkMGTPE]?))", re.ASCII)
_INT64_MAX = 2**63 - 1


class QuantityError(ValueError):
    pass


@lru_cache(maxsize=4096, typed=True)
def parse_quantity(quantity: Quantity) -> Fraction:
    """The value that Kubernetes gives `quantity`: rounded away from zero to nanos, binary forms capped at 2**63 - 1."""
    # Python refuses to print a huge integer, so that is measured first.
    if (isinstance(quantity, int) and abs(quantity) >= 10**MAX_LENGTH) or len(str(quantity)) > MAX_LENGTH:
        raise QuantityError(f"a quantity may have at most {MAX_LENGTH} characters")
    text = str(quantity).strip()
    if not text or not (spelt := _SPELLING.fullmatch(text)):
        raise QuantityError(f"{text!r} is not a quantity; write one such as 2, 500m or 16Gi")
    number, binary, exponent, decimal = spelt.groups()
    # Kubernetes takes a number without digits, as in a bare "Gi", for 0.
    value = abs(Fraction(number)) if number.strip("+-.") else Fraction(0)
    if binary:
        value = min(value * _BINARY[binary], Fraction(_INT64_MAX))
    else:
        power = int(exponent) if exponent else _DECIMAL[decimal]
        if abs(power) > MAX_EXPONENT:
            raise QuantityError(f"the exponent of {text!r} is beyond {MAX_EXPONENT}")
        value *= Fraction(10) ** power
    nanos = math.ceil(value * 10**9)
    return Fraction(-nanos if number.startswith("-") else nanos, 10**9)


def whole_units(resource: str, value: Fraction) -> int:
    return math.ceil(value * 1000 if resource == "cpu" else value)


@lru_cache(maxsize=4096, typed=True)
def to_units(resource: str, quantity: Quantity) -> int:
    return whole_units(resource, parse_quantity(quantity))


def is_bytes(resource: str) -> bool:
    return resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")


def from_units(resource: str, units: int) -> str:
    """The canonical spelling: binary suffixes for bytes where they are exact, decimal ones otherwise."""
    if units == 0:
        return "0"
    if resource == "cpu":
        if units % 1000:
            return f"{units}m"
        units //= 1000
    elif is_bytes(resource):
        for suffix, factor in reversed(_BINARY.items()):
            if units % factor == 0 and units <= _INT64_MAX:
                return f"{units // factor}{suffix}"
    suffix, power = next((s, p) for s, p in reversed(_DECIMAL.items()) if p >= 0 and units % 10**p == 0)
    return f"{units // 10**power}{suffix}"
