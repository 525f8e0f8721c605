"""The pods of jobs that another operator runs. Such a job's status may say that it has stopped before its pods have."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

from roadstead.api.kueue.names import POD_SET_LABEL, SLICE_NAME_ANNOTATION, WORKLOAD_ANNOTATION
from roadstead.api.kueue.workload import Workload, is_elastic
from roadstead.api.meta import Object, Resource, object_key
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.elastic_pods import UNFINISHED
from roadstead.queueing.jobs.kind import JobKind, JobState
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.jobs.slices import chain_name

_STARTED_PODS = Resource("", "v1", "Pod", "pods", Object).where(labels=POD_SET_LABEL, fields=UNFINISHED)


class Onlooker:
    """It knows the pods by what an admission adds to their templates, and watches only while such a job has quota."""

    def __init__(self, catalog: Catalog, kinds: Collection[JobKind[Any]]) -> None:
        self.kinds = kinds
        self.on_change: list[Callable[[Workload], None]] = []
        """Called with each Workload whose pods have changed."""
        self._owning = {(each.resource.group, each.resource.kind) for each in kinds}
        self._holding = catalog.workloads.index(lambda each: [True, _claim(each)] if self._holds(each) else [])
        self._pods = catalog.cache.informer(_STARTED_PODS)
        self._claiming = self._pods.index(_claims)
        self._seen_to_end: dict[str, datetime] = {}  # by claim
        catalog.cache.run_for(self._pods, lambda: True in self._holding, catalog.workloads)
        catalog.workloads.on_change(self._workload_changed)
        self._pods.on_change(self._pod_changed)
        self._pods.on_live.append(lambda: self._tell(True))

    def pays_for(self, pod: Object) -> bool:
        """Whoever owns it: Spark's executors, for one, belong to their driver."""
        labelled = POD_SET_LABEL in pod.metadata.labels
        return labelled and any(each.holds("Admitted") for claim in _claims(pod) for each in self._holding[claim])

    def corrected(self, state: JobState, job: Object, own: Collection[Workload], now: datetime) -> JobState:
        """Pods that an ended job leaves running count as terminating, since some operators never stop them."""
        if not (claims := [_claim(each) for each in own if self._holds(each)]):
            return state
        pods, outcome = [pod for claim in claims for pod in self._claiming[claim]], state.outcome
        if outcome and not outcome.at:
            outcome = outcome._replace(at=self._seen_to_end.setdefault(claims[0], now))
        # Nobody keeps up the status of a job that is being deleted.
        active = (state.active and not job.deleting) or not all(each.deleting for each in pods)
        terminating = state.terminating or bool(pods) or not self._pods.live
        return replace(state, active=active and not outcome, terminating=terminating, outcome=outcome)

    def _holds(self, workload: Workload) -> bool:
        owner = workload.metadata.controller
        return bool(owner and group_kind(owner) in self._owning and workload.quota)

    def _workload_changed(self, _: str, old: Workload | None, new: Workload | None) -> None:
        if self._seen_to_end and old and _claim(old) not in self._holding:
            self._seen_to_end.pop(_claim(old), None)

    def _pod_changed(self, _: str, old: Object | None, new: Object | None) -> None:
        if (pod := new or old) and not (old and new and old.deleting == new.deleting):
            for claim in _claims(pod):
                self._tell(claim)

    def _tell(self, about: str | bool) -> None:
        for workload in self._holding[about]:
            for notify in self.on_change:
                notify(workload)


def _claim(workload: Workload) -> str:
    return object_key(
        workload.metadata.namespace, chain_name(workload) if is_elastic(workload) else workload.metadata.name
    )


def _claims(pod: Object) -> list[str]:
    annotations = pod.metadata.annotations
    name = annotations.get(SLICE_NAME_ANNOTATION) or annotations.get(WORKLOAD_ANNOTATION)
    return [object_key(pod.metadata.namespace, name)] if name else []
