"""Where a server listens, spelt as in Go: `host:port`, `[::1]:port`, or `:port` for every address."""

import re
from typing import NamedTuple

_SPELLING = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|((?:[A-Za-z0-9-]{1,63}\.?)*+)):([0-9]{1,5})")


class Address(NamedTuple):
    host: str
    port: int
    """0 takes a free one."""

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str) -> Address:
    """Raises `ValueError`."""
    match = _SPELLING.fullmatch(text)
    if not match or int(match[3]) > 65535:
        raise ValueError("write it as host:port, or as :port for every address")
    return Address(match[1] or match[2], int(match[3]))
