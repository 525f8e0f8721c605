"""YAML that people wrote, read strictly and within limits."""

import json
import unicodedata
from typing import Any

import yaml

from roadstead.api.checks import shown
from roadstead.api.model import Json

MAX_DEPTH = 64
MAX_VALUES = 100_000

_TAG = "tag:yaml.org,2002:"


class DocumentError(ValueError):
    """Its message is a clause, to be put after the name of the file."""


def read_documents(data: bytes) -> list[Any]:
    """The plain dicts and lists of every document in `data` that is not empty. It may be UTF-8, UTF-16 or UTF-32."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise DocumentError(f"line {line} is not Unicode text; save the file as UTF-8") from None
    if text.lstrip().startswith("{"):
        # JSON is often indented with tabs, which PyYAML refuses even between braces. JSON strings hold none.
        text = text.replace("\t", " ")
    reader = _Reader()
    try:
        # The loader that is written in C overflows the stack on deep nesting, where this one raises.
        documents = [reader.value(node, "", 0) for node in yaml.compose_all(text, yaml.SafeLoader)]
    except yaml.MarkedYAMLError as error:
        raise DocumentError(_syntax_problem(text, error)) from None
    except yaml.YAMLError:
        raise DocumentError("it holds control characters, so it is not YAML; save it as plain text") from None
    except RecursionError:
        raise DocumentError(_TOO_DEEP) from None
    return [document for document in documents if document is not None]


def _syntax_problem(text: str, error: yaml.MarkedYAMLError) -> str:
    if not error.problem_mark:
        return f"it is not valid YAML ({error.problem}); check its indentation and quotes"
    number = error.problem_mark.line + 1
    # The author cannot see these causes, and the parser may stumble only on the line after one.
    for earlier, line in reversed(list(enumerate(text.splitlines()[:number], 1))[-2:]):
        for character in line.partition("#")[0]:
            if character == "\t" or (character != " " and unicodedata.category(character) == "Zs"):
                name = unicodedata.name(character, "tab").lower()
                return f"line {earlier} is not valid YAML, as it has an invisible {name}; use plain spaces"
    return f"line {number} is not valid YAML ({error.problem}); check its indentation and quotes"


_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep; check for an alias that refers to itself"


class _Reader:
    """Builds values from nodes. It copies what an alias names, and counts the copies."""

    def __init__(self) -> None:
        self._values = 0
        self._scalars = yaml.constructor.SafeConstructor()

    def value(self, node: yaml.Node, path: str, depth: int) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise DocumentError(f"it has more than {MAX_VALUES} values once aliases are expanded; use fewer")
        if depth > MAX_DEPTH:
            raise DocumentError(_TOO_DEEP)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, f"{path}[{index}]", depth + 1) for index, item in enumerate(node.value)]
        return self._scalar(node, path)

    def _mapping(self, node: yaml.MappingNode, path: str, depth: int) -> Json:
        own: Json = {}
        merged: Json = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise DocumentError(f"line {line} has a map or a list as a key; if it is a template, render it first")
            here = f"{path}.{shown(key.value)[1:-1]}".removeprefix(".")
            if key.tag == f"{_TAG}merge":
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise DocumentError(f"{here}: only maps can be merged")
                    merged = self.value(source, path, depth) | merged
            elif key.value in own:
                raise DocumentError(f"{here}: is set a second time on line {line}; keep one of the two")
            else:
                own[key.value] = self.value(value, here, depth)
        return merged | own

    def _scalar(self, node: yaml.Node, path: str) -> Any:
        tag = node.tag.removeprefix(_TAG)
        # Kubernetes' YAML has no dates, and does not read 1:30 as a number in base 60.
        if tag in ("str", "timestamp", "value") or (tag in ("int", "float") and ":" in node.value):
            return node.value
        if tag in ("null", "bool", "int", "float"):
            try:
                return self._scalars.construct_object(node)
            except (ValueError, LookupError):
                pass
        raise DocumentError(f"{path or 'the document'}: {shown(node.value)} cannot be read as {shown(tag)}; quote it")
