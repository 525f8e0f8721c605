"""What the CRD cannot demand of a Workload. The shape of its pod templates is checked apart, by `TemplateSchema`."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

import msgspec

from roadstead.api.checks import (
    MAX_ERRORS,
    Errors,
    check_amount,
    check_annotations,
    check_labels,
    entry,
    is_dns_subdomain,
    newly_wrong,
    shown,
)
from roadstead.api.core import ResourceList, read_template
from roadstead.api.equivalence import amounts, meaning
from roadstead.api.kueue.names import (
    ADMISSION_GATED_BY_ANNOTATION,
    ELASTIC_JOB_ANNOTATION,
    SLICE_REPLACEMENT_ANNOTATION,
)
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.validation import check_tolerations
from roadstead.api.kueue.workload import Admission, PodSet, PodSetAssignment, Workload, is_elastic
from roadstead.api.meta import FieldError, Object, find_condition
from roadstead.api.model import to_json
from roadstead.api.quantity import to_units

_GATES = entry("metadata.annotations", ADMISSION_GATED_BY_ANNOTATION)
_GATE_PATH = re.compile(r"[A-Za-z0-9/\-._~%!$&'()*+;=:]+")
_FROZEN = "cannot change while quota is reserved"


def validate_workload(new: Workload, old: Workload | None) -> list[FieldError]:
    """`old` is the stored Workload, or None on creation. This serves for updates of the status too."""
    errors = newly_wrong(_check_workload, new, old)
    errors += islice(_check_reclaimable_counts(new, old), MAX_ERRORS)
    if old:
        errors += islice(_check_change(new, old), MAX_ERRORS)
    return errors[:MAX_ERRORS]


def admission_gates(gated: Object) -> list[str]:
    """Of a Workload or of a job."""
    gates = gated.metadata.annotations.get(ADMISSION_GATED_BY_ANNOTATION)
    return [gate.strip() for gate in gates.split(",")] if gates else []


def _reserved(workload: Workload) -> bool:
    condition = find_condition(workload.status.conditions, "QuotaReserved")
    return condition is not None and condition.holds


def _counts(workload: Workload) -> dict[str, int]:
    return {pod_set.name: pod_set.count for pod_set in workload.spec.pod_sets}


# What must hold of any one version of a Workload.


def _check_workload(workload: Workload) -> Errors:
    yield from check_gates(workload)
    shrinkable = []
    for index, pod_set in enumerate(workload.spec.pod_sets):
        path = f"spec.podSets[{index}]"
        yield from _check_template(pod_set.template, f"{path}.template")
        if pod_set.topology_request:
            yield from _check_slices(pod_set.topology_request, f"{path}.topologyRequest.podSetSliceSize")
        if pod_set.min_count is not None:
            shrinkable.append(f"{path}.minCount")
    if len(shrinkable) > 1:
        yield FieldError(shrinkable[1], f"only one pod set may have it, and {shrinkable[0]} is set")
    if shrinkable and is_elastic(workload):
        yield FieldError(shrinkable[0], f"cannot be combined with the annotation {ELASTIC_JOB_ANNOTATION}")
    yield from _check_status(workload)


def check_gates(gated: Object) -> Errors:
    gates = admission_gates(gated)
    for gate in gates:
        domain, _, name = gate.partition("/")
        if len(gate) > 63 or not is_dns_subdomain(domain) or not _GATE_PATH.fullmatch(name):
            yield FieldError(_GATES, f"{shown(gate)} is not a gate such as example.com/budget, of up to 63 characters")
    if len(set(gates)) < len(gates):
        yield FieldError(_GATES, "names a gate twice")


def _check_template(raw: msgspec.Raw, path: str) -> Errors:
    try:
        template = read_template(raw)
    except (msgspec.DecodeError, RecursionError) as error:
        problem, _, below = str(error).partition(" - at `$")
        yield FieldError(path + below.removesuffix("`"), f"cannot be read: {problem}")
        return
    yield from check_labels(template.metadata.labels, f"{path}.metadata.labels")
    yield from check_annotations(template.metadata.annotations, f"{path}.metadata.annotations")
    spec = template.spec
    requirements = {
        f"{path}.spec.{field}[{index}].resources": container.resources
        for field, containers in (("initContainers", spec.init_containers), ("containers", spec.containers))
        for index, container in enumerate(containers)
    }
    if spec.resources:
        requirements[f"{path}.spec.resources"] = spec.resources
    for where, resources in requirements.items():
        yield from _check_resources(resources.requests, f"{where}.requests")
        yield from _check_resources(resources.limits, f"{where}.limits")
    yield from _check_resources(spec.overhead, f"{path}.spec.overhead")


def _check_resources(resources: ResourceList, path: str) -> Errors:
    for name, quantity in resources.items():
        yield from check_amount(quantity, entry(path, name))
    if "pods" in resources:
        yield FieldError(entry(path, "pods"), "cannot be requested; a queue that covers pods counts them itself")


def _check_slices(request: TopologyRequest, path: str) -> Errors:
    size = request.pod_set_slice_size
    if not request.pod_set_slice_required_topology:
        if size is not None:
            yield FieldError(path, "needs podSetSliceRequiredTopology, the level that each slice must stay within")
    elif size is None or size < 1:
        yield FieldError(path, "must be at least 1 when podSetSliceRequiredTopology is set")


def _check_status(workload: Workload) -> Errors:
    status, pod_sets = workload.status, _counts(workload)
    if _reserved(workload):
        if status.admission is None:
            yield FieldError("status.admission", "is required while the condition QuotaReserved is True")
        else:
            for index, assignment in enumerate(status.admission.pod_set_assignments):
                path = f"status.admission.podSetAssignments[{index}]"
                yield from _check_names_pod_set(assignment.name, pod_sets, path)
                yield from _check_usage(assignment, f"{path}.resourceUsage")
    for index, reclaimable in enumerate(status.reclaimable_pods):
        yield from _check_names_pod_set(reclaimable.name, pod_sets, f"status.reclaimablePods[{index}]")
    for index, check in enumerate(status.admission_checks):
        for position, update in enumerate(check.pod_set_updates):
            path = f"status.admissionChecks[{index}].podSetUpdates[{position}]"
            yield from _check_names_pod_set(update.name, pod_sets, path)
            yield from check_labels(update.labels, f"{path}.labels")
            yield from check_annotations(update.annotations, f"{path}.annotations")
            yield from check_labels(update.node_selector, f"{path}.nodeSelector")
            yield from check_tolerations(update.tolerations, f"{path}.tolerations")


def _check_names_pod_set(name: str, pod_sets: Mapping[str, int], path: str) -> Errors:
    if name not in pod_sets:
        yield FieldError(f"{path}.name", f"spec.podSets has no set {shown(name)}")


def _check_usage(assignment: PodSetAssignment, path: str) -> Errors:
    for resource, usage in assignment.resource_usage.items():
        if errors := check_amount(usage, entry(path, resource)):
            yield from errors
        elif assignment.count and to_units(resource, usage) % assignment.count:
            yield FieldError(entry(path, resource), f"{usage} does not divide evenly among {assignment.count} pods")


def _check_reclaimable_counts(new: Workload, old: Workload | None) -> Errors:
    counts = _counts(new)
    for index, reclaimable in enumerate(new.status.reclaimable_pods):
        count = counts.get(reclaimable.name)
        if count is None or reclaimable.count <= count:
            continue
        # Spec and status are written apart, so an elastic job that shrinks leaves a stale count for a moment.
        stale = old and reclaimable in old.status.reclaimable_pods
        if not (old and stale and (is_elastic(new) or _counts(old).get(reclaimable.name) == count)):
            problem = f"cannot exceed the {count} pods of the set, but is {reclaimable.count}"
            yield FieldError(f"status.reclaimablePods[{index}].count", problem)


# What must hold between two versions.


def check_gates_only_go(new: Object, old: Object) -> Errors:
    if added := set(admission_gates(new)) - set(admission_gates(old)):
        yield FieldError(_GATES, f"after creation gates can only be removed, but {shown(min(added))} is new")


def _check_change(new: Workload, old: Workload) -> Errors:
    yield from check_gates_only_go(new, old)
    if _reserved(old):
        yield from _check_pod_sets_kept(new.spec.pod_sets, old.spec.pod_sets)
        if _reserved(new):
            yield from _check_reclaimed_stay(new, old)
    if new.status.admission and old.status.admission and not _same_quota(new.status.admission, old.status.admission):
        yield FieldError("status.admission", "can be set and cleared, but only its topology can be changed")
    yield from _check_ready_checks_kept(new, old)
    cluster = new.status.cluster_name
    chosen_now = cluster and not old.status.cluster_name
    inherited = SLICE_REPLACEMENT_ANNOTATION in new.metadata.annotations
    if chosen_now and not inherited and cluster not in old.status.nominated_cluster_names:
        yield FieldError("status.clusterName", f"{shown(cluster)} was not among the nominatedClusterNames")


def _check_pod_sets_kept(new: tuple[PodSet, ...], old: tuple[PodSet, ...]) -> Errors:
    if len(new) != len(old):
        yield FieldError("spec.podSets", f"their number {_FROZEN}")
        return
    for index, (after, before) in enumerate(zip(new, old, strict=True)):
        if after == before:
            continue
        path = f"spec.podSets[{index}]"
        if after.count > before.count:
            yield FieldError(f"{path}.count", f"cannot rise above {before.count} while quota is reserved")
        now, then = meaning(to_json(after)), meaning(to_json(before))
        if after.name != before.name:
            yield FieldError(f"{path}.name", _FROZEN)
        for field in ("template", "minCount", "topologyRequest"):
            if now.get(field) != then.get(field):
                yield FieldError(f"{path}.{field}", _FROZEN)


def _check_reclaimed_stay(new: Workload, old: Workload) -> Errors:
    """Quota that was given back may already be someone else's."""
    reclaimable = {each.name: each.count for each in new.status.reclaimable_pods}
    counts = _counts(new)
    assignments = new.status.admission.pod_set_assignments if new.status.admission and is_elastic(new) else ()
    shrunk = {each.name for each in assignments if (each.count or 0) > counts.get(each.name, 0)}
    for before in old.status.reclaimable_pods:
        if reclaimable.get(before.name, 0) < before.count and before.name not in shrunk:
            problem = f"the count of {shown(before.name)} cannot fall below {before.count} while quota is reserved"
            yield FieldError("status.reclaimablePods", problem)


def _check_ready_checks_kept(new: Workload, old: Workload) -> Errors:
    promised = {check.name: check.pod_set_updates for check in old.status.admission_checks if check.state == "Ready"}
    for index, check in enumerate(new.status.admission_checks):
        if check.state == "Ready" and check.pod_set_updates != promised.get(check.name, check.pod_set_updates):
            yield FieldError(f"status.admissionChecks[{index}].podSetUpdates", "cannot change while the check is Ready")


def _same_quota(new: Admission, old: Admission) -> bool:
    def quota(admission: Admission) -> Any:
        assignments = admission.pod_set_assignments
        return admission.cluster_queue, [(a.name, a.count, a.flavors, amounts(a.resource_usage)) for a in assignments]

    return new == old or bool(quota(new) == quota(old))
