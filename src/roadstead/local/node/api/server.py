"""The node's port. Only the API server has a certificate for it, and that has already checked the caller's rights."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from roadstead.api.address import Address
from roadstead.api.meta import object_key
from roadstead.kube.listener import listening
from roadstead.local.node.api.execution import attach, execute
from roadstead.local.node.api.forwarding import forward
from roadstead.local.node.api.logs import send_log
from roadstead.local.node.pods.container import ContainerRun
from roadstead.local.node.pods.kubelet import Kubelet
from roadstead.local.node.pods.pod import PodRun
from roadstead.local.placement import SIMULATED, is_simulated


@asynccontextmanager
async def serving_api(kubelet: Kubelet, pki: Path) -> AsyncIterator[int]:
    def pod_of(request: web.Request) -> PodRun:
        pod = kubelet.pods.get(object_key(request.match_info["namespace"], request.match_info["pod"]))
        if pod and is_simulated(pod):
            way_out = f'to run it for real, make it with the annotation {SIMULATED}: "false"'
            raise web.HTTPBadRequest(text=f"This pod is simulated, so it has no process; {way_out}.")
        if not (run := pod and kubelet.run_of(pod)):
            raise web.HTTPBadRequest(text="This pod has not started.")
        return run

    def container_of(request: web.Request) -> ContainerRun:
        if not (container := pod_of(request).containers.get(request.match_info["container"])):
            raise web.HTTPBadRequest(text="This node does not run ephemeral containers.")
        return container

    async def logs(request: web.Request) -> web.StreamResponse:
        return await send_log(request, container_of(request))

    async def exec_or_attach(request: web.Request) -> web.StreamResponse:
        if not (sandbox := (container := container_of(request)).sandbox):
            raise web.HTTPBadRequest(text=f"The container {container.spec.name} is not running.")
        return await (execute(request, sandbox) if request.match_info["verb"] == "exec" else attach(request, container))

    async def port_forward(request: web.Request) -> web.StreamResponse:
        if not (link := pod_of(request).place.link):
            raise web.HTTPBadRequest(text="This pod is not running.")
        return await forward(request, link.namespaces)

    app = web.Application(handler_args={"max_line_size": 2**20})  # A command comes in the URL.
    app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", logs)
    app.router.add_route("*", "/{verb:exec|attach}/{namespace}/{pod}/{container}", exec_or_attach)
    app.router.add_route("*", "/portForward/{namespace}/{pod}", port_forward)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pki / "node-ca.crt")
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(pki / "node.crt", pki / "node.key")
    async with listening(app, Address("127.0.0.1", 0), tls, what="the node", keys="address") as address:
        yield address.port
