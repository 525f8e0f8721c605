"""Whether a flavor's nodes would take a pod set's pods."""

from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.scheduling.demand import PodSetDemand
from roadstead.scheduling.obstacles import Tainted, Unplaceable, WrongLabels
from roadstead.scheduling.queue import FlavorGroup, Queue
from roadstead.scheduling.topology.wish import asks_for_topology, read_wish


def objection(pod_set: PodSetDemand, flavor: ResourceFlavor) -> Tainted | WrongLabels | None:
    spec, wanted = flavor.spec, pod_set.constraints
    for taint in spec.node_taints:
        if taint.repels and not any(each.tolerates(taint) for each in wanted.tolerations + spec.tolerations):
            return Tainted(pod_set.name, flavor.metadata.name, taint)

    # A flavor speaks only for the label keys that it has: its nodes may carry any others.
    labels = spec.node_labels
    selected = all(labels.get(key, value) == value for key, value in wanted.node_selector)
    affine = not wanted.required_terms or any(
        all(each.matches(labels) for each in term.match_expressions if each.key in labels)
        for term in wanted.required_terms
    )
    return None if selected and affine else WrongLabels(pod_set.name, flavor.metadata.name)


def topology_objection(
    pod_set: PodSetDemand, flavor: ResourceFlavor, offer: FlavorGroup, queue: Queue
) -> Unplaceable | None:
    terrain = queue.terrains.get(flavor.key)
    cause = ""
    if terrain and pod_set.elastic:
        cause = "it has a topology, which an elastic job cannot use"
    elif not asks_for_topology(pod_set.topology):
        if terrain and not queue.always_places:
            cause = "it is only for pod sets that ask for a topology"
    elif terrain:
        try:
            read_wish(pod_set.topology, terrain.levels)
        except ValueError as error:
            cause = str(error)
    elif any(resource in offer.resources for resource, _ in pod_set.on_node if resource != "pods"):
        cause = "it has no topology"  # One that gives only quota, such as credits, needs none.
    return Unplaceable(pod_set.name, flavor.key, cause) if cause else None
