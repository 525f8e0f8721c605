"""The operator's process: read what it is given, run until a signal comes, and end with the first cause of failure."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvloop

from roadstead.api.kueue.configuration import Configuration
from roadstead.kube.client import Client
from roadstead.kube.credentials import Credentials, find_credentials, in_cluster
from roadstead.operator.config import load_config
from roadstead.operator.endpoints import DEFAULT_NAMESPACE
from roadstead.operator.memory import collect_garbage_seldom, keep_buffers_off_the_heap, keep_giving_back
from roadstead.operator.startup import Startup

log = logging.getLogger(__name__)


def run_operator(
    kubeconfig: Path | None, context: str | None, config_file: Path | None, *, local: bool, service: str = ""
) -> None:
    """Returns after SIGINT or SIGTERM. Raises `RoadsteadError` if it cannot start or go on."""
    config = load_config(config_file)
    credentials = find_credentials(kubeconfig, context)
    for warning in config.warnings:
        log.warning("%s", warning)
    pod = in_cluster()
    settings = config.settings.replace(
        namespace=config.settings.namespace or (pod.namespace if pod else DEFAULT_NAMESPACE)
    )
    collect_garbage_seldom()
    keep_buffers_off_the_heap()
    uvloop.run(_until_signalled(_operate(credentials, settings, local, service)))


async def _until_signalled(work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        with suppress(asyncio.CancelledError):
            await task
    except ExceptionGroup as failures:
        first: BaseException = failures
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from first.__cause__


async def _operate(credentials: Credentials, settings: Configuration, local: bool, service: str) -> None:
    keep_giving_back()
    async with Client(credentials) as client:
        await Startup(client, settings, local, service).run()
