"""What one run of a container prints, on disk.

A record is a line: a time, `F` if it ends a line of the container's or `P` if that goes on, and the text.
"""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from roadstead.local.files import append_private

log = logging.getLogger(__name__)

MAX_BYTES = 16 * 2**20
"""Then the file is set aside, in place of the one before it."""
_BATCH = 2**18


class Record(NamedTuple):
    time: bytes
    ends_line: bool
    text: bytes

    @property
    def printed(self) -> bytes:
        return self.text + b"\n" * self.ends_line


def stamp(at: datetime) -> bytes:
    """Such stamps sort as their times do."""
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f000Z").encode()


class Output:
    def __init__(self, folder: Path, run: int) -> None:
        self._path, self._older = (folder / f"{run}.{suffix}" for suffix in ("log", "old"))
        self._file: BinaryIO | None = None
        self._grown = asyncio.Event()

    def open(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = append_private(self._path)  # type: ignore[assignment]

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        self._file = None
        self._tell()

    def discard(self) -> None:
        for each in (self._path, self._older):
            each.unlink(missing_ok=True)

    def write(self, data: bytes) -> None:
        assert self._file
        now = stamp(datetime.now(UTC))
        *lines, rest = data.split(b"\n")
        records = [*(b"%s F %s\n" % (now, each) for each in lines), b"%s P %s\n" % (now, rest) if rest else b""]
        try:
            self._file.write(b"".join(records))
            self._file.flush()
            if self._file.tell() > MAX_BYTES:
                self._path.replace(self._older)
                self._file.close()
                self.open()
        except OSError as error:
            log.warning("Output for %s is lost: %s", self._path, error)
        self._tell()

    def _tell(self) -> None:
        self._grown.set()
        self._grown = asyncio.Event()

    async def read(self, *, follow: bool = False) -> AsyncGenerator[list[Record], None]:
        """In batches. An empty one says that there is no more just now, and comes every second while that lasts."""
        with ExitStack() as stack:
            files = [stack.enter_context(each.open("rb")) for each in (self._older, self._path) if each.exists()]
            while files:
                if lines := files[0].readlines(_BATCH):
                    yield [Record(each[:30], each[31:32] == b"F", each[33:-1]) for each in lines]
                    await asyncio.sleep(0)
                elif len(files) > 1:
                    files.pop(0).close()
                elif self._path.exists() and self._path.stat().st_ino != os.fstat(files[0].fileno()).st_ino:
                    files.append(stack.enter_context(self._path.open("rb")))
                elif follow and self._file:
                    grown = self._grown
                    yield []
                    with suppress(TimeoutError):
                        async with asyncio.timeout(1):
                            await grown.wait()
                else:
                    return
