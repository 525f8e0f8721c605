"""`roadstead join`: give the manager an account on a worker, and register the worker. It can be repeated."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from roadstead.api.batch import JOBS
from roadstead.api.checks import is_dns_label, shown
from roadstead.api.core import NAMESPACES
from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.multikueue import MAX_CLUSTERS, SECRET_KEY, WORKER_CLUSTERS, WORKER_CONFIGS
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.meta import Object, Resource, find_condition
from roadstead.api.model import Json, encode
from roadstead.api.pods import PODS
from roadstead.api.rbac import READ, Right, may, rules
from roadstead.errors import RoadsteadError
from roadstead.installation.manifests import RBAC, home
from roadstead.installation.objects import apply
from roadstead.installation.plan import make_plan
from roadstead.installation.survey import survey
from roadstead.installation.waiting import Patience, Say
from roadstead.kube.authority import SECRETS
from roadstead.kube.client import Client
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.credentials import Credentials
from roadstead.kube.kubeconfig import self_contained
from roadstead.migration.requests import amend, discard, until
from roadstead.operator.endpoints import DEFAULT_NAMESPACE

ACCOUNT = "roadstead-multikueue"
PATIENCE_SECONDS = 45

_LABELS = {"app.kubernetes.io/name": ACCOUNT}
_BINDINGS = Resource(RBAC, "v1", "RoleBinding", "rolebindings", Object).where(
    labels=f"app.kubernetes.io/name={ACCOUNT}"
)
_CLUSTER_BINDINGS = Resource(RBAC, "v1", "ClusterRoleBinding", "clusterrolebindings", Object, namespaced=False)


@dataclass(frozen=True)
class Joining:
    name: str
    check: str
    """The name of the AdmissionCheck, and of its MultiKueueConfig."""
    namespace: str = ""
    """The manager's operator's."""
    server: str = ""
    """The worker's address as the manager knows it, if that is not the one in its kubeconfig."""
    only: Sequence[str] = ()
    """The namespaces in which the manager may write. Empty is all."""


def _rights(*verbs: str) -> set[Right]:
    jobs = (each for family in make_plan().families if family.dispatchable for each in family.jobs)
    return set().union(*(may(each, *verbs) for each in (WORKLOADS, JOBS, PODS, *jobs)))


async def join(manager: Client, worker: Client, joining: Joining, say: Say) -> None:
    await _refuse_the_impossible(manager, worker, joining)
    namespace = joining.namespace or ((ours := (await survey(manager)).ours) and ours.metadata.namespace)
    namespace = namespace or DEFAULT_NAMESPACE
    kubeconfig = await _open_account(worker, joining)
    where = f"in {', '.join(joining.only)}" if joining.only else "in every namespace"
    say(f"The worker's service account {DEFAULT_NAMESPACE}/{ACCOUNT} may run jobs {where}.")

    secret = f"multikueue-{joining.name}"
    data = {SECRET_KEY: base64.b64encode(kubeconfig).decode()}
    await apply(manager, home(namespace))
    await apply(manager, _manifest("v1", "Secret", secret, namespace, data=data))
    source = {"clusterSource": {"kubeConfig": {"location": secret, "locationType": "Secret"}}}
    await apply(manager, _manifest(WORKER_CLUSTERS.api_version, WORKER_CLUSTERS.kind, joining.name, spec=source))
    config = await _config_name(manager, joining.check)
    await until(lambda: _enlist(manager, config, joining.name), f"{config} keeps changing", "join")
    await _await_connection(manager, joining.name)
    say(f"The worker {joining.name} is connected, and listed in the MultiKueueConfig {config}.")
    strategy = f"admissionChecksStrategy: {{admissionChecks: [{{name: {joining.check}}}]}}"
    say(f"To send a ClusterQueue's jobs there, give it `{strategy}`.")


async def _refuse_the_impossible(manager: Client, worker: Client, joining: Joining) -> None:
    for name in (joining.name, joining.check, *joining.only, *filter(None, [joining.namespace])):
        if not is_dns_label(name):
            raise RoadsteadError(f"{shown(name)} cannot be a name; use up to 63 lower-case letters, digits and '-'.")
    if not await manager.get(DEFINITIONS, WORKER_CLUSTERS.qualified_name):
        raise RoadsteadError("The manager has no CRD for MultiKueueClusters; run `roadstead install` there first.")
    if not await worker.get(DEFINITIONS, WORKLOADS.qualified_name):
        raise RoadsteadError("The worker has no CRD for Workloads; install Roadstead or Kueue there first.")
    identities = [await each.get(NAMESPACES, "kube-system") for each in (manager, worker)]
    if len({each and each.metadata.uid for each in identities}) == 1:
        raise RoadsteadError("The worker is the manager itself; give --worker-kubeconfig or --worker-context.")
    for name in joining.only:
        if not await worker.get(NAMESPACES, name):
            raise RoadsteadError(f"The worker has no namespace {name}; create it there first.")
    check = await manager.get(ADMISSION_CHECKS, joining.check)
    if check and check.controller_name != MULTIKUEUE:
        raise RoadsteadError(f"The AdmissionCheck {check.key} is not MultiKueue's; name another with --check.")
    for found in (check, await manager.get(WORKER_CLUSTERS, joining.name)):
        if found and found.deleting:
            raise RoadsteadError(f"The {type(found).__name__} {found.key} is being deleted; wait until it is gone.")
    self_contained(_kubeconfig(worker.credentials, joining.server, b"", "none"))


