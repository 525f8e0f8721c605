"""The order in which the operator's parts start. They stop in the reverse order."""

import asyncio
import gc
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from roadstead.api.duration import parse_duration
from roadstead.api.kueue import visibility
from roadstead.api.kueue.configuration import Configuration, VisibilityServer
from roadstead.api.meta import Object, ObjectMeta
from roadstead.api.openapi import DOCUMENTS, TemplateSchema
from roadstead.api.pods import PODS
from roadstead.kube.access import Access
from roadstead.kube.admission import Hook
from roadstead.kube.aggregation import AggregatedApi
from roadstead.kube.api_services import Registration
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client
from roadstead.kube.crds import install_crds
from roadstead.kube.election import Election, Terms
from roadstead.kube.listener import log_address
from roadstead.kube.retry import persistently
from roadstead.operator.endpoints import LEADER_LABEL, Endpoints
from roadstead.operator.health import Probes
from roadstead.operator.kinds import crds
from roadstead.operator.logs import flush_log
from roadstead.operator.metrics.exporter import PATH, Exporter
from roadstead.operator.webhooks import Webhooks, serving_webhooks
from roadstead.operator.wiring import Operator, Standby
from roadstead.queueing.visibility.routes import visibility_routes

log = logging.getLogger(__name__)

READY = "roadstead is ready"
HEAD_START = 30.0
"""Seconds to wait for the cache behind a Service that needs readiness. It may be waiting for conversion."""
QUIET, LINGER = 5.0, 20.0
"""On the way out, webhooks are answered until none was called for `QUIET` seconds, but for `LINGER` at most."""


