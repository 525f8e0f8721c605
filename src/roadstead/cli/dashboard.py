"""`roadstead dashboard`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.cli.options import Context, Kubeconfig
from roadstead.cli.shell import check_namespace, keep_watching

if TYPE_CHECKING:
    from roadstead.daily.mirror import Mirror


def dashboard(
    port: Annotated[
        int | None,
        typer.Option("--port", min=0, max=65535, metavar="PORT", help="On 127.0.0.1; else 8734, or any that is free."),
    ] = None,
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", metavar="NAME", help="Only its jobs; else all that you may see.")
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Serve live pages of queues, jobs, logs, nodes and budgets to your browser."""
    import asyncio
    import signal

    from roadstead.web.server import serving

    async def serve(mirror: Mirror) -> None:
        async with serving(mirror, namespace, port) as url:
            stopped = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stopped.set)
            print(f"The dashboard is at {url} until Ctrl-C.", flush=True)
            await stopped.wait()

    check_namespace(namespace)
    keep_watching(kubeconfig, context, serve)
