"""Serves an API group behind the API server, and keeps it registered only for as long as it answers there.

An APIService that does not answer keeps every namespace in the cluster from being deleted.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler

from roadstead.errors import RoadsteadError
from roadstead.kube.access import Access, Caller, Refusal, statuses
from roadstead.kube.api_services import Registration
from roadstead.kube.certificates import issue
from roadstead.kube.client import ApiError, Client, RequestError
from roadstead.kube.front_proxy import FrontProxy, read_front_proxy
from roadstead.kube.listener import Endpoint, listening, log_address, server_tls
from roadstead.kube.peers import api_server_process, comes_from_api_server

log = logging.getLogger(__name__)

CHECK_SECONDS = 30.0
"""How often the front proxy's authority, the registration and the way from the API server to us are looked at."""
PROBE_SECONDS = 30.0
RETRY_SECONDS = 300.0
"""The pause after the API server failed to reach us. Each try holds up the deletion of namespaces while it lasts."""
WITHDRAW_SECONDS = 3.0
"""At a stop, when a SIGKILL is not far behind."""

Routes = dict[str, Callable[[web.Request, Caller], Awaitable[web.Response]]]
"""What answers a GET, by path. The caller is known by then, but has yet to be authorised."""


class _NotReached(RoadsteadError):
    pass


class AggregatedApi:
    def __init__(
        self,
        client: Client,
        access: Access,
        registration: Registration,
        endpoint: Endpoint,
        routes: Routes,
        *,
        what: str,
        keys: str,
    ) -> None:
        """`what` and `keys` are as for `listening`."""
        self.tried = asyncio.Event()
        """Set once it answers through the API server, or a warning has said why not."""
        self._client = client
        self._access = access
        self._registration = registration
        self._endpoint = endpoint
        self._routes = routes
        self._what = what
        self._keys = keys
        self._authority = issue("roadstead-aggregated-api-ca")
        self._listener = AsyncExitStack()
        self._proxy: FrontProxy | None = None
        self._said = ""

    async def run(self) -> None:
        try:
            await self._listen(FrontProxy())
            log_address(self._what, f"https://{self._endpoint.address}")
            while True:
                pause = await self._tend()
                self.tried.set()
                await asyncio.sleep(pause)
        finally:
            await self._registration.withdraw(WITHDRAW_SECONDS)
            await self._listener.aclose()

    async def _tend(self) -> float:
        """Returns how soon to do it again."""
        try:
            await self._offer()
        except RoadsteadError as error:
            passing = isinstance(error, RequestError) and not (isinstance(error, ApiError) and error.status == 403)
            if passing and self.tried.is_set():
                self._warn(f"Checking {self._what} will be tried again: {error}")
            else:
                await self._registration.withdraw()
                self._warn(f"Not serving {self._what}: {error}")
            return RETRY_SECONDS if isinstance(error, _NotReached) else CHECK_SECONDS
        return CHECK_SECONDS

    async def _offer(self) -> None:
        proxy = await read_front_proxy(self._client)
        await self._listen(proxy)
        if not (proxy.authority or (not self._endpoint.service and await api_server_process(self._client.credentials))):
            raise RoadsteadError(
                "nothing would tell the API server's requests from forged ones; start kube-apiserver with the"
                " --requestheader-* and --proxy-client-* flags."
            )
        ours = await self._reached()
        taken = ", ".join(name for version, name in self._registration.names.items() if version not in ours)
        self._warn(taken and f"An APIService that is not Roadstead's is left as it is; if unused, delete it: {taken}.")

    async def _reached(self) -> list[str]:
        """Our versions, once each answers. Every try registers anew: somebody may have undone that meanwhile."""
        problem = "it did not answer"
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                while True:
                    ours = await self._registration.register(self._endpoint, self._authority.certificate_pem)
                    try:
                        for version in ours:
                            await self._client.request("GET", f"/apis/{self._registration.group}/{version}")
                        return ours
                    except ApiError as error:
                        problem = error.message
                    await asyncio.sleep(0.1)
        except TimeoutError:
            way = f"the Service {self._endpoint.service}" if self._endpoint.service else self._keys
            raise _NotReached(
                f"the API server cannot use it ({problem}); check {way}, and kube-apiserver's --proxy-client-* flags."
            ) from None

    def _warn(self, problem: str) -> None:
        if problem and problem != self._said:
            log.warning("%s", problem)
        self._said = problem

    async def _listen(self, proxy: FrontProxy) -> None:
        """A new server for each authority, so that no connection or TLS session outlives the one that let it in."""
        if proxy == self._proxy:
            return
        await self._listener.aclose()
        self._proxy = None
        tls = server_tls(self._authority, self._registration.server_name(self._endpoint))
        proxy.ask_for_certificate(tls)
        app = web.Application(middlewares=[statuses])
        app.add_routes(web.get(path, self._guarded(path, proxy)) for path in self._routes)
        server = listening(app, self._endpoint.address, tls, what=self._what, keys=self._keys)
        self._endpoint = replace(self._endpoint, port=(await self._listener.enter_async_context(server)).port)
        self._proxy = proxy

    def _guarded(self, path: str, proxy: FrontProxy) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            named = proxy.caller(request)
            if not (named and (proxy.sent(request) or await self._sent_from_next_door(request))):
                named = await self._access.bearer(request)
            return await self._routes[path](request, named)

        return handle

    async def _sent_from_next_door(self, request: web.Request) -> bool:
        if self._endpoint.service or request.transport is None:
            return False
        try:
            return await comes_from_api_server(request.transport, self._client.credentials)
        except RoadsteadError:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the operator's credentials cannot be read") from None
