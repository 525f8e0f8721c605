"""Durations as Go spells them, such as `1m30s`."""

import re
from datetime import timedelta
from fractions import Fraction
from typing import Annotated

from roadstead.api.constraints import Format

# Like a quantity, a duration stays as it was spelt until it is needed.
Duration = Annotated[str, Format("duration")]

MAX_LENGTH = 64

_NANOS = {
    "ns": 1,
    "us": 10**3,
    "\N{MICRO SIGN}s": 10**3,
    "\N{GREEK SMALL LETTER MU}s": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
}
_TERM = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_NANOS)})")
_SPELLING = re.compile(rf"[+-]?(?:0|(?:{_TERM.pattern})+)")


class DurationError(ValueError):
    pass


def parse_duration(text: str) -> timedelta:
    """The length of `text`, to the nearest microsecond."""
    if len(text) > MAX_LENGTH:
        raise DurationError(f"a duration may have at most {MAX_LENGTH} characters")
    if not _SPELLING.fullmatch(text):
        raise DurationError(f"{text!r} is not a duration; write one such as 90s, 1m30s or 168h")
    nanos = sum(Fraction(number) * _NANOS[unit] for number, unit in _TERM.findall(text))
    if nanos >= 2**63:
        raise DurationError(f"{text!r} is beyond the longest duration, which is about 292 years")
    length = timedelta(microseconds=round(Fraction(nanos, 1000)))
    return -length if text.startswith("-") else length


def roughly(seconds: float) -> str:
    """For people to read: the two largest units, as in `2d 3h` or `45s`."""
    rest = round(max(seconds, 0))
    parts: list[str] = []
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, length)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0s"
