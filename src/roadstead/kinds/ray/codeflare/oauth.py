"""OpenShift's OAuth proxy in front of the dashboard. It lets in whoever may get pods in the cluster's namespace."""

import json
import secrets

from roadstead.api.embedded import plain
from roadstead.api.model import Json
from roadstead.api.ray.cluster import RayCluster
from roadstead.api.ray.names import HEAD
from roadstead.kinds.ray.cluster.autoscaler import RBAC
from roadstead.kinds.ray.cluster.command import dashboard_port
from roadstead.kinds.ray.cluster.pods import node_labels
from roadstead.kinds.ray.codeflare import names
from roadstead.kinds.templates import container, upsert, variables

PROXY, PORT = "oauth-proxy", 8443
_VOLUME, _COOKIE = "proxy-tls-secret", "cookie_secret"


def is_guarded(cluster: RayCluster) -> bool:
    head = plain(cluster.spec.head_group_spec.template)
    return bool(container(head, PROXY)) and head["spec"].get("serviceAccountName") == names.of(cluster, PROXY)


def guard(cluster: RayCluster, pod: Json, image: str) -> None:
    """A second time changes nothing."""
    account, right = (
        names.of(cluster, PROXY),
        {"resource": "pods", "namespace": cluster.metadata.namespace, "verb": "get"},
    )
    flags = {
        "https-address": f":{PORT}",
        "provider": "openshift",
        "openshift-service-account": account,
        "upstream": f"http://localhost:{dashboard_port(cluster.spec.head_group_spec)}",
        "tls-cert": "/etc/tls/private/tls.crt",
        "tls-key": "/etc/tls/private/tls.key",
        "cookie-secret": "$(COOKIE_SECRET)",
        "openshift-delegate-urls": json.dumps({"/": right}),
        "openshift-sar": json.dumps(right),
    }
    proxy = {
        "name": PROXY,
        "image": image,
        "args": [f"--{name}={value}" for name, value in flags.items()],
        "ports": [{"name": PROXY, "containerPort": PORT}],
        "env": variables(
            {"COOKIE_SECRET": {"secretKeyRef": {"name": names.of(cluster, "oauth-config"), "key": _COOKIE}}}
        ),
        "volumeMounts": [{"name": _VOLUME, "mountPath": "/etc/tls/private", "readOnly": True}],
    }
    upsert(pod, "containers", [proxy])
    upsert(pod, "volumes", [{"name": _VOLUME, "secret": {"secretName": names.of(cluster, _VOLUME)}}])
    pod["serviceAccountName"] = account


def service_name(cluster: RayCluster) -> str:
    whole = f"{cluster.metadata.name}-oauth"
    return names.hashed(whole[:54], whole)


def service(cluster: RayCluster) -> Json:
    annotations = {"service.beta.openshift.io/serving-cert-secret-name": names.of(cluster, _VOLUME)}
    spec = {"selector": node_labels(cluster, HEAD), "ports": [{"name": PROXY, "port": 443, "targetPort": PROXY}]}
    return {"metadata": {"annotations": annotations}, "spec": spec}


def cookie() -> Json:
    return {"stringData": {_COOKIE: secrets.token_urlsafe(24)}}


def account(route: str) -> Json:
    redirect = {"kind": "OAuthRedirectReference", "apiVersion": "v1", "reference": {"kind": "Route", "name": route}}
    return {
        "metadata": {
            "annotations": {"serviceaccounts.openshift.io/oauth-redirectreference.first": json.dumps(redirect)}
        }
    }


def binding(cluster: RayCluster) -> Json:
    """Lets the proxy ask who a token is for. Its name must tell `a` in `b-c` from `a-b` in `c`."""
    meta = cluster.metadata
    labels = {names.CLUSTER_LABEL: meta.name, names.NAMESPACE_LABEL: meta.namespace}
    return {
        "metadata": {"name": names.hashed(f"{meta.name}-{meta.namespace}-auth", cluster.key), "labels": labels},
        "subjects": [{"kind": "ServiceAccount", "name": names.of(cluster, PROXY), "namespace": meta.namespace}],
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "system:auth-delegator"},
    }
