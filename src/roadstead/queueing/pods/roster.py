"""The pods of one Workload, sorted into its pod sets."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from roadstead.api.core import ResourceList, read_template
from roadstead.api.kueue.names import ADMISSION_GATE
from roadstead.api.kueue.workload import PodSet, Workload
from roadstead.api.meta import OwnerReference
from roadstead.queueing.jobs.kind import Outcome
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.pods.pod import TERMINATION_TARGET, QueuedPod, Stage
from roadstead.queueing.pods.shapes import beyond
from roadstead.queueing.pods.visit import Visit
from roadstead.scheduling.accounting import Amounts, pod_requests

REPLACEMENT_WAIT = timedelta(minutes=10)
"""How long a deleted pod is kept for its replacement to come. Kueue keeps it for ever, and so hangs its deletion."""


def is_pod(owner: OwnerReference) -> bool:
    return group_kind(owner) == ("", "Pod")


def owner_uids(workload: Workload) -> set[str]:
    """Those of its pods."""
    return {each.uid for each in workload.metadata.owner_references if is_pod(each)}


@dataclass
class Crew:
    """The pods of one set, each list with the oldest first."""

    pod_set: PodSet
    given_back: int
    """Places whose quota may be someone else's by now, even if the pods that succeeded in them are gone."""
    pods: dict[Stage, list[QueuedPod]] = field(default_factory=lambda: {stage: [] for stage in Stage})

    @property
    def done(self) -> int:
        return min(max(len(self.pods[Stage.SUCCEEDED]), self.given_back), self.pod_set.count)

    @property
    def places(self) -> int:
        return self.pod_set.count - self.done

    @property
    def live(self) -> list[QueuedPod]:
        """Those that most deserve a place come first."""
        return [*self.pods[Stage.RUNNING], *self.pods[Stage.GATED]]

    @property
    def vacancies(self) -> int:
        return max(self.places - len(self.live), 0)

    @property
    def on_nodes(self) -> int:
        return len(self.pods[Stage.RUNNING]) + len(self.pods[Stage.STOPPING])

    @property
    def ready(self) -> bool:
        return sum(each.says("Ready") for each in self.pods[Stage.RUNNING]) >= self.places


