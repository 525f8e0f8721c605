"""What is wrong with a LeaderWorkerSet, or with a change to one. Its templates are taken to have the right shape."""

from msgspec import Raw

from roadstead.api.checks import (
    Errors,
    check_amount,
    check_qualified_name,
    check_service_name,
    entry,
    is_dns_label,
    shown,
)
from roadstead.api.core import read_template
from roadstead.api.embedded import plain
from roadstead.api.equivalence import changed_paths
from roadstead.api.leaderworkerset import names
from roadstead.api.leaderworkerset.model import (
    MAX_GROUPS,
    MAX_SIZE,
    GroupTemplate,
    LeaderWorkerSet,
    LeaderWorkerSetSpec,
    percentage,
)
from roadstead.api.meta import FieldError
from roadstead.api.model import Json

GROUP = "spec.leaderWorkerTemplate"
LEADER, WORKER = f"{GROUP}.leaderTemplate", f"{GROUP}.workerTemplate"

MAX_STATEFUL_SET_NAME = 52
"""Kubernetes labels each of its pods with the name and a hash."""

_ROLLING = "spec.rolloutStrategy.rollingUpdateConfiguration"


def templates_of(group: GroupTemplate) -> dict[str, Raw]:
    """By path."""
    return {path: each for path, each in ((LEADER, group.leader_template), (WORKER, group.worker_template)) if each}


def claim_of(template: Raw) -> Json:
    """All of a volume claim template that counts."""
    claim = plain(template)
    kept = ("accessModes", "storageClassName", "volumeMode", "resources")
    spec = {name: value for name, value in claim.get("spec", {}).items() if name in kept}
    return {"metadata": {"name": claim.get("metadata", {}).get("name", "")}, "spec": spec}


def check_set(lws: LeaderWorkerSet) -> Errors:
    group, annotations = lws.spec.leader_worker_template, lws.metadata.annotations
    if not group.worker_template:
        yield FieldError(WORKER, "is required")
        return
    if lws.spec.replicas > MAX_GROUPS:
        yield FieldError("spec.replicas", f"there can be at most {MAX_GROUPS} groups, not {lws.spec.replicas}")
    if not 1 <= group.size <= MAX_SIZE:
        yield FieldError(f"{GROUP}.size", f"must be from 1 to {MAX_SIZE}, not {group.size}")
    else:
        yield from _check_subgroups(group)
    yield from _check_name(lws)
    yield from _check_rollout(lws.spec)
    yield from _check_claims(group)
    for path, template in templates_of(group).items():
        spec = read_template(template).spec
        if not spec.containers:
            yield FieldError(f"{path}.spec.containers", "needs at least one container")
        for index, container in enumerate(spec.containers):
            here, resources = f"{path}.spec.containers[{index}]", container.resources
            yield from () if container.image else [FieldError(f"{here}.image", "is required")]
            for sort, amounts in (("requests", resources.requests), ("limits", resources.limits)):
                for name, amount in amounts.items():
                    yield from check_amount(amount, entry(f"{here}.resources.{sort}", name))
        if spec.restart_policy not in ("", "Always"):
            problem = f"must be Always, not {shown(spec.restart_policy)}; see {GROUP}.restartPolicy"
            yield FieldError(f"{path}.spec.restartPolicy", problem)
    for key in (names.EXCLUSIVE, names.SUBGROUP_EXCLUSIVE):
        if annotations.get(key):
            yield from check_qualified_name(annotations[key], entry("metadata.annotations", key))
    if names.SUBGROUP_EXCLUSIVE in annotations and not group.sub_group_policy:
        yield FieldError(entry("metadata.annotations", names.SUBGROUP_EXCLUSIVE), f"needs {GROUP}.subGroupPolicy")


def check_change(lws: LeaderWorkerSet, old: LeaderWorkerSet) -> Errors:
    now, before = lws.spec.leader_worker_template, old.spec.leader_worker_template
    if not before.worker_template:
        return
    if now.sub_group_policy != before.sub_group_policy:
        yield FieldError(f"{GROUP}.subGroupPolicy", "cannot be changed, added or removed")
    had, has = ([claim_of(each) for each in group.volume_claim_templates] for group in (before, now))
    for path in changed_paths(had, has, f"{GROUP}.volumeClaimTemplates"):
        yield FieldError(path, "cannot be changed, since a StatefulSet's cannot")


def _check_name(lws: LeaderWorkerSet) -> Errors:
    name, spec = lws.metadata.name, lws.spec
    yield from check_service_name(name, "metadata.name")
    longest = lws.group_name(max(spec.replicas + spec.surge - 1, 0)) if spec.leader_worker_template.size > 1 else name
    if len(name) <= 63 and (excess := len(longest) - MAX_STATEFUL_SET_NAME) > 0:
        yield FieldError(
            "metadata.name",
            f"has {len(name)} characters; with this many groups the limit is {len(name) - excess},"
            f" since the StatefulSet {shown(longest)} could have no pods",
        )


def _check_subgroups(group: GroupTemplate) -> Errors:
    if (policy := group.sub_group_policy) is None:
        return
    size, path = policy.sub_group_size, f"{GROUP}.subGroupPolicy.subGroupSize"
    if size is None:
        yield FieldError(path, "is required")
    elif not 1 <= size <= group.size:
        yield FieldError(path, f"must be from 1 to {group.size}, the size of a group, not {size}")
    elif policy.sub_group_policy_type == "LeaderExcluded" and (group.size - 1) % size:
        yield FieldError(path, f"must divide {group.size - 1}, the number of workers, since the leader is excluded")
    elif group.size % size and (group.size - 1) % size:
        yield FieldError(path, f"must divide {group.size}, the size of a group, or {group.size - 1}, its workers")


def _check_rollout(spec: LeaderWorkerSetSpec) -> Errors:
    rolling = spec.rolling
    amounts = {"maxUnavailable": rolling.max_unavailable, "maxSurge": rolling.max_surge, "partition": rolling.partition}
    errors = [
        FieldError(f"{_ROLLING}.{name}", f"must be a number from 0, or a percentage up to 100%, not {shown(amount)}")
        if isinstance(amount, str)
        else FieldError(f"{_ROLLING}.{name}", f"cannot be negative, but is {amount}")
        for name, amount in amounts.items()
        if (percentage(amount) is None if isinstance(amount, str) else amount < 0)
    ]
    yield from errors
    if not errors and spec.replicas and not (spec.surge or spec.unavailable):
        yield FieldError(f"{_ROLLING}.maxUnavailable", "cannot come to 0 groups while maxSurge does")


def _check_claims(group: GroupTemplate) -> Errors:
    seen = set()
    for index, claim in enumerate(map(claim_of, group.volume_claim_templates)):
        name, path = claim["metadata"]["name"], f"{GROUP}.volumeClaimTemplates[{index}].metadata.name"
        if not is_dns_label(name):
            yield FieldError(
                path, f"{shown(name)} cannot name a volume; use up to 63 lower-case letters, digits and '-'"
            )
        elif name in seen:
            yield FieldError(path, f"{shown(name)} is used twice")
        seen.add(name)
    for name, value in plain(group.persistent_volume_claim_retention_policy).items():
        if value not in ("Retain", "Delete"):
            path = f"{GROUP}.persistentVolumeClaimRetentionPolicy.{name}"
            yield FieldError(path, f"must be Retain or Delete, not {shown(value)}")
