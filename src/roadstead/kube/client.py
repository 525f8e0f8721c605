"""Requests to the API server. Nothing here retries, except once with fresh credentials."""

import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any, Literal, Self
from urllib.parse import quote, urlencode
from urllib.request import getproxies_environment, proxy_bypass

import aiohttp
import msgspec
from yarl import URL

from roadstead.api.meta import Object, ObjectT, Resource
from roadstead.api.model import Json, Model, decode, encode
from roadstead.errors import RoadsteadError
from roadstead.kube.credentials import Credentials
from roadstead.kube.nesting import decode_stored

FIELD_MANAGER = "roadstead"
CONTROLLER_MANAGER = "roadstead-controller"
"""Marks controllers' writes, which skip our webhooks. A command's must not, though it may run as the same user."""
PAGE_SIZE = 500
REQUEST_SECONDS = 60
"""Also the API server's own limit: after that long, a request that has not landed never will."""
CONNECT_SECONDS = 10

PatchType = Literal["merge-patch+json", "strategic-merge-patch+json", "json-patch+json", "apply-patch+yaml"]


class RequestError(RoadsteadError):
    retry_after: float = 0

    @property
    def definite(self) -> bool:
        """Whether the request is known to have changed nothing."""
        return False


class Unreachable(RequestError):
    """No answer came. The request may have been carried out all the same."""


class ApiError(RequestError):
    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        way_out = {401: "; log in again or get a new kubeconfig", 403: "; ask the cluster's administrator"}
        super().__init__(f"The API server answered {status}: {message.rstrip('.')}{way_out.get(status, '')}.")
        self.status = status
        self.message = message
        self.retry_after = retry_after

    @property
    def definite(self) -> bool:
        return (self.status < 500 and self.status not in (408, 499)) or "failed calling webhook" in self.message


class WatchError(ApiError):
    """The server took the watch, and then could not go on from where it was."""


class _Status(Model):
    code: int = 500
    message: str = ""


class _ListMeta(Model):
    resource_version: str = "0"
    continuation: str = msgspec.field(default="", name="continue")


class Page(Model):
    """Its items stay undecoded, so that one that is malformed spoils no other."""

    metadata: _ListMeta
    items: tuple[msgspec.Raw, ...] = ()


class Change(Model):
    type: str
    object: msgspec.Raw


def path_of(resource: Resource[Object], namespace: str = "", name: str = "", subresource: str = "") -> str:
    root = f"/apis/{resource.group}/{resource.version}" if resource.group else f"/api/{resource.version}"
    steps = (*(("namespaces", namespace) if namespace else ()), resource.plural, name, subresource)
    return "/".join([root, *(quote(step, safe="") for step in steps if step)])


