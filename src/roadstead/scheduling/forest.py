"""From flavors, cohorts and ClusterQueues to trees of quota."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from roadstead.api.kueue.cluster_queue import AdmissionCheckRule, ClusterQueueSpec
from roadstead.api.kueue.cohort import CohortSpec
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.names import MULTIKUEUE, PROVISIONING_CONTROLLER
from roadstead.api.kueue.quota import FairSharing, ResourceGroup
from roadstead.api.meta import FieldError
from roadstead.api.own.policy import Policy
from roadstead.api.quantity import QuantityError, parse_quantity
from roadstead.scheduling.ledger import Ledger
from roadstead.scheduling.purse import Purse
from roadstead.scheduling.queue import FlavorGroup, Inactive, Queue
from roadstead.scheduling.quota import Node
from roadstead.scheduling.topology.terrain import Ground, Terrain
from roadstead.scheduling.tree import Tree
from roadstead.scheduling.waitlist import FROM_THE_TOP

MAX_DEPTH = 64
"""Cohorts above a ClusterQueue."""


class QueueSetting(NamedTuple):
    spec: ClusterQueueSpec
    terminating: bool = False
    policy: Policy | FieldError = Policy()


class CheckSetting(NamedTuple):
    controller: str
    active: bool


class _Member(NamedTuple):
    name: str
    spec: ClusterQueueSpec
    inactive: Inactive | None
    groups: tuple[FlavorGroup, ...]
    placed: bool  # false if it has to stand alone, without quota, because its quota cannot be worked out
    terrains: dict[str, Terrain] = {}
    provisioned: frozenset[str] = frozenset()
    policy: Policy = Policy()


class _Plan(NamedTuple):
    """All that one tree is built from. While it stays equal, the tree is left alone."""

    cohorts: dict[str, CohortSpec]
    members: list[_Member]


class Forest:
    def __init__(self, ledger: Ledger) -> None:
        self.ground = Ground()
        self.topologies: dict[str, tuple[str, ...]] = {}
        self.checks: dict[str, CheckSetting] = {}
        self.terrains: dict[str, Terrain] = {}  # by flavor
        self.flavors: dict[str, ResourceFlavor] = {}
        self.cohorts: dict[str, CohortSpec] = {}
        self.settings: dict[str, QueueSetting] = {}
        # Also has the queues that are gone, or not here yet, for as long as Workloads name them.
        self.queues: dict[str, Queue] = {}
        self.cohort_nodes: dict[str, Node] = {}
        self.tree_of: dict[Queue, Tree] = {}
        self._ledger = ledger
        self._built: dict[tuple[str, str], tuple[_Plan, Tree]] = {}

    def take_settings(self, other: "Forest") -> None:
        self.topologies, self.checks, self.flavors = dict(other.topologies), dict(other.checks), dict(other.flavors)
        self.cohorts, self.settings = dict(other.cohorts), dict(other.settings)
        self.ground.hosts = dict(other.ground.hosts)

    def rebuild(self) -> list[Tree]:
        """Bring the trees in line with the settings, and return those that are new."""
        for name, queue in list(self.queues.items()):
            if name not in self.settings and not queue.holders and not len(queue.waitlist):
                del self.queues[name]
        self.terrains = {name: terrain for name in self.flavors if (terrain := self._terrain(name))}
        built, fresh = {}, []
        for root, plan in _joined_by_nodes(self._plans()).items():
            if (before := self._built.get(root)) and before[0] == plan:
                built[root] = before
            else:
                built[root] = plan, self._grow(plan)
                fresh.append(built[root][1])
        self._built = built
        self.tree_of = {queue: tree for _, tree in built.values() for queue in tree.queues}
        self.cohort_nodes = {node.name: node for queue in self.tree_of for node in queue.path() if node is not queue}
        return fresh

    def _terrain(self, name: str) -> Terrain | None:
        flavor, before = self.flavors[name], self.terrains.get(name)
        if not (levels := self.topologies.get(flavor.spec.topology_name)):
            return None
        unchanged = before and (before.flavor, before.levels) == (flavor, levels)
        return before if unchanged else Terrain(flavor, levels, self.ground)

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
            groups = () if inactive else tuple(self._groups(spec))
            terrains = {each: self.terrains[each] for each in spec.flavor_names if each in self.terrains}
            policy = setting.policy if isinstance(setting.policy, Policy) else Policy()
            plan.members.append(_Member(name, spec, inactive, groups, True, terrains, self._provisioned(spec), policy))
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
        if isinstance(setting.policy, FieldError):  # It was stored while no webhook was registered.
            return Inactive("InvalidPolicy", f"its policy cannot be read: {setting.policy}")
        if missing := [name for name in spec.flavor_names if name not in self.flavors]:
            return Inactive("FlavorNotFound", f"it names a missing ResourceFlavor: {', '.join(missing)}")
        if missing := [rule.name for rule in spec.check_rules if rule.name not in self.checks]:
            return Inactive("AdmissionCheckNotFound", f"it names a missing AdmissionCheck: {', '.join(missing)}")
        if idle := [rule.name for rule in spec.check_rules if not self.checks[rule.name].active]:
            return Inactive("AdmissionCheckInactive", f"it names an inactive AdmissionCheck: {', '.join(idle)}")
        if abroad := self._rules(spec, MULTIKUEUE):
            return self._misdirected(spec, abroad)  # Its pods are placed by the workers, which have the Topologies.
        for name in spec.flavor_names:
            if (topology := self.flavors[name].spec.topology_name) and name not in self.terrains:
                return Inactive("TopologyNotFound", f"its flavor {name} names a missing Topology: {topology}")
        return None

    def _misdirected(self, spec: ClusterQueueSpec, abroad: list[AdmissionCheckRule]) -> Inactive | None:
        names = ", ".join(rule.name for rule in abroad)
        if len(abroad) > 1:
            return Inactive("MultipleMultiKueueAdmissionChecks", f"it names more than one MultiKueue check: {names}")
        if abroad[0].on_flavors and not set(spec.flavor_names) <= set(abroad[0].on_flavors):
            problem = f"its MultiKueue check {names} does not apply to all its flavors"
            return Inactive("MultiKueueAdmissionCheckAppliedPerFlavor", problem)
        if provisioning := self._rules(spec, PROVISIONING_CONTROLLER):
            problem = f"it has both {names} and {provisioning[0].name}, which belongs in the workers' queues"
            return Inactive("MultiKueueWithProvisioningRequest", problem)
        return None

    def _rules(self, spec: ClusterQueueSpec, *controllers: str) -> list[AdmissionCheckRule]:
        known = (rule for rule in spec.check_rules if rule.name in self.checks)
        return [rule for rule in known if self.checks[rule.name].controller in controllers]

    def _provisioned(self, spec: ClusterQueueSpec) -> frozenset[str]:
        rules = self._rules(spec, PROVISIONING_CONTROLLER, MULTIKUEUE)
        return frozenset(flavor for rule in rules for flavor in rule.on_flavors or spec.flavor_names)

    def _groups(self, spec: ClusterQueueSpec) -> Iterator[FlavorGroup]:
        for group in spec.resource_groups:
            yield FlavorGroup(frozenset(group.covered_resources), tuple(self.flavors[f.name] for f in group.flavors))

    def _grow(self, plan: _Plan) -> Tree:
        cohorts = {name: Node(name) for name in sorted(plan.cohorts)}
        quotas: dict[Node, Iterable[ResourceGroup]] = {}
        for name, node in cohorts.items():
            node.parent = cohorts.get(plan.cohorts[name].parent_name)
            node.weight = weight_of(plan.cohorts[name].fair_sharing)
            quotas[node] = plan.cohorts[name].resource_groups
        queues = []
        for member in plan.members:
            queue = self.queues.setdefault(member.name, Queue(member.name, self.ground))
            _reset(queue, member)
            scope = member.spec.admission_scope
            by_usage = self._ledger.enabled and scope and scope.admission_mode == "UsageBasedAdmissionFairSharing"
            queue.waitlist.order_by(self._ledger.score if by_usage else None, member.policy.ageing)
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
                queue.charge(holder.usage)
        tree = Tree(queues)
        tree.wake()
        return tree


def weight_of(sharing: FairSharing | None) -> float:
    """The webhook refuses what counts as 0 here, but may not have been registered."""
    try:
        return max(0, float(parse_quantity(sharing.weight))) if sharing else 1
    except QuantityError:
        return 0


def _joined_by_nodes(plans: dict[tuple[str, str], _Plan]) -> dict[tuple[str, str], _Plan]:
    """Queues that could place pods on one node compete for it, so they are scheduled together, cohort or not."""
    claimed: dict[tuple[str, str], set[Terrain]] = {}
    for root, plan in list(plans.items()):
        if own := {terrain for member in plan.members for terrain in member.terrains.values()}:
            for rival in [key for key, theirs in claimed.items() if any(a.may_overlap(b) for a in own for b in theirs)]:
                own |= claimed.pop(rival)
                plan.cohorts.update(plans[rival].cohorts)
                plan.members[:0] = plans.pop(rival).members
            claimed[root] = own
    return plans


def _reset(queue: Queue, member: _Member) -> None:
    queue.spec, queue.inactive, queue.groups = member.spec, member.inactive, member.groups
    queue.covered = frozenset(resource for group in member.groups for resource in group.resources)
    queue.terrains, queue.provisioned = member.terrains, member.provisioned
    queue.always_places = bool(member.terrains) and len(member.terrains) == len(member.spec.flavor_names)
    queue.weight = weight_of(member.spec.fair_sharing)
    queue.accounts = {}
    queue.policy = member.policy
    if not member.policy.budget:
        queue.purse = Purse()
    waitlist = queue.waitlist
    waitlist.doubt()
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
