"""Serves admission hooks and conversion, over TLS with a certificate of its own."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from roadstead.api.address import Address
from roadstead.api.conversion import Converter
from roadstead.api.crd import CustomKind
from roadstead.api.meta import object_key
from roadstead.api.model import Json, Model, decode, encode
from roadstead.kube.access import Refusal
from roadstead.kube.admission import Hook, Request
from roadstead.kube.authority import Trust
from roadstead.kube.certificates import Identity
from roadstead.kube.client import RequestError
from roadstead.kube.listener import Endpoint, listening, server_tls
from roadstead.kube.nesting import decode_stored
from roadstead.kube.probe import PROBES

log = logging.getLogger(__name__)

MAX_REVIEW_BYTES = 8 * 1024 * 1024  # An object and its old version, of up to 3 MiB each.
CONVERSION_PATH = "/convert"
CONVERSION_PAUSE = 0.2
"""The API server converts each write for its cache of the earlier version, one by one. This slows that work down."""


class _AdmissionReview(Model):
    request: Request


class _ConversionRequest(Model):
    uid: str
    api_version: str = msgspec.field(name="desiredAPIVersion")
    objects: tuple[Json, ...]


class _ConversionReview(Model):
    request: _ConversionRequest


class WebhookServer:
    def __init__(
        self,
        endpoint: Endpoint,
        trust: Trust,
        kinds: Sequence[CustomKind] = (),
        can_wait: Callable[[str], bool] = lambda kind: False,
    ) -> None:
        """It converts between the versions of `kinds`; a single object after a pause, while its kind `can_wait`."""
        self.endpoint = endpoint
        self.trust = trust
        """What the API server is told to trust."""
        self.signer = trust.authority
        """Whose certificate it shows. After a renewal, that follows only once the API server has been told."""
        self.hooks: Sequence[Hook[Any]] = ()
        self._leaving = False
        self._called = asyncio.Event()
        self._can_wait = can_wait
        self._converters = {(kind.resource.group, kind.resource.kind): Converter(kind) for kind in kinds}
        self._port = endpoint.port
        self._tls = server_tls(self.signer, endpoint.server_name)
        self._hooks: dict[str, Hook[Any]] = {hook.name: hook for hook in PROBES}

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[Address]:
        """If any port will do, it takes that of the server before it."""
        host = self.endpoint.host
        port = self._port or (self.trust.port if _is_free(host, self.trust.port) else 0)
        app = web.Application(client_max_size=MAX_REVIEW_BYTES, middlewares=[self._part])
        app.router.add_post("/admit/{hook}", self._admit)
        app.router.add_post(CONVERSION_PATH, self._convert)
        keys = "webhook.host or webhook.port"
        async with listening(app, Address(host, port), self._tls, what="webhooks", keys=keys) as address:
            self._port = address.port
            yield address

    def serve(self, hooks: Sequence[Hook[Any]]) -> None:
        """Earlier hooks of other names are still answered, since the API server may not have heard of the change."""
        self.hooks = hooks
        self._hooks |= {hook.name: hook for hook in hooks}

    def sign_with(self, authority: Identity) -> None:
        self.signer = authority
        server_tls(authority, self.endpoint.server_name, self._tls)

    async def drain(self, quiet: float) -> None:
        """Until no call has come for `quiet` seconds: a Service may be slow to learn that we are leaving.

        From now on each answer ends its connection. One that was kept could be closed under the API server's next call.
        """
        self._leaving = True
        with suppress(TimeoutError):
            while True:
                self._called.clear()
                async with asyncio.timeout(quiet):
                    await self._called.wait()

    @property
    def conversion_config(self) -> Json:
        """The `clientConfig` for a CRD, once the server is serving."""
        return self.client_config(CONVERSION_PATH)

    def client_config(self, path: str) -> Json:
        endpoint, trust = self.endpoint, {"caBundle": self.trust.bundle}
        if endpoint.service:
            service = {"name": endpoint.service, "namespace": endpoint.namespace, "port": endpoint.service_port}
            return {"service": service | {"path": path}, **trust}
        return {"url": f"https://{Address(endpoint.direct_host, self._port)}{path}", **trust}

    @web.middleware
    async def _part(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._called.set()
        response = await handler(request)
        if self._leaving:
            response.force_close()
        return response

    async def _admit(self, http: web.Request) -> web.Response:
        if (hook := self._hooks.get(http.match_info["hook"])) is None:
            raise web.HTTPNotFound
        try:
            request = decode(await http.read(), _AdmissionReview).request
        except (msgspec.DecodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"This is not an AdmissionReview: {error}") from None
        try:
            response = await hook.answer(request)
        except (RequestError, Refusal) as error:
            log.warning("The webhook %s could not ask the API server: %s", hook.name, error)
            message = f"Roadstead could not check this {hook.resource.kind} just now; try again, or read its log"
            # Of all refusals, only this one says both that nothing was stored and that the object may be sound.
            status = {"code": 429, "reason": "TooManyRequests", "details": {"retryAfterSeconds": 1}}
            response = {"uid": request.uid, "allowed": False, "status": status | {"message": message}}
        except Exception:
            log.exception("The webhook %s failed on %s", hook.name, object_key(request.namespace, request.name))
            message = f"Roadstead could not check this {hook.resource.kind}; the operator's log says why"
            # Not 500, which would leave the sender in doubt whether its write was stored.
            response = {"uid": request.uid, "allowed": False, "status": {"code": 400, "message": message}}
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
        return web.Response(body=encode(review), content_type="application/json")

    async def _convert(self, http: web.Request) -> web.Response:
        try:
            request = decode_stored(await http.read(), _ConversionReview).request
        except msgspec.DecodeError as error:
            raise web.HTTPBadRequest(text=f"This is not a ConversionReview: {error}") from None
        if len(request.objects) == 1 and self._can_wait(request.objects[0].get("kind", "")):
            await asyncio.sleep(CONVERSION_PAUSE)
        response: Json = {"uid": request.uid, "result": {"status": "Success"}, "convertedObjects": request.objects}
        try:
            for each in request.objects:
                self._converters[each["apiVersion"].partition("/")[0], each["kind"]].convert(each, request.api_version)
                # The API server puts its own copy back, so it need not parse what is often half of the object.
                each["metadata"].pop("managedFields", None)
        except Exception:
            log.exception("Conversion to %s failed", request.api_version)
            message = f"Roadstead could not convert this to {request.api_version}; the operator's log says why"
            response = {"uid": request.uid, "result": {"status": "Failure", "message": message}}
        review = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "response": response}
        return web.Response(body=encode(review), content_type="application/json")


def _is_free(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port)).close()
    except OSError:
        return False
    return True
