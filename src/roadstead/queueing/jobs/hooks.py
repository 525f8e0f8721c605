"""The admission hooks of a job kind: a queued job is born suspended, and cannot change its terms while it runs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from roadstead.api.checks import capped
from roadstead.api.kueue.names import ELASTIC_GATE, MULTIKUEUE, QUEUE_LABEL
from roadstead.api.kueue.workload import Workload, is_elastic
from roadstead.api.meta import ObjectT
from roadstead.api.model import Json, combined, from_json, patched, to_json
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.kube.store import Store
from roadstead.queueing.jobs.kind import JobKind, PodSetEdit
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE, JobPolicy
from roadstead.queueing.jobs.reapplying import WAS_APPLIED, keep_admission, leave_ownership
from roadstead.queueing.jobs.templates import Additions, reshape
from roadstead.queueing.jobs.validation import known_pod_sets, review_job


def job_hooks(
    kind: JobKind[ObjectT],
    policy: JobPolicy,
    workloads: Store[Workload],
    name: str,
    warn: Callable[[ObjectT], list[str]],
) -> list[Hook[Any]]:
    """Their names end in `name`, which no other kind may have."""

    # On creation one hook both checks and suspends, which halves the calls.
    def created(asked: Review[ObjectT]) -> Verdict:
        job, handed_over = _handed_over(kind, policy, asked.new)
        labels = {QUEUE_LABEL: DEFAULT_QUEUE} if policy.default_for(job) else {}
        job = job.replace(metadata=job.metadata.replace(labels=job.metadata.labels | labels))
        if not policy.concerns(job):
            return Verdict()
        if errors := capped(review_job(kind, policy, job, None)):
            return Verdict(errors)
        changes = combined({"metadata": {"labels": labels}} if labels else {}, handed_over)
        warnings = warn(job) if policy.stands_alone(job) else []
        return Verdict(changes=combined(changes, _held(kind, policy, job)), warnings=warnings)

    def changed(asked: Review[ObjectT]) -> Verdict:
        if kind.only_abroad and kind.exempt(asked.new):
            return Verdict()
        return Verdict(capped(review_job(kind, policy, asked.new, asked.old)))

    resource = kind.resource
    relevant = differs("spec", "metadata.labels", "metadata.annotations")
    queued: dict[str, Any] = policy.queued_scope._asdict()
    edited: dict[str, Any] = queued | {"operations": ("UPDATE",), "mutating": True, "condition": differs("spec")}
    applied: dict[str, Any] = edited | {"condition": f"{WAS_APPLIED} && ({differs('spec')})"}
    hooks = [
        Hook(f"new-{name}", resource, created, ("CREATE",), mutating=True, **queued),
        Hook(f"changed-{name}", resource, changed, ("UPDATE",), condition=relevant, **queued),
        Hook(f"reapplied-{name}", resource, partial(keep_admission, kind, workloads), **edited),
        Hook(f"own-{name}", resource, leave_ownership, own_writes=True, **applied),
    ]
    if scope := policy.defaulted_scope:
        hooks.append(Hook(f"unlabelled-{name}", resource, created, ("CREATE",), mutating=True, **scope._asdict()))
    return hooks


def _handed_over(kind: JobKind[ObjectT], policy: JobPolicy, job: ObjectT) -> tuple[ObjectT, Json]:
    """A new job whose queue sends it to another cluster must be left alone here. Also gives that as a merge patch."""
    labels = {QUEUE_LABEL: DEFAULT_QUEUE} | job.metadata.labels
    passage, queued = kind.passage, job.replace(metadata=job.metadata.replace(labels=labels))
    if not (passage and policy.sends_abroad(queued)) or passage.manager_of(job) not in ("", passage.controller):
        return job, {}
    marked = from_json(patched(to_json(job), changes := passage.marking(MULTIKUEUE)), type(job))
    return (marked, changes) if policy.default_for(marked) or policy.stands_alone(marked) else (job, {})


def _held(kind: JobKind[ObjectT], policy: JobPolicy, job: ObjectT) -> Json:
    """The merge patch that keeps a new job's pods from running."""
    changes = {} if kind.state(job).suspended or policy.may_run_unadmitted(job) else kind.suspend(True)
    if (defaults := kind.defaults(job)) and policy.stands_alone(job):
        changes = combined(defaults, changes)
    if is_elastic(job) and policy.stands_alone(job):
        gate = Additions(gates=[ELASTIC_GATE])
        edits = [PodSetEdit(s.name, reshape(s.template, s.template, gate)) for s in known_pod_sets(kind, job)]
        if edits := [each for each in edits if each.template]:
            changes = combined(kind.edit(job, edits), changes)
    return changes
