"""The admission hooks of a job kind: a queued job is born suspended, and cannot change its terms while it runs."""

from collections.abc import Iterator
from typing import Any

from roadstead.api.checks import MAX_ERRORS, entry, is_dns_subdomain, shown
from roadstead.api.kueue.names import PRIORITY_CLASS_LABEL, QUEUE_LABEL
from roadstead.api.meta import FieldError, LabelSelector, ObjectT, Requirement
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.policy import JobPolicy

_LABELLED = LabelSelector(match_expressions=(Requirement(key=QUEUE_LABEL, operator="Exists"),))


def job_hooks(kind: JobKind[ObjectT], policy: JobPolicy) -> list[Hook[Any]]:
    def review(asked: Review[ObjectT]) -> Verdict:
        job, old = asked.new, asked.old
        errors = [*_check_labels(kind, job, old), *(kind.validate(job, old) if policy.asks_for_queue(job) else ())]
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


def _check_labels(kind: JobKind[ObjectT], job: ObjectT, old: ObjectT | None) -> Iterator[FieldError]:
    labels, before = job.metadata.labels, old.metadata.labels if old else {}
    for label in (QUEUE_LABEL, PRIORITY_CLASS_LABEL):
        if (value := labels.get(label)) and value != before.get(label) and not is_dns_subdomain(value):
            problem = f"{shown(value)} cannot be the name of any object; use lower-case letters, digits, '-' and '.'"
            yield FieldError(entry("metadata.labels", label), problem)
    if old is None:
        return
    running = not (kind.state(job).suspended and kind.state(old).suspended)
    if running and labels.get(QUEUE_LABEL, "") != before.get(QUEUE_LABEL, ""):
        yield FieldError(entry("metadata.labels", QUEUE_LABEL), "can change only while the job is suspended")
    if before.get(PRIORITY_CLASS_LABEL) and not labels.get(PRIORITY_CLASS_LABEL):
        yield FieldError(entry("metadata.labels", PRIORITY_CLASS_LABEL), "can be changed, but not removed")
    elif running and labels.get(PRIORITY_CLASS_LABEL) and not before.get(PRIORITY_CLASS_LABEL):
        yield FieldError(entry("metadata.labels", PRIORITY_CLASS_LABEL), "can be added only while the job is suspended")
