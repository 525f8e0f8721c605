"""Runs each pod that is to run for real, and reports on it."""

import asyncio
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from roadstead.api.meta import Object
from roadstead.kube.client import PatchType
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, delete, patch
from roadstead.local.node.objects import BOUND_PODS, Pod
from roadstead.local.node.pods.host import Host
from roadstead.local.node.pods.pod import PodRun
from roadstead.local.node.pods.status import status_changes
from roadstead.local.placement import OWN_NODES, is_simulated

SHUTDOWN_GRACE = 5
"""Seconds that pods get when the cluster goes down."""


class Kubelet:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.pods = host.cache.informer(BOUND_PODS)
        self._nodes = host.cache.informer(OWN_NODES)
        self._runs: dict[str, PodRun] = {}  # by UID
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._controller = Controller("pod", self._reconcile, host.writer)
        self.pods.on_change(self._pod_changed)
        self._nodes.on_change(self._node_changed)
        for needed in (host.config_maps, host.secrets, host.claims, host.volumes):
            needed.on_change(self._need_changed)

    def run_of(self, pod: Pod) -> PodRun | None:
        return self._runs.get(pod.metadata.uid)

    async def run(self) -> None:
        """When it is cancelled it stops every pod, and reports none of that: to a cluster it is a node's restart."""
        present = {pod.metadata.uid for pod in self.pods}
        for folder in self._host.folders.pods.iterdir():
            if folder.name not in present:
                _remove(folder)
        try:
            await self._controller.run()
        finally:
            for run in self._runs.values():
                run.stop(SHUTDOWN_GRACE)
            await asyncio.gather(*self._tasks.values())

    def _pod_changed(self, key: str, old: Pod | None, new: Pod | None) -> None:
        self._controller.add(key)
        if new and (run := self.run_of(new)):
            run.update(new)
            if new.finished or is_simulated(new):
                run.stop(0)
        elif old and not new:
            uid, folder = old.metadata.uid, self._host.folders.pods / old.metadata.uid
            if run := self._runs.get(uid):
                run.stop(0)
            if task := self._tasks.get(uid):
                task.add_done_callback(lambda _: self._forget(uid, folder))
            else:
                self._forget(uid, folder)

    def _forget(self, uid: str, folder: Path) -> None:
        if self._runs.pop(uid, None):
            _remove(folder)

    def _node_changed(self, name: str, old: Object | None, _: Object | None) -> None:
        for pod in () if old else self.pods:
            if pod.spec.node_name == name:
                self._controller.add(pod.key)

    def _need_changed(self, key: str, *_: Object | None) -> None:
        namespace = key.rpartition("/")[0]
        for uid in self._tasks:
            if namespace in ("", (place := self._runs[uid].place).pod.metadata.namespace):
                place.stir()

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        pod = self.pods.get(key)
        if not pod or is_simulated(pod) or not (run := self.run_of(pod) or self._adopt(pod)):
            return
        if not pod.finished:
            if changes := status_changes(pod, run.progress(), now.replace(microsecond=0)):
                type: PatchType = "strategic-merge-patch+json"
                yield patch(BOUND_PODS, pod, {"status": changes}, Priority.STATUS, subresource="status", type=type)
        elif pod.awaits_removal:
            yield delete(BOUND_PODS, pod, Priority.RELEASE, grace=0)

    def _adopt(self, pod: Pod) -> PodRun | None:
        if not self._nodes.get(pod.spec.node_name):
            return None
        uid, key = pod.metadata.uid, pod.key
        run = self._runs[uid] = PodRun(self._host, pod, lambda: self._controller.add(key))
        if not pod.finished:
            task = self._tasks[uid] = asyncio.create_task(run.run())
            task.add_done_callback(lambda _: self._tasks.pop(uid))
        return run


def _remove(folder: Path) -> None:
    asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, folder, True)
