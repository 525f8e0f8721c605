"""The Node objects of the embedded cluster, and their Leases."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.model import Json
from roadstead.api.nodes import NODES, Node, own_architecture
from roadstead.local.control_plane import NODE_GRACE_SECONDS
from roadstead.local.fleet import Fleet, Pool
from roadstead.local.placement import GPU, LOCAL_NODE, SIMULATED
from roadstead.local.programs import KUBERNETES_VERSION

POOL_LABEL = "roadstead.dev/pool"
BLOCK_LABEL = "roadstead.dev/block"
RACK_LABEL = "roadstead.dev/rack"
GPU_MODEL_LABEL = "nvidia.com/gpu.product"
LEASE_NAMESPACE = "kube-node-lease"

_PRESSURES = {
    "MemoryPressure": "KubeletHasSufficientMemory",
    "DiskPressure": "KubeletHasNoDiskPressure",
    "PIDPressure": "KubeletHasSufficientPID",
}


_LOCAL = Pool(name=LOCAL_NODE, gpus=0, cpu="1024", memory="16Ti")
"""Far more than the machine has, so that a manifest that is meant for larger ones runs unchanged."""


def node_manifests(fleet: Fleet, now: datetime, port: int = 0) -> Iterator[Json]:
    """Each node, in a form that also serves as a merge patch: what a pool lacks is `None`.

    With the `port` of a real node, that is one of them, and answers for all.
    """
    if port:
        machine = own_architecture()
        own = {"kubernetes.io/hostname": LOCAL_NODE, "kubernetes.io/os": "linux", "kubernetes.io/arch": machine}
        status = _status(_LOCAL, now, port)
        status["nodeInfo"] |= {"architecture": machine, "kubeletVersion": f"v{KUBERNETES_VERSION}.0-roadstead"}
        yield {"metadata": {"name": LOCAL_NODE, "labels": own | {SIMULATED: "false"}}, "status": status}
    for pool in fleet:
        for block, rack, name in pool.places():
            labels = {
                "kubernetes.io/hostname": name,
                "kubernetes.io/os": "linux",
                "kubernetes.io/arch": "amd64",
                SIMULATED: "true",
                POOL_LABEL: pool.name,
                BLOCK_LABEL: block,
                RACK_LABEL: rack,
                GPU_MODEL_LABEL: pool.model if pool.gpus else None,
            }
            yield {"metadata": {"name": name, "labels": labels}, "status": _status(pool, now, port)}


def _status(pool: Pool, now: datetime, port: int) -> Json:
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
        # With no address, `kubectl logs` and `exec` fail at once and dial nothing.
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}] if port else None,
        "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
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
        {"type": "Ready", "status": "True", "reason": "KubeletReady", "message": "The cluster is up.", **times},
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
