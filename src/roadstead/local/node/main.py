"""Puts the node's parts together.

The process stays in the machine's network, where the API server is. It reaches the pods' through sockets that it makes
in their namespaces, so nothing but pods runs there.
"""

import asyncio
import logging
import os
import resource
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from yarl import URL

from roadstead.kube.cache import Cache
from roadstead.kube.client import Client
from roadstead.kube.credentials import find_credentials
from roadstead.kube.writer import Writer
from roadstead.local.node.api.server import serving_api
from roadstead.local.node.net.bridge import Bridge
from roadstead.local.node.net.directory import Directory
from roadstead.local.node.net.dns import serving_dns
from roadstead.local.node.net.egress import serving_egress
from roadstead.local.node.net.ingress import Ingresses
from roadstead.local.node.net.services import ServiceProxy
from roadstead.local.node.net.tunnel import serving_tunnel
from roadstead.local.node.pods.host import Folders, Host
from roadstead.local.node.pods.kubelet import Kubelet
from roadstead.local.node.sandbox.image import Image, image_of
from roadstead.local.node.sandbox.sandbox import Setting, StartError, sandbox
from roadstead.local.node.terms import Report, Terms


def run_node(folder: Path, terms: Terms, report: Callable[[Report], None]) -> None:
    """Until SIGTERM. It reports once: that it serves, or why it cannot."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    most = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 2**20)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with suppress(asyncio.CancelledError):
        asyncio.run(_run(folder, terms, report))


async def _run(folder: Path, terms: Terms, report: Callable[[Report], None]) -> None:
    main = asyncio.current_task()
    assert main
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, main.cancel)
    image = image_of(os.environ, _start_folder(), terms.shares, folder)
    try:
        folders, bridge = Folders(folder), await asyncio.to_thread(Bridge)
        await _rehearse(bridge, image, folders)
    except (OSError, StartError) as error:
        cause = str(error).rstrip(".")
        problem = f"Every pod is simulated, because this machine cannot run one ({cause}); see docs/node.md."
        return report(Report(problem=problem))

    async with AsyncExitStack() as stack:
        enter, problem = stack.enter_async_context, ""
        client = await enter(Client(find_credentials(folder / "pki/admin.kubeconfig")))
        cache = Cache(client)
        writer, directory = Writer(client, cache), Directory(cache)
        if terms.network:
            try:
                await enter(serving_egress(bridge))
            except OSError as error:
                problem = f"Pods have no route out, because this kernel will not redirect for a user ({error})."
        kubelet = Kubelet(Host(client, cache, writer, bridge, directory, image, folders))
        services = ServiceProxy(bridge, directory, URL(client.credentials.server).port or 443)
        ingresses = Ingresses(cache, writer, bridge, directory)
        await enter(serving_dns(bridge, directory))
        await enter(serving_tunnel(bridge, folder / "run"))
        port = await enter(serving_api(kubelet, folder / "pki"))
        ingress_port = await enter(ingresses.serving(folder / "ingress-port"))
        group = await enter(asyncio.TaskGroup())
        group.create_task(cache.run())
        await cache.filled()
        for part in (writer, services, ingresses.controller, kubelet):
            group.create_task(part.run())
        return report(Report(port=port, ingress_port=ingress_port, problem=problem))


def _start_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path("/")


async def _rehearse(bridge: Bridge, image: Image, folders: Folders) -> None:
    """What this machine forbids is better said once than by every pod."""
    setting = Setting(image.mounts, image.env, image.cwd)
    async with bridge.attached("trial") as link, sandbox(link.namespaces, setting, folders.scratch, folders.memory):
        pass
