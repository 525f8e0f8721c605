"""What the commands that use a cluster do alike: connect, and print."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from rich.text import Text

    from roadstead.daily.mirror import Mirror
    from roadstead.daily.reader import Reader

T = TypeVar("T")


def check_namespace(namespace: str | None) -> None:
    from roadstead.api.checks import is_dns_label, shown

    if namespace and not is_dns_label(namespace):
        raise RoadsteadError(f"{shown(namespace)} cannot be a namespace; `kubectl get namespaces` lists them.")


def gather(kubeconfig: Path | None, context: str | None, read: Callable[[Reader], Awaitable[T]]) -> tuple[T, str]:
    """The result, and the context's own namespace."""
    import asyncio

    from roadstead.daily.reader import Reader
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


def keep_watching(kubeconfig: Path | None, context: str | None, use: Callable[[Mirror], Awaitable[None]]) -> None:
    import asyncio
    import logging

    from roadstead.daily.mirror import Mirror
    from roadstead.kube import informer
    from roadstead.kube.client import Client
    from roadstead.kube.credentials import find_credentials

    async def connected() -> None:
        async with Client(find_credentials(kubeconfig, context)) as client, Mirror(client) as mirror:
            await use(mirror)

    informer.log.setLevel(logging.ERROR)  # The mirror tells of an outage once, and not for each collection.
    asyncio.run(connected())


def remark(sentence: str) -> None:
    """For the user, and not for whoever reads the output. It may quote what others wrote."""
    from roadstead.cli.tables import printable

    print(printable(sentence), file=sys.stderr, flush=True)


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
