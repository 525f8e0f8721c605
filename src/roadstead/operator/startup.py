"""The order in which the operator's parts start. They stop in the reverse order."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress

from roadstead.api.kueue import visibility
from roadstead.api.kueue.configuration import Configuration, VisibilityServer
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.openapi import DOCUMENTS, TemplateSchema
from roadstead.kube.access import Access
from roadstead.kube.aggregation import AggregatedApi
from roadstead.kube.api_services import Registration
from roadstead.kube.client import Client
from roadstead.kube.conversion import Conversion
from roadstead.kube.crds import install_crds
from roadstead.kube.election import Election, Terms
from roadstead.kube.listener import Endpoint, log_address
from roadstead.kube.webhooks import WebhookServer
from roadstead.operator.endpoints import Endpoints
from roadstead.operator.health import Probes
from roadstead.operator.kinds import CRDS
from roadstead.operator.logs import flush_log
from roadstead.operator.metrics.exporter import PATH, Exporter
from roadstead.operator.wiring import Operator
from roadstead.queueing.visibility.routes import visibility_routes

log = logging.getLogger(__name__)

READY = "roadstead is ready"
HEAD_START = 30.0
"""Seconds to wait for the cache behind a Service that needs readiness. It may be waiting for conversion."""


class Startup:
    def __init__(self, client: Client, settings: Configuration, local: bool) -> None:
        self._client = client
        self._settings = settings
        self._local = local
        terms = Terms(settings.namespace, settings.leader_election.resource_name)
        self._election = None if local else Election(client, terms)
        self._may_write = self._election.leading if self._election else lambda: True
        self._endpoints = Endpoints(settings, local)
        self._operator = Operator(client, settings, self._may_write)
        self._access = Access(client)
        self._probes = Probes(settings.health)
        metered = self._endpoints.metrics is not None
        self._exporter = Exporter(self._access, *self._operator.meter(settings.metrics)) if metered else None
        self._registration = Registration(client, visibility.GROUP, visibility.VERSIONS, self._may_write)
        self._stack = AsyncExitStack()
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        """Until it is cancelled, or a part fails."""
        async with self._stack:
            urls = await self._listen()
            templates = TemplateSchema(*[await self._client.request("GET", path) for path in DOCUMENTS])
            for what, url in urls.items():  # Only now, so that a start without an API server is one sentence.
                log_address(what, url)
            await self._lead()
            await self._registration.withdraw()  # What a killed process has left.
            if endpoint := await self._endpoints.webhooks(self._client):
                await self._operate_with_webhooks(endpoint, templates)
            else:
                self._tasks.create_task(self._operator.cache.run())
                await self._operator.cache.filled()
                self._operate()
            await self._operator.furnish(local=self._local)
            if server := self._settings.visibility_server:
                await self._serve_visibility(server)
            elif dead := ", ".join(await self._registration.dead()):
                log.warning("An APIService that does not answer keeps namespaces from going; delete it: %s.", dead)
            self._probes.hindrance = ""
            flush_log()
            print(READY, flush=True)
            try:
                await asyncio.Future()
            finally:
                self._probes.hindrance = "stopping"

    async def _listen(self) -> dict[str, str]:
        """Start the servers that a standby has too. Returns where each is."""
        urls, enter = {}, self._stack.enter_async_context
        if address := self._endpoints.health:
            urls["health probes"] = f"http://{await enter(self._probes.serving(address))}"
        if self._exporter and (address := self._endpoints.metrics):
            urls["metrics"] = f"https://{await enter(self._exporter.serving(address))}{PATH}"
        return urls

    async def _lead(self) -> None:
        """A standby is not ready: it serves no webhooks, so a Service must send it nothing."""
        if election := self._election:
            self._stack.push_async_callback(election.resign)  # It runs after the tasks have ended.
            self._probes.hindrance = "waiting for the Lease"
            await election.win()
            self._probes.hindrance = "starting"
        await self._stack.enter_async_context(self._tasks)
        if election:
            self._tasks.create_task(election.hold())

    async def _operate_with_webhooks(self, endpoint: Endpoint, templates: TemplateSchema) -> None:
        """Conversion comes first: what an old Kueue stored as v1beta1 cannot be listed without it."""
        cache, hooks = self._operator.cache, self._operator.hooks(templates)
        webhooks = WebhookServer(self._client, endpoint, KUEUE_KINDS, self._operator.conversion_can_wait)
        log_address("webhooks", f"https://{await self._stack.enter_async_context(webhooks.serving())}")
        conversion = Conversion(self._client, cache, webhooks, KUEUE_KINDS, self._may_write)
        await conversion.point()
        if self._local:
            await install_crds(self._client, CRDS, webhooks.conversion_config)
        if not endpoint.needs_ready:
            await conversion.reached()
        self._tasks.create_task(conversion.keep())
        self._tasks.create_task(cache.run())
        if endpoint.needs_ready:
            # No call can arrive before we say that we are ready, so all that needs no call is done before that.
            with suppress(TimeoutError):
                await asyncio.wait_for(cache.filled(), HEAD_START)
                await webhooks.announce(hooks)
            self._probes.hindrance = ""
            await conversion.reached()
        await cache.filled()
        await webhooks.register(hooks)
        self._operate()  # Admission need not wait for v1beta1.
        await conversion.cached()

    def _operate(self) -> None:
        self._tasks.create_task(self._operator.run())
        if self._exporter:
            self._exporter.role = "leader" if self._election else "standalone"

    async def _serve_visibility(self, server: VisibilityServer) -> None:
        if endpoint := await self._endpoints.visibility(self._client, server):
            api = AggregatedApi(
                self._client,
                self._access,
                self._registration,
                endpoint,
                visibility_routes(self._operator.positions, self._access),
                what="the visibility API",
                keys="visibilityServer.bindAddress or visibilityServer.bindPort",
            )
            if endpoint.needs_ready:
                self._probes.hindrance = ""
            self._tasks.create_task(api.run())
            await api.tried.wait()
