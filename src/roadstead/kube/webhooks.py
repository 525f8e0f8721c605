"""Serves admission hooks and conversion over TLS with a certificate of its own, and registers the hooks."""

import asyncio
import json
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import msgspec
from aiohttp import web

from roadstead.api.address import Address
from roadstead.api.conversion import Converter
from roadstead.api.crd import CustomKind
from roadstead.api.meta import LabelSelector, Object, Resource, object_key
from roadstead.api.model import Json, Model, decode, encode
from roadstead.errors import RoadsteadError
from roadstead.kube.access import Caller
from roadstead.kube.admission import Hook, Request, Review, Verdict
from roadstead.kube.certificates import issue
from roadstead.kube.client import CONTROLLER_MANAGER, ApiError, Client, path_of, typed
from roadstead.kube.continuity import Kept, keep, recall
from roadstead.kube.events import EVENTS
from roadstead.kube.listener import Endpoint, listening, server_tls
from roadstead.kube.nesting import decode_stored

log = logging.getLogger(__name__)

CONFIGURATION_NAME = "roadstead"
MAX_REVIEW_BYTES = 8 * 1024 * 1024  # An object and its old version, of up to 3 MiB each.
PROBE_LABEL = "roadstead.dev/webhook-probe"
PROBE_SECONDS = 30
CONVERSION_PAUSE = 0.2
"""The API server converts each write for its cache of the earlier version, one by one. This slows that work down."""

_CONFIGURATIONS = {
    mutating: Resource("admissionregistration.k8s.io", "v1", kind, f"{kind.lower()}s", Object, namespaced=False)
    for mutating, kind in ((True, "MutatingWebhookConfiguration"), (False, "ValidatingWebhookConfiguration"))
}


class _AdmissionReview(Model):
    request: Request


class _ConversionRequest(Model):
    uid: str
    api_version: str = msgspec.field(name="desiredAPIVersion")
    objects: tuple[Json, ...]


class _ConversionReview(Model):
    request: _ConversionRequest


class _Identified(Model):
    user_info: Caller


class _SelfReview(Model):
    status: _Identified


