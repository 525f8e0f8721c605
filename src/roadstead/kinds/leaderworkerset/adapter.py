"""A LeaderWorkerSet has one Workload for each group. It asks for what the revision of that group's leader needs."""

from collections.abc import Callable, Iterator, Sequence

import msgspec

from roadstead.api.kueue.names import ORIGIN_LABEL, ORIGIN_UID_ANNOTATION, ROLE_ANNOTATION
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.leaderworkerset import names
from roadstead.api.leaderworkerset.model import LEADER_WORKER_SETS, MAX_GROUPS, GroupTemplate, LeaderWorkerSet
from roadstead.api.leaderworkerset.validation import LEADER, WORKER, templates_of
from roadstead.api.meta import FieldError, Object, ObjectMeta, ObjectT
from roadstead.api.recent import recent
from roadstead.kinds.leaderworkerset.groups import position_of, size_of
from roadstead.kinds.leaderworkerset.revisions import History, StoredRevision, revision_of
from roadstead.kube.owner import Children, owner_key
from roadstead.queueing.jobs.blueprint import workload_name
from roadstead.queueing.jobs.passage import Passage
from roadstead.queueing.jobs.topology import check_topology
from roadstead.queueing.pods.parent import Place, PodParent
from roadstead.queueing.pods.pod import QueuedPod

_RANKS = TopologyRequest(pod_index_label=names.WORKER_INDEX)
_PATHS = {"leader": LEADER, "worker": WORKER, "main": WORKER}
PASSAGE = Passage(managed_by="", followed=("spec",))


class QueuedLeaderWorkerSet(PodParent[LeaderWorkerSet]):
    name = "leaderworkerset.x-k8s.io/leaderworkerset"
    resource = LEADER_WORKER_SETS
    template_paths = ("spec.leaderWorkerTemplate",)
    grouped = regroups = True
    passage = PASSAGE

    def __init__(self, revisions: Children[StoredRevision], *, managed: bool = True) -> None:
        self.stays_idle_abroad = managed
        self._revisions = revisions

    def _history(self, parent: LeaderWorkerSet) -> History:
        return History(parent, self._revisions.of(parent))

    def follow(self, wake: Callable[[str], None]) -> None:
        def changed(_: str, old: Object | None, new: Object | None) -> None:
            if not old and (key := owner_key(new, LEADER_WORKER_SETS.kind)):
                wake(key)

        self._revisions.stored.on_change(changed)

    def templates(self, parent: LeaderWorkerSet) -> dict[str, msgspec.Raw]:
        return templates_of(parent.spec.leader_worker_template)

    def running(self, parent: LeaderWorkerSet) -> bool:
        return parent.status.ready_replicas > 0

    def owner_of(self, pod: Object) -> str | None:
        return position.lws if (position := position_of(pod)) else None

    def groups(self, parent: LeaderWorkerSet) -> list[str]:
        count = min(max(parent.spec.replicas, parent.status.replicas), 2 * MAX_GROUPS)
        return [_group_name(parent, index) for index in range(count)]

    def first_group(self, parent: Object) -> str:
        return _group_name(parent, 0)

    def pod_sets(
        self, parent: LeaderWorkerSet, pods: Sequence[Object], stored: tuple[PodSet, ...]
    ) -> tuple[PodSet, ...]:
        if leader := _leader(pods):
            design = self._history(parent).design_of(leader)
            return pod_sets(design.leader_worker_template) if design else stored
        # Among groups that run, the next leader may be of any revision.
        kept = (stored or self.running(parent)) and not PASSAGE.abroad(parent)
        return stored if kept else pod_sets(parent.spec.leader_worker_template)

    def current(self, parent: LeaderWorkerSet, pods: Sequence[QueuedPod]) -> Callable[[Object], bool]:
        leader = _leader(pods)
        # A leader may outrun the news of its revision, and what its group needs is then not known.
        if leader is None or (leader.gated and not self._history(parent).design_of(leader)):
            return lambda _: False
        return lambda pod: revision_of(pod) == revision_of(leader)

    def place(self, pod: Object, parent: LeaderWorkerSet | None) -> Place | None:
        if (at := position_of(pod)) is None:
            return None
        if parent is None:
            raise ValueError(f"its LeaderWorkerSet {at.lws} cannot be found")
        if (role := pod.metadata.annotations.get(ROLE_ANNOTATION)) not in _PATHS:
            history = self._history(parent)
            led = (history.design_of(pod) or history.wanted).leader_worker_template.leader_template
            role = "main" if not led else "worker" if at.worker else "leader"
        group = _group_name(parent, at.group)
        return Place(group, str(role), at.worker, size=size_of(pod), first=int(role == "worker"))

    def validate(self, parent: LeaderWorkerSet, old: LeaderWorkerSet | None) -> Iterator[FieldError]:
        group = parent.spec.leader_worker_template
        if group.worker_template and not (old and old.spec.leader_worker_template == group):
            yield from check_topology(pod_sets(group), _PATHS)


def pod_sets(group: GroupTemplate) -> tuple[PodSet, ...]:
    if not group.leader_template:
        return (PodSet(name="main", count=group.size, template=group.worker_template, topology_request=_RANKS),)
    return (
        PodSet(name="leader", count=1, template=group.leader_template),
        PodSet(name="worker", count=group.size - 1, template=group.worker_template, topology_request=_RANKS),
    )


def _leader(pods: Sequence[ObjectT]) -> ObjectT | None:
    return next((each for each in pods if (at := position_of(each)) and not at.worker), None)


def _group_name(parent: Object, index: int) -> str:
    """A manager's copy has the Workloads of the original."""
    meta = parent.metadata
    uid = meta.annotations.get(ORIGIN_UID_ANNOTATION, meta.uid) if ORIGIN_LABEL in meta.labels else meta.uid
    return _workload_name(meta.name, uid, index)


@recent(4 * MAX_GROUPS)
def _workload_name(name: str, uid: str, index: int) -> str:
    return workload_name(LEADER_WORKER_SETS, Object(metadata=ObjectMeta(name=f"{name}-{index}", uid=uid)))
