"""Leader election through a Lease. Times are measured on our own clock, so machines need not agree on one."""

import asyncio
import logging
import math
import secrets
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, RequestError

log = logging.getLogger(__name__)


class _LeaseSpec(Model):
    holder_identity: str = ""
    lease_duration_seconds: int = 0
    lease_transitions: int = 0
    renew_time: str = ""


class Lease(Object):
    spec: _LeaseSpec = msgspec.field(default_factory=_LeaseSpec)


LEASES = Resource("coordination.k8s.io", "v1", "Lease", "leases", Lease)


@dataclass(frozen=True)
class Terms:
    namespace: str
    name: str
    duration: float = 15
    """Seconds that others wait for a Lease that is not renewed."""
    deadline: float = 10
    """Seconds after the latest renewal was sent that the leader stops writing."""
    period: float = 2


LOOKOUT = 0.25
"""Seconds between a standby's looks at the Lease."""
RETRIES = 5
"""Of a renewal that fails, in each period."""


class Election:
    def __init__(self, client: Client, terms: Terms) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(8)}"
        self._client = client
        self._terms = terms
        self._safe_until = 0.0
        self._warned_at = -math.inf
        self._seen: tuple[_LeaseSpec, float] | None = None

    def leading(self) -> bool:
        return time.monotonic() < self._safe_until

    @property
    def _allowed_before(self) -> bool:
        return bool(self._safe_until or self._seen)

    async def win(self) -> None:
        while not await self.attempt():
            await asyncio.sleep(min(self._terms.period, LOOKOUT))

    async def hold(self) -> None:
        """Renew until that fails for too long, then raise: what was assumed as leader cannot be trusted again."""
        renewed = True
        while self.leading():
            # At the usual pace, four failures in a row would cost the Lease.
            await asyncio.sleep(self._terms.period if renewed else self._terms.period / RETRIES)
            renewed = False
            with suppress(TimeoutError, ApiError):
                async with asyncio.timeout(self._safe_until - time.monotonic()):
                    renewed = await self.attempt()
        raise RoadsteadError(f"The Lease {self._terms.name} could not be renewed in time; start the operator again.")

    async def resign(self) -> None:
        """Let another take over at once. Nothing may be written after this."""
        if self.leading():
            self._safe_until = 0
            with suppress(RoadsteadError, TimeoutError):
                async with asyncio.timeout(self._terms.deadline / 5):
                    lease = await self._client.get(LEASES, self._terms.name, self._terms.namespace)
                    if lease and lease.spec.holder_identity == self.identity:
                        await self._store(lease, {"holderIdentity": None})

    async def attempt(self) -> bool:
        """Take or renew the Lease, if that is possible now."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._terms.deadline / 2):  # One request that hangs must not cost the Lease.
                lease = await self._client.get(LEASES, self._terms.name, self._terms.namespace)
                if lease and not self._free(lease):
                    self._safe_until = 0
                    return False
                await self._store(lease, self._claim(lease))
        except (RequestError, TimeoutError) as error:
            status = error.status if isinstance(error, ApiError) else 0
            # Later, such a refusal comes from an API server that is starting, or for a token about to be replaced.
            if status in (401, 403, 404) and not self._allowed_before:
                raise
            if status != 409 and began > self._warned_at + self._terms.period:
                self._warned_at = began
                log.warning("Taking the Lease %s will be tried again: %s", self._terms.name, str(error) or "no answer")
            return False
        self._safe_until = began + self._terms.deadline
        return self.leading()

    def _claim(self, lease: Lease | None) -> Json:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec: Json = {"renewTime": now, "leaseDurationSeconds": math.ceil(self._terms.duration)}
        if not (lease and lease.spec.holder_identity == self.identity):
            transitions = lease.spec.lease_transitions + 1 if lease else 0
            spec |= {"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions}
        return spec

    def _free(self, lease: Lease) -> bool:
        holder = lease.spec.holder_identity
        if holder in ("", self.identity):
            return True
        if self._seen is None or self._seen[0].holder_identity != holder:
            log.info("Waiting for the Lease %s, which %s holds.", self._terms.name, holder)
        if self._seen is None or self._seen[0] != lease.spec:
            self._seen = lease.spec, time.monotonic()
        return time.monotonic() > self._seen[1] + lease.spec.lease_duration_seconds

    async def _store(self, lease: Lease | None, spec: Json) -> None:
        if lease:
            changes = {"metadata": {"resourceVersion": lease.metadata.resource_version}, "spec": spec}
            await self._client.patch(LEASES, lease, changes)
        else:
            metadata = {"name": self._terms.name, "namespace": self._terms.namespace}
            await self._client.create(LEASES, {"metadata": metadata, "spec": spec})
