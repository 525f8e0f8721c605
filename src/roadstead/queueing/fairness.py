"""What queues and cohorts report of fair sharing, and keeping the ledger of admission fair sharing."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime

from roadstead.api.kueue.cohort import COHORTS
from roadstead.api.kueue.local_queue import AdmissionFairSharingStatus, LocalQueue, LocalQueueFairSharingStatus
from roadstead.api.kueue.quota import FairSharingStatus
from roadstead.api.quantity import QuantityError, parse_quantity
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Wake, patch
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.scheduling.demand import Usage
from roadstead.scheduling.forest import weight_of
from roadstead.scheduling.quota import Node
from roadstead.scheduling.shares import NOTHING, Share, share_of


class Fairness:
    def __init__(self, catalog: Catalog, admitter: Admitter, writer: Writer) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self._scheduler = admitter.scheduler
        self._ledger = admitter.scheduler.ledger
        self.sharing = bool(self._scheduler.rules.fair_strategies)
        self.cohorts = Controller("Cohort", self._reconcile_cohort, writer)
        catalog.cohorts.on_change(lambda name, *_: self.cohorts.add(name))
        if self._ledger.enabled:
            catalog.local_queues.on_change(self._local_queue_changed)

    def share(self, node: Node | None) -> FairSharingStatus | None:
        return (
            FairSharingStatus(weighted_share=(share_of(node) if node else NOTHING).reported) if self.sharing else None
        )

    def _reconcile_cohort(self, name: str, _: datetime) -> Iterator[Effect]:
        cohort = self._catalog.cohorts.get(name)
        if cohort and (share := self.share(self._scheduler.cohort(name))) != cohort.status.fair_sharing:
            yield patch(COHORTS, cohort, {"status": {"fairSharing": share}}, Priority.TALLY, subresource="status")

    def _local_queue_changed(self, key: str, _: LocalQueue | None, queue: LocalQueue | None) -> None:
        if queue is None:
            self._ledger.close(key)
            return
        stored = queue.status.fair_sharing and queue.status.fair_sharing.admission_fair_sharing_status
        since = stored.last_update if stored else datetime.now(UTC)
        try:
            amounts = (
                {name: float(parse_quantity(n)) for name, n in stored.consumed_resources.items()} if stored else {}
            )
        except QuantityError:
            amounts = {}
        self._ledger.open(key, weight_of(queue.spec.fair_sharing), amounts, since.timestamp())

    def sample(self, queue: LocalQueue, usage: Usage, now: datetime) -> Iterator[Wake]:
        """Enter what the queue uses now, if that is due."""
        if page := self._ledger.get(queue.key):
            if page.sampled_at + self._ledger.interval <= now.timestamp():
                self._scheduler.sample(queue.key, queue.spec.cluster_queue, usage, now.timestamp())
                self._admitter.stir()
            yield Wake(datetime.fromtimestamp(page.sampled_at + self._ledger.interval, UTC))

    def consumption(self, queue: LocalQueue) -> LocalQueueFairSharingStatus | None:
        if (page := self._ledger.get(queue.key)) is None:
            return None
        millis = {resource: round(amount * 1000) for resource, amount in page.amounts.items()}
        return LocalQueueFairSharingStatus(
            weighted_share=Share(math.isinf(page.score), page.score).reported,
            admission_fair_sharing_status=AdmissionFairSharingStatus(
                consumed_resources={name: f"{n}m" if n % 1000 else str(n // 1000) for name, n in millis.items()},
                last_update=datetime.fromtimestamp(int(page.sampled_at), UTC),
            ),
        )