async def _open_account(worker: Client, joining: Joining) -> bytes:
    """Returns its kubeconfig."""
    subjects = [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": DEFAULT_NAMESPACE}]
    reader, writer = f"{ACCOUNT}-read", f"{ACCOUNT}-write"

    def binding(role: str, namespace: str = "") -> Json:
        kind, reference = "RoleBinding" if namespace else "ClusterRoleBinding", {"kind": "ClusterRole", "name": role}
        return _manifest(f"{RBAC}/v1", kind, role, namespace, roleRef=reference | {"apiGroup": RBAC}, subjects=subjects)

    token = _manifest("v1", "Secret", ACCOUNT, DEFAULT_NAMESPACE, type="kubernetes.io/service-account-token")
    token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": ACCOUNT}
    for each in (
        home(DEFAULT_NAMESPACE),
        _manifest("v1", "ServiceAccount", ACCOUNT, DEFAULT_NAMESPACE),
        _manifest(f"{RBAC}/v1", "ClusterRole", reader, rules=rules(_rights(*READ))),
        _manifest(f"{RBAC}/v1", "ClusterRole", writer, rules=rules(_rights("create", "patch", "delete"))),
        binding(reader),
        *(binding(writer, namespace) for namespace in joining.only or [""]),
        token,
    ):
        await apply(worker, each)
    if joining.only:
        await discard(worker, _CLUSTER_BINDINGS, writer)
    for earlier in (each for each in await worker.objects(_BINDINGS) if each.metadata.namespace not in joining.only):
        await discard(worker, _BINDINGS, earlier.metadata.name, earlier.metadata.namespace)

    patience = Patience(PATIENCE_SECONDS)
    while not ((secret := await worker.get(SECRETS, ACCOUNT, DEFAULT_NAMESPACE)) and secret.data.get("token")):
        await patience.pause("the worker has issued no token; check that its kube-controller-manager runs")
    return _kubeconfig(
        worker.credentials, joining.server, worker.credentials.authority(), secret.data["token"].decode()
    )


def _kubeconfig(known: Credentials, server: str, authority: bytes, token: str) -> bytes:
    """It trusts what the user's own kubeconfig trusts."""
    cluster = {"server": server or known.server, "insecure-skip-tls-verify": known.cluster.insecure_skip_tls_verify}
    cluster |= {"certificate-authority-data": base64.b64encode(authority).decode()}
    cluster |= (
        {} if server else {"tls-server-name": known.cluster.tls_server_name, "proxy-url": known.cluster.proxy_url}
    )
    entries = {
        "clusters": [{"name": "worker", "cluster": {key: value for key, value in cluster.items() if value}}],
        "users": [{"name": ACCOUNT, "user": {"token": token}}],
        "contexts": [{"name": "worker", "context": {"cluster": "worker", "user": ACCOUNT}}],
    }
    return encode({"apiVersion": "v1", "kind": "Config", "current-context": "worker", **entries})


async def _config_name(manager: Client, name: str) -> str:
    """That which the check names. The check is made if it is missing."""
    if (check := await manager.get(ADMISSION_CHECKS, name)) and check.spec and check.spec.parameters:
        return check.spec.parameters.name
    parameters = {"apiGroup": WORKER_CONFIGS.group, "kind": WORKER_CONFIGS.kind, "name": name}
    spec = {"controllerName": MULTIKUEUE, "parameters": parameters}
    await apply(manager, _manifest(ADMISSION_CHECKS.api_version, ADMISSION_CHECKS.kind, name, spec=spec))
    return name


async def _enlist(manager: Client, config: str, worker: str) -> bool:
    if (found := await manager.get(WORKER_CONFIGS, config)) is None:
        await manager.create(WORKER_CONFIGS, {"metadata": {"name": config}, "spec": {"clusters": [worker]}})
    elif worker not in found.clusters:
        if len(found.clusters) >= MAX_CLUSTERS:
            raise RoadsteadError(f"{config} has its {MAX_CLUSTERS} workers already; start another with --check NAME.")
        await amend(manager, WORKER_CONFIGS, found, {"spec": {"clusters": [*found.clusters, worker]}})
    return True


async def _await_connection(manager: Client, name: str) -> None:
    patience = Patience(PATIENCE_SECONDS)
    while not ((cluster := await manager.get(WORKER_CLUSTERS, name)) and cluster.active):
        said = cluster and find_condition(cluster.status.conditions, "Active")
        why = f"{said.message}; if the manager knows it by another address, give --server" if said else ""
        await patience.pause(f"{name} is registered, but not connected: {why or 'check that the operator runs'}")


def _manifest(api_version: str, kind: str, name: str, namespace: str = "", **fields: object) -> Json:
    """Not with the installation's label: `uninstall` leaves them."""
    metadata = {"name": name, "labels": _LABELS} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
