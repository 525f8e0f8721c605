"""The names that the CodeFlare SDK looks for."""

import hashlib

from roadstead.api.meta import Object

CLUSTER_LABEL = "ray.openshift.ai/cluster-name"
NAMESPACE_LABEL = "ray.openshift.ai/cluster-namespace"
VERSION_ANNOTATION = "ray.openshift.ai/version"
FINALIZER = "ray.openshift.ai/oauth-finalizer"


def hashed(name: str, identity: str = "") -> str:
    """`identity` is for a name that different clusters can come to."""
    digest = hashlib.sha256(f"codeflare-raycluster-controller{identity or name}".encode()).hexdigest()
    return f"{name}-{digest[:8]}"


def of(cluster: Object, what: str) -> str:
    return hashed(f"{cluster.metadata.name}-{what}")


def hosts(cluster: Object, what: str, domain: str) -> tuple[str, str]:
    """The usual one, and one that no other cluster can have."""
    usual = f"{what}-{cluster.metadata.name}-{cluster.metadata.namespace}"
    distinct = hashed(usual[:54], f"{what}/{cluster.key}")
    return f"{usual if len(usual) <= 63 else distinct}.{domain}", f"{distinct}.{domain}"
