"""What would stop a migration halfway, asked before it starts."""

from collections.abc import Iterator, Sequence

from roadstead.api.appwrapper.model import APP_WRAPPERS
from roadstead.api.appwrapper.settings import AppWrapperSettings
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, decode
from roadstead.errors import RoadsteadError
from roadstead.kinds.appwrapper.allowed import allowed_kinds
from roadstead.kube.client import Client, path_of
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.hook_registry import CONFIGURATION_NAME, VALIDATING
from roadstead.kube.probe import probe
from roadstead.migration.mcad.definitions import OldDefinition
from roadstead.migration.mcad.legacy import dig, standing_of
from roadstead.migration.mcad.plan import Entry
from roadstead.migration.mcad.record import CONFIG_MAPS, NAMESPACE
from roadstead.migration.requests import fetch

Right = tuple[str, Resource[Object], str, str]  # verb, resource, subresource, namespace


async def is_guarded(client: Client) -> bool:
    """Whether the operator's hooks will see the new wrappers. Raises if they are registered, but do not answer."""
    found = await client.get(VALIDATING, CONFIGURATION_NAME)
    if not (found and any(APP_WRAPPERS.plural in rule.resources for each in found.webhooks for rule in each.rules)):
        return False
    if await probe(client, found.token):
        raise RoadsteadError(
            "Roadstead's webhooks are registered but do not answer, so no wrapper could be created;"
            f" start the operator, or delete the two webhook configurations named {CONFIGURATION_NAME}."
        )
    return True


def rights_needed(
    definitions: Sequence[OldDefinition], plan: Sequence[Entry], settings: AppWrapperSettings, *, guarded: bool
) -> Iterator[Right]:
    for verb in ("create", "patch", "delete"):
        yield verb, DEFINITIONS, "", ""
        yield verb, CONFIG_MAPS, "", NAMESPACE
        for resource in (APP_WRAPPERS, *(each.resource for each in definitions)):
            yield verb, resource, "", ""
    yield "patch", APP_WRAPPERS, "status", ""
    allowed = allowed_kinds(settings)
    for conversion in filter(None, (each.conversion for each in plan)):
        if conversion.priority:
            yield "create", WORKLOAD_PRIORITY_CLASSES, "", ""
        for template in (each["template"] for each in conversion.wrapper["spec"]["components"] if guarded):
            namespace = conversion.wrapper["metadata"]["namespace"]
            yield "create", allowed[template["apiVersion"], template["kind"]], "", namespace


async def check_rights(client: Client, rights: Iterator[Right]) -> None:
    for verb, resource, subresource, namespace in dict.fromkeys(rights):
        target = {"group": resource.group, "resource": resource.plural, "subresource": subresource}
        question = {"spec": {"resourceAttributes": {"verb": verb, "namespace": namespace, **target}}}
        answer = await client.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", question)
        if not dig(decode(answer, Json), "status", "allowed"):
            what = f"{resource.qualified_name}/{subresource}".rstrip("/") + (f" in {namespace}" if namespace else "")
            raise RoadsteadError(f"You may not {verb} {what}; migrate as the cluster's administrator.")


async def missing_queues(client: Client, plan: Sequence[Entry]) -> list[str]:
    """The LocalQueues that wrappers would wait for."""
    unfinished = (each.conversion for each in plan if each.conversion and not standing_of(each.old).finished)
    named = {(m["namespace"], dig(m, "labels", QUEUE_LABEL)) for m in (each.wrapper["metadata"] for each in unfinished)}
    return sorted(
        [
            f"{namespace}/{queue}"
            for namespace, queue in named
            if queue and await fetch(client, path_of(LOCAL_QUEUES, namespace, queue)) is None
        ]
    )
