"""One look at the pods that name one Workload: what is known, and the writes that any stage of their life may need."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from roadstead.api.kueue.names import ADMISSION_GATE, MANAGED, TOPOLOGY_GATE
from roadstead.api.meta import Object, Resource
from roadstead.kube.client import PatchType
from roadstead.kube.effects import Event, Priority, Write, delete, event, patch, set_finalizer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.jobs.templates import Additions, through_gates
from roadstead.queueing.pods.parents import Order
from roadstead.queueing.pods.pod import QUEUED_PODS, TERMINATION_TARGET, QueuedPod


@dataclass(frozen=True)
class Visit:
    catalog: Catalog
    policy: JobPolicy
    namespace: str
    name: str
    """The Workload's, which may not exist."""
    now: datetime
    order: Order | None
    accounted_for: bool
    """Whether the Workload has owners, all of kinds that we watch. Only then can we tell that nobody wants it."""
    in_doubt: Callable[[QueuedPod], bool]
    """Whether a write that was sent for this version of the pod may yet turn out to have landed."""
    refused: bool
    """The API server would not take one of the last visit's writes, so nothing urgent should wait for another."""

    @property
    def doomed(self) -> bool:
        """Whether the namespace is being deleted. Its pods go first, and all else only after them."""
        namespace = self.catalog.namespaces.get(self.namespace)
        return namespace is not None and namespace.deleting

    def subject(self, pods: Iterable[QueuedPod]) -> tuple[Resource[Object], Object] | None:
        """Who speaks for the pods, and is told what concerns them all."""
        if self.order:
            return self.order.kind.resource, self.order.parent
        return next(((QUEUED_PODS, each) for each in pods if each.live), None)

    def tell(self, pods: Iterable[QueuedPod], reason: str, message: str, *, warning: bool = True) -> list[Event]:
        subject = self.subject(pods)
        return [event(*subject, reason, message, warning=warning)] if subject else []

    def stop(self, pods: Iterable[QueuedPod], reason: str, message: str) -> Iterator[Write]:
        """A pod cannot be gated again. It is marked, so that its maker can tell why, and then deleted."""
        since = self.now.replace(microsecond=0)
        mark = {"type": TERMINATION_TARGET, "status": "True", "reason": reason, "message": message}
        status = {"status": {"conditions": [mark | {"lastTransitionTime": since}]}}
        for pod in pods:
            if pod.says(TERMINATION_TARGET) or self.refused:
                yield delete(QUEUED_PODS, pod, Priority.JOB, events=[event(QUEUED_PODS, pod, "Stopped", message)])
            else:
                merging: PatchType = "strategic-merge-patch+json"
                yield patch(QUEUED_PODS, pod, status, Priority.JOB, subresource="status", type=merging)


def ungate(pod: QueuedPod, additions: Additions, message: str) -> Write:
    """Raises `Conflict`. A pod that has been given a domain keeps the topology gate, until it is pinned there."""
    changes = through_gates(pod.metadata, pod.spec, {ADMISSION_GATE, TOPOLOGY_GATE} - {*additions.gates}, additions)
    return patch(QUEUED_PODS, pod, changes, Priority.JOB, events=[event(QUEUED_PODS, pod, "Started", message)])


def dismiss(pods: Iterable[QueuedPod]) -> Iterator[Write]:
    for pod in pods:
        told = event(QUEUED_PODS, pod, "ExcessPodDeleted", f"Its group {pod.group} already has all such pods")
        yield delete(QUEUED_PODS, pod, Priority.JOB, events=[told])


def let_go(pods: Iterable[QueuedPod]) -> Iterator[Write]:
    for pod in pods:
        yield from set_finalizer(QUEUED_PODS, pod, MANAGED, False)
