"""What an admission adds to a job's pods, so that they land on the nodes that the quota stands for."""

from roadstead.api.checks import is_dns_label
from roadstead.api.kueue.names import (
    CLUSTER_QUEUE_LABEL,
    ELASTIC_GATE,
    LOCAL_QUEUE_LABEL,
    ORIGIN_LABEL,
    POD_SET_LABEL,
    SLICE_NAME_ANNOTATION,
    TOPOLOGY_GATE,
    UNCONSTRAINED_TOPOLOGY_ANNOTATION,
    WORKER_POD_LABEL,
    WORKLOAD_ANNOTATION,
)
from roadstead.api.kueue.workload import Admission, Workload, is_elastic
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.slices import chain_name
from roadstead.queueing.jobs.templates import ELASTIC_LABEL, Additions, Conflict
from roadstead.queueing.jobs.topology import asked


class MissingFlavor(LookupError):
    pass


def additions_for(catalog: Catalog, workload: Workload, admission: Admission) -> dict[str, Additions]:
    """By pod set. Raises `Conflict` or `MissingFlavor`."""
    labels = {LOCAL_QUEUE_LABEL: workload.spec.queue_name} if len(workload.spec.queue_name) <= 63 else {}
    if is_dns_label(admission.cluster_queue):
        labels[CLUSTER_QUEUE_LABEL] = admission.cluster_queue
    if ORIGIN_LABEL in workload.metadata.labels:
        labels[WORKER_POD_LABEL] = "true"
    requests = {each.name: asked(each) for each in workload.spec.pod_sets}
    result = {}
    for assignment in admission.pod_set_assignments:
        additions = result[assignment.name] = Additions(
            labels | {POD_SET_LABEL: assignment.name}, {WORKLOAD_ANNOTATION: workload.metadata.name}
        )
        for name in sorted(set(assignment.flavors.values())):
            if (flavor := catalog.flavors.get(name)) is None:
                raise MissingFlavor(name)
            additions.add(node_selector=flavor.spec.node_labels, tolerations=flavor.spec.tolerations)
        if is_elastic(workload):
            marks = {key: value for key, value in workload.metadata.labels.items() if key == ELASTIC_LABEL}
            additions.add(labels=marks, annotations={SLICE_NAME_ANNOTATION: chain_name(workload)})
            additions.gates.append(ELASTIC_GATE)
        elif assignment.topology_assignment:
            additions.gates.append(TOPOLOGY_GATE)
            request = requests.get(assignment.name)
            if request and not (request.required or request.preferred) and request.unconstrained is None:
                additions.add(annotations={UNCONSTRAINED_TOPOLOGY_ANNOTATION: "true"})
        _add_from_checks(additions, workload, assignment.name)
    return result


def _add_from_checks(additions: Additions, workload: Workload, pod_set: str) -> None:
    """Raises `Conflict`."""
    for check in workload.status.admission_checks:
        for update in (each for each in check.pod_set_updates if each.name == pod_set):
            try:
                additions.add(
                    labels=update.labels,
                    annotations=update.annotations,
                    node_selector=update.node_selector,
                    tolerations=update.tolerations,
                )
            except Conflict as conflict:
                raise Conflict(f"{conflict} for AdmissionCheck {check.name}") from None
