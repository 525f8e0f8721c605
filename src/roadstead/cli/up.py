"""`roadstead up` and `roadstead down`."""

from __future__ import annotations

import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.local.folder import Settings, StateFolder
    from roadstead.local.node.terms import Terms
    from roadstead.local.programs import Programs

Folder = Annotated[
    Path | None,
    typer.Option("--dir", metavar="D", help="The cluster's folder; else ~/.local/state/roadstead/cluster."),
]


def up(
    directory: Folder = None,
    detach: Annotated[bool, typer.Option("--detach", help="Return once all is ready, and leave it running.")] = False,
    config: Annotated[
        str | None, typer.Option(metavar="FILE", help="The operator's configuration, or `none`; else as last time.")
    ] = None,
    fleet: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC",
            help="Simulated nodes, such as `racks=2,nodes=4,gpus=8+gpus=0,cpu=32`, or `none`; else as last time.",
        ),
    ] = None,
    pods: Annotated[
        str | None,
        typer.Option(metavar="real|simulated", help="Whether pods outside the fleet really run; else as last time."),
    ] = None,
    mount: Annotated[
        list[str] | None, typer.Option(metavar="DIR[:rw]", help="Share this folder with pods too; may be repeated.")
    ] = None,
    network: Annotated[bool, typer.Option("--network", help="Give pods a route out of the cluster.")] = False,
    operator: Annotated[
        bool | None,
        typer.Option("--operator/--no-operator", help="Leave the operator out, to try `install`; else as last time."),
    ] = None,
    report_to: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Start an embedded cluster with the operator."""
    import asyncio

    from roadstead.local import service
    from roadstead.local.folder import StateFolder
    from roadstead.local.node.terms import Terms, parse_share
    from roadstead.local.operator_process import ROADSTEAD
    from roadstead.local.programs import find_programs

    try:
        folder = StateFolder(directory)
        terms = Terms(shares=tuple(map(parse_share, mount or ())), network=network)
        settings = _prepare(folder, fleet, config, pods, operator)
        programs = asyncio.run(find_programs())
        if report_to is None:
            print("Starting the cluster...", flush=True)
        if detach:
            options = {"dir": folder.path, "fleet": fleet, "config": settings.config or "none", "pods": pods}
            arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
            arguments += [*(f"--mount={each}" for each in mount or ()), *["--network"] * network]
            arguments.append("--operator" if settings.operator else "--no-operator")
            with folder.explaining_errors():
                service.detach(folder, [*ROADSTEAD, "up", *arguments])
            _welcome(folder, programs, settings, stop=_down_command(folder))
        else:
            _serve(folder, programs, settings, terms, report_to)
    except RoadsteadError as error:
        if report_to is not None:
            with suppress(BrokenPipeError):
                service.report(report_to, error)
        raise


def down(directory: Folder = None) -> None:
    """Stop the embedded cluster. Its objects are kept."""
    from roadstead.local.folder import StateFolder

    folder = StateFolder(directory)
    if folder.running:
        folder.stop()
        print(f"Stopped the cluster in {folder.path}.")
    else:
        print(f"No cluster is running in {folder.path}.")


def _prepare(
    folder: StateFolder, fleet: str | None, config: str | None, pods: str | None, operator: bool | None
) -> Settings:
    """Check all that the user gave before the folder is touched, then fill in the rest from last time."""
    from roadstead.local.fleet import DEFAULT_FLEET, parse_fleet
    from roadstead.local.folder import Settings

    if pods is not None and pods != "real" and pods != "simulated":
        raise RoadsteadError(f"Invalid --pods: {pods!r} is neither real nor simulated.")
    pools = None if fleet is None else parse_fleet(fleet)
    file = None if config is None or config == "none" else _checked_config(Path(config).absolute())
    folder.create()
    if folder.running:
        raise folder.already_running()
    stored = folder.load_settings() or Settings(fleet=DEFAULT_FLEET)
    if config is None and stored.config:
        if not Path(stored.config).exists():
            raise RoadsteadError(
                f"This cluster's configuration {stored.config} is gone; give another with --config, or --config none."
            )
        file = _checked_config(Path(stored.config))
    operator = stored.operator if operator is None else operator
    if file and config and not operator:
        raise RoadsteadError(
            "This cluster starts no operator; give --config to `roadstead install`, or add --operator."
        )
    fleet_now = stored.fleet if pools is None else pools
    return stored.replace(fleet=fleet_now, config=file, pods=pods or stored.pods, operator=operator)


def _checked_config(path: Path) -> str:
    from roadstead.operator.config import load_config

    load_config(path)
    if not path.is_file():
        raise RoadsteadError(f"{path} is not a regular file; the operator reads it at each start, so save it as one.")
    return str(path)


def _serve(folder: StateFolder, programs: Programs, settings: Settings, terms: Terms, report_to: int | None) -> None:
    import asyncio
    import logging

    from roadstead.local import service
    from roadstead.local.operator_process import operator_command

    def on_ready() -> None:
        if report_to is None:
            _welcome(folder, programs, settings, stop="Ctrl-C")
        else:
            service.report(report_to)

    logging.basicConfig(format="%(asctime)s %(message)s")
    folder.claim()
    operator = operator_command(settings.config) if settings.operator else None
    with folder.explaining_errors():
        asyncio.run(service.serve(folder, programs, settings, terms, operator, on_ready))


def _welcome(folder: StateFolder, programs: Programs, settings: Settings, stop: str) -> None:
    from roadstead.local.fleet import count_gpus, count_nodes
    from roadstead.local.node.launcher import read_report

    node = read_report(folder.path)
    if node.problem:
        print(node.problem, file=sys.stderr)
    print(f"The cluster is ready. Simulated nodes: {count_nodes(settings.fleet)}, GPUs: {count_gpus(settings.fleet)}.")
    print(f"  Use it:   export KUBECONFIG={shlex.quote(str(folder.path / 'kubeconfig'))}")
    if settings.operator:
        print("  Try:      roadstead submit -- echo hello; roadstead jobs; roadstead dashboard")
    print(f"  kubectl:  {shlex.quote(str(programs.kubectl))}")
    if node.port:
        print("  Pods:     run on this machine, unless they ask for the simulated fleet")
        print(f"  Ingress:  http://HOST.localhost:{node.ingress_port}")
    else:
        print("  Pods:     all simulated")
    if not settings.operator:
        print("  Operator: none is started; `roadstead install` runs it in pods")
    elif settings.config:
        print(f"  Config:   {shlex.quote(settings.config)}")
    print(f"  Logs:     {shlex.quote(str(folder.log.parent))}")
    print(f"  Stop it:  {stop}")
    sys.stdout.flush()


def _down_command(folder: StateFolder) -> str:
    from roadstead.local.folder import StateFolder

    usual = folder.path == StateFolder(None).path
    return "roadstead down" if usual else f"roadstead down --dir {shlex.quote(str(folder.path))}"
