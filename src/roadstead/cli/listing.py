"""`roadstead queues` and `roadstead jobs`."""

import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.cli.options import Context, Format, Kubeconfig, Namespace, Output
from roadstead.cli.shell import check_namespace, gather, keep_watching, print_json, print_lines
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.daily.jobs import Jobs
    from roadstead.daily.reader import Reader


def queues(
    kubeconfig: Kubeconfig = None, context: Context = None, namespace: Namespace = None, output: Output = Format.TABLE
) -> None:
    """Draw the cohort tree, with the quota that each queue uses, borrows and lends."""
    from roadstead.cli.tables import queue_lines
    from roadstead.daily.queues import gather_queues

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
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep showing them as they change.")] = False,
    output: Output = Format.TABLE,
) -> None:
    """Show the queued jobs, and why they wait."""
    from roadstead.cli.tables import job_lines
    from roadstead.daily.jobs import gather_jobs

    check_namespace(namespace)
    if watch:
        from roadstead.cli.watching import watch_jobs

        where = "" if everywhere else namespace
        return keep_watching(kubeconfig, context, lambda mirror: watch_jobs(mirror, where, output))

    async def read(reader: "Reader") -> "Jobs":
        found = await gather_jobs(reader, "" if everywhere else namespace or reader.own_namespace)
        if namespace and not found.jobs:
            try:
                await reader.check_namespace(namespace)
            except RoadsteadError as error:  # Scripts have always been given an empty list.
                reader.note(str(error))
        return found

    found, own_namespace = gather(kubeconfig, context, read)
    if output is Format.JSON:
        print_json(found)
    elif found.jobs:
        print_lines(lambda width: job_lines(found, width, datetime.now(UTC), namespaces=everywhere))
    else:
        where = "any namespace" if everywhere else f"the namespace {namespace or own_namespace}"
        print(f"There are no queued jobs in {where}.", file=sys.stderr)
    return None
