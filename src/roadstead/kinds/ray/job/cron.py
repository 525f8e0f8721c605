"""RayCronJobs: a RayJob for each tick, also for those that were missed."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from itertools import count, islice, takewhile
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from roadstead.api.checks import Errors, first_fault, shown
from roadstead.api.duration import parse_duration
from roadstead.api.embedded import plain
from roadstead.api.kueue.names import GROUP as KUEUE
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.ray import names
from roadstead.api.ray.job import RAY_CRON_JOBS, RAY_JOBS, RayCronJob, RayCronJobSpec, RayCronJobStatus
from roadstead.api.ray.validation import check_name
from roadstead.api.ray.validation_job import check_job_spec
from roadstead.kinds.served import Yard
from roadstead.kube.effects import Effect, Priority, Wake
from roadstead.kube.owner import OwnerController, Visit

MAX_NAME = 36
MAX_MISSED = 100

_NAMED = {
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@hourly": "0 * * * *",
}
_SECOND = timedelta(seconds=1)


def check_cron_job(cron: RayCronJob) -> Errors:
    yield from check_name(cron, MAX_NAME)
    try:
        _zone(cron.spec)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        yield FieldError("spec.timeZone", f"{shown(cron.spec.time_zone)} is not a zone such as Europe/Paris")
        return
    try:
        due_ticks(cron.spec, now := datetime.now(UTC), now)
    except (CronSimError, ValueError) as error:
        yield FieldError("spec.schedule", f"{shown(cron.spec.schedule)} cannot be read: {error}")
    yield from check_job_spec(cron.spec.job_template, "spec.jobTemplate", {})


def due_ticks(spec: RayCronJobSpec, last: datetime, now: datetime) -> tuple[list[datetime], datetime | None]:
    """The latest of those after `last` that have come, earliest first, and the one that comes next."""
    schedule = spec.schedule.strip()
    if schedule.startswith("@every "):
        if (step := parse_duration(schedule.removeprefix("@every ").strip())) < timedelta(minutes=1):
            raise ValueError("the shortest interval is 1m")
        step = timedelta(seconds=step // _SECOND)
        latest = last + max(now - last, timedelta()) // step * step
        backwards: Iterator[datetime] = (latest - steps * step for steps in count())
        following: datetime | None = latest + step
    else:
        fields, local = _NAMED.get(schedule, schedule).replace("?", "*"), now.astimezone(_zone(spec))
        if len(fields.split()) != 5:
            raise ValueError("it needs five fields, or a name such as @daily; a time zone goes in spec.timeZone")
        backwards, following = CronSim(fields, local + _SECOND, reverse=True), next(CronSim(fields, local), None)
    missed = islice(takewhile(lambda each: each > last, (each.astimezone(UTC) for each in backwards)), MAX_MISSED)
    return sorted(each for each in missed if each <= now), following.astimezone(UTC) if following else None


def _zone(spec: RayCronJobSpec) -> tzinfo | None:
    return ZoneInfo(spec.time_zone) if spec.time_zone else None


class RayCronJobRunner:
    def __init__(self, yard: Yard) -> None:
        self.controller = OwnerController(yard.cache, yard.writer, RAY_CRON_JOBS, self._steps)
        self._jobs = self.controller.owns(RAY_JOBS, "FailedToCreateRayJob", shared=True)

    def _steps(self, visit: Visit[RayCronJob]) -> Iterator[Effect]:
        cron = visit.owner
        if fault := first_fault(check_cron_job(cron)):
            yield from visit.warn("InvalidRayCronJobSpec", fault)
        if fault or cron.spec.suspend or cron.deleting:
            return
        last = cron.status.last_schedule_time or cron.metadata.creation_timestamp or visit.now
        due, following = due_ticks(cron.spec, last, visit.now)
        if following:
            yield Wake(following)
        for tick in due[:1]:
            name = f"{cron.metadata.name}-{int(tick.timestamp()) // 60}"
            if self._jobs.own(cron, name):
                yield from visit.report(cron.status, RayCronJobStatus(last_schedule_time=tick), Priority.STATUS)
            else:
                yield from visit.ensure(self._jobs, name, partial(_job, cron, tick))


def _job(cron: RayCronJob, tick: datetime) -> Json:
    """It gets the terms on which it is to be queued."""

    def passed_on(marks: dict[str, str]) -> dict[str, str]:
        return {key: value for key, value in marks.items() if key.partition("/")[0].endswith((KUEUE, "roadstead.dev"))}

    labels = passed_on(cron.metadata.labels) | {names.CRON_JOB: cron.metadata.name}
    annotations = passed_on(cron.metadata.annotations) | {names.SCHEDULED_AT: f"{tick:%Y-%m-%dT%H:%M:%SZ}"}
    return {"metadata": {"labels": labels, "annotations": annotations}, "spec": plain(cron.spec.job_template)}
