"""The next status of a JobSet."""

from collections.abc import Sequence
from datetime import datetime

from roadstead.api.batch import Job
from roadstead.api.jobset.model import JobSet, JobSetStatus
from roadstead.api.meta import Condition, Conditions, with_condition
from roadstead.kinds.jobset.census import Census
from roadstead.kinds.jobset.policies import End, Restart
from roadstead.kinds.stopping import SUSPENDED, holds, with_fact, with_stopping

RESTARTING = "RestartingJobSet"


def ending(conditions: Conditions) -> Condition | None:
    return holds(conditions, "Failed") or holds(conditions, "Completed")


def next_status(
    jobset: JobSet, jobs: Sequence[Job], census: Census, verdict: End | Restart | None, now: datetime, *, starting: bool
) -> JobSetStatus:
    """`starting`: a write that makes a Job run may yet land."""
    status = jobset.status.replace(
        restarts=jobset.status.restarts or 0, replicated_jobs_status=tuple(census.counts.values())
    )
    if isinstance(verdict, Restart):
        status = _restarted(jobset, status, verdict, now)
        census = Census(jobset.replace(status=status), jobs)
        status = status.replace(replicated_jobs_status=tuple(census.counts.values()))
    conditions = status.conditions
    if isinstance(verdict, End):
        conditions = with_fact(conditions, RESTARTING, False, f"JobSet{verdict.state}", verdict.message, now)
        conditions = with_condition(conditions, verdict.state, True, verdict.reason, verdict.message, now=now)
        status = status.replace(terminal_state=verdict.state)
    if not ending(conditions):
        conditions = _suspended(conditions, now) if jobset.spec.suspend else _running(jobset, conditions, census, now)
    halted = bool(jobset.spec.suspend or jobset.deleting or ending(conditions))
    return status.replace(conditions=with_stopping(conditions, halted and (starting or census.may_have_pods), now))


def _restarted(jobset: JobSet, status: JobSetStatus, restart: Restart, now: datetime) -> JobSetStatus:
    if restart.whole:
        reason = f"FailurePolicy_{restart.rule}" if restart.rule else "DefaultFailurePolicy"
        message = f"{restart.failure}, so all its Jobs are made again"
        return status.replace(
            restarts=(status.restarts or 0) + 1,
            replicated_jobs_status=tuple(each.replace(succeeded=0) for each in status.replicated_jobs_status),
            restarts_count_towards_max=status.restarts_count_towards_max + restart.counts,
            conditions=with_condition(status.conditions, RESTARTING, True, reason, message, now=now),
        )
    name, position = restart.failure.replicated_job, restart.failure.position
    replicas = next(each.replicas for each in jobset.spec.replicated_jobs if each.name == name)

    def raised(counts: tuple[int, ...], by: int) -> tuple[int, ...]:
        padded = (*counts, *[0] * (replicas - len(counts)))
        return tuple(count + by * (index == position) for index, count in enumerate(padded))

    return status.replace(
        replicated_jobs_status=tuple(
            each.replace(
                job_restarts=raised(each.job_restarts, 1),
                job_restarts_count_towards_max=raised(each.job_restarts_count_towards_max, restart.counts),
            )
            if each.name == name
            else each
            for each in status.replicated_jobs_status
        )
    )


def _suspended(conditions: Conditions, now: datetime) -> Conditions:
    conditions = with_fact(conditions, RESTARTING, False, "JobSetSuspended", "It is suspended", now)
    return with_fact(conditions, SUSPENDED, True, "SuspendedJobs", "It is suspended", now)


def _running(jobset: JobSet, conditions: Conditions, census: Census, now: datetime) -> Conditions:
    conditions = with_fact(conditions, SUSPENDED, False, "ResumeJobs", "It is resumed", now)
    if census.all_ready:
        conditions = with_fact(conditions, RESTARTING, False, "JobsReady", "Its Jobs are ready again", now)
    if jobset.spec.in_order:
        done = all(map(census.started, census.counts))
        reason = f"InOrderStartupPolicy{'Completed' if done else 'InProgress'}"
        message = "All its Jobs have started" if done else "Its Jobs are starting in order"
        conditions = with_fact(conditions, "StartupPolicyInProgress", not done, reason, message, now)
        conditions = with_fact(conditions, "StartupPolicyCompleted", done, reason, message, now)
    return conditions
