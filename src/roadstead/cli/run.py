"""`roadstead run`."""

from pathlib import Path
from typing import Annotated

import typer

from roadstead.cli.options import Context, Kubeconfig


def run(
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Kueue's Configuration file.")] = None,
    local: Annotated[
        bool,
        typer.Option(
            "--local", help="For an API server on this machine: install the CRDs and webhooks, take no Lease."
        ),
    ] = False,
) -> None:
    """Run the operator."""
    from roadstead.operator.main import run_operator

    run_operator(kubeconfig, context, config, local=local)
