"""Fits an order to a cluster, creates the job, and learns where it stands."""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from roadstead.api.checks import did_you_mean
from roadstead.api.core import CLAIMS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES, LocalQueue
from roadstead.api.kueue.names import GROUP, MULTIKUEUE
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, decode
from roadstead.api.own.explanation import Answer, Question
from roadstead.daily.asking import Unanswerable, ask
from roadstead.daily.control import delete
from roadstead.daily.jobs import gather_jobs
from roadstead.daily.kinds import KINDS, AnyJob
from roadstead.daily.reader import Forbidden, Reader
from roadstead.daily.submission.embedded import STARTER, STARTER_PRIORITIES, Embedded
from roadstead.daily.submission.luggage import File, config_map
from roadstead.daily.submission.manifests import job_manifest
from roadstead.daily.submission.order import Order
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.local.placement import OWN_NODES
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE

CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", Object)
NAME_PATIENCE = 120
"""Seconds to wait for a cancelled job of the same name to go."""
ANSWER_PATIENCE = 5

_MARKED_DEFAULT = f"{GROUP}/default-queue"


@dataclass(frozen=True)
class Plan:
    order: Order
    namespace: str
    files: Sequence[File]
    simulated: str = ""
    """Why it will only be simulated, if so."""
    needs_queue: Embedded | None = None

    def manifests(self) -> list[Json]:
        """The job, and then its files."""
        name = f"{self.order.name}-files-{secrets.token_hex(3)}"
        files = [config_map(name, self.namespace, self.files)] if self.files else []
        return [job_manifest(self.order, self.namespace, self.files, name), *files]


async def plan(reader: Reader, order: Order, namespace: str, files: Sequence[File]) -> Plan:
    """Whatever would leave the job waiting for ever is refused, as far as the user's rights let it be seen."""
    nodes = await reader.if_there(OWN_NODES)
    embedded, simulated = Embedded(nodes) if nodes else None, ""
    if embedded:
        order, simulated = embedded.fitted(order)
    try:
        queues = await reader.require(LOCAL_QUEUES, namespace)
    except Forbidden:
        if not order.queue:
            raise RoadsteadError(
                f"You may not list the queues of the namespace {namespace}; check -n, or give --queue."
            ) from None
        return Plan(order, namespace, files, simulated)
    if not queues:
        await reader.check_namespace(namespace)
    starting = embedded if not queues and order.queue in ("", STARTER) else None
    order = replace(order, queue=STARTER if starting else _choose(queues, order.queue, namespace))
    if order.priority and not (starting and order.priority in STARTER_PRIORITIES):
        await _check(
            reader, WORKLOAD_PRIORITY_CLASSES, "", order.priority, "priority", *STARTER_PRIORITIES if starting else ()
        )
    for claim in (each.source for each in order.volumes if each.is_claim):
        await _check(reader, CLAIMS, namespace, claim, "volume")
    return Plan(order, namespace, files, simulated, starting)


def _choose(queues: Sequence[LocalQueue], wanted: str, namespace: str) -> str:
    names = sorted(each.metadata.name for each in queues)
    if not names:
        raise RoadsteadError(f"The namespace {namespace} has no LocalQueue; name another with -n, or ask for one.")
    if wanted and wanted not in names:
        hint = did_you_mean(wanted, names) or f"; there {_some(names)}."
        raise RoadsteadError(f"Invalid --queue: the namespace {namespace} has no LocalQueue {wanted}{hint}")
    marked = [each.metadata.name for each in queues if each.metadata.annotations.get(_MARKED_DEFAULT) == "true"]
    own = [each for each in names if each != STARTER]
    for choices in ([wanted] * bool(wanted), [DEFAULT_QUEUE] * (DEFAULT_QUEUE in names), marked, own, names):
        if len(choices) == 1:
            return choices[0]
    raise RoadsteadError(f"Choose a queue with --queue; in the namespace {namespace} there {_some(names)}.")


