"""Long lists are shown a part at a time, which keeps a page quick however many jobs there are."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from aiohttp import web

T = TypeVar("T")


class Part(Generic[T]):
    def __init__(self, whole: Sequence[T], request: web.Request, parameter: str = "page", size: int = 50) -> None:
        asked = request.query.get(parameter, "")
        self.parameter = parameter
        self.total = len(whole)
        self.last = max(1, -(-len(whole) // size))
        self.number = (
            min(max(int(asked), 1), self.last) if asked.isascii() and asked.isdigit() and len(asked) < 9 else 1
        )
        self.skipped = (self.number - 1) * size
        self.rows = whole[self.skipped : self.skipped + size]
