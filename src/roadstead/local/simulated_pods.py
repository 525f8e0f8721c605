"""When a simulated pod ends, and the status that a kubelet would write for it. All follows from the stored pod."""

import zlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import IPv4Network

from roadstead.api.core import Container
from roadstead.api.model import Json
from roadstead.api.pods import Pod
from roadstead.local.script import Script

TERMINATED, KILLED = 143, 137  # What a shell reports after SIGTERM and SIGKILL.

_POD_ADDRESSES = IPv4Network("240.0.0.0/5")  # Reserved, so it is nobody's real address.


@dataclass(frozen=True)
class Ending:
    at: datetime
    exit_code: int


def ending(pod: Pod, script: Script) -> Ending | None:
    """The earlier of the pod's own end and the one that deletion brings. None if neither is in sight."""
    endings = []
    started = pod.status.start_time
    if started and script.runtime is not None:
        endings.append(Ending(started + script.runtime, script.exit_code))
    if deadline := pod.metadata.deletion_timestamp:
        grace = timedelta(seconds=pod.metadata.deletion_grace_period_seconds or 0)
        asked = deadline - grace
        if not started:
            endings.append(Ending(asked, KILLED))
        elif script.shutdown < grace:
            endings.append(Ending(asked + script.shutdown, TERMINATED))
        else:
            endings.append(Ending(deadline, KILLED))
    return min(endings, key=lambda each: each.at, default=None)


def running_status(pod: Pod, now: datetime) -> Json:
    """Like `final_status`, a strategic merge patch, which leaves others' conditions alone."""
    now = now.replace(microsecond=0)
    running = {"state": {"running": {"startedAt": now}}, "ready": True, "started": True}
    address = str(_POD_ADDRESSES[zlib.crc32(pod.metadata.uid.encode()) % _POD_ADDRESSES.num_addresses])
    return {
        "phase": "Running",
        "startTime": now,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "conditions": ready_conditions(now),
        **_containers(pod, now, main=running, sidecar=running),
    }


def ready_conditions(now: datetime) -> list[Json]:
    return [
        {"type": type, "status": "True", "lastTransitionTime": now.replace(microsecond=0)}
        for type in ("PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready")
    ]


def final_status(pod: Pod, end: Ending) -> Json:
    at = end.at.replace(microsecond=0)
    started = pod.status.start_time or at
    reason = "PodFailed" if end.exit_code else "PodCompleted"
    return {
        "phase": "Failed" if end.exit_code else "Succeeded",
        "startTime": started,
        "conditions": [
            {"type": "PodReadyToStartContainers", "status": "False", "lastTransitionTime": at},
            {"type": "ContainersReady", "status": "False", "reason": reason, "lastTransitionTime": at},
            {"type": "Ready", "status": "False", "reason": reason, "lastTransitionTime": at},
        ],
        **_containers(pod, started, main=_exited(end.exit_code, started, at), sidecar=_exited(0, started, at)),
    }


def _containers(pod: Pod, started: datetime, *, main: Json, sidecar: Json) -> Json:
    def status(container: Container, state: Json) -> Json:
        return {
            "name": container.name,
            "image": container.image,
            "imageID": "",
            "containerID": f"simulated://{pod.metadata.uid}-{container.name}",
            "restartCount": 0,
            **state,
        }

    initialized = {**_exited(0, started, started), "ready": True}
    return {
        "containerStatuses": [status(each, main) for each in pod.spec.containers],
        "initContainerStatuses": [
            status(each, sidecar if each.restart_policy == "Always" else initialized)
            for each in pod.spec.init_containers
        ],
    }


def _exited(code: int, started: datetime, at: datetime) -> Json:
    state = {"exitCode": code, "reason": "Error" if code else "Completed", "startedAt": started, "finishedAt": at}
    return {"state": {"terminated": state}, "ready": False, "started": False}
