"""The admission hooks of Ray's kinds."""

from collections.abc import Callable
from typing import Any

from roadstead.api.checks import Errors, newly_wrong
from roadstead.api.embedded import plain
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import ObjectT, Resource
from roadstead.api.model import merge_patch
from roadstead.api.openapi import TemplateSchema
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster, RayClusterSpec
from roadstead.api.ray.job import RAY_CRON_JOBS, RAY_JOBS, RayCronJob, RayJob
from roadstead.api.ray.service import RAY_SERVICES, RayService
from roadstead.api.ray.validation import check_cluster, check_name, check_spec
from roadstead.api.ray.validation_job import MAX_OWNER_NAME, check_job_spec, check_service_spec
from roadstead.kinds.ray.codeflare.features import Switchboard, check_switches
from roadstead.kinds.ray.codeflare.injection import inject
from roadstead.kinds.ray.demand import check_queueable, pod_sets, template_path
from roadstead.kinds.ray.job.adapter import check_queued_job
from roadstead.kinds.ray.job.cron import check_cron_job
from roadstead.kinds.ray.parts import digest
from roadstead.kinds.ray.rehearsal import rehearse
from roadstead.kinds.served import misshapen
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.kube.client import Client
from roadstead.queueing.jobs.terms import check_terms
from roadstead.queueing.jobs.topology import check_topology

_TEMPLATE = "spec.jobTemplate.rayClusterSpec"
_RELEVANT = differs("spec", "metadata.labels", "metadata.annotations")


def ray_hooks(schemas: TemplateSchema, client: Client, switchboard: Switchboard) -> list[Hook[Any]]:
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

    def checking(
        resource: Resource[ObjectT],
        check: Callable[[ObjectT], Errors],
        path: str,
        cluster_in: Callable[[ObjectT], RayClusterSpec | None],
    ) -> Hook[ObjectT]:
        async def review(asked: Review[ObjectT]) -> Verdict:
            new, old = asked.new, asked.old
            errors = newly_wrong(check, new, old) or newly_wrong(check_switches, new, old)
            spec, before = cluster_in(new), cluster_in(old) if old else None
            if spec and not any(check(new)) and not (errors or (before and digest(before) == digest(spec))):
                errors = await rehearse(client, new, spec, path)
            return Verdict(errors, warnings=_long_name(asked))

        return Hook(resource.kind.lower(), resource, review, condition=_RELEVANT)

    return [
        Hook("raycluster-defaults", RAY_CLUSTERS, complete, mutating=True, condition=_RELEVANT),
        *(shaped(each) for each in (RAY_JOBS, RAY_SERVICES, RAY_CRON_JOBS)),
        checking(RAY_CLUSTERS, check_cluster, "spec", lambda each: each.spec),
        checking(RAY_JOBS, _check_job, "spec.rayClusterSpec", lambda each: each.spec.ray_cluster_spec),
        checking(RAY_SERVICES, _check_service, "spec.rayClusterConfig", lambda each: each.spec.ray_cluster_config),
        checking(RAY_CRON_JOBS, _check_cron_job, _TEMPLATE, lambda each: each.spec.job_template.ray_cluster_spec),
    ]


def _long_name(review: Review[Any]) -> list[str]:
    """A RayJob's or a RayService's shows in its status, where KubeRay's clients look for it."""
    owner = isinstance(review.new, RayJob | RayService) and review.old is None
    return [f"It will not run: {each}." for each in check_name(review.new, MAX_OWNER_NAME)] if owner else []


def _check_topology(spec: RayClusterSpec, path: str) -> Errors:
    found = pod_sets(spec, {})
    return check_topology(found, {each.name: template_path(spec, path, each.name) for each in found})


def _check_job(job: RayJob) -> Errors:
    return check_job_spec(job.spec, "spec", job.metadata.annotations)


def _check_service(service: RayService) -> Errors:
    """Its clusters are queued, and not the service, so the queue's own hooks would speak up only later."""
    yield from check_service_spec(service)
    if QUEUE_LABEL in service.metadata.labels:
        yield from check_terms(service)
        yield from check_queueable(service, service.spec.ray_cluster_config, "spec.rayClusterConfig")
        yield from _check_topology(service.spec.ray_cluster_config, "spec.rayClusterConfig")


def _check_cron_job(cron: RayCronJob) -> Errors:
    yield from check_cron_job(cron)
    if QUEUE_LABEL in cron.metadata.labels and cron.spec.job_template.ray_cluster_spec:
        yield from check_terms(cron)
        yield from check_queued_job(cron, cron.spec.job_template, "spec.jobTemplate")
        yield from _check_topology(cron.spec.job_template.ray_cluster_spec, _TEMPLATE)
