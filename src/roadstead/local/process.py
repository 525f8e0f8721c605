"""A child process that cannot outlive its parent."""

import asyncio
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from roadstead.errors import RoadsteadError
from roadstead.local.files import append_private

_LOG_LIMIT = 16 * 2**20
_TAIL = 64 * 2**10

# Only the parent holds the other end of this shell's input, so the read ends when the parent does, even by SIGKILL.
# Unlike PR_SET_PDEATHSIG this is not tied to the starting thread, reaches grandchildren, and needs no Linux.
_TETHER = ("/bin/sh", "-c", "read _; kill -s KILL 0")


class Process:
    """A program in a process group of its own, so that Ctrl-C reaches only the parent, which stops things in order."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.log = log
        if log.exists() and log.stat().st_size > _LOG_LIMIT:
            log.replace(log.with_name(f"{log.name}.1"))
        with append_private(log) as output:
            self._log_start = output.tell()
            self._tether = _new_tether(output)
            try:
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=cwd,
                    env=env,
                    process_group=self._tether.pid,
                )
            except OSError as error:
                self._tether.communicate()
                raise RoadsteadError(
                    f"Cannot run {command[0]} ({error.strerror}); check that it is a program for this machine."
                ) from error

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    async def until(self, ready: Callable[[], bool], seconds: int) -> None:
        """Raises `RoadsteadError` if it ends first, or takes longer."""
        deadline = time.monotonic() + seconds
        while not ready():
            await asyncio.sleep(0.05)  # First, so that a Ctrl-C which also caught it is not taken for its failure.
            if not (self.running or ready()):
                raise self.failure()
            if time.monotonic() > deadline:
                raise RoadsteadError(f"{self.name} was not ready after {seconds} s; its log is {self.log}.")

    def has_printed(self, line: str) -> bool:
        with suppress(FileNotFoundError), self.log.open("rb") as log:
            log.seek(self._log_start)
            return f"{line}\n".encode() in log
        return False

    def output(self) -> str:
        """The end of what this process has written."""
        try:
            with self.log.open("rb") as log:
                log.seek(max(self._log_start, log.seek(0, os.SEEK_END) - _TAIL))
                return log.read().decode(errors="replace")
        except FileNotFoundError:
            return ""

    def failure(self) -> RoadsteadError:
        """Why this process, which has ended, did so."""
        status = self._child.wait()
        if status < 0:
            cause = f"signal {-status}, {signal.strsignal(-status)}"
        else:
            cause = _last_words(self.output()) or f"exit status {status}"
        return RoadsteadError(f"{self.name} stopped ({cause}); its log is {self.log}.")

    def stop(self, grace: float = 0) -> None:
        """Allow `grace` seconds after SIGTERM, then kill the whole group. Returns once the process is gone."""
        if self._tether.returncode is not None:
            return
        try:
            if grace:
                self._child.terminate()
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(grace)
        finally:
            # The tether is not yet reaped, so its id cannot have passed to another group.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._tether.pid, signal.SIGKILL)
            self._tether.communicate()
            self._child.wait()


def _new_tether(output: IO[bytes]) -> subprocess.Popen[bytes]:
    """A Ctrl-C can catch one while it is still in our process group, and then it never makes its own."""
    while True:
        tether = subprocess.Popen(_TETHER, stdin=subprocess.PIPE, stdout=output, stderr=output, process_group=0)
        with suppress(ProcessLookupError):
            if os.getpgid(tether.pid) == tether.pid:
                return tether
        tether.communicate()


def _last_words(output: str) -> str:
    """The line that most likely names the cause. A Go panic and a usage text both go on long after it."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    causes = [line for line in lines if line.startswith(("panic:", "Error:", "flag provided but not defined"))]
    line = (causes or lines or [""])[-1]
    return re.sub(r"^[IWEF]\d{4} [^\]]*\] ", "", line)[:500].rstrip(".")
