"""`roadstead uninstall`: the operator goes, with all that only it could undo. Users' objects and their CRDs stay.

Each step can be repeated, and none needs the operator or the manifests, however it was installed or half removed.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from roadstead.api.core import NAMESPACES
from roadstead.api.kueue import visibility
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.kueue.names import ADMISSION_GATE, GROUP_WORKLOAD_ANNOTATION, IN_USE_FINALIZER, MANAGED
from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.meta import Object, Resource
from roadstead.errors import RoadsteadError
from roadstead.installation.changes import installed_plan
from roadstead.installation.manifests import RBAC
from roadstead.installation.names import NAME, SELECTOR
from roadstead.installation.plan import Plan, make_plan
from roadstead.installation.survey import DEPLOYED, Survey, survey
from roadstead.installation.waiting import Say, gone
from roadstead.kube.api_services import Registration
from roadstead.kube.authority import SECRET_NAME, SECRETS
from roadstead.kube.client import ApiError, Client
from roadstead.kube.crds import DEFINITIONS, Definition
from roadstead.kube.hook_registry import CONFIGURATION_NAME, MUTATING, VALIDATING
from roadstead.kube.probe import probe
from roadstead.migration.requests import amend, discard, for_each, until
from roadstead.migration.stored_versions import move_forward, stale_definitions
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE_LABEL
from roadstead.queueing.pods.pod import QUEUED_PODS

_INSTALLED = [
    Resource(group, "v1", kind, plural or f"{kind.lower()}s", Object, label_selector=SELECTOR)
    for group, kind, plural in (
        ("apps", "Deployment", ""),
        ("policy", "PodDisruptionBudget", ""),
        ("networking.k8s.io", "NetworkPolicy", "networkpolicies"),
        *(("", kind, "") for kind in ("Service", "ConfigMap", "ServiceAccount")),
        *((RBAC, kind, "") for kind in ("RoleBinding", "Role")),
    )
]
_CLUSTER_WIDE = [
    Resource(RBAC, "v1", kind, f"{kind.lower()}s", Object, False, SELECTOR)
    for kind in ("ClusterRoleBinding", "ClusterRole")
]


async def uninstall(client: Client, namespace: str, say: Say) -> None:
    found = await survey(client)
    if found.ours and namespace not in ("", home := found.ours.metadata.namespace):
        raise RoadsteadError(f"Roadstead is installed in {home}, not in {namespace}; leave out --namespace.")
    plan, hooks = await _as_installed(client, found), found.registered
    answers = bool(hooks and hooks.token and not await probe(client, hooks.token))
    if answers and not found.ours:
        raise RoadsteadError(
            "The Roadstead that serves this cluster was not installed, but started by hand or by `roadstead up`;"
            " stop it first."
        )
    if answers:  # Nobody could convert them afterwards.
        for definition in await stale_definitions(client, KUEUE_KINDS):
            say(await move_forward(client, definition))

    for ours in found.installations:
        await client.patch(DEPLOYED, ours, {"spec": {"replicas": 0}})
        await gone(client, ours)
        say(f"Stopped the operator in {ours.metadata.namespace}.")
    for resource in (MUTATING, VALIDATING):
        await discard(client, resource, CONFIGURATION_NAME)
    await Registration(client, visibility.GROUP, visibility.VERSIONS, lambda: True).withdraw()
    stuck = [name for kind in KUEUE_KINDS if (name := await _end_conversion(client, kind.resource.qualified_name))]
    say("Removed its webhooks." if hooks else "It has no webhooks here.")

    released = await _release(client, plan, found, stuck)
    for marked in await client.objects(NAMESPACES.where(labels=DEFAULT_QUEUE_LABEL)):
        await client.patch(NAMESPACES, marked, {"metadata": {"labels": {DEFAULT_QUEUE_LABEL: None}}})
    say(f"Took its finalizers off {released} object{'s' * (released != 1)}.")
    for each in {plan.namespace, *(each.metadata.namespace for each in found.installations)}:
        await _remove_own(client, each)
    say("Roadstead is uninstalled. Queues, jobs, their CRDs and the namespace are kept. What waits goes on waiting.")
    if gated := sum(
        ADMISSION_GATE in [g.name for g in pod.spec.scheduling_gates] for pod in await client.objects(QUEUED_PODS)
    ):
        say(f"Pods at the scheduling gate {ADMISSION_GATE}: {gated}. Delete them, or install a queue again.")
    if stuck:
        raise RoadsteadError(
            f"{', '.join(stuck)} may hold objects in an earlier version, which only a running operator can convert,"
            " and so were left as they are; install Roadstead or Kueue, run `roadstead migrate`, and uninstall again."
        )


async def _as_installed(client: Client, found: Survey) -> Plan:
    """If the Deployment is gone, as after `helm uninstall`, the CRDs still say where it was."""
    if ours := found.ours:
        return await installed_plan(client, ours)
    definitions = [await client.get(DEFINITIONS, kind.resource.qualified_name) for kind in KUEUE_KINDS]
    services = (_converter(each).get("service", {}) for each in definitions if each)
    return make_plan(namespace=next((each["namespace"] for each in services if each.get("name") == NAME), ""))


def _converter(definition: Definition) -> dict[str, dict[str, str]]:
    called: dict[str, dict[str, str]] = definition.spec.conversion.get("webhook", {}).get("clientConfig", {})
    return called


async def _end_conversion(client: Client, name: str) -> str:
    """Serve the stored version alone, which needs no webhook. Returns the name if that cannot be done."""
    definition = await client.get(DEFINITIONS, name)
    called = _converter(definition) if definition else {}
    if not (definition and ("url" in called or called.get("service", {}).get("name") == NAME)):
        return ""
    if definition.stale_versions:
        return name
    earlier = [index for index, each in enumerate(definition.spec.versions) if not each.storage]
    steps = [
        {"op": "replace", "path": "/metadata/resourceVersion", "value": definition.metadata.resource_version},
        {"op": "replace", "path": "/spec/conversion", "value": {"strategy": "None"}},
        *({"op": "replace", "path": f"/spec/versions/{index}/served", "value": False} for index in earlier),
    ]
    await client.patch(DEFINITIONS, definition, steps, type="json-patch+json")
    return ""


async def _release(client: Client, plan: Plan, found: Survey, unreadable: Collection[str]) -> int:
    """The finalizers have upstream's names, so they are left where an upstream operator runs that will see to them."""
    held: list[tuple[Resource[Object], Collection[str]]] = []
    if not any(each.spec.replicas for each in found.kueues):
        if WORKLOADS.qualified_name not in unreadable:
            await _loosen_groups(client)
        held += [(QUEUED_PODS, [MANAGED]), *((kind.resource, [IN_USE_FINALIZER]) for kind in KUEUE_KINDS)]
    for family in (each for each in plan.managed if not found.running([each])):
        held += [(kind.resource, family.finalizers) for kind in family.crds if family.finalizers]
    return sum([await _strip(client, *each) for each in held if each[0].qualified_name not in unreadable])


