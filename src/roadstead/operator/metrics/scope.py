"""Which LocalQueues and cohorts there are metrics of."""

from roadstead.api.kueue.configuration import LocalQueueMetrics
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.queueing.catalog import Catalog


def is_shown(queue: LocalQueue | None, settings: LocalQueueMetrics) -> bool:
    selector = settings.local_queue_selector
    return queue is not None and settings.enable and (selector is None or selector.matches(queue.metadata.labels))


def lineage(catalog: Catalog, cohort: str) -> list[str]:
    """The cohort and its ancestors. Empty if they form a cycle."""
    names: dict[str, None] = {}
    while cohort:
        if cohort in names:
            return []
        names[cohort] = None
        stored = catalog.cohorts.get(cohort)
        cohort = stored.spec.parent_name if stored else ""
    return list(names)


def cohort_names(catalog: Catalog) -> set[str]:
    """To be named is enough for a cohort to exist."""
    names = {each.spec.cohort_name for each in catalog.cluster_queues}
    return names.union(*((each.key, each.spec.parent_name) for each in catalog.cohorts)) - {""}
