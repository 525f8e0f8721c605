"""The local files that travel with a job, in a ConfigMap."""

import base64
import os
import posixpath
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from roadstead.api.checks import shown
from roadstead.api.model import Json
from roadstead.errors import RoadsteadError

WORKSPACE = "/workspace"
"""Stands for the user's current folder."""
MAX_BYTES = 900 * 1024
"""Of all files together. A ConfigMap holds 1 MiB."""
MAX_FILES = 100

_THE_IMAGES = "/bin", "/dev", "/etc", "/lib", "/lib64", "/opt", "/proc", "/run", "/sbin", "/sys", "/usr"
"""Such a path in a command means the container's file, though this machine has one too."""
_WAY_OUT = "put it in the image or on a --volume, and if the job finds it there, add --no-files"


class File(NamedTuple):
    given: str
    """As the user wrote it."""
    path: str
    """In the container."""
    content: bytes
    executable: bool


def pack(command: Sequence[str], extras: Iterable[str], mounted: Sequence[str]) -> list[File]:
    """The files that `command` names, and `extras`, which may be folders. `mounted` are the volumes' paths."""
    elsewhere = *mounted, *_THE_IMAGES
    named = [each for each in _paths_in(command) if _is_file(each) and not _within(_destination(each), elsewhere)]
    files: dict[str, File] = {}
    for given in _chosen(named, extras):
        if _within(path := _destination(given), elsewhere):
            raise RoadsteadError(
                f"Invalid --file: {shown(given)} would be at {path}, which is the image's or a volume's."
            )
        if path not in files:
            if len(files) == MAX_FILES:
                raise RoadsteadError(
                    f"At most {MAX_FILES} files travel with a job; put the rest in the image or on a --volume."
                )
            files[path] = _read(given, path, MAX_BYTES - sum(len(each.content) for each in files.values()))
    if command and (program := files.get(_destination(command[0]))) and "/" in command[0]:
        if program.content.startswith(b"#!") and program.content.partition(b"\n")[0].endswith(b"\r"):
            raise RoadsteadError(f"{shown(program.given)} has Windows line endings, so it cannot run; convert them.")
        files[program.path] = program._replace(executable=True)
    return list(files.values())


def _paths_in(command: Sequence[str]) -> Iterator[str]:
    """Each word that could be one: `train.py`, `--config=a.yaml`, and those of a script given to `sh -c`."""
    # The program is the image's, unless it is given as in ./run.sh.
    for argument in command if command and "/" in command[0] and not command[0].startswith("/") else command[1:]:
        words = [argument]
        with suppress(ValueError):
            lexer = shlex.shlex(argument, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            parts = list(lexer)
            words += (word for before, word in zip(["", *parts], parts, strict=False) if not before.endswith(">"))
        yield from (each for word in words for each in (word, word.partition("=")[2]) if each)


def _chosen(named: Iterable[str], extras: Iterable[str]) -> Iterator[str]:
    yield from named
    for extra in extras:
        if _is_file(extra):
            yield extra
        elif not Path(extra).is_dir():
            raise RoadsteadError(f"Invalid --file: {shown(extra)} is neither a file nor a folder.")
        for folder, folders, names in os.walk(extra):
            folders[:] = sorted(each for each in folders if not each.startswith(".") and each != "__pycache__")
            paths = (posixpath.join(folder, each) for each in sorted(names) if not each.startswith("."))
            yield from filter(_is_file, paths)


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # as for a word that is too long to be a path
        return False


def _destination(given: str) -> str:
    return posixpath.normpath(posixpath.join(WORKSPACE, given))


def _within(path: str, folders: Iterable[str]) -> bool:
    return any(PurePosixPath(path).is_relative_to(each) for each in folders)


def _read(given: str, path: str, room: int) -> File:
    try:
        with Path(given).open("rb") as file:
            content = file.read(room + 1)
    except OSError as error:
        raise RoadsteadError(f"Cannot read {shown(given)} ({error.strerror}); {_WAY_OUT}.") from None
    if len(content) > room:
        limit = f"which takes {MAX_BYTES // 1024} KiB of files in all"
        raise RoadsteadError(f"{shown(given)} is too large to travel with the job, {limit}; {_WAY_OUT}.")
    return File(given, path, content, os.access(given, os.X_OK))


def key_of(number: int) -> str:
    return f"file-{number}"


def config_map(name: str, namespace: str, files: Sequence[File]) -> Json:
    manifest: Json = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}}
    for number, file in enumerate(files):
        with suppress(UnicodeDecodeError):
            if (text := file.content.decode()).replace("\n", "").replace("\t", "").isprintable():
                manifest.setdefault("data", {})[key_of(number)] = text
                continue
        manifest.setdefault("binaryData", {})[key_of(number)] = base64.b64encode(file.content).decode()
    return manifest | {"immutable": True}
