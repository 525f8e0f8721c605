"""The operator as a child process of the embedded cluster."""

import logging
import os
import sys
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from roadstead.local.control_plane import START_TIMEOUT
from roadstead.local.process import Process

log = logging.getLogger(__name__)

READY_LINE = "roadstead is ready"
MAX_RESTARTS_A_MINUTE = 5

# -P keeps the user's working directory out of the import path.
ROADSTEAD = (sys.executable, "-P", "-m", "roadstead")


def operator_command(config: str | Path | None = None) -> list[str]:
    return [*ROADSTEAD, "run", "--local", *(["--config", str(config)] if config else [])]


class OperatorProcess:
    """Runs `command` with `--kubeconfig` added. Whoever calls `start` must call `stop`."""

    def __init__(self, command: Sequence[str], kubeconfig: Path, log_file: Path) -> None:
        self._command = [*command, "--kubeconfig", str(kubeconfig)]
        self._log_file = log_file
        self._process: Process | None = None
        self._restarts: deque[float] = deque(maxlen=MAX_RESTARTS_A_MINUTE)

    async def start(self) -> None:
        """Return once the operator says that it is ready."""
        process = self._spawn()
        await process.until(lambda: process.has_printed(READY_LINE), START_TIMEOUT)

    def revive(self) -> None:
        """Start the operator again if it has ended, as a Deployment would, or raise if it keeps ending."""
        if self._process is None or self._process.running:
            return
        failure, now = self._process.failure(), time.monotonic()
        if len(self._restarts) == MAX_RESTARTS_A_MINUTE and now - self._restarts[0] < 60:
            raise failure
        log.warning("%s Starting it again.", failure)
        self._restarts.append(now)
        self.stop()
        self._spawn()

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def stop(self, grace: float = 5) -> None:
        if self._process:
            self._process.stop(grace)

    def _spawn(self) -> Process:
        env = {**os.environ, "PYTHONUNBUFFERED": "1"}
        self._process = Process("The operator", self._command, self._log_file, env=env)
        return self._process
