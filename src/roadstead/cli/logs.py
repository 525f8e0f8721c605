"""`roadstead logs`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.cli.completion import job_names
from roadstead.cli.options import Context, Kubeconfig, Namespace
from roadstead.cli.shell import check_namespace, keep_watching, remark

if TYPE_CHECKING:
    from roadstead.daily.mirror import Mirror

_COLOURS = 36, 33, 35, 32, 34, 31


def logs(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Such as bert, or trainjob/bert.", autocompletion=job_names)
    ],
    follow: Annotated[
        bool, typer.Option("--follow/--no-follow", "-f", help="Go on until the job ends, or print just what there is.")
    ] = True,
    tail: Annotated[
        int | None, typer.Option(min=0, metavar="LINES", help="Start this far from the end of each container's log.")
    ] = None,
    rank: Annotated[str, typer.Option("--rank", metavar="RANK", help="Only the lines that start with this.")] = "",
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Print the logs of all of a job's pods, each line with its rank, and follow them across restarts."""
    from roadstead.daily.container_log import legible
    from roadstead.daily.finding import find
    from roadstead.daily.logs import JobLog

    check_namespace(namespace)
    terminal, colours = sys.stdout.isatty(), dict[str, int]()

    async def give(source: str, lines: list[bytes]) -> None:
        prefix = f"[{legible(source.encode())}] "
        if terminal:
            colour = colours.setdefault(source, _COLOURS[len(colours) % len(_COLOURS)])
            prefix, lines = f"\x1b[{colour}m{prefix}\x1b[0m", [legible(each, colours=True).encode() for each in lines]
        sys.stdout.buffer.write(b"".join(b"%s%s\n" % (prefix.encode(), each) for each in lines))
        sys.stdout.buffer.flush()

    async def say(sentence: str) -> None:
        remark(sentence)

    async def show(mirror: Mirror) -> None:
        log = JobLog(
            mirror, await find(mirror, namespace or mirror.own_namespace, name), give, say, lines=tail, rank=rank
        )
        await (log.follow() if follow else log.read())

    keep_watching(kubeconfig, context, show)
