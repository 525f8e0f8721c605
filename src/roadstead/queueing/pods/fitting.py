"""Keeps a Workload in line with what its pods, or their parent, ask for now.

Without quota it is simply updated. With quota it cannot be, so it is first put on hold, once no pod uses that quota.
"""

from collections.abc import Iterator

from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.kube.effects import Effect, Priority, patch
from roadstead.queueing.jobs import upkeep
from roadstead.queueing.jobs.terms import prebuilt_name
from roadstead.queueing.pods.claim import Claim, Incomplete, composed, ordered
from roadstead.queueing.pods.parents import Order
from roadstead.queueing.pods.pod import QUEUED_PODS, Stage
from roadstead.queueing.pods.roster import Roster
from roadstead.queueing.pods.visit import Visit

WINDING_DOWN = "roadstead.dev/scaled-to-zero"
"""On a Workload whose parent wanted no pods while some still ran. It may then come back at any size."""


class Fitting:
    def __init__(self, visit: Visit, workload: Workload, roster: Roster) -> None:
        self._visit = visit
        self._workload = workload
        self._roster = roster
        self._fault = ""
        self._claim = claim = self._current_claim()
        self.paused = visit.order is not None and not visit.order.size
        """Whether its parent wants no pods."""
        self.misfit = claim.misfit(workload) if claim and not self.paused else None
        """Why no pod may run on the Workload as it is."""
        # To ask for more pods is no reason to stop a service that runs.
        regroups = visit.order is not None and visit.order.kind.regroups
        may_stop = regroups or WINDING_DOWN in workload.metadata.annotations or not roster.at[Stage.RUNNING]
        if claim and not self.misfit and may_stop and claim.outgrows(workload):
            self.misfit = "it needs more pods"
        if claim and not self.misfit and regroups and claim.moves(workload):
            self.misfit = "it must be placed anew"

    @property
    def reason_to_hold(self) -> str | None:
        if self._visit.order and self.paused:
            return f"Its {self._visit.order.kind.resource.kind} is scaled to zero"
        order, roster = self._visit.order, self._roster
        if (
            order
            and not order.kind.regroups
            and order.kind.running(order.parent)
            and not (roster.pods or roster.owners)
        ):
            return "Its pods were adopted, and run on the Workload that they started with"
        return self.misfit and f"It is being queued again: {self.misfit}"

    def _current_claim(self) -> Claim | None:
        """Pods can be asked only while none has started."""
        visit, gated = self._visit, self._roster.at[Stage.GATED]
        try:
            if visit.order:
                return ordered(visit.order)
            if gated and self._roster.untouched and not prebuilt_name(gated[0]):
                return composed(gated, visit.policy.copied_labels)
        except Incomplete:
            pass
        except ValueError as error:
            self._fault = str(error)
        return None

    def steps(self) -> Iterator[Effect]:
        visit, workload, claim = self._visit, self._workload, self._claim
        if self._fault:
            yield from visit.tell(self._roster.pods, "ErrWorkloadCompose", f"Its Workload cannot follow: {self._fault}")
        if visit.order:
            yield from self._mark_winding_down()
        if self.paused:
            return
        at_rest = workload.quota is None
        if claim:
            yield from upkeep.updates(
                visit.catalog, claim.resource, claim.job, claim.pod_sets, workload, at_rest=at_rest
            )
        elif lead := next((each for each in self._roster.pods if each.live and not each.provided_for), None):
            at_rest = at_rest and bool(prebuilt_name(lead))
            yield from upkeep.updates(
                visit.catalog, QUEUED_PODS, lead, workload.spec.pod_sets, workload, at_rest=at_rest
            )
        if visit.order:
            yield from self._correct_pods(visit.order)
            yield from self._resize(claim) if claim and workload.quota and not self.misfit else ()

    def _mark_winding_down(self) -> Iterator[Effect]:
        workload = self._workload
        marked = WINDING_DOWN in workload.metadata.annotations
        wanted = bool(workload.quota and self._roster.at[Stage.RUNNING] and (self.paused or (marked and self.misfit)))
        if wanted != marked:
            changes = {"metadata": {"annotations": {WINDING_DOWN: "true" if wanted else None}}}
            yield patch(WORKLOADS, workload, changes, Priority.JOB)

    def _correct_pods(self, order: Order) -> Iterator[Effect]:
        for pod in self._roster.at[Stage.GATED]:
            if metadata := order.corrections(pod):
                yield patch(QUEUED_PODS, pod, {"metadata": metadata}, Priority.JOB)

    def _resize(self, claim: Claim) -> Iterator[Effect]:
        """A hook refuses to resize a group, but cannot see the scale subresource without seeing everybody's."""
        workload, roster = self._workload, self._roster
        if claim.outgrows(workload):
            size = sum(each.count for each in workload.spec.pod_sets)
            message = f"It was admitted with {size} pods, and any others stay gated; to grow, scale it to zero first"
            yield from self._visit.tell((), "CannotGrow", message)
        elif not roster.in_doubt and all(roster.crews[each.name].on_nodes <= each.count for each in claim.pod_sets):
            pod_sets = tuple(roster.crews[each.name].pod_set.replace(count=each.count) for each in claim.pod_sets)
            if pod_sets != workload.spec.pod_sets:
                yield patch(WORKLOADS, workload, {"spec": {"podSets": pod_sets}}, Priority.RELEASE)
