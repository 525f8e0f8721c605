"""Runs RayJobs. Each stage, and each random name, is stored before it is acted on."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from roadstead.api.batch import JOBS
from roadstead.api.checks import first_fault
from roadstead.api.meta import object_key
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.api.ray.job import RAY_JOBS, Mode, RayJob, Stage
from roadstead.api.ray.validation import check_cluster, check_name
from roadstead.api.ray.validation_job import BY_STRENGTH, MAX_OWNER_NAME, check_job_spec
from roadstead.kinds.ray.cluster.command import dashboard_port
from roadstead.kinds.ray.cluster.pods import SUBMITTER_CONTAINER, head_host
from roadstead.kinds.ray.cluster.services import head_service
from roadstead.kinds.ray.cluster.status import SUSPENDED
from roadstead.kinds.ray.dashboard import Dashboard, FollowJob, JobReport, Rejection, StopJob
from roadstead.kinds.ray.job import render
from roadstead.kinds.ray.job.cleanup import deletions
from roadstead.kinds.ray.job.progress import APP_FAILED, Progress, SubmitterEnd, afresh
from roadstead.kinds.ray.parts import RAY_ENDPOINTS, Clusters, is_broken, origin_labels, spelt_out, suffix
from roadstead.kinds.served import Yard
from roadstead.kinds.stopping import holds
from roadstead.kube.effects import Effect, Priority, Wake, delete, patch, set_finalizer
from roadstead.kube.errands import Ask, Errands, Finding
from roadstead.kube.owner import OwnerController, Visit

UNDER_WAY = (Stage.INITIALIZING, Stage.WAITING, Stage.RUNNING)


def fault_of(job: RayJob) -> str:
    return first_fault(check_name(job, MAX_OWNER_NAME), check_job_spec(job.spec, "spec", job.metadata.annotations))


def _spent(cluster: RayCluster) -> bool:
    """As good as gone, though a pod on a dead node may keep it for ever."""
    emptied = cluster.deleting and holds(cluster.status.conditions, SUSPENDED)
    return bool(emptied) and names.REDIS_FINALIZER not in cluster.metadata.finalizers


class RayJobRunner:
    def __init__(self, yard: Yard, clusters: Clusters) -> None:
        self.yard = yard
        self.all_clusters = clusters
        self.controller = controller = OwnerController(yard.cache, yard.writer, RAY_JOBS, self._steps)
        self.clusters = controller.owns(RAY_CLUSTERS, "FailedToCreateRayCluster", shared=True)
        self.submitters = controller.owns(JOBS, "FailedToCreateRayJobSubmitter", shared=True)
        self.services = controller.owns(RAY_ENDPOINTS, "FailedToCreateService")
        self._errands = Errands(yard.client, controller.add)
        self._using = controller.stored.index(
            lambda job: [object_key(job.metadata.namespace, job.status.ray_cluster_name)]
        )
        controller.stored.on_change(lambda key, _, new: None if new else self._errands.end(key))
        clusters.on_change(self._cluster_changed)

    def _cluster_changed(self, key: str) -> None:
        for job in self._using[key]:
            self.controller.add(job.key)

    def _steps(self, visit: Visit[RayJob]) -> list[Effect]:
        with self._errands.of(visit.owner.key) as ask:
            return list(_Stages(self, visit, ask).steps()) if visit.owner.ours else []


class _Stages:
    def __init__(self, runner: RayJobRunner, visit: Visit[RayJob], ask: Ask) -> None:
        self._runner = runner
        self._visit = visit
        self._ask = ask
        self._job = job = visit.owner
        self._progress = Progress(job, visit.now)
        find = runner.clusters.named if job.spec.cluster_selector else runner.clusters.own
        self._cluster = find(job, job.status.ray_cluster_name)

    def steps(self) -> Iterator[Effect]:
        visit, stored = self._visit, self._job.status
        if self._job.deleting:
            yield from self._stop()
            return
        effects = list(self._in_stage())
        status = self._progress.status
        if status.ray_cluster_name and self._cluster and not stored.ended:
            status = status.replace(ray_cluster_status=self._cluster.status)
        stage, told = status.job_deployment_status, []
        if moved := stage != stored.job_deployment_status:
            failure = stage in (Stage.FAILED, Stage.RETRYING, Stage.INVALID)
            message = f"{status.reason}: {status.message}" if failure else f"It is {stage.lower() or 'tried again'}"
            told.append(visit.event(stage or "Restarted", message, warning=failure))
        status = status.replace(observed_generation=self._job.metadata.generation)
        yield from visit.report(stored, status, Priority.RELEASE if moved else Priority.STATUS, told)
        yield from map(Wake, sorted(self._progress.alarms)[:1])
        yield from effects

    def _in_stage(self) -> Iterator[Effect]:
        job, progress, stage = self._job, self._progress, self._job.status.job_deployment_status
        if job.status.ended:
            yield from self._clean_up()
        elif stage in (Stage.SUSPENDING, Stage.RETRYING):
            yield from self._clear_away(Stage.SUSPENDED if stage == Stage.SUSPENDING else "")
        elif stage not in UNDER_WAY:
            yield from self._begin()
        elif job.spec.suspend and not job.spec.cluster_selector:
            progress.enter(Stage.SUSPENDING)
        elif fault := fault_of(job):
            progress.fail(Stage.INVALID, fault)
        else:
            progress.check_deadlines()
            if not progress.settled:
                yield from self._follow() if stage == Stage.RUNNING else self._prepare()

    # Starting

    def _begin(self) -> Iterator[Effect]:
        job, progress = self._job, self._progress
        progress.status = afresh(job.status).replace(job_deployment_status=job.status.job_deployment_status)
        if fault := fault_of(job):
            progress.status = progress.status.replace(reason=Stage.INVALID.value, message=fault)
            progress.enter(Stage.INVALID)
        elif job.spec.suspend:
            progress.enter(Stage.SUSPENDED)
            yield from set_finalizer(RAY_JOBS, job, names.JOB_FINALIZER, False)
        elif pause := self._runner.yard.unpaid(self._visit):
            yield pause
        elif names.JOB_FINALIZER not in job.metadata.finalizers:
            yield from set_finalizer(RAY_JOBS, job, names.JOB_FINALIZER, True)
        else:
            name, interactive = job.metadata.name, job.spec.submission_mode == Mode.INTERACTIVE
            progress.status = progress.status.replace(
                job_id="" if interactive else job.spec.job_id or f"{name}-{suffix()}",
                ray_cluster_name=job.spec.cluster_selector.get(names.CLUSTER) or f"{name}-{suffix()}",
                start_time=self._visit.now.replace(microsecond=0),
            )
            progress.enter(Stage.INITIALIZING)

    def _prepare(self) -> Iterator[Effect]:
        job, cluster, progress = self._job, self._cluster, self._progress
        if cluster is None or cluster.deleting or first_fault(check_cluster(cluster)):
            yield from self._provide_cluster()
            return
        yield from self._keep_up(cluster)
        # A sidecar does not wait for the workers, and once it has ended the head is never ready.
        if cluster.status.state != "ready" and not (job.spec.submission_mode == Mode.SIDECAR and self._submitter_end()):
            return
        host = head_host(cluster, self._runner.yard.settings.ray.cluster_domain)
        progress.status = progress.status.replace(
            dashboard_url=f"{host}:{dashboard_port(cluster.spec.head_group_spec)}"
        )
        if job.spec.submission_mode == Mode.INTERACTIVE:
            progress.status = progress.status.replace(job_id=job.spec.job_id)
        progress.enter(Stage.RUNNING if progress.status.job_id else Stage.WAITING)

    def _provide_cluster(self) -> Iterator[Effect]:
        job, visit, name = self._job, self._visit, self._job.status.ray_cluster_name
        if job.spec.cluster_selector or job.spec.ray_cluster_spec is None:
            yield from visit.warn(
                "RayClusterNotFound", f"It waits for the RayCluster {name}, which is missing or invalid"
            )
        elif pause := self._runner.yard.unpaid(visit):
            yield pause
        else:
            made = partial(render.cluster, job, job.spec.ray_cluster_spec)
            yield from visit.ensure(self._runner.clusters, name, made, Priority.JOB)

    def _keep_up(self, cluster: RayCluster) -> Iterator[Effect]:
        """The queue suspends a child whose parent is not admitted, and leaves it to us to undo that."""
        job, visit, runner = self._job, self._visit, self._runner
        if job.spec.cluster_selector or job.spec.ray_cluster_spec is None:
            return
        name, labels = f"{job.metadata.name}-head-svc", names.MADE_BY_KUBERAY | origin_labels(RAY_JOBS, job)
        yield from visit.ensure(runner.services, name, partial(head_service, cluster, labels))
        submitter = runner.submitters.own(job, job.metadata.name)
        if cluster.spec.suspend and not job.spec.ray_cluster_spec.suspend and runner.yard.paid_for(visit):
            yield patch(RAY_CLUSTERS, cluster, {"spec": {"suspend": False}}, Priority.JOB)
        if submitter and submitter.spec.suspend and not submitter.end and runner.yard.paid_for(visit):
            yield patch(JOBS, submitter, {"spec": {"suspend": False}}, Priority.JOB)

    # Running

    def _follow(self) -> Iterator[Effect]:
        job, cluster, progress, mode = self._job, self._cluster, self._progress, self._job.spec.submission_mode
        if cluster is None or cluster.deleting:
            progress.fail(APP_FAILED, f"Its RayCluster {job.status.ray_cluster_name} was deleted")
            return
        if not self._runner.all_clusters.pods.stored.live:
            return
        head = self._runner.all_clusters.head(cluster)
        if mode == Mode.SIDECAR and not job.status.ray_ended and (head is None or is_broken(head)):
            progress.fail(APP_FAILED, "Its head pod, in which it was submitted, has ended")
            return
        yield from self._keep_up(cluster)
        end = self._submitter_end()
        if mode == Mode.JOB and not job.status.ray_ended:
            made = partial(render.submitter, job, cluster)
            yield from self._visit.ensure(self._runner.submitters, job.metadata.name, made, Priority.JOB)
        found = Finding[JobReport | Rejection](problem="its head pod does not run")
        if dashboard := self._dashboard():
            submission = render.submission(job) if mode == Mode.HTTP else b""
            found = self._ask(FollowJob(dashboard, job.status.job_id, submission, submitter_ended=end is not None))
        if found.problem:
            yield from self._visit.warn("DashboardUnreachable", f"Its dashboard will be tried again: {found.problem}")
        progress.follow(found, end)

    def _dashboard(self) -> Dashboard | None:
        cluster = self._cluster
        if cluster is None or first_fault(check_cluster(cluster)):
            return None
        at = self._runner.all_clusters.port_of_head(cluster, dashboard_port(cluster.spec.head_group_spec))
        return Dashboard(at, cluster.token_secret) if at else None

    def _submitter_end(self) -> SubmitterEnd | None:
        job, now = self._job, self._visit.now
        if job.spec.submission_mode == Mode.SIDECAR:
            head = self._runner.all_clusters.head(self._cluster) if self._cluster else None
            if ended := head.end_of(SUBMITTER_CONTAINER) if head else None:
                failure = f"Its container {SUBMITTER_CONTAINER} ended with {ended.exit_code}" if ended.exit_code else ""
                return SubmitterEnd(ended.finished_at or now, failure)
        elif (submitter := self._runner.submitters.own(job, job.metadata.name)) and (end := submitter.end):
            failure = f"The Job that submits it has failed: {end.message}" if end.type == "Failed" else ""
            return SubmitterEnd(end.last_transition_time or now, failure)
        return None

    # Ending

    def _clear_away(self, then: str) -> Iterator[Effect]:
        """In the foreground, so that their pods are gone when they are."""
        job, visit, runner = self._job, self._visit, self._runner
        clusters, submitters, services = runner.clusters.of(job), runner.submitters.of(job), runner.services.of(job)
        yield from visit.remove(runner.clusters, clusters, foreground=True)
        yield from visit.remove(runner.submitters, submitters, foreground=True)
        yield from visit.remove(runner.services, services)
        if all(map(_spent, clusters)) and not (submitters or services or visit.starting):
            self._progress.status = afresh(job.status).replace(job_deployment_status=str(then))

    def _clean_up(self) -> Iterator[Effect]:
        job, visit, runner, cluster = self._job, self._visit, self._runner, self._cluster
        yield from set_finalizer(RAY_JOBS, job, names.JOB_FINALIZER, False)
        due = [
            policy for policy, ttl in deletions(job) if self._progress.due(job.status.end_time, timedelta(seconds=ttl))
        ]
        match max(due, key=BY_STRENGTH.index, default="DeleteNone"):
            case "DeleteSelf":
                yield delete(RAY_JOBS, job, Priority.STATUS)
            case "DeleteCluster":
                yield from visit.remove(runner.clusters, runner.clusters.of(job), foreground=True)
                yield from visit.remove(runner.submitters, (each for each in runner.submitters.of(job) if not each.end))
                yield from visit.remove(runner.services, runner.services.of(job))
            case "DeleteWorkers" if cluster and not all(each.suspend for each in cluster.spec.worker_group_specs):
                groups = [each | {"suspend": True} for each in spelt_out(cluster.spec)["workerGroupSpecs"]]
                yield patch(RAY_CLUSTERS, cluster, {"spec": {"workerGroupSpecs": groups}}, Priority.EVICTION)

    def _stop(self) -> Iterator[Effect]:
        """One attempt, whatever comes of it."""
        job = self._job
        if names.JOB_FINALIZER not in job.metadata.finalizers:
            return
        running = job.status.job_deployment_status == Stage.RUNNING and not job.status.ray_ended
        dashboard = self._dashboard() if running and "orphan" not in job.metadata.finalizers else None
        if dashboard is None or self._ask(StopJob(dashboard, job.status.job_id)) != Finding():
            yield from set_finalizer(RAY_JOBS, job, names.JOB_FINALIZER, False)
