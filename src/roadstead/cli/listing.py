"""`roadstead queues` and `roadstead jobs`."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from roadstead.cli.options import Context, Format, Kubeconfig, Namespace, Output
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from rich.text import Text

    from roadstead.cli.summaries.reader import Reader

T = TypeVar("T")


def queues(
    kubeconfig: Kubeconfig = None, context: Context = None, namespace: Namespace = None, output: Output = Format.TABLE
) -> None:
    """Show the queues, their quota and what is in use."""
    from roadstead.cli.summaries.queues import gather_queues
    from roadstead.cli.tables import queue_lines

    check_namespace(namespace)
    found, _ = gather(kubeconfig, context, lambda reader: gather_queues(reader, namespace))
    if output is Format.JSON:
        print_json(found)
    elif found.cluster_queues or found.local_queues:
        print_lines(lambda width: queue_lines(found, width))
    else:
        print(
            f"There are no queues in the namespace {namespace}." if namespace else "No queues found.", file=sys.stderr
        )


def jobs(
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    namespace: Namespace = None,
    everywhere: Annotated[bool, typer.Option("--all-namespaces", "-A", help="In every namespace.")] = False,
    output: Output = Format.TABLE,
) -> None:
    """Show the queued jobs, and why they wait."""
    from roadstead.cli.summaries.jobs import gather_jobs
    from roadstead.cli.tables import job_lines

    check_namespace(namespace)
    found, own_namespace = gather(
        kubeconfig, context, lambda reader: gather_jobs(reader, "" if everywhere else namespace or reader.own_namespace)
    )
    if output is Format.JSON:
        print_json(found)
    elif found.jobs:
        print_lines(lambda width: job_lines(found, width, datetime.now(UTC), namespaces=everywhere))
    else:
        where = "any namespace" if everywhere else f"the namespace {namespace or own_namespace}"
        print(f"There are no queued jobs in {where}.", file=sys.stderr)


def check_namespace(namespace: str | None) -> None:
    from roadstead.api.checks import is_dns_label, shown

    if namespace and not is_dns_label(namespace):
        raise RoadsteadError(f"{shown(namespace)} cannot be a namespace; `kubectl get namespaces` lists them.")


def gather(kubeconfig: Path | None, context: str | None, read: Callable[[Reader], Awaitable[T]]) -> tuple[T, str]:
    """The result, and the context's own namespace."""
    import asyncio

    from roadstead.cli.summaries.reader import Reader
    from roadstead.kube.client import Client
    from roadstead.kube.credentials import find_credentials

    async def connected() -> tuple[T, str]:
        async with Client(find_credentials(kubeconfig, context)) as client:
            reader = Reader(client)
            found = await read(reader)
        for note in reader.notes:
            print(note, file=sys.stderr)
        return found, reader.own_namespace

    return asyncio.run(connected())


def print_json(value: object) -> None:
    import json

    from roadstead.api.model import to_json

    print(json.dumps(to_json(value), indent=2))


def print_lines(lines: Callable[[int | None], Iterable[Text]]) -> None:
    from rich.console import Console
    from rich.text import Text

    if sys.stdout.isatty():
        console = Console()
        console.print(Text("\n").join(lines(console.width)), soft_wrap=True)
    else:
        print(*(line.plain for line in lines(None)), sep="\n")
