"""Whether a flavor's nodes would take a pod set's pods."""

from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.scheduling.demand import PodSetDemand
from roadstead.scheduling.obstacles import Tainted, WrongLabels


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
