"""The node as a child process of the embedded cluster."""

import sys
from pathlib import Path

from roadstead.api.model import decode, encode
from roadstead.local.control_plane import START_TIMEOUT, ControlPlane
from roadstead.local.node.terms import REPORT, Report, Terms
from roadstead.local.process import Process

STOP_SECONDS = 20


class NodeProcess:
    """Whoever makes one must call `stop`. It finds the user's programs through this process's PATH and folder."""

    def __init__(self, plane: ControlPlane, terms: Terms | None) -> None:
        """With no `terms` there is no node."""
        self._folder = plane.folder
        self._process: Process | None = None
        (plane.folder / REPORT).unlink(missing_ok=True)
        if terms and sys.platform == "linux":
            command = [sys.executable, "-P", "-m", "roadstead.local.node", str(plane.folder), encode(terms).decode()]
            self._process = Process("The node", command, plane.logs / "node.log")
        else:
            problem = "Every pod is simulated, because running one takes Linux." if terms else ""
            (plane.folder / REPORT).write_bytes(encode(Report(problem=problem)))

    async def report(self) -> Report:
        if self._process:
            await self._process.until((self._folder / REPORT).exists, START_TIMEOUT)
        if not (report := read_report(self._folder)).port:
            self.stop()
        return report

    def check(self) -> None:
        if self._process and not self._process.running:
            raise self._process.failure()

    def stop(self) -> None:
        if self._process:
            self._process.stop(STOP_SECONDS)
            self._process = None


def read_report(folder: Path) -> Report:
    """That of the cluster which runs there."""
    return decode((folder / REPORT).read_bytes(), Report)
