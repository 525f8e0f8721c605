"""Caches of what is worked out from a job's text. They are emptied at times, or they would fill with jobs long gone."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def recent(most: int) -> Callable[[F], F]:
    """As `lru_cache`, for a function of a module."""

    def decorate(function: F) -> F:
        cached = lru_cache(maxsize=most)(function)
        _clearers.append(cached.cache_clear)
        return cast(F, cached)

    return decorate


def forget_recent() -> None:
    for clear in _clearers:
        clear()