async def _loosen_groups(client: Client) -> None:
    """Kueue stops the pods of a StatefulSet or a LeaderWorkerSet that is the controller of their Workload."""

    async def attempt(target: Object) -> bool:
        if latest := await client.get(WORKLOADS, target.metadata.name, target.metadata.namespace):
            owners = [each.replace(controller=False) for each in latest.metadata.owner_references]
            await amend(client, WORKLOADS, latest, {"metadata": {"ownerReferences": owners}})
        return True

    workloads = await client.objects(WORKLOADS) if await client.get(DEFINITIONS, WORKLOADS.qualified_name) else []
    groups = (w for w in workloads if GROUP_WORKLOAD_ANNOTATION in w.metadata.annotations and w.metadata.controller)
    await for_each(groups, lambda each: until(partial(attempt, each), f"{each.key} keeps changing", "uninstall"))


async def _strip(client: Client, resource: Resource[Object], finalizers: Collection[str]) -> int:
    resource = replace(resource, model=Object)  # Even a malformed object must be let go.

    async def attempt(target: Object) -> bool:
        if latest := await client.get(resource, target.metadata.name, target.metadata.namespace):
            kept = [each for each in latest.metadata.finalizers if each not in finalizers]
            await amend(client, resource, latest, {"metadata": {"finalizers": kept}})
        return True

    try:
        held = [each for each in await client.objects(resource) if set(finalizers) & set(each.metadata.finalizers)]
    except ApiError as error:
        if error.status != 404:
            raise
        return 0
    await for_each(held, lambda each: until(partial(attempt, each), f"{each.key} keeps changing", "uninstall"))
    return len(held)


async def _remove_own(client: Client, namespace: str) -> None:
    """The Deployment goes last, since a second try learns from it how things were installed."""
    await discard(client, SECRETS, SECRET_NAME, namespace)
    for resource in (*_CLUSTER_WIDE, *reversed(_INSTALLED)):
        for each in await client.objects(resource, namespace if resource.namespaced else ""):
            await discard(client, resource, each.metadata.name, each.metadata.namespace)
