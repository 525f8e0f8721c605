"""The next status of a cluster. While the stored one says Suspended, no pod is left or on its way."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

from roadstead.api.core import read_template
from roadstead.api.kueue.names import ELASTIC_GATE
from roadstead.api.meta import Conditions, with_condition
from roadstead.api.pods import ReportedPod
from roadstead.api.quantity import from_units
from roadstead.api.ray.cluster import MAX_INT32, HeadInfo, RayCluster, RayClusterSpec, RayClusterStatus
from roadstead.kinds.ray.cluster.command import is_gpu
from roadstead.kinds.ray.cluster.crew import PROVISIONED, Crew
from roadstead.kinds.ray.parts import Endpoint
from roadstead.kinds.stopping import holds, with_fact
from roadstead.scheduling.accounting import in_units, pod_requests

HEAD_READY, FAILURE = "HeadPodReady", "ReplicaFailure"
SUSPENDING, SUSPENDED = "RayClusterSuspending", "RayClusterSuspended"


def halted(status: RayClusterStatus) -> bool:
    return bool(holds(status.conditions, SUSPENDING) or holds(status.conditions, SUSPENDED))


def next_status(
    cluster: RayCluster,
    crew: Crew,
    service: Endpoint | None,
    failure: tuple[str, str] | None,
    now: datetime,
    *,
    starting: bool,
) -> RayClusterStatus:
    """`failure` is the reason and the message of a refusal to make a pod. `starting`: one may yet be made."""
    stored, head, groups = cluster.status, crew.head, cluster.spec.worker_group_specs
    conditions = with_condition(stored.conditions, HEAD_READY, *_of_head(head), now=now)
    conditions = tuple(each for each in conditions if failure or each.type != FAILURE)
    conditions = with_condition(conditions, FAILURE, True, *failure, now=now) if failure else conditions
    conditions = _suspension(cluster, conditions, bool(crew.pods or starting), now)

    state = "suspended" if holds(conditions, SUSPENDED) else stored.state
    if not (cluster.spec.suspend or holds(conditions, SUSPENDING)) and _all_ready(cluster.spec, crew):
        state = "ready"
        conditions = with_fact(
            conditions, PROVISIONED, True, "AllPodRunningAndReadyFirstTime", "All its pods were ready", now
        )
    elif holds(conditions, SUSPENDED) or not holds(conditions, PROVISIONED):
        waiting = "RayClusterPodsProvisioning", "Its pods have not all been ready yet"
        conditions = with_condition(conditions, PROVISIONED, False, *waiting, now=now)

    address = service.spec.cluster_ip if service else ""
    running = [each for each in groups if not each.suspend]
    status = stored.replace(
        state=state,
        state_transition_times=stored.state_transition_times
        | ({state: now.replace(microsecond=0)} if state != stored.state else {}),
        conditions=conditions,
        head=HeadInfo(
            pod_name=head.metadata.name if head else "",
            pod_ip=(pod_ip := head.status.pod_ip if head else ""),
            service_name=service.metadata.name if service else "",
            service_ip=pod_ip if address == "None" else address,
        ),
        endpoints={each.name: str(each.node_port or each.target_port) for each in service.spec.ports}
        if service
        else {},
        desired_worker_replicas=min(sum(each.wanted_pods for each in groups), MAX_INT32),
        min_worker_replicas=min(sum(each.min_replicas * each.hosts for each in running), MAX_INT32),
        max_worker_replicas=min(sum(each.max_replicas * each.hosts for each in running), MAX_INT32),
        available_worker_replicas=sum(each.status.phase == "Running" for each in crew.workers),
        ready_worker_replicas=sum(each.ready for each in crew.workers),
        observed_generation=cluster.metadata.generation,
        **_desired(cluster.spec),
    )
    return status if status == stored else status.replace(last_update_time=now.replace(microsecond=0))


def _suspension(cluster: RayCluster, conditions: Conditions, has_pods: bool, now: datetime) -> Conditions:
    """Once begun, it runs to its end. One that never had a pod is never Suspending."""
    stored, suspend = cluster.status.conditions, cluster.spec.suspend or cluster.deleting
    if holds(stored, SUSPENDING):
        suspending, suspended = has_pods, not has_pods
    elif holds(stored, SUSPENDED):
        suspending, suspended = False, suspend
    else:
        suspending = suspend and bool(has_pods or stored)
        suspended = suspend and not suspending
    conditions = with_fact(
        conditions, SUSPENDING, suspending, SUSPENDING, "Its pods are being deleted" * suspending, now
    )
    return with_fact(conditions, SUSPENDED, suspended, SUSPENDED, "It has no pods" * suspended, now)


def _of_head(head: ReportedPod | None) -> tuple[bool, str, str]:
    if head is None:
        return False, "HeadPodNotFound", "It has no head pod"
    if head.ready:
        return True, "HeadPodRunningAndReady", ""
    failing = (
        each for each in head.status.conditions if each.type in ("PodScheduled", "Ready") and each.status == "False"
    )
    reason, message = head.waiting or next(((each.reason, each.message) for each in failing), ("", ""))
    return False, reason if re.fullmatch("[A-Za-z]{1,100}", reason) else "Unknown", message[:1024]


def _all_ready(spec: RayClusterSpec, crew: Crew) -> bool:
    """What an autoscaler has asked for beyond the quota is not waited for."""
    groups, ready = spec.worker_group_specs, sum(each.ready for each in crew.workers)
    gated = sum(any(gate.name == ELASTIC_GATE for gate in each.spec.scheduling_gates) for each in crew.workers)
    excused = gated if spec.enable_in_tree_autoscaling and ready >= sum(g.min_replicas * g.hosts for g in groups) else 0
    whole = ready + excused == len(crew.workers) == sum(each.wanted_pods for each in groups)
    return whole and len(crew.heads) == 1 and crew.heads[0].ready


def _desired(spec: RayClusterSpec) -> dict[str, str]:
    total: Counter[str] = Counter()
    sizes = (spec.head_group_spec, 1), *((each, each.wanted_pods) for each in spec.worker_group_specs)
    for group, pods in sizes:
        with suppress(ValueError):
            units = in_units(pod_requests(read_template(group.template).spec))
            total.update({"gpu" if is_gpu(name) else name: amount * pods for name, amount in units})
    fields = {"cpu": "cpu", "memory": "memory", "gpu": "gpu", "tpu": "google.com/tpu"}
    return {f"desired_{field}": from_units(resource, total[resource]) for field, resource in fields.items()}
