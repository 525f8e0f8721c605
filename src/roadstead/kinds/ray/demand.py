"""The pod sets of a cluster's spec, wherever that stands, and how an admission is written into it."""

from collections.abc import Sequence

from roadstead.api.checks import Errors, entry, is_dns_label, shown
from roadstead.api.embedded import plain, raw, within
from roadstead.api.kueue.names import ELASTIC_JOB_ANNOTATION
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import MAX_POD_SETS, PodSet, is_elastic
from roadstead.api.meta import FieldError, Object
from roadstead.api.model import Json, patched
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RayClusterSpec, WorkerGroup
from roadstead.kinds.ray.cluster.autoscaler import autoscaler_container
from roadstead.kinds.ray.parts import spelt_out
from roadstead.kinds.templates import only
from roadstead.queueing.jobs.kind import PodSetEdit

SUBMITTER = "submitter"


def added_to_head(spec: RayClusterSpec, *sidecars: Json) -> list[Json]:
    """The containers that its head gets, as far as they cost. Its init containers ask for no more than Ray's does."""
    added = [*([autoscaler_container(spec)] if spec.enable_in_tree_autoscaling else []), *sidecars]
    return [only(each, "name", "image", "resources") for each in added]


def pod_sets(spec: RayClusterSpec, sizes: dict[str, int], *sidecars: Json) -> tuple[PodSet, ...]:
    """`sizes` has the number of pods for the groups whose spec does not tell."""
    head = plain(spec.head_group_spec.template)
    within(head, "spec").setdefault("containers", []).extend(added_to_head(spec, *sidecars))
    workers = (
        PodSet(
            name=each.group_name.lower(),
            count=sizes.get(each.group_name, each.wanted_pods),
            template=each.template,
            topology_request=_ranks(each),
        )
        for each in spec.worker_group_specs
    )
    return PodSet(name=names.HEAD, count=1, template=raw(head)), *workers


def _ranks(group: WorkerGroup) -> TopologyRequest:
    if group.hosts == 1:
        return TopologyRequest(pod_index_label=names.REPLICA_INDEX)
    return TopologyRequest(
        pod_index_label=names.HOST_INDEX,
        sub_group_index_label=names.REPLICA_INDEX,
        sub_group_count=group.wanted_replicas or None,
    )


def growth_steps(spec: RayClusterSpec) -> dict[str, int]:
    """An autoscaler is glad of whatever part of its wish can be had."""
    groups = spec.worker_group_specs if spec.enable_in_tree_autoscaling else ()
    return {each.group_name.lower(): each.hosts for each in groups}


def template_path(spec: RayClusterSpec, path: str, pod_set: str) -> str:
    groups = [names.HEAD, *(each.group_name.lower() for each in spec.worker_group_specs)]
    return f"{path}.{[at for at, _ in spec.groups()][groups.index(pod_set)]}.template"


def edit(spec: RayClusterSpec, edits: Sequence[PodSetEdit]) -> Json:
    """The merge patch of the spec."""
    changes = {each.name: each.template for each in edits}
    result: Json = {"headGroupSpec": {"template": changes[names.HEAD]}} if names.HEAD in changes else {}
    groups = spelt_out(spec).get("workerGroupSpecs", [])
    if edited := [each for each in groups if each["groupName"].lower() in changes]:
        for group in edited:
            group["template"] = patched(group["template"], changes[group["groupName"].lower()])
        result["workerGroupSpecs"] = groups
    return result


def check_queueable(queued: Object, spec: RayClusterSpec, path: str, *others: str) -> Errors:
    """`others` are the names of its further pod sets."""
    if spec.enable_in_tree_autoscaling and not is_elastic(queued):
        problem = f'in a queue, it needs {entry("metadata.annotations", ELASTIC_JOB_ANNOTATION)} to be "true"'
        yield FieldError(f"{path}.enableInTreeAutoscaling", problem)
    if len(spec.worker_group_specs) > (most := MAX_POD_SETS - 1 - len(others)):
        yield FieldError(
            f"{path}.workerGroupSpecs", f"a queue takes at most {most}, not {len(spec.worker_group_specs)}"
        )
    for index, name in enumerate(each.group_name for each in spec.worker_group_specs):
        if name.lower() in (names.HEAD, *others) or not is_dns_label(name.lower()):
            problem = f"in a queue, a group cannot be named {shown(name)}, since its pod set cannot"
            yield FieldError(f"{path}.workerGroupSpecs[{index}].groupName", problem)
