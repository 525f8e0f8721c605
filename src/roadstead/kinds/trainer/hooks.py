"""The admission hooks of TrainJobs and runtimes."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from roadstead.api.checks import capped, did_you_mean, is_dns_subdomain, newly_wrong
from roadstead.api.embedded import plain
from roadstead.api.meta import LabelSelector, Requirement
from roadstead.api.openapi import TemplateSchema
from roadstead.api.trainer.runtime import CLUSTER_RUNTIMES, RUNTIMES, SUPPORT_LABEL, VALIDATION_LABEL, Runtime
from roadstead.api.trainer.trainjob import TRAIN_JOBS, TrainJob
from roadstead.kinds.served import misshapen
from roadstead.kinds.trainer.draft import Unrenderable
from roadstead.kinds.trainer.snapshots import Runtimes, missing
from roadstead.kinds.trainer.validation import check_change, check_runtime, check_train_job
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.kube.client import Client

_CHECKED = LabelSelector(match_expressions=(Requirement(key=VALIDATION_LABEL, operator="NotIn", values=("disabled",)),))


def runtime_hooks(schemas: TemplateSchema) -> list[Hook[Any]]:
    def check(review: Review[Runtime]) -> Verdict:
        runtime = review.new
        flux = runtime.spec.ml_policy and runtime.spec.ml_policy.flux
        warnings = ["spec.mlPolicy.flux is not supported: TrainJobs that use it are refused."] if flux else []
        errors = misshapen(schemas, review) or newly_wrong(check_runtime, runtime, review.old)
        return Verdict(errors, warnings=[*warnings, *_deprecation(runtime)])

    return [
        Hook(each.kind.lower(), each, check, objects=_CHECKED, condition=differs("spec"))
        for each in (RUNTIMES, CLUSTER_RUNTIMES)
    ]


def train_job_hooks(schemas: TemplateSchema, client: Client, runtimes: Runtimes) -> list[Hook[Any]]:
    def stamp(review: Review[TrainJob]) -> Verdict:
        before = {each.manager: each for each in review.old.spec.runtime_patches} if review.old else {}
        now, patches = datetime.now(UTC).replace(microsecond=0), []
        for each in review.new.spec.runtime_patches:
            earlier = before.get(each.manager)
            same = earlier and plain(earlier.training_runtime_spec) == plain(each.training_runtime_spec)
            patches.append(each.replace(time=earlier.time if earlier and same else now))
        stamped = tuple(patches) != review.new.spec.runtime_patches
        changes = {"spec": {"runtimePatches": [plain(each) for each in patches]}} if stamped else {}
        return Verdict(misshapen(schemas, review), changes)

    async def check(review: Review[TrainJob]) -> Verdict:
        job, old = review.new, review.old
        if old and (errors := capped(check_change(job, old))):
            return Verdict(errors)
        try:
            runtime = runtimes.of(job) if old else await fetch_runtime(client, runtimes, job)
        except Unrenderable as refusal:
            return Verdict([] if old else [refusal.error])  # One whose runtime is gone can still be suspended.
        errors = newly_wrong(lambda each: check_train_job(each, runtime), job, old)
        return Verdict(errors, warnings=[] if old else _deprecation(runtime))

    return [
        Hook("trainjob-defaults", TRAIN_JOBS, stamp, mutating=True, condition=differs("spec")),
        Hook("trainjob", TRAIN_JOBS, check, condition=differs("spec", "metadata.labels")),
    ]


async def fetch_runtime(client: Client, runtimes: Runtimes, job: TrainJob) -> Runtime:
    """Not from the cache: a runtime and its first TrainJob often come in one file."""
    ref = job.spec.runtime_ref
    if (resource := ref.resource) is None:
        raise missing(job)
    namespace = job.metadata.namespace if resource.namespaced else ""
    served = replace(resource, version=runtimes.versions.spoken(resource))
    if is_dns_subdomain(ref.name) and (runtime := await client.get(served, ref.name, namespace)):
        return runtime
    nearby = (each.metadata.name for each in runtimes.stored[resource.kind] if each.metadata.namespace == namespace)
    if not namespace and runtimes.stored[RUNTIMES.kind].get(f"{job.metadata.namespace}/{ref.name}"):
        raise missing(job, f"; for the one in this namespace, set spec.runtimeRef.kind to {RUNTIMES.kind}")
    raise missing(job, did_you_mean(ref.name, nearby))


def _deprecation(runtime: Runtime) -> list[str]:
    deprecated = runtime.metadata.labels.get(SUPPORT_LABEL) == "deprecated"
    return [f"The runtime {runtime.metadata.name} is deprecated, and may be removed."] if deprecated else []
