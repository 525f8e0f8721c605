"""Runs RayClusters."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from roadstead.api.checks import first_fault
from roadstead.api.embedded import ABSENT
from roadstead.api.model import Json, combined
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.api.ray.validation import check_cluster
from roadstead.kinds.ray.cluster import autoscaler, services
from roadstead.kinds.ray.cluster.auth import new_token
from roadstead.kinds.ray.cluster.crew import HEAD, Crew, Place, Plans
from roadstead.kinds.ray.cluster.pods import pod_of
from roadstead.kinds.ray.cluster.redis import RedisCleanup
from roadstead.kinds.ray.cluster.status import SUSPENDED, SUSPENDING, halted, next_status
from roadstead.kinds.ray.parts import RAY_ENDPOINTS, RAY_PODS, made_for_ray
from roadstead.kinds.served import Yard
from roadstead.kinds.stopping import holds
from roadstead.kube.effects import Effect, Priority, Wake, set_finalizer
from roadstead.kube.owner import Children, OwnerController, Visit

SECRETS = made_for_ray("", "Secret", "secrets")
ACCOUNTS = made_for_ray("", "ServiceAccount", "serviceaccounts")
INGRESSES = made_for_ray("networking.k8s.io", "Ingress", "ingresses")


class RayClusterRunner:
    def __init__(self, yard: Yard) -> None:
        self._yard = yard
        self.controller = controller = OwnerController(yard.cache, yard.writer, RAY_CLUSTERS, self._steps)
        self._pods = controller.owns(RAY_PODS, "FailedToCreatePod")
        self._services = controller.owns(RAY_ENDPOINTS, "FailedToCreateService")
        self._ingresses = controller.owns(INGRESSES, "FailedToCreateIngress")
        self._secrets = controller.owns(SECRETS, "FailedToCreateSecret")
        self._accounts = controller.owns(ACCOUNTS, "FailedToCreateServiceAccount")
        self._roles = controller.owns(made_for_ray(autoscaler.RBAC, "Role", "roles"), "FailedToCreateRole")
        self._bindings = controller.owns(
            made_for_ray(autoscaler.RBAC, "RoleBinding", "rolebindings"), "FailedToCreateRoleBinding"
        )
        self._redis = RedisCleanup(yard, controller, self._pods)
        self._plans: dict[str, Plans] = {}
        controller.stored.on_change(lambda key, _, new: None if new else self._forget(key))

    def _forget(self, key: str) -> None:
        self._plans.pop(key, None)

    def _steps(self, visit: Visit[RayCluster]) -> Iterator[Effect]:
        cluster, stored = visit.owner, visit.owner.status
        if not cluster.ours:
            return
        crew, fault = Crew(cluster, self._pods.of(cluster), visit.now), first_fault(check_cluster(cluster))
        if deadline := crew.deadline():
            yield Wake(deadline)
        if fault:
            yield from visit.warn(f"InvalidRayCluster{'Metadata' if fault.startswith('metadata') else 'Spec'}", fault)
            if not (cluster.spec.suspend or cluster.deleting or stored.conditions):
                return

        service = None if fault else self._services.own(cluster, cluster.head_service_name)
        status = next_status(cluster, crew, service, self._failure(visit), visit.now, starting=visit.starting)
        turned = [
            each for each in (SUSPENDING, SUSPENDED) if holds(status.conditions, each) != holds(stored.conditions, each)
        ]
        yield from visit.report(stored, status, Priority.RELEASE if turned else Priority.STATUS)

        if cluster.deleting:
            yield from self._redis.steps(visit, crew, valid=not fault)
            return
        needed = [] if fault else list(self._provide_for_pods(visit))
        yield from needed
        yield from () if fault else self._expose(visit)
        if halted(stored) or cluster.spec.suspend:
            self._forget(cluster.key)
            yield from visit.remove(self._pods, crew.pods if halted(stored) else ())
        elif not (fault or needed):
            yield from self._staff(visit, crew)

    def _failure(self, visit: Visit[RayCluster]) -> tuple[str, str] | None:
        for place, name in self._plans.get(visit.owner.key, {}).items():
            if (refusal := visit.refusal(self._pods, name)) and refusal.status != 409:
                return f"FailedCreate{'Head' if place == HEAD else 'Worker'}Pod", refusal.message
        return None

    def _provide_for_pods(self, visit: Visit[RayCluster]) -> Iterator[Effect]:
        """Yields nothing once all is there. Until then no pod is made, or it might use what is another's."""
        cluster, name = visit.owner, names.shortened(visit.owner.metadata.name)

        def ensure(children: Children[Any], render: Callable[[], Json]) -> Iterator[Effect]:
            metadata = {"metadata": {"labels": services.labels_of(cluster)}}
            return visit.ensure(children, name, lambda: metadata | render(), Priority.EVICTION)

        if not cluster.spec.suspend:  # One that has never run has nothing in Redis.
            yield from set_finalizer(RAY_CLUSTERS, cluster, names.REDIS_FINALIZER, cluster.uses_redis)
        head_service = partial(services.head_service, cluster)
        yield from visit.ensure(self._services, cluster.head_service_name, head_service, Priority.EVICTION)
        if (auth := cluster.spec.token_auth) and not (auth.secret_name or auth.enable_k8s_token_auth):
            yield from ensure(self._secrets, new_token)
        if cluster.spec.enable_in_tree_autoscaling:
            yield from () if autoscaler.own_account(cluster) else ensure(self._accounts, dict)
            yield from ensure(self._roles, partial(autoscaler.role, cluster))
            if self._roles.of(cluster):  # The API server checks that we hold what it grants.
                yield from ensure(self._bindings, partial(autoscaler.role_binding, cluster))

    def _expose(self, visit: Visit[RayCluster]) -> Iterator[Effect]:
        cluster, name = visit.owner, visit.owner.metadata.name
        if any(each.hosts > 1 for each in cluster.spec.worker_group_specs):
            yield from visit.ensure(self._services, f"{name}-headless", partial(services.workers_service, cluster))
        if cluster.says(names.SERVE_SERVICE):
            serving = partial(services.serve_service, cluster, services.labels_of(cluster), ABSENT)
            yield from visit.ensure(self._services, f"{name}-serve-svc", serving)
        ingress = names.shortened(f"{name}-head-ingress")
        if cluster.spec.head_group_spec.enable_ingress:
            yield from visit.ensure(self._ingresses, ingress, partial(services.ingress, cluster))
        elif unwanted := self._ingresses.own(cluster, ingress):
            yield from visit.remove(self._ingresses, [unwanted])

    def _staff(self, visit: Visit[RayCluster], crew: Crew) -> Iterator[Effect]:
        cluster, plans = visit.owner, self._plans.setdefault(visit.owner.key, {})
        yield from visit.remove(self._pods, crew.review(plans))
        if plans and (pause := self._yard.unpaid(visit)):
            yield pause
            return
        groups = {each.group_name: each for each in cluster.spec.worker_group_specs}

        @cache
        def common(group: str) -> Json:
            of = groups.get(group, cluster.spec.head_group_spec)
            pod = pod_of(cluster, of, self._yard.settings.ray.cluster_domain)
            autoscaler.speak(pod, self._yard.cache.versions.spoken(RAY_CLUSTERS))
            return pod

        def render(place: Place) -> Json:
            labels = {} if place == HEAD else _labels(cluster, place, groups[place.group].hosts)
            return combined(common(place.group), {"metadata": {"labels": labels}})

        for place, name in plans.items():
            yield from visit.ensure(self._pods, name, partial(render, place), Priority.JOB)


def _labels(cluster: RayCluster, place: Place, hosts: int) -> dict[str, str]:
    labels = {names.REPLICA_INDEX: str(place.replica)}
    if hosts > 1:
        mark = hashlib.sha256(f"{cluster.metadata.uid}/{place.group}/{place.replica}".encode()).hexdigest()[:5]
        replica = f"{place.group[:57]}-{mark}"
        # The first version of Ray's autoscaler goes by replicaIndex.
        labels |= {names.REPLICA_NAME: replica, "replicaIndex": replica, names.HOST_INDEX: str(place.host)}
    return labels
