"""What is wrong with the spec of a Ray cluster, wherever it stands. Its templates are taken to have the right shape."""

from collections.abc import Mapping

from roadstead.api.checks import (
    Errors,
    check_amount,
    check_label_value,
    check_labels,
    check_service_name,
    entry,
    is_dns_subdomain,
    shown,
)
from roadstead.api.embedded import plain
from roadstead.api.meta import FieldError, Object
from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.cluster import NodeGroup, RayCluster, RayClusterSpec, WorkerGroup

MAX_WORKERS = 10_000
MAX_GROUPS = 100
MAX_CLUSTER_NAME = 53
AUTOSCALER_V2 = "RAY_enable_autoscaler_v2"

_PORTS = ("port", "dashboard-port", "dashboard-agent-listen-port", "metrics-export-port")


def check_name(named: Object, most: int) -> Errors:
    name = named.metadata.name
    if len(name) > most:
        yield FieldError("metadata.name", f"has {len(name)} characters; the limit is {most}")
    else:
        yield from check_service_name(name, "metadata.name")


def check_cluster(cluster: RayCluster) -> Errors:
    yield from check_name(cluster, MAX_CLUSTER_NAME)
    yield from check_spec(cluster.spec, "spec", cluster.metadata.annotations, own=cluster.origin == "RayCluster")


def check_spec(spec: RayClusterSpec, path: str, annotations: Mapping[str, str], *, own: bool = False) -> Errors:
    """`own`: it is no RayJob's or RayService's."""
    if len(spec.worker_group_specs) > MAX_GROUPS:
        yield FieldError(f"{path}.workerGroupSpecs", f"may have at most {MAX_GROUPS} entries")
        return
    empty = [at for at, each in spec.groups() if not plain(each.template).get("spec", {}).get("containers")]
    for at in empty:
        yield FieldError(f"{path}.{at}.template.spec.containers", "needs at least one container, which runs Ray")
    if empty:
        return
    for at, group in spec.groups():
        yield from _check_group(group, f"{path}.{at}")
    yield from _check_workers(spec, path)
    yield from _check_autoscaling(spec, path)
    yield from _check_redis(spec, path, annotations)
    yield from _check_auth(spec, path, own=own)
    yield from _check_unsupported(spec, path)
    if (type := spec.head_group_spec.service_type) not in ("", "ClusterIP", "NodePort", "LoadBalancer"):
        problem = f"must be ClusterIP, NodePort or LoadBalancer, not {shown(type)}"
        yield FieldError(f"{path}.headGroupSpec.serviceType", problem)
    if stated := plain(spec.head_group_spec.head_service).get("metadata", {}).get("name"):
        yield from check_service_name(stated, f"{path}.headGroupSpec.headService.metadata.name")
    if spec.upgrade_strategy and spec.upgrade_strategy.type and not own:
        yield FieldError(f"{path}.upgradeStrategy", "is only for a RayCluster that stands alone")


def ray_container(group: NodeGroup) -> Json:
    """As the user wrote it."""
    container: Json = plain(group.template)["spec"]["containers"][0]
    return container


def ray_variables(group: NodeGroup) -> dict[str, Json]:
    """Those that the user has given its Ray container."""
    return {each["name"]: each for each in ray_container(group).get("env", ())}


def autoscaler_v2(spec: RayClusterSpec) -> bool:
    if spec.autoscaler_options and spec.autoscaler_options.version:
        return spec.autoscaler_options.version == "v2"
    return ray_variables(spec.head_group_spec).get(AUTOSCALER_V2, {}).get("value") in ("1", "true")


def _check_group(group: NodeGroup, path: str) -> Errors:
    params, at = group.ray_start_params, f"{path}.rayStartParams"
    if "labels" in params:
        yield FieldError(entry(at, "labels"), f"use {path}.labels instead")
    for name in sorted(params.keys() & {"num-cpus", "num-gpus", "memory", "resources"}) if group.resources else ():
        yield FieldError(entry(at, name), f"cannot be combined with {path}.resources")
    for name in (each for each in _PORTS if each in params):
        if not (
            params[name].isascii() and params[name].isdecimal() and len(params[name]) < 6 and int(params[name]) < 2**16
        ):
            yield FieldError(entry(at, name), f"must be a port, not {shown(params[name])}")
    yield from check_labels(group.labels, f"{path}.labels")
    for name, amount in group.resources.items():
        yield from check_amount(amount, entry(f"{path}.resources", name))


def _check_workers(spec: RayClusterSpec, path: str) -> Errors:
    seen = {names.HEAD_GROUP}
    for index, group in enumerate(spec.worker_group_specs):
        here, name = f"{path}.workerGroupSpecs[{index}]", group.group_name
        if not is_dns_subdomain(name.lower()):
            yield FieldError(
                f"{here}.groupName", f"{shown(name)} cannot be in a pod's name; use letters, digits and '-'"
            )
        elif name.lower() in seen:
            yield FieldError(f"{here}.groupName", f"{shown(name)} is already the name of a group")
        else:
            yield from check_label_value(name, f"{here}.groupName")
        seen.add(name.lower())
        yield from _check_size(group, here)
    if (total := sum(each.wanted_pods for each in spec.worker_group_specs)) > MAX_WORKERS:
        yield FieldError(f"{path}.workerGroupSpecs", f"would run {total} workers; the limit is {MAX_WORKERS}")