class Roster:
    def __init__(self, visit: Visit, workload: Workload, pods: Sequence[QueuedPod]) -> None:
        self.pods = pods
        self.owners = owner_uids(workload)
        self.grouped = visit.order is not None or any(each.group for each in pods)
        recorded = {each.name: each.count for each in workload.status.reclaimable_pods} if workload.quota else {}
        self.crews = {each.name: Crew(each, recorded.get(each.name, 0)) for each in workload.spec.pod_sets}
        self.misfits: list[tuple[QueuedPod, str]] = []
        """Live pods that the Workload has no place for, and why."""
        self.at: dict[Stage, list[QueuedPod]] = {stage: [] for stage in Stage}
        self._visit = visit
        self._allowances: dict[str, list[Amounts]] = {}
        for pod in pods:
            self._enlist(pod)
        self.in_doubt = {each.key for each in self.at[Stage.GATED] if visit.in_doubt(each)}
        """The keys of pods that look gated, but may be through."""

    def _enlist(self, pod: QueuedPod) -> None:
        stage = pod.stage(self._visit.now)
        if stage in (Stage.SUCCEEDED, Stage.LOST) and pod.metadata.uid not in self.owners:
            return  # It is left over from an earlier group of this name, or never counted.
        self.at[stage].append(pod)
        crew = self.crews.get(pod.role) if pod.group else next(iter(self.crews.values()), None)
        if crew is None:
            self.misfits += [(pod, f"has no pod set for its role {pod.role}")] if pod.live else []
        elif pod.gated and not pod.provided_for and (resource := self._uncovered(pod, crew.pod_set)):
            self.misfits.append((pod, f"gives each pod of {crew.pod_set.name} less {resource} than it requests"))
        else:
            crew.pods[stage].append(pod)

    def _uncovered(self, pod: QueuedPod, pod_set: PodSet) -> str | None:
        if pod_set.name not in self._allowances:
            self._allowances[pod_set.name] = list(self._charged(pod_set, pod.spec.overhead))
        excesses = [beyond(pod.requests, each) for each in self._allowances[pod_set.name]]
        return excesses[-1] if excesses and all(excesses) else None

    def _charged(self, pod_set: PodSet, overhead: ResourceList) -> Iterator[Amounts]:
        """A template that was written by hand lacks the defaults that a pod gets, but is charged for them."""
        spec = read_template(pod_set.template).spec
        for limits in ([], self._visit.catalog.limits_in(self._visit.namespace)):
            with suppress(ValueError):
                yield pod_requests(spec, limits, overhead)

    @property
    def busy(self) -> bool:
        """Whether any pod may be using the quota."""
        return bool(self.at[Stage.RUNNING] or self.at[Stage.STOPPING] or self.in_doubt)

    @property
    def untouched(self) -> bool:
        return not (self.busy or self.at[Stage.SUCCEEDED])

    @property
    def short(self) -> bool:
        """Whether pods are missing. With fast admission, one speaks for all."""
        if self._visit.order:
            return not any(each.live for each in self.crews.values())
        fast = any(each.fast for each in self.pods)
        return self.grouped and any(c.vacancies and not (fast and (c.live or c.done)) for c in self.crews.values())

    @property
    def surplus(self) -> list[QueuedPod]:
        """A parent would only make its gated pods again, so those are left to wait."""
        beyond_places = (pod for crew in self.crews.values() for pod in crew.live[crew.places :])
        return [each for each in beyond_places if not (each.provided_for and each.gated)]

    @property
    def newcomers(self) -> list[QueuedPod]:
        """Those that have a place, or may get one, but are not yet among the Workload's owners."""
        unwanted = self.owners | {each.metadata.uid for each in self.surplus}
        return [pod for crew in self.crews.values() for pod in crew.live if pod.metadata.uid not in unwanted]

    @property
    def outcome(self) -> Outcome | None:
        if not self.grouped:
            ended = (
                each for each in self.pods if each.finished and not (each.deleting and each.says(TERMINATION_TARGET))
            )
            return next((Outcome(each.status.phase == "Succeeded", each.status.message) for each in ended), None)
        if self.busy or self._visit.order or any(each.serving for each in self.pods):
            return None
        done, size = sum(c.done for c in self.crews.values()), sum(c.pod_set.count for c in self.crews.values())
        given_up = not self.at[Stage.GATED] and any(p.final for pods in self.at.values() for p in pods)
        return Outcome(done == size, f"Pods succeeded: {done}/{size}.") if done == size or given_up else None

    # Pods that have ended or been deleted

    @property
    def deserted(self) -> bool:
        """Whether all its pods were deleted, and no others are expected. A group that we stopped is expected back."""
        counted = [pod for pods in self.at.values() for pod in pods]
        expected = self.grouped and any(p.says(TERMINATION_TARGET) and self._within_wait(p) for p in counted)
        unwanted = self._visit.accounted_for and self._visit.order is None
        return unwanted and all(each.deleting for each in counted) and not expected

    def remembered(self) -> Iterator[QueuedPod]:
        """Those that must keep their finalizer, because the Workload's fate still hangs on them."""
        if self.deserted or self._visit.doomed:
            return
        yield from self.at[Stage.SUCCEEDED]
        for crew in self.crews.values():
            lost = [p for p in (*crew.pods[Stage.LOST], *crew.pods[Stage.STOPPING]) if not p.has_gate(ADMISSION_GATE)]
            yield from (each for each in lost if each.final or not self.grouped)
            yield from [each for each in reversed(lost) if self._within_wait(each)][: crew.vacancies]

    def deadlines(self) -> Iterator[datetime]:
        """When something above changes with no change to any pod."""
        for pod in self.pods:
            if deleted := pod.metadata.deletion_timestamp:
                yield from (at for at in (pod.stops_by, deleted + REPLACEMENT_WAIT) if at and at > self._visit.now)

    def _within_wait(self, pod: QueuedPod) -> bool:
        deleted = pod.metadata.deletion_timestamp
        return not self._visit.doomed and (deleted is None or self._visit.now < deleted + REPLACEMENT_WAIT)