class Startup:
    def __init__(self, client: Client, settings: Configuration, local: bool, service: str = "") -> None:
        self._client = client
        self._settings = settings
        self._local = local
        self._marks_pod = bool(service and settings.visibility_server)
        terms = _terms(settings)
        self._election = None if local else Election(client, terms)
        self._may_write = self._election.leading if self._election else lambda: True
        self._endpoints = Endpoints(settings, local, service)
        self._operator = Operator(client, settings, self._may_write, None if local else terms.duration - terms.deadline)
        self._access = Access(client)
        self._probes = Probes(settings.health)
        metered = self._endpoints.metrics is not None
        self._exporter = Exporter(self._access, *self._operator.meter(settings.metrics)) if metered else None
        self._registration = Registration(client, visibility.GROUP, visibility.VERSIONS, self._may_write)
        self._webhooks: Webhooks | None = None
        self._stack = AsyncExitStack()
        self._answering = asyncio.TaskGroup()  # what the webhooks need, which outlasts the Lease
        self._leading = asyncio.TaskGroup()
        self._standing_by: asyncio.Task[None] | None = None
        self._standby_cache: Cache | None = None
        self._ready = False

    async def run(self) -> None:
        """Until it is cancelled, or a part fails."""
        async with self._stack:
            enter = self._stack.enter_async_context
            urls = await self._listen()
            templates = TemplateSchema(*[await self._client.request("GET", path) for path in DOCUMENTS])
            for what, url in urls.items():  # Only now, so that a start without an API server is one sentence.
                log_address(what, url)
            await self._mark_pod(leader=False)
            if endpoint := await self._endpoints.webhooks(self._client):
                cache, can_wait = self._operator.cache, self._operator.conversion_can_wait
                self._webhooks = await enter(serving_webhooks(self._client, endpoint, cache, can_wait, self._may_write))
            await enter(self._answering)
            await enter(self._lingering())
            if self._election:
                await self._win(self._election, templates)
            async with self._term():
                await self._lead(templates)
                self._be_ready()
                await asyncio.Future()

    async def _listen(self) -> dict[str, str]:
        """Start the servers that need no API server. Returns where each is."""
        urls, enter = {}, self._stack.enter_async_context
        if address := self._endpoints.health:
            urls["health probes"] = f"http://{await enter(self._probes.serving(address))}"
        if self._exporter and (address := self._endpoints.metrics):
            urls["metrics"] = f"https://{await enter(self._exporter.serving(address))}{PATH}"
        return urls

    def _be_ready(self) -> None:
        self._probes.hindrance = ""
        if not self._ready:
            self._ready = True
            flush_log()
            print(READY, flush=True)

    @asynccontextmanager
    async def _lingering(self) -> AsyncIterator[None]:
        """Whether a signal or a failure ends this replica, its Service goes on sending calls for a while."""
        try:
            yield
        except asyncio.CancelledError:
            await self._linger()
            raise
        except Exception:
            try:
                await self._linger()
            except asyncio.CancelledError:  # As ever, only a second signal is a reason to hurry.
                await self._linger()
            raise

    async def _linger(self) -> None:
        self._probes.hindrance = "stopping"
        if (self._ready or self._probes.passed) and self._webhooks and self._webhooks.server.endpoint.needs_ready:
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER):
                    await self._webhooks.server.drain(QUIET)

    # As a standby.

    async def _win(self, election: Election, templates: TemplateSchema) -> None:
        if self._webhooks:
            self._answering.create_task(self._webhooks.keep())
        if not await election.attempt():
            self._probes.hindrance = "waiting for the Lease"
            if self._webhooks:
                self._standing_by = self._answering.create_task(self._stand_by(self._webhooks, templates))
            await election.win()
            self._probes.hindrance = "" if self._ready else "starting"
        log.info("Leading as %s.", election.identity)

    async def _stand_by(self, webhooks: Webhooks, templates: TemplateSchema) -> None:
        standby = Standby(self._client, self._settings, templates)
        async with asyncio.TaskGroup() as group:
            group.create_task(standby.cache.run())
            await standby.cache.filled()
            self._standby_cache = standby.cache
            webhooks.server.serve(standby.hooks)
            await webhooks.await_leader()
            self._be_ready()

    # As the leader.

    @asynccontextmanager
    async def _term(self) -> AsyncIterator[None]:
        """The Lease is given up only if no admission can still land, and otherwise left to lapse."""
        finished = False
        try:
            async with self._leading:
                if self._election:
                    self._leading.create_task(self._election.hold())
                try:
                    yield
                finally:
                    self._probes.hindrance = "stopping"
                    finished = await self._operator.finish()
        finally:
            if self._election and finished:
                await self._election.resign()

    async def _lead(self, templates: TemplateSchema) -> None:
        withdrawn = self._leading.create_task(self._registration.withdraw())  # What a killed process has left.
        if self._webhooks:
            begin = self._succeed if self._ready else self._begin_with_webhooks
            await begin(self._webhooks, self._operator.hooks(templates))
            await self._webhooks.conversion.cached()  # Admission need not wait for v1beta1.
            if self._standing_by:
                self._standing_by = self._standby_cache = None
                gc.collect()  # Its cache is a web of cycles, which would stay for long.
        else:
            self._answering.create_task(self._operator.cache.run())
            await self._operator.cache.filled()
            self._operate()
        await self._operator.furnish(local=self._local)
        await withdrawn
        if server := self._settings.visibility_server:
            await self._serve_visibility(server)
        elif dead := ", ".join(await persistently(self._registration.dead)):
            log.warning("An APIService that does not answer keeps namespaces from going; delete it: %s.", dead)

    async def _succeed(self, webhooks: Webhooks, hooks: Sequence[Hook[Any]]) -> None:
        """The leader before has seen calls arrive. Nobody admits now, so that waits for the cache and nothing else."""
        if self._standby_cache:
            self._operator.cache.inherit_definitions(self._standby_cache)
        self._read(webhooks)
        await self._filled()
        self._operate()
        await persistently(lambda: webhooks.register(hooks, reached_before=True))

    async def _begin_with_webhooks(self, webhooks: Webhooks, hooks: Sequence[Hook[Any]]) -> None:
        """Conversion comes first: what an old Kueue stored as v1beta1 cannot be listed without it."""
        conversion, needs_ready = webhooks.conversion, webhooks.server.endpoint.needs_ready
        await persistently(conversion.point)
        if self._local:
            await install_crds(self._client, crds(self._settings), webhooks.server.conversion_config)
        if not needs_ready:
            await persistently(conversion.reached)
        self._read(webhooks)
        if needs_ready:
            # No call can arrive before we say that we are ready, so all that needs no call is done before that.
            with suppress(TimeoutError):
                async with asyncio.timeout(HEAD_START):
                    await self._operator.cache.filled()
                await persistently(lambda: webhooks.registry.announce(hooks))
            self._probes.hindrance = ""
            await persistently(conversion.reached)
        await self._filled()
        await persistently(lambda: webhooks.register(hooks, reached_before=False))
        self._operate()

    def _read(self, webhooks: Webhooks) -> None:
        self._leading.create_task(webhooks.conversion.keep())
        self._answering.create_task(self._operator.cache.run())

    async def _filled(self) -> None:
        """From then on, the standby's cache is not needed."""
        await self._operator.cache.filled()
        if self._standing_by:
            self._standing_by.cancel()

    def _operate(self) -> None:
        self._leading.create_task(self._operator.run())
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
            await self._mark_pod(leader=True)
            if endpoint.needs_ready:
                self._probes.hindrance = ""
            self._leading.create_task(api.run())
            await api.tried.wait()

    async def _mark_pod(self, *, leader: bool) -> None:
        if self._marks_pod:
            pod = Object(metadata=ObjectMeta(name=socket.gethostname(), namespace=self._settings.namespace))
            changes = {"metadata": {"labels": {LEADER_LABEL: "true" if leader else None}}}
            await persistently(lambda: self._client.patch(PODS, pod, changes))


def _terms(settings: Configuration) -> Terms:
    asked = settings.leader_election
    times = (
        parse_duration(each).total_seconds()
        for each in (asked.lease_duration, asked.renew_deadline, asked.retry_period)
    )
    return Terms(settings.namespace, asked.resource_name, *times)
