"""The API server stores JSON that is nested more deeply than Python can read. One such object must stop nothing."""

import re
from typing import TypeVar

import msgspec

from roadstead.api.model import decode

MAX_DEPTH = 100

T = TypeVar("T")

_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[][{}]')


def decode_stored(data: bytes | msgspec.Raw, model: type[T]) -> T:
    """`decode`, but if the nesting defeats it, whatever lies deeper than `MAX_DEPTH` is read as absent."""
    try:
        return decode(data, model)
    except RecursionError:
        return decode(_pruned(bytes(data)), model)


def _pruned(data: bytes) -> bytes:
    kept, start, depth = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(data):
        if token[0] in (b"[", b"{"):
            if depth == MAX_DEPTH:
                kept.append(data[start : token.start()])
            depth += 1
        elif token[0] in (b"]", b"}"):
            depth -= 1
            if depth == MAX_DEPTH:
                start = token.end()
    return b"null".join([*kept, data[start:]])
