"""The operator's settings for Ray."""

from roadstead.api.checks import Errors, is_dns_subdomain, shown
from roadstead.api.meta import FieldError
from roadstead.api.model import Model

MAX_DOMAIN_LENGTH = 189
"""It leaves room for one more label."""


class RaySettings(Model):
    """A switch that is left out goes by CodeFlare's ConfigMap if there is one, and else by who made the cluster."""

    cluster_domain: str = "cluster.local"
    mtls: bool | None = None
    network_policies: bool | None = None
    ingress: bool | None = None
    oauth: bool | None = None
    ingress_domain: str = ""
    cert_generator_image: str = ""
    """By default that of the Ray container. It needs sh and openssl."""
    oauth_proxy_image: str = "quay.io/openshift/origin-oauth-proxy:4.14"


def check_domain(domain: str, path: str) -> Errors:
    if not is_dns_subdomain(domain) or len(domain) > MAX_DOMAIN_LENGTH:
        problem = f"must be a domain name in lower case, of up to {MAX_DOMAIN_LENGTH} characters, not {shown(domain)}"
        yield FieldError(path, problem)


def check_ray_settings(settings: RaySettings, path: str) -> Errors:
    yield from check_domain(settings.cluster_domain, f"{path}.clusterDomain")
    if settings.ingress_domain:
        yield from check_domain(settings.ingress_domain, f"{path}.ingressDomain")
