"""The objects of an installation, in the order in which they are applied. None of them is seen by a webhook of ours.

All that depends on the user's choices comes from a `Choices`. So the Helm chart is these same objects, with choices
that put Helm's expressions in place of values.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

from roadstead.api.apps import DEPLOYMENTS, STATEFUL_SETS
from roadstead.api.appwrapper.model import APP_WRAPPERS
from roadstead.api.batch import JOBS
from roadstead.api.crd import CustomKind
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.meta import LabelSelector, Object, Resource
from roadstead.api.model import Json, to_json
from roadstead.api.pods import PODS
from roadstead.api.rbac import READ, WRITE, Right, rules
from roadstead.installation import roles
from roadstead.installation.names import CONFIG_FILE, CONFIG_MAP, LABELS, NAME, POD_LABELS
from roadstead.installation.plan import Plan, ports
from roadstead.kube.hook_registry import CONFIGURATION_NAME, GATE_SUFFIX, MUTATING, VALIDATING
from roadstead.kube.webhooks import CONVERSION_PATH
from roadstead.migration.manifests import as_yaml
from roadstead.operator.endpoints import LEADER_LABEL, visibility_service
from roadstead.operator.families import Family, Mode
from roadstead.operator.rights import for_visibility
from roadstead.queueing.jobs.policy import defaulted_scope, queued_scope

RBAC = "rbac.authorization.k8s.io"
_CONFIG_FOLDER = f"/etc/{NAME}"
_BUILT_IN = {"batch/job": JOBS, "deployment": DEPLOYMENTS, "statefulset": STATEFUL_SETS, "pod": PODS}


class Choices:
    replicas: Any = 2
    placement: Json = {}
    """Further fields of the pod's spec."""
    extra_rules: list[Any] = []
    resources: Any = {"requests": {"cpu": "250m", "memory": "256Mi"}}

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.namespace = plan.namespace
        self.image = plan.image
        self.ports = ports(plan.settings)
        self.config = as_yaml([plan.document])
        self.config_digest = hashlib.sha256(self.config.encode()).hexdigest()

    def each(self, items: Callable[[Family, Mode], Iterable[Any]]) -> list[Any]:
        """What the families that are not off add to a list."""
        return [item for family, mode in self.plan.families.items() if mode != "off" for item in items(family, mode)]

    def rules(self, base: set[Right], more: Callable[[Family, Mode], set[Right]]) -> list[Any]:
        return rules(base.union(self.each(more)))

    def with_visibility(self, items: list[Any]) -> list[Any]:
        return items if self.plan.settings.visibility_server else []


def manifests(plan: Plan, choices: Choices | None = None) -> list[Json]:
    choices = choices or Choices(plan)
    crds = (definition(kind, plan.namespace) for kind in plan.crds)
    return [home(plan.namespace), *gates(choices), *crds, *access(choices), *operator(choices)]


def home(namespace: str) -> Json:
    """It has not our label, since others may use it too."""
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}


def definition(kind: CustomKind, namespace: str) -> Json:
    """The operator adds its authority to the conversion webhook. Until then only the stored version can be used."""
    return kind.manifest(_called_at(namespace, CONVERSION_PATH) if kind in KUEUE_KINDS else None)


def _called_at(namespace: str, path: str) -> Json:
    return {"service": {"name": NAME, "namespace": namespace, "path": path, "port": 443}}


def manifest(api_version: str, kind: str, name: str, namespace: str = "", **fields: Any) -> Json:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {}) | {"labels": dict(LABELS)}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def cluster_role(name: str, granted: list[Any]) -> Json:
    return manifest(f"{RBAC}/v1", "ClusterRole", name, rules=granted)


def gates(choices: Choices) -> list[Json]:
    """The webhook configurations, which refuse what would slip past until an operator has put its hooks in them."""
    settings = choices.plan.settings

    def rule(kind: Resource[Object], *operations: str) -> Json:
        where = {"apiGroups": [kind.group], "apiVersions": ["*"], "resources": [kind.plural]}
        return where | {"operations": list(operations), "scope": "*"}

    def gate(name: str, guarded: list[Any], objects: LabelSelector, namespaces: LabelSelector) -> Json:
        return {
            "name": f"{name}{GATE_SUFFIX}",
            "clientConfig": _called_at(choices.namespace, "/gate"),
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Fail",
            "objectSelector": to_json(objects),
            "namespaceSelector": to_json(namespaces),
        } | ({"rules": guarded} if guarded else {})

    def jobs_of(family: Family, _: Mode) -> list[Json]:
        return [rule(each, "CREATE") for each in family.jobs]

    def wrappers(family: Family, mode: Mode) -> list[Json]:
        """Their components are made with the operator's rights, so none may come in with its author's unchecked."""
        return [rule(APP_WRAPPERS, "CREATE")] if mode == "manage" and APP_WRAPPERS in family.jobs else []

    queued = settings.integrations.frameworks or _BUILT_IN
    jobs = [*(rule(kind, "CREATE") for name, kind in _BUILT_IN.items() if name in queued), *choices.each(jobs_of)]
    everything, defaulted = LabelSelector(), defaulted_scope(settings)
    # Each is there even if it has nothing to guard: one that has been opened could not be applied away.
    entries = [
        gate("queued", jobs, *queued_scope(settings)),
        gate("default-queue", jobs if defaulted else [], *defaulted or (everything, everything)),
        gate("wrappers", choices.each(wrappers), everything, everything),
    ]
    return [
        manifest(MUTATING.api_version, MUTATING.kind, CONFIGURATION_NAME),
        manifest(VALIDATING.api_version, VALIDATING.kind, CONFIGURATION_NAME, webhooks=entries),
    ]


