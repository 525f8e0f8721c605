"""The clusters of a RayService, and whether one is still what its spec asks for."""

from enum import Enum, auto

from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RayCluster
from roadstead.api.ray.service import RAY_SERVICES, RayService
from roadstead.kinds.ray.parts import comparable, digest, origin_labels, spelt_out
from roadstead.kinds.templates import inherited
from roadstead.queueing.jobs.blueprint import FOR_OWNER_ANNOTATION
from roadstead.queueing.jobs.spelling import read_positive


class Fit(Enum):
    CURRENT = auto()
    UNKNOWN = auto()
    """KubeRay made it. It is taken to be current."""
    LACKS_GROUPS = auto()
    OUTDATED = auto()


def notes(service: RayService) -> dict[str, str]:
    """The annotations that say what a cluster was made from."""
    spec = service.spec.ray_cluster_config
    groups = str(len(spec.worker_group_specs))
    return {names.CLUSTER_HASH: digest(spec), names.GROUP_COUNT: groups, names.VERSION: names.KUBERAY_VERSION}


def new_cluster(service: RayService) -> Json:
    annotations = inherited(service.metadata.annotations) | notes(service) | {FOR_OWNER_ANNOTATION: "true"}
    annotations.pop(names.SERVE_SERVICE, None)
    metadata = {"labels": service.metadata.labels | origin_labels(RAY_SERVICES, service), "annotations": annotations}
    return {"metadata": metadata, "spec": spelt_out(service.spec.ray_cluster_config)}


def fit_of(service: RayService, cluster: RayCluster) -> Fit:
    spec, annotations = service.spec.ray_cluster_config, cluster.metadata.annotations
    if not comparable(noted := annotations.get(names.CLUSTER_HASH, "")):
        return Fit.UNKNOWN
    if noted == digest(spec):
        return Fit.CURRENT
    earlier = spec.replace(
        worker_group_specs=spec.worker_group_specs[: read_positive(annotations.get(names.GROUP_COUNT, "")) or 0]
    )
    # With more pod sets, a queued cluster would be stopped and queued again.
    return Fit.LACKS_GROUPS if noted == digest(earlier) and QUEUE_LABEL not in cluster.metadata.labels else Fit.OUTDATED


def with_groups(service: RayService, cluster: RayCluster) -> Json:
    """The merge patch that appends the groups that it lacks."""
    present, wanted = (
        spelt_out(each).get("workerGroupSpecs", []) for each in (cluster.spec, service.spec.ray_cluster_config)
    )
    return {
        "metadata": {"annotations": notes(service)},
        "spec": {"workerGroupSpecs": [*present, *wanted[len(present) :]]},
    }
