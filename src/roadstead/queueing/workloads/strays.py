"""Workloads of kinds that were queued once, and have been turned off. No job controller is left to let them go."""

from collections.abc import Collection, Iterator
from datetime import datetime

from roadstead.api.kueue.names import IN_USE_FINALIZER
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.lineage import group_kind


class Strays:
    def __init__(self, catalog: Catalog, kinds: Collection[tuple[str, str]], writer: Writer) -> None:
        """`kinds` are by group and kind."""
        self._workloads = catalog.workloads
        self._kinds = kinds
        self.controller = Controller("stray Workload", self._reconcile, writer)
        catalog.workloads.on_change(lambda key, _, new: self.controller.add(key) if self._leaving(new) else None)

    def _leaving(self, workload: Workload | None) -> bool:
        owners = workload.metadata.owner_references if workload and workload.deleting else ()
        return any(group_kind(each) in self._kinds for each in owners)

    def _reconcile(self, key: str, _: datetime) -> Iterator[Effect]:
        if (workload := self._workloads.get(key)) and self._leaving(workload):
            yield from set_finalizer(WORKLOADS, workload, IN_USE_FINALIZER, False)
