"""What all of the operator's servers share: listening, with or without TLS, and how the API server gets to them."""

import logging
import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from roadstead.api.address import Address
from roadstead.errors import RoadsteadError
from roadstead.kube.certificates import Identity, issue, key_pem
from roadstead.kube.tls import load_identity

LOOPBACK = "127.0.0.1"

log = logging.getLogger(__name__)
# Anybody can send what is not HTTP. It is answered with 400, and must not be able to fill the log.
_NOT_HTTP = HttpProcessingError, web.RequestPayloadError
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], _NOT_HTTP)))


@dataclass(frozen=True)
class Endpoint:
    """Where to listen, and how the API server gets there: through a Service, or else straight to the address."""

    host: str
    port: int
    service: str = ""
    namespace: str = ""
    service_port: int = 443
    needs_ready: bool = False
    """Whether the Service passes nothing to a pod that is not ready."""

    @property
    def address(self) -> Address:
        return Address(self.host, self.port)

    @property
    def direct_host(self) -> str:
        """Where a program on this machine finds it."""
        return {"": LOOPBACK, "0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host)

    @property
    def server_name(self) -> str:
        """The name that the API server expects in its certificate."""
        return f"{self.service}.{self.namespace}.svc" if self.service else self.direct_host


def server_tls(authority: Identity, host: str, context: ssl.SSLContext | None = None) -> ssl.SSLContext:
    """A `context` that is in use shows the new certificate from its next connection on."""
    identity = issue("roadstead", authority, hosts=[host])
    context = context or ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    load_identity(context, identity.certificate_pem, key_pem(identity.key))
    return context


@asynccontextmanager
async def listening(
    app: web.Application, address: Address, tls: ssl.SSLContext | None = None, *, what: str, keys: str
) -> AsyncIterator[Address]:
    """Gives the address with the port that was taken. `what` is served, and the configuration's `keys` say where."""
    app.middlewares.append(_broken_calls)
    runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host or None, address.port, ssl_context=tls).start()
        except (OSError, UnicodeError) as error:
            raise RoadsteadError(
                f"Cannot serve {what} on {address} ({_cause(error)}); set another {keys} in the configuration."
            ) from None
        yield Address(address.host, runner.addresses[0][1])
    finally:
        await runner.cleanup()


def log_address(what: str, url: str) -> None:
    log.info("Listening for %s", what, extra={"fields": {"url": url}})


@web.middleware
async def _broken_calls(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A caller may hang up at any point, as the API server does when it stops. That is no error of ours."""
    try:
        return await handler(request)
    except web.RequestPayloadError:
        raise web.HTTPBadRequest(text="The body is not encoded as its headers say.") from None
    except OSError:
        if request.transport is None or request.transport.is_closing():
            raise web.HTTPBadRequest from None
        raise


def _cause(error: OSError | UnicodeError) -> str:
    if isinstance(error, UnicodeError):
        return "that is not a host's name"
    return (os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or str(error)).lower()
