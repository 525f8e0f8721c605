"""Control planes for tests. Ask for them through the fixtures in `conftest.py`, which also mark the test."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from roadstead.local.control_plane import ControlPlane


def run_to_completion(coroutine):
    """`asyncio.run` that also works inside an async test, and leaves this thread's event loop alone."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def start_controllers_without_nodes(plane):
    """Every 20 s, the pod collector would fail the unbound pods that a test holds while they terminate."""
    run_to_completion(plane.start_controllers(without=["pod-garbage-collector-controller"]))


@contextmanager
def running_control_plane(programs, *, controllers=False, folder=None, **options):
    """A started `ControlPlane`, in a temporary folder unless one is given."""
    with tempfile.TemporaryDirectory(prefix="roadstead-test-") as temporary:
        plane = ControlPlane(folder or Path(temporary), programs, durable=False, **options)
        try:
            run_to_completion(plane.start())
            if controllers:
                run_to_completion(plane.start_controllers())
            yield plane
        finally:
            plane.stop()
