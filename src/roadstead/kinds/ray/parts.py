"""The objects that Ray's kinds make, as they are watched, and what the kinds need to know of each other's."""

import hashlib
import json
import secrets
from collections.abc import Callable

from msgspec import field

from roadstead.api.embedded import plain
from roadstead.api.equivalence import meaning
from roadstead.api.meta import Object, Resource, object_key
from roadstead.api.model import Json, Model
from roadstead.api.pods import REPORTED_PODS, ReportedPod
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster, RayClusterSpec
from roadstead.kube.cache import Cache
from roadstead.kube.owner import Children
from roadstead.kube.pod_http import PodPort

_OURS = "app.kubernetes.io/created-by=kuberay-operator"
_DIGEST_MARK = "rs-"


class _Port(Model):
    name: str = ""
    port: int = 0
    target_port: int | str = 0
    node_port: int = 0


class _ServiceSpec(Model):
    cluster_ip: str = field(default="", name="clusterIP")
    ports: tuple[_Port, ...] = ()
    selector: dict[str, str] = {}


class Endpoint(Object):
    """A Service."""

    spec: _ServiceSpec = field(default_factory=_ServiceSpec)


def made_for_ray(group: str, kind: str, plural: str) -> Resource[Object]:
    return Resource(group, "v1", kind, plural, Object, label_selector=_OURS)


RAY_PODS = REPORTED_PODS.where(labels=f"{names.CLUSTER},{names.NODE_TYPE}")
RAY_ENDPOINTS = Resource("", "v1", "Service", "services", Endpoint, label_selector=_OURS)


def suffix() -> str:
    """Without vowels, like those of Kubernetes."""
    return "".join(secrets.choice("bcdfghjklmnpqrstvwxz2456789") for _ in range(5))


def origin_labels(resource: Resource[Object], owner: Object) -> dict[str, str]:
    """For what a RayJob or a RayService makes."""
    return {names.ORIGIN_NAME: owner.metadata.name, names.ORIGIN_KIND: resource.kind}


def spelt_out(spec: RayClusterSpec) -> Json:
    """With the empty maps that Ray's autoscaler takes for granted."""
    whole = plain(spec)
    whole["headGroupSpec"].setdefault("rayStartParams", {})
    for group in whole.get("workerGroupSpecs", ()):
        group.setdefault("rayStartParams", {})
        if spec.enable_in_tree_autoscaling:
            group.setdefault("scaleStrategy", {})
    return whole


def digest(spec: RayClusterSpec) -> str:
    """Of all that a running cluster cannot take on."""
    whole = plain(spec.replace(suspend=False, upgrade_strategy=None))
    for group in (whole["headGroupSpec"], *whole.get("workerGroupSpecs", ())):
        for name in ("replicas", "minReplicas", "maxReplicas", "scaleStrategy", "suspend"):
            group.pop(name, None)
        for name in ("tolerations", "schedulingGates"):
            group["template"].get("spec", {}).pop(name, None)
    text = json.dumps(meaning(whole), sort_keys=True, default=str)
    return _DIGEST_MARK + hashlib.sha256(text.encode()).hexdigest()[:32]


def comparable(noted: str) -> bool:
    """KubeRay's digests are not ours, and must not have what it started replaced."""
    return noted.startswith(_DIGEST_MARK)


def is_head(pod: Object) -> bool:
    return pod.metadata.labels.get(names.NODE_TYPE) == names.HEAD


def is_broken(pod: ReportedPod) -> bool:
    """Whether its Ray has ended for good, though other containers may run on."""
    return pod.finished or (pod.spec.restart_policy == "Never" and pod.end_of(pod.spec.containers[0].name) is not None)


class Clusters:
    """For the kinds that use clusters."""

    def __init__(self, cache: Cache) -> None:
        self.stored = cache.informer(RAY_CLUSTERS)
        self.pods = Children(cache.informer(RAY_PODS))

    def on_change(self, wake: Callable[[str], None]) -> None:
        """`wake` is given the key of each cluster that has changed, or one of whose pods has."""

        def pod_changed(_: str, old: Object | None, new: Object | None) -> None:
            if pod := new or old:
                wake(object_key(pod.metadata.namespace, pod.metadata.labels.get(names.CLUSTER, "")))

        def pods_listed() -> None:
            for each in self.stored:
                wake(each.key)

        self.stored.on_change(lambda key, *_: wake(key))
        self.pods.stored.on_change(pod_changed)
        self.pods.stored.on_live.append(pods_listed)

    def head(self, cluster: RayCluster) -> ReportedPod | None:
        return next((each for each in self.pods.of(cluster) if is_head(each) and not each.deleting), None)

    def port_of_head(self, cluster: RayCluster, port: int) -> PodPort | None:
        """None unless it runs."""
        if (head := self.head(cluster)) and head.status.phase == "Running" and head.status.pod_ip:
            return PodPort(head.metadata.namespace, head.metadata.name, head.metadata.uid, head.status.pod_ip, port)
        return None