class Client:
    """Use it as an async context manager."""

    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        proxy = credentials.cluster.proxy_url or _proxy_from_environment(credentials.server)
        if proxy.startswith("socks"):
            raise RoadsteadError("A SOCKS proxy cannot be used to reach the API server; name an HTTP proxy instead.")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # Callers limit themselves, so a Lease never waits for a slot.
            headers={"User-Agent": f"roadstead/{version('roadstead')}", "Accept": "application/json"},
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy or None,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, str] = {},
        content_type: str = "json",
        timeout: float = REQUEST_SECONDS,
    ) -> bytes:
        """The body of a successful answer. `body` is encoded unless it is bytes. Raises `RequestError`."""
        data = body if body is None or isinstance(body, bytes) else encode(body)
        if method in ("POST", "PUT", "PATCH"):
            query = {"fieldManager": FIELD_MANAGER, **query}
        async with self._open(method, path, query, data, content_type, timeout) as response:
            return await response.read()

    async def get(self, resource: Resource[ObjectT], name: str, namespace: str = "") -> ObjectT | None:
        try:
            return decode_stored(await self.request("GET", path_of(resource, namespace, name)), resource.model)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def create(self, resource: Resource[ObjectT], manifest: Json) -> ObjectT:
        path = path_of(resource, manifest["metadata"].get("namespace", ""))
        return decode_stored(await self.request("POST", path, typed(resource, manifest)), resource.model)

    async def apply(self, resource: Resource[ObjectT], manifest: Json) -> ObjectT:
        """Server-side apply, taking over any field that another manager has."""
        path = path_of(resource, manifest["metadata"].get("namespace", ""), manifest["metadata"]["name"])
        body = typed(resource, manifest)
        answer = await self.request("PATCH", path, body, query={"force": "true"}, content_type="apply-patch+yaml")
        return decode_stored(answer, resource.model)

    async def patch(
        self,
        resource: Resource[ObjectT],
        target: Object,
        patch: Any,
        *,
        subresource: str = "",
        type: PatchType = "merge-patch+json",
    ) -> ObjectT:
        path = path_of(resource, target.metadata.namespace, target.metadata.name, subresource)
        return decode_stored(await self.request("PATCH", path, patch, content_type=type), resource.model)

    async def pages(self, resource: Resource[Object], namespace: str = "") -> AsyncIterator[Page]:
        """One consistent and current view of the collection."""
        query = {**_selectors(resource), "limit": str(PAGE_SIZE)}
        while True:
            answer = await self.request("GET", path_of(resource, namespace or resource.only_in), query=query)
            try:
                page = decode_stored(answer, Page)
            except msgspec.DecodeError as error:
                raise self._unreachable("it does not answer as an API server does") from error
            yield page
            if not page.metadata.continuation:
                return
            query["continue"] = page.metadata.continuation

    async def objects(self, resource: Resource[ObjectT], namespace: str = "") -> list[ObjectT]:
        """All that can be read into the resource's model."""
        found = []
        async for page in self.pages(resource, namespace):
            for item in page.items:
                with suppress(msgspec.DecodeError):
                    found.append(decode_stored(item, resource.model))
        return found

    async def watch(self, resource: Resource[Object], since: int, seconds: int) -> AsyncGenerator[Change, None]:
        """Changes and bookmarks after the version `since`, until the server ends the stream after about `seconds`."""
        query = {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": str(since)}
        query |= {"timeoutSeconds": str(seconds), **_selectors(resource)}
        path = path_of(resource, resource.only_in)
        async with self._open("GET", path, query, None, "json", seconds + CONNECT_SECONDS) as response:
            unfinished = b""
            async for chunk in response.content.iter_any():
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in lines:
                    change = decode_stored(line, Change)
                    if change.type == "ERROR":
                        status = decode(change.object, _Status)
                        raise WatchError(status.code, status.message)
                    yield change

    async def stream(self, path: str, query: Mapping[str, str], seconds: float) -> AsyncGenerator[bytes, None]:
        """An empty chunk once a long answer has begun, and then its body as it comes.

        Raises `RequestError`, also once `seconds` are over.
        """
        async with self._open("GET", path, query, None, "json", seconds) as response:
            yield b""
            async for chunk in response.content.iter_any():
                yield chunk

    @asynccontextmanager
    async def websocket(
        self, path: str, query: Mapping[str, str], protocol: str
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """The caller sets the time limit. Raises `RequestError`."""
        url, proof = (
            URL(f"{self.credentials.server}{path}?{urlencode(query)}", encoded=True),
            await self.credentials.proof(),
        )
        try:
            async with self._session.ws_connect(
                url,
                protocols=[protocol],
                headers=proof.headers,
                ssl=proof.tls,
                server_hostname=self.credentials.cluster.tls_server_name or None,
            ) as socket:
                yield socket
        except aiohttp.WSServerHandshakeError as error:
            raise ApiError(error.status, f"no connection could be made through {path}") from error
        except (aiohttp.ClientError, OSError) as error:
            raise self._unreachable(_cause(error)) from error

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, query: Mapping[str, str], data: bytes | None, content_type: str, timeout: float
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = URL(f"{self.credentials.server}{path}?{urlencode(query)}", encoded=True)
        try:
            for last_try in (False, True):
                proof = await self.credentials.proof()
                async with self._session.request(
                    method,
                    url,
                    data=data,
                    headers=[*proof.headers, ("Content-Type", f"application/{content_type}")],
                    ssl=proof.tls,
                    server_hostname=self.credentials.cluster.tls_server_name or None,
                    timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS),
                    allow_redirects=False,
                ) as response:
                    if response.status < 300:
                        yield response
                        return
                    if response.status != 401 or not self.credentials.discard(proof) or last_try:
                        raise await _refusal(response)
        except (aiohttp.ClientError, OSError) as error:
            _drop_frames(error)
            raise self._unreachable(_cause(error)) from error

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(
            f"Cannot reach the API server at {self.credentials.server} ({cause});"
            " check that the cluster is running and that the kubeconfig is the right one."
        )


def _drop_frames(error: BaseException | None) -> None:
    """A broken stream keeps its error, whose frames keep the stream. Such a cycle can wait hours to be collected."""
    while error:
        error.__traceback__, error = None, error.__cause__


def typed(resource: Resource[Object], manifest: Json) -> Json:
    return {"apiVersion": resource.api_version, "kind": resource.kind, **manifest}


def _selectors(resource: Resource[Object]) -> dict[str, str]:
    selectors = {"labelSelector": resource.label_selector, "fieldSelector": resource.field_selector}
    return {name: value for name, value in selectors.items() if value}


def _proxy_from_environment(server: str) -> str:
    """Like kubectl, this honours $HTTPS_PROXY and $NO_PROXY, and never takes a proxy to this machine."""
    url = URL(server)
    if url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.authority):
        return ""
    return getproxies_environment().get(url.scheme, "")


async def _refusal(response: aiohttp.ClientResponse) -> ApiError:
    body = await response.read()
    try:
        message = decode(body, _Status).message
    except msgspec.DecodeError:
        message = body[:200].decode(errors="replace")
    wait = response.headers.get("Retry-After", "")
    seconds = min(int(wait), REQUEST_SECONDS) if wait.isdecimal() else int(response.status == 429)
    return ApiError(response.status, " ".join(message.split()) or response.reason or "", seconds)


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return f"its proxy {error.host}:{error.port} cannot be reached"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"its proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "its certificate is not one that the kubeconfig trusts"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its name is not known"
    if isinstance(error, ssl.SSLError):
        return "the TLS handshake failed"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "the connection was broken"
