"""Files of manifests: read within limits, and written so that kubectl reads the same values."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from roadstead.api.documents import MAX_DEPTH, MAX_VALUES, DocumentError, read_documents
from roadstead.api.model import Json
from roadstead.errors import RoadsteadError

STDIN = "-"
MAX_BYTES = 4 * 1024 * 1024


def read_manifests(source: str) -> list[Json]:
    """The objects in a file, or on standard input, with those of a List in its place."""
    try:
        data = _read(source)
        _check_size(data)
        return list(_objects(_as_json(read_documents(data))))
    except OSError as error:
        cause = (error.strerror or "it failed").lower()
        raise RoadsteadError(f"Cannot read {name_of(source)} ({cause}); name a file of manifests.") from None
    except DocumentError as error:
        raise RoadsteadError(f"Cannot read {name_of(source)}: {error}.") from None


def name_of(source: str) -> str:
    return "standard input" if source == STDIN else source


def as_yaml(manifests: Sequence[Json]) -> str:
    return yaml.dump_all(manifests, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def as_json(manifests: Sequence[Json]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests}, indent=2) + "\n"


def _read(source: str) -> bytes:
    if source == STDIN:
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    with Path(source).open("rb") as file:
        return file.read(MAX_BYTES + 1)


def _check_size(data: bytes) -> None:
    """The strict reader would take half a minute to find a file too large. The parser in C takes a moment."""
    if len(data) > MAX_BYTES:
        raise DocumentError(f"it is larger than {MAX_BYTES // 2**20} MiB; split it into several files")
    depth = 0
    with suppress(yaml.YAMLError):  # The strict reader words these.
        for count, event in enumerate(yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader))):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH + 1:
                raise DocumentError(f"it is nested more than {MAX_DEPTH} levels deep; check its brackets")
            if count > 3 * MAX_VALUES:  # A value takes at most a key, a start and an end.
                raise DocumentError(f"it has more than {MAX_VALUES} values; split it into several files")


def _as_json(documents: list[Any]) -> Any:
    """This also joins the two escapes in which JSON spells an emoji, which YAML leaves apart."""
    size = 0
    try:
        for piece in json.JSONEncoder().iterencode(documents):
            if (size := size + len(piece)) > 8 * MAX_BYTES:
                raise DocumentError(f"its aliases expand to more than {8 * MAX_BYTES // 2**20} MiB; use fewer")
        joined = json.loads(json.dumps(documents, allow_nan=False))
        json.dumps(joined, ensure_ascii=False).encode()
    except DocumentError:
        raise
    except ValueError:
        raise DocumentError("it holds .nan, .inf or half a Unicode character, which JSON cannot; quote it") from None
    return joined


def _objects(documents: list[Any]) -> Iterator[Json]:
    for each in documents:
        if isinstance(each, list):
            yield from _objects(each)
        elif not isinstance(each, dict):
            raise DocumentError("it holds text that is not a Kubernetes object; name a file of manifests")
        elif str(each.get("kind")).endswith("List") and isinstance(each.get("items"), list):
            yield from _objects(each["items"])
        else:
            yield each


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # Unlike PyYAML, kubectl reads a bare y as true, and 1e3, 0o17 or 089 as numbers.
    ambiguous = re.fullmatch(r"[yYnN]|[-+]?(0[oOxXbB][0-9a-fA-F_]+|[0-9_.]+([eE][-+]?[0-9]+)?)", text)
    style = '"' if ambiguous or "\x85" in text else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)
