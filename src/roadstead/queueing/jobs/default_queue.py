"""Labels the namespaces that have a default LocalQueue, so that the hooks for unlabelled jobs can select just those.

A selector that lists them by name would need no label, but would grow with the cluster, once for each kind, and
make the API server compile all hooks again whenever a team came or went.
"""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.core import NAMESPACES
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, patch
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE, DEFAULT_QUEUE_LABEL, JobPolicy


class DefaultQueueMarker:
    def __init__(self, catalog: Catalog, policy: JobPolicy, writer: Writer) -> None:
        self._catalog = catalog
        self._policy = policy
        self.controller = Controller("default queue", self._reconcile, writer)
        catalog.namespaces.on_change(lambda name, *_: self.controller.add(name))
        catalog.local_queues.on_change(self._queue_changed)

    def _queue_changed(self, key: str, old: LocalQueue | None, new: LocalQueue | None) -> None:
        namespace, _, name = key.partition("/")
        if name == DEFAULT_QUEUE and not (old and new):
            self.controller.add(namespace)

    def _reconcile(self, name: str, _: datetime) -> Iterator[Effect]:
        namespace = self._catalog.namespaces.get(name)
        wanted = "true" if self._policy.default_queue(name) and not self._policy.queues_all else None
        if namespace and namespace.metadata.labels.get(DEFAULT_QUEUE_LABEL) != wanted:
            # Until it lands, jobs pass the hooks by.
            yield patch(
                NAMESPACES, namespace, {"metadata": {"labels": {DEFAULT_QUEUE_LABEL: wanted}}}, Priority.RELEASE
            )
