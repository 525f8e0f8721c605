"""The next status of a RayJob that is under way, from what Ray and its submitter say."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from roadstead.api.ray.job import Mode, RayJob, RayJobStatus, RunTimes, Stage
from roadstead.kinds.ray.dashboard import JobReport, Rejection
from roadstead.kube.errands import Finding

UNREACHABLE_LIMIT = timedelta(seconds=300)
AFTER_SUBMITTER = timedelta(seconds=30)
AFTER_RAY = timedelta(seconds=300)

APP_FAILED, SUBMISSION_FAILED = "AppFailed", "SubmissionFailed"
_LATE = "JobDeploymentStatusTransitionGracePeriodExceeded"
_OUT_OF_TIME, _UNREACHABLE = "DeadlineExceeded", "JobStatusCheckTimeoutExceeded"
_LAST_MILLISECOND = 32_503_680_000_000


class SubmitterEnd(NamedTuple):
    at: datetime
    failure: str
    """Empty if it has succeeded."""


class Progress:
    def __init__(self, job: RayJob, now: datetime) -> None:
        self.status = job.status
        self.alarms: list[datetime] = []
        self._spec = job.spec
        self._now = now

    @property
    def settled(self) -> bool:
        return self.status.ended or self.status.job_deployment_status == Stage.RETRYING

    def enter(self, stage: Stage) -> None:
        self.status = self.status.replace(job_deployment_status=stage.value)

    def due(self, since: datetime | None, patience: timedelta) -> bool:
        """If not, the job is looked at again when it is."""
        at = (since or self._now) + patience
        self.alarms += [at] if self._now < at else []
        return self._now >= at

    def fail(self, reason: str, message: str) -> None:
        failed = self.status.failed + 1
        self.status = self.status.replace(reason=reason, message=message, failed=failed)
        if failed <= self._spec.backoff_limit and reason not in (_OUT_OF_TIME, _UNREACHABLE):
            self.enter(Stage.RETRYING)
        else:
            self._end(Stage.FAILED)

    def check_deadlines(self) -> None:
        spec, start = self._spec, self.status.start_time
        early = spec.pre_running_deadline_seconds if self.status.job_deployment_status != Stage.RUNNING else None
        if (seconds := spec.active_deadline_seconds) and self.due(start, timedelta(seconds=seconds)):
            self.fail(_OUT_OF_TIME, f"It has not ended within its activeDeadlineSeconds, {seconds}")
        elif early and self.due(start, timedelta(seconds=early)):
            self.fail("PreRunningDeadlineExceeded", f"It has not started within its preRunningDeadlineSeconds, {early}")

    def follow(self, found: Finding[JobReport | Rejection], submitter: SubmitterEnd | None) -> None:
        report, mode = found.value, self._spec.submission_mode
        if isinstance(report, Rejection):
            return self.fail(SUBMISSION_FAILED, f"Ray has refused it: {report.why}")
        unknown = report is not None and not report.status
        # Where there is a submitter, that may still be waiting for a node.
        problem = found.problem or ("Ray knows no job of this id" if unknown and mode == Mode.INTERACTIVE else "")
        if problem or report:
            since = (self.status.job_status_check_failure_start_time or _whole(self._now)) if problem else None
            self.status = self.status.replace(job_status_check_failure_start_time=since)
        if report and report.status:
            times = RunTimes(start_time=_time(report.start_time), end_time=_time(report.end_time))
            self.status = self.status.replace(job_status=report.status, message=report.message, ray_job_info=times)

        silent_since = self.status.job_status_check_failure_start_time
        if self.status.ray_ended:
            self._conclude(awaited=mode in (Mode.JOB, Mode.SIDECAR) and submitter is None)
        elif not (problem or report):
            return None  # It may have ended while we were away, and Ray is being asked.
        elif submitter and submitter.failure and (unknown or mode == Mode.JOB):
            self.fail(SUBMISSION_FAILED, submitter.failure)
        elif submitter and self.due(max(submitter.at, silent_since or submitter.at), AFTER_SUBMITTER):
            late = "Its submitter has ended, but Ray does not say that the job has"
            self.fail(SUBMISSION_FAILED if submitter.failure else _LATE, submitter.failure or late)
        elif problem and self.due(silent_since, UNREACHABLE_LIMIT):
            self.fail(_UNREACHABLE, f"Its status could not be read for {UNREACHABLE_LIMIT.seconds} s: {problem}")
        return None

    def _conclude(self, *, awaited: bool) -> None:
        """Its submitter is `awaited` so that its log is whole."""
        times = self.status.ray_job_info
        ended = min(times.end_time or self._now, self._now)  # Ray's clock may be ahead.
        self.status = self.status.replace(
            ray_job_info=times if times.end_time else times.replace(end_time=_whole(ended))
        )
        if awaited and not self.due(ended, AFTER_RAY):
            return
        if self.status.job_status == "FAILED":
            self.fail(_LATE if awaited else APP_FAILED, self.status.message)
        else:
            succeeded = self.status.succeeded + (self.status.job_status == "SUCCEEDED")
            self.status = self.status.replace(succeeded=succeeded, reason=_LATE if awaited else "")
            self._end(Stage.COMPLETE)

    def _end(self, stage: Stage) -> None:
        self.status = self.status.replace(end_time=_whole(self._now))
        self.enter(stage)


def afresh(status: RayJobStatus) -> RayJobStatus:
    """All that outlasts a retry or a suspension."""
    return RayJobStatus(succeeded=status.succeeded, failed=status.failed, start_time=status.start_time)


def _whole(time: datetime) -> datetime:
    return time.replace(microsecond=0)


def _time(milliseconds: int | None) -> datetime | None:
    return (
        datetime.fromtimestamp(milliseconds // 1000, UTC)
        if milliseconds and 0 < milliseconds < _LAST_MILLISECOND
        else None
    )
