"""What is wrong with a RayJob or a RayService, and the YAML and JSON that they hold as text."""

import json
from collections.abc import Mapping
from itertools import pairwise

from roadstead.api.checks import Errors, entry, shown
from roadstead.api.documents import read_documents
from roadstead.api.duration import parse_duration
from roadstead.api.embedded import plain
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.job import DeletionStrategy, Mode, RayJobSpec
from roadstead.api.ray.service import RayService
from roadstead.api.ray.validation import check_spec
from roadstead.api.recent import recent

MAX_OWNER_NAME = 47
"""That of a RayJob or a RayService, whose clusters' names have six characters more."""
MAX_YAML_BYTES = 256 * 1024

BY_STRENGTH = ("DeleteNone", "DeleteWorkers", "DeleteCluster", "DeleteSelf")


@recent(128)
def read_map(text: str) -> Json:
    """From YAML or JSON. Shared between callers: never change the result. Raises `ValueError`, with the cause."""
    if len(data := text.encode()) > MAX_YAML_BYTES:
        raise ValueError(f"it is larger than {MAX_YAML_BYTES // 1024} KiB")
    match read_documents(data):
        case []:
            return {}
        case [dict() as found]:
            return json.loads(json.dumps(found, allow_nan=False, default=str))  # type: ignore[no-any-return]
    raise ValueError("it must be one map")


def initializing_timeout(annotations: Mapping[str, str]) -> float | None:
    """Seconds. Raises `ValueError`."""
    if (text := annotations.get(names.INITIALIZING_TIMEOUT)) is None:
        return None
    if (seconds := parse_duration(f"{text}s" if text.isdecimal() else text).total_seconds()) <= 0:
        raise ValueError("it must be more than 0")
    return seconds


def check_job_spec(spec: RayJobSpec, path: str, annotations: Mapping[str, str]) -> Errors:
    if spec.ray_cluster_spec:
        yield from check_spec(spec.ray_cluster_spec, f"{path}.rayClusterSpec", annotations)
    elif not spec.cluster_selector:
        yield FieldError(f"{path}.rayClusterSpec", "is required, unless there is a clusterSelector")
    if spec.cluster_selector and not spec.cluster_selector.get(names.CLUSTER):
        yield FieldError(entry(f"{path}.clusterSelector", names.CLUSTER), "is required")
    if spec.submission_mode not in tuple(Mode):
        yield FieldError(
            f"{path}.submissionMode", f"must be one of {', '.join(Mode)}, not {shown(spec.submission_mode)}"
        )
    submitter = plain(spec.submitter_pod_template).get("spec", {}).get("containers", [])
    if spec.submitter_pod_template and not submitter:
        yield FieldError(f"{path}.submitterPodTemplate.spec.containers", "needs at least one container")
    if not (
        spec.entrypoint.strip() or spec.submission_mode == Mode.INTERACTIVE or (submitter and "command" in submitter[0])
    ):
        yield FieldError(f"{path}.entrypoint", "is required")
    for name, text in (("runtimeEnvYAML", spec.runtime_env_yaml), ("entrypointResources", spec.entrypoint_resources)):
        yield from _check_map(text, f"{path}.{name}")
    for name, number, least in (
        ("backoffLimit", spec.backoff_limit, 0),
        ("submitterConfig.backoffLimit", spec.submitter_config.backoff_limit if spec.submitter_config else None, 0),
        ("ttlSecondsAfterFinished", spec.ttl_seconds_after_finished, 0),
        ("activeDeadlineSeconds", spec.active_deadline_seconds, 1),
        ("entrypointNumCpus", spec.entrypoint_num_cpus, 0),
        ("entrypointNumGpus", spec.entrypoint_num_gpus, 0),
    ):
        if number is not None and number < least:
            yield FieldError(f"{path}.{name}", f"must be at least {least}, not {number}")
    yield from _check_combinations(spec, path)
    if spec.deletion_strategy:
        yield from _check_deletion(spec, spec.deletion_strategy, f"{path}.deletionStrategy")


