"""The pods of elastic jobs, which are born behind a scheduling gate, and the writes that let them through."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from roadstead.api.kueue.names import ELASTIC_GATE, POD_SET_LABEL, SLICE_NAME_ANNOTATION
from roadstead.api.kueue.workload import Workload, is_elastic
from roadstead.api.meta import ObjectMeta, object_key
from roadstead.api.pods import PODS, Pod
from roadstead.kube.effects import Priority, Write, patch
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.driver import STRAGGLER_MARGIN
from roadstead.queueing.jobs.slices import chain_name
from roadstead.queueing.jobs.templates import ELASTIC_LABEL, Additions, through_gates

UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


@dataclass
class Crew:
    """The unfinished pods of one set."""

    running: int = 0
    """Through the gate, or perhaps so. This includes those that are terminating."""
    ready: int = 0
    promised: list[Pod] = field(default_factory=list)
    """Gated as far as we have seen, but the write that lets them through may have landed."""
    gated: list[Pod] = field(default_factory=list)
    """The rest, by name."""
    deadlines: list[datetime] = field(default_factory=list)
    """When those that are terminating cease to count."""


class _Watch:
    """The pods that match a selector, watched only while some slice has pods among them."""

    def __init__(self, catalog: Catalog, selector: str, needed: Callable[[], bool]) -> None:
        self.pods = catalog.cache.informer(PODS.where(labels=selector, fields=UNFINISHED))
        self.in_chain = self.pods.index(_chain_keys)
        catalog.cache.run_while(self.pods, needed, catalog.workloads)


class ElasticPods:
    def __init__(self, catalog: Catalog) -> None:
        self.on_change: list[Callable[[Workload], None]] = []
        """Called with each slice whose pods have changed."""
        self._promised: set[str] = set()
        self._slices = catalog.workloads.index(
            lambda each: [_chain_key(each), _marked(each)] if is_elastic(each) and not each.finished else []
        )
        self._watches = {
            True: _Watch(catalog, ELASTIC_LABEL, lambda: True in self._slices),
            # A job that Kueue started lacks our label, so its pods are found among those of all queued jobs.
            False: _Watch(catalog, f"{POD_SET_LABEL},!{ELASTIC_LABEL}", lambda: False in self._slices),
        }
        for watch in self._watches.values():
            watch.pods.on_change(self._pod_changed)
            watch.pods.on_live.append(lambda: self._tell([True, False]))

    def crews(self, workload: Workload, now: datetime) -> dict[str, Crew] | None:
        """By pod set. None until the pods have been listed."""
        watch = self._watches[_marked(workload)]
        if not watch.pods.live:
            return None
        crews = {each.name: Crew() for each in workload.spec.pod_sets}
        for pod in sorted(watch.in_chain[_chain_key(workload)], key=lambda each: each.key):
            if crew := crews.get(pod.metadata.labels.get(POD_SET_LABEL, "")):
                self._enlist(crew, pod, now)
        return crews

    def ungate(self, workload: Workload, pod: Pod, additions: Additions) -> Write:
        """Raises `Conflict`. The pod's template is as the first slice left it, so what later ones add is added here."""
        # A check may give a later slice other labels than the first, and those win.
        changes = through_gates(ObjectMeta(), pod.spec, [ELASTIC_GATE], additions)
        self._promised.add(pod.key)
        resource = self._watches[_marked(workload)].pods.resource
        return patch(resource, pod, changes, Priority.JOB)

    def _enlist(self, crew: Crew, pod: Pod, now: datetime) -> None:
        leaving = pod.metadata.deletion_timestamp  # It already includes the grace period.
        if pod.key in self._promised:
            crew.running += 1
            crew.promised.append(pod)
        elif any(each.name == ELASTIC_GATE for each in pod.spec.scheduling_gates):
            crew.gated += [] if leaving else [pod]
        elif leaving is None:
            crew.running += 1
            crew.ready += any(each.type == "Ready" and each.status == "True" for each in pod.status.conditions)
        elif now < leaving + STRAGGLER_MARGIN:
            crew.running += 1
            crew.deadlines.append(leaving + STRAGGLER_MARGIN)

    def _pod_changed(self, key: str, old: Pod | None, new: Pod | None) -> None:
        self._promised.discard(key)  # A write for the version before can no longer land.
        self._tell({*_chain_keys(old), *_chain_keys(new)})

    def _tell(self, about: Iterable[str | bool]) -> None:
        for workload in (each for value in about for each in self._slices[value]):
            for notify in self.on_change:
                notify(workload)


def _marked(workload: Workload) -> bool:
    return ELASTIC_LABEL in workload.metadata.labels


def _chain_key(workload: Workload) -> str:
    return object_key(workload.metadata.namespace, chain_name(workload))


def _chain_keys(pod: Pod | None) -> list[str]:
    name = pod.metadata.annotations.get(SLICE_NAME_ANNOTATION) if pod else None
    return [object_key(pod.metadata.namespace, name)] if pod and name else []
