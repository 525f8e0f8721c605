"""Watches the cluster, and turns what it sees into lines of narration and a picture of the present."""

import time
from dataclasses import dataclass
from datetime import datetime

from roadstead.api.batch import JOBS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import find_condition
from roadstead.api.pods import PODS
from roadstead.api.quantity import to_units
from roadstead.cli.demo.cast import QUOTA, TEAMS
from roadstead.daily.jobs import JobState, summarize_workload
from roadstead.kube.cache import Cache
from roadstead.local.placement import GPU
from roadstead.local.script import read_script


@dataclass(frozen=True)
class Line:
    second: int
    text: str


@dataclass
class SeenJob:
    team: str
    name: str
    gpus: int
    state: JobState = "Pending"
    borrowing: bool = False
    preemptions: int = 0

    @property
    def holds_quota(self) -> bool:
        return self.state in ("Reserved", "Admitted", "Evicting")


@dataclass(frozen=True)
class SeenPod:
    job: SeenJob
    node: str
    progress: float


class Observer:
    def __init__(self, cache: Cache) -> None:
        self.lines: list[Line] = []
        self.jobs: dict[str, SeenJob] = {}
        self.saw_borrowing = False
        self.saw_reclaiming = False
        self._began = time.monotonic()
        self._holders: list[SeenJob] = []  # in the order in which they got their quota
        self._queues = cache.informer(LOCAL_QUEUES)
        self._jobs = cache.informer(JOBS)
        self._pods = cache.informer(PODS)
        cache.informer(WORKLOADS).on_change(self._workload_changed)

    @property
    def queues_open(self) -> bool:
        active = [each.holds for queue in self._queues for each in queue.status.conditions if each.type == "Active"]
        return active.count(True) == len(TEAMS)

    @property
    def completed(self) -> int:
        """How many Jobs Kubernetes itself holds to be complete."""
        return sum(c.type == "Complete" and c.status == "True" for job in self._jobs for c in job.status.conditions)

    def running(self, now: datetime) -> dict[str, SeenPod]:
        """The pod of each job that has one running, by the job's name."""
        found = {}
        for pod in self._pods:
            owner, started, runtime = pod.metadata.controller, pod.status.start_time, read_script(pod).runtime
            if pod.status.phase == "Running" and owner and owner.name in self.jobs and started and runtime:
                progress = min((now - started) / runtime, 1)
                found[owner.name] = SeenPod(self.jobs[owner.name], pod.spec.node_name, progress)
        return found

    def used(self, team: str) -> int:
        return sum(job.gpus for job in self._holders if job.team == team)

    def say(self, text: str) -> None:
        self.lines.append(Line(int(time.monotonic() - self._began), text))

    def _workload_changed(self, _key: str, _old: Workload | None, workload: Workload | None) -> None:
        if not workload:
            return
        summary = summarize_workload(workload)
        if not (job := self.jobs.get(summary.name)):
            gpus = to_units(GPU, summary.resources.get(GPU, 0))
            job = self.jobs[summary.name] = SeenJob(summary.namespace, summary.name, gpus)
            if sum(self.used(team) for team in TEAMS) + gpus > QUOTA * len(TEAMS):
                self.say(f"{job.team} submits {job.name}, but every GPU is taken.")
        if summary.state != job.state:
            job.state = summary.state
            self._recount(job)
            self._narrate(job, workload)

    def _recount(self, changed: SeenJob) -> None:
        if changed not in self._holders:
            self._holders.append(changed)
        self._holders = [job for job in self._holders if job.holds_quota]
        changed.borrowing = False
        used = dict.fromkeys(TEAMS, 0)
        for job in self._holders:
            used[job.team] += job.gpus
            job.borrowing = used[job.team] > QUOTA

    def _narrate(self, job: SeenJob, workload: Workload) -> None:
        other = next(team for team in TEAMS if team != job.team)
        preempted = find_condition(workload.status.conditions, "Preempted")
        match job.state:
            case "Admitted":
                self.saw_borrowing |= job.borrowing
                starts = f"{job.name} starts again" if job.preemptions else f"{job.team} starts {job.name}"
                source = f"borrowing {job.gpus} GPUs that {other} leaves idle"
                self.say(f"{starts}, {source}." if job.borrowing else f"{starts} on {job.gpus} of its own GPUs.")
            case "Evicting" if preempted and preempted.holds and preempted.reason == "InCohortReclamation":
                self.saw_reclaiming = True
                job.preemptions += 1
                self.say(f"{other} reclaims {job.gpus} GPUs: {job.name} is preempted, and queues again.")
            case "Succeeded":
                self.say(f"{job.name} finishes, and frees {job.gpus} GPUs.")
            case "Failed":
                self.say(f"{job.name} fails.")
