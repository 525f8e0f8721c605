"""The operator's log on standard error: JSON for programs, or lines for people.

A record's fields are given as `extra={"fields": {...}}`.
"""

import logging
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from roadstead.api.model import encode

MAX_WAITING = 50_000
"""Lines that wait for a slow reader. More are dropped, and counted."""
GATHER_SECONDS = 0.02
FLUSH_SECONDS = 1.0


@contextmanager
def logging_to_stderr(level: str, format: str | None) -> Iterator[None]:
    """`format` is `json`, `text`, or None for what suits standard error."""
    as_json = format == "json" if format else not sys.stderr.isatty()
    handler = BackgroundHandler(sys.stderr.fileno())
    handler.setFormatter(JsonFormatter() if as_json else TextFormatter())
    handler.addFilter(lambda record: not _is_late_tls_write(record))
    logging.basicConfig(level=max(logging.INFO, logging.getLevelNamesMapping()[level.upper()]), handlers=[handler])
    logging.getLogger("roadstead").setLevel(level.upper())  # Libraries' debugging would drown ours.
    logging.captureWarnings(True)
    try:
        yield
    finally:
        flush_log()


def flush_log() -> None:
    """Call it before printing, so that what was logged earlier is also read earlier."""
    for handler in logging.getLogger().handlers:
        handler.flush()


def dropped_lines() -> int:
    return sum(each.dropped for each in logging.getLogger().handlers if isinstance(each, BackgroundHandler))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _valid(record.getMessage()),
            **_fields(record),
        }
        if record.exc_info:
            entry["exception"] = _valid(self.formatException(record.exc_info))
        return encode(entry).decode()


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        line = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname:<7} {record.message}{fields}"
        # Messages quote what users wrote, which must neither forge a line nor steer the terminal.
        return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def _is_late_tls_write(record: logging.LogRecord) -> bool:
    """uvloop calls it fatal when a peer hangs up just as TLS answers. Whoever used the connection is told as usual."""
    error = record.exc_info[1] if record.exc_info else None
    return (
        record.name == "asyncio"
        and isinstance(error, RuntimeError)
        and str(error).endswith("the handler is closed")
        and record.getMessage().startswith("Fatal error on SSL protocol")
    )


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    return {name: value for name, value in getattr(record, "fields", {}).items() if value != ""}


def _valid(text: str) -> str:
    """File names and headers can hold bytes that are no UTF-8."""
    return text.encode(errors="backslashreplace").decode()


class BackgroundHandler(logging.Handler):
    """Writes from a thread, many lines at once, so that a reader who falls behind never holds up the event loop."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._lines: deque[str] = deque()  # Each stays here until it has been written.
        self.dropped = 0
        self._stirred = threading.Event()
        threading.Thread(target=self._run, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if len(self._lines) >= MAX_WAITING:
            self.dropped += 1
            return
        try:
            self._lines.append(self.format(record))
        except Exception:
            self.handleError(record)
        if not self._stirred.is_set():
            self._stirred.set()

    def flush(self) -> None:
        deadline = time.monotonic() + FLUSH_SECONDS
        while self._lines and time.monotonic() < deadline:
            time.sleep(0.002)

    def _run(self) -> None:
        reported = 0
        while self._stirred.wait():
            self._stirred.clear()
            lines = list(self._lines.copy())
            self._write(lines)
            for _ in lines:
                self._lines.popleft()
            if lost := self.dropped - reported:
                reported += lost
                message = f"{lost} lines were dropped, because the log was not read fast enough."
                self._write([self.format(logging.LogRecord(__name__, logging.WARNING, "", 0, message, None, None))])
            time.sleep(GATHER_SECONDS)

    def _write(self, lines: list[str]) -> None:
        data = memoryview("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
        with suppress(OSError):  # A closed pipe or a full disk is no reason to stop admitting.
            while data:
                try:
                    data = data[os.write(self._descriptor, data) :]
                except BlockingIOError:
                    time.sleep(GATHER_SECONDS)
