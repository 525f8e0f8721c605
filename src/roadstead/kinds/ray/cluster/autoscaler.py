"""Ray's own autoscaler, which runs beside the head and edits the cluster's replicas."""

from roadstead.api.embedded import plain
from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RAY_CLUSTERS, AutoscalerOptions, RayCluster, RayClusterSpec
from roadstead.api.ray.validation import ray_container
from roadstead.kinds.ray.cluster.command import SHELL, port_of
from roadstead.kinds.templates import containers, field_ref, only, upsert, variables

RBAC = "rbac.authorization.k8s.io"

_START = "ray kuberay-autoscaler --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)"
_SIZE = {"cpu": "500m", "memory": "512Mi"}
_LOGS = "/tmp/ray"
_VERSION = "KUBERAY_CRD_VER"


def autoscaler_container(spec: RayClusterSpec) -> Json:
    options, ray = plain(spec.autoscaler_options), ray_container(spec.head_group_spec)
    # Only a recent Ray has this flag, and only a head on another port needs it.
    port = port_of(spec.head_group_spec, "port", names.GCS_PORT)
    start = _START if port == names.GCS_PORT else f"{_START} --gcs-address 127.0.0.1:{port}"
    env: dict[str, str | Json] = {
        "RAY_CLUSTER_NAME": field_ref(f"metadata.labels['{names.CLUSTER}']"),
        "RAY_CLUSTER_NAMESPACE": field_ref("metadata.namespace"),
        "RAY_HEAD_POD_NAME": field_ref("metadata.name"),
        _VERSION: RAY_CLUSTERS.version,
        "KUBERAY_GEN_AUTOSCALER_START_CMD": start,
    }
    usual = {
        "image": ray.get("image", ""),
        "imagePullPolicy": "IfNotPresent",
        "command": SHELL,
        "args": [start],
        "resources": {"requests": _SIZE, "limits": _SIZE},
    }
    replaced = only(options, *usual, "securityContext", "envFrom", "volumeMounts")
    container = {"name": "autoscaler", "env": variables(env)} | usual | replaced
    upsert(container, "env", options.get("env", ()))
    return container


def add_autoscaler(cluster: RayCluster, pod: Json) -> None:
    """It reads Ray's logs, and reaches Ray with the same certificate."""
    ray, container = pod["containers"][0], autoscaler_container(cluster.spec)
    if not any(each["mountPath"] == _LOGS for each in ray.get("volumeMounts", ())):
        upsert(pod, "volumes", [{"name": "ray-logs", "emptyDir": {}}], keep=True)
        ray.setdefault("volumeMounts", []).append({"name": "ray-logs", "mountPath": _LOGS})
    tls = [each for each in ray.get("env", ()) if each["name"].startswith(("RAY_USE_TLS", "RAY_TLS_"))]
    paths = [f"{_LOGS}/", *(each.get("value", "") for each in tls)]
    shared = (
        m for m in ray["volumeMounts"] if any(each.startswith(f"{m['mountPath'].rstrip('/')}/") for each in paths)
    )
    upsert(container, "volumeMounts", shared, "mountPath", keep=True)
    upsert(container, "env", tls, keep=True)
    pod["containers"].append(container)
    pod["serviceAccountName"] = account_of(cluster)


def speak(pod: Json, version: str) -> None:
    """Have the autoscaler of a head pod ask for its cluster in this version, unless the user has named another."""
    for variable in (variable for each in containers(pod) for variable in each.get("env", ())):
        if variable == {"name": _VERSION, "value": RAY_CLUSTERS.version}:
            variable["value"] = version


def switch_version(spec: RayClusterSpec, pod: Json, *, head: bool) -> None:
    if version := (spec.autoscaler_options or AutoscalerOptions()).version:
        if head:
            upsert(pod["containers"][0], "env", variables({"RAY_enable_autoscaler_v2": str(version == "v2").lower()}))
        if version == "v2":
            pod["restartPolicy"] = "Never"


def own_account(cluster: RayCluster) -> str:
    stated: str = plain(cluster.spec.head_group_spec.template)["spec"].get("serviceAccountName", "")
    return stated


def account_of(cluster: RayCluster) -> str:
    return own_account(cluster) or names.shortened(cluster.metadata.name)


def role(cluster: RayCluster) -> Json:
    own = {"resourceNames": [cluster.metadata.name]}
    return {
        "rules": [
            {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch", "patch"]},
            {"apiGroups": [""], "resources": ["pods/resize"], "verbs": ["patch"]},
            {"apiGroups": [names.GROUP], "resources": [RAY_CLUSTERS.plural], "verbs": ["get", "patch"]} | own,
        ]
    }


def role_binding(cluster: RayCluster) -> Json:
    return {
        "subjects": [{"kind": "ServiceAccount", "name": account_of(cluster), "namespace": cluster.metadata.namespace}],
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": names.shortened(cluster.metadata.name)},
    }
