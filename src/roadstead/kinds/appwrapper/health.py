"""The checks of a running wrapper, in the order in which they count."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from roadstead.api.appwrapper.model import DEPLOYED, PODS_READY, UNHEALTHY, AppWrapper
from roadstead.api.pods import ReportedPod
from roadstead.kinds.appwrapper.allowed import ending, reports
from roadstead.kinds.appwrapper.contents import Part
from roadstead.kinds.appwrapper.inventory import Inventory
from roadstead.kinds.appwrapper.progress import SUCCEEDED, Progress
from roadstead.kinds.appwrapper.tolerance import Tolerance
from roadstead.kube.effects import Wake
from roadstead.kube.owner import Visit

FAILED_PODS = "FoundFailedPods"


class Remedy(Enum):
    RETRY = auto()
    FREE_RETRY = auto()
    """It does not count towards the limit."""
    NONE = auto()


@dataclass(frozen=True)
class Trouble:
    reason: str
    message: str
    remedy: Remedy = Remedy.RETRY


@dataclass(frozen=True)
class Success:
    message: str
    stragglers: bool
    """Whether pods still run, and so hold quota."""


class Examination:
    def __init__(
        self, visit: Visit[AppWrapper], inventory: Inventory, tolerance: Tolerance, progress: Progress
    ) -> None:
        self._now = visit.now
        self._wrapper = visit.owner
        self._inventory = inventory
        self._tolerance = tolerance
        self._progress = progress
        self._pods = inventory.pods.labelled(visit.owner)
        self._phases = Counter(
            each.status.phase for each in self._pods if not each.deleting or each.status.phase == "Succeeded"
        )

    def verdict(self, parts: Sequence[Part], expected: dict[int, tuple[int, int]]) -> Trouble | Success | Wake | None:
        """`expected` has, for each part that has pod sets, how many pods it runs in all and how many from the start."""
        progress, phases = self._progress, self._phases
        if trouble := self._of_components(parts):
            return trouble
        unfinished = [part for part in parts if part.index in expected and not progress.succeeded(part)]
        if not unfinished:
            return self._all_done(parts)
        silent = any(not reports(kind.resource) for kind in map(self._inventory.kind_of, unfinished) if kind)
        if silent and phases["Succeeded"] == phases.total() >= max(sum(most for most, _ in expected.values()), 1):
            return Success(f"{phases['Succeeded']} pods have succeeded", stragglers=False)
        return (
            self._of_failed_pods()
            or self._of_nodes()
            or self._of_readiness(sum(expected[each.index][1] for each in unfinished))
        )

    def _of_components(self, parts: Sequence[Part]) -> Trouble | None:
        failed = None
        for part in (each for each in parts if not self._progress.succeeded(each)):
            kind = self._inventory.kind_of(part)
            found = kind.own(self._wrapper, part.name) if kind else None
            end = ending(found) if found else None
            if end == "succeeded":
                self._progress.say_of(part, True, SUCCEEDED, type=SUCCEEDED)
            elif end == "failed":
                failed = failed or Trouble("FailedComponent", f"{part} has failed")
            elif found is None or found.deleting:
                return Trouble("MissingComponent", f"{part} was deleted", Remedy.NONE)
        return failed

    def _all_done(self, parts: Sequence[Part]) -> Success | Wake:
        stragglers = any(not each.finished for each in self._pods)
        times = (each.last_transition_time for each in map(self._progress.succeeded, parts) if each)
        patience = max(times, default=self._now) + self._tolerance.failure
        return (
            Wake(patience)
            if stragglers and self._now < patience
            else Success("All its jobs have succeeded", stragglers)
        )

    def _of_failed_pods(self) -> Trouble | Wake | None:
        progress, failed = self._progress, [each for each in self._pods if has_failed(each)]
        if not failed:
            if progress.holds(UNHEALTHY):
                progress.say(UNHEALTHY, False, "FoundNoFailedPods", "None of its pods has failed")
            return None
        first = min(failed, key=lambda each: each.key)
        codes = "".join(f"; its container {name} ended with {code}" for name, code in first.failures.items())
        others = f", as have {len(failed) - 1} more" if failed[1:] else ""
        trouble = Trouble(FAILED_PODS, f"The pod {first.metadata.name} has failed{others}{codes}")
        progress.ail(trouble.reason, trouble.message)
        return self._after(progress.since(UNHEALTHY) + self._tolerance.failure, trouble)

    def _of_nodes(self) -> Trouble | None:
        for pod in self._pods:
            if mark := self._inventory.eviction(pod):
                message = (
                    f"The pod {pod.metadata.name} is on node {pod.spec.node_name}, which has {mark.key}={mark.value}"
                )
                return Trouble("AutopilotNoExecute", message, Remedy.FREE_RETRY)
        return None

    def _of_readiness(self, expected: int) -> Trouble | Wake | None:
        progress, phases = self._progress, self._phases
        started = phases["Running"] + phases["Succeeded"]
        if started >= expected:
            progress.say(PODS_READY, True, "SufficientPodsReady", "Its pods are running, or have succeeded")
            return None
        made = started + phases["Pending"] >= expected
        lack = f"Not all of its {expected} pods {'are running' if made else 'exist'}"
        progress.say(PODS_READY, False, "InsufficientPodsReady", lack)
        grace = self._tolerance.warmup if made else self._tolerance.admission
        trouble = Trouble(
            "InsufficientPodsReady", f"{lack}: {started} have started and {phases['Pending']} are pending"
        )
        return self._after(progress.since(DEPLOYED, PODS_READY) + grace, trouble)

    def _after(self, deadline: datetime, trouble: Trouble) -> Trouble | Wake:
        return Wake(deadline) if self._now < deadline else trouble


def has_failed(pod: ReportedPod) -> bool:
    """One that was told to stop is its owner's to replace."""
    return pod.status.phase == "Failed" and not pod.deleting
