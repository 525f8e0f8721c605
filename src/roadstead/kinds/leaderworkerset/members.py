"""What tells each pod who it is. A StatefulSet's template cannot say that, so it is added as the pod is created."""

from roadstead.api.embedded import plain
from roadstead.api.leaderworkerset import names
from roadstead.api.meta import LabelSelector, Object, Requirement
from roadstead.api.model import Json, merge_patch
from roadstead.api.pods import PODS, Pod
from roadstead.kinds.leaderworkerset.groups import Position, position_of, size_of
from roadstead.kinds.leaderworkerset.render import key_of
from roadstead.kinds.leaderworkerset.tpus import add_tpu_variables, tpu_containers
from roadstead.kinds.templates import containers, keep_apart, mark, variables
from roadstead.kube.admission import Hook, Review, Verdict
from roadstead.queueing.jobs.spelling import read_positive


def _review(review: Review[Pod]) -> Verdict:
    if (position := position_of(review.new)) is None:
        return Verdict()
    pod = plain(review.request.object)
    introduce(pod, review.new, position)
    return Verdict(changes=merge_patch(plain(review.request.object), pod))


_MEMBERS = LabelSelector(match_expressions=(Requirement(key=names.NAME, operator="Exists"),))
HOOK = Hook("leaderworkerset-pod", PODS, _review, ("CREATE",), mutating=True, objects=_MEMBERS)


def introduce(pod: Json, known: Object, at: Position) -> None:
    """Edits `pod`, whose metadata is in `known`. A second time changes nothing."""
    namespace, annotations, size = known.metadata.namespace, known.metadata.annotations, size_of(known)
    labels = {
        names.GROUP_INDEX: str(at.group),
        names.WORKER_INDEX: str(at.worker),
        names.GROUP_KEY: key_of(namespace, at.leader),
    }
    if not at.worker and annotations.get(names.SUBDOMAIN_POLICY) == "UniquePerReplica":
        pod["spec"]["subdomain"] = at.leader
    if not at.worker and (topology := annotations.get(names.EXCLUSIVE)):
        pod["spec"]["affinity"] = keep_apart(pod, topology, names.GROUP_KEY, labels[names.GROUP_KEY], local=True)

    index, peers = _subgroup(at.worker, size, read_positive(annotations.get(names.SUBGROUP_SIZE, "")))
    if index is not None and (at.worker or annotations.get(names.SUBGROUP_POLICY) != "LeaderExcluded"):
        labels |= {names.SUBGROUP_INDEX: str(index), names.SUBGROUP_KEY: (key := key_of(at.leader, index))}
        if topology := annotations.get(names.SUBGROUP_EXCLUSIVE):
            pod["spec"]["affinity"] = keep_apart(pod, topology, names.SUBGROUP_KEY, key, local=True)
    mark(pod, labels=labels)

    subdomain = pod["spec"].get("subdomain", "")
    if tpu_containers(pod):
        ranks = [each for each in peers if each or not at.worker or names.LEADER_HAS_TPUS in annotations]
        hosts = [f"{at.leader}-{each}.{subdomain}" if each else f"{at.leader}.{subdomain}" for each in ranks]
        add_tpu_variables(pod, at.leader, hosts, ranks.index(at.worker))
    address = f"{at.leader}.{subdomain}.{namespace}"
    ours: dict[str, str | int] = {"LWS_LEADER_ADDRESS": address, "LWS_GROUP_SIZE": size, "LWS_WORKER_INDEX": at.worker}
    for container in containers(pod):  # First, since a variable can refer only to those before it.
        container["env"] = [*variables(ours), *(each for each in container.get("env", ()) if each["name"] not in ours)]


def _subgroup(worker: int, size: int, each: int | None) -> tuple[int | None, range]:
    """Its index, and the worker indexes in it. If only the workers divide evenly, the first has the leader too."""
    if each is None:
        return None, range(max(size, worker + 1))
    skipped = 1 if size % each else 0
    index = max(worker - skipped, 0) // each
    return index, range(index * each + skipped if index else 0, (index + 1) * each + skipped)
