"""The rules of quota and preemption, worked out from what a `World` has stored, without the core's arithmetic.

The core keeps running totals of what is lent and kept. This recomputes one signed *balance* per node: its own quota,
less its own usage, plus its children's balances, each capped at the child's lending limit. A balance may go as far
below zero as the node's borrowing limit, and a root's not at all.
"""

import math
from collections import Counter

from roadstead.api.core import read_template
from roadstead.api.quantity import to_units
from roadstead.scheduling.decisions import Admit, Preempt
from tests.scheduling.world import World


def needed(job, pod_set):
    done = sum(each.count for each in job.workload.status.reclaimable_pods if each.name == pod_set.name)
    return max(0, pod_set.count - done)


def per_pod(pod_set):
    requests = read_template(pod_set.template).spec.containers[0].resources.requests
    return {resource: to_units(resource, amount) for resource, amount in requests.items()} | {"pods": 1}


def charge(job):
    """What a Workload that holds quota should be charged, by (flavor, resource)."""
    usage = Counter()
    for pod_set, given in zip(job.workload.spec.pod_sets, job.admission.pod_set_assignments, strict=True):
        for resource, flavor in given.flavors.items():
            usage[flavor, resource] += per_pod(pod_set)[resource] * min(given.count, needed(job, pod_set))
    return +usage


def holdings(world):
    """By name, the queue and the usage of all who hold quota. Victims are among them until they are released."""
    return {name: (job.queue, charge(job)) for name, job in world.jobs.items() if job.admission}


def without(held, names):
    return {name: holding for name, holding in held.items() if name not in names}


class Books:
    """Nodes are named as their objects are, so no queue may share a name with a cohort."""

    def __init__(self, world):
        self.parent = {name: each.spec.parent_name for name, each in world.cohorts.items()}
        self.parent |= {name: each.spec.cohort_name for name, each in world.queues.items()}
        self.quota = {
            (name, (flavor.name, quota.name)): [
                math.inf if amount is None else to_units(quota.name, amount)
                for amount in (quota.nominal_quota, quota.borrowing_limit, quota.lending_limit)
            ]
            for name, each in (world.cohorts | world.queues).items()
            for group in each.spec.resource_groups
            for flavor in group.flavors
            for quota in flavor.resources
        }

    def _limits(self, node, pool):
        return self.quota.get((node, pool), (0, math.inf, math.inf))

    def path(self, node):
        """The node and its ancestors, or None if they form a cycle."""
        path = []
        while node:
            if node in path:
                return None
            path.append(node)
            node = self.parent.get(node)
        return path

    def balance(self, node, pool, held):
        own = self._limits(node, pool)[0] - sum(usage.get(pool, 0) for queue, usage in held.values() if queue == node)
        children = [child for child, parent in self.parent.items() if parent == node]
        return own + sum(min(self.balance(child, pool, held), self._limits(child, pool)[2]) for child in children)

    def overdrawn(self, queue, usage, held):
        """The (node, pool) pairs above the queue that would be beyond their limit with `usage` added."""
        return [
            (node, pool)
            for node in self.path(queue)
            for pool, amount in usage.items()
            if amount
            and self.balance(node, pool, held | {None: (queue, usage)})
            < (-self._limits(node, pool)[1] if self.parent.get(node) else 0)
        ]

    def covers(self, node, queue, usage, held):
        """Whether `node` would borrow none of the pools if `queue` took `usage`."""
        return all(self.balance(node, pool, held | {None: (queue, usage)}) >= 0 for pool in usage)


def is_active(world, name):
    spec = world.queues[name].spec if name in world.queues else None
    return (
        spec is not None
        and spec.stop_policy == "None"
        and Books(world).path(name) is not None
        and all(flavor.name in world.flavors for group in spec.resource_groups for flavor in group.flavors)
    )


