"""The kubelet's probes. The event loop answers them, so an operator that is stuck fails both."""

from contextlib import AbstractAsyncContextManager

from aiohttp import web

from roadstead.api.address import Address
from roadstead.api.kueue.configuration import Health
from roadstead.kube.listener import listening


class Probes:
    def __init__(self, settings: Health) -> None:
        self.hindrance = "starting"
        """Why it is not ready; empty if it is."""
        self.passed = False
        """Whether it has ever answered that it is ready."""
        self._settings = settings

    def serving(self, address: Address) -> AbstractAsyncContextManager[Address]:
        app = web.Application()
        app.router.add_get("/{path:.*}", self._answer)
        return listening(app, address, what="health probes", keys="health.healthProbeBindAddress")

    async def _answer(self, request: web.Request) -> web.Response:
        name = request.path.strip("/")
        if name == self._settings.liveness_endpoint_name.strip("/"):
            return web.Response(text="ok")
        if name == self._settings.readiness_endpoint_name.strip("/"):
            self.passed |= not self.hindrance
            return web.Response(text=self.hindrance or "ok", status=503 if self.hindrance else 200)
        raise web.HTTPNotFound
