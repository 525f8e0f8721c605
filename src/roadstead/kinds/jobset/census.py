"""The Jobs of one JobSet, sorted into those that count and those that an earlier attempt has left."""

from collections.abc import Iterable, Iterator

from roadstead.api.batch import Job
from roadstead.api.jobset import names
from roadstead.api.jobset.model import JobSet, JobSetStatus, ReplicatedJob, ReplicatedJobStatus


class Census:
    def __init__(self, jobset: JobSet, jobs: Iterable[Job]) -> None:
        self._spec = jobset.spec
        self.current: dict[str, dict[int, Job]] = {each.name: {} for each in jobset.spec.replicated_jobs}
        """By replicated job and index."""
        self.stale: list[Job] = []
        """These include all that are being deleted."""
        replicas = {each.name: each.replicas for each in jobset.spec.replicated_jobs}
        for job in jobs:
            name, index = job.metadata.labels.get(names.REPLICATED_JOB, ""), _number(job, names.INDEX)
            if (
                job.deleting
                or index >= replicas.get(name, 0)
                or job.metadata.name != names.job_name(jobset.metadata.name, name, index)
                or _number(job, names.ATTEMPT) < (jobset.status.restarts or 0)
                or _number(job, names.JOB_ATTEMPT) < job_attempt(jobset.status, name, index)
            ):
                self.stale.append(job)
            else:
                self.current[name][index] = job
        said = {each.name: each for each in jobset.status.replicated_jobs_status}
        self.counts = {name: _count(name, list(jobs.values()), said.get(name)) for name, jobs in self.current.items()}
        self._replicas = replicas
        self._done = {name for name, each in said.items() if each.succeeded >= replicas.get(name, 0) > 0}
        """Those that have succeeded whole. That stands even if their Jobs are cleared away."""
        self.counts |= {name: self.counts[name].replace(succeeded=replicas[name]) for name in self._done}

    def __iter__(self) -> Iterator[Job]:
        """Those that count."""
        return (job for jobs in self.current.values() for job in jobs.values())

    @property
    def may_have_pods(self) -> bool:
        return any(
            not job.end and (job.status.active or job.status.terminating or job.unreported or not job.spec.suspend)
            for job in (*self, *self.stale)
        )

    @property
    def all_ready(self) -> bool:
        return all(each.ready + each.succeeded >= self._replicas[name] for name, each in self.counts.items())

    def started(self, name: str) -> bool:
        counts = self.counts[name]
        return counts.ready + counts.succeeded + counts.failed >= self._replicas[name]

    def dependencies_met(self, job: ReplicatedJob) -> bool:
        return all(
            self.started(each.name)
            if each.status == "Ready"
            else self.counts[each.name].succeeded >= self._replicas[each.name]
            for each in job.depends_on
            if each.name in self.counts
        )

    def due(self) -> Iterator[ReplicatedJob]:
        """The replicated jobs whose turn has come."""
        for job in self._spec.replicated_jobs:
            if self.dependencies_met(job) and job.name not in self._done:
                yield job
            if self._spec.in_order and not self._spec.suspend and not self.started(job.name):
                return


def job_attempt(status: JobSetStatus, name: str, index: int) -> int:
    """How often one Job has been restarted by itself."""
    restarts = next((each.job_restarts for each in status.replicated_jobs_status if each.name == name), ())
    return restarts[index] if index < len(restarts) else 0


def _number(job: Job, label: str) -> int:
    text = job.metadata.labels.get(label, "")
    return int(text) if text.isascii() and text.isdecimal() else 0


def _count(name: str, jobs: list[Job], said: ReplicatedJobStatus | None) -> ReplicatedJobStatus:
    ends = [end.type for job in jobs if (end := job.end)]
    unfinished = [job for job in jobs if not job.end]
    return ReplicatedJobStatus(
        name=name,
        ready=sum(
            not j.spec.suspend and j.status.ready + j.status.succeeded >= j.spec.pods_at_once for j in unfinished
        ),
        succeeded=ends.count("Complete"),
        failed=ends.count("Failed"),
        active=sum(job.status.active > 0 for job in unfinished),
        suspended=sum(job.spec.suspend for job in unfinished),
        job_restarts=said.job_restarts if said else (),
        job_restarts_count_towards_max=said.job_restarts_count_towards_max if said else (),
    )
