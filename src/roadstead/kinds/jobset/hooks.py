"""The admission hooks of JobSets."""

from collections.abc import Iterator
from typing import Any

from roadstead.api.checks import capped, newly_wrong, shown
from roadstead.api.core import CLAIMS
from roadstead.api.jobset.defaults import defaulted, job_template
from roadstead.api.jobset.model import JOBSETS, JobSet
from roadstead.api.jobset.validation import check_change, check_jobset
from roadstead.api.meta import FieldError
from roadstead.api.model import merge_patch
from roadstead.api.openapi import TemplateSchema
from roadstead.kinds.jobset import render
from roadstead.kinds.served import misshapen
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.kube.client import Client


def jobset_hooks(schemas: TemplateSchema, client: Client) -> list[Hook[Any]]:
    def complete(review: Review[JobSet]) -> Verdict:
        if errors := misshapen(schemas, review):
            return Verdict(errors)
        # On an update too, so that the manifest that it was made from can be applied again.
        if review.old and defaulted(review.old.spec) != review.old.spec:
            return Verdict()
        changes = merge_patch(review.new.spec, defaulted(review.new.spec))
        return Verdict(changes={"spec": changes} if changes else {})

    # A name that is generated is not yet known to a mutating hook.
    async def check(review: Review[JobSet]) -> Verdict:
        new, old = review.new, review.old
        errors = capped(check_change(new, old)) if old else []
        errors = errors or newly_wrong(check_jobset, new, old)
        errors = errors or ([] if old else await _check_claims_are_free(client, new))
        return Verdict(errors, warnings=[] if old or errors else list(_advice(new)))

    relevant = differs("spec", "metadata.labels", "metadata.annotations")
    return [
        Hook("jobset-defaults", JOBSETS, complete, mutating=True, condition=differs("spec")),
        Hook("jobset", JOBSETS, check, condition=relevant),
    ]


def _advice(jobset: JobSet) -> Iterator[str]:
    for index, job in enumerate(jobset.spec.replicated_jobs):
        if "ttlSecondsAfterFinished" in job_template(job)["spec"]:
            yield f"spec.replicatedJobs[{index}].template.spec.ttlSecondsAfterFinished is ignored; set the JobSet's."


async def _check_claims_are_free(client: Client, jobset: JobSet) -> list[FieldError]:
    """One that an earlier JobSet of this name has left is about to go, and is waited for."""
    errors = []
    for claim in (each for each in render.claims(jobset) if not each.retained):
        found = await client.get(CLAIMS, claim.name, jobset.metadata.namespace)
        holder = found.metadata.controller if found else None
        if found and not (
            found.deleting or (holder and (holder.kind, holder.name) == ("JobSet", jobset.metadata.name))
        ):
            problem = f"the claim {shown(claim.name)} exists; to use it, set retentionPolicy.whenDeleted to Retain"
            errors.append(FieldError("spec.volumeClaimPolicies", problem))
    return errors
