"""What is measured: Roadstead, a peer or a bare client on a fresh control plane, or a cluster that already runs."""

import asyncio
import os
import shutil
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from bench.meter import Meter
from bench.objects import NAMESPACES
from bench.site import Site
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.meta import Object, Resource
from roadstead.api.model import encode
from roadstead.kube.client import Client
from roadstead.kube.crds import install_crds
from roadstead.kube.credentials import find_credentials
from roadstead.local.control_plane import ControlPlane
from roadstead.local.operator_process import ROADSTEAD, OperatorProcess
from roadstead.local.process import Process
from roadstead.local.programs import find_programs

_SERVICES = Resource("", "v1", "Service", "services", Object)
_HOME, _SERVICE = "kueue-system", "kueue-webhook-service"


@asynccontextmanager
async def _fresh() -> AsyncIterator[tuple[ControlPlane, Site]]:
    """etcd and kube-apiserver alone, so that no pod is made and no write is Kubernetes' own."""
    programs = await find_programs()
    plane = ControlPlane(Path(tempfile.mkdtemp(prefix="roadstead-bench-")), programs)
    doomed = plane.folder
    try:
        await plane.start()
        async with Client(find_credentials(plane.kubeconfig)) as client:
            site = Site(client, Meter(client, {each.name: each.pid for each in plane.processes}))
            site.kubeconfig = plane.kubeconfig.read_bytes()
            yield plane, site
    except Exception:
        doomed = plane.folder / "etcd"  # The logs stay.
        raise
    finally:
        plane.stop()
        shutil.rmtree(doomed, ignore_errors=True)


@asynccontextmanager
async def bare() -> AsyncIterator[Site]:
    """Our CRDs in their stored version alone, and no webhook."""
    async with _fresh() as (_, site):
        await install_crds(site.client, KUEUE_KINDS)
        yield site


@asynccontextmanager
async def roadstead(*, leased: bool = False) -> AsyncIterator[Site]:
    """`roadstead run --local` with its defaults; or, `leased`, as it runs in a cluster."""
    async with _fresh() as (plane, site):
        flag = await _as_in_a_cluster(plane, site.client) if leased else "--local"
        operator = OperatorProcess([*ROADSTEAD, "run", flag], plane.kubeconfig, plane.logs / "operator.log")

        async def restart() -> float:
            operator.stop(grace=0)
            began = time.monotonic()
            await operator.start()
            site.meter.processes["operator"] = operator.pid
            return time.monotonic() - began

        site.restart = restart
        try:
            await restart()
            yield site
        finally:
            operator.stop(grace=0)


async def _as_in_a_cluster(plane: ControlPlane, client: Client) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    await client.create(NAMESPACES, {"metadata": {"name": _HOME}})
    spec = {"type": "ExternalName", "externalName": "127.0.0.1", "ports": [{"port": port}]}
    await client.create(_SERVICES, {"metadata": {"name": _SERVICE, "namespace": _HOME}, "spec": spec})
    await install_crds(client, KUEUE_KINDS, {"service": {"name": _SERVICE, "namespace": _HOME, "port": port}})
    settings = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "health": {"healthProbeBindAddress": "127.0.0.1:0"},
        "metrics": {"bindAddress": "127.0.0.1:0"},
        "webhook": {"host": "127.0.0.1", "port": port},
    }
    (config := plane.folder / "config.yaml").write_bytes(encode(settings))
    return f"--config={config}"


@asynccontextmanager
async def peer(command: Sequence[str]) -> AsyncIterator[Site]:
    """The command finds the cluster in $KUBECONFIG, installs what it needs, and ends in an `exec` of the operator."""
    async with _fresh() as (plane, site):
        env = {**os.environ, "KUBECONFIG": str(plane.kubeconfig)}
        process = Process("The peer", command, plane.logs / "peer.log", env=env)
        site.meter.processes["operator"] = process.pid

        async def keep_watch() -> None:
            while process.running:
                await asyncio.sleep(0.5)
            raise process.failure()

        try:
            async with asyncio.TaskGroup() as group:
                watch = group.create_task(keep_watch())
                yield site
                watch.cancel()
        finally:
            process.stop()


@asynccontextmanager
async def running(kubeconfig: Path, context: str | None, operator: int | None) -> AsyncIterator[Site]:
    async with Client(find_credentials(kubeconfig, context)) as client:
        site = Site(client, Meter(client, {"operator": operator} if operator else {}))
        try:
            yield site
        finally:
            await site.clear()
