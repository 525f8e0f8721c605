"""The admission hooks of Kueue's own kinds."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from roadstead.api.checks import MAX_ERRORS
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES
from roadstead.api.kueue.cohort import COHORTS
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.validation import (
    validate_cluster_queue,
    validate_cohort,
    validate_flavor,
    validate_local_queue,
)
from roadstead.api.kueue.validation_workload import validate_workload
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import FieldError, ObjectT, Resource
from roadstead.api.openapi import TemplateSchema
from roadstead.kube.admission import Hook, Review, Verdict, differs, untracked


def kueue_hooks(templates: TemplateSchema) -> list[Hook[Any]]:
    """None of them sees a change of finalizers alone, so with the operator down anything can still be removed."""

    def review_workload(review: Review[Workload]) -> Verdict:
        stored = [each.template for each in review.old.spec.pod_sets] if review.old else []
        errors = [
            error
            for index, pod_set in enumerate(review.new.spec.pod_sets)
            if pod_set.template not in stored
            for error in templates.check(pod_set.template, f"spec.podSets[{index}].template")
        ]
        return Verdict(errors[:MAX_ERRORS] or validate_workload(review.new, review.old))

    def review_new_workload(review: Review[Workload]) -> Verdict:
        return replace(review_workload(review), changes=untracked(review.request))

    def review_own_workload(review: Review[Workload]) -> Verdict:
        return Verdict(changes=untracked(review.request))

    # Conditions other than QuotaReserved are nobody's concern, so finishing a Workload costs no call.
    reserved = "{0}.?status.?conditions.orValue([]).exists(c, c.type == 'QuotaReserved' && c.status == 'True')"
    checked = differs(
        *(f"status.{each}" for each in ("admission", "reclaimablePods", "admissionChecks", "clusterName"))
    )
    checked += f" || {reserved.format('object')} != {reserved.format('oldObject')}"
    return [
        _checking(RESOURCE_FLAVORS, validate_flavor),
        _checking(COHORTS, validate_cohort),
        replace(_checking(CLUSTER_QUEUES, validate_cluster_queue), condition=differs("spec", "metadata.annotations")),
        _checking(LOCAL_QUEUES, validate_local_queue),
        Hook("new-workload", WORKLOADS, review_new_workload, ("CREATE",), mutating=True),
        Hook("own-workload", WORKLOADS, review_own_workload, ("CREATE",), mutating=True, own_writes=True),
        Hook("workload", WORKLOADS, review_workload, ("UPDATE",), condition=differs("spec", "metadata.annotations")),
        Hook("workload-status", WORKLOADS, review_workload, ("UPDATE",), subresource="status", condition=checked),
    ]


def _checking(
    resource: Resource[ObjectT], validate: Callable[[ObjectT, ObjectT | None], list[FieldError]]
) -> Hook[ObjectT]:
    return Hook(resource.kind.lower(), resource, lambda r: Verdict(validate(r.new, r.old)), condition=differs("spec"))
