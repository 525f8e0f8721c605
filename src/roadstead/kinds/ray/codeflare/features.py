"""Which of CodeFlare's additions a cluster gets."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import field

from roadstead.api.checks import Errors, entry, shown
from roadstead.api.meta import FieldError, Object, Resource, object_key
from roadstead.api.model import Model, from_json
from roadstead.api.ray import names
from roadstead.api.ray.settings import check_domain
from roadstead.api.ray.validation_job import read_map
from roadstead.kinds.served import Yard

log = logging.getLogger(__name__)

CONFIG_MAP = "codeflare-operator-config"
SWITCHES = {
    name: f"roadstead.dev/{name.replace('_', '-')}" for name in ("mtls", "network_policies", "ingress", "oauth")
}

# Routes are an aggregated API on OpenShift, and a CRD has such an entry too.
ROUTE_API = Resource("apiregistration.k8s.io", "v1", "APIService", "apiservices", Object, namespaced=False).where(
    fields="metadata.name=v1.route.openshift.io"
)


class _Upstream(Model):
    oauth: bool = field(default=True, name="rayDashboardOAuthEnabled")
    mtls: bool = field(default=True, name="mTLSEnabled")
    ingress_domain: str = ""


class _File(Model):
    kuberay: _Upstream = _Upstream()


class _ConfigMap(Object):
    data: dict[str, str] = {}


@dataclass(frozen=True)
class Features:
    mtls: bool
    network_policies: bool
    ingress: bool
    oauth: bool
    domain: str
    """Empty leaves the host of a Route to OpenShift."""


def check_switches(annotated: Object) -> Errors:
    for key in SWITCHES.values():
        if (text := annotated.metadata.annotations.get(key, "true")) not in ("true", "false"):
            yield FieldError(entry("metadata.annotations", key), f"must be true or false, not {shown(text)}")


class Switchboard:
    def __init__(self, yard: Yard) -> None:
        self.settings = yard.settings.ray
        self.namespace = yard.namespace
        self.route_api = yard.cache.informer(ROUTE_API)
        selector = f"metadata.name={CONFIG_MAP},metadata.namespace={yard.namespace}"
        self._maps = yard.cache.informer(
            Resource("", "v1", "ConfigMap", "configmaps", _ConfigMap).where(fields=selector)
        )
        self._maps.on_change(self._read)
        self._upstream: _Upstream | None = None

    def on_change(self, handler: Callable[[], None]) -> None:
        self._maps.on_change(lambda *_: handler())
        self.route_api.on_change(lambda *_: handler())

    @property
    def openshift(self) -> bool:
        return not self.route_api.empty

    def features(self, cluster: Object) -> Features:
        """An annotation can add to what the administrator has switched on, but not take from it."""
        labels, upstream = cluster.metadata.labels, self._upstream
        by_sdk = "controller-tools.k8s.io" in labels and labels.get(names.CLUSTER) == cluster.metadata.name

        def on(name: str, usual: bool) -> bool:
            everywhere = getattr(self.settings, name)
            if everywhere is None and upstream:
                everywhere = getattr(upstream, name, True)
            stated = cluster.metadata.annotations.get(SWITCHES[name])
            return bool(everywhere) or stated == "true" or (usual and everywhere is None and stated is None)

        domain = self.settings.ingress_domain or (upstream.ingress_domain if upstream else "")
        return Features(
            mtls=on("mtls", by_sdk),
            network_policies=on("network_policies", False),
            ingress=on("ingress", by_sdk),
            oauth=self.openshift and on("oauth", by_sdk),
            domain=domain or ("" if self.openshift else "localhost"),
        )

    def _read(self, _: str, __: Object | None, new: _ConfigMap | None) -> None:
        """One that cannot be read must not switch security off."""
        try:
            self._upstream = _parse(new) if new else None
        except ValueError as error:
            self._upstream = self._upstream or _Upstream()
            log.warning("Ignoring this version of the ConfigMap %s: %s.", object_key(self.namespace, CONFIG_MAP), error)


def _parse(stored: _ConfigMap) -> _Upstream:
    if len(stored.data) != 1:
        raise ValueError(f"it must have one key, not {len(stored.data)}")
    found = from_json(read_map(*stored.data.values()), _File).kuberay
    if found.ingress_domain and (error := next(check_domain(found.ingress_domain, "kuberay.ingressDomain"), None)):
        raise ValueError(error)
    return found
