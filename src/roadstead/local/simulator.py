"""Keeps the nodes alive, and acts out the simulated pods. All follows from the stored objects and the time."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from roadstead.api.meta import object_key
from roadstead.api.model import Json
from roadstead.api.nodes import NODES, Node
from roadstead.api.pods import PODS, Pod
from roadstead.errors import RoadsteadError
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client, path_of
from roadstead.kube.controller import Controller
from roadstead.kube.credentials import find_credentials
from roadstead.kube.effects import Effect, Priority, Wake, Write, create, delete, event, patch
from roadstead.kube.election import LEASES
from roadstead.kube.writer import Writer
from roadstead.local.control_plane import NODE_GRACE_SECONDS, START_TIMEOUT
from roadstead.local.fleet import Fleet
from roadstead.local.placement import OWN_NODES, SIMULATED, is_simulated
from roadstead.local.script import read_script
from roadstead.local.simulated_nodes import (
    LEASE_NAMESPACE,
    healthy_conditions,
    lease_manifest,
    node_manifests,
    presumed_lost,
    usable,
)
from roadstead.local.simulated_pods import KILLED, Ending, ending, final_status, ready_conditions, running_status

HEARTBEAT = timedelta(seconds=NODE_GRACE_SECONDS / 5)

_BOUND_PODS = PODS.where(fields="spec.nodeName!=")
_NODE_LEASES = LEASES.where(fields=f"metadata.namespace={LEASE_NAMESPACE}")


async def simulate_fleet(kubeconfig: Path, fleet: Fleet, ready: asyncio.Event, node_port: int = 0) -> None:
    """Make the nodes match the fleet, set `ready` once they take pods, and serve them until cancelled.

    Without the port of a real node, every pod is simulated.
    """
    async with Client(find_credentials(kubeconfig)) as client:
        await _match_fleet(client, fleet, node_port)
        cache = Cache(client)
        writer = Writer(client, cache)
        kubelets = _Kubelets(cache, writer, every_pod=not node_port)
        async with asyncio.TaskGroup() as group:
            group.create_task(cache.run())
            await cache.filled()
            for part in (writer, *kubelets.controllers):
                group.create_task(part.run())
            await kubelets.until_usable()
            ready.set()


async def _match_fleet(client: Client, fleet: Fleet, node_port: int) -> None:
    unclaimed = {node.key: node for node in await client.objects(NODES)}
    for manifest in node_manifests(fleet, datetime.now(UTC), node_port):
        if node := unclaimed.pop(manifest["metadata"]["name"], None):
            await client.patch(NODES, node, manifest, subresource="status")  # A node's labels may be set this way too.
        else:
            await client.create(NODES, _without_removals(manifest))
    for name, node in unclaimed.items():
        if SIMULATED in node.metadata.labels:
            await client.request("DELETE", path_of(NODES, name=name))


def _without_removals(changes: Any) -> Any:
    if not isinstance(changes, dict):
        return changes
    return {key: _without_removals(value) for key, value in changes.items() if value is not None}


class _Kubelets:
    def __init__(self, cache: Cache, writer: Writer, *, every_pod: bool) -> None:
        self._every_pod = every_pod
        self._nodes = cache.informer(OWN_NODES)
        self._leases = cache.informer(_NODE_LEASES)
        self._pods = cache.informer(_BOUND_PODS)
        nodes, pods = self.controllers = (
            Controller("simulated node", self._beat, writer),
            Controller("simulated pod", self._run_pod, writer),
        )
        pods_on = self._pods.index(lambda pod: [pod.spec.node_name])

        def node_changed(name: str, *_: Node | None) -> None:
            nodes.add(name)
            for pod in pods_on[name]:
                pods.add(pod.key)

        self._nodes.on_change(node_changed)
        self._leases.on_change(lambda key, *_: nodes.add(key.partition("/")[2]))
        self._pods.on_change(lambda key, *_: pods.add(key))

    async def until_usable(self) -> None:
        deadline = asyncio.get_running_loop().time() + START_TIMEOUT
        while late := next((node for node in self._nodes if not usable(node)), None):
            if asyncio.get_running_loop().time() > deadline:
                raise RoadsteadError(
                    f"The node {late.key} was not ready after {START_TIMEOUT} s; try a smaller --fleet."
                )
            await asyncio.sleep(0.05)

    def _beat(self, name: str, now: datetime) -> Iterator[Effect]:
        if not (node := self._nodes.get(name)):
            return
        lease = self._leases.get(object_key(LEASE_NAMESPACE, name))
        if not lease:
            yield create(_NODE_LEASES, lease_manifest(node, now), Priority.STATUS)
        elif lease.spec.renew_time and now < (due := datetime.fromisoformat(lease.spec.renew_time) + HEARTBEAT):
            yield Wake(due)
        else:
            yield patch(_NODE_LEASES, lease, lease_manifest(node, now), Priority.STATUS)
        if presumed_lost(node):  # as after this machine has slept
            healthy = {"status": {"conditions": healthy_conditions(now)}}
            yield patch(OWN_NODES, node, healthy, Priority.STATUS, subresource="status")

    def _run_pod(self, key: str, now: datetime) -> Iterator[Effect]:
        pod = self._pods.get(key)
        if not pod or not (node := self._nodes.get(pod.spec.node_name)):
            return
        if not (self._every_pod or is_simulated(pod)):
            return
        if pod.finished:
            if pod.awaits_removal:
                yield delete(_BOUND_PODS, pod, Priority.RELEASE, grace=0)
            return

        script = read_script(pod)
        for problem in script.problems:
            yield event(PODS, pod, "InvalidAnnotation", problem, warning=True)
        ran_for_real = pod.status.host_ip  # in an earlier start of the cluster
        end = Ending(now, KILLED) if ran_for_real else ending(pod, script)
        if end and end.at <= now:
            yield _report(pod, final_status(pod, end))
        elif pod.status.phase != "Running":
            yield _report(pod, running_status(pod, now))
        elif node.ready and not pod.holds("Ready"):
            # The controller-manager marks the pods of a failed node, and leaves it to the kubelet to undo that.
            yield _report(pod, {"conditions": ready_conditions(now)})
        elif end:
            yield Wake(end.at)


def _report(pod: Pod, status: Json) -> Write:
    changes = {"status": status}
    return patch(_BOUND_PODS, pod, changes, Priority.STATUS, subresource="status", type="strategic-merge-patch+json")
