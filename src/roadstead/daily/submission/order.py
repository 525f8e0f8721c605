"""What a user asks to have run, read from the options' text. Each error names its option."""

import os
import posixpath
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from roadstead.api.checks import check_annotations, is_dns_label, is_dns_subdomain, shown
from roadstead.api.quantity import QuantityError, parse_quantity
from roadstead.errors import RoadsteadError
from roadstead.queueing.jobs.spelling import MAX_INT32

MAX_NAME = 40
"""Each kind adds to the name for its parts, whose own may have 63 characters."""

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_TERM = r"(\d{1,9}(?:\.\d{1,9})?) ?([dhms]) ?"
_CLOCK = re.compile(r"(?:(\d{1,5})-)?(\d{1,6}):([0-5]\d):([0-5]\d)", re.ASCII)


class Volume(NamedTuple):
    source: str
    """A claim's name, or an absolute path on the node."""
    path: str
    read_only: bool

    @property
    def is_claim(self) -> bool:
        return not self.source.startswith("/")


@dataclass(frozen=True)
class Order:
    kind: str
    name: str
    command: Sequence[str]
    nodes: int = 1
    gpus: int = 0
    """Like `cpu` and `memory`, on each node."""
    cpu: str = ""
    memory: str = ""
    seconds: int | None = None
    image: str = ""
    queue: str = ""
    priority: str = ""
    env: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    volumes: Sequence[Volume] = ()


def check_text(words: Iterable[str]) -> None:
    """A shell passes any bytes, but a manifest holds only text."""
    for word in words:
        try:
            word.encode()
        except UnicodeEncodeError:
            raise RoadsteadError(f"{shown(word)} is not UTF-8, which all of a job's words must be.") from None


def check_program(word: str) -> None:
    """No shell reads the command."""
    if re.match(r"\w+=", word):
        raise RoadsteadError(f"{shown(word)} is not a program; give variables with --env.")
    if not word or (re.search(r"\s", word) and not os.path.lexists(word)):
        raise RoadsteadError(f"{shown(word)} is not a program; leave out the quotes, or put sh -c before it.")


def read_name(text: str | None, command: Sequence[str]) -> str:
    """Without one, that of the script or else the program, with a random ending."""
    if text is None:
        word = next((each for each in command if each.endswith((".py", ".sh")) and " " not in each), command[0])
        stem = re.sub("[^a-z0-9]+", "-", Path(word).stem.lower())[:30].lstrip("0123456789-").rstrip("-")
        return f"{stem or 'job'}-{secrets.token_hex(2)}"
    if not (is_dns_label(text) and text[0].isalpha() and len(text) <= MAX_NAME):
        rule = f"up to {MAX_NAME} lower-case letters, digits and inner dashes, of which the first is a letter"
        raise _invalid("name", text, f"is not {rule}")
    return text


def read_reference(option: str, text: str) -> str:
    """The name of a queue or a priority class."""
    if text and not (is_dns_subdomain(text) and len(text) <= 63):
        raise _invalid(option, text, "is not a name of up to 63 lower-case letters, digits, dots and inner dashes")
    return text


def read_time(text: str) -> int:
    """Seconds."""
    spelt = text.strip().lower()
    if clock := _CLOCK.fullmatch(spelt):
        seconds = sum(int(count or 0) * unit for count, unit in zip(clock.groups(), _UNITS.values(), strict=True))
    elif len(spelt) < 64 and re.fullmatch(f"(?:{_TERM})+", spelt, re.ASCII):
        seconds = round(sum(float(count) * _UNITS[unit] for count, unit in re.findall(_TERM, spelt)))
    else:
        raise _invalid("time", text, "is not a length of time; write one such as 90m, 2h, 1d12h or 02:30:00")
    if not 1 <= seconds <= MAX_INT32:
        raise _invalid("time", text, "is not between a second and 68 years")
    return seconds


def read_amount(option: str, text: str) -> str:
    """Empty for none."""
    example = {"cpu": "4 or 500m", "memory": "32Gi"}[option]
    try:
        amount = parse_quantity(text) if re.match(r"[\d.]*\d", text) else -1
    except QuantityError:
        amount = -1
    if amount < 0 or (option == "cpu" and re.search("[kKMGTPE]", text)):
        raise _invalid(option, text, f"is not an amount such as {example}")
    if option == "memory" and 0 < amount < 2**20:
        raise _invalid(option, text, f"is less than a megabyte; write it with its unit, as in {example}")
    return text.strip() if amount else ""


def read_env(entries: Iterable[str]) -> dict[str, str]:
    env = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        if not re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII):
            raise _invalid("env", name, "cannot be the name of a variable; write NAME=VALUE")
        if not (equals or name in os.environ):
            raise _invalid("env", name, "is not set here; write NAME=VALUE")
        env[name] = value if equals else os.environ[name]
    check_text(env.values())
    return env


def read_annotations(entries: Iterable[str]) -> dict[str, str]:
    annotations = {}
    for entry in entries:
        key, equals, annotations[key] = entry.partition("=")
        if not equals or any(check_annotations({key: ""}, "")):
            raise _invalid("annotation", entry, "is not KEY=VALUE with a key such as example.com/project")
    return annotations


def read_volumes(entries: Iterable[str]) -> list[Volume]:
    volumes: list[Volume] = []
    for entry in entries:
        source, path, *modes = entry.split(":") if ":" in entry else (entry, "")
        if not path.startswith("/") or modes not in ([], ["ro"], ["rw"]):
            raise _invalid("volume", entry, "is not CLAIM:/path or /folder:/path, with :ro or without")
        if source.startswith((".", "/")):
            source = _own_folder(source) if source.startswith(".") else source
        elif not is_dns_subdomain(source):
            raise _invalid("volume", source, "is neither the name of a claim nor a folder that starts with / or .")
        if (path := posixpath.normpath(path)) == "/" or path in [each.path for each in volumes]:
            raise _invalid("volume", path, "is taken; mount it at another path")
        volumes.append(Volume(source, path, modes == ["ro"]))
    return volumes


def _own_folder(text: str) -> str:
    if not os.path.isdir(text):  # noqa: PTH112, since Path.is_dir can raise
        raise _invalid("volume", text, "is not a folder")
    return str(Path(text).resolve())


def _invalid(option: str, text: str, problem: str) -> RoadsteadError:
    return RoadsteadError(f"Invalid --{option}: {shown(text)} {problem}.")
