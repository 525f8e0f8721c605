"""What the autoscaler's answer to a ProvisioningRequest means for the check that made it."""

from roadstead.api.checks import check_labels
from roadstead.api.kueue.provisioning_config import ProvisioningRequestConfigSpec, RetryStrategy
from roadstead.api.kueue.workload import AdmissionCheckState, PodSetUpdate
from roadstead.api.provisioning import CLASS_ANNOTATION, CONSUME_ANNOTATION, ProvisioningRequest
from roadstead.queueing.backoff import backoff_seconds
from roadstead.queueing.provisioning.order import Order, attempt_of


def setback(
    check: AdmissionCheckState, request: ProvisioningRequest, retries: RetryStrategy, admitted: bool
) -> AdmissionCheckState | None:
    if failed := request.holds("Failed"):
        return _retry(check, retries, "failure", failed.message)
    if revoked := request.holds("CapacityRevoked"):  # The nodes are gone, so no pod would ever replace theirs.
        return check.replace(state="Rejected", message=revoked.message)
    if (expired := request.holds("BookingExpired")) and not admitted:  # Once pods are on them, nodes need no booking.
        return _retry(check, retries, "booking expired", expired.message)
    return None


def progress(
    check: AdmissionCheckState, request: ProvisioningRequest, order: Order, config: ProvisioningRequestConfigSpec
) -> AdmissionCheckState:
    provisioned = request.condition("Provisioned")
    check = check.replace(message=provisioned.message if provisioned else "")
    if not request.holds("Provisioned"):
        return check
    details = request.status.provisioning_class_details
    selector = {
        each.key: details[each.value_from_provisioning_class_detail]
        for each in (config.pod_set_updates.node_selector if config.pod_set_updates else ())
        if each.value_from_provisioning_class_detail in details
    }
    if error := next(iter(check_labels(selector, "nodeSelector")), None):
        return check.replace(
            state="Rejected", message=f"The nodes cannot be selected by the request's details: {error}"
        )
    annotations = {CONSUME_ANNOTATION: order.name, CLASS_ANNOTATION: order.spec.provisioning_class_name}
    updates = tuple(
        PodSetUpdate(name=name, annotations=annotations, node_selector=selector)
        for lot in order.lots
        for name in lot.counts
    )
    return check.replace(state="Ready", pod_set_updates=updates)


def _retry(check: AdmissionCheckState, retries: RetryStrategy, what: str, message: str) -> AdmissionCheckState:
    attempt = attempt_of(check)
    if attempt > retries.backoff_limit_count:
        return check.replace(state="Rejected", message=message)
    pause = backoff_seconds(attempt, retries.backoff_base_seconds, retries.backoff_max_seconds)
    return check.replace(state="Retry", message=f"Retrying after {what}: {message}", requeue_after_seconds=pause)
