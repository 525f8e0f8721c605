"""Keeps a connection to each MultiKueueCluster. Each has a task of its own, so none waits for another."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from roadstead.api.checks import shown
from roadstead.api.kueue.multikueue import SECRET_KEY, ClusterSource
from roadstead.api.kueue.workload import Workload
from roadstead.errors import RoadsteadError
from roadstead.kube.authority import SECRETS
from roadstead.kube.client import ApiError, Client, RequestError
from roadstead.kube.credentials import Credentials
from roadstead.kube.kubeconfig import KubeconfigError, UnsafeKubeconfig, read_bounded, self_contained
from roadstead.queueing.dispatch.link import Link
from roadstead.queueing.dispatch.shipper import Shipper
from roadstead.queueing.dispatch.voyages import Voyages

log = logging.getLogger(__name__)

TICK = 2.0
"""Seconds between looks at a worker and at its kubeconfig."""
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0


class Health(NamedTuple):
    reason: str
    message: str


CONNECTED = Health("Active", "Connected")


class Worker:
    def __init__(self, name: str) -> None:
        self.name = name
        self.link: Link | None = None
        self.shipper: Shipper | None = None
        self.health: Health | None = None
        """None until it has first been tried."""
        self.lost_at = datetime.now(UTC)
        """Since when it has had no link, as far as this process knows."""


class Workers:
    def __init__(
        self, client: Client, voyages: Voyages, namespace: str, origin: str, may_write: Callable[[], bool]
    ) -> None:
        self.clusters = voyages.clusters
        self.on_health: list[Callable[[str], None]] = []
        self.on_copy: list[Callable[[str], None]] = []
        """Called with the key of a Workload when a worker has news of it."""
        self.on_offer: list[Callable[[str, Workload], None]] = []
        """Called with a worker's name and the copy that it has just been given."""
        self._client, self._voyages, self._may_write = client, voyages, may_write
        self._namespace, self._origin = namespace, origin
        self._workers: dict[str, Worker] = {}  # also those that Workloads name, and that are not registered
        self._tasks: dict[str, tuple[ClusterSource, asyncio.Task[None]]] = {}
        self._changed = asyncio.Event()
        self.clusters.on_change(lambda *_: self._changed.set())
        voyages.on_change.append(self._ship)

    def __getitem__(self, name: str) -> Worker:
        return self._workers.get(name) or self._workers.setdefault(name, Worker(name))

    def links(self) -> list[Link]:
        return [each.link for each in self._workers.values() if each.link]

    def _ship(self, key: str) -> None:
        for worker in self._workers.values():
            if worker.shipper:
                worker.shipper.controller.retract(key)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                self._changed.clear()
                wanted = {each.key: each.spec.cluster_source for each in self.clusters if each.spec}
                for name in [name for name, (source, _) in self._tasks.items() if wanted.get(name) != source]:
                    _, task = self._tasks.pop(name)
                    task.cancel()
                    await asyncio.wait([task])
                    self[name].health = None
                for name in wanted.keys() - self._tasks.keys():
                    self._tasks[name] = wanted[name], group.create_task(self._keep(self[name], wanted[name]))
                await self._changed.wait()

    async def _keep(self, worker: Worker, source: ClusterSource) -> None:
        pause, kubeconfig = 0.0, await self._read(source, None)
        while True:
            if isinstance(kubeconfig, bytes):
                began = time.monotonic()
                if trouble := await self._attempt(worker, source, kubeconfig):
                    self._report(worker, trouble)
                    lasted = time.monotonic() - began > LONGEST_PAUSE
                    pause = FIRST_PAUSE if lasted else min(max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE)
            else:
                pause = TICK
                self._report(worker, kubeconfig)
            until = time.monotonic() + pause
            while (latest := await self._read(source, kubeconfig)) == kubeconfig and time.monotonic() < until:
                await asyncio.sleep(min(TICK, until - time.monotonic()))
            pause, kubeconfig = pause if latest == kubeconfig else 0, latest

    async def _attempt(self, worker: Worker, source: ClusterSource, kubeconfig: bytes) -> Health | None:
        """Stay connected until that fails, and say why; or until the kubeconfig changes."""
        trouble = None
        try:
            async with Client(Credentials(self_contained(kubeconfig))) as client, asyncio.TaskGroup() as tasks:
                link = Link(worker.name, client, self._origin, self._voyages.carriers, self._may_write, self._tasks)
                await link.open(tasks)
                self._connect(worker, link, tasks)
                while await self._read(source, kubeconfig) == kubeconfig:
                    await asyncio.sleep(TICK)
                    if await link.check(tasks):
                        self._voyages.notify_all()
                raise _Changed
        except* _Changed:
            pass
        except* Exception as errors:  # Whatever a worker answers, the others must be served.
            trouble = _diagnosis(errors.exceptions[0])
        finally:
            if worker.link:
                worker.link, worker.shipper, worker.lost_at = None, None, datetime.now(UTC)
                self._voyages.notify_all()
        return trouble

    def _connect(self, worker: Worker, link: Link, tasks: asyncio.TaskGroup) -> None:
        def offered(key: str, old: Workload | None, new: Workload | None) -> None:
            if new and not old and link.holding(key).workload:
                for notify in self.on_offer:
                    notify(worker.name, new)

        worker.link, worker.shipper = link, (shipper := Shipper(self._voyages, link))
        link.on_change += [shipper.controller.add, *self.on_copy]
        link.workloads.on_change(offered)
        tasks.create_task(link.writer.run())
        tasks.create_task(shipper.controller.run())
        for key in link.keys():  # noqa: SIM118
            shipper.controller.add(key)
        self._report(worker, CONNECTED)
        self._voyages.notify_all()

    def _report(self, worker: Worker, health: Health | None) -> None:
        if health and health != worker.health:
            first, worker.health = worker.health is None, health
            level = logging.INFO if health == CONNECTED else logging.WARNING
            log.log(level, "The worker %s: %s.", worker.name, health.message)
            for notify in self.on_health:
                notify(worker.name)
            if first:
                self._voyages.notify_all()

    async def _read(self, source: ClusterSource, last: bytes | Health | None) -> bytes | Health | None:
        """The kubeconfig, or why there is none; or `last`, while the manager's own API server does not answer."""
        if (place := source.kube_config) is None:
            return Health("MultiKueueClusterProfileFeatureDisabled", "ClusterProfiles are not supported")
        if place.location_type == "Path":
            return await asyncio.to_thread(_from_file, place.location)
        name = f"The Secret {self._namespace}/{place.location}"
        try:
            secret = await self._client.get(SECRETS, place.location, self._namespace)
        except RequestError as error:
            refused = isinstance(error, ApiError) and error.status in (400, 403)
            return Health("BadKubeConfig", f"{name} cannot be read: {error}") if refused else last
        if secret is None:
            return Health("BadKubeConfig", f"{name} does not exist")
        return secret.data.get(SECRET_KEY) or Health("BadKubeConfig", f"{name} has no key {SECRET_KEY}")


class _Changed(Exception):
    pass


def _from_file(path: str) -> bytes | Health:
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return Health("BadKubeConfig", f"The operator has no file {shown(path)}")
    try:
        return read_bounded(Path(path))
    except KubeconfigError as error:
        return Health("BadKubeConfig", str(error).partition("; ")[0])


def _diagnosis(error: BaseException) -> Health:
    said = str(error).rstrip(".")
    if isinstance(error, KubeconfigError):
        return Health("InsecureKubeConfig" if isinstance(error, UnsafeKubeconfig) else "BadKubeConfig", said)
    if isinstance(error, ApiError) and error.status == 404:
        said = "It does not serve Workloads as kueue.x-k8s.io/v1beta2; install Roadstead or Kueue there"
    elif isinstance(error, TimeoutError):
        said = "It does not list its objects in time"
    elif not isinstance(error, RoadsteadError):
        log.error("A worker's answer could not be used", exc_info=error)
        said = f"Its answer could not be used: {error!r}"
    return Health("ClientConnectionFailed", said)
