"""The Active condition of provisioning checks."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.names import PROVISIONING_CONTROLLER
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect
from roadstead.kube.writer import Writer
from roadstead.queueing.activity import report_activity
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.provisioning.sources import Fault, Sources


class ActivationController:
    def __init__(self, catalog: Catalog, sources: Sources, writer: Writer) -> None:
        self._checks = catalog.checks
        self._sources = sources
        self.controller = Controller("Provisioning check", self._reconcile, writer)
        catalog.checks.on_change(lambda name, *_: self.controller.add(name))
        sources.on_settings(self._add_all)

    def _add_all(self) -> None:
        for check in self._sources.checks:
            self.controller.add(check.key)

    def _reconcile(self, name: str, now: datetime) -> Iterator[Effect]:
        check = self._checks.get(name)
        if not (check and check.controller_name == PROVISIONING_CONTROLLER and self._sources.listed):
            return
        config = self._sources.config_of(check)
        active = (False, *config) if isinstance(config, Fault) else (True, "Active", "The admission check is active")
        yield from report_activity(ADMISSION_CHECKS, check, *active, now)
