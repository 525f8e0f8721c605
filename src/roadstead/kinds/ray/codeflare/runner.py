"""Keeps what CodeFlare's features need beside each cluster, and takes away what is no longer wanted."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from roadstead.api.checks import first_fault
from roadstead.api.equivalence import meaning
from roadstead.api.meta import Object, Resource, object_key
from roadstead.api.model import Json, combined
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.api.ray.names import HEAD, WORKER
from roadstead.api.ray.validation import check_cluster
from roadstead.kinds.ray.cluster.autoscaler import RBAC
from roadstead.kinds.ray.codeflare import names, oauth, tls, traffic
from roadstead.kinds.ray.codeflare.features import Features, Switchboard
from roadstead.kinds.served import Yard
from roadstead.kube.effects import Effect, Priority, create, patch, set_finalizer
from roadstead.kube.owner import Children, OwnerController, Visit

Wanted = Iterator[tuple[Children[Any], str, Callable[[], Json]]]


class _Specified(Object):
    spec: Json = {}


def _labelled(group: str, kind: str, plural: str, model: type[Object] = Object) -> Resource[Object]:
    return Resource(group, "v1", kind, plural, model, label_selector=names.CLUSTER_LABEL)


_BINDINGS = Resource(RBAC, "v1", "ClusterRoleBinding", "clusterrolebindings", Object, False, names.NAMESPACE_LABEL)


class CodeFlareRunner:
    def __init__(self, yard: Yard, switchboard: Switchboard) -> None:
        self._switchboard = switchboard
        self.controller = controller = OwnerController(yard.cache, yard.writer, RAY_CLUSTERS, self._steps)

        def owns(
            group: str, kind: str, plural: str, model: type[Object] = Object, *, openshift: bool = False
        ) -> Children[Any]:
            children = controller.owns(
                _labelled(group, kind, plural, model), f"FailedToCreate{kind}", optional=openshift
            )
            if openshift:
                yard.cache.run_while(children.stored, lambda: switchboard.openshift, switchboard.route_api)
            return children

        self._secrets = owns("", "Secret", "secrets")
        self._policies = owns("networking.k8s.io", "NetworkPolicy", "networkpolicies", _Specified)
        self._ingresses = owns("networking.k8s.io", "Ingress", "ingresses")
        self._routes = owns("route.openshift.io", "Route", "routes", openshift=True)
        self._services = owns("", "Service", "services", openshift=True)
        self._accounts = owns("", "ServiceAccount", "serviceaccounts", openshift=True)

        finalized = controller.stored.index(lambda each: [names.FINALIZER in each.metadata.finalizers])
        self._bindings = controller.owns(
            _BINDINGS, "FailedToCreateClusterRoleBinding", optional=True, wanted=lambda: True in finalized
        )
        self._bindings_of = self._bindings.stored.index(lambda each: [_cluster_key(each)])
        self._bindings.stored.on_change(lambda _, old, new: controller.add(_cluster_key(new or old)))
        self._alike = controller.stored.index(lambda each: [f"{each.metadata.name}-{each.metadata.namespace}"])
        switchboard.on_change(controller.add_all)

    def _steps(self, visit: Visit[RayCluster]) -> Iterator[Effect]:
        cluster = visit.owner
        if cluster.deleting:
            yield from self._unbind(visit)
            return
        if not cluster.ours or first_fault(check_cluster(cluster)):
            return
        labels, kept = {"metadata": {"labels": {names.CLUSTER_LABEL: cluster.metadata.name}}}, set()
        for children, name, render in self._wanted(cluster, self._switchboard.features(cluster)):
            kept.add((children, name))
            if children.stored.live:
                yield from visit.ensure(children, name, lambda: combined(render(), labels), Priority.EVICTION)  # noqa: B023
            present = children.own(cluster, name)
            if isinstance(present, _Specified) and meaning(present.spec) != meaning(wanted := render()["spec"]):
                yield patch(children.resource, present, {"spec": wanted}, Priority.STATUS)
        for children in (self._policies, self._ingresses, self._routes):
            yield from visit.remove(
                children, (e for e in children.of(cluster) if (children, e.metadata.name) not in kept)
            )
        if self._switchboard.openshift and oauth.is_guarded(cluster):
            yield from self._bind(cluster)

    def _wanted(self, cluster: RayCluster, features: Features) -> Wanted:
        openshift, name = self._switchboard.openshift, cluster.metadata.name
        guarded, authority = openshift and oauth.is_guarded(cluster), tls.authority_of(cluster)
        if authority in (names.of(cluster, "ca-secret"), f"ca-secret-{name}"):
            yield self._secrets, authority, tls.new_authority
        if guarded:
            yield self._secrets, names.of(cluster, "oauth-config"), oauth.cookie
            yield self._services, oauth.service_name(cluster), partial(oauth.service, cluster)
            yield self._accounts, names.of(cluster, oauth.PROXY), partial(oauth.account, f"{traffic.DASHBOARD}-{name}")

        # Nothing is opened that lacks the guard which it is meant to have.
        doors = [traffic.DASHBOARD] if guarded or (features.ingress and not features.oauth) else []
        doors += [traffic.CLIENT] if authority and (guarded or features.ingress) else []
        children, render = (self._routes, traffic.route) if openshift else (self._ingresses, traffic.ingress)
        for door in doors:
            yield children, f"{door}-{name}", partial(render, cluster, door, self._host(cluster, door, features.domain))
        for type, what in ((HEAD, "head"), (WORKER, "workers")) if features.network_policies else ():
            policy = partial(traffic.policy, cluster, type, self._switchboard.namespace, doors)
            yield self._policies, names.of(cluster, what), policy

    def _host(self, cluster: RayCluster, door: str, domain: str) -> str:
        usual, distinct = names.hosts(cluster, door, domain) if domain else ("", "")
        return distinct if len(self._alike[f"{cluster.metadata.name}-{cluster.metadata.namespace}"]) > 1 else usual

    def _bind(self, cluster: RayCluster) -> Iterator[Effect]:
        """No namespaced object can own it, so a finalizer sees to its deletion."""
        yield from set_finalizer(RAY_CLUSTERS, cluster, names.FINALIZER, True)
        if (
            names.FINALIZER in cluster.metadata.finalizers
            and self._bindings.stored.live
            and cluster.key not in self._bindings_of
        ):
            yield create(_BINDINGS, oauth.binding(cluster), Priority.JOB)

    def _unbind(self, visit: Visit[RayCluster]) -> Iterator[Effect]:
        cluster, stored = visit.owner, self._bindings.stored
        yield from visit.remove(self._bindings, bindings := self._bindings_of[cluster.key])
        if (stored.live or stored.failure) and not (bindings or visit.starting):
            yield from set_finalizer(RAY_CLUSTERS, cluster, names.FINALIZER, False)


def _cluster_key(binding: Object | None) -> str:
    labels = binding.metadata.labels if binding else {}
    return object_key(labels.get(names.NAMESPACE_LABEL, ""), labels.get(names.CLUSTER_LABEL, ""))
