"""Makes the new wrappers: all of them held at first, so that none can run before the last one is safe."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from roadstead.api.appwrapper.model import APP_WRAPPER_KIND, APP_WRAPPERS, DEPLOYED, QUOTA_RESERVED, Phase
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.kueue.names import ADMISSION_GATED_BY_ANNOTATION, QUEUE_LABEL
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES, WorkloadPriorityClass
from roadstead.api.meta import Condition, Object, Resource, with_condition
from roadstead.api.model import Json, patched
from roadstead.kube.client import ApiError, Client
from roadstead.kube.crds import DEFINITIONS, install_crds
from roadstead.migration.mcad.convert import held, priority_class
from roadstead.migration.mcad.legacy import Standing, retries_of, standing_of
from roadstead.migration.mcad.plan import MIGRATED_FROM, Entry
from roadstead.migration.requests import amend, until

MIGRATION_GATE = "roadstead.dev/migration"

_HEADS: Resource[Object] = replace(APP_WRAPPERS, model=Object)  # type: ignore[arg-type]


async def new_wrappers(client: Client) -> list[Object]:
    definition = await client.get(DEFINITIONS, APP_WRAPPERS.qualified_name)
    return await client.objects(_HEADS) if definition and definition.serves(APP_WRAPPERS.version) else []


async def class_values(client: Client) -> dict[str, int]:
    resource = await _classes(client)
    return {each.metadata.name: each.value for each in await client.objects(resource)} if resource else {}


async def _classes(client: Client) -> Resource[WorkloadPriorityClass] | None:
    """An old Kueue has them only as v1beta1."""
    definition = await client.get(DEFINITIONS, WORKLOAD_PRIORITY_CLASSES.qualified_name)
    served = (each for each in (WORKLOAD_PRIORITY_CLASSES.version, "v1beta1") if definition and definition.serves(each))
    return next((replace(WORKLOAD_PRIORITY_CLASSES, version=each) for each in served), None)


async def prepare(client: Client, plan: Sequence[Entry]) -> None:
    """Install the CRD and the priority classes, where they are missing."""
    definition = await client.get(DEFINITIONS, APP_WRAPPERS.qualified_name)
    if not (definition and definition.serves(APP_WRAPPERS.version)):
        await install_crds(client, [APP_WRAPPER_KIND])
    priorities = {each.conversion.priority for each in plan if each.conversion} - {0}
    if priorities and not await _classes(client):
        await install_crds(client, [each for each in KUEUE_KINDS if each.resource == WORKLOAD_PRIORITY_CLASSES])
    resource = await _classes(client) or WORKLOAD_PRIORITY_CLASSES
    for priority in sorted(priorities):
        try:
            await client.create(resource, priority_class(priority) | {"apiVersion": resource.api_version})
        except ApiError as error:
            if error.status != 409:
                raise


async def create(client: Client, entry: Entry, wrapper: Json) -> str | None:
    """Why it was refused, if it was."""
    wrapper = wrapper if standing_of(entry.old).finished else held(wrapper, MIGRATION_GATE)
    wrapper = patched(wrapper, {"metadata": {"annotations": {MIGRATED_FROM: entry.uid}}})
    name, namespace = wrapper["metadata"]["name"], wrapper["metadata"]["namespace"]
    try:
        made = await client.get(_HEADS, name, namespace) or await client.create(_HEADS, wrapper)
    except ApiError as error:
        if error.status in (400, 403, 404, 409, 413, 422):
            return error.message
        raise
    if made.metadata.annotations.get(MIGRATED_FROM) != entry.uid:
        return "another AppWrapper has taken its name"
    if status := _status(entry.old):
        await client.patch(_HEADS, made, {"status": status}, subresource="status")
    return None


def _status(old: Json) -> Json:
    status: Json = {"resettingCount": count} if (count := retries_of(old)) else {}
    if (standing := standing_of(old)).finished:
        phase = Phase.SUCCEEDED if standing is Standing.SUCCEEDED else Phase.FAILED
        conditions: tuple[Condition, ...] = ()
        for type in (QUOTA_RESERVED, DEPLOYED):
            message = "It had finished before it was migrated"
            conditions = with_condition(conditions, type, False, phase.value, message, now=datetime.now(UTC))
        status |= {"phase": phase.value, "conditions": conditions}
    return status


async def release(client: Client) -> None:
    waiting = [each for each in await new_wrappers(client) if MIGRATION_GATE in _gates(each)]
    for each in sorted(waiting, key=lambda each: each.metadata.creation_timestamp or datetime.now(UTC)):
        await until(partial(_release, client, each), f"the wrapper {each.key} keeps changing")


async def _release(client: Client, wrapper: Object) -> bool:
    latest = await client.get(_HEADS, wrapper.metadata.name, wrapper.metadata.namespace)
    if latest and MIGRATION_GATE in (gates := _gates(latest)):
        others = ",".join(each for each in gates if each != MIGRATION_GATE)
        changes: Json = {"metadata": {"annotations": {ADMISSION_GATED_BY_ANNOTATION: others or None}}}
        if not latest.metadata.labels.get(QUEUE_LABEL):  # Else its queue will.
            changes["spec"] = {"suspend": False}
        await amend(client, _HEADS, latest, changes)
    return True


def _gates(wrapper: Object) -> list[str]:
    return wrapper.metadata.annotations.get(ADMISSION_GATED_BY_ANNOTATION, "").split(",")