class WebhookServer:
    def __init__(
        self,
        client: Client,
        endpoint: Endpoint,
        kinds: Sequence[CustomKind] = (),
        can_wait: Callable[[str], bool] = lambda kind: False,
    ) -> None:
        """It converts between the versions of `kinds`; a single object after a pause, while its kind `can_wait`."""
        self._can_wait = can_wait
        self._converters = {(kind.resource.group, kind.resource.kind): Converter(kind) for kind in kinds}
        self._client = client
        self._endpoint = endpoint
        self._port = endpoint.port
        self._authority = issue("roadstead-webhook-ca")
        self._hooks: dict[str, Hook[Any]] = {}
        self._probed: set[tuple[bool, str]] = set()
        self._registering = asyncio.Lock()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[Address]:
        """One that converts takes up the authority, and if any port will do the port, of the one before it."""
        # Without a Service, the operator's own namespace need not exist.
        namespace = self._endpoint.namespace or "kube-system"
        if kept := await recall(self._client, namespace) if self._converters else None:
            self._authority = kept.authority
            if self._port == 0 and _is_free(self._endpoint.host, kept.port):
                self._port = kept.port
        async with self._listening() as address:
            self._port = address.port
            if self._converters and kept != (now := Kept(self._authority, self._port)):
                await keep(self._client, namespace, now)
            yield address

    def _listening(self) -> AbstractAsyncContextManager[Address]:
        app = web.Application(client_max_size=MAX_REVIEW_BYTES)
        app.router.add_post("/admit/{hook}", self._admit)
        app.router.add_post("/convert", self._convert)
        address, tls = Address(self._endpoint.host, self._port), server_tls(self._authority, self._endpoint.server_name)
        return listening(app, address, tls, what="webhooks", keys="webhook.host or webhook.port")

    @property
    def conversion_config(self) -> Json:
        """The `clientConfig` for a CRD, once the server is serving."""
        return self._client_config("/convert")

    async def register(self, hooks: Sequence[Hook[Any]]) -> None:
        """Make these the only hooks, and return once the API server is seen to call them."""
        async with self._registering:
            await self._await_probes(await self.announce(hooks))

    async def announce(self, hooks: Sequence[Hook[Any]]) -> str:
        """The first half of `register`, which needs no call to arrive. Returns what marks this registration."""
        token = secrets.token_hex(8)
        hooks = [*hooks, self._probe(True, token), self._probe(False, token)]
        self._hooks |= {hook.name: hook for hook in hooks}
        # We check our own writes before making them, and to be asked again would double their cost.
        not_ours = (
            f"request.userInfo.username != {json.dumps(await self._username())}"
            f" || request.?options.?fieldManager.orValue('') != '{CONTROLLER_MANAGER}'"
        )
        for mutating, resource in _CONFIGURATIONS.items():
            entries = [self._entry(hook, not_ours) for hook in hooks if hook.mutating == mutating]
            await self._client.apply(resource, {"metadata": {"name": CONFIGURATION_NAME}, "webhooks": entries})
        return token

    async def _admit(self, http: web.Request) -> web.Response:
        if (hook := self._hooks.get(http.match_info["hook"])) is None:
            raise web.HTTPNotFound
        try:
            request = decode(await http.read(), _AdmissionReview).request
        except (msgspec.DecodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"This is not an AdmissionReview: {error}") from None
        try:
            response = await hook.answer(request)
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

    def _client_config(self, path: str) -> Json:
        endpoint, trust = self._endpoint, {"caBundle": self._authority.certificate_pem}
        if endpoint.service:
            service = {"name": endpoint.service, "namespace": endpoint.namespace, "port": endpoint.service_port}
            return {"service": service | {"path": path}, **trust}
        return {"url": f"https://{Address(endpoint.direct_host, self._port)}{path}", **trust}

    def _entry(self, hook: Hook[Any], not_ours: str) -> Json:
        resource = hook.resource
        # One expression, since of several the API server works out all, even after one has said no.
        sender = f"!({not_ours})" if hook.own_writes else not_ours
        wanted = f"({sender}) && ({hook.condition})" if hook.condition else sender
        return {
            "name": f"{hook.name}.roadstead.dev",
            "clientConfig": self._client_config(f"/admit/{hook.name}"),
            "rules": [
                {
                    "apiGroups": [resource.group],
                    "apiVersions": [resource.version],
                    "resources": [f"{resource.plural}/{hook.subresource}".rstrip("/")],
                    "operations": hook.operations,
                }
            ],
            "matchPolicy": "Equivalent",  # A request in another version is converted for the hook.
            "objectSelector": hook.objects,
            "namespaceSelector": hook.namespaces,
            "matchConditions": [{"name": "wanted", "expression": wanted}],
            "failurePolicy": "Ignore" if hook.own_writes else "Fail",
            "timeoutSeconds": 1 if hook.own_writes else 10,
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        } | ({"reinvocationPolicy": "IfNeeded"} if hook.mutating else {})

    async def _username(self) -> str:
        question = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        answer = await self._client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", question)
        return decode(answer, _SelfReview).status.user_info.username

    def _probe(self, mutating: bool, token: str) -> Hook[Object]:
        """A hook that only this registration has. The API server takes in a configuration whole, or not yet."""

        def note(_: Review[Object]) -> Verdict:
            self._probed.add((mutating, token))
            return Verdict()

        name = f"{'mutating' if mutating else 'validating'}-probe"
        return Hook(name, EVENTS, note, ("CREATE",), mutating, objects=LabelSelector(match_labels={PROBE_LABEL: token}))

    async def _await_probes(self, token: str) -> None:
        metadata = {"name": "roadstead-probe", "labels": {PROBE_LABEL: token}}
        probe = typed(EVENTS, {"metadata": metadata, "involvedObject": {"kind": "Namespace", "name": "default"}})
        query = {"dryRun": "All", "fieldManager": "roadstead-probe"}
        self._probed.clear()

        async def attempt() -> str:
            problem = "it never called them"
            try:
                await self._client.request("POST", path_of(EVENTS, "default"), probe, query=query)
            except ApiError as error:
                problem = error.message
            return "" if self._probed >= {(True, token), (False, token)} else problem

        await self.await_calls(attempt)

    async def await_calls(self, attempt: Callable[[], Awaitable[str]]) -> None:
        """Repeat `attempt`, which should make the API server call us, until it has no problem to report."""
        problem = "it did not answer"
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                while problem := await attempt():
                    await asyncio.sleep(0.02)
        except TimeoutError:
            way_out = "check the Service" if self._endpoint.service else "--local needs an API server on this machine"
            raise RoadsteadError(f"The API server cannot reach the webhooks ({problem}); {way_out}.") from None


def _is_free(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port)).close()
    except OSError:
        return False
    return True
