"""What a JobSet's success and failure policies make of its Jobs."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from roadstead.api.batch import Job
from roadstead.api.core import StatusCondition
from roadstead.api.jobset.model import Action, FailureRule, JobSet, JobSetSpec
from roadstead.api.jobset.patterns import PatternError, compiled
from roadstead.kinds.jobset.census import Census

_FREE = ("RestartJobSetAndIgnoreMaxRestarts", "RestartJobAndIgnoreMaxRestarts")


class Failure(NamedTuple):
    replicated_job: str
    position: int
    job: Job
    condition: StatusCondition

    def __str__(self) -> str:
        cause = ": ".join(filter(None, (self.condition.reason, self.condition.message)))
        return f"Job {self.job.metadata.name} failed" + (f" ({cause})" if cause else "")


class End(NamedTuple):
    state: str
    reason: str
    message: str


class Restart(NamedTuple):
    action: Action
    rule: str
    """Empty if none matched."""
    failure: Failure

    @property
    def counts(self) -> bool:
        return self.action not in _FREE

    @property
    def whole(self) -> bool:
        return self.action.startswith("RestartJobSet")


def judge(jobset: JobSet, census: Census) -> End | Restart | None:
    if failures := sorted(_failures(census), key=_age):
        return _after_failure(jobset, failures)
    return _success(jobset.spec, census)


def may_restart(spec: JobSetSpec, restarts_used: int) -> bool:
    """Whether Jobs that have succeeded could yet be run again."""
    policy = spec.failure_policy
    if policy is None:
        return False
    return restarts_used < policy.max_restarts or any(rule.action == _FREE[0] for rule in policy.rules)


def _failures(census: Census) -> Iterator[Failure]:
    for name, jobs in census.current.items():
        for index, job in jobs.items():
            if (end := job.end) and end.type == "Failed":
                yield Failure(name, index, job, end)


def _age(failure: Failure) -> tuple[datetime, str]:
    return failure.condition.last_transition_time or datetime.max.replace(tzinfo=UTC), failure.job.key


def _after_failure(jobset: JobSet, failures: list[Failure]) -> End | Restart:
    policy = jobset.spec.failure_policy
    if policy is None:
        return End("Failed", "FailedJobs", str(failures[0]))
    matches = (
        Restart(rule.action, rule.name, each) for rule in policy.rules for each in failures if _matches(rule, each)
    )
    restart = next(matches, Restart("RestartJobSet", "", failures[0]))
    if restart.action == "FailJobSet":
        message = f"{restart.failure}, for which the rule {restart.rule} fails the JobSet"
        return End("Failed", "FailJobSetFailurePolicyAction", message)
    if restart.counts and jobset.status.restarts_used >= policy.max_restarts:
        message = f"{restart.failure}, and maxRestarts, which is {policy.max_restarts}, allows no further restart"
        return End("Failed", "ReachedMaxRestarts", message)
    return restart


def _matches(rule: FailureRule, failure: Failure) -> bool:
    return (
        failure.replicated_job in (rule.target_replicated_jobs or [failure.replicated_job])
        and failure.condition.reason in (rule.on_job_failure_reasons or [failure.condition.reason])
        and _found(rule.on_job_failure_message_patterns or [""], failure.condition.message)
    )


def _found(patterns: Iterable[str], message: str) -> bool:
    for pattern in patterns:
        with suppress(PatternError):
            if compiled(pattern)(message):
                return True
    return False


def _success(spec: JobSetSpec, census: Census) -> End | None:
    policy = spec.success_policy
    named = policy.target_replicated_jobs if policy else ()
    targets = [each for each in spec.replicated_jobs if each.name in named or not named]
    done = sum(census.counts[each.name].succeeded for each in targets)
    needed = 1 if policy and policy.operator == "Any" else max(sum(each.replicas for each in targets), 1)
    return End("Completed", "AllJobsCompleted", "The Jobs that it needs have completed") if done >= needed else None
