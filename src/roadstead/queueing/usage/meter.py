"""Writes each ClusterQueue's usage to its UsageRecords, and tells the scheduler what is spent of its budget."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.workload import Admission, Workload
from roadstead.api.model import Json
from roadstead.api.own.names import BUDGET
from roadstead.api.own.policy import period_around
from roadstead.api.own.usage import USAGE_RECORDS, UsageRecord, date_of, record_name, stored_total
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Wake, Write, create, patch
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog, repoliced, respecified
from roadstead.queueing.usage.accrual import FOR_EVER, Stay, Totals, recorded, unrecorded
from roadstead.scheduling.workloads import usage_of

INTERVAL = 60
"""Seconds between two writes for a queue in which jobs run."""
SOON = 4
"""And from the end of a run, of which a deletion may leave no other trace."""
LAG = 2
"""How far the watermark keeps behind the clock, so that it passes nothing of which news is still on its way."""
MAX_AGE = 400 * 86400
"""Seconds that are counted of a Workload that was already running when it was first seen."""


class _Open(NamedTuple):
    queue: str
    reservation: tuple[str, int]
    stay: Stay


class Meter:
    def __init__(self, catalog: Catalog, admitter: Admitter, writer: Writer) -> None:
        self._admitter = admitter
        self._cache = catalog.cache
        self._records = catalog.cache.informer(USAGE_RECORDS)
        self._stays: dict[str, set[Stay]] = {}  # by queue, those that are not wholly in its records
        self._open: dict[str, _Open] = {}
        self._due: dict[str, float] = {}
        self._begun = False
        self.controller = Controller("usage", self._reconcile, writer)
        catalog.workloads.on_change(self._workload_changed)
        catalog.cluster_queues.on_change(self._queue_changed)
        self._records.on_change(self._record_changed)

    def tell_budgets(self) -> None:
        """Call it once the cache is filled, before the scheduler decides anything."""
        self._begun = True
        for queue in self._admitter.scheduler.all_queues():
            self._tell_budget(queue.name)

    def _queue_changed(self, name: str, old: ClusterQueue | None, new: ClusterQueue | None) -> None:
        if new and BUDGET in new.metadata.annotations and (not old or repoliced(old, new) or respecified(old, new)):
            self._tell_budget(name)

    def _tell_budget(self, name: str) -> None:
        scheduler, now = self._admitter.scheduler, time.time()
        if not (self._begun and (queue := scheduler.queue(name)) and queue.policy.budget):
            return
        began = period_around(queue.policy.period, now)[0]
        totals: Totals = sum(self._unrecorded(name, int(now)).values(), Counter())
        for record in filter(None, map(self._records.get, {record_name(name, began), record_name(name, now)})):
            totals.update(record.totals())
        spent: Counter[str] = Counter()
        for (date, _, resource), total in totals.items():
            spent[resource] += total if date >= date_of(began) else 0
        scheduler.set_spending(name, spent, now)
        self._admitter.stir()

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        now, before = int(time.time()), self._open.get(key)
        admission, reserved = (new.admission, new.holds("QuotaReserved")) if new else (None, None)
        if not (new and admission and reserved):
            released = new.condition("QuotaReserved") if new else None
            self._close(key, int(released.last_transition_time.timestamp()) if released else now)
            return
        start = int(reserved.last_transition_time.timestamp())
        reservation, finished = (new.metadata.uid, start), new.holds("Finished")
        if before and before.reservation != reservation:
            self._close(key, min(start, now))
            before = None
        if not before and not (finished and old and old.finished):  # It may have run and ended unseen.
            self._begin(key, _Open(admission.cluster_queue, reservation, _stay(new, admission, start)))
        elif before and not finished and (stay := _stay(new, admission, now)).amounts != before.stay.amounts:
            self._close(key, now)
            self._begin(key, before._replace(stay=stay))
        if finished:
            self._close(key, int(finished.last_transition_time.timestamp()))

    def _begin(self, key: str, opened: _Open) -> None:
        self._open[key] = opened
        self._stays.setdefault(opened.queue, set()).add(opened.stay)
        self._write_within(opened.queue, INTERVAL)

    def _close(self, key: str, end: int) -> None:
        if opened := self._open.pop(key, None):
            queue, _, stay = opened
            stay.end = min(end, int(time.time()))
            if recorded(stay, partial(self._through, queue)):
                self._stays[queue].remove(stay)
            if self._stays[queue]:
                self._write_within(queue, SOON)
            else:
                del self._stays[queue], self._due[queue]

    def _record_changed(self, _: str, old: UsageRecord | None, new: UsageRecord | None) -> None:
        if record := new or old:
            self._review(record.spec.cluster_queue)
            self._tell_budget(record.spec.cluster_queue)

    def _review(self, queue: str) -> None:
        """Forget what is recorded, and set the time of the next write."""
        self._due.pop(queue, None)
        if left := {each for each in self._stays.pop(queue, ()) if not recorded(each, partial(self._through, queue))}:
            self._stays[queue] = left
            self._write_within(queue, INTERVAL if all(each.end == FOR_EVER for each in left) else SOON)

    def _write_within(self, queue: str, seconds: float) -> None:
        if (due := time.time() + seconds) < self._due.get(queue, FOR_EVER):
            self._due[queue] = due
            self.controller.add(queue, seconds)

    def _through(self, queue: str, month: int) -> int:
        record = self._records.get(record_name(queue, month))
        return int(record.spec.through.timestamp()) if record and record.spec.through else 0

    def _unrecorded(self, queue: str, until: int) -> dict[int, Totals]:
        return unrecorded(self._stays.get(queue, ()), partial(self._through, queue), until)

    def _reconcile(self, queue: str, now: datetime) -> Iterator[Effect]:
        if (due := self._due.get(queue)) is None:
            return
        if now.timestamp() < due:
            yield Wake(datetime.fromtimestamp(due, UTC))
            return
        until = int(now.timestamp()) - LAG
        # Without its records, what is in them already could not be told from what is not.
        months = self._unrecorded(queue, until) if self._records.live else {}
        if self._cache.undefined(USAGE_RECORDS):  # There is nowhere to keep them.
            self._stays[queue] = {each for each in self._stays[queue] if each.end == FOR_EVER}
        if not months:
            self._review(queue)
        yield from (self._write(queue, month, totals, until) for month, totals in months.items())

    def _write(self, queue: str, month: int, totals: Totals, until: int) -> Write:
        """It lands only on the version that the totals were added to."""
        name = record_name(queue, month)
        record = self._records.get(name)
        stored = record.spec.days if record else {}
        days: Json = {}
        for (date, namespace, resource), total in totals.items():
            total += stored_total(stored.get(date, {}).get(namespace, {}).get(resource, ""))
            days.setdefault(date, {}).setdefault(namespace, {})[resource] = str(total)
        through = datetime.fromtimestamp(min(until, period_around("month", month)[1]), UTC)
        spec = {"clusterQueue": queue, "through": through, "days": days}
        if record:
            return patch(USAGE_RECORDS, record, {"spec": spec}, Priority.TALLY)
        return create(USAGE_RECORDS, {"metadata": {"name": name}, "spec": spec}, Priority.TALLY)


def _stay(workload: Workload, admission: Admission, start: int) -> Stay:
    amounts: Counter[str] = Counter()
    for (_, resource), amount in usage_of(workload, admission).items():
        amounts[resource] += amount
    return Stay(workload.metadata.namespace, +amounts, max(start, int(time.time()) - MAX_AGE))
