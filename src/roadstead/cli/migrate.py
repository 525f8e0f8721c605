"""`roadstead migrate`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.cli.options import Context, Kubeconfig, Syntax
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.migration.mcad.cluster import Wishes
    from roadstead.migration.mcad.convert import Terms


def migrate(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Manifests to convert; - is standard input.")
    ] = None,
    more_files: Annotated[
        list[str] | None, typer.Option("--filename", "-f", metavar="FILE", help="The same as FILE.")
    ] = None,
    output: Annotated[Syntax | None, typer.Option("--output", "-o", help="How to print manifests; else yaml.")] = None,
    queue: Annotated[str, typer.Option(metavar="NAME", help="The LocalQueue for wrappers that name none.")] = "",
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The operator's configuration, for the kinds that it can wrap.")
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Carry out the plan without asking.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Delete the children of running wrappers, and start those anew.")
    ] = False,
    leave_behind: Annotated[
        bool, typer.Option("--leave-behind", help="Keep wrappers that cannot be converted in the backup only.")
    ] = False,
    backup: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A new file for the backup; else one in the state folder.")
    ] = None,
) -> None:
    """Move stored versions forward, and convert MCAD's AppWrappers: in files, or else in the cluster."""
    sources = [*(files or ()), *(more_files or ())]
    for_cluster = {"--yes": yes, "--force": force, "--leave-behind": leave_behind, "--backup": backup}
    if sources and (misplaced := next((name for name, given in for_cluster.items() if given), None)):
        raise RoadsteadError(f"{misplaced} is for migrating a cluster; leave out either it or the files.")
    if output and not sources:
        raise RoadsteadError("--output is for converting files; name one, or - for standard input.")
    terms = _terms(queue, config)
    if sources:
        _convert(sources, terms, output or Syntax.YAML)
        return

    import asyncio

    from roadstead.local.files import state_home
    from roadstead.migration.mcad.cluster import Wishes

    wishes = Wishes(terms, state_home() / "backups", backup, force, leave_behind)
    asyncio.run(_migrate(kubeconfig, context, wishes, dry_run=dry_run, yes=yes))


def _terms(queue: str, config: Path | None) -> Terms:
    from roadstead.api.checks import is_dns_subdomain, shown
    from roadstead.migration.mcad.convert import Terms
    from roadstead.operator.config import load_config

    if queue and not (is_dns_subdomain(queue) and len(queue) <= 63):
        raise RoadsteadError(f"{shown(queue)} cannot be a queue; use up to 63 lower-case letters, digits, '-' and '.'.")
    return Terms(queue, load_config(config).settings.roadstead.app_wrapper)


def _convert(sources: list[str], terms: Terms, syntax: Syntax) -> None:
    from roadstead.migration.manifests import as_json, as_yaml
    from roadstead.migration.mcad.files import convert_files

    converted = convert_files(sources, terms)
    sys.stdout.buffer.write((as_json if syntax is Syntax.JSON else as_yaml)(converted.manifests).encode())
    print(*converted.report, sep="\n", file=sys.stderr)
    if converted.failed:
        raise typer.Exit(1)


async def _migrate(kubeconfig: Path | None, context: str | None, wishes: Wishes, *, dry_run: bool, yes: bool) -> None:
    from roadstead.api.kueue.configuration import Configuration
    from roadstead.kube.client import Client
    from roadstead.kube.credentials import find_credentials
    from roadstead.migration.mcad.cluster import find_migration
    from roadstead.migration.stored_versions import describe, move_forward, stale_definitions
    from roadstead.operator.kinds import crds

    async with Client(find_credentials(kubeconfig, context)) as client:
        migration = await find_migration(client, wishes, lambda line: print(line, flush=True))
        if migration:
            if (obstacle := await migration.show_plan()) and (dry_run or not migration.can_back_out):
                raise RoadsteadError(obstacle)
            if not dry_run:
                if not yes:
                    _ask()
                await migration.carry_out()
        # This changes nothing that an object says, so nobody is asked.
        for each in (stale := await stale_definitions(client, crds(Configuration()))):
            print(f"Would move {describe(each)}." if dry_run else await move_forward(client, each), flush=True)
        if not (migration or stale):
            print("The cluster has no stale stored version and no CRD of MCAD, so there is nothing to migrate.")


def _ask() -> None:
    import signal

    if not (sys.stdin and sys.stdin.isatty()):
        raise RoadsteadError("Nothing was changed, as there is no terminal to ask on; pass --yes to go on unasked.")
    print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # asyncio's would not end the wait for a line.
    try:
        answer = sys.stdin.readline()
    finally:
        signal.signal(signal.SIGINT, handler)
    if answer.strip().lower() not in ("y", "yes"):
        raise RoadsteadError("Nothing was changed; answer y to carry out the plan.")
