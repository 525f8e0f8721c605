"""Ray, as the operator and its installation see it."""

from roadstead.api.batch import JOBS
from roadstead.api.pods import PODS
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RAY_CLUSTERS
from roadstead.api.ray.job import RAY_CRON_JOBS, RAY_JOBS
from roadstead.api.ray.service import RAY_SERVICES
from roadstead.api.rbac import READ, Right, may
from roadstead.kinds.family import Family, Management, to_keep, to_make, to_run
from roadstead.kinds.ray.cluster.adapter import QueuedRayCluster
from roadstead.kinds.ray.cluster.autoscaler import RBAC
from roadstead.kinds.ray.cluster.runner import ACCOUNTS, INGRESSES, SECRETS
from roadstead.kinds.ray.codeflare.features import CONFIG_MAP, ROUTE_API
from roadstead.kinds.ray.codeflare.names import FINALIZER as OAUTH_FINALIZER
from roadstead.kinds.ray.job.adapter import QueuedRayJob
from roadstead.kinds.ray.parts import RAY_ENDPOINTS, made_for_ray
from roadstead.kinds.ray.served import ServedRay
from roadstead.kinds.ray.service.adapter import DispatchedRayService
from roadstead.kube.owner import Children

_ROUTES = made_for_ray("route.openshift.io", "Route", "routes")

_FOR_KUBERAY = set().union(
    to_run(RAY_CLUSTERS, RAY_JOBS, RAY_SERVICES, RAY_CRON_JOBS),
    to_keep(RAY_CLUSTERS, RAY_JOBS, PODS, JOBS, RAY_ENDPOINTS, INGRESSES),
    to_make(SECRETS, ACCOUNTS, made_for_ray(RBAC, "Role", "roles"), made_for_ray(RBAC, "RoleBinding", "rolebindings")),
    may(made_for_ray("discovery.k8s.io", "EndpointSlice", "endpointslices"), *READ),
    may(PODS, "get", "create", subresource="portforward"),  # To a head that cannot be reached directly.
    may(PODS, "patch", subresource="resize"),  # The autoscaler's Role grants it, which only a holder may.
)
_FOR_CODEFLARE = set().union(
    to_keep(
        made_for_ray("networking.k8s.io", "NetworkPolicy", "networkpolicies"),
        made_for_ray(RBAC, "ClusterRoleBinding", "clusterrolebindings"),
        _ROUTES,
    ),
    may(_ROUTES, "create", subresource="custom-host"),
    {Right(RBAC, "clusterroles", "bind", "system:auth-delegator")},
    may(ROUTE_API, *READ, name=f"{_ROUTES.version}.{_ROUTES.group}"),
    may(made_for_ray("", "ConfigMap", "configmaps"), *READ, name=CONFIG_MAP),
)

RAY = Family(
    "ray",
    (RAY_CLUSTERS, RAY_JOBS, RAY_SERVICES),
    lambda yard: [
        QueuedRayCluster(managed=False),
        QueuedRayJob(Children(yard.cache.informer(RAY_CLUSTERS))),
        DispatchedRayService(),
    ],
    operators=("kuberay/operator", "project-codeflare/codeflare-operator"),
    management=Management(
        ServedRay,
        _FOR_KUBERAY | _FOR_CODEFLARE,
        (names.REDIS_FINALIZER, names.JOB_FINALIZER, names.SERVICE_FINALIZER, OAUTH_FINALIZER),
    ),
)