class AuditedWorld(World):
    """A world that checks every decision."""

    def round(self):
        self._before = holdings(self)
        self._firm_before = any(claim.firm for claim in self._claims().values())
        return super().round()

    def _claims(self):
        # The one look inside: a Preempt does not say which flavors and size its preemptor is after.
        return {key: claim for tree in self.scheduler._forest.tree_of.values() for key, claim in tree.claims.items()}

    def store(self, decision):
        match decision:
            case Admit(request):
                assert request.key in self.waiting
                others = holdings(self)
                super().store(decision)
                self._check_grant(self.jobs[request.key])
                self._check_limits(self.jobs[request.key], others)
            case Preempt(victim, preemptor, ground):
                assert victim.key in self.running
                assert preemptor.key in self.waiting
                plan = self._claims()[preemptor.key].assignment
                rest = without(self._before, {each.holder.key for each in plan.victims})
                self._check_policy(self.jobs[victim.key], self.jobs[preemptor.key], ground, plan.usage, rest)
                self._check_need(victim.key, self.jobs[preemptor.key], plan.usage, rest)
                super().store(decision)
            case _:
                super().store(decision)

    def _check_grant(self, job):
        assert is_active(self, job.queue), "admitted by an inactive queue"
        groups = self.queues[job.queue].spec.resource_groups
        for pod_set, given in zip(job.workload.spec.pod_sets, job.admission.pod_set_assignments, strict=True):
            most = needed(job, pod_set)
            assert min(pod_set.min_count or most, most) <= given.count <= most, "admitted at the wrong size"
            asked = {resource for resource, each in per_pod(pod_set).items() if each * given.count}
            assert asked - {"pods"} <= given.flavors.keys(), "admitted without a flavor"
            for group in groups:
                chosen = {given.flavors.get(resource) for resource in asked.intersection(group.covered_resources)}
                assert len(chosen) <= 1, "admitted on two flavors of one group"
                assert chosen <= {flavor.name for flavor in group.flavors}, "admitted on a foreign flavor"

    def _check_limits(self, job, others):
        books, usage = Books(self), charge(job)
        for node, pool in books.overdrawn(job.queue, usage, others):
            # A cut in quota can leave a cohort overdrawn. Using what was never lent to it makes that no worse.
            after = books.balance(node, pool, others | {None: (job.queue, usage)})
            assert after == books.balance(node, pool, others), f"limit exceeded: {pool} in {node}"

    def _check_policy(self, victim, preemptor, ground, usage, rest):
        policy = self.queues[preemptor.queue].spec.preemption
        theirs, ours = victim.workload.spec.priority, preemptor.workload.spec.priority
        if victim.queue == preemptor.queue:
            newer = victim.workload.metadata.creation_timestamp > preemptor.workload.metadata.creation_timestamp
            allowed = {
                "LowerPriority": theirs < ours,
                "LowerOrNewerEqualPriority": theirs < ours or (theirs == ours and newer),
            }
            assert ground == "InClusterQueue"
            assert allowed.get(policy.within_cluster_queue), "against policy: withinClusterQueue"
            return

        allowed = {"LowerPriority": theirs < ours, "Any": True}
        assert allowed.get(policy.reclaim_within_cohort), "against policy: reclaimWithinCohort"
        books = Books(self)
        home, away = books.path(preemptor.queue), books.path(victim.queue)
        assert home[-1] == away[-1], "against policy: another tree"
        if self.rules.fair_strategies:
            assert ground in ("InCohortReclamation", "InCohortFairSharing")
            lent = any(books.balance(victim.queue, pool, self._before) < 0 for pool in usage)
            assert lent or self._firm_before, "against policy: no borrower"
            return
        if ground == "InCohortReclaimWhileBorrowing":
            rule = policy.borrow_within_cohort
            threshold = math.inf if rule.max_priority_threshold is None else rule.max_priority_threshold
            assert rule.policy == "LowerPriority", "against policy: borrowWithinCohort"
            assert theirs < ours and theirs <= threshold, "against policy: borrowWithinCohort's priorities"
        else:
            assert ground == "InCohortReclamation"
        if self._firm_before:
            return  # the preemptor may have been judged with the firm claims already met
        for node in set(away) - set(home):
            assert any(books.balance(node, pool, self._before) < 0 for pool in usage), "against policy: no borrower"
        if ground == "InCohortReclamation":
            owed = any(books.covers(node, preemptor.queue, usage, rest) for node in set(home) - set(away))
            assert owed, "against policy: nothing to reclaim"

    def _check_need(self, victim, preemptor, usage, rest):
        books, queue = Books(self), preemptor.queue
        if self._firm_before:
            return
        spared = rest | {victim: self._before[victim]}
        # A victim can also be needed to keep the preemptor from borrowing.
        would_borrow = books.covers(queue, queue, usage, rest) and not books.covers(queue, queue, usage, spared)
        assert books.overdrawn(queue, usage, spared) or would_borrow, f"needless victim: {victim}"
