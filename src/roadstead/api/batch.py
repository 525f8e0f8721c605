"""batch/v1 Jobs. The models are partial: never write one back whole."""

from datetime import datetime, timedelta

import msgspec
from msgspec import field

from roadstead.api.core import StatusCondition
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model

COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
"""A label and an annotation of each pod of an Indexed Job."""
JOB_CONTROLLER = "kubernetes.io/job-controller"
REPORT_TIMEOUT = timedelta(seconds=10)
"""How long a stop waits for a Job that is `unreported`."""


class JobSpec(Model):
    template: msgspec.Raw = msgspec.Raw(b"{}")
    parallelism: int = 1
    completions: int | None = None
    completion_mode: str = "NonIndexed"
    suspend: bool = False
    managed_by: str = ""

    def __post_init__(self) -> None:
        # A decoded Raw is a view, which would keep alive the whole page of objects that it arrived in.
        msgspec.structs.force_setattr(self, "template", self.template.copy())

    @property
    def pods_at_once(self) -> int:
        return self.parallelism if self.completions is None else min(self.parallelism, self.completions)


class UncountedPods(Model):
    succeeded: tuple[str, ...] = ()


class JobStatus(Model):
    conditions: tuple[StatusCondition, ...] = ()
    start_time: datetime | None = None
    active: int = 0
    ready: int = 0
    terminating: int = 0
    succeeded: int = 0
    failed_indexes: str = ""
    uncounted_terminated_pods: UncountedPods = field(default_factory=UncountedPods)


class Job(Object):
    spec: JobSpec = field(default_factory=JobSpec)
    status: JobStatus = field(default_factory=JobStatus)

    @property
    def end(self) -> StatusCondition | None:
        """Complete or Failed, once it is so."""
        ends = (each for each in self.status.conditions if each.type in ("Complete", "Failed"))
        return next((each for each in ends if each.status == "True"), None)

    @property
    def unreported(self) -> bool:
        """Whether the Job controller has yet to report on the last change of `suspend`.

        It makes pods first and counts them afterwards. If the Job is suspended in between, that write is refused, and
        the status looks as if no pod had been made.
        """
        said = next((each for each in self.status.conditions if each.type == "Suspended"), None)
        reports = self.spec.managed_by in ("", JOB_CONTROLLER) and not (self.end or self.deleting)
        return reports and said is not None and (said.status == "True") != self.spec.suspend


JOBS = Resource("batch", "v1", "Job", "jobs", Job)
