"""The Active condition of an object that others depend on."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.multikueue import MultiKueueCluster
from roadstead.api.meta import Object, Resource, with_condition
from roadstead.kube.effects import Priority, Write, patch


def report_activity(
    resource: Resource[Object],
    target: AdmissionCheck | MultiKueueCluster,
    active: bool,
    reason: str,
    message: str,
    now: datetime,
) -> Iterator[Write]:
    stored, generation = target.status.conditions, target.metadata.generation
    conditions = with_condition(stored, "Active", active, reason, message, now=now, generation=generation)
    if conditions != stored:
        yield patch(resource, target, {"status": {"conditions": conditions}}, Priority.STATUS, subresource="status")
