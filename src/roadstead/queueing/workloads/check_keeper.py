"""The finalizer that keeps an AdmissionCheck for as long as a ClusterQueue names it."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.names import IN_USE_FINALIZER
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog, respecified


class CheckKeeper:
    def __init__(self, catalog: Catalog, writer: Writer) -> None:
        self._checks = catalog.checks
        self._queues_naming = catalog.cluster_queues.index(lambda each: [rule.name for rule in each.spec.check_rules])
        self.controller = Controller("AdmissionCheck", self._reconcile, writer)
        catalog.checks.on_change(lambda name, *_: self.controller.add(name))
        catalog.cluster_queues.on_change(self._queue_changed)

    def _queue_changed(self, _: str, old: ClusterQueue | None, new: ClusterQueue | None) -> None:
        if old and respecified(old, new):
            for rule in old.spec.check_rules:
                self.controller.add(rule.name)

    def _reconcile(self, name: str, _: datetime) -> Iterator[Effect]:
        if check := self._checks.get(name):
            in_use = not check.deleting or name in self._queues_naming
            yield from set_finalizer(ADMISSION_CHECKS, check, IN_USE_FINALIZER, in_use)
