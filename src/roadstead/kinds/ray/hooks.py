"""The admission hooks of Ray's kinds."""

from collections.abc import Callable
from typing import Any

from roadstead.api.checks import Errors, newly_wrong
from roadstead.api.embedded import plain
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import ObjectT, Resource
from roadstead.api.model import merge_patch
from roadstead.api.openapi import TemplateSchema
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.api.ray.job import RAY_CRON_JOBS, RAY_JOBS, RayCronJob, RayJob
from roadstead.api.ray.service import RAY_SERVICES, RayService
from roadstead.api.ray.validation import check_cluster, check_name, check_spec
from roadstead.api.ray.validation_job import MAX_OWNER_NAME, check_job_spec, check_service_spec
from roadstead.kinds.ray.codeflare.features import Switchboard, check_switches
from roadstead.kinds.ray.codeflare.injection import inject
from roadstead.kinds.ray.demand import check_queueable
from roadstead.kinds.ray.job.adapter import check_queued_job
from roadstead.kinds.ray.job.cron import check_cron_job
from roadstead.kinds.served import misshapen
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.queueing.jobs.terms import check_terms

_RELEVANT = differs("spec", "metadata.labels", "metadata.annotations")


def ray_hooks(schemas: TemplateSchema, switchboard: Switchboard) -> list[Hook[Any]]:
    def complete(review: Review[RayCluster]) -> Verdict:
        cluster, manifest = review.new, plain(review.request.object)
        if errors := misshapen(schemas, review):
            return Verdict(errors)
        if cluster.deleting or any(check_spec(cluster.spec, "", cluster.metadata.annotations, own=True)):
            return Verdict()
        if cluster.spec.enable_in_tree_autoscaling:  # Ray's autoscaler replaces this field without a look.
            for group in manifest["spec"].get("workerGroupSpecs", ()):
                group.setdefault("scaleStrategy", {})
        if error := inject(switchboard, cluster, review.old, manifest) if cluster.ours else None:
            return Verdict([error])
        return Verdict(changes=merge_patch(plain(review.request.object), manifest))

    def shaped(resource: Resource[ObjectT]) -> Hook[ObjectT]:
        """It is a mutating hook so as to come before those of the queue, which read the templates."""
        name = f"{resource.kind.lower()}-shape"
        return Hook(
            name, resource, lambda review: Verdict(misshapen(schemas, review)), mutating=True, condition=differs("spec")
        )

    return [
        Hook("raycluster-defaults", RAY_CLUSTERS, complete, mutating=True, condition=_RELEVANT),
        *(shaped(each) for each in (RAY_JOBS, RAY_SERVICES, RAY_CRON_JOBS)),
        _checking(RAY_CLUSTERS, check_cluster),
        _checking(RAY_JOBS, _check_job, warns_of_name=True),
        _checking(RAY_SERVICES, _check_service, warns_of_name=True),
        _checking(RAY_CRON_JOBS, _check_cron_job),
    ]


def _checking(
    resource: Resource[ObjectT], check: Callable[[ObjectT], Errors], *, warns_of_name: bool = False
) -> Hook[ObjectT]:
    """A name that is too long for a cluster shows in the status, where KubeRay's clients look for it."""

    def review(asked: Review[ObjectT]) -> Verdict:
        errors = newly_wrong(check, asked.new, asked.old) or newly_wrong(check_switches, asked.new, asked.old)
        names = (
            newly_wrong(lambda each: check_name(each, MAX_OWNER_NAME), asked.new, asked.old) if warns_of_name else ()
        )
        return Verdict(errors, warnings=[f"It will not run: {each}." for each in names])

    return Hook(resource.kind.lower(), resource, review, condition=_RELEVANT)


def _check_job(job: RayJob) -> Errors:
    return check_job_spec(job.spec, "spec", job.metadata.annotations)


def _check_service(service: RayService) -> Errors:
    """Its clusters are queued, and not the service, so the queue's own hooks would speak up only later."""
    yield from check_service_spec(service)
    if QUEUE_LABEL in service.metadata.labels:
        yield from check_terms(service)
        yield from check_queueable(service, service.spec.ray_cluster_config, "spec.rayClusterConfig")


def _check_cron_job(cron: RayCronJob) -> Errors:
    yield from check_cron_job(cron)
    if QUEUE_LABEL in cron.metadata.labels and cron.spec.job_template.ray_cluster_spec:
        yield from check_terms(cron)
        yield from check_queued_job(cron, cron.spec.job_template, "spec.jobTemplate")
