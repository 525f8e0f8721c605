"""How a process that runs for months treats its memory."""

import asyncio
import ctypes
import gc
import platform
import ssl
from typing import Any

from roadstead.api.recent import forget_recent

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_TLS_BUFFER = 256 * 1024
"""Each connection has one, and seldom touches more than its first pages."""
_TLS_RECORD = 16 * 1024
"""The most that one read can give."""
_GIVE_BACK_SECONDS = 20.0


class _RecordReader(ssl.SSLObject):
    """The event loop asks each read for a whole buffer's worth, which would be mapped and unmapped every time."""

    def read(self, len: int = 1024, buffer: Any = None) -> bytes:
        return super().read(min(len, _TLS_RECORD), buffer)


def collect_garbage_seldom() -> None:
    """Nearly all of it goes by its reference counts, so to search for the rest as often as Python likes is a waste."""
    gc.freeze()
    gc.set_threshold(20_000)


def keep_buffers_off_the_heap() -> None:
    """There, as connections come and go, small objects would by and by make all of their pages resident."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _TLS_BUFFER)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 4 * _TLS_BUFFER)  # Setting the other stops this from adapting.
        ssl.SSLContext.sslobject_class = _RecordReader


def keep_giving_back() -> None:
    """Now, and for as long as the loop runs."""
    forget_recent()
    if _GLIBC:
        _GLIBC.malloc_trim(0)  # Left alone, the heap shrinks only from its end, and its holes stay resident.
    asyncio.get_running_loop().call_later(_GIVE_BACK_SECONDS, keep_giving_back)
