"""The ways into a cluster: Ingresses or Routes, and the NetworkPolicies that close all others."""

from roadstead.api.model import Json
from roadstead.api.ray import names as ray
from roadstead.api.ray.cluster import RayCluster
from roadstead.kinds.ray.cluster.command import dashboard_port, named_port
from roadstead.kinds.ray.cluster.services import ingress_rule
from roadstead.kinds.ray.codeflare import oauth

DASHBOARD, CLIENT = "ray-dashboard", "rayclient"

_NGINX = "nginx.ingress.kubernetes.io"
_PASSED_THROUGH = {
    f"{_NGINX}/ssl-passthrough": "true",
    f"{_NGINX}/ssl-redirect": "true",
    f"{_NGINX}/rewrite-target": "/",
}


def _port(cluster: RayCluster, door: str) -> int:
    head = cluster.spec.head_group_spec
    return dashboard_port(head) if door == DASHBOARD else named_port(head, "client", ray.CLIENT_PORT)


def ingress(cluster: RayCluster, door: str, host: str) -> Json:
    spec = {"rules": [ingress_rule(cluster, host, _port(cluster, door))]}
    if door == DASHBOARD:
        return {"spec": spec}
    return {"metadata": {"annotations": _PASSED_THROUGH}, "spec": spec | {"ingressClassName": "nginx"}}


def route(cluster: RayCluster, door: str, host: str) -> Json:
    service, port, tls = cluster.head_service_name, _port(cluster, door), {"termination": "passthrough"}
    if door == DASHBOARD:
        tls = {"termination": "edge", "insecureEdgeTerminationPolicy": "Redirect"}
    spec: Json = {"to": {"kind": "Service", "name": service}, "port": {"targetPort": port}, "tls": tls}
    if door == DASHBOARD and oauth.is_guarded(cluster):
        spec["to"]["name"], spec["port"]["targetPort"], tls["termination"] = (
            oauth.service_name(cluster),
            oauth.PROXY,
            "reencrypt",
        )
    return {"spec": spec | ({"host": host} if host else {})}


def policy(cluster: RayCluster, type: str, operator_namespace: str, doors: list[str]) -> Json:
    """`doors` are those that have an Ingress or a Route, whose controller can be anywhere."""

    def ports(*numbers: int) -> list[Json]:
        return [{"protocol": "TCP", "port": each} for each in numbers]

    def namespace(name: str) -> Json:
        return {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}

    own = {ray.CLUSTER: cluster.metadata.name}
    rules: list[Json] = [{"from": [{"podSelector": {"matchLabels": own}}]}]
    public = (
        [named_port(cluster.spec.head_group_spec, "serve", ray.SERVE_PORT)] if cluster.origin == "RayService" else []
    )
    if type == ray.HEAD:
        inner = ports(_port(cluster, DASHBOARD), _port(cluster, CLIENT))
        rules += [
            {"from": [{"podSelector": {}}, namespace(operator_namespace)], "ports": inner},
            {"from": [namespace("openshift-monitoring")], "ports": ports(ray.METRICS_PORT)},
        ]
        public += [
            oauth.PORT if each == DASHBOARD and oauth.is_guarded(cluster) else _port(cluster, each) for each in doors
        ]
    rules += [{"ports": ports(*public)}] if public else []
    return {
        "spec": {
            "podSelector": {"matchLabels": own | {ray.NODE_TYPE: type}},
            "policyTypes": ["Ingress"],
            "ingress": rules,
        }
    }
