"""How far each of the manager's Workloads has come on its way to a worker, and what travels with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.multikueue import WORKER_CLUSTERS, WORKER_CONFIGS, MultiKueueConfig
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.kueue.workload import AdmissionCheckState, Workload, is_elastic
from roadstead.api.meta import Object, OwnerReference, object_key
from roadstead.api.whole import Document
from roadstead.queueing.catalog import Catalog, respecified
from roadstead.queueing.dispatch.carriers import Carrier
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.pods.roster import is_pod

VOYAGE_ANNOTATION = "roadstead.dev/dispatch"
"""On each copy: the worker, the UID of the manager's Workload, and how often that had been evicted."""


@dataclass
class Voyage:
    workload: Workload
    check: AdmissionCheckState | None
    """None if the check has been taken off its queue since it left."""
    carrier: Carrier | None
    cargo: Sequence[Document]
    """Its job, or its pods, as far as they have been seen."""
    workers: Sequence[str]
    """Those of its check's config that are not being removed."""

    @property
    def chosen(self) -> str:
        return self.workload.status.cluster_name

    @cached_property
    def under_way(self) -> bool:
        """Whether it should be on a worker, or get to one."""
        workload, state = self.workload, self.check.state if self.check else ""
        if not workload.quota or workload.deleting or workload.holds("Evicted") or state in ("Retry", "Rejected"):
            return False
        # One that was admitted before its queue had the check runs here.
        return bool(self.chosen) or (state == "Pending" and not workload.holds("Admitted"))

    @property
    def cleared(self) -> bool:
        """Whether its other checks are Ready."""
        return all(each is self.check or each.state == "Ready" for each in self.workload.status.admission_checks)

    @property
    def landed(self) -> bool:
        """Whether its job has been seen on the chosen worker."""
        return bool(self.workload.holds("Admitted") or (self.check and self.check.state == "Ready"))

    @cached_property
    def lead(self) -> str:
        """The key of the Workload that its job travels with. The job's other Workloads follow that one."""
        name = self.carrier.lead_of(self.cargo[0]) if self.carrier and self.cargo else ""
        return object_key(self.workload.metadata.namespace, name) if name else self.workload.key

    @property
    def leads(self) -> bool:
        return self.lead == self.workload.key

    @property
    def objection(self) -> str:
        """Why it can never leave."""
        owners = self.workload.metadata.owner_references
        if self.carrier is None:
            return f"a {owners[0].kind} cannot be sent to a worker" if owners else "it has no job to send to a worker"
        if is_elastic(self.workload):
            return "an elastic job cannot be sent to a worker"
        return next(filter(None, map(self.carrier.objection, self.cargo)), "")

    def wanted_on(self, worker: str) -> bool:
        offered = worker in self.workload.status.nominated_cluster_names and self.cleared
        return self.under_way and (worker == self.chosen or (offered and (worker in self.workers or not self.leads)))

    def stamp(self, worker: str) -> str:
        stats = self.workload.status.scheduling_stats
        return f"{worker}/{self.workload.metadata.uid}/{sum(each.count for each in stats.evictions) if stats else 0}"

    def sent(self, copy: Object, worker: str) -> bool:
        """Whether a copy is of this very voyage. One that Kueue made before a takeover has no stamp, and is."""
        return copy.metadata.annotations.get(VOYAGE_ANNOTATION) in (None, self.stamp(worker))


