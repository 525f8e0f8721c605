"""What a Workload should ask for on behalf of its pods, and how a stored one falls short of that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from roadstead.api.kueue.names import (
    ADMISSION_GATE,
    GROUP_WORKLOAD_ANNOTATION,
    OWNER_KIND_ANNOTATION,
    OWNER_NAME_ANNOTATION,
    POD_GROUP_INDEX_LABEL,
    POD_GROUP_SIZE_ANNOTATION,
    TOPOLOGY_GATE,
)
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import MAX_POD_SETS, PodSet, Workload
from roadstead.api.meta import Object, OwnerReference, Resource
from roadstead.api.model import Json, combined, encode
from roadstead.queueing.jobs.blueprint import new_workload
from roadstead.queueing.jobs.terms import check_terms, queue_of, time_limit
from roadstead.queueing.jobs.topology import asked, topology_request, with_topology
from roadstead.queueing.pods.parents import Order
from roadstead.queueing.pods.pod import QUEUED_PODS, QueuedPod
from roadstead.queueing.pods.shapes import beyond, reshaped
from roadstead.queueing.priorities import Rank

_RANKS = TopologyRequest(pod_index_label=POD_GROUP_INDEX_LABEL)


class Incomplete(ValueError):
    pass


@dataclass(frozen=True)
class Claim:
    resource: Resource[Object]
    job: Object
    """The one whose labels and annotations state the terms: the parent, or else the oldest pod."""
    pod_sets: tuple[PodSet, ...]
    pods: Sequence[QueuedPod] = ()
    """Those that it was drawn from, if any."""

    def manifest(self, name: str, rank: Rank, copied_labels: Sequence[str]) -> Json:
        resource, job = self.resource, self.job
        manifest = new_workload(resource, job, self.pod_sets, rank, copied_labels)
        if self.pods and not self.pods[0].group:
            return manifest
        metadata: Json = {"name": name, "annotations": {GROUP_WORKLOAD_ANNOTATION: "true"}}
        if self.pods:
            metadata["ownerReferences"] = list(map(shared_ownership, self.pods))
            metadata["labels"] = {key: value for key in copied_labels for value in _label_values(self.pods, key)}
        else:
            kind = f"{resource.api_version}, Kind={resource.kind}"
            metadata["annotations"] |= {OWNER_KIND_ANNOTATION: kind, OWNER_NAME_ANNOTATION: job.metadata.name}
        return combined(manifest, {"metadata": metadata})

    def misfit(self, workload: Workload) -> str | None:
        """Why the Workload's quota would not be right, the number of pods aside."""
        stored = workload.spec.pod_sets
        if queue_of(self.job) != workload.spec.queue_name:
            return "its queue has changed"
        if time_limit(self.job) != workload.spec.maximum_execution_time_seconds:
            return "its maximum execution time has changed"
        if [each.name for each in self.pod_sets] != [each.name for each in stored]:
            return "its pods have other roles"
        for wanted, present in zip(self.pod_sets, stored, strict=True):
            if field := next(reshaped(wanted.template, present.template), None):
                return f"the {field} of its pods has changed"
        return None

    def outgrows(self, workload: Workload) -> bool:
        counts = {each.name: each.count for each in workload.spec.pod_sets}
        return any(each.count > counts.get(each.name, 0) for each in self.pod_sets)

    def moves(self, workload: Workload) -> bool:
        """Whether it asks for another topology, or has been given domains for another number of pods."""
        given = workload.quota.pod_set_assignments if workload.quota else ()
        placed = any(each.topology_assignment for each in given)
        pairs = zip(self.pod_sets, workload.spec.pod_sets, strict=True)
        return any(asked(new) != asked(old) or (placed and new.count != old.count) for new, old in pairs)


def ordered(order: Order) -> Claim:
    """Raises `ValueError`, with the cause."""
    _check_terms(order.parent)
    return Claim(order.kind.resource, order.parent, with_topology(order.pod_sets))


def composed(gated: Sequence[QueuedPod], copied_labels: Sequence[str]) -> Claim:
    """From the oldest of these, which come first, as many as make up a group. Raises `ValueError`, with the cause."""
    lead = gated[0]
    _check_terms(lead)
    if not lead.group:
        return Claim(QUEUED_PODS, lead, (_pod_set("main", 1, lead),), [lead])
    if (size := lead.group_size) is None:
        raise ValueError(f"its annotation {POD_GROUP_SIZE_ANNOTATION} is not a number of pods")
    pods = gated[:size]
    _check_agreement(pods, copied_labels)
    if lead.fast:
        return Claim(QUEUED_PODS, lead, (_pod_set(lead.role, size, lead),), pods)
    if len(pods) < size:
        raise Incomplete(f"its group {lead.group} has fewer than its {size} pods")
    roles: dict[str, list[QueuedPod]] = {}
    for pod in pods:
        roles.setdefault(pod.role, []).append(pod)
    if len(roles) > MAX_POD_SETS:
        raise ValueError(f"its group {lead.group} has {len(roles)} sorts of pod, and the most is {MAX_POD_SETS}")
    pod_sets = tuple(_pod_set(role, len(alike), _largest(alike)) for role, alike in sorted(roles.items()))
    return Claim(QUEUED_PODS, lead, pod_sets, pods)


def shared_ownership(pod: QueuedPod) -> OwnerReference:
    return QUEUED_PODS.owner_reference(pod).replace(controller=False, block_owner_deletion=False)


def _pod_set(name: str, count: int, pod: QueuedPod) -> PodSet:
    spec = pod.spec_json()
    gates = [each for each in spec.pop("schedulingGates", ()) if each["name"] not in (ADMISSION_GATE, TOPOLOGY_GATE)]
    template = msgspec.Raw(encode({"spec": spec | ({"schedulingGates": gates} if gates else {})}))
    request = topology_request(pod.metadata.annotations, _RANKS if pod.group else None)
    return PodSet(name=name, count=count, template=template, topology_request=request)


def _largest(pods: Sequence[QueuedPod]) -> QueuedPod:
    """Users can name a role themselves, and so give it to pods that are not alike."""
    largest = pods[0]
    for pod in pods:
        largest = pod if beyond(pod.requests, largest.requests) else largest
    for pod in pods:
        if resource := beyond(pod.requests, largest.requests):
            raise ValueError(
                f"the pods {pod.metadata.name} and {largest.metadata.name} have the role {pod.role},"
                f" but the one requests more {resource} and the other more of something else"
            )
    return largest


def _check_terms(job: Object) -> None:
    if error := next(check_terms(job), None):
        raise ValueError(error)


def _check_agreement(pods: Sequence[QueuedPod], copied_labels: Iterable[str]) -> None:
    lead = pods[0]
    for pod in pods:
        for what, read in (("queues", queue_of), ("group sizes", lambda each: each.group_size)):
            if read(pod) != read(lead):
                names = f"{lead.metadata.name} and {pod.metadata.name}"
                raise ValueError(f"the pods {names} name different {what}, {read(lead)} and {read(pod)}")
    for key in copied_labels:
        if len(_label_values(pods, key)) > 1:
            raise ValueError(f"the pods of its group differ in the label {key}, which is copied to their Workload")


def _label_values(pods: Iterable[QueuedPod], key: str) -> set[str]:
    return {each.metadata.labels[key] for each in pods if key in each.metadata.labels}
