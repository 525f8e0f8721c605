"""A RayJob as a queued kind. It pays for its cluster as that is, and for as long as that lasts."""

from collections.abc import Callable, Iterable, Sequence

from roadstead.api.checks import Errors, first_fault, newly_wrong
from roadstead.api.embedded import plain, raw
from roadstead.api.kueue.workload import PodSet, is_elastic
from roadstead.api.meta import FieldError, Object
from roadstead.api.model import Json, merge_patch, patched
from roadstead.api.ray.cluster import NO_CLUSTER, RayCluster
from roadstead.api.ray.job import RAY_JOBS, Mode, RayJob, RayJobSpec, Stage
from roadstead.api.ray.names import CONTROLLER
from roadstead.kinds.ray import demand
from roadstead.kinds.ray.job.render import sidecars, submitter_template
from roadstead.kinds.ray.job.runner import UNDER_WAY, fault_of
from roadstead.kube.owner import Children, owner_key
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit
from roadstead.queueing.jobs.passage import Passage


class QueuedRayJob(JobKind[RayJob]):
    name = "ray.io/rayjob"
    resource = RAY_JOBS
    passage = Passage(CONTROLLER)
    elastic = True

    def __init__(self, clusters: Children[RayCluster]) -> None:
        self._clusters = clusters

    def follow(self, wake: Callable[[str], None]) -> None:
        def changed(_: str, old: Object | None, new: Object | None) -> None:
            if key := owner_key(new or old, RAY_JOBS.kind):
                wake(key)

        self._clusters.stored.on_change(changed)

    def exempt(self, job: RayJob) -> bool:
        """The cluster that it uses has been paid for."""
        return bool(job.spec.cluster_selector) and job.spec.ray_cluster_spec is None

    def pod_sets(self, job: RayJob) -> tuple[PodSet, ...]:
        if fault := fault_of(job) or first_fault(_check(job)):
            raise ValueError(fault)
        spec, mode = job.spec.ray_cluster_spec or NO_CLUSTER, job.spec.submission_mode
        live = self._clusters.own(job, job.status.ray_cluster_name) if is_elastic(job) or not job.status.ended else None
        sizes = {each.group_name: each.wanted_pods for each in live.spec.worker_group_specs} if live else {}
        found = demand.pod_sets(spec, sizes, *sidecars(job.spec, spec))
        submitter = PodSet(name=demand.SUBMITTER, count=1, template=raw(submitter_template(job.spec, spec)))
        return (*found, submitter) if mode == Mode.JOB else found

    def template_path(self, job: RayJob, pod_set: str) -> str:
        if pod_set == demand.SUBMITTER and job.spec.submission_mode == Mode.JOB:
            return "spec.submitterPodTemplate"
        return demand.template_path(job.spec.ray_cluster_spec or NO_CLUSTER, "spec.rayClusterSpec", pod_set)

    def state(self, job: RayJob) -> JobState:
        status, clusters, outcome = job.status, self._clusters.of(job), None
        stage, lasting = status.job_deployment_status, any(not each.deleting for each in clusters)
        if status.ended and not lasting:
            since = max(
                (each.metadata.deletion_timestamp for each in clusters if each.metadata.deletion_timestamp),
                default=None,
            )
            outcome = Outcome(status.job_status == "SUCCEEDED" and stage == Stage.COMPLETE, status.message, since)
        return JobState(
            suspended=job.spec.suspend,
            active=not job.deleting and (stage in UNDER_WAY or lasting),
            terminating=bool(clusters) or stage in (Stage.SUSPENDING, Stage.RETRYING),
            pods_ready=status.ended or stage in (Stage.RUNNING, Stage.WAITING),
            outcome=outcome,
            growth_steps=demand.growth_steps(job.spec.ray_cluster_spec or NO_CLUSTER),
        )

    def edit(self, job: RayJob, edits: Sequence[PodSetEdit]) -> Json:
        spec, changes = job.spec.ray_cluster_spec or NO_CLUSTER, {}
        for each in edits:
            if each.name == demand.SUBMITTER and job.spec.submission_mode == Mode.JOB:
                wanted = patched(submitter_template(job.spec, spec), each.template)
                changes["submitterPodTemplate"] = merge_patch(plain(job.spec.submitter_pod_template), wanted)
        return {"spec": changes | {"rayClusterSpec": demand.edit(spec, edits)}}

    def validate(self, job: RayJob, old: RayJob | None) -> Iterable[FieldError]:
        return newly_wrong(_check, job, old)


def _check(job: RayJob) -> Errors:
    return check_queued_job(job, job.spec, "spec")


def check_queued_job(queued: Object, spec: RayJobSpec, path: str) -> Errors:
    if spec.cluster_selector:
        yield FieldError(f"{path}.clusterSelector", "in a queue, it cannot be combined with rayClusterSpec")
    elif not spec.shutdown_after_job_finishes:
        yield FieldError(
            f"{path}.shutdownAfterJobFinishes", "must be true in a queue, or its cluster would hold quota for ever"
        )
    others = [demand.SUBMITTER] if spec.submission_mode == Mode.JOB else []
    yield from demand.check_queueable(queued, spec.ray_cluster_spec or NO_CLUSTER, f"{path}.rayClusterSpec", *others)
