"""The patterns of failure rules. They are RE2, as in Go, which no pattern can keep busy."""

from collections.abc import Callable
from functools import lru_cache

import re2

from roadstead.api.checks import shown

MAX_PATTERNS = 100
MAX_LENGTH = 1000


class PatternError(ValueError):
    pass


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Callable[[str], object]:
    """A function whose result is true if the pattern is found in a text."""
    if len(pattern) > MAX_LENGTH:
        raise PatternError(f"may have at most {MAX_LENGTH} characters, not {len(pattern)}")
    options = re2.Options()
    options.log_errors, options.max_mem = False, 1 << 20
    try:
        search: Callable[[str], object] = re2.compile(pattern, options).search
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise PatternError(f"{shown(pattern)} is not a regular expression: {cause[:100]}") from None
    return search