class Voyages:
    def __init__(self, catalog: Catalog, carriers: Sequence[Carrier]) -> None:
        self.carriers = carriers
        self.on_change: list[Callable[[str], None]] = []
        """Called with the key of each Workload whose voyage may have changed."""
        self.configs = catalog.cache.informer(WORKER_CONFIGS)
        self.clusters = catalog.cache.informer(WORKER_CLUSTERS)
        self._catalog = catalog
        self._by_kind = {(each.resource.group, each.resource.kind): each for each in carriers}
        self._checks_of = catalog.checks.index(lambda each: [each.controller_name])
        self._checked_by = catalog.workloads.index(_checks)
        self._owned_by = catalog.workloads.index(_owners)
        for carrier in carriers:
            catalog.cache.run_for(carrier.stored, self._in_use, catalog.checks, catalog.workloads)
            carrier.stored.on_change(self._cargo_changed)
            carrier.stored.on_live.append(self.notify_all)
        catalog.workloads.on_change(self._workload_changed)
        catalog.workloads.on_live.append(self.notify_all)
        catalog.checks.on_change(lambda name, *both: self._notify(self._checked_by[name] if respecified(*both) else ()))
        self.configs.on_change(lambda *_: self.notify_all())
        self.clusters.on_change(lambda _, *both: self.notify_all() if respecified(*both) else None)

    @property
    def checks(self) -> list[AdmissionCheck]:
        return self._checks_of[MULTIKUEUE]

    @property
    def known(self) -> bool:
        """Until then, a copy whose Workload is not found may well have one."""
        return self._catalog.workloads.live and self._catalog.checks.live

    def _in_use(self) -> bool:
        return MULTIKUEUE in self._checks_of or _ABROAD in self._checked_by

    def keys(self) -> set[str]:
        names = _ABROAD, *(each.key for each in self.checks)
        return {each.key for name in names for each in self._checked_by[name]}

    def get(self, key: str) -> Voyage | None:
        workload = self._catalog.workloads.get(key)
        if workload is None or not self._concerns(workload):
            return None
        meta = workload.metadata
        owners = (parent,) if (parent := _parent(workload)) else meta.owner_references
        carrier = self._by_kind.get(group_kind(owners[0])) if owners else None
        found = ((each, carrier and carrier.stored.get(object_key(meta.namespace, each.name))) for each in owners)
        cargo = [job for owner, job in found if job and job.metadata.uid == owner.uid]
        check = self._check(workload)
        config = self.config_of(self._catalog.checks.get(check.name) if check else None)
        workers = () if isinstance(config, str) else [name for name in config.clusters if not self.retiring(name)]
        return Voyage(workload, check, carrier, cargo, workers)

    def retiring(self, worker: str) -> bool:
        return (cluster := self.clusters.get(worker)) is not None and cluster.deleting

    def config_of(self, check: AdmissionCheck | None) -> MultiKueueConfig | str:
        """Or what is wrong with its parameters."""
        named = check.spec.parameters if check and check.spec else None
        if not named or (named.api_group, named.kind) != (WORKER_CONFIGS.group, WORKER_CONFIGS.kind):
            return f"Its parameters must name a {WORKER_CONFIGS.kind} of {WORKER_CONFIGS.group}"
        return self.configs.get(named.name) or f"The {WORKER_CONFIGS.kind} {named.name} does not exist"

    def notify_all(self) -> None:
        for key in self.keys():
            self._tell(key)

    def _check(self, workload: Workload) -> AdmissionCheckState | None:
        for state in workload.status.admission_checks:
            if (check := self._catalog.checks.get(state.name)) and check.controller_name == MULTIKUEUE:
                return state
        return None

    def _concerns(self, workload: Workload) -> bool:
        return bool(workload.status.cluster_name or self._check(workload))

    def _workload_changed(self, key: str, old: Workload | None, new: Workload | None) -> None:
        if not ((old and self._concerns(old)) or (new and self._concerns(new))):
            return
        self._tell(key)
        if (either := new or old) and _course(old) != _course(new) and (owner := _parent(either)):
            self._notify(self._owned_by[owner.uid])

    def _cargo_changed(self, _: str, old: Document | None, new: Document | None) -> None:
        if either := new or old:
            self._notify(self._owned_by[either.metadata.uid])

    def _notify(self, workloads: Sequence[Workload]) -> None:
        for each in workloads:
            self._tell(each.key)

    def _tell(self, key: str) -> None:
        for notify in self.on_change:
            notify(key)


_ABROAD = object()


def _parent(workload: Workload) -> OwnerReference | None:
    """Kueue does not make a LeaderWorkerSet the controller of its Workloads."""
    meta = workload.metadata
    return meta.controller or next((each for each in meta.owner_references if not is_pod(each)), None)


def _checks(workload: Workload) -> list[object]:
    status = workload.status
    if not (status.admission_checks or status.cluster_name) or workload.finished:
        return []
    return [*(each.name for each in status.admission_checks), *([_ABROAD] if status.cluster_name else ())]


def _owners(workload: Workload) -> list[str]:
    checked = workload.status.admission_checks or workload.status.cluster_name
    return [each.uid for each in workload.metadata.owner_references] if checked else []


def _course(workload: Workload | None) -> object:
    """What a job's other Workloads go by."""
    return workload and (workload.status.cluster_name, bool(workload.holds("Admitted")), workload.holds("Evicted"))
