"""The next status of a TrainJob."""

from datetime import datetime

from roadstead.api.jobset.model import JobSet
from roadstead.api.meta import Condition, Conditions, find_condition, with_condition
from roadstead.api.model import from_json
from roadstead.api.trainer.trainjob import JobStatus, TrainJob, TrainJobStatus
from roadstead.kinds.jobset import status as of_jobset
from roadstead.kinds.limits import deadline_after
from roadstead.kinds.stopping import STOPPING, SUSPENDED, holds, winding_down, with_fact, with_stopping

OUT_OF_TIME = "DeadlineExceeded"


def ending(conditions: Conditions) -> Condition | None:
    return holds(conditions, "Failed") or holds(conditions, "Complete")


def deadline(job: TrainJob, conditions: Conditions) -> datetime | None:
    resumed, seconds = find_condition(conditions, SUSPENDED), job.spec.active_deadline_seconds
    since = resumed.last_transition_time if resumed else job.metadata.creation_timestamp
    return None if job.spec.suspend or ending(conditions) else deadline_after(since, seconds)


def next_status(job: TrainJob, jobset: JobSet | None, now: datetime, *, starting: bool) -> TrainJobStatus:
    """It has no condition while it simply runs: the SDK takes any as a sign that it does not."""
    conditions = job.status.conditions
    if not ending(conditions):
        conditions = _unfinished(job, jobset, now)
    halted = bool(job.spec.suspend or job.deleting or ending(conditions))
    conditions = with_stopping(conditions, halted and (starting or _may_have_pods(jobset)), now)
    counts = from_json(jobset.status.replicated_jobs_status, tuple[JobStatus, ...]) if jobset else ()
    # A new JobSet has no counts yet, and the CRD refuses a status that is empty.
    return job.status.replace(conditions=conditions, jobs_status=counts or _idle(job))


def _idle(job: TrainJob) -> tuple[JobStatus, ...]:
    return tuple(each.replace(active=0, ready=0) for each in job.status.jobs_status)


def _unfinished(job: TrainJob, jobset: JobSet | None, now: datetime) -> Conditions:
    said = ("Suspended", "It is suspended") if job.spec.suspend else ("Resumed", "It is resumed")
    conditions = with_fact(job.status.conditions, SUSPENDED, job.spec.suspend, *said, now)
    if jobset and (end := of_jobset.ending(jobset.status.conditions)):
        type = "Complete" if end.type == "Completed" else "Failed"
        return with_condition(conditions, type, True, end.reason, end.message, now=now)
    if job.spec.runtime_ref.resource is None:
        message = f"{job.spec.runtime_ref} is of no kind of runtime that is known"
        return with_condition(conditions, "Failed", True, "TrainingRuntimeNotSupported", message, now=now)
    if (limit := deadline(job, conditions)) and now >= limit:
        message = f"It ran for longer than its activeDeadlineSeconds, {job.spec.active_deadline_seconds}"
        return with_condition(conditions, "Failed", True, OUT_OF_TIME, message, now=now)
    return conditions


def _may_have_pods(jobset: JobSet | None) -> bool:
    if jobset is None:
        return False
    conditions = jobset.status.conditions
    if of_jobset.ending(conditions):
        return bool(holds(conditions, STOPPING))
    born_suspended = jobset.metadata.generation == 1
    return not jobset.spec.suspend or (not born_suspended and winding_down(conditions, True))
