"""The operator's process: start in the right order, say when it is ready, and stop on a signal."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import uvloop

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.openapi import TemplateSchema
from roadstead.kube.client import Client
from roadstead.kube.conversion import Conversion
from roadstead.kube.crds import install_crds
from roadstead.kube.credentials import Credentials, find_credentials, in_cluster
from roadstead.kube.election import Election, Terms
from roadstead.kube.webhooks import Endpoint, WebhookServer
from roadstead.operator.config import load_config
from roadstead.operator.wiring import Operator

log = logging.getLogger(__name__)

READY = "roadstead is ready"
DEFAULT_NAMESPACE = "kueue-system"


class _Port(Model):
    port: int


class _ServiceSpec(Model):
    ports: tuple[_Port, ...] = ()


class _Service(Object):
    spec: _ServiceSpec


_SERVICES = Resource("", "v1", "Service", "services", _Service)


def run_operator(kubeconfig: Path | None, context: str | None, config_file: Path | None, *, local: bool) -> None:
    """Returns after SIGINT or SIGTERM. Raises `RoadsteadError` if it cannot start or go on."""
    config = load_config(config_file)
    credentials = find_credentials(kubeconfig, context)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    for warning in config.warnings:
        log.warning("%s", warning)
    pod = in_cluster()
    settings = config.settings.replace(
        namespace=config.settings.namespace or (pod.namespace if pod else DEFAULT_NAMESPACE)
    )
    uvloop.run(_until_signalled(_operate(credentials, settings, local)))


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


async def _operate(credentials: Credentials, settings: Configuration, local: bool) -> None:
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(credentials))
        templates = TemplateSchema(await client.request("GET", "/openapi/v3/api/v1"))
        election = None
        if not local:
            election = Election(client, Terms(settings.namespace, settings.leader_election.resource_name))
            stack.push_async_callback(election.resign)  # It runs after the tasks below have ended.
            await election.win()
        may_write = election.leading if election else lambda: True

        tasks = await stack.enter_async_context(asyncio.TaskGroup())
        if election:
            tasks.create_task(election.hold())
        operator = Operator(client, settings, may_write)
        endpoint = Endpoint("127.0.0.1", 0) if local else await _service_endpoint(client, settings)
        if endpoint is None:
            tasks.create_task(operator.cache.run())
            await operator.cache.filled()
            print(READY, flush=True)
            await operator.run()
            return

        # Conversion comes first: what an old Kueue stored as v1beta1 cannot be listed without it.
        webhooks = WebhookServer(client, endpoint, KUEUE_KINDS)
        async with webhooks.serving():
            conversion = Conversion(client, operator.cache, webhooks, KUEUE_KINDS, may_write)
            await conversion.point()
            if local:
                await install_crds(client, KUEUE_KINDS, webhooks.conversion_config)
            await conversion.reached()
            tasks.create_task(conversion.keep())
            tasks.create_task(operator.cache.run())
            await operator.cache.filled()
            await webhooks.register(operator.hooks(templates))
            running = tasks.create_task(operator.run())  # Admission need not wait for v1beta1.
            await conversion.cached()
            print(READY, flush=True)
            await running


async def _service_endpoint(client: Client, settings: Configuration) -> Endpoint | None:
    service, namespace = settings.internal_cert_management.webhook_service_name, settings.namespace
    if found := await client.get(_SERVICES, service, namespace):
        ports = [each.port for each in found.spec.ports]
        port = ports[0] if len(ports) == 1 else 443
        return Endpoint(settings.webhook.host, settings.webhook.port, service, namespace, port)
    log.warning(
        "There is no Service %s/%s, so no webhooks are registered: objects are not validated, v1beta1 is not"
        " converted, and a job that is not created suspended runs for a moment before it is stopped."
        " For an API server on this machine, use --local.",
        namespace,
        service,
    )
    return None
