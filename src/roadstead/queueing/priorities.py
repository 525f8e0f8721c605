"""Where a Workload's priority comes from, and keeping it equal to that of its WorkloadPriorityClass."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from roadstead.api.core import read_template
from roadstead.api.kueue.names import PRIORITY_CLASS_LABEL
from roadstead.api.kueue.priority_class import WorkloadPriorityClass
from roadstead.api.kueue.workload import WORKLOADS, PodSet, PriorityClassRef, Workload
from roadstead.api.meta import Object
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, patch
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog


class Rank(NamedTuple):
    source: PriorityClassRef | None
    value: int | None
    """None if the class does not exist."""


def rank_of(catalog: Catalog, job: Object, pod_sets: Iterable[PodSet], named: str = "") -> Rank:
    """From the job's label, else the PriorityClass `named`, else the first that its pods name, else the default."""
    if name := job.metadata.labels.get(PRIORITY_CLASS_LABEL):
        own = catalog.workload_priorities.get(name)
        source = PriorityClassRef(group="kueue.x-k8s.io", kind="WorkloadPriorityClass", name=name)
        return Rank(source, own.value if own else None)
    of_pods = (read_template(each.template).spec.priority_class_name for each in pod_sets)
    if name := named or next(filter(None, of_pods), None):
        found = catalog.pod_priorities.get(name)
    else:
        found = min(
            (each for each in catalog.pod_priorities if each.global_default), key=lambda c: c.value, default=None
        )
        if found is None:
            return Rank(None, 0)
        name = found.key
    source = PriorityClassRef(group="scheduling.k8s.io", kind="PriorityClass", name=name)
    return Rank(source, found.value if found else None)


class PriorityController:
    """It acts only when a class changes, and at the start. Until then, a priority that was edited by hand stays."""

    def __init__(self, catalog: Catalog, writer: Writer) -> None:
        self._catalog = catalog
        self._users = catalog.workloads.index(_class_of)
        self.controller = Controller("priority", self._reconcile, writer)
        catalog.workload_priorities.on_change(self._class_changed)
        catalog.workloads.on_live.append(self._workloads_listed)

    def _workloads_listed(self) -> None:
        for each in self._catalog.workload_priorities:
            self._class_changed(each.key, None, each)

    def _class_changed(self, name: str, old: WorkloadPriorityClass | None, new: WorkloadPriorityClass | None) -> None:
        if new and (old is None or old.value != new.value):
            for workload in self._users[name]:
                self.controller.add(workload.key)

    def _reconcile(self, key: str, _: datetime) -> Iterator[Effect]:
        if workload := self._catalog.workloads.get(key):
            for name in _class_of(workload):
                source = self._catalog.workload_priorities.get(name)
                if source and source.value != workload.spec.priority:
                    yield patch(WORKLOADS, workload, {"spec": {"priority": source.value}}, Priority.ADMISSION)


def _class_of(workload: Workload) -> list[str]:
    source = workload.spec.priority_class_ref
    return [source.name] if source and source.kind == "WorkloadPriorityClass" and not workload.finished else []
