"""Counts and times what happens. Only a queue that exists has series, so memory follows the live ones."""

from collections import OrderedDict
from collections.abc import Sequence
from datetime import UTC, datetime

from roadstead.api.core import PodSpec
from roadstead.api.kueue.configuration import LocalQueueMetrics
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.names import ADMISSION_GATE, ELASTIC_GATE, POD_GROUP_NAME, TOPOLOGY_GATE, WORKLOAD_ANNOTATION
from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import Object, object_key
from roadstead.api.pods import Pod
from roadstead.kube.cache import Cache
from roadstead.operator.metrics.scope import cohort_names, is_shown, lineage
from roadstead.operator.metrics.series import OPERATOR, Series, Subject
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog, respecified
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.jobs.slices import REPLACED
from roadstead.queueing.milestones import Milestone, Milestones
from roadstead.queueing.pods.pod import QueuedPod
from roadstead.scheduling.decisions import Admit, Decision

REMEMBERED_GATES = 10_000
_PODS = Pod, QueuedPod


class Recorder:
    """Make it after all that watches pods."""

    def __init__(
        self,
        cache: Cache,
        catalog: Catalog,
        admitter: Admitter,
        milestones: Milestones,
        settings: LocalQueueMetrics,
    ) -> None:
        self.series = Series()
        self._cache = cache
        self._catalog = catalog
        self._settings = settings
        self._cohorts: set[str] = set()  # those that have series
        self._opened: OrderedDict[tuple[str, str], None] = OrderedDict()  # One pod can be in several informers.
        admitter.on_attempt.append(self._attempted)
        milestones.listeners.append(self._passed)
        catalog.cluster_queues.on_change(self._cluster_queue_changed)
        catalog.cohorts.on_change(self._hierarchy_changed)
        catalog.local_queues.on_change(self._local_queue_changed)
        for pods in cache.of_kind("", "Pod"):
            pods.on_change(self._pod_changed)

    def _cluster_queue_changed(self, name: str, old: Object | None, new: Object | None) -> None:
        if new is None:
            self.series.drop(Subject("cluster_queue", name))
        self._hierarchy_changed(name, old, new)

    def _hierarchy_changed(self, _: str, old: Object | None, new: Object | None) -> None:
        if self._cohorts and old and respecified(old, new):
            for name in self._cohorts - cohort_names(self._catalog):
                self._cohorts.remove(name)
                self.series.drop(Subject("cohort", name))

    def _local_queue_changed(self, key: str, _: LocalQueue | None, new: LocalQueue | None) -> None:
        if not is_shown(new, self._settings):
            self.series.drop(Subject("local_queue", key))

    def _attempted(self, decisions: Sequence[Decision], seconds: float) -> None:
        result = "success" if any(isinstance(each, Admit) for each in decisions) else "inadmissible"
        self.series.add(OPERATOR, "admission_attempts_total", result=result)
        self.series.add(OPERATOR, "admission_attempt_duration_seconds", seconds, result=result)

    def _in_cluster_queue(self, queue: str, name: str, value: float = 1, /, **labels: str) -> None:
        if self._catalog.cluster_queues.get(queue):
            self.series.add(Subject("cluster_queue", queue), name, value, **labels)

    def _in_both(self, milestone: Milestone, name: str, value: float = 1, /, **labels: str) -> None:
        key, labels["priority_class"] = milestone.workload.local_queue_key, _priority_class(milestone.workload)
        self._in_cluster_queue(milestone.cluster_queue, name, value, **labels)
        if is_shown(self._catalog.local_queues.get(key), self._settings):
            self.series.add(Subject("local_queue", key), name, value, **labels)

    def _passed(self, milestone: Milestone) -> None:
        workload, queue = milestone.workload, milestone.cluster_queue
        match milestone.step:
            case "created":
                self._created(workload)
            case "reserved":
                self._in_both(milestone, "quota_reserved_workloads_total")
                self._in_both(milestone, "quota_reserved_wait_time_seconds", milestone.waited)
            case "admitted":
                self._admitted(milestone)
            case "ready":
                starting = milestone.since(workload.condition("Admitted"))
                self._in_both(milestone, "ready_wait_time_seconds", milestone.waited)
                self._in_both(milestone, "admitted_until_ready_wait_time_seconds", starting)
            case "evicted":
                self._evicted(milestone)
            case "released":
                stopping = milestone.since(workload.condition("Evicted"))
                self._in_cluster_queue(queue, "workload_eviction_latency_seconds", stopping, reason=milestone.reason)
            case "finished":
                self._in_both(milestone, "finished_workloads_total")
                if milestone.reason == REPLACED:
                    self._in_cluster_queue(queue, "replaced_workload_slices_total")

    def offered(self, worker: str, copy: Workload) -> None:
        if (workload := self._catalog.workloads.get(copy.key)) and (quota := workload.quota):
            self._in_cluster_queue(quota.cluster_queue, "multikueue_workloads_dispatched_total", cluster=worker)

    def _created(self, workload: Workload) -> None:
        """A job that has been edited may have got its Workload through that edit, so it says nothing of latency."""
        meta = workload.metadata
        if owner := next(iter(meta.owner_references), None):
            key = object_key(meta.namespace, owner.name)
            job = next(filter(None, (jobs.get(key) for jobs in self._cache.of_kind(*group_kind(owner)))), None)
            born = job.metadata.creation_timestamp if job and job.metadata.generation == 1 else None
            if born and meta.creation_timestamp:
                latency = max(0, (meta.creation_timestamp - born).total_seconds())
                self.series.add(OPERATOR, "workload_creation_latency_seconds", latency, job_kind=owner.kind)

    def _admitted(self, milestone: Milestone) -> None:
        workload = milestone.workload
        self._in_both(milestone, "admitted_workloads_total")
        self._in_both(milestone, "admission_wait_time_seconds", milestone.waited)
        if worker := workload.status.cluster_name:
            self._in_cluster_queue(milestone.cluster_queue, "multikueue_workloads_admitted_total", cluster=worker)
        if workload.status.admission_checks:
            checking = milestone.since(workload.condition("QuotaReserved"))
            self._in_both(milestone, "admission_checks_wait_time_seconds", checking)
        queue = self._catalog.cluster_queues.get(milestone.cluster_queue)
        for name in lineage(self._catalog, queue.spec.cohort_name) if queue else ():
            self._cohorts.add(name)
            subject, priority_class = Subject("cohort", name), _priority_class(workload)
            self.series.add(subject, "cohort_subtree_admitted_workloads_total", priority_class=priority_class)

    def _evicted(self, milestone: Milestone) -> None:
        workload, queue = milestone.workload, milestone.cluster_queue
        why = {"reason": milestone.reason, "underlying_cause": milestone.cause}
        self._in_both(milestone, "evicted_workloads_total", **why)
        if milestone.first:
            priority_class = _priority_class(workload)
            self._in_cluster_queue(queue, "evicted_workloads_once_total", **why, priority_class=priority_class)
        if ready := workload.holds("PodsReady"):
            self._in_cluster_queue(queue, "pods_ready_to_evicted_time_seconds", milestone.since(ready), **why)
        if preemption := milestone.preemption:
            self._in_cluster_queue(preemption.preemptor.queue, "preempted_workloads_total", reason=preemption.ground)

    def _pod_changed(self, _: str, old: Object | None, new: Object | None) -> None:
        if not (isinstance(old, _PODS) and isinstance(new, _PODS) and (gates := _opened(old.spec, new.spec))):
            return
        name = new.metadata.annotations.get(WORKLOAD_ANNOTATION, "")
        workload = self._catalog.workloads.get(object_key(new.metadata.namespace, name))
        if not (workload and (quota := workload.quota) and (admitted := workload.holds("Admitted"))):
            return
        seconds = max(0, (datetime.now(UTC) - admitted.last_transition_time).total_seconds())
        grouped = str(POD_GROUP_NAME in new.metadata.labels or POD_GROUP_NAME in new.metadata.annotations).lower()
        for gate in gates:
            if (opened := (new.metadata.uid, gate)) not in self._opened:
                self._opened[opened] = None
                if len(self._opened) > REMEMBERED_GATES:
                    self._opened.popitem(last=False)
                self._in_cluster_queue(
                    quota.cluster_queue,
                    "pod_scheduling_gate_removal_seconds",
                    seconds,
                    name=gate,
                    is_group=grouped,
                )


def _opened(old: PodSpec, new: PodSpec) -> set[str]:
    """A topology gate that goes along with the admission gate was never waited at."""
    gone = {each.name for each in old.scheduling_gates} - {each.name for each in new.scheduling_gates}
    return gone & {ELASTIC_GATE, ADMISSION_GATE if ADMISSION_GATE in gone else TOPOLOGY_GATE}


def _priority_class(workload: Workload) -> str:
    return workload.spec.priority_class_ref.name if workload.spec.priority_class_ref else ""
