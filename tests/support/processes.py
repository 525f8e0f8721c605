"""Which processes belong to a test's cluster."""

from contextlib import suppress
from pathlib import Path

import pytest


def _need_proc():
    if not Path("/proc/self/cwd").exists():
        pytest.skip("needs Linux's /proc")


def processes_in(folder):
    """The command line, by process id, of each live process that logs into `folder`. All of a cluster's do."""
    _need_proc()
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "fd/2").readlink().is_relative_to(folder):
                found[int(process.name)] = (process / "cmdline").read_text(errors="replace").replace("\0", " ")
    return found


def pid_of(folder, command):
    """The one process of the cluster in `folder` whose command line contains `command`."""
    (pid,) = (pid for pid, line in processes_in(folder).items() if command in line)
    return pid


def processes_named(words):
    """The ids of the live processes whose command line has them."""
    _need_proc()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if words.encode() in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found
