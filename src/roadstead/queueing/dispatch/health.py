"""The Active conditions of MultiKueueClusters, and of the checks that lead to them."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from roadstead.api.kueue.admission_check import ADMISSION_CHECKS, AdmissionCheck
from roadstead.api.kueue.multikueue import WORKER_CLUSTERS
from roadstead.api.kueue.names import IN_USE_FINALIZER, MULTIKUEUE
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Wake, set_finalizer
from roadstead.kube.writer import Writer
from roadstead.queueing.activity import report_activity
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.dispatch.voyages import Voyages
from roadstead.queueing.dispatch.workers import CONNECTED, Workers


class HealthControllers:
    def __init__(self, catalog: Catalog, voyages: Voyages, workers: Workers, writer: Writer) -> None:
        self._checks = catalog.checks
        self._voyages = voyages
        self._workers = workers
        self._of_clusters = Controller("MultiKueueCluster", self._reconcile_cluster, writer)
        self._of_checks = Controller("MultiKueue check", self._reconcile_check, writer)
        self.controllers = [self._of_clusters, self._of_checks]
        workers.on_health.append(self._of_clusters.add)
        workers.clusters.on_change(lambda name, *_: self._of_clusters.add(name))
        for source in (catalog.checks, voyages.configs, workers.clusters):
            source.on_change(lambda *_: self._add_checks())

    def _add_checks(self) -> None:
        for check in self._voyages.checks:
            self._of_checks.add(check.key)

    def _reconcile_cluster(self, name: str, now: datetime) -> Iterator[Effect]:
        """One that is deleted stays until its copies are gone, if it can be reached."""
        if not (cluster := self._workers.clusters.get(name)):
            return
        worker = self._workers[name]
        if worker.health:
            yield from report_activity(WORKER_CLUSTERS, cluster, worker.health == CONNECTED, *worker.health, now)
        emptied = worker.link.empty if cluster.deleting and worker.link else bool(worker.health or not cluster.spec)
        yield from set_finalizer(WORKER_CLUSTERS, cluster, IN_USE_FINALIZER, not (cluster.deleting and emptied))
        if cluster.deleting and not emptied:
            yield Wake(now + timedelta(seconds=1))

    def _reconcile_check(self, name: str, now: datetime) -> Iterator[Effect]:
        if (check := self._checks.get(name)) and check.controller_name == MULTIKUEUE:
            yield from report_activity(ADMISSION_CHECKS, check, *self._activity(check), now)

    def _activity(self, check: AdmissionCheck) -> tuple[bool, str, str]:
        if isinstance(config := self._voyages.config_of(check), str):
            return False, "BadConfig", config
        found = {name: self._workers.clusters.get(name) for name in config.clusters}
        unusable = {
            "Missing clusters": [name for name, each in found.items() if each is None],
            "Inactive clusters": [name for name, each in found.items() if each and not each.active],
        }
        message = "; ".join(f"{what}: {', '.join(names)}" for what, names in unusable.items() if names)
        if not any(each and each.active for each in found.values()):
            return False, "NoUsableClusters", message
        return (True, "SomeActiveClusters", message) if message else (True, "Active", "The admission check is active")
