"""What is written into a cluster's templates on admission. It stays for the cluster's life, since pods must agree."""

from importlib.metadata import version

from roadstead.api.embedded import plain
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.ray.cluster import RayCluster
from roadstead.kinds.ray.codeflare import names, oauth, tls
from roadstead.kinds.ray.codeflare.features import Switchboard
from roadstead.kinds.ray.codeflare.traffic import CLIENT
from roadstead.kinds.templates import container, mark


def inject(switchboard: Switchboard, cluster: RayCluster, old: RayCluster | None, manifest: Json) -> FieldError | None:
    """Edits `manifest`, which is that of `cluster`."""
    features, settings, spec = switchboard.features(cluster), switchboard.settings, manifest["spec"]
    at_rest = old is None or old.spec.suspend
    secret = (old and tls.authority_of(old)) or (names.of(cluster, "ca-secret") if features.mtls and at_rest else "")
    guarded = (old and oauth.is_guarded(old)) or (features.oauth and at_rest)
    if not (secret or guarded):
        return None
    if not cluster.metadata.name:
        return FieldError("metadata.name", "is needed for mutual TLS or OAuth, whose Secrets are named after it")
    if names.VERSION_ANNOTATION not in (old or cluster).metadata.annotations:
        mark(manifest, annotations={names.VERSION_ANNOTATION: f"roadstead-{version('roadstead')}"})

    earlier = _pods(plain(old.spec)) if old else {}
    for group, pod in _pods(spec).items() if secret else ():
        hosts = [] if group else _hosts(cluster, features.domain)
        # What it has stays, or a change of the settings would have a running cluster queued again.
        tls.secure(
            pod, secret, tls.signer_of(earlier.get(group, {})) or tls.signer(pod, settings.cert_generator_image, hosts)
        )
    if guarded:
        if cluster.spec.head_group_spec.enable_ingress:
            return FieldError("spec.headGroupSpec.enableIngress", "would let users past the OAuth proxy")
        present = container({"spec": earlier.get("", {})}, oauth.PROXY) or {}
        oauth.guard(cluster, _pods(spec)[""], present.get("image") or settings.oauth_proxy_image)
    return None


def _pods(spec: Json) -> dict[str, Json]:
    """By group. The head's has no name."""
    groups = spec["headGroupSpec"], *spec.get("workerGroupSpecs", ())
    return {each.get("groupName", ""): each["template"].get("spec", {}) for each in groups}


def _hosts(cluster: RayCluster, domain: str) -> list[str]:
    service = f"{cluster.head_service_name}.{cluster.metadata.namespace}"
    return [
        cluster.head_service_name,
        service,
        f"{service}.svc",
        *(names.hosts(cluster, CLIENT, domain) if domain else ()),
    ]
