"""Everything that queueing watches, and the ways of finding one thing from another."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.core import LIMIT_RANGES, NAMESPACES, PRIORITY_CLASSES, RUNTIME_CLASSES, LimitRangeItem
from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES, ClusterQueue
from roadstead.api.kueue.cohort import COHORTS
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES
from roadstead.api.kueue.topology import TOPOLOGIES
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import LabelSelector, Object
from roadstead.api.own.terms import job_name
from roadstead.kube.cache import Cache


class Catalog:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.namespaces = cache.informer(NAMESPACES)
        self.limit_ranges = cache.informer(LIMIT_RANGES)
        self.runtime_classes = cache.informer(RUNTIME_CLASSES)
        self.pod_priorities = cache.informer(PRIORITY_CLASSES)
        self.workload_priorities = cache.informer(WORKLOAD_PRIORITY_CLASSES)
        self.flavors = cache.informer(RESOURCE_FLAVORS)
        self.topologies = cache.informer(TOPOLOGIES)
        self.checks = cache.informer(ADMISSION_CHECKS)
        self.cohorts = cache.informer(COHORTS)
        self.cluster_queues = cache.informer(CLUSTER_QUEUES)
        self.local_queues = cache.informer(LOCAL_QUEUES)
        self.workloads = cache.informer(WORKLOADS)

        self._limit_ranges_in = self.limit_ranges.index(lambda each: [each.metadata.namespace])
        self.local_queues_in = self.local_queues.index(lambda each: [each.metadata.namespace])
        self.local_queues_of = self.local_queues.index(lambda each: [each.spec.cluster_queue])
        self.cluster_queues_with = self.cluster_queues.index(lambda each: each.spec.flavor_names)
        self.flavors_with = self.flavors.index(lambda each: [each.spec.topology_name])
        self.submitted_to = self.workloads.index(lambda each: [] if each.finished else [each.local_queue_key])
        """Unfinished Workloads, by the key of their LocalQueue."""
        self.reserving_in = self.workloads.index(lambda each: [quota.cluster_queue] if (quota := each.quota) else [])
        self._of_job = self.workloads.index(lambda each: [(each.metadata.namespace, job_name(each))])

    def current(self, namespace: str, job: str) -> Workload | None:
        """Of a job's Workloads, the first that waits, else one that runs, else the last to have finished."""
        found = self._of_job[namespace, job]
        if unfinished := [each for each in found if not each.finished]:
            return min(unfinished, key=lambda each: (each.admission is not None, each.key))
        return max(found, key=_finished_at, default=None)

    def waiting_in(self, cluster_queue: str) -> Iterator[Workload]:
        for local_queue in self.local_queues_of[cluster_queue]:
            yield from (each for each in self.submitted_to[local_queue.key] if not each.admission)

    def limits_in(self, namespace: str) -> list[LimitRangeItem]:
        """In the order of their LimitRanges' names, since the first default wins."""
        ranges = sorted(self._limit_ranges_in[namespace], key=lambda each: each.key)
        return [item for each in ranges for item in each.spec.limits]

    def selects(self, selector: LabelSelector | None, namespace: str) -> bool:
        """A namespace that has not been seen yet is selected only by the selector that selects all."""
        if known := self.namespaces.get(namespace):
            return selector is not None and selector.matches(known.metadata.labels)
        return selector == LabelSelector()


def respecified(old: Object | None, new: Object | None) -> bool:
    """Whether a custom object came, went, began to go, or had its spec changed."""
    return not (old and new and (old.metadata.generation, old.deleting) == (new.metadata.generation, new.deleting))


def repoliced(old: ClusterQueue | None, new: ClusterQueue | None) -> bool:
    return bool(old and new and old.metadata.annotations != new.metadata.annotations)


def _finished_at(workload: Workload) -> list[datetime]:
    finished = workload.holds("Finished")
    return [each for each in (finished and finished.last_transition_time, workload.metadata.creation_timestamp) if each]


def relabelled(old: Object | None, new: Object | None) -> bool:
    return not (old and new and old.metadata.labels == new.metadata.labels)
