"""Which jobs are queued."""

from collections.abc import Callable
from typing import Any, NamedTuple

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.names import MULTIKUEUE, QUEUE_LABEL
from roadstead.api.meta import LabelSelector, Object, Requirement, object_key
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.lineage import Ancestry, Lineage
from roadstead.queueing.jobs.terms import queue_of

DEFAULT_QUEUE = "default"
DEFAULT_QUEUE_LABEL = "roadstead.dev/default-queue"
"""On each namespace in which a job without a queue label is given the default one."""


class Scope(NamedTuple):
    """What a hook sees."""

    objects: LabelSelector
    namespaces: LabelSelector


def queued_scope(settings: Configuration) -> Scope:
    """The jobs that ask for a queue."""
    objects = LabelSelector() if settings.manage_jobs_without_queue_name else _by_queue_label("Exists")
    return Scope(objects, settings.managed_namespaces(settings.namespace))


def defaulted_scope(settings: Configuration) -> Scope | None:
    """The jobs outside `queued_scope` that are given the default queue, if there can be any."""
    managed = settings.managed_namespaces(settings.namespace)
    marked = managed.replace(match_labels=managed.match_labels | {DEFAULT_QUEUE_LABEL: "true"})
    return None if settings.manage_jobs_without_queue_name else Scope(_by_queue_label("DoesNotExist"), marked)


class JobPolicy:
    def __init__(self, catalog: Catalog, settings: Configuration) -> None:
        self.namespaces = settings.managed_namespaces(settings.namespace)
        self.queues_all = settings.manage_jobs_without_queue_name
        self.queued_scope = queued_scope(settings)
        self.defaulted_scope = defaulted_scope(settings)
        self.copied_labels = settings.integrations.label_keys_to_copy
        self.lineage = Lineage(catalog, self.asks_for_queue, settings.integrations.external_frameworks)
        self.exemptions: dict[type[Object], Callable[[Any], bool]] = {}
        """By the model of a kind, what tells those of its jobs that are never queued."""
        self._catalog = catalog

    def asks_for_queue(self, job: Object) -> bool:
        """A job that has a Workload stays queued while this holds, even if its namespace is no longer managed."""
        return (self.queues_all or bool(queue_of(job))) and not self._exempt(job)

    def _exempt(self, job: Object) -> bool:
        return (exempt := self.exemptions.get(type(job))) is not None and exempt(job)

    def concerns(self, job: Object) -> bool:
        """False for a job that is to be left alone, whatever becomes of other objects."""
        return self.asks_for_queue(job) or self.lineage.has_parent(job)

    def manages(self, name: str) -> bool:
        namespace = self._catalog.namespaces.get(name)
        if namespace and namespace.deleting:  # It would refuse a Workload.
            return False
        return self._catalog.selects(self.namespaces, name)

    def stands_alone(self, job: Object) -> bool:
        """Whether it needs a Workload of its own, given that its namespace is managed."""
        return self.asks_for_queue(job) and self.lineage.ancestry(job) == Ancestry()

    def may_run_unadmitted(self, job: Object) -> bool:
        """Whether it may run without a Workload of its own, given that its namespace is managed."""
        ancestry = self.lineage.ancestry(job)
        return ancestry.leaving or (
            self.lineage.admitted(ancestry.top) if ancestry.top else not self.asks_for_queue(job)
        )

    def default_queue(self, namespace: str) -> LocalQueue | None:
        queue = self._catalog.local_queues.get(object_key(namespace, DEFAULT_QUEUE))
        return queue if queue and self.manages(namespace) else None

    def sends_abroad(self, job: Object) -> bool:
        """Whether its queue has MultiKueue's check."""
        catalog = self._catalog
        local = catalog.local_queues.get(object_key(job.metadata.namespace, queue_of(job)))
        queue = catalog.cluster_queues.get(local.spec.cluster_queue) if local else None
        checks = (catalog.checks.get(rule.name) for rule in queue.spec.check_rules) if queue else ()
        return any(each and each.controller_name == MULTIKUEUE for each in checks)

    def default_for(self, job: Object) -> LocalQueue | None:
        """The queue that a new job is to be labelled with. A child is its parent's concern, queued or not."""
        decided = queue_of(job) or self.lineage.has_parent(job) or self._exempt(job)
        return None if decided else self.default_queue(job.metadata.namespace)


def _by_queue_label(operator: str) -> LabelSelector:
    return LabelSelector(match_expressions=(Requirement(key=QUEUE_LABEL, operator=operator),))
