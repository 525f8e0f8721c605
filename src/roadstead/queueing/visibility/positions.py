"""The places of the Workloads that wait, in the order in which the scheduler would try them now."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from roadstead.api.kueue.visibility import PendingWorkload
from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import ObjectMeta
from roadstead.queueing.catalog import Catalog
from roadstead.scheduling.demand import Request
from roadstead.scheduling.scheduler import Scheduler


class _Place(NamedTuple):
    request: Request
    in_cluster_queue: int
    in_local_queue: int


class Positions:
    """Each method returns None if there is no such queue."""

    def __init__(self, catalog: Catalog, scheduler: Scheduler) -> None:
        self._catalog = catalog
        self._scheduler = scheduler

    def in_cluster_queue(self, name: str, offset: int, limit: int) -> list[PendingWorkload] | None:
        return self._page(self._places(name), offset, limit) if self._catalog.cluster_queues.get(name) else None

    def in_local_queue(self, key: str, offset: int, limit: int) -> list[PendingWorkload] | None:
        if (queue := self._catalog.local_queues.get(key)) is None:
            return None
        own = (each for each in self._places(queue.spec.cluster_queue) if each.request.local_queue == key)
        return self._page(own, offset, limit)

    def _places(self, cluster_queue: str) -> Iterator[_Place]:
        queue = self._scheduler.queue(cluster_queue)
        ahead: Counter[str] = Counter()
        for position, waiter in enumerate(queue.waitlist.in_order() if queue else ()):
            yield _Place(waiter.request, position, ahead[waiter.request.local_queue])
            ahead[waiter.request.local_queue] += 1

    def _page(self, places: Iterator[_Place], offset: int, limit: int) -> list[PendingWorkload]:
        wanted = islice(islice(places, offset, None), limit)
        return [_pending(found, each) for each in wanted if (found := self._catalog.workloads.get(each.request.key))]


def _pending(workload: Workload, place: _Place) -> PendingWorkload:
    meta = workload.metadata
    owners = tuple(each.replace(controller=False, block_owner_deletion=False) for each in meta.owner_references)
    return PendingWorkload(
        metadata=ObjectMeta(
            name=meta.name,
            namespace=meta.namespace,
            creation_timestamp=meta.creation_timestamp,
            owner_references=owners,
        ),
        priority=place.request.priority,
        local_queue_name=workload.spec.queue_name,
        position_in_cluster_queue=place.in_cluster_queue,
        position_in_local_queue=place.in_local_queue,
    )
