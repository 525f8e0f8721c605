"""What the CRDs cannot demand of flavors, queues and cohorts. `old` is the stored object, or None on creation."""

from collections.abc import Sequence
from fractions import Fraction

from roadstead.api.checks import (
    Errors,
    check_amount,
    check_label_value,
    check_labels,
    check_qualified_name,
    check_selector,
    did_you_mean,
    newly_wrong,
    shown,
)
from roadstead.api.core import Toleration
from roadstead.api.kueue.cluster_queue import ClusterQueue, ClusterQueueSpec
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.quota import FairSharing, ResourceGroup, ResourceQuota
from roadstead.api.meta import FieldError
from roadstead.api.own.policy import check_budget, check_policy
from roadstead.api.quantity import parse_quantity

MAX_FLAVORS = 256
MAX_RESOURCES = 256
MAX_QUOTAS_PER_GROUP = 512


def validate_flavor(new: ResourceFlavor, old: ResourceFlavor | None) -> list[FieldError]:
    return newly_wrong(_check_flavor, new, old)


def validate_cluster_queue(new: ClusterQueue, old: ClusterQueue | None) -> list[FieldError]:
    errors = newly_wrong(_check_cluster_queue, new, old)
    if old and new.spec.concurrent_admission_policy != old.spec.concurrent_admission_policy:
        errors.append(FieldError("spec.concurrentAdmissionPolicy", "cannot change; create another ClusterQueue"))
    return errors


def validate_cohort(new: Cohort, old: Cohort | None) -> list[FieldError]:
    return newly_wrong(_check_cohort, new, old)


def validate_local_queue(new: LocalQueue, old: LocalQueue | None) -> list[FieldError]:
    errors = newly_wrong(lambda queue: _check_weight(queue.spec.fair_sharing), new, old)
    # The CRD's rule sees only a field that is there before and after, so it could be got round in two steps.
    if old and old.spec.cluster_queue and not new.spec.cluster_queue:
        errors.append(FieldError("spec.clusterQueue", "cannot be removed; delete the LocalQueue instead"))
    return errors


def check_tolerations(tolerations: Sequence[Toleration], path: str) -> Errors:
    for index, toleration in enumerate(tolerations):
        if toleration.key:
            yield from check_qualified_name(toleration.key, f"{path}[{index}].key")


def _check_flavor(flavor: ResourceFlavor) -> Errors:
    yield from check_labels(flavor.spec.node_labels, "spec.nodeLabels")
    yield from check_tolerations(flavor.spec.tolerations, "spec.tolerations")
    first_with: dict[tuple[str, str], str] = {}
    for index, taint in enumerate(flavor.spec.node_taints):
        path = f"spec.nodeTaints[{index}]"
        yield from check_qualified_name(taint.key, f"{path}.key")
        yield from check_label_value(taint.value, f"{path}.value")
        if (first := first_with.setdefault((taint.key, taint.effect), path)) != path:
            yield FieldError(path, f"has the same key and effect as {first}")


def _check_cluster_queue(queue: ClusterQueue) -> Errors:
    spec = queue.spec
    yield from _check_groups(spec.resource_groups)
    yield from _check_size(spec.resource_groups)
    for quota, path in _quotas(spec.resource_groups):
        yield from _check_quota(quota, path, missing_parent="" if spec.cohort_name else "spec.cohortName")
        yield from _check_lending(quota, path)
    yield from _check_weight(spec.fair_sharing)
    yield from _check_admission_checks(spec)
    yield from check_policy(queue)
    yield from check_budget(queue, [name for group in spec.resource_groups for name in group.covered_resources])
    if spec.namespace_selector:
        yield from check_selector(spec.namespace_selector, "spec.namespaceSelector")


def _check_cohort(cohort: Cohort) -> Errors:
    # A cohort also lends what its members lend to it, so its lending limit may exceed its own quota.
    spec = cohort.spec
    yield from _check_groups(spec.resource_groups)
    for quota, path in _quotas(spec.resource_groups):
        yield from _check_quota(quota, path, missing_parent="" if spec.parent_name else "spec.parentName")
    yield from _check_weight(spec.fair_sharing)


