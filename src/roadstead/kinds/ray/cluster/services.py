"""The Services and the Ingress of a cluster. A RayJob and a RayService have the like under their own names."""

from msgspec import Raw

from roadstead.api.embedded import plain
from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.cluster import IngressOptions, RayCluster
from roadstead.api.ray.validation import ray_container
from roadstead.kinds.ray.cluster.command import dashboard_port, port_of
from roadstead.kinds.ray.cluster.pods import node_labels
from roadstead.kinds.templates import headless_service, inherited

_INGRESS_CLASS = "kubernetes.io/ingress.class"


def labels_of(cluster: RayCluster) -> dict[str, str]:
    """For all that it owns."""
    return names.MADE_BY_KUBERAY | {names.CLUSTER: cluster.metadata.name}


def head_ports(cluster: RayCluster) -> dict[str, int]:
    head = cluster.spec.head_group_spec
    declared = ray_container(head).get("ports", ())
    ports = {each.get("name") or f"{each['containerPort']}-port": each["containerPort"] for each in declared} or {
        "client": names.CLIENT_PORT,
        "dashboard": dashboard_port(head),
        "gcs-server": port_of(head, "port", names.GCS_PORT),
        "serve": names.SERVE_PORT,
    }
    metrics = port_of(head, "metrics-export-port", names.METRICS_PORT)
    return ports if metrics in ports.values() else {"metrics": metrics} | ports


def head_service(cluster: RayCluster, labels: dict[str, str] | None = None) -> Json:
    """`labels` are for one that is not the cluster's own, which gets nothing that can exist only once."""
    head, selector = cluster.spec.head_group_spec, node_labels(cluster, names.HEAD)
    made = _service(head.head_service, labels or selector, selector, head_ports(cluster), head.service_type)
    made["metadata"]["annotations"] |= cluster.spec.head_service_annotations
    if not head.head_service and head.service_type in ("", "ClusterIP"):
        made["spec"] |= {"clusterIP": "None", "publishNotReadyAddresses": True}
    if labels:
        made["spec"]["ports"] = [{k: v for k, v in each.items() if k != "nodePort"} for each in made["spec"]["ports"]]
    return made


def serve_service(cluster: RayCluster, labels: dict[str, str], stated: Raw) -> Json:
    selector = {names.CLUSTER: cluster.metadata.name} | (
        {names.SERVES: "true"} if cluster.origin == "RayService" else {}
    )
    ports = {name: port for name, port in head_ports(cluster).items() if name == "serve" or name.startswith("serve-")}
    return _service(
        stated, labels, selector, ports or {"serve": names.SERVE_PORT}, cluster.spec.head_group_spec.service_type
    )


def workers_service(cluster: RayCluster) -> Json:
    selector = {names.CLUSTER: cluster.metadata.name, names.NODE_TYPE: names.WORKER}
    return headless_service(labels_of(cluster), selector)


def ingress(cluster: RayCluster) -> Json:
    options = cluster.spec.head_group_spec.ingress_options or IngressOptions()
    annotations = inherited(cluster.metadata.annotations)
    rule = ingress_rule(cluster, options.host, dashboard_port(cluster.spec.head_group_spec))
    rule["http"]["paths"][0] |= {"path": options.path or "/", "pathType": options.path_type or "Prefix"}
    spec = {"rules": [rule], "tls": options.tls, "ingressClassName": annotations.pop(_INGRESS_CLASS, None)}
    return {"metadata": {"labels": labels_of(cluster), "annotations": annotations}, "spec": spec}


def ingress_rule(cluster: RayCluster, host: str, port: int) -> Json:
    backend = {"service": {"name": cluster.head_service_name, "port": {"number": port}}}
    return {"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}


def _service(stated: Raw, labels: dict[str, str], selector: dict[str, str], ports: dict[str, int], type: str) -> Json:
    """The user's own, with our selector, and those of our ports that it lacks."""
    metadata, spec = plain(stated).get("metadata", {}), plain(stated).get("spec", {})
    own = spec.get("ports", [])
    taken = {each.get(field) for each in own for field in ("name", "port")}
    added = [
        {"name": name, "port": port, "appProtocol": "tcp"}
        for name, port in sorted(ports.items())
        if not taken & {name, port}
    ]
    return {
        "metadata": {"labels": metadata.get("labels", {}) | labels, "annotations": metadata.get("annotations", {})},
        "spec": {"type": type or "ClusterIP"} | spec | {"selector": selector, "ports": [*own, *added]},
    }
