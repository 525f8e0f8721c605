"""`roadstead join`."""

from pathlib import Path
from typing import Annotated

import typer

from roadstead.cli.install import Home, say
from roadstead.cli.options import Context, Kubeconfig


def join(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What the manager is to call the worker.")],
    worker_kubeconfig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An administrator's, of the worker; else the manager's file.")
    ] = None,
    worker_context: Annotated[str | None, typer.Option(metavar="NAME", help="The worker's context in it.")] = None,
    server: Annotated[str, typer.Option(metavar="URL", help="The worker's address, as the manager reaches it.")] = "",
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAMESPACE", help="Let the manager write only there; may be repeated.")
    ] = None,
    check: Annotated[str, typer.Option(metavar="NAME", help="The AdmissionCheck that leads to it.")] = "multikueue",
    namespace: Home = "",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Make another cluster a worker of this one."""
    import asyncio

    from roadstead.installation.join import Joining, join
    from roadstead.kube.client import Client
    from roadstead.kube.credentials import find_credentials
    from roadstead.kube.kubeconfig import KubeconfigError

    async def connected() -> None:
        here = find_credentials(kubeconfig, context)
        try:
            there = find_credentials(worker_kubeconfig or kubeconfig, worker_context)
        except KubeconfigError as error:
            raise KubeconfigError(str(error).replace("with --", "with --worker-")) from None
        async with Client(here) as manager, Client(there) as worker:
            await join(manager, worker, Joining(name, check, namespace, server, only or ()), say)

    asyncio.run(connected())
