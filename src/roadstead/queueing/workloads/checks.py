"""Admission checks as a Workload meets them: which ones apply to it, and what follows from their verdicts."""

from roadstead.api.kueue.cluster_queue import ClusterQueueSpec
from roadstead.api.kueue.workload import Admission, AdmissionCheckState, Workload
from roadstead.kube.effects import Priority
from roadstead.queueing.revision import Revision

MAX_CHECKS = 8
"""The most that a Workload's status can list, although a ClusterQueue may name more."""
BY_CHECK = "AdmissionCheck"
"""The reason of an eviction, and the cause of a deactivation."""


def required_checks(queue: ClusterQueueSpec, admission: Admission | None) -> list[str]:
    """Until the flavors are chosen, only the checks that apply whichever they will be."""
    rules = queue.check_rules
    if not rules:
        return []
    if admission is None:
        return sorted(r.name for r in rules if not r.on_flavors or set(queue.flavor_names) <= set(r.on_flavors))
    given = {flavor for each in admission.pod_set_assignments for flavor in each.flavors.values()}
    return sorted(r.name for r in rules if not r.on_flavors or not given.isdisjoint(r.on_flavors))


def list_checks(revision: Revision, names: list[str]) -> None:
    workload = revision.workload
    known = {each.name: each for each in workload.status.admission_checks}
    if known.keys() != set(names):
        since = revision.now.replace(microsecond=0)
        states = tuple(
            known.get(name) or AdmissionCheckState(name=name, state="Pending", message="", last_transition_time=since)
            for name in names
        )
        revision.change(Priority.ADMISSION if workload.quota else Priority.MESSAGE, admission_checks=states)


def checks_saying(workload: Workload, state: str) -> list[AdmissionCheckState]:
    return [each for each in workload.status.admission_checks if each.state == state]


def quote(checks: list[AdmissionCheckState]) -> str:
    return "; ".join(
        f"AdmissionCheck {each.name} says {each.state}{f' ({each.message})' if each.message else ''}" for each in checks
    )


def heed_rejection(revision: Revision) -> bool:
    if rejecting := checks_saying(revision.workload, "Rejected"):
        revision.deactivate(BY_CHECK, quote(rejecting))
        revision.note("AdmissionCheckRejected", f"Deactivated: {quote(rejecting)}", warning=True)
    return bool(rejecting)


def heed_retry(revision: Revision) -> bool:
    if retrying := checks_saying(revision.workload, "Retry"):
        revision.evict(BY_CHECK, quote(retrying))
    return bool(retrying)


def admit_when_cleared(revision: Revision, quota: Admission) -> None:
    workload = revision.workload
    if any(each.state != "Ready" for each in workload.status.admission_checks):
        obstacle = "UnsatisfiedChecks", "Not all its checks are Ready"
    elif any(each.delayed_topology_request == "Pending" for each in quota.pod_set_assignments):
        obstacle = "PendingDelayedTopologyRequests", "Its pods have yet to be placed on the new nodes"
    else:
        revision.admit(quota.cluster_queue)
        return
    if workload.condition("Admitted"):  # As in Kueue, it is absent until it has once been True.
        revision.set("Admitted", False, *obstacle)
