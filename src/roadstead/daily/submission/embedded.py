"""What `submit` does besides on an embedded cluster: it provides a queue, and tells real runs from simulated ones."""

import os
from collections.abc import Sequence
from dataclasses import replace

from roadstead.api.checks import shown
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.api.nodes import Node
from roadstead.api.own.names import EXPECTED_RUNTIME
from roadstead.api.quantity import from_units, to_units
from roadstead.daily.submission.order import Order
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client
from roadstead.local.placement import GPU, LOCAL_NODE, SIMULATED
from roadstead.local.script import MAX_DURATION, RUNTIME

STARTER = "starter"
"""The name of the queue, and of its flavor."""
STARTER_PRIORITIES = {"low": -100, "high": 100}
SIMULATED_SECONDS = 30
"""For a job with no time limit."""

_MARGIN = 10


class Embedded:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes

    def fitted(self, order: Order) -> tuple[Order, str]:
        """The order with its fate spelt out, and why it will only be simulated, if so."""
        if order.gpus > (most := max(_offered(each, GPU) for each in self._nodes)):
            way_out = f"ask for at most {most} and more --nodes" if most else "leave it out"
            problem = f"--gpus is for each node, and none here has {order.gpus}"
            raise RoadsteadError(f"{problem}; {way_out}, or start the cluster with another --fleet.")
        own, said = order.annotations, order.annotations.get(SIMULATED, "").lower()
        if LOCAL_NODE not in [each.key for each in self._nodes]:
            why = "this cluster runs no pod for real"
        elif said == "true" or (not said and any(key.startswith(f"{SIMULATED}-") for key in own)):
            why = "its annotations say so"
        elif order.gpus and not said:
            why = "this cluster's GPUs are not real; without --gpus it runs on this machine"
        else:
            for volume in order.volumes:
                if not (volume.is_claim or os.path.isdir(volume.source)):  # noqa: PTH112, since Path.is_dir can raise
                    raise RoadsteadError(f"Invalid --volume: {shown(volume.source)} is not a folder on this machine.")
            return replace(order, annotations={SIMULATED: "false"} | own), ""  # whichever flavor it is given
        if order.kind == "rayjob":  # It ends only when Ray says so.
            return order, why
        # It ends just within its limit, so that the starts which are estimated from that come true.
        seconds = max(order.seconds - _MARGIN, order.seconds // 2) if order.seconds else SIMULATED_SECONDS
        runtime = own.get(RUNTIME, f"{min(seconds, int(MAX_DURATION.total_seconds()))}s")
        lasting = {RUNTIME: runtime} | ({} if order.seconds or RUNTIME in own else {EXPECTED_RUNTIME: runtime})
        return replace(order, annotations=lasting | own), why

    async def provide_queue(self, client: Client, namespace: str) -> None:
        """All the nodes, as one ClusterQueue. What is there already is left as it is."""
        covered = "cpu", "memory", GPU
        totals = ((name, sum(_offered(each, name) for each in self._nodes)) for name in covered)
        quotas = [{"name": name, "nominalQuota": from_units(name, total)} for name, total in totals]
        group = {"coveredResources": covered, "flavors": [{"name": STARTER, "resources": quotas}]}
        queue = {"namespaceSelector": {}, "preemption": {"withinClusterQueue": "LowerPriority"}}
        named = {"metadata": {"name": STARTER}}
        wanted: list[tuple[Resource[Object], Json]] = [
            *(
                (WORKLOAD_PRIORITY_CLASSES, {"metadata": {"name": n}, "value": v})
                for n, v in STARTER_PRIORITIES.items()
            ),
            (RESOURCE_FLAVORS, named),
            (CLUSTER_QUEUES, named | {"spec": queue | {"resourceGroups": [group]}}),
            (LOCAL_QUEUES, {"metadata": {"name": STARTER, "namespace": namespace}, "spec": {"clusterQueue": STARTER}}),
        ]
        for resource, manifest in wanted:
            try:
                await client.create(resource, manifest)
            except ApiError as error:
                if error.status != 409:
                    raise


def _offered(node: Node, resource: str) -> int:
    return to_units(resource, node.status.allocatable.get(resource, 0))
