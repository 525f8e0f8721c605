"""Changes the nodes of Workloads that hold quota: when nodes were made for them, fail, or are no longer needed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from roadstead.api.kueue.layout import Address, Layout, pack
from roadstead.api.kueue.workload import WORKLOADS, Admission, PodSet, PodSetAssignment, Workload
from roadstead.api.nodes import Node
from roadstead.api.pods import Pod
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Wake, event
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.revision import Revision
from roadstead.queueing.topology.survey import (
    Placed,
    Survey,
    address_of,
    hostnames,
    placed_names,
    placed_sets,
    workload_keys,
)
from roadstead.scheduling.obstacles import NoRoom, describe
from roadstead.scheduling.topology.repair import repair
from roadstead.scheduling.topology.siting import Party, find_plan
from roadstead.scheduling.topology.wish import read_wish
from roadstead.scheduling.workloads import needed_counts, stored_footprint

RETRY = timedelta(seconds=5)
_DEFERRED = object()


class _Move(NamedTuple):
    admission: Admission
    reason: str
    message: str


class Placer:
    def __init__(self, catalog: Catalog, admitter: Admitter, survey: Survey, writer: Writer) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self._survey = survey
        self._depending_on = catalog.workloads.index(_dependencies)
        # Like an admission, a move takes its nodes at once, and stands until the Workload has another version.
        self._moves: dict[str, _Move] = {}
        self.controller = Controller("placement", self._reconcile, writer)
        self.on_hosts: list[Callable[[str], None]] = [self.controller.add]
        """Called with a Workload's key when its hosts have changed."""

        catalog.workloads.on_change(self._workload_changed)
        survey.on_node.append(self._node_changed)
        survey.pods.on_change(self._pod_changed)
        survey.nodes.on_live.append(self._listed)
        survey.pods.on_live.append(self._listed)

    def _workload_changed(self, key: str, _: Workload | None, new: Workload | None) -> None:
        self._moves.pop(key, None)
        if new and _has_topology(new):
            self.controller.add(key)

    def _node_changed(self, old: Node | None, new: Node | None) -> None:
        for dependency in {*hostnames(old), *hostnames(new), _DEFERRED}:
            self._notify(self._depending_on[dependency])

    def _pod_changed(self, _: str, old: Pod | None, new: Pod | None) -> None:
        for key in workload_keys(old):
            if placed_names(self._catalog.workloads.get(key)):
                self.controller.add(key)

    def _listed(self) -> None:
        self._notify([each for each in self._catalog.workloads if _has_topology(each)])

    def _notify(self, workloads: list[Workload]) -> None:
        for workload in workloads:
            for notify in self.on_hosts:
                notify(workload.key)

    def closed(self, workload: Workload, placed: Placed) -> set[Address]:
        """The hosts of a pod set that would not take its pods now."""
        party = self._party(workload, placed.pod_set, placed.given) if placed.layout.by_host else None
        if party is None:
            return set()
        usable = party.terrain.usable(party.pods.constraints)
        return {address for address, _ in placed.layout.domains if party.terrain.leaf(address) not in usable}

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        workload = self._catalog.workloads.get(key)
        if not (workload and (quota := workload.quota) and self._survey.live) or workload.holds("Evicted"):
            return
        revision = Revision(workload, now)
        if key not in self._moves:
            if _deferred(quota):
                yield from self._place(workload, quota, now)
            elif spared := self._spared(workload):
                self._move(workload, quota, spared, "NodesReleased", "Gave up the places that it no longer needs")
            else:
                self._repair(revision, quota)
        if move := self._moves.get(key):
            revision.change(Priority.ADMISSION, admission=move.admission, unhealthy_nodes=())
            revision.note(move.reason, move.message)
        yield from revision.effects()

    def _place(self, workload: Workload, quota: Admission, now: datetime) -> Iterator[Effect]:
        if any(each.state != "Ready" for each in workload.status.admission_checks):
            return
        pod_sets = {each.name: each for each in workload.spec.pod_sets}
        parties = [self._party(workload, pod_sets[each.name], each) for each in _deferred(quota)]
        if not all(parties):
            problem = "its flavor's topology is gone, or its pods could no longer be created"
        elif isinstance(plan := find_plan(filter(None, parties)), NoRoom):
            problem = describe([plan])
        else:
            self._move(workload, quota, plan.layouts, "TopologyAssigned", "Placed on the nodes that were provided")
            return
        yield event(WORKLOADS, workload, "SecondPassFailed", f"It cannot be placed yet: {problem}", warning=True)
        yield Wake(now + RETRY)

    def _spared(self, workload: Workload) -> dict[str, Layout]:
        """Smaller layouts for the pod sets that need fewer places than they have, once it is clear which they need."""
        needed, layouts = needed_counts(workload), {}
        for pod_set, _, layout in placed_sets(workload):
            places = Counter(dict(layout.domains))
            if needed[pod_set.name] < places.total() and not self._survey.stopping(workload):
                used = Counter(address_of(pod, layout) for pod in self._survey.pods_of(workload, pod_set.name))
                kept = tuple((address, min(count, used[address])) for address, count in layout.domains if used[address])
                if used.total() == sum(count for _, count in kept) == needed[pod_set.name]:
                    layouts[pod_set.name] = layout._replace(domains=kept)
        return layouts

    def _repair(self, revision: Revision, quota: Admission) -> None:
        workload = revision.stored
        sets = [each for each in placed_sets(workload) if each.layout.by_host]
        lost = {host for each in sets for host in self._lost(workload, each)}
        parties = [self._party(workload, each.pod_set, each.given) for each in sets] if lost else []
        if not (lost and all(parties)):
            revision.change(Priority.STATUS, unhealthy_nodes=())
            return
        names = ", ".join(sorted(lost)[:8])
        layouts = repair(list(filter(None, parties)), {each.given.name: each.layout for each in sets}, lost)
        if isinstance(layouts, NoRoom):
            revision.evict("NodeFailures", f"It has lost the node {names}, and no other can stand in")
        else:
            self._move(workload, quota, layouts, "NodeReplaced", f"Moved the pods of {names} to other nodes")

    def _lost(self, workload: Workload, placed: Placed) -> set[str]:
        """A host that takes no pods is kept while any of them still runs there, since it may well come back."""
        closed = {address[-1] for address in self.closed(workload, placed)}
        reported = {each.name for each in workload.status.unhealthy_nodes}
        if not (closed or reported):
            return set()
        occupied = {pod.spec.node_name for pod in self._survey.pods_of(workload, placed.pod_set.name)}
        lost = {host for host in closed if occupied.isdisjoint(node.key for node in self._survey.nodes_called[host])}
        lost |= reported & {address[-1] for address, _ in placed.layout.domains}
        # Near its end a job needs fewer places, and an autoscaler may well remove the nodes that it has left idle.
        left = sum(count for address, count in placed.layout.domains if address[-1] not in lost)
        return lost if left < needed_counts(workload)[placed.pod_set.name] else set()

    def _party(self, workload: Workload, pod_set: PodSet, given: PodSetAssignment) -> Party | None:
        terrain = next(filter(None, map(self._admitter.scheduler.terrain, given.flavors.values())), None)
        if terrain is None:
            return None
        try:
            surroundings = self._admitter.intake.surroundings(workload.metadata.namespace)
            pods = surroundings.demand(pod_set, pod_set.count if given.count is None else given.count)
            wish = read_wish(pod_set.topology_request, terrain.levels)
        except ValueError:
            return None
        wanted = pods.constraints
        for check in workload.status.admission_checks:
            for update in (each for each in check.pod_set_updates if each.name == pod_set.name):
                wanted = wanted.replace(
                    node_selector=(*wanted.node_selector, *sorted(update.node_selector.items())),
                    tolerations=wanted.tolerations + update.tolerations,
                )
        return Party(pods.replace(constraints=wanted), terrain, wish)

    def _move(
        self, workload: Workload, quota: Admission, layouts: Mapping[str, Layout], reason: str, message: str
    ) -> None:
        def moved(given: PodSetAssignment) -> PodSetAssignment:
            if given.name not in layouts:
                return given
            delayed = "Ready" if given.delayed_topology_request else None
            return given.replace(topology_assignment=pack(layouts[given.name]), delayed_topology_request=delayed)

        admission = quota.replace(pod_set_assignments=tuple(map(moved, quota.pod_set_assignments)))
        self._moves[workload.key] = _Move(admission, reason, message)
        surroundings = self._admitter.intake.surroundings(workload.metadata.namespace)
        self._admitter.scheduler.move(workload.key, stored_footprint(workload, admission, surroundings))
        self._admitter.stir()


def _deferred(quota: Admission) -> list[PodSetAssignment]:
    return [each for each in quota.pod_set_assignments if each.delayed_topology_request == "Pending"]


def _has_topology(workload: Workload) -> bool:
    sets = workload.quota.pod_set_assignments if workload.quota else ()
    return any(each.topology_assignment or each.delayed_topology_request for each in sets)


def _dependencies(workload: Workload) -> Iterator[object]:
    """The hosts that it was given, or the mark of those that wait for any."""
    if (quota := workload.quota) and _deferred(quota):
        yield _DEFERRED
    for placed in placed_sets(workload):
        if placed.layout.by_host:
            yield from (address[-1] for address, _ in placed.layout.domains)
