"""`roadstead cancel`, `hold` and `release`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.cli.completion import job_names
from roadstead.cli.options import Context, Kubeconfig, Namespace
from roadstead.cli.shell import check_namespace, gather, remark
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.daily.finding import Found
    from roadstead.daily.reader import Reader

Names = Annotated[
    list[str], typer.Argument(metavar="NAME", help="Such as bert, or trainjob/bert.", autocompletion=job_names)
]


def cancel(names: Names, namespace: Namespace = None, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Stop jobs for good, and delete them with their pods and logs."""
    from roadstead.daily import control

    _apply(control.cancel, names, namespace, kubeconfig, context)


def hold(names: Names, namespace: Namespace = None, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Keep jobs from starting until they are released. One that runs is stopped."""
    from roadstead.daily import control

    _apply(control.hold, names, namespace, kubeconfig, context)


def release(names: Names, namespace: Namespace = None, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Let held or deactivated jobs back into their queues."""
    from roadstead.daily import control

    _apply(control.release, names, namespace, kubeconfig, context)


def _apply(
    act: Callable[[Reader, Found], Awaitable[str]],
    names: list[str],
    namespace: str | None,
    kubeconfig: Path | None,
    context: str | None,
) -> None:
    """One name that fails does not keep the others from their turn."""
    from roadstead.daily.finding import find
    from roadstead.kube.client import Unreachable

    async def each_in_turn(reader: Reader) -> int:
        failures = 0
        for name in dict.fromkeys(names):
            try:
                print(await act(reader, await find(reader, namespace or reader.own_namespace, name)), flush=True)
            except Unreachable:
                raise
            except RoadsteadError as error:
                remark(str(error))
                failures += 1
        return failures

    check_namespace(namespace)
    if gather(kubeconfig, context, each_in_turn)[0]:
        raise typer.Exit(1)
