"""The values in a trace, as people, spreadsheets and Slurm spell them. A reader raises `ValueError`."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from roadstead.api.checks import shown
from roadstead.api.duration import parse_duration

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_CLOCK = re.compile(r"(?:(\d+)-)?(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)", re.ASCII)
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})\b,?(.*)", re.ASCII)
_BYTES = re.compile(r"([0-9.,]+) ?([KMGTP])(i)?[Bnc]?", re.ASCII | re.IGNORECASE)
_DATES = "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%y"
_TIMES = " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S.%f", ""


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def number(text: str, decimal_marks: str = ".") -> float:
    """`decimal_marks` are those that the file may use. One that could as well group thousands is refused."""
    if not is_number(text):
        raise ValueError(f"{shown(text)} is not a number")
    if (grouped := _THOUSANDS.fullmatch(text)) and grouped[1] != decimal_marks:
        raise ValueError(f"{shown(text)} has a decimal mark or a thousands separator; save numbers without the latter")
    return float(text.replace(",", "."))


def whole(text: str, decimal_marks: str = ".") -> int:
    if not (value := number(text, decimal_marks)).is_integer():
        raise ValueError(f"{shown(text)} is not a whole number")
    return int(value)


def length(text: str, decimal_marks: str = ".", *, slurm: bool = False) -> float:
    """Seconds."""
    if is_number(text):
        return number(text, decimal_marks)
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float((each or "0").replace(",", ".")) for each in clock.groups())
        if clock[2] is None and not slurm:
            raise ValueError(f"{shown(text)} could be hours or minutes; write it as H:MM:SS")
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    try:
        return parse_duration(text.lower().replace(" ", "")).total_seconds()
    except ValueError:
        raise ValueError(f"{shown(text)} is not a length of time; write one such as 5400, 1:30:00 or 1h30m") from None


def size(text: str, decimal_marks: str = ".", *, slurm: bool = False) -> float:
    """Bytes. Slurm's G is Kubernetes' Gi."""
    if is_number(text):
        return number(text, decimal_marks)
    if not (spelt := _BYTES.fullmatch(text)):
        raise ValueError(f"{shown(text)} is not an amount of memory; write one such as 512Mi or 16Gi")
    base = 1024 if slurm or spelt[3] else 1000
    return number(spelt[1], "." if slurm else decimal_marks) * int(base ** ("KMGTP".index(spelt[2].upper()) + 1))


class Calendar:
    """Reads one column of times. Whether the day or the month comes first is settled by the column as a whole."""

    def __init__(self, column: Iterable[str]) -> None:
        dates = {(int(m[1]), m[2], int(m[3]), m[4]) for m in map(_DAY_AND_MONTH.fullmatch, column) if m}
        self._day_first: bool | None = None
        if any(first > 12 or mark == "." for first, mark, _, _ in dates):
            self._day_first = True
        elif any(second > 12 for _, _, second, _ in dates):
            self._day_first = False
        self._formats = [date + time for date in _DATES for time in _TIMES]

    def read(self, text: str) -> float:
        """Seconds since 1970. A time without a zone is in UTC."""
        time = self._parse(self._year_first(text), text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()

    def _year_first(self, text: str) -> str:
        if not (spelt := _DAY_AND_MONTH.fullmatch(text)):
            return text
        first, _, second, year, time = spelt.groups()
        if self._day_first is None and int(first) != int(second):
            raise ValueError(f"in {shown(text)} the day or the month could be first; write dates as 2026-03-01")
        day, month = (first, second) if self._day_first else (second, first)
        return f"{year if len(year) == 4 else '20' + year}-{month:0>2}-{day:0>2}{time}"

    def _parse(self, text: str, spelt: str) -> datetime:
        text = text.upper().removesuffix(" UTC")
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            text = " ".join(text.replace(",", " ").split())
        for index, format in enumerate(self._formats):
            try:
                time = datetime.strptime(text, format).replace(tzinfo=UTC)
            except ValueError:
                continue
            self._formats.insert(0, self._formats.pop(index))  # The next is most likely spelt alike.
            return time
        raise ValueError(f"{shown(spelt)} is not a time; write seconds, or a date such as 2026-03-01 14:30:00")
