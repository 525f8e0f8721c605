"""Keeps one ProvisioningRequest for each provisioning check of a Workload that has quota, and reports on it."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.names import PROVISIONING_CONTROLLER
from roadstead.api.kueue.workload import AdmissionCheckState, Workload
from roadstead.api.meta import Object
from roadstead.api.provisioning import POD_TEMPLATES, PROVISIONING_REQUESTS
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Write, delete
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog, respecified
from roadstead.queueing.provisioning.sources import Sources, workloads_of
from roadstead.queueing.provisioning.visit import Visit
from roadstead.queueing.revision import Revision


class ProvisioningController:
    def __init__(self, catalog: Catalog, sources: Sources, writer: Writer) -> None:
        self._catalog = catalog
        self._sources = sources
        self._checked_by = catalog.workloads.index(
            lambda each: [check.name for check in each.status.admission_checks if each.quota]
        )
        self._refusals: dict[str, dict[str, str]] = {}  # by Workload, and then by the key of what could not be made
        self.controller = Controller("Provisioning", self._reconcile, writer, self._refused)

        catalog.workloads.on_change(self._workload_changed)
        catalog.checks.on_change(self._check_changed)
        sources.requests.on_change(self._child_changed)
        sources.templates.on_change(self._child_changed)
        sources.on_settings(self._add_all)

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        if any(self._ours(state) for each in (old, new) if each for state in each.status.admission_checks):
            self.controller.retract(key)
        elif key in self._sources.requests_of or key in self._sources.templates_of:
            self.controller.add(key)

    def _check_changed(self, name: str, old: AdmissionCheck | None, new: AdmissionCheck | None) -> None:
        if respecified(old, new):
            for workload in self._checked_by[name]:
                self.controller.add(workload.key)

    def _child_changed(self, _: str, old: Object | None, new: Object | None) -> None:
        for key in (*workloads_of(old), *workloads_of(new)):
            self.controller.add(key)

    def _add_all(self) -> None:
        for check in self._sources.checks:
            self._check_changed(check.key, None, check)
        for child in (*self._sources.requests, *self._sources.templates):
            self._child_changed(child.key, None, child)

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        if write.method == "POST":
            self._refusals.setdefault(key, {})[write.key] = error.message

    def _ours(self, state: AdmissionCheckState) -> AdmissionCheck | None:
        check = self._catalog.checks.get(state.name)
        return check if check and check.controller_name == PROVISIONING_CONTROLLER else None

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        sources, workload = self._sources, self._catalog.workloads.get(key)
        refusals = self._refusals.pop(key, {})
        if not (sources.listed and self._catalog.workloads.live and self._catalog.checks.live):
            return
        kept: set[str] = set()
        if workload and (quota := workload.quota) and not workload.holds("Evicted"):
            visit = Visit(self._catalog, sources, Revision(workload, now), quota, refusals)
            for state in workload.status.admission_checks:
                if check := self._ours(state):
                    visit.attend(state, check)
            yield from visit.effects()
            kept = visit.kept
            if visit.standing_refusals:
                self._refusals[key] = visit.standing_refusals
        for resource, made in ((PROVISIONING_REQUESTS, sources.requests_of), (POD_TEMPLATES, sources.templates_of)):
            for child in made[key]:
                if not (child.deleting or child.metadata.uid in kept):
                    yield delete(resource, child, Priority.EVICTION)
