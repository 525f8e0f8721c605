"""`roadstead manifests`, `install`, `uninstall` and `doctor`."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from roadstead.cli.options import Context, Format, Kubeconfig, Output, Syntax

if TYPE_CHECKING:
    from roadstead.installation.plan import Source
    from roadstead.kube.client import Client

T = TypeVar("T")


def _not_blank(context: typer.Context, option: typer.CallbackParam, value: str) -> str:
    """As from a variable that is not set."""
    source = context.get_parameter_source(option.name or "")
    if not value and source and source.name == "COMMANDLINE":
        raise typer.BadParameter("it is empty")
    return value


Home = Annotated[
    str,
    typer.Option(
        "--namespace", "-n", metavar="NAME", callback=_not_blank, help="The operator's namespace; else kueue-system."
    ),
]
Image = Annotated[
    str, typer.Option(metavar="NAME", callback=_not_blank, help="The operator's image, built from the Dockerfile.")
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="The operator's configuration.")]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind", metavar="NAME=MODE", help="manage, queue-only or off, as in ray=queue-only; may be repeated."
    ),
]


def manifests(
    image: Image = "",
    namespace: Home = "",
    config: Config = None,
    kind: Kinds = None,
    output: Annotated[Syntax, typer.Option("--output", "-o", help="How to print them.")] = Syntax.YAML,
) -> None:
    """Print the installation, for kubectl apply."""
    from roadstead.installation import manifests
    from roadstead.installation.plan import DEFAULTS, make_plan
    from roadstead.migration.manifests import as_json, as_yaml

    plan = make_plan(_source(config) or DEFAULTS, namespace, image, kind or ())
    for warning in plan.warnings:
        _warn(warning)
    sys.stdout.buffer.write((as_json if output is Syntax.JSON else as_yaml)(manifests.manifests(plan)).encode())


def install(
    image: Image = "",
    namespace: Home = "",
    config: Config = None,
    kind: Kinds = None,
    take_over: Annotated[bool, typer.Option("--take-over", help="Replace a running Kueue; its jobs run on.")] = False,
    wait: Annotated[bool, typer.Option(help="Return only once the operator is ready.")] = True,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Install or upgrade the operator. What is not given stays as it is."""
    from roadstead.installation.install import Order, install

    order = Order(_source(config), namespace, image, kind or (), take_over, wait)
    with _to_be_finished():
        _with_cluster(kubeconfig, context, lambda client: install(client, order, say, _warn))


def uninstall(
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", metavar="NAME", help="Only if it is installed there.")
    ] = "",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Remove the operator, and keep all queues and jobs."""
    from roadstead.installation.uninstall import uninstall

    with _to_be_finished():
        _with_cluster(kubeconfig, context, lambda client: uninstall(client, namespace, say))


def doctor(
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", metavar="NAME", help="Only this one's LocalQueues.")
    ] = "",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    output: Output = Format.TABLE,
) -> None:
    """Find what is wrong with the installation, and say what to do."""
    import json
    from dataclasses import asdict

    from roadstead.installation.doctor import examine

    checks = _with_cluster(kubeconfig, context, lambda client: examine(client, namespace))
    healthy = all(each.result != "failed" for each in checks)
    if output is Format.JSON:
        print(json.dumps({"healthy": healthy, "checks": [asdict(each) for each in checks]}, indent=2))
    else:
        for check in checks:
            say(f"{check.result.replace('failed', 'FAILED'):8} {check.name}{check.note and f': {check.note}'}")
            for each in check.problems:
                say(f"{'':8} - {each.problem}")
                say(f"{'':10} {each.remedy}")
    raise typer.Exit(0 if healthy else 1)


@contextmanager
def _to_be_finished() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _warn("Interrupted. Queued jobs may be refused until you run this again.")
        raise


def _source(path: Path | None) -> Source | None:
    from roadstead.installation.plan import Source
    from roadstead.operator.config import read_document

    return Source(read_document(path), str(path)) if path else None


def _with_cluster(kubeconfig: Path | None, context: str | None, work: Callable[[Client], Awaitable[T]]) -> T:
    import asyncio

    from roadstead.kube.client import Client
    from roadstead.kube.credentials import find_credentials

    async def connected() -> T:
        async with Client(find_credentials(kubeconfig, context)) as client:
            return await work(client)

    return asyncio.run(connected())


def say(line: str) -> None:
    """Some of it is what others have written into the cluster, and must not steer the terminal."""
    print("".join(each if each.isprintable() else " " for each in line), flush=True)


def _warn(line: str) -> None:
    print(line, file=sys.stderr)