def _quotas(groups: Sequence[ResourceGroup]) -> list[tuple[ResourceQuota, str]]:
    return [
        (quota, f"spec.resourceGroups[{g}].flavors[{f}].resources[{r}]")
        for g, group in enumerate(groups)
        for f, flavor in enumerate(group.flavors)
        for r, quota in enumerate(flavor.resources)
    ]


def _check_groups(groups: Sequence[ResourceGroup]) -> Errors:
    resource_at: dict[str, str] = {}
    flavor_at: dict[str, str] = {}
    for g, group in enumerate(groups):
        for r, resource in enumerate(group.covered_resources):
            path = f"spec.resourceGroups[{g}].coveredResources[{r}]"
            yield from check_qualified_name(resource, path)
            if (first := resource_at.setdefault(resource, path)) != path:
                yield FieldError(path, f"{shown(resource)} is already at {first}; a resource belongs to one group only")
        for f, flavor in enumerate(group.flavors):
            path = f"spec.resourceGroups[{g}].flavors[{f}]"
            if (first := flavor_at.setdefault(flavor.name, path)) != path:
                problem = f"{shown(flavor.name)} is already at {first}; a flavor belongs to one group only"
                yield FieldError(f"{path}.name", problem)
            for r, (quota, covered) in enumerate(zip(flavor.resources, group.covered_resources, strict=False)):
                if quota.name != covered:
                    problem = f"must be {shown(covered)}, not {shown(quota.name)}; follow the order of coveredResources"
                    yield FieldError(f"{path}.resources[{r}].name", problem)


def _check_size(groups: Sequence[ResourceGroup]) -> Errors:
    if (flavors := sum(len(group.flavors) for group in groups)) > MAX_FLAVORS:
        yield FieldError("spec.resourceGroups", f"may have at most {MAX_FLAVORS} flavors in all, not {flavors}")
    if (resources := sum(len(group.covered_resources) for group in groups)) > MAX_RESOURCES:
        yield FieldError("spec.resourceGroups", f"may cover at most {MAX_RESOURCES} resources in all, not {resources}")
    for index, group in enumerate(groups):
        if (quotas := sum(len(flavor.resources) for flavor in group.flavors)) > MAX_QUOTAS_PER_GROUP:
            problem = f"may have at most {MAX_QUOTAS_PER_GROUP} pairs of flavor and resource, not {quotas}"
            yield FieldError(f"spec.resourceGroups[{index}]", problem)


def _check_quota(quota: ResourceQuota, path: str, *, missing_parent: str) -> Errors:
    yield from check_amount(quota.nominal_quota, f"{path}.nominalQuota")
    for name, limit in (("borrowingLimit", quota.borrowing_limit), ("lendingLimit", quota.lending_limit)):
        if limit is not None:
            yield from check_amount(limit, f"{path}.{name}")
            if missing_parent:
                yield FieldError(f"{path}.{name}", f"needs a cohort to share with; set {missing_parent} or remove it")


def _check_lending(quota: ResourceQuota, path: str) -> Errors:
    nominal, limit = quota.nominal_quota, quota.lending_limit
    if limit is None or check_amount(nominal, path) or check_amount(limit, path):
        return
    if parse_quantity(limit) > parse_quantity(nominal):
        yield FieldError(f"{path}.lendingLimit", f"cannot exceed the nominalQuota of {nominal}, but is {limit}")


def _check_weight(sharing: FairSharing | None) -> Errors:
    if sharing is None:
        return
    path = "spec.fairSharing.weight"
    if errors := check_amount(sharing.weight, path):
        yield from errors
    elif parse_quantity(sharing.weight) == Fraction(1, 10**9):
        # Every smaller weight is rounded up to this one, so such weights could not be told apart.
        yield FieldError(path, f"must be 0 or more than 1n, not {sharing.weight}")


def _check_admission_checks(spec: ClusterQueueSpec) -> Errors:
    flavors = spec.flavor_names
    for index, rule in enumerate(spec.check_rules):
        if strangers := [name for name in rule.on_flavors if name not in flavors]:
            yield FieldError(
                f"spec.admissionChecksStrategy.admissionChecks[{index}].onFlavors",
                f"this queue has no flavor {' or '.join(map(shown, strangers))}{did_you_mean(strangers[0], flavors)}",
            )