def access(choices: Choices) -> list[Json]:
    namespace, api = choices.namespace, f"{RBAC}/v1"

    def binding(role: str, name: str, subject: Json, namespace: str = "") -> Json:
        reference = {"apiGroup": RBAC, "kind": role, "name": name}
        return manifest(api, f"{role}Binding", name, namespace, roleRef=reference, subjects=[subject])

    account = {"kind": "ServiceAccount", "name": NAME, "namespace": namespace}
    everyone = {"apiGroup": RBAC, "kind": "Group", "name": "system:authenticated"}
    own = choices.rules(roles.of_any_operator(), lambda family, mode: family.rights(mode))
    own += choices.with_visibility(rules(for_visibility() - roles.of_any_operator())) + choices.extra_rules
    public = choices.rules(set(), lambda family, mode: roles.public(family) if mode == "manage" else set())
    administer = choices.rules(
        roles.ADMINISTER, lambda each, _: roles.on_jobs_of(each, *READ, *WRITE, cluster_wide=True)
    )
    return [
        manifest("v1", "ServiceAccount", NAME, namespace),
        cluster_role(NAME, own),
        binding("ClusterRole", NAME, account),
        manifest(api, "Role", NAME, namespace, rules=rules(roles.AT_HOME)),
        binding("Role", NAME, account, namespace),
        cluster_role(f"{NAME}-batch-user", for_users(choices, roles.SUBMIT, *READ, *WRITE)),
        cluster_role(f"{NAME}-batch-admin", administer),
        cluster_role(f"{NAME}-metrics-reader", [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]),
        cluster_role(f"{NAME}-public", public),
        binding("ClusterRole", f"{NAME}-public", everyone),
    ]


def for_users(choices: Choices, base: set[Right], *verbs: str) -> list[Any]:
    return choices.rules(base, lambda family, _: roles.on_jobs_of(family, *verbs))


def operator(choices: Choices) -> list[Json]:
    namespace, metered = choices.namespace, "metrics" in choices.ports

    def service(name: str, selector: Json, **ports: int) -> Json:
        named = [{"name": each, "port": port, "targetPort": each} for each, port in ports.items()]
        return manifest("v1", "Service", name, namespace, spec={"selector": selector, "ports": named})

    deployment = {
        "replicas": choices.replicas,
        # So the Deployment is available only once all replicas are. A standby is ready only after a call has arrived.
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
        "minReadySeconds": 1,
        "selector": {"matchLabels": POD_LABELS},
        "template": {
            "metadata": {"labels": POD_LABELS, "annotations": {"roadstead.dev/config": choices.config_digest}},
            "spec": pod_spec(choices),
        },
    }
    budget = {"maxUnavailable": 1, "selector": {"matchLabels": POD_LABELS}, "unhealthyPodEvictionPolicy": "AlwaysAllow"}
    return [
        manifest("v1", "ConfigMap", CONFIG_MAP, namespace, data={CONFIG_FILE: choices.config}),
        service(NAME, POD_LABELS, webhook=443, **({"metrics": 8443} if metered else {})),
        *choices.with_visibility(
            [service(visibility_service(NAME), POD_LABELS | {LEADER_LABEL: "true"}, visibility=443)]
        ),
        manifest("apps/v1", "Deployment", NAME, namespace, spec=deployment),
        manifest("policy/v1", "PodDisruptionBudget", NAME, namespace, spec=budget),
    ]


def pod_spec(choices: Choices) -> Json:
    health = choices.plan.settings.health

    def probe(path: str, period: int, failures: int) -> Json:
        request = {"path": f"/{path.lstrip('/')}", "port": "health"}
        return {"httpGet": request, "periodSeconds": period, "timeoutSeconds": 3, "failureThreshold": failures}

    container = {
        "name": "operator",
        "image": choices.image,
        "command": [NAME, "run", f"--config={_CONFIG_FOLDER}/{CONFIG_FILE}", f"--service={NAME}"],
        "ports": [{"name": name, "containerPort": port} for name, port in choices.ports.items()],
        "readinessProbe": probe(health.readiness_endpoint_name, 1, 3),
        "livenessProbe": probe(health.liveness_endpoint_name, 10, 6),
        "resources": choices.resources,
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [
            {"name": "config", "mountPath": _CONFIG_FOLDER, "readOnly": True},
            {"name": "tmp", "mountPath": "/tmp"},
        ],
    }
    apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": POD_LABELS}}
    return {
        "serviceAccountName": NAME,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "affinity": {
            "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]
            }
        },
        "containers": [container],
        "volumes": [
            {"name": "config", "configMap": {"name": CONFIG_MAP}},
            {"name": "tmp", "emptyDir": {"medium": "Memory", "sizeLimit": "16Mi"}},  # Keys pass through it.
        ],
    } | choices.placement
