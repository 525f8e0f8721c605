"""PodGroups, for clusters that have a gang scheduler."""

from collections import Counter
from typing import NamedTuple

from roadstead.api.core import read_template
from roadstead.api.embedded import raw
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.api.quantity import from_units
from roadstead.api.trainer.runtime import NODE, PodGroupPolicy, Volcano
from roadstead.kinds.templates import mark
from roadstead.kinds.trainer.draft import RUNTIME_PATH, Draft, DraftJob, Unrenderable
from roadstead.scheduling.accounting import in_units, pod_requests

COSCHEDULING = Resource("scheduling.x-k8s.io", "v1alpha1", "PodGroup", "podgroups", Object)
VOLCANO = Resource("scheduling.volcano.sh", "v1beta1", "PodGroup", "podgroups", Object)
VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name"


class Gang(NamedTuple):
    resource: Resource[Object]
    spec: Json


def gangs(draft: Draft, policy: PodGroupPolicy) -> list[Gang]:
    """It also marks the pods that belong to them."""
    members, found = _members(draft), []
    if policy.coscheduling:
        for job in members:
            mark(job.pod, labels={"scheduling.x-k8s.io/pod-group": draft.name})
        timeout = {"scheduleTimeoutSeconds": policy.coscheduling.schedule_timeout_seconds}
        found.append(Gang(COSCHEDULING, _size(members) | timeout))
    if policy.volcano:
        for job in members:
            mark(job.pod, annotations={"scheduling.k8s.io/group-name": draft.name})
        found.append(Gang(VOLCANO, _size(members) | _volcano(draft, policy.volcano, members)))
    return found


def _members(draft: Draft) -> list[DraftJob]:
    """The jobs that start together with the nodes. A gang with a job that waits for another of it would never form."""
    nodes = draft.jobs.get(NODE) or draft.training_job()
    if draft.runtime.spec.template.spec.in_order:
        return [nodes]
    return [job for job in draft.jobs.values() if job.entry.get("dependsOn") == nodes.entry.get("dependsOn")]


def _size(members: list[DraftJob]) -> Json:
    total: Counter[str] = Counter()
    for job in members:
        try:
            requests = in_units(pod_requests(read_template(raw(job.pod)).spec))
        except ValueError as error:
            raise Unrenderable("spec.trainer.resourcesPerNode", str(error)) from None
        total.update({name: units * job.replicas * job.size for name, units in requests})
    resources = {name: from_units(name, units) for name, units in total.items()}
    return {"minMember": sum(job.replicas * job.size for job in members), "minResources": resources}


def _volcano(draft: Draft, policy: Volcano, members: list[DraftJob]) -> Json:
    spec: Json = {}
    if (queue := draft.manifest["metadata"]["annotations"].get(VOLCANO_QUEUE)) is not None:
        if not queue:
            raise Unrenderable(RUNTIME_PATH, f"the annotation {VOLCANO_QUEUE} of its JobSet cannot be empty")
        spec["queue"] = queue
    if name := next(filter(None, (job.pod.get("spec", {}).get("priorityClassName") for job in members)), None):
        spec["priorityClassName"] = name
    if topology := policy.network_topology:
        spec["networkTopology"] = {"mode": topology.mode, "highestTierAllowed": topology.highest_tier_allowed}
    return spec
