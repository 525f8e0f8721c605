"""Token authentication, for every container that talks to Ray."""

import base64
import secrets

from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RayCluster
from roadstead.kinds.templates import upsert, variables

_VOLUME = "ray-token"


def new_token() -> Json:
    return {"stringData": {names.TOKEN_KEY: base64.b64encode(secrets.token_bytes(32)).decode()}}


def authenticate(cluster: RayCluster, pod: Json, container: Json) -> None:
    """What the user has set is kept."""
    auth = cluster.spec.token_auth
    env: dict[str, str | Json] = {"RAY_AUTH_MODE": "token"}
    if auth is None:
        # From 2.61 Ray will not start without a token unless it is told to. A user may be setting one up by hand.
        by_hand = container.get("envFrom") or any(
            each["name"].startswith("RAY_AUTH_") for each in container.get("env", ())
        )
        declined = cluster.spec.auth_options and cluster.spec.auth_options.mode == "disabled"
        env = {"RAY_AUTH_MODE": "disabled"} if declined or not by_hand else {}
    elif auth.enable_k8s_token_auth:
        env["RAY_ENABLE_K8S_TOKEN_AUTH"] = "true"
        token = {"name": _VOLUME, "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}
        mount = {"name": _VOLUME, "mountPath": "/var/run/secrets/ray.io/serviceaccount", "readOnly": True}
        upsert(pod, "volumes", [token], keep=True)
        upsert(container, "volumeMounts", [mount], keep=True)
    else:
        env["RAY_AUTH_TOKEN"] = {"secretKeyRef": {"name": cluster.token_secret, "key": names.TOKEN_KEY}}
    upsert(container, "env", variables(env), keep=True)
