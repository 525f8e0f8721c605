"""From flavors, cohorts and ClusterQueues to trees of quota."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from roadstead.api.kueue.cluster_queue import ClusterQueueSpec
from roadstead.api.kueue.cohort import CohortSpec
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.quota import ResourceGroup
from roadstead.api.quantity import QuantityError, parse_quantity
from roadstead.scheduling.queue import FlavorGroup, Inactive, Queue
from roadstead.scheduling.quota import Node
from roadstead.scheduling.tree import Tree
from roadstead.scheduling.waitlist import FROM_THE_TOP

MAX_DEPTH = 64
"""Cohorts above a ClusterQueue."""


class QueueSetting(NamedTuple):
    spec: ClusterQueueSpec
    terminating: bool = False


class _Member(NamedTuple):
    name: str
    spec: ClusterQueueSpec
    inactive: Inactive | None
    groups: tuple[FlavorGroup, ...]
    placed: bool  # false if it has to stand alone, without quota, because its quota cannot be worked out


class _Plan(NamedTuple):
    """All that one tree is built from. While it stays equal, the tree is left alone."""

    cohorts: dict[str, CohortSpec]
    members: list[_Member]


class Forest:
    def __init__(self) -> None:
        self.flavors: dict[str, ResourceFlavor] = {}
        self.cohorts: dict[str, CohortSpec] = {}
        self.settings: dict[str, QueueSetting] = {}
        # Also has the queues that are gone, or not here yet, for as long as Workloads name them.
        self.queues: dict[str, Queue] = {}
        self.tree_of: dict[Queue, Tree] = {}
        self._built: dict[tuple[str, str], tuple[_Plan, Tree]] = {}

    def rebuild(self) -> list[Tree]:
        """Bring the trees in line with the settings, and return those that are new."""
        for name, queue in list(self.queues.items()):
            if name not in self.settings and not queue.holders and not len(queue.waitlist):
                del self.queues[name]
        built, fresh = {}, []
        for root, plan in self._plans().items():
            if (before := self._built.get(root)) and before[0] == plan:
                built[root] = before
            else:
                built[root] = plan, self._grow(plan)
                fresh.append(built[root][1])
        self._built = built
        self.tree_of = {queue: tree for _, tree in built.values() for queue in tree.queues}
        return fresh

    def _plans(self) -> dict[tuple[str, str], _Plan]:
        plans: dict[tuple[str, str], _Plan] = {}
        lineages = {name: self._lineage(name) for name in self.cohorts}
        for name in sorted(self.settings.keys() | self.queues.keys()):
            setting = self.settings.get(name)
            if setting is None:
                absent = Inactive("NotFound", "it does not exist")
                plans["queue", name] = _Plan({}, [_Member(name, ClusterQueueSpec(), absent, (), False)])
                continue
            spec, inactive = setting.spec, self._inactive(setting)
            lineage = lineages.get(spec.cohort_name, [spec.cohort_name]) if spec.cohort_name else []
            lineage = _unreadable("its", spec.resource_groups) or lineage
            if isinstance(lineage, Inactive):
                plans["queue", name] = _Plan({}, [_Member(name, spec, inactive or lineage, (), False)])
                continue
            root = ("cohort", lineage[-1]) if lineage else ("queue", name)
            plan = plans.setdefault(root, _Plan({}, []))
            plan.members.append(_Member(name, spec, inactive, () if inactive else tuple(self._groups(spec)), True))
            plan.cohorts.update({each: self.cohorts.get(each, CohortSpec()) for each in lineage})
        # A cohort without queues still lends its own quota.
        for lineage in lineages.values():
            if not isinstance(lineage, Inactive) and (home := plans.get(("cohort", lineage[-1]))):
                home.cohorts.update({each: self.cohorts.get(each, CohortSpec()) for each in lineage})
        return plans

    def _lineage(self, name: str) -> list[str] | Inactive:
        """The cohort and its ancestors, or what is wrong with them."""
        lineage: list[str] = []
        while name:
            if name in lineage:
                return Inactive("CohortHasCycle", f"cohort {name} is its own ancestor")
            if len(lineage) == MAX_DEPTH:
                return Inactive("CohortTooDeep", f"it has more than {MAX_DEPTH} cohorts above it")
            lineage.append(name)
            spec = self.cohorts.get(name, CohortSpec())
            if fault := _unreadable(f"cohort {name}'s", spec.resource_groups):
                return fault
            name = spec.parent_name
        return lineage

    def _inactive(self, setting: QueueSetting) -> Inactive | None:
        spec = setting.spec
        if setting.terminating:
            return Inactive("Terminating", "it is being deleted")
        if spec.stop_policy != "None":
            return Inactive("Stopped", "it is stopped")
        flavors = [flavor.name for group in spec.resource_groups for flavor in group.flavors]
        if missing := [name for name in flavors if name not in self.flavors]:
            return Inactive("FlavorNotFound", f"it names a missing ResourceFlavor: {', '.join(missing)}")
        if checks := spec.admission_checks_strategy:
            names = ", ".join(check.name for check in checks.admission_checks)
            return Inactive("AdmissionCheckNotFound", f"it names a missing AdmissionCheck: {names}")
        return None

    def _groups(self, spec: ClusterQueueSpec) -> Iterator[FlavorGroup]:
        for group in spec.resource_groups:
            yield FlavorGroup(frozenset(group.covered_resources), tuple(self.flavors[f.name] for f in group.flavors))

    def _grow(self, plan: _Plan) -> Tree:
        cohorts = {name: Node(name) for name in sorted(plan.cohorts)}
        quotas: dict[Node, Iterable[ResourceGroup]] = {}
        for name, node in cohorts.items():
            node.parent = cohorts.get(plan.cohorts[name].parent_name)
            quotas[node] = plan.cohorts[name].resource_groups
        queues = []
        for member in plan.members:
            queue = self.queues.setdefault(member.name, Queue(member.name))
            _reset(queue, member)
            queue.parent = cohorts.get(member.spec.cohort_name)
            quotas[queue] = member.spec.resource_groups if member.placed else ()
            queues.append(queue)

        leaves_first = sorted(quotas, key=lambda node: -len(list(node.path())))
        for node in leaves_first:
            if node.parent:
                node.parent.children.append(node)
                node.parent.height = max(node.parent.height, node.height + 1)
        for node in leaves_first:
            node.endow(quotas[node])
        for queue in queues:
            for holder in queue.all_holders():
                holder.put_back()
        tree = Tree(leaves_first[-1], queues)
        tree.wake()
        return tree


def _reset(queue: Queue, member: _Member) -> None:
    queue.spec, queue.inactive, queue.groups = member.spec, member.inactive, member.groups
    queue.covered = frozenset(resource for group in member.groups for resource in group.resources)
    queue.accounts = {}
    waitlist = queue.waitlist
    for waiter in waitlist:
        waiter.positions = FROM_THE_TOP
        waitlist.step_back(waiter)
    if queue.strict:
        waitlist.favourite = None


def _unreadable(whose: str, groups: Iterable[ResourceGroup]) -> Inactive | None:
    """The webhook refuses such quota, but it may have been stored while no webhook was registered."""
    try:
        for quota in (quota for group in groups for flavor in group.flavors for quota in flavor.resources):
            for amount in quota.nominal_quota, quota.borrowing_limit, quota.lending_limit:
                parse_quantity(amount or 0)
    except QuantityError as error:
        return Inactive("InvalidQuota", f"{whose} quota cannot be read: {error}")
    return None
