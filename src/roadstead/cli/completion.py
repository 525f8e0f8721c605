"""What the shell offers for the names of jobs and the like. If the cluster does not answer at once, that is nothing."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from roadstead.cli.shell import gather
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.api.meta import ObjectT, Resource
    from roadstead.daily.reader import Reader

PATIENCE = 3


def mend_bash_words() -> None:
    """Bash makes three words of `--queue=main`, and the middle one would be taken for the option's value."""
    if os.environ.get("_ROADSTEAD_COMPLETE") != "complete_bash":
        return
    words, at = os.environ.get("COMP_WORDS", "").split("\n"), os.environ.get("COMP_CWORD", "")
    if at.isdecimal() and "=" in words:
        before = [each for each in words[: int(at)] if each != "="]
        typed = [each for each in words[int(at) :][:1] if each != "="]
        os.environ.update(COMP_WORDS="\n".join(before + typed), COMP_CWORD=str(len(before)))


def job_names(context: typer.Context, incomplete: str) -> list[str]:
    from roadstead.api.kueue.workload import WORKLOADS
    from roadstead.api.own.terms import job_name

    names = _names(context, WORKLOADS, job_name)
    return names if "/" in incomplete else sorted({each.partition("/")[2] for each in names})


def namespace_names(context: typer.Context) -> list[str]:
    from roadstead.api.core import NAMESPACES

    return _names(context, NAMESPACES, lambda each: each.metadata.name)


def queue_names(context: typer.Context) -> list[str]:
    from roadstead.api.kueue.local_queue import LOCAL_QUEUES

    return _names(context, LOCAL_QUEUES, lambda each: each.metadata.name)


def priority_names(context: typer.Context) -> list[str]:
    from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES

    return _names(context, WORKLOAD_PRIORITY_CLASSES, lambda each: each.metadata.name)


def _names(context: typer.Context, resource: Resource[ObjectT], name_of: Callable[[ObjectT], str]) -> list[str]:
    import asyncio
    import re

    given = context.params

    async def read(reader: Reader) -> list[ObjectT]:
        async with asyncio.timeout(PATIENCE):
            namespace = given.get("namespace") or reader.own_namespace
            return await reader.if_there(resource, namespace if resource.namespaced else "")

    try:
        kubeconfig = Path(given["kubeconfig"]).expanduser() if given.get("kubeconfig") else None
        found, _ = gather(kubeconfig, given.get("context"), read)
    except (RoadsteadError, TimeoutError):
        return []
    # An owner's name in a Workload can be any text, and shells evaluate what they are offered.
    return sorted({name for name in map(name_of, found) if re.fullmatch("[a-z0-9./-]+", name)})
