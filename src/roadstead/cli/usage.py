"""`roadstead usage`."""

from __future__ import annotations

import sys
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import typer

from roadstead.cli.options import Context, Kubeconfig, Namespace
from roadstead.cli.shell import check_namespace, gather, print_json, print_lines
from roadstead.errors import RoadsteadError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def usage(
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="DATE", help="The first day, in UTC; else the first of the month of --until."
        ),
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The last day; else today.")
    ] = None,
    queue: Annotated[str, typer.Option(metavar="NAME", help="Only this ClusterQueue.")] = "",
    namespace: Namespace = None,
    output: Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")] = Format.TABLE,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Show the resource-hours that each queue and namespace has used, and what is left of budgets."""
    import csv

    from roadstead.cli.tables import usage_lines
    from roadstead.daily.usage import gather_usage

    check_namespace(namespace)
    last = (until or datetime.now(UTC)).date()
    first = since.date() if since else last.replace(day=1)
    if first > last:
        raise RoadsteadError(f"--since {first} is after the last day, {last}; choose an earlier one.")
    found, _ = gather(kubeconfig, context, lambda reader: gather_usage(reader, first, last, queue, namespace or ""))
    if output is Format.JSON:
        print_json(found)
    elif output is Format.CSV:
        sheet = csv.writer(sys.stdout, lineterminator="\n")
        sheet.writerow(("cluster_queue", "namespace", "resource", "hours", "unit"))
        for row in found.usage:
            names = (_as_text(each) for each in (row.cluster_queue, row.namespace, row.resource))
            sheet.writerow((*names, f"{row.hours:.6f}", row.unit))
    elif found.usage or found.budgets:
        print_lines(lambda width: usage_lines(found, width))
    else:
        print(f"No usage is recorded from {first} to {last}.", file=sys.stderr)


def _as_text(cell: str) -> str:
    """A spreadsheet must not take it for a formula."""
    return cell if cell[:1].isalnum() else f"'{cell}"
