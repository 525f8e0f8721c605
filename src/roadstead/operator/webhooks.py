"""One replica's webhooks: it serves them under the shared authority, and as the leader keeps them registered."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.errors import RoadsteadError
from roadstead.kube import authority
from roadstead.kube.admission import Hook
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client, RequestError
from roadstead.kube.conversion import Conversion
from roadstead.kube.hook_registry import CONFIGURATION_NAME, MUTATING, VALIDATING, HookRegistry, Registered
from roadstead.kube.listener import Endpoint, log_address
from roadstead.kube.webhooks import WebhookServer

log = logging.getLogger(__name__)

CHECK_SECONDS = 300.0
RETRY_SECONDS = 5.0
SPREAD_SECONDS = 3.0
"""For all of a cluster's API servers to take in a new authority, before a certificate of it is shown to them."""


class Webhooks:
    """Make it with `serving_webhooks`."""

    def __init__(
        self, client: Client, server: WebhookServer, cache: Cache, may_write: Callable[[], bool], *, shared: bool
    ) -> None:
        """`cache` is the leader's, and need not run yet. Unless the authority is `shared`, it is this process's own."""
        self.server = server
        self.registry = HookRegistry(client, server)
        self.conversion = Conversion(client, cache, server, self.registry, KUEUE_KINDS, may_write)
        self._client = client
        self._may_write = may_write
        self._shared = shared
        self._registered = False
        self._changed = asyncio.Event()

    async def register(self, hooks: Sequence[Hook[Any]], *, reached_before: bool) -> None:
        await self.registry.register(hooks, reached_before=reached_before)
        self._registered = True
        self._changed.set()

    async def await_leader(self) -> None:
        """Return once a leader has seen calls arrive, by a registration under which this replica is trusted too."""
        while True:
            with suppress(RequestError):
                if (found := await self._trusting(self.server.signer.certificate_pem)) and found.confirmed:
                    return
            await asyncio.sleep(0.25)

    async def keep(self) -> None:
        """Renew the authority when that is due, and mend the registration when something is missing from it."""
        cache = Cache(self._client)
        watched: list[Any] = [
            each.where(fields=f"metadata.name={CONFIGURATION_NAME}") for each in (MUTATING, VALIDATING)
        ]
        if self._shared:
            fields = f"metadata.name={authority.SECRET_NAME}"
            watched.append(authority.SECRETS.where(fields=fields, namespace=self.server.endpoint.namespace))
        for resource in watched:
            cache.informer(resource).on_change(lambda *_: self._changed.set())
        async with asyncio.TaskGroup() as group:
            group.create_task(cache.run())
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(CHECK_SECONDS):
                        await self._changed.wait()
                self._changed.clear()
                try:
                    await self._tend()
                except RoadsteadError as error:
                    log.warning("Looking after the webhooks will be tried again: %s", error)
                    self._changed.set()
                    await asyncio.sleep(RETRY_SECONDS)

    async def _tend(self) -> None:
        """A new authority is first stored, then trusted beside the old one, and only then used."""
        server = self.server
        if self._shared:
            in_use = server.trust._replace(authority=server.signer)
            server.trust = await authority.amend(
                self._client, server.endpoint.namespace, lambda now: authority.renewed(now, in_use, datetime.now(UTC))
            )
        if self._registered and self._may_write() and not await self.registry.intact():
            log.info("Registering the webhooks again.")
            await self.conversion.point()
            await self.registry.register(server.hooks)
        newest = server.trust.authority
        if newest.certificate != server.signer.certificate and await self._trusting(newest.certificate_pem):
            await asyncio.sleep(SPREAD_SECONDS)
            server.sign_with(newest)
            log.info("The webhooks have a certificate from the new authority.")

    async def _trusting(self, certificate: bytes) -> Registered | None:
        """The configuration that is written last, if it trusts this authority."""
        found = await self._client.get(VALIDATING, CONFIGURATION_NAME)
        return found if found and found.trusts(certificate) else None


@asynccontextmanager
async def serving_webhooks(
    client: Client, endpoint: Endpoint, cache: Cache, can_wait: Callable[[str], bool], may_write: Callable[[], bool]
) -> AsyncIterator[Webhooks]:
    namespace = endpoint.namespace or "kube-system"  # Without a Service, the operator's own need not exist.
    trust = await authority.establish(client, namespace)
    server = WebhookServer(endpoint, trust or authority.new_trust(), KUEUE_KINDS, can_wait)
    async with server.serving() as address:
        if trust and not endpoint.port and trust.port != address.port:
            await authority.amend(client, namespace, lambda _: server.trust._replace(port=address.port))
        log_address("webhooks", f"https://{address}")
        yield Webhooks(client, server, cache, may_write, shared=trust is not None)
