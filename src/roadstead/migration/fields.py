"""Reads an old object field by field, so that whatever nobody has asked for can be named."""

from collections.abc import Iterator
from typing import Any, TypeVar

from roadstead.api.checks import did_you_mean, shown
from roadstead.api.meta import FieldError
from roadstead.api.model import Json

T = TypeVar("T")

_CALLED: dict[type, str] = {int: "a whole number", str: "a string", dict: "a map", list: "a list"}


class Unconvertible(ValueError):
    def __init__(self, path: str, problem: str) -> None:
        super().__init__(str(FieldError(path, problem)))


class Section:
    """One map. A null counts as absent, and a value of the wrong type raises `Unconvertible`."""

    def __init__(self, values: Json, path: str = "", notes: list[FieldError] | None = None) -> None:
        self.path = path
        self.notes = [] if notes is None else notes
        """What does not carry over as it was. All the sections of one object share them."""
        self._values = values
        self._asked: set[str] = set()
        self._below: list[Section] = []

    def at(self, name: str) -> str:
        return f"{self.path}.{shown(name)[1:-1]}".removeprefix(".")

    def note(self, name: str, remark: str) -> None:
        self.notes.append(FieldError(self.at(name), remark))

    def raw(self, name: str) -> Any:
        self._asked.add(name)
        return self._values.get(name)

    def get(self, name: str, sort: type[T]) -> T | None:
        if (value := self.raw(name)) is None or type(value) is sort:
            return value
        raise Unconvertible(self.at(name), f"must be {_CALLED[sort]}, not {shown(str(value))}")

    def number(self, name: str) -> int | None:
        if (value := self.get(name, int)) is not None and not -(2**31) <= value < 2**31:
            raise Unconvertible(self.at(name), f"must be from {-(2**31)} to {2**31 - 1}")
        return value

    def section(self, name: str) -> "Section":
        return self._enter(self.get(name, dict) or {}, self.at(name))

    def sections(self, name: str) -> list["Section"]:
        return [self._enter(each, f"{self.at(name)}[{i}]") for i, each in enumerate(self.get(name, list) or ())]

    def drop(self, remark: str, *names: str) -> None:
        """These have no counterpart. One that is zero or empty says nothing, so nothing is lost with it."""
        for name in filter(self.raw, names):
            self.note(name, f"is dropped: {remark}")

    def unknown(self) -> Iterator[FieldError]:
        """The fields, here and below, that were never asked for."""
        for name in (each for each in self._values if each not in self._asked):
            hint = did_you_mean(name, sorted(self._asked))
            yield FieldError(self.at(name), f"is dropped, as it is not a known field{hint}")
        for below in self._below:
            yield from below.unknown()

    def _enter(self, values: object, path: str) -> "Section":
        if not isinstance(values, dict):
            raise Unconvertible(path, f"must be a map, not {shown(str(values))}")
        self._below.append(below := Section(values, path, self.notes))
        return below
