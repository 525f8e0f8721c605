"""Waiting for pods, and saying why when that is in vain."""

import asyncio
import time
from collections.abc import Callable, Iterable

from roadstead.api.nodes import NODE_LABELS
from roadstead.api.pods import ReportedPod
from roadstead.errors import RoadsteadError
from roadstead.installation.survey import Deployed, pods_of
from roadstead.kube.client import Client

PATIENCE_SECONDS = 300
_NO_IMAGE = "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"

Say = Callable[[str], None]


class Patience:
    """For a loop that polls."""

    def __init__(self, seconds: int = PATIENCE_SECONDS) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    async def pause(self, problem: str) -> None:
        if time.monotonic() > self._deadline:
            raise RoadsteadError(f"After {self._seconds} seconds, {problem}.")
        await asyncio.sleep(0.25)


async def has_nodes(client: Client) -> bool:
    async for page in client.pages(NODE_LABELS):
        return bool(page.items)
    return False


async def gone(client: Client, deployed: Deployed) -> None:
    """Return once it has no pod, and so writes nothing more."""
    patience = Patience()
    while await pods_of(client, deployed):
        await patience.pause(f"{deployed.key} still has pods; delete them, and run this again")


def hopeless(pods: Iterable[ReportedPod]) -> str:
    """Why one of them will not run however long one waits, and the way out; or nothing."""
    for pod in pods:
        reason, message = pod.waiting or ("", "")
        if reason in _NO_IMAGE:
            return f"cannot get its image ({message or reason}); push the image where nodes reach it, and give --image"
        if reason == "CreateContainerConfigError":
            return f"cannot be started ({message}); check --image"
        if pod.status.phase == "Failed" or (reason == "CrashLoopBackOff" and pod.restarts > 1):
            return f"fails; `kubectl -n {pod.metadata.namespace} logs {pod.metadata.name}` says why"
    return ""


def hindrance(pods: Iterable[ReportedPod]) -> str:
    """What keeps the first pod from being ready, if any is not."""
    for pod in (each for each in pods if not each.holds("Ready")):
        unplaced = (
            each.message for each in pod.status.conditions if each.type == "PodScheduled" and each.status == "False"
        )
        look = f"`kubectl -n {pod.metadata.namespace} logs {pod.metadata.name}` says why"
        return hopeless([pod]) or next(
            (f"has no node ({each.rstrip('.')})" for each in unplaced), f"is not ready; {look}"
        )
    return ""
