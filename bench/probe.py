"""How long the operator takes to answer a webhook call while a load runs."""

import asyncio
import base64
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

import aiohttp
import msgspec
from yarl import URL

from bench import objects
from bench.result import percentile
from roadstead.api.model import Json, encode
from roadstead.kube.client import Client, typed

INTERVAL = 0.1
_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


@asynccontextmanager
async def probing(client: Client, namespace: str) -> AsyncIterator[dict[str, float]]:
    """Gives the figures, which are filled in at the end; none unless the hook for new Jobs is on this machine.

    The hook is called directly, or the time would be mostly that of a busy API server.
    """
    figures: dict[str, float] = {}
    if (hook := await _job_hook(client)) is None:
        yield figures
        return
    tls = ssl.create_default_context(cadata=base64.b64decode(hook["caBundle"]).decode())
    request = {
        "uid": "probe",
        "operation": "CREATE",
        "kind": {"group": "batch", "version": "v1", "kind": "Job"},
        "namespace": namespace,
        "object": typed(objects.JOBS, objects.job(namespace, "probe")),
    }
    body = encode({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    samples: list[float] = []

    async def call() -> None:
        began = time.monotonic()
        async with session.post(hook["url"], data=body, ssl=tls, raise_for_status=True) as response:
            await response.read()
        samples.append(time.monotonic() - began)

    async def keep_calling() -> None:
        """On schedule, answered or not, so that a stall counts once for each call that it holds up."""
        began = time.monotonic()
        for n in count():
            await asyncio.sleep(began + n * INTERVAL - time.monotonic())
            group.create_task(call())

    async with (
        aiohttp.ClientSession(headers={"Content-Type": "application/json"}) as session,
        asyncio.TaskGroup() as group,
    ):
        caller = group.create_task(keep_calling())
        yield figures
        caller.cancel()
    if samples:
        figures |= {f"webhook p{rank}, ms": percentile(samples, rank / 100) * 1000 for rank in (50, 99)}


async def _job_hook(client: Client) -> Json | None:
    for configuration in msgspec.json.decode(await client.request("GET", _CONFIGURATIONS))["items"]:
        for hook in configuration.get("webhooks", ()):
            config: Json = hook["clientConfig"]
            about_jobs = any("jobs" in rule["resources"] for rule in hook.get("rules", ()))
            if about_jobs and URL(config.get("url", "")).host == URL(client.credentials.server).host == "127.0.0.1":
                return config
    return None
