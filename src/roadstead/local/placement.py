"""Which pods run for real, and which are simulated."""

from roadstead.api.nodes import NODES
from roadstead.api.pods import Pod

SIMULATED = "roadstead.dev/simulated"
"""The label of every node of the embedded cluster, and an annotation for pods: `true` or `false`."""
LOCAL_NODE = "local"
GPU = "nvidia.com/gpu"

OWN_NODES = NODES.where(labels=SIMULATED)

_ON_EVERY_NODE = {"kubernetes.io/os", "kubernetes.io/arch"}


def is_simulated(pod: Pod) -> bool:
    """For a bound pod, in a cluster that can run pods. The answer stands once the pod has started."""
    if pod.status.start_time:
        return not pod.status.host_ip
    annotations = pod.metadata.annotations
    if (said := annotations.get(SIMULATED, "").strip().lower()) in ("true", "false"):
        return said == "true"
    if any(name.startswith(f"{SIMULATED}-") for name in annotations):
        return True
    # The scheduler also uses the fleet when the local node is full, or for pods that keep apart. Those did not ask.
    return pod.spec.node_name != LOCAL_NODE and _asks_for_the_fleet(pod)


def _asks_for_the_fleet(pod: Pod) -> bool:
    spec = pod.spec
    gpus = (each.resources.limits.get(GPU, 0) for each in spec.containers + spec.init_containers)
    terms = (each.key for term in spec.required_node_terms for each in term.match_expressions + term.match_fields)
    named_its_node = not any(each.type == "PodScheduled" for each in pod.status.conditions)
    return (
        any(each not in (0, "0") for each in gpus)
        or bool({*spec.node_selector, *terms} - _ON_EVERY_NODE)
        or named_its_node
    )