def check_service_spec(service: RayService) -> Errors:
    spec, annotations = service.spec, service.metadata.annotations
    yield from check_spec(spec.ray_cluster_config, "spec.rayClusterConfig", annotations)
    yield from _check_map(spec.serve_config_v2, "spec.serveConfigV2")
    if plain(spec.ray_cluster_config.head_group_spec.head_service).get("metadata", {}).get("name"):
        path = "spec.rayClusterConfig.headGroupSpec.headService.metadata.name"
        yield FieldError(path, "cannot be set, since two clusters exist during an upgrade")
    sort = spec.upgrade_strategy.type if spec.upgrade_strategy else ""
    if sort == "NewClusterWithIncrementalUpgrade":
        yield FieldError(
            "spec.upgradeStrategy.type", "an incremental upgrade through a gateway is not supported; use NewCluster"
        )
    elif sort not in ("", "NewCluster", "None"):
        yield FieldError("spec.upgradeStrategy.type", f"must be NewCluster or None, not {shown(sort)}")
    try:
        initializing_timeout(annotations)
    except ValueError as error:
        yield FieldError(entry("metadata.annotations", names.INITIALIZING_TIMEOUT), str(error))


def _check_map(text: str, path: str) -> Errors:
    try:
        read_map(text)
    except ValueError as error:
        yield FieldError(path, f"cannot be read: {error}")


def _check_combinations(spec: RayJobSpec, path: str) -> Errors:
    sidecar = spec.submission_mode == Mode.SIDECAR
    stated = {
        "suspend": spec.suspend,
        "ttlSecondsAfterFinished": spec.ttl_seconds_after_finished,
        "backoffLimit": spec.backoff_limit,
        "submissionMode": sidecar,
        "submitterPodTemplate": spec.submitter_pod_template,
        "submitterConfig": spec.submitter_config,
    }
    keeps_cluster = not (spec.shutdown_after_job_finishes or spec.cluster_selector)
    for applies, fields, problem in (
        (
            spec.cluster_selector,
            ("suspend", "backoffLimit", "submissionMode"),
            "needs a cluster of its own, not a clusterSelector",
        ),
        (keeps_cluster, ("suspend",), "needs shutdownAfterJobFinishes"),
        (keeps_cluster and not spec.deletion_strategy, ("ttlSecondsAfterFinished",), "needs shutdownAfterJobFinishes"),
        (spec.submission_mode == Mode.INTERACTIVE, ("backoffLimit",), f"cannot be used in {Mode.INTERACTIVE}"),
        (sidecar, ("submitterPodTemplate", "submitterConfig"), f"cannot be used in {Mode.SIDECAR}"),
    ):
        yield from (FieldError(f"{path}.{name}", problem) for name in fields if applies and stated[name])
    head = plain(spec.ray_cluster_spec.head_group_spec.template).get("spec", {}) if spec.ray_cluster_spec else {}
    if sidecar and head.get("restartPolicy", "Never") != "Never":
        at = f"{path}.rayClusterSpec.headGroupSpec.template.spec.restartPolicy"
        yield FieldError(at, f"must be Never in {Mode.SIDECAR}")


def _check_deletion(spec: RayJobSpec, strategy: DeletionStrategy, path: str) -> Errors:
    outcomes = {"onSuccess": strategy.on_success, "onFailure": strategy.on_failure}
    policies = {f"{path}.{name}.policy": each.policy for name, each in outcomes.items() if each}
    policies |= {
        f"{path}.deletionRules[{index}].policy": each.policy for index, each in enumerate(strategy.deletion_rules)
    }
    autoscales = spec.ray_cluster_spec and spec.ray_cluster_spec.enable_in_tree_autoscaling
    for at, policy in policies.items():
        if policy is None:
            yield FieldError(at, "is required")
        elif policy in ("DeleteCluster", "DeleteWorkers") and spec.cluster_selector:
            yield FieldError(at, "needs a cluster of its own, not a clusterSelector")
        elif policy == "DeleteWorkers" and autoscales:
            yield FieldError(at, "DeleteWorkers cannot be combined with autoscaling")
        elif policy == "DeleteNone" and spec.shutdown_after_job_finishes:
            yield FieldError(at, "DeleteNone contradicts shutdownAfterJobFinishes")
    if strategy.deletion_rules and spec.shutdown_after_job_finishes:
        yield FieldError(f"{path}.deletionRules", "cannot be combined with shutdownAfterJobFinishes")
    ranked = sorted(
        (rule.condition.job_status or "", BY_STRENGTH.index(rule.policy), rule.condition.ttl_seconds, index)
        for index, rule in enumerate(strategy.deletion_rules)
    )
    for (case, strength, ttl, other), (next_case, next_strength, next_ttl, index) in pairwise(ranked):
        if (case, strength) == (next_case, next_strength):
            yield FieldError(f"{path}.deletionRules[{index}]", f"has the policy and the condition of rule {other}")
        elif case == next_case and strength and next_ttl < ttl:
            problem = f"must be at least {ttl}, that of rule {other}, which deletes less"
            yield FieldError(f"{path}.deletionRules[{index}].condition.ttlSeconds", problem)
