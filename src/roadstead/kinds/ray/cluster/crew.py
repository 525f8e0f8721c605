"""The pods of one cluster: which must go, and which are lacking."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count, islice
from typing import NamedTuple

from roadstead.api.pods import ReportedPod
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RayCluster, WorkerGroup
from roadstead.kinds.ray.parts import comparable, digest, is_broken, is_head, suffix
from roadstead.kinds.stopping import holds
from roadstead.queueing.jobs.driver import STRAGGLER_MARGIN

PROVISIONED = "RayClusterProvisioned"


class Place(NamedTuple):
    group: str
    replica: int
    host: int


HEAD = Place(names.HEAD_GROUP, 0, 0)

Plans = dict[Place, str]
"""The names of pods that are being created. Ray must never see a name again, so each is random; and so that no pod is
made twice, it is kept until the pod is seen."""


class Crew:
    def __init__(self, cluster: RayCluster, pods: Iterable[ReportedPod], now: datetime) -> None:
        self._cluster = cluster
        # On a dead node a pod terminates for ever, and must not keep the cluster from going on.
        ends = ((pod, pod.metadata.deletion_timestamp) for pod in pods)
        self.pods = [pod for pod, end in ends if end is None or now < end + STRAGGLER_MARGIN]
        self.pods.sort(key=lambda each: (each.metadata.creation_timestamp, each.key))
        self.heads = [each for each in self.pods if is_head(each)]
        self.workers = [each for each in self.pods if not is_head(each)]

    @property
    def head(self) -> ReportedPod | None:
        return next((each for each in self.heads if not each.deleting), None)

    def deadline(self) -> datetime | None:
        ends = (each.metadata.deletion_timestamp for each in self.pods)
        return min((each + STRAGGLER_MARGIN for each in ends if each), default=None)

    def review(self, plans: Plans) -> list[ReportedPod]:
        """Returns those that must go, and leaves in `plans` those that are to be made."""
        present, spec = {each.metadata.name for each in self.pods}, self._cluster.spec
        earlier = {place: name for place, name in plans.items() if name not in present}
        plans.clear()
        if spec.upgrade_strategy and spec.upgrade_strategy.type == "Recreate":
            wanted, noted = digest(spec), (each.metadata.annotations.get(names.RECREATE_HASH, "") for each in self.pods)
            if any(comparable(each) and each != wanted for each in noted):
                return self.pods
        doomed = list(self._review_head(earlier, plans))
        by_group: dict[str, list[ReportedPod]] = {}
        for pod in self.workers:
            by_group.setdefault(pod.metadata.labels.get(names.NODE_GROUP, ""), []).append(pod)
        for group in spec.worker_group_specs:
            doomed += self._review_group(group, by_group.pop(group.group_name, []), earlier, plans)
        return [*doomed, *(pod for strays in by_group.values() for pod in strays)]

    def _review_head(self, earlier: Plans, plans: Plans) -> Iterator[ReportedPod]:
        cluster = self._cluster
        if cluster.says(names.NO_HEAD_RESTART) and holds(cluster.status.conditions, PROVISIONED):
            return
        yield from (each for each in self.heads if each is not self.head or is_broken(each))
        if not self.heads:
            plans[HEAD] = earlier.get(HEAD) or _name(cluster.metadata.name, names.HEAD)

    def _review_group(
        self, group: WorkerGroup, pods: list[ReportedPod], earlier: Plans, plans: Plans
    ) -> Iterator[ReportedPod]:
        """A replica keeps its place until all its pods are gone, so that no more run than are paid for."""
        name, unwanted = group.group_name, group.scale_strategy.workers_to_delete if group.scale_strategy else ()
        replicas, sound = _replicas(pods, group.hosts), []
        for index, members in replicas.items():
            coming = [each for host in range(group.hosts) if (each := Place(name, index, host)) in earlier]
            leaving = any(each.deleting or is_broken(each) or each.metadata.name in unwanted for each in members)
            if leaving or len(members) + len(coming) != group.hosts:
                yield from members
            else:
                sound.append(index)
                plans |= {each: earlier[each] for each in coming}
        if not self._cluster.spec.enable_in_tree_autoscaling:  # It knows which are idle, and names them.
            sound.sort(key=lambda index: (not all(pod.ready for pod in replicas[index]), index))
            yield from (pod for index in sound[group.wanted_replicas :] for pod in replicas[index])
        free = (index for index in count() if index not in replicas)
        for index in islice(free, max(group.wanted_replicas - len(replicas), 0)):
            for place in (Place(name, index, host) for host in range(group.hosts)):
                plans[place] = earlier.get(place) or _name(f"{self._cluster.metadata.name}-{name}", names.WORKER)


def _name(stem: str, type: str) -> str:
    return f"{stem[:50].lower().rstrip('.')}-{type}-{suffix()}"


def _replicas(pods: Iterable[ReportedPod], hosts: int) -> dict[int, list[ReportedPod]]:
    """A pod whose place is taken, or that an old KubeRay gave none, is a replica by itself, with an index below 0."""
    replicas: dict[int, list[ReportedPod]] = {}
    for position, pod in enumerate(pods, 1):
        text = pod.metadata.labels.get(names.REPLICA_INDEX, "")
        placed = text.isdecimal() and len(replicas.get(int(text), ())) < hosts
        replicas.setdefault(int(text) if placed else -position, []).append(pod)
    return replicas
