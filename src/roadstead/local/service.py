"""A lasting cluster in a state folder, served by this process or by a detached one."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress

from roadstead.errors import RoadsteadError
from roadstead.local.cluster import running_cluster
from roadstead.local.control_plane import ControlPlane
from roadstead.local.files import append_private
from roadstead.local.folder import Settings, StateFolder
from roadstead.local.node.terms import Terms
from roadstead.local.programs import Programs

_READY = "ready"


async def serve(
    folder: StateFolder,
    programs: Programs,
    settings: Settings,
    terms: Terms,
    operator: Sequence[str] | None,
    on_ready: Callable[[], None],
) -> None:
    """Run the cluster in a claimed folder until a signal or `roadstead down` stops it."""
    was_ready = False

    async def run() -> None:
        nonlocal was_ready
        plane = ControlPlane(folder.path, programs)
        async with running_cluster(plane, settings.fleet, operator, terms if settings.pods == "real" else None):
            folder.save_settings(settings)
            on_ready()
            was_ready = True
            await asyncio.Future()

    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup still works.
            asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    cluster = asyncio.create_task(run())
    while not (cluster.done() or signalled.is_set() or folder.stop_requested):
        await asyncio.wait([cluster], timeout=0.1)
    cluster.cancel()
    with suppress(asyncio.CancelledError):
        await cluster
    if not was_ready:
        raise RoadsteadError("The cluster was stopped before it was ready; `roadstead up` starts it again.")


def detach(folder: StateFolder, command: Sequence[str]) -> None:
    """Run `command` in a session of its own, and return once it reports that it is ready.

    It is given `--report-to FD`, and must answer through `report`. If it fails, it is gone when this raises.
    """
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as reports:
        with os.fdopen(writer, "wb"), append_private(folder.log) as log:
            child = subprocess.Popen(
                [*command, "--report-to", str(writer)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[writer],
                start_new_session=True,
            )
        try:
            answer = os.fsdecode(reports.readline()).strip()
        except KeyboardInterrupt:
            child.terminate()
            child.wait()
            raise
    if answer != _READY:
        child.wait()
        raise RoadsteadError(answer or f"The cluster stopped while starting; its log is {folder.log}.")


def report(descriptor: int, failure: RoadsteadError | None = None) -> None:
    """Answer `detach`. Raises `BrokenPipeError` if it no longer waits."""
    os.write(descriptor, os.fsencode(str(failure or _READY).replace("\n", " ") + "\n"))
