"""Which pods are a job's, and the rank of each, for every kind."""

import re
from collections.abc import Iterator

from roadstead.api import pytorch
from roadstead.api.apps import TEMPLATE_HASH_LABEL
from roadstead.api.appwrapper.model import WRAPPER_LABEL
from roadstead.api.batch import COMPLETION_INDEX
from roadstead.api.jobset import names as jobset
from roadstead.api.kueue.names import POD_GROUP_INDEX_LABEL, POD_GROUP_NAME, WORKLOAD_ANNOTATION
from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.leaderworkerset import names as lws
from roadstead.api.meta import Object
from roadstead.api.pods import REPORTED_PODS, ReportedPod
from roadstead.api.ray import names as ray
from roadstead.daily.finding import Found
from roadstead.daily.kinds import KINDS
from roadstead.daily.reader import Reader

_NAMING_LABELS = {
    jobset.NAME: ("jobset", "trainjob"),
    lws.NAME: ("leaderworkerset",),
    WRAPPER_LABEL: ("appwrapper",),
}
"""For kinds that do not own their pods directly. What lies between is often not for their users to read."""
_STATEFUL_INDEX = "apps.kubernetes.io/pod-index"


async def pods_of(reader: Reader, job: Found) -> list[ReportedPod]:
    """By rank, and then oldest first."""
    wanted, uids = {str(job)}, {job.stored.metadata.uid}
    wanted |= {
        f"workload/{each.metadata.name}" for each in job.workloads(await reader.if_there(WORKLOADS, job.namespace))
    }
    if job.kind in ("RayJob", "RayService"):
        parts = [each for kind in ("job", "raycluster") for each in await reader.if_there(KINDS[kind], job.namespace)]
        uids |= {each.metadata.uid for each in parts if (owner := each.metadata.controller) and owner.uid in uids}
    born = job.stored.metadata.creation_timestamp if job.resource.kind != WORKLOADS.kind else None

    def belongs(pod: Object) -> bool:
        meta = pod.metadata
        if meta.uid in uids or (meta.controller and meta.controller.uid in uids):
            return True
        of_a_namesake = born and meta.creation_timestamp and meta.creation_timestamp < born
        return not (of_a_namesake or wanted.isdisjoint(_claims(pod)))

    found = filter(belongs, await reader.require(REPORTED_PODS, job.namespace))
    return sorted(found, key=lambda pod: (_naturally(rank_of(pod, job.name)), pod.metadata.creation_timestamp, pod.key))


def _claims(pod: Object) -> Iterator[str]:
    meta, owner = pod.metadata, pod.metadata.controller
    for label, kinds in _NAMING_LABELS.items():
        yield from (f"{kind}/{meta.labels[label]}" for kind in kinds if label in meta.labels)
    for workload in (meta.annotations.get(WORKLOAD_ANNOTATION), (meta.labels | meta.annotations).get(POD_GROUP_NAME)):
        yield f"workload/{workload}"
    if owner and owner.kind == "ReplicaSet":
        yield f"deployment/{owner.name.removesuffix(f'-{meta.labels.get(TEMPLATE_HASH_LABEL)}')}"


def rank_of(pod: Object, job: str) -> str:
    """Such as `0`, `worker-3` or `head`. A pod that has no number goes by what its name adds to its job's."""
    marks = pod.metadata.annotations | pod.metadata.labels
    parts: list[str | None]
    if role := marks.get(jobset.REPLICATED_JOB):
        replica = marks.get(jobset.INDEX) if marks.get(jobset.REPLICAS) != "1" else None
        parts = [role if role != "node" else None, replica, marks.get(COMPLETION_INDEX)]
    elif lws.NAME in marks:
        parts = [marks.get(lws.GROUP_INDEX), marks.get(lws.WORKER_INDEX)]
    elif pytorch.TYPE_LABEL in marks:
        parts = [marks[pytorch.TYPE_LABEL].lower(), marks.get(pytorch.INDEX_LABEL)]
    elif marks.get(ray.NODE_TYPE) == ray.HEAD:
        parts = [ray.HEAD]
    elif group := marks.get(ray.NODE_GROUP):
        parts = [group, marks.get(ray.REPLICA_INDEX) or pod.metadata.name[-5:], marks.get(ray.HOST_INDEX)]
    else:
        parts = [marks.get(COMPLETION_INDEX) or marks.get(_STATEFUL_INDEX) or marks.get(POD_GROUP_INDEX_LABEL)]
    return "-".join(filter(None, parts)) or pod.metadata.name.removeprefix(f"{job}-")


def _naturally(rank: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", rank)]
