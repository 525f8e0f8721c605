"""The whole embedded cluster: control plane, operator, node and simulated fleet, started in order and watched over."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from roadstead.errors import RoadsteadError
from roadstead.local.claims import provide_for_claims
from roadstead.local.control_plane import ControlPlane
from roadstead.local.fleet import DEFAULT_FLEET, Fleet
from roadstead.local.node.launcher import NodeProcess
from roadstead.local.node.terms import Terms
from roadstead.local.operator_process import OperatorProcess, operator_command
from roadstead.local.programs import find_programs
from roadstead.local.simulator import simulate_fleet


@asynccontextmanager
async def running_cluster(
    plane: ControlPlane, fleet: Fleet, operator: Sequence[str] | None, terms: Terms | None = None
) -> AsyncIterator[None]:
    """Enter once everything is ready, and leave once everything is gone. Without `terms`, every pod is simulated.

    Without an `operator`, the API server can call pods instead, so that one can be installed.
    If a part fails for good, the body is cancelled, and a `RoadsteadError` says which part and why.
    """
    process = OperatorProcess(operator or (), plane.internal_kubeconfig, plane.logs / "operator.log")
    with ExitStack() as cleanup:
        cleanup.callback(plane.stop)
        cleanup.callback(process.stop)
        plane.tunnelled = bool(terms and not operator)
        await plane.start()
        node = NodeProcess(plane, terms)
        cleanup.callback(node.stop)
        if operator:
            # Before the controllers, which need its webhooks to answer and should find its CRDs at their first look.
            await process.start()
        await plane.start_controllers()
        port = (await node.report()).port
        try:
            async with asyncio.TaskGroup() as group:
                ready, has_class = asyncio.Event(), asyncio.Event()
                tasks = (
                    group.create_task(_supervise(plane, process, node)),
                    group.create_task(simulate_fleet(plane.internal_kubeconfig, fleet, ready, port)),
                    group.create_task(provide_for_claims(plane.internal_kubeconfig, plane.folder, has_class)),
                )
                await ready.wait()
                await has_class.wait()
                yield
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as failures:
            first: Exception = failures
            while isinstance(first, ExceptionGroup):
                first = first.exceptions[0]
            raise first from first.__cause__


@asynccontextmanager
async def temporary_cluster(
    fleet: Fleet = DEFAULT_FLEET, operator: Sequence[str] | None = None
) -> AsyncIterator[ControlPlane]:
    """A `running_cluster` that leaves nothing behind. Reach it through the result's `kubeconfig`."""
    programs = await find_programs()
    with tempfile.TemporaryDirectory(prefix="roadstead-") as folder:
        plane = ControlPlane(Path(folder), programs, durable=False)
        try:
            async with running_cluster(plane, fleet, operator or operator_command()):
                yield plane
        except RoadsteadError as error:
            cause, names_log, _ = str(error).rpartition(f"; its log is {plane.logs}")
            if not names_log:
                raise
            raise RoadsteadError(f"{cause}; `roadstead up` starts the same cluster, and keeps its logs.") from error


async def _supervise(plane: ControlPlane, operator: OperatorProcess, node: NodeProcess) -> None:
    while True:
        plane.check()
        node.check()
        operator.revive()
        await asyncio.sleep(0.2)
