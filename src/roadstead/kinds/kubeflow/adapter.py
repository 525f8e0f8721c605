"""A Kubeflow job as a queued kind: one pod set for each type of replica."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from roadstead.api.checks import entry, newly_wrong
from roadstead.api.kubeflow import ReplicatedJob
from roadstead.api.kueue.names import INDEX_OFFSET_ANNOTATION, POD_SET_GROUP_ANNOTATION
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError, Resource
from roadstead.api.model import Json
from roadstead.api.pytorch import CONTROLLER, INDEX_LABEL, WORKER, PyTorchJob, ReplicaSpec
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit
from roadstead.queueing.jobs.passage import Passage
from roadstead.queueing.jobs.templates import annotations_of

JobT = TypeVar("JobT", bound=ReplicatedJob | PyTorchJob)

LAUNCHER = "Launcher"

_RANKS = TopologyRequest(pod_index_label=INDEX_LABEL)
_PASSAGE = Passage(CONTROLLER, "spec.runPolicy.managedBy", ("spec.runPolicy.ttlSecondsAfterFinished",))


class QueuedReplicas(JobKind[JobT]):
    passage = _PASSAGE

    def __init__(self, resource: Resource[JobT], prefix: str, roles: tuple[str, ...]) -> None:
        """`prefix` starts the name of its map of replicas. `roles` are in the order of Kueue's pod sets."""
        self.name = f"{resource.group}/{resource.kind.lower()}"
        self.resource = resource
        self._attribute, self._field = f"{prefix}_replica_specs", f"{prefix}ReplicaSpecs"
        self._roles = {role.lower(): role for role in roles}

    def _replicas(self, job: JobT) -> dict[str, ReplicaSpec]:
        replicas: dict[str, ReplicaSpec] = getattr(job.spec, self._attribute)
        return replicas

    def _keys(self, job: JobT) -> dict[str, str]:
        """By pod set. Upstream takes the types in any case."""
        spelt = {key.lower(): key for key in self._replicas(job)}
        return {name: spelt[name] for name in self._roles if name in spelt}

    def _faults(self, job: JobT) -> Iterator[FieldError]:
        """The pods of a type that is not counted would run for free."""
        path, known, counted = f"spec.{self._field}", ", ".join(self._roles.values()), self._keys(job).values()
        if not self._replicas(job):
            yield FieldError(path, f"needs at least one of {known}")
        for key, replicas in self._replicas(job).items():
            if key not in counted:
                yield FieldError(entry(path, key), f"a queue takes only one each of {known}")
            elif replicas.count < 0 or not replicas.template:
                yield FieldError(entry(path, key), "needs a template, and replicas that are not negative")

    def pod_sets(self, job: JobT) -> tuple[PodSet, ...]:
        if fault := next(self._faults(job), None):
            raise ValueError(fault)
        replicas = self._replicas(job)
        return tuple(
            PodSet(name=name, template=replicas[key].template, count=replicas[key].count, topology_request=_RANKS)
            for name, key in self._keys(job).items()
        )

    def template_path(self, job: JobT, pod_set: str) -> str:
        return f"spec.{self._field}.{self._keys(job).get(pod_set, pod_set)}.template"

    def state(self, job: JobT) -> JobState:
        status, end = job.status, job.status.end
        return JobState(
            suspended=job.spec.run_policy.suspend,
            active=not end and any(each.active for each in status.replica_statuses.values()),
            pods_ready=bool(status.holds("Running")),
            outcome=Outcome(end.type == "Succeeded", end.message, end.last_transition_time) if end else None,
        )

    def edit(self, job: JobT, edits: Sequence[PodSetEdit]) -> Json:
        keys = self._keys(job)
        return {"spec": {self._field: {keys[each.name]: {"template": each.template} for each in edits}}}

    def suspend(self, suspended: bool) -> Json:
        return {"spec": {"runPolicy": {"suspend": suspended}}}

    def priority_class(self, job: JobT) -> str:
        policy = job.spec.run_policy.scheduling_policy
        return policy.priority_class if policy else ""

    def validate(self, job: JobT, old: JobT | None) -> Iterable[FieldError]:
        return newly_wrong(self._faults, job, old)


class QueuedMpiJob(QueuedReplicas[ReplicatedJob]):
    passage = replace(_PASSAGE, controller="kubeflow.org/mpi-operator")

    def defaults(self, job: ReplicatedJob) -> Json:
        """A launcher that also works takes the first rank. In one group with it, the workers' ranks allow for that."""
        keys, replicas = self._keys(job), self._replicas(job)
        if not (job.spec.run_launcher_as_worker and len(keys) == 2):
            return {}
        if POD_SET_GROUP_ANNOTATION in annotations_of(replicas[keys[LAUNCHER.lower()]].template):
            return {}
        return self.edit(
            job, [PodSetEdit(WORKER.lower(), {"metadata": {"annotations": {INDEX_OFFSET_ANNOTATION: "1"}}})]
        )
