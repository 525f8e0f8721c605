"""The pods of a cluster."""

from copy import deepcopy

from roadstead.api.embedded import plain
from roadstead.api.model import Json
from roadstead.api.quantity import parse_quantity
from roadstead.api.ray import names
from roadstead.api.ray.cluster import HeadGroup, NodeGroup, RayCluster, WorkerGroup
from roadstead.kinds.ray.cluster import autoscaler
from roadstead.kinds.ray.cluster.auth import authenticate
from roadstead.kinds.ray.cluster.command import (
    SHELL,
    agent_port,
    dashboard_port,
    named_port,
    port_of,
    run_with,
    start_line,
)
from roadstead.kinds.ray.parts import digest
from roadstead.kinds.templates import field_ref, mark, marks_of, only, upsert, variables

SUBMITTER_CONTAINER = "ray-job-submitter"

_SMALL = {"cpu": "200m", "memory": "256Mi"}
_FOR_SERVE = {
    "RAY_timeout_ms_task_wait_for_death_info": 0,
    "RAY_gcs_server_request_timeout_seconds": 5,
    "RAY_SERVE_KV_TIMEOUT_S": 5,
}


def head_host(cluster: RayCluster, domain: str) -> str:
    return f"{cluster.head_service_name}.{cluster.metadata.namespace}.svc.{domain}"


def node_labels(cluster: RayCluster, type: str) -> dict[str, str]:
    name = cluster.metadata.name
    return names.MADE_BY_KUBERAY | {names.CLUSTER: name, names.NODE_TYPE: type, names.IDENTIFIER: f"{name}-{type}"}


def pod_of(cluster: RayCluster, group: NodeGroup, domain: str) -> Json:
    """All that the pods of one group have in common."""
    spec, template, head = cluster.spec, plain(group.template), isinstance(group, HeadGroup)
    pod, host = template["spec"], head_host(cluster, domain)
    ray, port = pod["containers"][0], port_of(spec.head_group_spec, "port", names.GCS_PORT)
    line = start_line(spec, group, ray.get("resources", {}), f"{host}:{port}")
    way_to_head = variables({"FQ_RAY_IP": host, "RAY_IP": cluster.head_service_name})

    upsert(ray, "env", [*variables(_identity(line)), *([] if head else way_to_head)])
    upsert(ray, "env", variables(_usual(cluster, "127.0.0.1" if head else host, port, head=head)), keep=True)
    if head and cluster.uses_redis:
        upsert(ray, "env", redis_variables(cluster), keep=True)
    if spec.enable_in_tree_autoscaling:
        autoscaler.switch_version(spec, pod, head=head)
    if spec.enable_in_tree_autoscaling and head:
        autoscaler.add_autoscaler(cluster, pod)
    for container in pod["containers"]:
        if container is ray or container["name"] in ("autoscaler", SUBMITTER_CONTAINER):
            authenticate(cluster, pod, container)
    if not head:
        pod.setdefault("initContainers", []).append(_waiter(ray, f"{host}:{port}"))
    for container in pod.get("initContainers", ()):
        upsert(container, "env", way_to_head)

    if not cluster.says(names.OWN_COMMAND):
        run_with(ray, line)
    _add_metrics_port(ray, port_of(group, "metrics-export-port", names.METRICS_PORT))
    if "plasma-directory" not in group.ray_start_params:
        _add_shared_memory(pod, ray)
    _add_probes(cluster, group, ray)
    made = {"metadata": marks_of(template), "spec": pod}
    _mark(cluster, group, made)
    return made


def redis_variables(cluster: RayCluster) -> list[Json]:
    options, head = cluster.spec.gcs_fault_tolerance_options, cluster.spec.head_group_spec
    env = variables({"RAY_external_storage_namespace": _storage_namespace(cluster)})
    if options is None:  # The job that cleans up has no start parameters.
        stated = ((name, head.ray_start_params.get(f"redis-{name.lower()}")) for name in ("USERNAME", "PASSWORD"))
        return [*env, *variables({f"REDIS_{name}": value for name, value in stated if value})]
    credentials = {"REDIS_USERNAME": options.redis_username, "REDIS_PASSWORD": options.redis_password}
    given = [{"name": name} | plain(each) for name, each in credentials.items() if each]
    return [*env, *variables({"RAY_REDIS_ADDRESS": options.redis_address}), *given]


def within_means(ray: Json) -> Json:
    """The resources of a small helper. It asks for no more than the Ray container, so that it costs no more quota."""
    resources = ray.get("resources", {})
    asked = resources.get("limits", {}) | resources.get("requests", {})
    limits = {name: small for name, small in _SMALL.items() if name in asked}
    return {
        "requests": {name: min(small, asked[name], key=parse_quantity) for name, small in limits.items()},
        "limits": limits,
    }


