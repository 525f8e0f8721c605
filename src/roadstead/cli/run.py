"""`roadstead run`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from roadstead.cli.options import Context, Kubeconfig
from roadstead.errors import RoadsteadError


class LogFormat(StrEnum):
    JSON = "json"
    TEXT = "text"


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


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
    service: Annotated[
        str, typer.Option(metavar="NAME", help="The Service whose port 443 leads to the webhooks, in an installation.")
    ] = "",
    log_format: Annotated[
        LogFormat | None, typer.Option(help="How to log; else text on a terminal, and json otherwise.")
    ] = None,
    log_level: Annotated[
        LogLevel, typer.Option(case_sensitive=False, help="The least that is logged.")
    ] = LogLevel.INFO,
) -> None:
    """Run the operator."""
    from roadstead.operator.logs import logging_to_stderr
    from roadstead.operator.main import run_operator

    if local and service:
        raise RoadsteadError("With --local the webhooks are reached without a Service; leave out one of the two.")
    with logging_to_stderr(log_level, log_format):
        run_operator(kubeconfig, context, config, local=local, service=service)
