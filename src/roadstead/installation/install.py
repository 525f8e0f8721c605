"""`roadstead install`: refuse what would go wrong, and then apply the manifests. It can be repeated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from roadstead.api.core import SERVICES
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.api.pods import ReportedPod
from roadstead.api.ray.service import RAY_SERVICES
from roadstead.errors import RoadsteadError
from roadstead.installation import takeover
from roadstead.installation.adoption import adopt_ray_services
from roadstead.installation.changes import installed_plan, new_modes, strays
from roadstead.installation.manifests import Choices, manifests
from roadstead.installation.names import NAME
from roadstead.installation.objects import apply, resource_of
from roadstead.installation.plan import DEFAULTS, Plan, Source, make_plan
from roadstead.installation.survey import DEPLOYED, Deployed, Survey, configuration_of, pods_of, survey
from roadstead.installation.waiting import Patience, Say, has_nodes, hindrance, hopeless
from roadstead.kube.client import Client
from roadstead.kube.crds import DEFINITIONS, await_served
from roadstead.kube.hook_registry import CONFIGURATION_NAME, VALIDATING
from roadstead.kube.probe import probe
from roadstead.migration.requests import discard
from roadstead.operator.endpoints import visibility_service

_REPLICA_SETS = Resource("apps", "v1", "ReplicaSet", "replicasets", Object)
_REVISION = "deployment.kubernetes.io/revision"


@dataclass(frozen=True)
class Order:
    """What is left empty stays as it is installed, or as Kueue has it."""

    source: Source | None = None
    namespace: str = ""
    image: str = ""
    kinds: Sequence[str] = ()
    take_over: bool = False
    wait: bool = True


async def install(client: Client, order: Order, say: Say, warn: Say) -> None:
    found = await survey(client)
    plan = await _plan(client, order, found)
    for warning in plan.warnings:
        warn(warning)
    await _refuse_rivals(client, plan, found, take_over=order.take_over)
    await _refuse_foreign_versions(client, plan)

    objects, runs_pods = manifests(plan, _as_sized(plan, found.ours)), await has_nodes(client)
    for each in (each for each in objects if each["kind"] != DEFINITIONS.kind):
        await apply(client, each, dry_run=True)
    before = await installed_plan(client, found.ours) if found.ours else plan
    for change in new_modes(before, plan):
        say(change)
    async for warning in strays(client, before, plan):
        warn(warning)
    if order.take_over:
        await takeover.replace_kueue(client, plan, found, say, try_image=runs_pods)
        if await client.get(DEFINITIONS, RAY_SERVICES.qualified_name):
            await adopt_ray_services(client)
    await _apply(client, objects)
    if not plan.settings.visibility_server:
        await discard(client, SERVICES, visibility_service(NAME), plan.namespace)
    await await_served(client, (each for each in objects if each["kind"] == DEFINITIONS.kind))
    say(f"Applied {len(objects)} objects, {len(plan.crds)} CRDs among them, for {plan.image} in {plan.namespace}.")
    if not runs_pods:
        say("The cluster has no node yet. The operator starts once it has one; `roadstead doctor` tells when.")
    elif order.wait:
        say("Waiting for the operator...")
        await _rolled_out(client, plan)
        say("Roadstead is ready.")


async def _plan(client: Client, order: Order, found: Survey) -> Plan:
    ours = found.ours
    if ours and order.namespace not in ("", ours.metadata.namespace):
        raise RoadsteadError(
            f"Roadstead is installed in {ours.metadata.namespace}, and a cluster can have only one;"
            " leave out --namespace, or run `roadstead uninstall` first."
        )
    running = sorted(found.kueues, key=lambda each: not each.spec.replicas)
    before = ours or (next(iter(running), None) if order.take_over else None)
    source = order.source or (before and await configuration_of(client, before))
    if before and not source:
        raise RoadsteadError(f"No ConfigMap of {before.key} holds a configuration to go on with; give --config.")
    namespace = order.namespace or (before.metadata.namespace if before else "")
    return make_plan(source or DEFAULTS, namespace, order.image or (ours.images[0] if ours else ""), order.kinds)


def _as_sized(plan: Plan, present: Deployed | None) -> Choices:
    choices = Choices(plan)
    if present:
        choices.replicas = present.spec.replicas or choices.replicas
        choices.resources = present.spec.template.spec.containers[0].resources or choices.resources
    return choices


async def _refuse_rivals(client: Client, plan: Plan, found: Survey, *, take_over: bool) -> None:
    if found.ours and (release := found.ours.metadata.annotations.get("meta.helm.sh/release-name")):
        raise RoadsteadError(f"Roadstead is installed as the Helm release {release}; change it with `helm upgrade`.")
    if not take_over:
        for kueue in (each for each in found.kueues if each.spec.replicas):
            raise RoadsteadError(f"Kueue runs here, as the Deployment {kueue.key}; to replace it, add --take-over.")
        for _, hooks in found.kueue_webhooks:
            raise RoadsteadError(f"Kueue has webhooks here, in {hooks.key}; to replace it, add --take-over.")
    for family, rival in found.running(plan.managed):
        raise RoadsteadError(
            f"The Deployment {rival.key} runs the kind {family.name}, as Roadstead would; leave that to it with"
            f" --kind {family.name}=queue-only, or stop it and delete its webhook configurations."
        )
    hooks_now = found.registered
    if not found.ours and hooks_now and hooks_now.token and not await probe(client, hooks_now.token):
        raise RoadsteadError(
            "A Roadstead that was not installed, but started by hand or by `roadstead up`, serves this cluster;"
            " stop it, or start the cluster with `roadstead up --no-operator`."
        )


async def _refuse_foreign_versions(client: Client, plan: Plan) -> None:
    """The API server would refuse the CRD, but only once all before it had been applied."""
    for kind in plan.crds:
        present = await client.get(DEFINITIONS, kind.resource.qualified_name)
        ours = {each.resource.version for each in kind.versions}
        if present and (foreign := ", ".join(each for each in present.status.stored_versions if each not in ours)):
            raise RoadsteadError(
                f"The cluster may have {present.key} stored as {foreign}, which Roadstead does not serve;"
                " run `roadstead migrate` first, or leave the kind to its own operator with --kind NAME=queue-only."
            )


async def _apply(client: Client, objects: Iterable[Json]) -> None:
    for each in objects:
        if resource_of(each).kind == DEFINITIONS.kind and "conversion" in each["spec"]:
            await _forget_address(client, each)
        await apply(client, each)


async def _forget_address(client: Client, manifest: Json) -> None:
    """An operator that ran with --local has left its URL, beside which no Service may be named."""
    present = await client.get(DEFINITIONS, manifest["metadata"]["name"])
    if present and "url" in present.spec.conversion.get("webhook", {}).get("clientConfig", {}):
        called = manifest["spec"]["conversion"]["webhook"]["clientConfig"] | {"url": None}
        await client.patch(DEFINITIONS, present, {"spec": {"conversion": {"webhook": {"clientConfig": called}}}})


async def _rolled_out(client: Client, plan: Plan) -> None:
    """Until all replicas run this very installation, and a call to them has been seen to succeed."""
    patience = Patience()
    while True:
        if not (deployed := await client.get(DEPLOYED, NAME, plan.namespace)):
            raise RoadsteadError("The operator's Deployment was deleted meanwhile; run `roadstead install` again.")
        pods = [each for each in await pods_of(client, deployed) if not each.deleting]
        if cause := hopeless(await _of_latest(client, deployed, pods)):
            raise RoadsteadError(f"The operator {cause}.")
        look = f"`kubectl -n {plan.namespace} describe replicaset` says why"
        problem = hindrance(pods) or f"has too few pods; {look}"
        if deployed.rolled_out and (hooks := await client.get(VALIDATING, CONFIGURATION_NAME)) and hooks.confirmed:
            if not (failure := await probe(client, hooks.token)):
                return
            problem = f"cannot be called ({failure}); let the API server reach its pods' webhook port"
        await patience.pause(f"the operator {problem}")


async def _of_latest(client: Client, deployed: Deployed, pods: Sequence[ReportedPod]) -> list[ReportedPod]:
    """The pods of an installation that is being mended may well be failing."""
    if deployed.status.observed_generation < deployed.metadata.generation:
        return []
    wanted = deployed.metadata.annotations.get(_REVISION)
    sets = await client.objects(_REPLICA_SETS, deployed.metadata.namespace)
    latest = {each.metadata.uid for each in sets if each.metadata.annotations.get(_REVISION) == wanted}
    return [each for each in pods if (owner := each.metadata.controller) and owner.uid in latest]
