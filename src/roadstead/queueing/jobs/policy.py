"""Which jobs are queued."""

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import Object
from roadstead.queueing.catalog import Catalog


class JobPolicy:
    def __init__(self, catalog: Catalog, settings: Configuration) -> None:
        self.namespaces = settings.managed_namespaces(settings.namespace)
        self.copied_labels = settings.integrations.label_keys_to_copy
        self._catalog = catalog

    def asks_for_queue(self, job: Object) -> bool:
        """A job that has a Workload stays queued while this holds, even if its namespace is no longer managed."""
        return bool(job.metadata.labels.get(QUEUE_LABEL))

    def queues(self, job: Object) -> bool:
        namespace = self._catalog.namespaces.get(job.metadata.namespace)
        if namespace and namespace.deleting:  # It would refuse a Workload.
            return False
        return self.asks_for_queue(job) and self._catalog.selects(self.namespaces, job.metadata.namespace)
