"""`roadstead jobs --watch`: a table that redraws itself on a terminal, and elsewhere a line for each change."""

import asyncio
import sys
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial

from rich.console import Console
from rich.live import Live
from rich.text import Text

from roadstead.api.model import encode
from roadstead.cli.options import Format
from roadstead.cli.shell import remark
from roadstead.cli.tables import job_lines, printable
from roadstead.daily.jobs import Jobs, JobSummary, gather_jobs, most_pressing_first
from roadstead.daily.mirror import Mirror

_PACE = 0.25


async def watch_jobs(mirror: Mirror, namespace: str | None, output: Format) -> None:
    """An empty `namespace` is all of them, and None is the context's."""
    views = _views(mirror, mirror.own_namespace if namespace is None else namespace)
    if output is Format.TABLE and sys.stdout.isatty():
        await _draw(mirror, views, everywhere=namespace == "")
    else:
        await _report(mirror, views, output, everywhere=namespace == "")


async def _views(mirror: Mirror, namespace: str) -> AsyncIterator[Jobs]:
    while True:
        revision = mirror.revision
        yield await gather_jobs(mirror, namespace)
        await asyncio.sleep(_PACE)
        await mirror.until_after(revision, 1)  # Ages move on too.


async def _draw(mirror: Mirror, views: AsyncIterator[Jobs], *, everywhere: bool) -> None:
    console, draw = Console(), partial(job_lines, namespaces=everywhere, spare=("FLAVOR", "PRIORITY", "QUEUE"))
    with Live(console=console, auto_refresh=False, vertical_overflow="crop") as live:
        async for view in views:
            notes = [Text(printable(each), style="yellow") for each in (mirror.trouble, *mirror.notes) if each]
            room, jobs = max(console.height - len(notes) - 2, 2), most_pressing_first(view.jobs)
            shown, now = jobs[:room], datetime.now(UTC)
            while len(lines := [*draw(Jobs(jobs=tuple(shown)), console.width, now)]) > room:
                shown.pop()
            if len(shown) < len(jobs) or not jobs:
                lines.append(Text(f"and {len(jobs) - len(shown):,} more" if jobs else "No jobs yet.", style="dim"))
            screen = Text("\n").join([*lines, *notes])
            screen.no_wrap = True
            live.update(screen, refresh=True)


async def _report(mirror: Mirror, views: AsyncIterator[Jobs], output: Format, *, everywhere: bool) -> None:
    before: dict[tuple[str, str, str, str | None], JobSummary] = {}
    said, troubled = {""}, False
    async for view in views:
        for sentence in {mirror.trouble, *mirror.notes} - said:
            remark(sentence)
        if troubled and not mirror.trouble:
            remark("The cluster answers again.")
        troubled = bool(mirror.trouble)
        said = {"", mirror.trouble, *mirror.notes}
        now = {(each.namespace, each.kind, each.name, each.workload): each for each in view.jobs}
        names = {key[:3] for key in now}
        gone = [each.replace(state="Deleted", message=None) for key, each in before.items() if key[:3] not in names]
        for job in (*(each for key, each in now.items() if each != before.get(key)), *gone):
            name = f"{job.namespace} " * everywhere + f"{job.kind.lower()}/{job.name}"
            line = printable(f"{datetime.now().astimezone():%H:%M:%S} {name} {job.state} {job.message or ''}")
            print(encode(job).decode() if output is Format.JSON else line)
        sys.stdout.flush()
        before = now
