"""The kinds that can be wrapped, and how an object of each tells that it has ended."""

from typing import Literal

import msgspec

from roadstead.api.appwrapper.model import WRAPPER_LABEL
from roadstead.api.appwrapper.settings import AppWrapperSettings, ExtraKind
from roadstead.api.core import StatusCondition
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.pods import REPORTED_PODS, ReportedPod

WRAPPED_PODS = REPORTED_PODS.where(labels=WRAPPER_LABEL)

TypeKey = tuple[str, str]  # apiVersion, kind


class _Report(Model):
    conditions: tuple[StatusCondition, ...] = ()
    job_status: str = ""
    job_deployment_status: str = ""


class Reporting(Object):
    """A job of any kind that says itself whether it has succeeded."""

    status: _Report = msgspec.field(default_factory=_Report)


_BUILT_IN: tuple[tuple[str, str, type[Object]], ...] = (
    ("v1", "Pod", ReportedPod),
    ("v1", "Service", Object),
    ("apps/v1", "Deployment", Object),
    ("apps/v1", "StatefulSet", Object),
    ("batch/v1", "Job", Reporting),
    ("jobset.x-k8s.io/v1alpha2", "JobSet", Reporting),
    ("kubeflow.org/v1", "PyTorchJob", Reporting),
    ("trainer.kubeflow.org/v1alpha1", "TrainJob", Reporting),
    ("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", Object),
    ("ray.io/v1", "RayCluster", Object),
    ("ray.io/v1", "RayJob", Reporting),
    ("scheduling.x-k8s.io/v1alpha1", "PodGroup", Object),
    ("scheduling.sigs.k8s.io/v1alpha1", "PodGroup", Object),
)


def allowed_kinds(settings: AppWrapperSettings) -> dict[TypeKey, Resource[Object]]:
    """Each selects only the objects that wrappers have made."""
    listed: list[tuple[ExtraKind, type[Object]]] = [(each, Object) for each in settings.extra_kinds]
    for version, kind, model in _BUILT_IN:
        listed.append((ExtraKind(api_version=version, kind=kind, resource=f"{kind.lower()}s"), model))
    allowed = {}
    for each, model in listed:
        group, _, version = each.api_version.rpartition("/")
        resource = Resource(group, version, each.kind, each.resource, model, label_selector=WRAPPER_LABEL)
        allowed[each.api_version, each.kind] = resource
    return allowed


def reports(resource: Resource[Object]) -> bool:
    return resource.model is not Object


def ending(component: Object) -> Literal["succeeded", "failed"] | None:
    """A failed pod is not a failed component: like any other, it gets the grace period for failures."""
    if isinstance(component, ReportedPod):
        return "succeeded" if component.status.phase == "Succeeded" else None
    if not isinstance(component, Reporting):
        return None
    status = component.status
    said = {each.type for each in status.conditions if each.status == "True"} | {status.job_deployment_status}
    if said & {"Failed", "ValidationFailed"} or ("Complete" in said and status.job_status in ("FAILED", "STOPPED")):
        return "failed"
    return "succeeded" if said & {"Complete", "Completed", "Succeeded"} else None
