"""The Node objects of a simulated fleet, and their Leases."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.model import Json
from roadstead.api.nodes import NODES, Node
from roadstead.local.control_plane import NODE_GRACE_SECONDS
from roadstead.local.fleet import Fleet, Pool
from roadstead.local.programs import KUBERNETES_VERSION

SIMULATED_LABEL = "roadstead.dev/simulated"
POOL_LABEL = "roadstead.dev/pool"
BLOCK_LABEL = "roadstead.dev/block"
RACK_LABEL = "roadstead.dev/rack"
GPU = "nvidia.com/gpu"
GPU_MODEL_LABEL = "nvidia.com/gpu.product"
LEASE_NAMESPACE = "kube-node-lease"

_PRESSURES = {
    "MemoryPressure": "KubeletHasSufficientMemory",
    "DiskPressure": "KubeletHasNoDiskPressure",
    "PIDPressure": "KubeletHasSufficientPID",
}


def node_manifests(fleet: Fleet, now: datetime) -> Iterator[Json]:
    """Each node, in a form that also serves as a merge patch: what a pool lacks is `None`."""
    for pool in fleet:
        for block, rack, name in pool.places():
            labels = {
                "kubernetes.io/hostname": name,
                "kubernetes.io/os": "linux",
                "kubernetes.io/arch": "amd64",
                SIMULATED_LABEL: "true",
                POOL_LABEL: pool.name,
                BLOCK_LABEL: block,
                RACK_LABEL: rack,
                GPU_MODEL_LABEL: pool.model if pool.gpus else None,
            }
            yield {"metadata": {"name": name, "labels": labels}, "status": _status(pool, now)}


def _status(pool: Pool, now: datetime) -> Json:
    # A node has no address, so that `kubectl logs` and `exec` fail at once and dial nothing.
    resources = {
        "cpu": pool.cpu,
        "memory": pool.memory,
        "ephemeral-storage": "1Ti",
        "pods": "110",
        GPU: str(pool.gpus) if pool.gpus else None,
    }
    return {
        "capacity": resources,
        "allocatable": resources,
        "conditions": healthy_conditions(now),
        "nodeInfo": {
            "operatingSystem": "linux",
            "architecture": "amd64",
            "kubeletVersion": f"v{KUBERNETES_VERSION}.0-simulated",
        },
    }


def healthy_conditions(now: datetime) -> list[Json]:
    times = dict.fromkeys(("lastHeartbeatTime", "lastTransitionTime"), now.replace(microsecond=0))
    return [
        *({"type": type, "status": "False", "reason": reason, **times} for type, reason in _PRESSURES.items()),
        {"type": "Ready", "status": "True", "reason": "KubeletReady", "message": "The node is simulated.", **times},
    ]


def presumed_lost(node: Node) -> bool:
    """Whether the controller-manager missed the heartbeats. A node that a user marked as not ready is left so."""
    return any(each.type == "Ready" and each.reason == "NodeStatusUnknown" for each in node.status.conditions)


def usable(node: Node) -> bool:
    """Ready, and known to be so by the controller-manager, which takes off the taints that a new node is given."""
    automatic = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    return node.ready and not any(taint.key in automatic for taint in node.spec.taints)


def lease_manifest(node: Node, now: datetime) -> Json:
    name = node.metadata.name
    return {
        "metadata": {"name": name, "namespace": LEASE_NAMESPACE, "ownerReferences": [NODES.owner_reference(node)]},
        "spec": {
            "holderIdentity": name,
            "leaseDurationSeconds": NODE_GRACE_SECONDS,
            "renewTime": now.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),  # The server insists on all six digits.
        },
    }