def _storage_namespace(cluster: RayCluster) -> str:
    options, stated = (
        cluster.spec.gcs_fault_tolerance_options,
        cluster.metadata.annotations.get(names.STORAGE_NAMESPACE),
    )
    return (options and options.external_storage_namespace) or stated or cluster.metadata.uid


def _identity(line: str) -> dict[str, str | Json]:
    return {
        "RAY_CLUSTER_NAME": field_ref(f"metadata.labels['{names.CLUSTER}']"),
        "RAY_CLUSTER_NAMESPACE": field_ref("metadata.namespace"),
        "RAY_CLOUD_INSTANCE_ID": field_ref("metadata.name"),
        "RAY_NODE_TYPE_NAME": field_ref(f"metadata.labels['{names.NODE_GROUP}']"),
        "KUBERAY_GEN_RAY_START_CMD": line,
    }


def _usual(cluster: RayCluster, host: str, port: int, *, head: bool) -> dict[str, str | int]:
    env: dict[str, str | int] = {"RAY_ADDRESS": f"{host}:{port}", "RAY_PORT": port}
    env |= {"RAY_USAGE_STATS_KUBERAY_IN_USE": 1, "RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE": 1}
    if head:
        env["RAY_USAGE_STATS_EXTRA_TAGS"] = f"kuberay_version={names.KUBERAY_VERSION};kuberay_crd={cluster.origin}"
    elif cluster.uses_redis:
        env["RAY_gcs_rpc_server_reconnect_timeout_s"] = 600  # Time for a new head to come.
    return env | _FOR_SERVE if cluster.origin == "RayService" else env


def _waiter(ray: Json, address: str) -> Json:
    script = f'until ray health-check --address {address}; do echo "Waiting for the head at {address}"; sleep 5; done'
    kept = ("image", "imagePullPolicy", "env", "envFrom", "volumeMounts", "securityContext")
    own = {"name": "wait-gcs-ready", "command": SHELL, "args": [script], "resources": within_means(ray)}
    return deepcopy(only(ray, *kept)) | own


def _add_metrics_port(ray: Json, port: int) -> None:
    if not any(each.get("name") == "metrics" or each["containerPort"] == port for each in ray.get("ports", ())):
        ray.setdefault("ports", []).append({"name": "metrics", "containerPort": port})


def _add_shared_memory(pod: Json, ray: Json) -> None:
    if not any(each["mountPath"] == "/dev/shm" for each in ray.get("volumeMounts", ())):
        resources = ray.get("resources", {})
        size = (resources.get("requests", {}) | resources.get("limits", {})).get("memory")
        volume = {"name": "shared-mem", "emptyDir": {"medium": "Memory"} | ({"sizeLimit": size} if size else {})}
        upsert(pod, "volumes", [volume], keep=True)
        ray.setdefault("volumeMounts", []).append({"name": "shared-mem", "mountPath": "/dev/shm"})


def _add_probes(cluster: RayCluster, group: NodeGroup, ray: Json) -> None:
    head, agent = cluster.spec.head_group_spec, agent_port(group)
    timeout = 5 if group is head else 2

    def fetching(*urls: str) -> Json:
        steps = (f"wget --tries 1 -T {timeout} -q -O- http://localhost:{url} | grep success" for url in urls)
        return {"exec": {"command": ["bash", "-c", " && ".join(steps)]}}

    raylet = f"{agent}/api/local_raylet_healthz"
    if cluster.spec.at_least(2, 53):
        check: Json = {"httpGet": {"path": "/api/healthz", "port": agent}}
    else:
        check = fetching(raylet, f"{dashboard_port(head)}/api/gcs_healthz") if group is head else fetching(raylet)
    often = {"periodSeconds": 5, "timeoutSeconds": timeout}
    ready = check | {"failureThreshold": 10}
    if cluster.origin == "RayService" and group is not head:
        ready = fetching(raylet, f"{named_port(head, 'serve', names.SERVE_PORT)}/-/healthz") | {"failureThreshold": 1}
    ray.setdefault("livenessProbe", check | often | {"initialDelaySeconds": 30, "failureThreshold": 120})
    ray.setdefault("readinessProbe", ready | often | {"initialDelaySeconds": 10})


def _mark(cluster: RayCluster, group: NodeGroup, made: Json) -> None:
    worker = group if isinstance(group, WorkerGroup) else None
    labels = group.labels | node_labels(cluster, names.WORKER if worker else names.HEAD)
    labels |= {names.NODE_GROUP: worker.group_name if worker else names.HEAD_GROUP, names.IS_NODE: "yes"}
    if cluster.origin == "RayService":
        labels[names.SERVES] = "true" if worker else "false"
    annotations = {names.RECREATE_HASH: digest(cluster.spec)}
    if not worker:
        annotations |= {names.FAULT_TOLERANT: str(cluster.uses_redis).lower(), names.VERSION: names.KUBERAY_VERSION}
        annotations |= {names.STORAGE_NAMESPACE: _storage_namespace(cluster)} if cluster.uses_redis else {}
    mark(made, labels=labels, annotations=annotations)
