"""A pod's status, as a kubelet writes it."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from roadstead.api.model import Json
from roadstead.local.node.net.bridge import GATEWAY
from roadstead.local.node.objects import ContainerStatus, Pod, State, Waiting


class Progress(NamedTuple):
    start_time: datetime
    address: str
    networked: bool = False
    initialized: bool = False
    over: bool = False
    """No process of it is left, and none will start."""
    failure: tuple[str, str] | None = None
    """A reason and a message, if it fails whatever its containers do."""
    init_containers: tuple[ContainerStatus, ...] = ()
    containers: tuple[ContainerStatus, ...] = ()


def status_changes(pod: Pod, progress: Progress, now: datetime) -> Json:
    """A strategic merge patch, which leaves others' conditions alone. It is empty if the stored status is right."""
    stored, phase = pod.status, _phase(progress)
    sidecars = {each.name for each in pod.spec.init_containers if each.restart_policy == "Always"}
    initialized = progress.initialized or not progress.init_containers or pod.holds("Initialized")
    waiting = State(waiting=Waiting(reason="PodInitializing" if progress.init_containers else "ContainerCreating"))
    first, main = (
        tuple(each.replace(state=waiting) if each.state == State() else each for each in part)
        for part in (progress.init_containers, progress.containers)
    )
    first = tuple(
        each.replace(ready=True) if each.name not in sidecars and _succeeded(each) else each for each in first
    )
    reason, message = progress.failure if progress.failure and progress.over else (stored.reason, stored.message)
    fields = {
        "phase": (stored.phase, phase),
        "reason": (stored.reason, reason),
        "message": (stored.message, message),
        "startTime": (stored.start_time, progress.start_time),
        "hostIP": (stored.host_ip, GATEWAY),
        "podIP": (stored.pod_ip, progress.address),
        "initContainerStatuses": (stored.init_container_statuses, first),
        "containerStatuses": (stored.container_statuses, main),
    }
    changes: Json = {name: new for name, (old, new) in fields.items() if old != new}
    for name in changes.keys() & {"hostIP", "podIP"}:
        changes[f"{name}s"] = [{"ip": changes[name]}, {"$patch": "replace"}]

    unready = [each.name for each in (*(each for each in first if each.name in sidecars), *main) if not each.ready]
    known = {each.type: each for each in stored.conditions}
    for type, holds, reason, message in _conditions(pod, progress, phase, initialized, unready):
        old, status = known.get(type), str(holds)
        if not old or (old.status, old.reason, old.message) != (status, reason, message):
            since = old.last_transition_time if old and old.status == status else now
            entry = {"type": type, "status": status, "reason": reason or None, "message": message or None}
            changes.setdefault("conditions", []).append(entry | {"lastTransitionTime": since})
    return changes


def _phase(progress: Progress) -> str:
    if progress.over:
        return "Succeeded" if all(map(_succeeded, progress.containers)) and not progress.failure else "Failed"
    begun = all(
        each.state.running or each.state.terminated or each.last_state.terminated for each in progress.containers
    )
    return "Running" if begun else "Pending"


def _conditions(
    pod: Pod, progress: Progress, phase: str, initialized: bool, unready: list[str]
) -> Iterator[tuple[str, bool, str, str]]:
    if not pod.holds("PodScheduled"):
        yield "PodScheduled", True, "", ""
    yield "PodReadyToStartContainers", progress.networked and not progress.over, "", ""
    if initialized:
        yield "Initialized", True, "PodCompleted" if phase == "Succeeded" else "", ""
    else:
        late = " ".join(each.name for each in progress.init_containers if not (each.started or _succeeded(each)))
        yield "Initialized", False, "ContainersNotInitialized", f"containers with incomplete status: [{late}]"

    why = "", ""
    if progress.over:
        why = "PodCompleted" if phase == "Succeeded" else "PodFailed", ""
    elif unready:
        why = "ContainersNotReady", f"containers with unready status: [{' '.join(unready)}]"
    yield "ContainersReady", not why[0], *why
    shut = [each.condition_type for each in pod.spec.readiness_gates if not pod.holds(each.condition_type)]
    if shut and not why[0]:
        why = "ReadinessGatesNotReady", f"readiness gates that are not True: [{' '.join(shut)}]"
    yield "Ready", not why[0], *why


def _succeeded(status: ContainerStatus) -> bool:
    return status.state.terminated is not None and not status.state.terminated.exit_code