async def _check(
    reader: Reader, resource: Resource[Object], namespace: str, name: str, option: str, *coming: str
) -> None:
    with suppress(Forbidden):
        names = sorted({*coming, *(each.metadata.name for each in await reader.require(resource, namespace))})
        if name not in names:
            hint = did_you_mean(name, names) or (f"; there {_some(names)}." if names else "; create it first.")
            raise RoadsteadError(f"Invalid --{option}: there is no {resource.kind} {name}{hint}")


def _some(names: Sequence[str]) -> str:
    return f"{'is' if len(names) == 1 else 'are'} {', '.join(names[:10])}{' and more' * (len(names) > 10)}"


async def send(client: Client, plan: Plan, remark: Callable[[str], None]) -> None:
    """If this fails, no job is left."""
    order, resource = plan.order, KINDS[plan.order.kind]
    job, *files = plan.manifests()
    await _await_name(client, plan, remark)
    if plan.needs_queue:
        await plan.needs_queue.provide_queue(client, plan.namespace)
        remark(f"The namespace had no queue, so it now has {STARTER}, with all of this cluster's nodes.")
    for each in files:
        await _create(client, CONFIG_MAPS, each, dry=True)
        if (await _create(client, resource, job, dry=True)).spec.managed_by == MULTIKUEUE:
            raise RoadsteadError(
                f"The queue {order.queue} sends jobs to other clusters, where files cannot follow;"
                " put them in the image, and add --no-files."
            )
    created = await _create(client, resource, job)
    try:
        for each in files:  # They go when the job does.
            each["metadata"]["ownerReferences"] = [
                resource.owner_reference(created).replace(block_owner_deletion=False)
            ]
            await _create(client, CONFIG_MAPS, each)
    except BaseException:
        await delete(client, resource, created)
        raise


async def _await_name(client: Client, plan: Plan, remark: Callable[[str], None]) -> None:
    order, deadline, told = plan.order, time.monotonic() + NAME_PATIENCE, False
    while other := await client.get(KINDS[order.kind], order.name, plan.namespace):
        if not other.deleting or time.monotonic() > deadline:
            name, state = f"{order.kind}/{order.name}", "has finished, but still exists" if other.end else "exists"
            way_out = "" if other.deleting else f", or remove it with `roadstead cancel {name}`"
            raise RoadsteadError(f"{name} {state}; choose another --name{way_out}.")
        if not told:
            remark(f"Waiting for the earlier {order.name} to go...")
            told = True
        await asyncio.sleep(0.2)


async def _create(client: Client, resource: Resource[Object], manifest: Json, *, dry: bool = False) -> AnyJob:
    namespace = manifest["metadata"]["namespace"]
    try:
        query = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry else {})
        return decode(await client.request("POST", path_of(resource, namespace), manifest, query=query), AnyJob)
    except ApiError as error:
        if error.status == 403 and resource is CONFIG_MAPS and "cannot create" in error.message:
            problem = f"Files travel in a ConfigMap, which you may not create in the namespace {namespace}"
            raise RoadsteadError(f"{problem}; ask for the batch-user role, or add --no-files.") from None
        if error.status == 404 and "namespaces" not in error.message:
            raise RoadsteadError(f"This cluster has no {resource.kind}s; choose another --kind.") from None
        if error.status in (400, 422):
            cause = error.message.rpartition("denied the request: ")[2].rstrip(".")
            raise RoadsteadError(f"The {resource.kind} was refused: {cause}; --dry-run shows it.") from None
        raise


async def standing(reader: Reader, plan: Plan) -> Answer:
    """Once the operator has taken the job in. Raises `RoadsteadError`."""
    deadline, question = time.monotonic() + ANSWER_PATIENCE, Question(job=f"{plan.order.kind}/{plan.order.name}")
    while True:
        late = time.monotonic() > deadline
        try:
            answer = await ask(reader.client, plan.namespace, question)
            if late or not (plan.needs_queue and answer.cause in ("Inadmissible", "QueueInactive")):
                return answer
        except Unanswerable:
            if late:
                jobs = (await gather_jobs(reader, plan.namespace)).jobs
                said = (each.message for each in jobs if f"{each.kind.lower()}/{each.name}" == question.job)
                raise RoadsteadError(f"It is not in its queue yet. {next(said, None) or ''}") from None
        await asyncio.sleep(0.1)
