"""`roadstead doctor`: what is wrong with an installation, and what to do about it. It changes nothing."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Literal

from roadstead.api.core import NAMESPACES
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.multikueue import WORKER_CLUSTERS, WORKER_CONFIGS
from roadstead.api.meta import Object, Resource, find_condition
from roadstead.api.model import Json, Model, decode
from roadstead.api.rbac import Right
from roadstead.errors import RoadsteadError
from roadstead.installation import roles
from roadstead.installation.names import NAME
from roadstead.installation.plan import DEFAULTS, Plan, make_plan
from roadstead.installation.survey import Survey, configuration_of, pods_of, survey
from roadstead.installation.waiting import hindrance, hopeless
from roadstead.kube.client import ApiError, Client
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.election import LEASES
from roadstead.kube.hook_registry import CONFIGURATION_NAME, MUTATING
from roadstead.kube.probe import probe
from roadstead.migration.requests import for_each

MOST_NAMED = 5
_REINSTALL = "Run `roadstead install`, or apply the manifests again."
_GRANT = f"{_REINSTALL} For a kind of your own, kustomize and Helm need its rights added to the ClusterRole."


@dataclass(frozen=True)
class Problem:
    problem: str
    remedy: str


@dataclass(frozen=True)
class Check:
    name: str
    result: Literal["ok", "failed", "skipped"]
    note: str = ""
    """Why it was skipped."""
    problems: tuple[Problem, ...] = ()


class _Skipped(Exception):
    pass


class _Endpoint(Model):
    conditions: dict[str, bool] = {}


class _Slice(Object):
    endpoints: tuple[_Endpoint, ...] = ()


class _Service(Object):
    spec: Json = {}


_SLICES = Resource("discovery.k8s.io", "v1", "EndpointSlice", "endpointslices", _Slice)
_SERVICES = Resource("", "v1", "Service", "services", _Service)

Problems = AsyncIterator[Problem]


async def examine(client: Client, namespace: str = "") -> list[Check]:
    found = await survey(client)
    doctor = _Doctor(client, found)
    checks = {
        "configuration": doctor.configuration,
        "operator": doctor.operator,
        "rivals": doctor.rivals,
        "webhooks": doctor.webhooks,
        "permissions": doctor.permissions,
        "definitions": doctor.definitions,
        "queues": lambda: doctor.queues(namespace),
    }
    return [await _carry_out(name, check) for name, check in checks.items()]


async def _carry_out(name: str, check: Callable[[], Problems]) -> Check:
    problems = []
    try:
        async for each in check():
            problems.append(each)
    except _Skipped as why:
        return Check(name, "skipped", str(why))
    except ApiError as error:
        remedy = "Run this as the cluster's administrator." if error.status == 403 else "Mend the rest, and look again."
        problems.append(Problem(f"It could not be checked: {error.message.rstrip('.')}.", remedy))
    return Check(name, "failed" if problems else "ok", problems=tuple(problems))


class _Doctor:
    def __init__(self, client: Client, found: Survey) -> None:
        self._client = client
        self._found = found
        self._plan: Plan = make_plan(namespace=found.ours.metadata.namespace if found.ours else "")

    async def configuration(self) -> Problems:
        """It goes first, since it tells the others which kinds matter."""
        if not (ours := self._found.ours):
            raise _Skipped("no Deployment has one, so the defaults are assumed")
        try:
            if not (source := await configuration_of(self._client, ours)):
                yield Problem("The operator's ConfigMap is gone or empty.", "Run `roadstead install --config FILE`.")
            self._plan = make_plan(source or DEFAULTS, ours.metadata.namespace)
        except ApiError:
            raise
        except RoadsteadError as error:
            yield Problem(str(error), "Correct it, and install again.")

    async def operator(self) -> Problems:
        if not (ours := self._found.ours):
            if not (self._found.registered and self._found.registered.token):
                yield Problem("Roadstead is not installed.", "Run `roadstead install --image IMAGE`.")
                return
            raise _Skipped("it has no Deployment, and so runs outside the cluster if at all")
        pods = await pods_of(self._client, ours)
        if not ours.spec.replicas:
            yield Problem("The operator is scaled to zero.", _REINSTALL)
        elif ours.status.available_replicas < ours.spec.replicas or hopeless(pods):
            count = f"Of the operator's {ours.spec.replicas} replicas, {ours.status.available_replicas} are available"
            problem, _, remedy = (hopeless(pods) or hindrance(pods)).partition("; ")
            remedy = remedy or f"see `kubectl -n {ours.metadata.namespace} describe deployment,replicaset`"
            yield Problem(f"{count}{problem and f', and a pod {problem}'}.", f"{remedy[0].upper()}{remedy[1:]}.")

    async def rivals(self) -> Problems:
        found, plan = self._found, self._plan
        for kueue in (each for each in found.kueues if each.spec.replicas):
            yield Problem(f"Kueue runs, as the Deployment {kueue.key}.", "Run `roadstead install --take-over`.")
        for resource, hooks in found.kueue_webhooks:
            yield Problem(f"Kueue's {resource.kind} {hooks.key} is there.", "Run `roadstead install --take-over`.")
        for family, rival in found.running(plan.managed):
            yield Problem(
                f"The Deployment {rival.key} runs the kind {family.name}, which Roadstead is set to manage.",
                f"Run `roadstead install --kind {family.name}=queue-only`, or `{rival.stop_command}`.",
            )
        for second in found.installations[1:]:
            remedy = f"Run `kubectl -n {second.metadata.namespace} delete deployment {second.metadata.name}`."
            yield Problem(f"Roadstead is installed a second time, in {second.metadata.namespace}.", remedy)
        if ours := found.ours:
            lease = await self._client.get(LEASES, plan.settings.leader_election.resource_name, plan.namespace)
            holder = lease.spec.holder_identity if lease else ""
            if holder and not holder.startswith(f"{ours.metadata.name}-"):
                yield Problem(
                    f"The Lease is held by {holder}, which is none of the operator's pods.",
                    "Stop that process; the operator takes the Lease when it lapses.",
                )

    async def webhooks(self) -> Problems:
        found, ours = self._found, self._found.registered
        mutating = next((e for of, e in found.webhooks if of is MUTATING and e.key == CONFIGURATION_NAME), None)
        if not (ours and mutating):
            if found.ours or ours or mutating:
                yield Problem(f"A webhook configuration named {CONFIGURATION_NAME} is missing.", _REINSTALL)
        elif not ours.token:
            problem = "No operator has registered its webhooks yet, so jobs that would be queued are refused."
            yield Problem(problem, "Get the operator running.")
        elif found.ours and not await self._client.get(_SERVICES, NAME, home := found.ours.metadata.namespace):
            # A call would still get through for as long as the API server keeps a connection.
            yield Problem(f"The Service {home}/{NAME}, through which the webhooks are called, is missing.", _REINSTALL)
        elif failure := await probe(self._client, ours.token):
            remedy = "Start the operator, or run `roadstead uninstall`."
            if found.ours and found.ours.status.available_replicas:
                remedy = "Let the API server reach the operator's webhook port: check firewalls and network policies."
            yield Problem(f"The API server cannot call the webhooks, so queued jobs are refused: {failure}.", remedy)

        groups = {each.group for family in self._plan.families for each in family.jobs} | {CLUSTER_QUEUES.group}
        for resource, hooks in (each for each in found.webhooks if each[1].key != CONFIGURATION_NAME):
            relevant = (e for e in hooks.hooks if any(groups & set(rule.api_groups) for rule in e.rules))
            for service in {each.client_config.service for each in relevant if each.failure_policy == "Fail"}:
                if service and not await self._backed(service.namespace, service.name):
                    yield Problem(
                        f"{hooks.key} has webhooks for jobs, and nothing is behind {service.namespace}/{service.name}.",
                        f"If its operator is gone for good, run `kubectl delete {resource.kind.lower()} {hooks.key}`.",
                    )
        for dead in (each for each in found.visibility if each.unavailable):
            problem = f"The APIService {dead.key} does not answer, so no namespace can be deleted."
            yield Problem(problem, f"Run `kubectl delete apiservice {dead.key}`.")

    async def _backed(self, namespace: str, name: str) -> bool:
        service = await self._client.get(_SERVICES, name, namespace)
        slices = await self._client.objects(_SLICES.where(labels=f"kubernetes.io/service-name={name}"), namespace)
        ready = any(each.conditions.get("ready", True) for part in slices for each in part.endpoints)
        return bool(service and (ready or service.spec.get("type") == "ExternalName"))

    async def permissions(self) -> Problems:
        if not (ours := self._found.ours):
            raise _Skipped("it has no service account")
        home, account = ours.metadata.namespace, ours.spec.template.spec.service_account_name
        groups = ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{home}"]
        missing: list[Right] = []

        async def ask(wanted: tuple[Right, str]) -> None:
            right, namespace = wanted
            resource, _, subresource = right.resource.partition("/")
            about = right._asdict() | {"resource": resource, "subresource": subresource, "namespace": namespace}
            spec = {"user": f"system:serviceaccount:{home}:{account}", "groups": groups, "resourceAttributes": about}
            answer = await self._client.request(
                "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec}
            )
            if not decode(answer, Json)["status"]["allowed"]:
                missing.append(right)

        await for_each([*((r, "") for r in roles.of_operator(self._plan)), *((r, home) for r in roles.AT_HOME)], ask)
        if missing:
            named = (f"{r.verb} {r.resource}{r.group and f' of {r.group}'}" for r in sorted(missing))
            yield Problem(f"The service account {home}/{account} may not {_some([*dict.fromkeys(named)])}.", _GRANT)

    async def definitions(self) -> Problems:
        absent = []
        for resource in (kind.resource for kind in self._plan.crds):
            definition = await self._client.get(DEFINITIONS, resource.qualified_name)
            if not definition:
                absent.append(resource.qualified_name)
            elif definition.storage != resource.version:
                problem = f"The CRD {definition.key} stores {definition.storage}, and not {resource.version}."
                yield Problem(problem, "Run `roadstead install`, and `roadstead migrate` before or after, as it says.")
            elif stale := ", ".join(definition.stale_versions):
                problem = f"Some {definition.key} may still be stored as {stale}, so that version cannot be dropped."
                yield Problem(problem, "Run `roadstead migrate`.")
        if absent and (self._found.ours or not self._found.registered):
            yield Problem(f"No CRD is installed for {_some(absent)}.", _REINSTALL)

    async def queues(self, namespace: str) -> Problems:
        if namespace and not await self._client.get(NAMESPACES, namespace):
            yield Problem(f"There is no namespace {namespace}.", "Check --namespace.")
        if not await self._client.get(DEFINITIONS, CLUSTER_QUEUES.qualified_name):
            raise _Skipped("there are none without their CRDs")
        if await self._client.get(DEFINITIONS, WORKER_CLUSTERS.qualified_name):
            for worker in (workers := await self._client.objects(WORKER_CLUSTERS)):
                if (active := find_condition(worker.status.conditions, "Active")) and not active.holds:
                    problem = f"The worker {worker.key} is not connected: {active.message.rstrip('.')}."
                    yield Problem(problem, f"Mend that, or run `roadstead join {worker.key}` again.")
            known = {each.key for each in workers}
            for config in await self._client.objects(WORKER_CONFIGS):
                if missing := [name for name in config.clusters if name not in known]:
                    problem = f"The MultiKueueConfig {config.key} lists workers that do not exist: {_some(missing)}."
                    yield Problem(problem, "Take them out of it, or run `roadstead join`.")
        inactive = set()
        for queue in await self._client.objects(CLUSTER_QUEUES):
            if (active := find_condition(queue.status.conditions, "Active")) and not active.holds:
                inactive.add(queue.key)
                edit = f"`kubectl edit clusterqueue {queue.key}`"
                remedy = f"Create or mend what that names, or change the queue with {edit}."
                remedy = (
                    f"To resume it, set spec.stopPolicy to None with {edit}." if active.reason == "Stopped" else remedy
                )
                yield Problem(f"The ClusterQueue {queue.key} is inactive: {active.message.rstrip('.')}.", remedy)
        for local in await self._client.objects(LOCAL_QUEUES, namespace):
            active, target = find_condition(local.status.conditions, "Active"), local.spec.cluster_queue
            if active and not active.holds and target not in inactive:
                remedy = (
                    "Set its spec.stopPolicy to None."
                    if active.reason == "Stopped"
                    else f"Create the ClusterQueue {target}."
                )
                yield Problem(f"The LocalQueue {local.key} is inactive: {active.message.rstrip('.')}.", remedy)


def _some(names: list[str]) -> str:
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f", and {rest} more" if rest > 0 else "")
