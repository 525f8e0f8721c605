"""The admission hooks of a job kind: a queued job is born suspended, and cannot change its terms while it runs."""

from functools import partial
from typing import Any

from roadstead.api.checks import MAX_ERRORS, Errors, newly_wrong
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import LabelSelector, ObjectT, Requirement
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.jobs.terms import review_terms
from roadstead.queueing.jobs.topology import check_topology

_LABELLED = LabelSelector(match_expressions=(Requirement(key=QUEUE_LABEL, operator="Exists"),))


def job_hooks(kind: JobKind[ObjectT], policy: JobPolicy) -> list[Hook[Any]]:
    def review(asked: Review[ObjectT]) -> Verdict:
        job, old = asked.new, asked.old
        errors = list(_check(kind, policy, job, old))
        if errors or old or not policy.asks_for_queue(job) or kind.state(job).suspended:
            return Verdict(errors[:MAX_ERRORS])
        return Verdict(changes=kind.suspend(True))

    name = kind.resource.kind.lower()
    scope: dict[str, Any] = {"objects": _LABELLED, "namespaces": policy.namespaces}
    changed = differs("spec", "metadata.labels", "metadata.annotations")
    # On creation one hook both checks and suspends, which halves the calls.
    return [
        Hook(f"new-{name}", kind.resource, review, ("CREATE",), mutating=True, **scope),
        Hook(f"changed-{name}", kind.resource, review, ("UPDATE",), condition=changed, **scope),
    ]


def _check(kind: JobKind[ObjectT], policy: JobPolicy, job: ObjectT, old: ObjectT | None) -> Errors:
    running = old is not None and not (kind.state(job).suspended and kind.state(old).suspended)
    yield from review_terms(job, old, running=running)
    if policy.asks_for_queue(job):
        yield from kind.validate(job, old)
        yield from newly_wrong(partial(_check_pod_sets, kind), job, old)


def _check_pod_sets(kind: JobKind[ObjectT], job: ObjectT) -> Errors:
    try:
        pod_sets = kind.pod_sets(job)
    except ValueError:
        return  # What it lacks may yet come. Until then, an Event says why it is not queued.
    yield from check_topology(pod_sets, {each.name: kind.template_path(job, each.name) for each in pod_sets})
