"""Exclusive placement: each Job has a topology domain to itself.

Only a Job's first pod gets the affinity terms, which are costly to schedule. The others are born behind a gate, and
are let through with a node selector once the first has a node.
"""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.batch import COMPLETION_INDEX
from roadstead.api.embedded import plain
from roadstead.api.jobset import names
from roadstead.api.jobset.model import JOBSETS
from roadstead.api.meta import LabelSelector, Object, Requirement
from roadstead.api.model import Json
from roadstead.api.nodes import NODE_LABELS
from roadstead.api.pods import PODS, Pod
from roadstead.kinds.served import Yard
from roadstead.kinds.templates import keep_apart
from roadstead.kube.admission import Hook, Review, Verdict
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, delete, event, patch

GATE = "roadstead.dev/exclusive-topology"
"""Also the label of all pods that are placed in this way, and the annotation that names a follower's domain."""
VIOLATION = "ExclusivePlacementViolation"

_PLACED = PODS.where(labels=GATE)


def _review(review: Review[Pod]) -> Verdict:
    meta, pod = review.new.metadata, plain(review.request.object)
    changes: Json = {"metadata": {"labels": {GATE: "true"}}}
    if _leads(review.new):
        priority = meta.labels.get(names.PRIORITY_LABEL)
        peers = {"operator": "In", "values": [priority]} if priority else {"operator": "DoesNotExist"}
        topology, key = meta.annotations[names.EXCLUSIVE_ANNOTATION], meta.labels[names.JOB_KEY]
        affinity = keep_apart(pod, topology, names.JOB_KEY, key, [{"key": names.PRIORITY_LABEL} | peers])
        changes["spec"] = {"affinity": affinity}
    elif not _gated(review.new):
        changes["spec"] = {"schedulingGates": [*pod["spec"].get("schedulingGates", ()), {"name": GATE}]}
    return Verdict(changes=changes)


_ASKED = "object.metadata.?annotations[?'{}'].hasValue()"
HOOK = Hook(
    "exclusive-pod",
    PODS,
    _review,
    ("CREATE",),
    mutating=True,
    objects=LabelSelector(match_expressions=(Requirement(key=names.JOB_KEY, operator="Exists"),)),
    condition=f"{_ASKED.format(names.EXCLUSIVE_ANNOTATION)} && !{_ASKED.format(names.BY_SELECTOR_ANNOTATION)}",
)


class Followers:
    """Its keys are the UIDs of Jobs."""

    def __init__(self, yard: Yard) -> None:
        cache = yard.cache
        self._pods = cache.informer(_PLACED)
        self._nodes = cache.informer(NODE_LABELS)
        self._of_job = self._pods.index(_job_uids)
        self.controller = Controller("exclusive placement", self._reconcile, yard.writer)
        jobsets = cache.informer(JOBSETS)
        cache.run_while(self._pods, lambda: not jobsets.empty, jobsets)
        cache.run_for(self._nodes, lambda: not self._pods.empty, self._pods)
        self._pods.on_change(lambda _, old, new: self._add([new or old]))
        self._nodes.on_change(self._node_changed)
        self._nodes.on_live.append(lambda: self._add(list(self._pods)))
        self._on_node = self._pods.index(lambda pod: [pod.spec.node_name] if _leads(pod) else [])

    def _node_changed(self, name: str, old: Object | None, new: Object | None) -> None:
        if new and not (old and old.metadata.labels == new.metadata.labels):
            self._add(list(self._on_node[name]))

    def _add(self, pods: list[Pod | None]) -> None:
        for pod in filter(None, pods):
            for uid in _job_uids(pod):
                self.controller.add(uid)

    def _reconcile(self, uid: str, now: datetime) -> Iterator[Effect]:
        pods = [each for each in self._of_job[uid] if not each.deleting and each.status.phase != "Failed"]
        leader = next((each for each in pods if _leads(each) and each.spec.node_name), None)
        if not (leader and (node := self._nodes.get(leader.spec.node_name))):
            return
        topology = leader.metadata.annotations.get(names.EXCLUSIVE_ANNOTATION, "")
        domain = node.metadata.labels.get(topology)
        for pod in (each for each in pods if not (_leads(each) or each.finished)):
            if domain is None:
                message = f"The first pod of its Job is on node {node.key}, which has no label {topology}"
                yield event(PODS, pod, VIOLATION, message, warning=True)
            elif _gated(pod):
                yield from _follow(pod, topology, domain)
            elif pod.metadata.annotations.get(GATE, domain) != domain:
                yield _evict(pod, f"The first pod of its Job has moved to {topology}={domain}", now)


def _follow(pod: Pod, topology: str, domain: str) -> Iterator[Effect]:
    if (selected := pod.spec.node_selector.get(topology, domain)) != domain:
        message = f"It selects {topology}={selected}, but the first pod of its Job is in {domain}"
        yield event(PODS, pod, VIOLATION, message, warning=True)
        return
    gates = [each for each in pod.spec.scheduling_gates if each.name != GATE]
    spec = {"schedulingGates": gates or None, "nodeSelector": {topology: domain}}
    yield patch(_PLACED, pod, {"metadata": {"annotations": {GATE: domain}}, "spec": spec}, Priority.JOB)


def _evict(pod: Pod, message: str, now: datetime) -> Effect:
    """The condition comes first, so that a pod failure policy can tell this from a failure."""
    if pod.holds("DisruptionTarget"):
        return delete(_PLACED, pod, Priority.EVICTION, events=[event(PODS, pod, VIOLATION, message, warning=True)])
    condition = {"type": "DisruptionTarget", "status": "True", "reason": VIOLATION, "message": message}
    changes = {"status": {"conditions": [condition | {"lastTransitionTime": now.replace(microsecond=0)}]}}
    return patch(_PLACED, pod, changes, Priority.EVICTION, subresource="status", type="strategic-merge-patch+json")


def _job_uids(pod: Pod) -> list[str]:
    return [owner.uid] if (owner := pod.metadata.controller) else []


def _leads(pod: Pod) -> bool:
    """In a Job that is not Indexed, all do."""
    return pod.metadata.annotations.get(COMPLETION_INDEX, "0") == "0"


def _gated(pod: Pod) -> bool:
    return any(each.name == GATE for each in pod.spec.scheduling_gates)
