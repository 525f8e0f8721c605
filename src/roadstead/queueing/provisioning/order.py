"""What to ask the autoscaler for on behalf of a Workload that has quota."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from roadstead.api.core import read_template
from roadstead.api.equivalence import meaning
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.names import GROUP, PROVISIONING_PREFIX
from roadstead.api.kueue.provisioning_config import ProvisioningRequestConfigSpec
from roadstead.api.kueue.workload import WORKLOADS, Admission, AdmissionCheckState, PodSet, Workload
from roadstead.api.meta import Object
from roadstead.api.model import Json, to_json
from roadstead.api.provisioning import ProvisioningRequestSpec, RequestedPods, TemplateReference

RESERVATION_ANNOTATION = "roadstead.dev/reservation"

_CONTAINERS = ("initContainers", "containers")
_SCHEDULING = ("resources", "nodeSelector", "tolerations", "affinity", "resourceClaims")
_PLAIN_LENGTH = 247


class Unorderable(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class Lot:
    """Pod sets that are asked for as one."""

    name: str
    """Of its PodTemplate."""
    template: Json
    counts: dict[str, int]


@dataclass(frozen=True, slots=True)
class Order:
    name: str
    spec: ProvisioningRequestSpec
    lots: tuple[Lot, ...]

    def met_by(self, spec: ProvisioningRequestSpec) -> bool:
        """Further parameters are borne, or a webhook that adds one would have the request replaced for ever."""
        wanted = self.spec
        return (
            wanted.parameters.items() <= spec.parameters.items() and wanted.replace(parameters=spec.parameters) == spec
        )


def attempt_of(check: AdmissionCheckState) -> int:
    return (check.retry_count or 0) + 1


def request_name(workload: Workload, check: AdmissionCheckState) -> str:
    return _shortened(f"{workload.metadata.name}-{check.name}-{attempt_of(check)}")


def order_for(
    workload: Workload,
    quota: Admission,
    name: str,
    config: ProvisioningRequestConfigSpec,
    flavors: Callable[[str], ResourceFlavor | None],
) -> Order:
    """It has no lots if no nodes are needed. Raises `Unorderable`."""
    lots: list[tuple[Any, Lot]] = []
    for pod_set, count, template in _needy_pods(workload, quota, config, flavors):
        likeness = _likeness(pod_set, template, config)
        if twin := next((lot for other, lot in lots if other == likeness), None):
            twin.counts[pod_set.name] = count
        else:
            lots.append((likeness, Lot(_shortened(f"ppt-{name}-{pod_set.name}"), template, {pod_set.name: count})))
    own = {
        key.removeprefix(PROVISIONING_PREFIX): value
        for key, value in workload.metadata.annotations.items()
        if key.startswith(PROVISIONING_PREFIX)
    }
    spec = ProvisioningRequestSpec(
        provisioning_class_name=config.provisioning_class_name,
        parameters=config.parameters | own,
        pod_sets=tuple(
            RequestedPods(pod_template_ref=TemplateReference(name=lot.name), count=sum(lot.counts.values()))
            for _, lot in lots
        ),
    )
    return Order(name, spec, tuple(lot for _, lot in lots))


def child_metadata(workload: Workload, name: str) -> Json:
    return {
        "name": name,
        "namespace": workload.metadata.namespace,
        "labels": {f"{GROUP}/managed": "true"},
        "annotations": {RESERVATION_ANNOTATION: _reservation(workload)},
        "ownerReferences": [WORKLOADS.owner_reference(workload)],
    }


def is_current(child: Object, workload: Workload) -> bool:
    """Whether it was made for the quota that the Workload holds now, or by Kueue, which does not say.

    Names recur, and quota can be lost and reserved again before what was made for it has been deleted.
    """
    return child.metadata.annotations.get(RESERVATION_ANNOTATION) in (None, _reservation(workload))


def _reservation(workload: Workload) -> str:
    reserved, stats = workload.condition("QuotaReserved"), workload.status.scheduling_stats
    evictions = sum(each.count for each in stats.evictions) if stats else 0
    return f"{int(reserved.last_transition_time.timestamp()) if reserved else 0}-{evictions}"


def _needy_pods(
    workload: Workload,
    quota: Admission,
    config: ProvisioningRequestConfigSpec,
    flavors: Callable[[str], ResourceFlavor | None],
) -> Iterator[tuple[PodSet, int, Json]]:
    assignments = {each.name: each for each in quota.pod_set_assignments}
    for pod_set in workload.spec.pod_sets:
        if (given := assignments.get(pod_set.name)) is None:
            raise Unorderable(f"its admission leaves out the pod set {pod_set.name}")
        count = pod_set.count if given.count is None else min(pod_set.count, given.count)
        if count and _uses(pod_set, config.managed_resources):
            template = _with_requests(pod_set)
            for name in sorted(set(given.flavors.values())):
                if (flavor := flavors(name)) is None:
                    raise Unorderable(f"ResourceFlavor {name} is gone")
                _place(template["spec"], flavor)
            yield pod_set, count, template


def _uses(pod_set: PodSet, resources: tuple[str, ...]) -> bool:
    try:
        spec = read_template(pod_set.template).spec
    except msgspec.DecodeError as error:
        raise Unorderable(f"the template of the pod set {pod_set.name} cannot be read: {error}") from None
    needs = [each.resources for each in (*spec.init_containers, *spec.containers)]
    needs += [spec.resources] if spec.resources else []
    return not resources or any(name in each.requests or name in each.limits for name in resources for each in needs)


def _with_requests(pod_set: PodSet) -> Json:
    """The API server makes requests of limits in a pod, but not in a PodTemplate."""
    template: Json = msgspec.json.decode(pod_set.template)
    spec = template["spec"] = template.get("spec") or {}
    for container in (each for sort in _CONTAINERS for each in spec.get(sort) or ()):
        if (resources := container.get("resources")) and resources.get("limits"):
            resources["requests"] = resources["limits"] | (resources.get("requests") or {})
    return template


def _place(spec: Json, flavor: ResourceFlavor) -> None:
    selector, tolerations = spec.get("nodeSelector") or {}, spec.get("tolerations") or []
    for key, value in flavor.spec.node_labels.items():
        if selector.setdefault(key, value) != value:
            raise Unorderable(f"its pods select {key}={selector[key]}, but ResourceFlavor {flavor.key} has {value}")
    spec["nodeSelector"] = selector
    spec["tolerations"] = tolerations + [each for each in to_json(flavor.spec.tolerations) if each not in tolerations]


def _likeness(pod_set: PodSet, template: Json, config: ProvisioningRequestConfigSpec) -> Any:
    """Equal for the pod sets that may be merged. Their flavors count, since those say which nodes to make."""
    match config.pod_set_merge_policy:
        case "IdenticalPodTemplates":
            return meaning(template)
        case "IdenticalWorkloadSchedulingRequirements":
            spec = meaning(template["spec"])
            needs = [[each.get("resources", {}).get("requests") for each in spec.get(sort, ())] for sort in _CONTAINERS]
            return needs, [spec.get(field) for field in _SCHEDULING]
        case None:
            return pod_set.name


def _shortened(name: str) -> str:
    if len(name) <= _PLAIN_LENGTH:
        return name
    digest = hashlib.sha1(name.encode(), usedforsecurity=False).hexdigest()[:5]
    return f"{name[:_PLAIN_LENGTH].rstrip('.')}-{digest}"
