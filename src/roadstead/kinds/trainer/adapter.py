"""A TrainJob as a queued kind. Its pod sets are its JobSet's, and an admission is one more patch of its runtime."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from roadstead.api.embedded import plain
from roadstead.api.jobset.model import JobSetSpec
from roadstead.api.kueue.names import WORKLOAD_ANNOTATION
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError
from roadstead.api.model import Json, patched
from roadstead.api.trainer.trainjob import MAX_PATCHES, QUEUE_MANAGER, TRAIN_JOBS, TrainJob
from roadstead.kinds.jobset import adapter as of_jobset
from roadstead.kinds.stopping import winding_down
from roadstead.kinds.templates import beyond, placement
from roadstead.kinds.trainer.draft import RUNTIME_PATH, Unrenderable
from roadstead.kinds.trainer.overrides import job_patches, runtime_patch
from roadstead.kinds.trainer.passage import PASSAGE
from roadstead.kinds.trainer.render import render
from roadstead.kinds.trainer.snapshots import Runtimes
from roadstead.kinds.trainer.status import ending
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit, Scrutiny


class QueuedTrainJob(JobKind[TrainJob]):
    name = "trainer.kubeflow.org/trainjob"
    resource = TRAIN_JOBS
    passage = PASSAGE
    scrutiny = Scrutiny.CHARGES

    def __init__(self, runtimes: Runtimes, *, managed: bool = True) -> None:
        self._managed = managed
        self._runtimes = runtimes

    def follow(self, wake: Callable[[str], None]) -> None:
        self._runtimes.follow(wake)

    def known(self, job: TrainJob) -> bool:
        """It waits for its snapshot, so that quota is asked for by the very runtime that it will run.

        Not every version of upstream's operator makes one.
        """
        if not job.ours or job.deleting or ending(job.status.conditions):
            return True
        return self._runtimes.config_maps.stored.live and bool(
            not self._managed or self._runtimes.snapshot(job) or not self._runtimes.live(job)
        )

    def _jobset(self, job: TrainJob) -> JobSetSpec:
        return render(job, self._runtimes.of(job)).jobset.spec

    def pod_sets(self, job: TrainJob) -> tuple[PodSet, ...]:
        return of_jobset.pod_sets(self._jobset(job))

    def template_path(self, job: TrainJob, pod_set: str) -> str:
        paths = [
            path
            for path, patch in job_patches(job)
            if patch.name == pod_set and patch.template.spec.template.metadata.annotations
        ]
        return f"{paths[-1]}.template.spec.template" if paths else f"{RUNTIME_PATH}[{pod_set}]"

    def state(self, job: TrainJob) -> JobState:
        counts, end = job.status.jobs_status, ending(job.status.conditions)
        ready, remaining = False, {}
        with suppress(Unrenderable):
            if any(each.ready or each.succeeded for each in counts):
                # Its status does not say how many restarts are used up, so none is taken to be.
                spec = self._jobset(job)
                ready, remaining = of_jobset.all_ready(spec, counts), of_jobset.remaining(spec, counts, 0)
        return JobState(
            suspended=job.spec.suspend,
            active=not end and any(each.active for each in counts),
            terminating=self._managed
            and job.ours
            and winding_down(job.status.conditions, job.spec.suspend and not end),
            pods_ready=ready,
            outcome=Outcome(end.type == "Complete", end.message, end.last_transition_time) if end else None,
            remaining=remaining,
        )

    def edit(self, job: TrainJob, edits: Sequence[PodSetEdit]) -> Json:
        """Our patch goes last, because a later one's tolerations would replace ours."""
        others = tuple(each for each in job.spec.runtime_patches if each.manager != QUEUE_MANAGER)
        bases = {each.name: each for each in self.pod_sets(job.replace(spec=job.spec.replace(runtime_patches=others)))}
        changes = {each.name: each.template for each in edits}
        pods = {}
        for current in self.pod_sets(job):
            wanted = placement(patched(plain(current.template), changes.get(current.name, {})))
            if WORKLOAD_ANNOTATION in wanted["metadata"]["annotations"]:
                pods[current.name] = _added(placement(plain(bases[current.name].template)), wanted)
        ours = runtime_patch(QUEUE_MANAGER, pods) if pods else {"manager": QUEUE_MANAGER}
        return {"spec": {"runtimePatches": [*map(plain, others), ours]}}

    def validate(self, job: TrainJob, old: TrainJob | None) -> Iterator[FieldError]:
        if sum(each.manager != QUEUE_MANAGER for each in job.spec.runtime_patches) >= MAX_PATCHES:
            yield FieldError(
                "spec.runtimePatches", f"may have at most {MAX_PATCHES - 1} entries, since its queue needs one"
            )
        with suppress(Unrenderable):
            if old is None and (problem := of_jobset.unqueueable(self._jobset(job))):
                yield FieldError(RUNTIME_PATH, problem)


def _added(base: Json, wanted: Json) -> Json:
    """The pod patch that makes one placement of another. A list is given whole, which merges to itself."""
    spec = beyond(base["spec"], wanted["spec"])
    if "nodeSelector" in spec:
        spec["nodeSelector"] = beyond(base["spec"].get("nodeSelector", {}), spec["nodeSelector"])
    return {
        "metadata": {sort: beyond(base["metadata"][sort], maps) for sort, maps in wanted["metadata"].items()},
        "spec": spec,
    }