def _check_size(group: WorkerGroup, path: str) -> Errors:
    sizes = {"minReplicas": group.min_replicas, "maxReplicas": group.max_replicas, "numOfHosts": group.num_of_hosts}
    for name, size in sizes.items():
        if size < 0:
            yield FieldError(f"{path}.{name}", f"cannot be negative, but is {size}")
    if group.min_replicas > group.max_replicas >= 0:
        yield FieldError(f"{path}.minReplicas", f"is {group.min_replicas}, above maxReplicas, {group.max_replicas}")


def _check_autoscaling(spec: RayClusterSpec, path: str) -> Errors:
    options, v2 = spec.autoscaler_options, autoscaler_v2(spec)
    if options and options.version and AUTOSCALER_V2 in ray_variables(spec.head_group_spec):
        yield FieldError(f"{path}.autoscalerOptions.version", f"cannot be combined with the variable {AUTOSCALER_V2}")
    if options and (options.idle_timeout_seconds or 0) < 0:
        yield FieldError(f"{path}.autoscalerOptions.idleTimeoutSeconds", "cannot be negative")
    for at, group in spec.groups():
        here, restarts = f"{path}.{at}", plain(group.template)["spec"].get("restartPolicy", "Never")
        if spec.enable_in_tree_autoscaling and options and options.version == "v2" and restarts != "Never":
            yield FieldError(f"{here}.template.spec.restartPolicy", "must be Never under version v2 of the autoscaler")
        if not isinstance(group, WorkerGroup):
            continue
        if group.suspend and spec.enable_in_tree_autoscaling:
            yield FieldError(f"{here}.suspend", "cannot be combined with autoscaling")
        for name, value in (("idleTimeoutSeconds", group.idle_timeout_seconds), ("priority", group.priority or None)):
            if value is not None and not v2:
                yield FieldError(f"{here}.{name}", f"needs {path}.autoscalerOptions.version v2")
        if (group.idle_timeout_seconds or 0) < 0:
            yield FieldError(f"{here}.idleTimeoutSeconds", "cannot be negative")
        if group.priority and not spec.at_least(2, 56):
            yield FieldError(f"{here}.priority", f"needs a {path}.rayVersion of 2.56 or later")


def _check_redis(spec: RayClusterSpec, path: str, annotations: Mapping[str, str]) -> Errors:
    head, options, here = spec.head_group_spec, spec.gcs_fault_tolerance_options, f"{path}.gcsFaultToleranceOptions"
    variables = ray_variables(head)
    if options is None:
        if "RAY_REDIS_ADDRESS" in variables and annotations.get(names.FAULT_TOLERANT, "").lower() != "true":
            yield FieldError(here, "is needed for the variable RAY_REDIS_ADDRESS, or nothing would clean Redis up")
        return
    if options.backend == "rocksdb" or options.storage:
        yield FieldError(f"{here}.backend", "only redis is supported")
    elif not options.redis_address:
        yield FieldError(f"{here}.redisAddress", "is required")
    older = {
        "annotation": annotations.keys() & {names.FAULT_TOLERANT, names.STORAGE_NAMESPACE},
        "variable": variables.keys() & {"RAY_REDIS_ADDRESS", "REDIS_USERNAME", "REDIS_PASSWORD"},
        "start parameter": head.ray_start_params.keys() & {"redis-username", "redis-password"},
    }
    for what, found in older.items():
        yield from (FieldError(here, f"cannot be combined with the {what} {name}") for name in sorted(found))


def _check_auth(spec: RayClusterSpec, path: str, *, own: bool) -> Errors:
    auth, here = spec.auth_options, f"{path}.authOptions"
    if spec.token_auth and not spec.at_least(2, 52):
        yield FieldError(f"{here}.mode", f"needs a {path}.rayVersion of 2.52 or later")
    if auth and auth.secret_name and not is_dns_subdomain(auth.secret_name):
        yield FieldError(f"{here}.secretName", f"{shown(auth.secret_name)} cannot be the name of a Secret")
    if auth and auth.enable_k8s_token_auth:
        if not own:
            yield FieldError(f"{here}.enableK8sTokenAuth", "is only for a RayCluster that stands alone")
        elif not (spec.token_auth and spec.at_least(2, 55)) or auth.secret_name:
            yield FieldError(f"{here}.enableK8sTokenAuth", "needs the mode token, no secretName, and Ray 2.55 or later")


def _check_unsupported(spec: RayClusterSpec, path: str) -> Errors:
    if spec.network_policy:
        yield FieldError(f"{path}.networkPolicy", "is not supported; annotate it roadstead.dev/network-policies=true")
    if spec.tls_options and spec.tls_options.enabled:
        yield FieldError(f"{path}.tlsOptions", "is not supported; annotate it roadstead.dev/mtls=true")
    if spec.history_server_options:
        yield FieldError(f"{path}.historyServerOptions", "is not supported")
