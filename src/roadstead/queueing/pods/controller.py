"""Runs the life cycle for all queued pods. Its keys are those of their Workloads, whether or not these exist."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from roadstead.api.kueue.names import GROUP_WORKLOAD_ANNOTATION, JOB_UID_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object, object_key
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Write, delete
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog, relabelled
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.pods.arrival import arrive, part
from roadstead.queueing.pods.lifecycle import Lifecycle
from roadstead.queueing.pods.parents import Parents
from roadstead.queueing.pods.pod import QUEUED_PODS, QueuedPod, oldest_first
from roadstead.queueing.pods.roster import is_pod
from roadstead.queueing.pods.visit import Visit, let_go


class PodController:
    def __init__(self, catalog: Catalog, policy: JobPolicy, parents: Parents, writer: Writer) -> None:
        self._catalog = catalog
        self._policy = policy
        self._parents = parents
        self._writer = writer
        self._pods = catalog.cache.informer(QUEUED_PODS)
        self._naming = self._pods.index(lambda each: [_workload_key(each)])
        self._pods_in = self._pods.index(lambda each: [each.metadata.namespace])
        self._refusals: dict[str, tuple[Write, str]] = {}
        self.controller = Controller("Pod", catalog.cache.versions.translating(self._reconcile), writer, self._refused)

        self._pods.on_change(lambda _, *versions: self._add(_workload_key(each) for each in versions if each))
        parents.on_change(self.controller.add)
        catalog.workloads.on_change(self._workload_changed)
        catalog.namespaces.on_change(self._namespace_changed)
        for classes in (catalog.workload_priorities, catalog.pod_priorities):
            classes.on_change(lambda *_: self._add_all())
        catalog.workloads.on_live.append(self._add_all)
        parents.on_listed(self._add_all)

    def _add(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.controller.add(key)

    def _add_all(self) -> None:
        self._add(map(_workload_key, self._pods))
        self._add(self._parents.workload_keys())
        self._add(each.key for each in self._catalog.workloads if _made_for_pods(each))

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        if key in self._naming or any(each and _made_for_pods(each) for each in (old, new)):
            self.controller.add(key)

    def _namespace_changed(self, name: str, old: Object | None, new: Object | None) -> None:
        if relabelled(old, new) or (new and new.deleting):
            self._add(map(_workload_key, self._pods_in[name]))
            self._add(self._parents.workload_keys(name))

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        self._refusals[key] = write, error.message

    def _in_doubt(self, pod: QueuedPod) -> bool:
        return self._writer.may_land((QUEUED_PODS.group, QUEUED_PODS.plural, pod.key), pod.metadata.resource_version)

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        refusal, pods = self._refusals.pop(key, None), oldest_first(self._naming[key])
        if not self._catalog.workloads.live:  # Their CRD is gone, which must not keep pods from being deleted.
            yield from let_go(each for each in pods if each.deleting)
            return
        namespace, _, name = key.partition("/")
        workload = self._catalog.workloads.get(key)
        order = self._parents.order(key, pods, workload)
        owners = workload.metadata.owner_references if workload else ()
        known = bool(owners) and all(is_pod(each) or self._parents.knows(each) for each in owners)
        visit = Visit(self._catalog, self._policy, namespace, name, now, order, known, self._in_doubt, bool(refusal))
        if refusal:
            write, message = refusal
            message = f"The API server refused a write to {write.resource.kind} {write.key}: {message}"
            yield from visit.tell(pods, "WriteRefused", message)

        members, others = part(pods, workload)
        yield from arrive(visit, others, workload, in_use=bool(members))
        if workload is None:
            return
        yield from self._parents.repointing(workload)
        ours = _made_for_pods(workload)
        if ours and not members and self._left_for_a_group(workload):
            yield delete(WORKLOADS, workload, Priority.RELEASE)
        elif members or order or (ours and (known or workload.deleting)):
            yield from Lifecycle(visit, workload, members).steps()

    def _left_for_a_group(self, workload: Workload) -> bool:
        """Its pod lives on, so the garbage collector would leave it."""
        owner = workload.metadata.controller
        pod = self._pods.get(object_key(workload.metadata.namespace, owner.name)) if owner else None
        return bool(pod and owner and pod.metadata.uid == owner.uid and not workload.deleting)


def _workload_key(pod: QueuedPod) -> str:
    return object_key(pod.metadata.namespace, pod.workload_name)


def _made_for_pods(workload: Workload) -> bool:
    meta = workload.metadata
    alone = meta.controller is not None and is_pod(meta.controller) and JOB_UID_LABEL in meta.labels
    return alone or GROUP_WORKLOAD_ANNOTATION in meta.annotations
