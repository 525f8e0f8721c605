"""Runs RayServices. A cluster's name is stored before it is made, and its promotion before the Services follow.

pending -> active -> retired -> deleted
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from roadstead.api.checks import first_fault
from roadstead.api.embedded import plain
from roadstead.api.kueue.names import PRIORITY_CLASS_LABEL, QUEUE_LABEL
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model, encode, merge_patch
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.api.ray.service import RAY_SERVICES, ClusterReport, RayService
from roadstead.api.ray.validation import check_name
from roadstead.api.ray.validation_job import MAX_OWNER_NAME, check_service_spec, read_map
from roadstead.kinds.ray.cluster.command import dashboard_port, named_port
from roadstead.kinds.ray.cluster.services import head_service, serve_service
from roadstead.kinds.ray.cluster.status import HEAD_READY
from roadstead.kinds.ray.dashboard import CheckProxy, Dashboard, KeepServing
from roadstead.kinds.ray.parts import RAY_ENDPOINTS, RAY_PODS, Clusters, origin_labels, suffix
from roadstead.kinds.ray.service import status as said
from roadstead.kinds.ray.service.clusters import Fit, fit_of, new_cluster, notes, with_groups
from roadstead.kinds.served import Yard
from roadstead.kinds.stopping import holds
from roadstead.kinds.templates import only
from roadstead.kube.effects import Effect, Priority, Wake, patch, set_finalizer
from roadstead.kube.errands import Ask, Errands
from roadstead.kube.owner import OwnerController, Visit, owner_key

RETIRED_ANNOTATION = "roadstead.dev/retired-at"
DELETION_DELAY_SECONDS = 60


class _Conditions(Model):
    ready: bool = True


class _Member(Model):
    conditions: _Conditions = _Conditions()
    target_ref: dict[str, str] = {}


class _Slice(Object):
    endpoints: tuple[_Member, ...] = ()


# They have the labels of their Service.
_SLICES = Resource("discovery.k8s.io", "v1", "EndpointSlice", "endpointslices", _Slice).where(
    labels=f"{names.ORIGIN_KIND}={RAY_SERVICES.kind}"
)


class RayServiceRunner:
    def __init__(self, yard: Yard, clusters: Clusters) -> None:
        self.all_clusters = clusters
        self.controller = controller = OwnerController(yard.cache, yard.writer, RAY_SERVICES, self._steps)
        self.clusters = controller.owns(RAY_CLUSTERS, "FailedToCreateRayCluster", shared=True)
        self.services = controller.owns(RAY_ENDPOINTS, "FailedToCreateService")
        self.slices = controller.owns(_SLICES, "", label=names.ORIGIN_NAME)
        self._errands = Errands(yard.client, controller.add)
        controller.stored.on_change(lambda key, _, new: None if new else self._errands.end(key))
        clusters.on_change(self._cluster_changed)

    def _cluster_changed(self, key: str) -> None:
        if service := owner_key(self.clusters.stored.get(key), RAY_SERVICES.kind):
            self.controller.add(service)

    def _steps(self, visit: Visit[RayService]) -> list[Effect]:
        with self._errands.of(visit.owner.key) as ask:
            return list(_Pass(self, visit, ask).steps()) if visit.owner.ours else []


class _Pass:
    def __init__(self, runner: RayServiceRunner, visit: Visit[RayService], ask: Ask) -> None:
        self._runner = runner
        self._visit = visit
        self._ask = ask
        self._service = visit.owner
        self._status = visit.owner.status
        self._effects: list[Effect] = []

    def steps(self) -> Iterator[Effect]:
        service, visit, stored = self._service, self._visit, self._service.status
        if service.deleting:  # We need none, but KubeRay may have left its own.
            yield from set_finalizer(RAY_SERVICES, service, names.SERVICE_FINALIZER, False)
            return
        if fault := first_fault(check_name(service, MAX_OWNER_NAME), check_service_spec(service)):
            conditions = said.not_ready(service, stored.conditions, said.INVALID, fault, visit.now)
        elif service.spec.suspend:
            conditions = said.while_suspended(service, has_children=self._clear_away(), now=visit.now)
        elif said.has_given_up(service):
            conditions = stored.conditions
            self._clear_away()
        else:
            self._run()
            refusal = visit.refusal(self._runner.clusters, stored.pending_service_status.ray_cluster_name)
            hindrance = f"Its cluster cannot be made: {refusal.message}" if refusal else ""
            conditions = said.while_running(service, self._status, hindrance, visit.now)
            self._effects += map(Wake, filter(None, [said.gives_up_at(service)]))
        before = {(each.type, each.reason) for each in stored.conditions}
        news = (each for each in conditions if (each.type, each.reason) not in before and each.message)
        told = [visit.event(e.reason, e.message, warning=e.reason in (said.INVALID, said.TIMED_OUT)) for e in news]
        status = self._status.replace(conditions=conditions, observed_generation=service.metadata.generation)
        yield from visit.report(stored, said.summed_up(stored, status, visit.now), Priority.STATUS, told)
        yield from self._effects

    def _clear_away(self) -> bool:
        """Whether anything is left."""
        runner, visit = self._runner, self._visit
        clusters, services = runner.clusters.of(self._service), runner.services.of(self._service)
        self._effects += [
            *visit.remove(runner.clusters, clusters, foreground=True),
            *visit.remove(runner.services, services),
        ]
        nothing = ClusterReport()
        self._status = self._status.replace(
            active_service_status=nothing, pending_service_status=nothing, num_serve_endpoints=0
        )
        return bool(clusters or services or visit.starting)

    def _run(self) -> None:
        service, runner = self._service, self._runner
        of_active, of_pending = service.status.active_service_status, service.status.pending_service_status
        active, pending = (runner.clusters.own(service, each.ray_cluster_name) for each in (of_active, of_pending))
        if active is None or active.deleting:
            active, of_active = None, ClusterReport()
        frozen = service.spec.upgrade_strategy and service.spec.upgrade_strategy.type == "None"
        needs_next = active is None or not (self._bring_up_to_date(active) or frozen)

        if pending and (pending.deleting or not (needs_next and self._bring_up_to_date(pending))):
            self._effects += self._visit.remove(runner.clusters, [pending], foreground=True)
            of_pending = ClusterReport() if pending.deleting else of_pending
        elif pending:
            of_pending = self._report(pending, of_pending, configure=True)
        elif not needs_next:
            of_pending = ClusterReport()
        elif of_pending.ray_cluster_name:
            made = partial(new_cluster, service)
            self._effects += self._visit.ensure(runner.clusters, of_pending.ray_cluster_name, made, Priority.JOB)
        else:
            of_pending = ClusterReport(ray_cluster_name=f"{service.metadata.name}-{suffix()}")

        if active:
            # New applications may need what only the next cluster has.
            of_active = self._report(active, of_active, configure=not needs_next)
            if self._point_at(active):
                self._retire({active.metadata.name, service.status.pending_service_status.ray_cluster_name})
        if pending and needs_next and fit_of(service, pending) == Fit.CURRENT and self._serves(pending, of_pending):
            of_active, of_pending = of_pending, ClusterReport()
        self._status = self._status.replace(
            active_service_status=of_active, pending_service_status=of_pending, num_serve_endpoints=self._endpoints()
        )

    def _bring_up_to_date(self, cluster: RayCluster) -> bool:
        """False if that takes another cluster."""
        service, fit = self._service, fit_of(self._service, cluster)
        terms = (PRIORITY_CLASS_LABEL, QUEUE_LABEL) if cluster.spec.suspend else (PRIORITY_CLASS_LABEL,)
        labels = only(service.metadata.labels, *terms)
        if fit == Fit.LACKS_GROUPS:  # Our hooks must see the new groups.
            self._effects.append(
                replace(patch(RAY_CLUSTERS, cluster, with_groups(service, cluster), Priority.JOB), as_user=True)
            )
        elif fit == Fit.UNKNOWN or not labels.items() <= cluster.metadata.labels.items():
            metadata = {"labels": labels, "annotations": notes(service) if fit == Fit.UNKNOWN else {}}
            self._effects.append(patch(RAY_CLUSTERS, cluster, {"metadata": metadata}, Priority.STATUS))
        return fit != Fit.OUTDATED

    def _report(self, cluster: RayCluster, last: ClusterReport, *, configure: bool) -> ClusterReport:
        clusters, head = self._runner.all_clusters, cluster.spec.head_group_spec
        report, at = (
            last.replace(ray_cluster_status=cluster.status),
            clusters.port_of_head(cluster, dashboard_port(head)),
        )
        if not clusters.pods.stored.live:
            return report
        if at is None or not holds(cluster.status.conditions, HEAD_READY):
            return report.replace(application_statuses={})
        wanted = read_map(self._service.spec.serve_config_v2) if configure else {}
        found = self._ask(KeepServing(Dashboard(at, cluster.token_secret), encode(wanted) if wanted else b""))
        if found.problem:
            message = f"The dashboard of {cluster.metadata.name} will be tried again: {found.problem}"
            self._effects += self._visit.warn("FailedToUpdateServeApplications", message)

        excluded, pod = self._service.spec.exclude_head_pod_from_serve_svc, clusters.head(cluster)
        serves = (
            False
            if excluded
            else self._ask(CheckProxy(replace(at, port=named_port(head, "serve", names.SERVE_PORT)))).value
        )
        if pod and serves is not None and pod.metadata.labels.get(names.SERVES) != str(serves).lower():
            changes = {"metadata": {"labels": {names.SERVES: str(serves).lower()}}}
            self._effects.append(patch(RAY_PODS, pod, changes, Priority.JOB))
        if found.value is None:  # What a pending cluster said of an earlier configuration must not promote it.
            return (
                report
                if last is self._service.status.active_service_status
                else report.replace(application_statuses={})
            )
        return report.replace(application_statuses=found.value)

    def _serves(self, cluster: RayCluster, report: ClusterReport) -> bool:
        running = {each.status for each in report.application_statuses.values()} == {"RUNNING"}
        pods = self._runner.all_clusters.pods.of(cluster)
        return (
            running
            and not cluster.deleting
            and any(p.ready and p.metadata.labels.get(names.SERVES) == "true" for p in pods)
        )

    @property
    def _serve_name(self) -> str:
        stated: str = plain(self._service.spec.serve_service).get("metadata", {}).get("name", "")
        return stated or f"{self._service.metadata.name}-serve-svc"

    def _point_at(self, cluster: RayCluster) -> bool:
        """Whether its Services already select this cluster."""
        service, services, before = self._service, self._runner.services, len(self._effects)
        labels = names.MADE_BY_KUBERAY | origin_labels(RAY_SERVICES, service)
        wanted: dict[str, Json] = {
            f"{service.metadata.name}-head-svc": head_service(cluster, labels),
            self._serve_name: serve_service(cluster, labels, service.spec.serve_service),
        }
        for name, manifest in wanted.items():
            self._effects += self._visit.ensure(services, name, manifest.copy, Priority.JOB)
            present, selector = services.own(service, name), manifest["spec"]["selector"]
            if present and present.spec.selector != selector:
                changes = {"spec": {"selector": merge_patch(present.spec.selector, selector)}}
                self._effects.append(patch(RAY_ENDPOINTS, present, changes, Priority.JOB))
        return len(self._effects) == before

    def _retire(self, in_use: set[str]) -> None:
        visit, stated = self._visit, self._service.spec.ray_cluster_deletion_delay_seconds
        delay = timedelta(seconds=DELETION_DELAY_SECONDS if stated is None else stated)
        for cluster in self._runner.clusters.of(self._service):
            if cluster.metadata.name in in_use or cluster.deleting:
                continue
            try:
                end = datetime.fromisoformat(cluster.metadata.annotations[RETIRED_ANNOTATION]).astimezone() + delay
            except (KeyError, ValueError, OverflowError):
                changes = {"metadata": {"annotations": {RETIRED_ANNOTATION: visit.now.isoformat(timespec="seconds")}}}
                self._effects.append(patch(RAY_CLUSTERS, cluster, changes, Priority.STATUS))
                continue
            over = visit.now >= end or cluster.spec.suspend
            self._effects += visit.remove(self._runner.clusters, [cluster], foreground=True) if over else [Wake(end)]

    def _endpoints(self) -> int:
        slices = self._runner.slices.labelled(self._service)
        own = (each for each in slices if each.metadata.labels.get("kubernetes.io/service-name") == self._serve_name)
        return len(
            {member.target_ref.get("uid") for each in own for member in each.endpoints if member.conditions.ready}
        )
