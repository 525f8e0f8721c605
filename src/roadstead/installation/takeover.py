"""Stopping a running Kueue so that at no moment a job can slip past, and none that runs is disturbed.

Each step can be repeated, so a takeover that was cut short can be.
"""

from roadstead.api.core import NAMESPACES
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.model import to_json
from roadstead.api.pods import REPORTED_PODS
from roadstead.errors import RoadsteadError
from roadstead.installation.manifests import Choices, access, gates, home, pod_spec
from roadstead.installation.names import NAME
from roadstead.installation.objects import apply
from roadstead.installation.plan import Plan
from roadstead.installation.survey import DEPLOYED, Deployed, Survey, pods_of
from roadstead.installation.waiting import Patience, Say, gone, hindrance, hopeless
from roadstead.kube.api_services import API_SERVICES
from roadstead.kube.client import ApiError, Client
from roadstead.kube.election import LEASES
from roadstead.migration.requests import discard
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE, DEFAULT_QUEUE_LABEL


async def replace_kueue(client: Client, plan: Plan, found: Survey, say: Say, *, try_image: bool) -> None:
    running = [each for each in found.kueues if each.spec.replicas or await pods_of(client, each)]
    api_services = [each for each in found.visibility if not each.ours]
    if not (running or found.kueue_webhooks or api_services):
        say("No Kueue runs here, so there is nothing to take over.")
        return
    for owner in (each.metadata.controller for each in running):
        if owner:
            raise RoadsteadError(
                f"Kueue belongs to the {owner.kind} {owner.name}, whose operator would start it again; stop that"
                " operator, and take the owner reference off Kueue's Deployment."
            )

    choices = Choices(plan)
    for each in (home(plan.namespace), *access(choices)):
        await apply(client, each)
    if try_image:
        await _try_image(client, choices)
        say(f"The image {plan.image} runs.")
    await _mark_default_queues(client, plan)
    for each in gates(choices):
        await apply(client, each)
    say("New jobs that would be queued are refused from now until Roadstead is ready.")

    # Its webhooks go first. They see every pod in the cluster, and would refuse them all once it has stopped.
    for resource, hooks in found.kueue_webhooks:
        await discard(client, resource, hooks.metadata.name)
        say(f"Removed the {resource.kind} {hooks.key}.")
    for service in api_services:
        await discard(client, API_SERVICES, service.metadata.name)
        say(f"Removed the APIService {service.key}.")
    if api_services and not plan.settings.visibility_server:
        say("The visibility API is now off; `visibilityServer: {}` in the configuration turns it on.")
    for kueue in running:
        await _stop(client, plan, kueue)
        say(f"Stopped the Deployment {kueue.key}. Do not delete Kueue's manifests: every queue would go with its CRDs.")


async def _try_image(client: Client, choices: Choices) -> None:
    """Kueue is stopped only for an image that starts."""
    name, namespace, spec = f"{NAME}-trial", choices.namespace, pod_spec(choices)
    kept = {key: spec["containers"][0][key] for key in ("name", "image", "resources", "securityContext")}
    container = kept | {"command": [NAME, "--version"]}
    spec = spec | {"containers": [container], "volumes": [], "restartPolicy": "Never"}
    metadata = {"generateName": f"{name}-", "namespace": namespace}
    pod, keep = await client.create(REPORTED_PODS, {"metadata": metadata, "spec": to_json(spec)}), False
    try:
        patience = Patience()
        while True:
            await patience.pause(f"Kueue is left as it is, because a trial of the operator {hindrance([pod])}")
            pod = await client.get(REPORTED_PODS, pod.metadata.name, namespace) or pod
            if pod.status.phase == "Succeeded":
                return
            if cause := hopeless([pod]):
                keep = pod.finished  # for its log
                raise RoadsteadError(f"Kueue is left as it is, because a trial of the operator {cause}.")
    finally:
        if not keep:
            await discard(client, REPORTED_PODS, pod.metadata.name, namespace)


async def _mark_default_queues(client: Client, plan: Plan) -> None:
    """The gates know a namespace that queues by default by this label, which the operator would add too late."""
    try:
        queues = await client.objects(LOCAL_QUEUES.where(fields=f"metadata.name={DEFAULT_QUEUE}"))
    except ApiError as error:
        if error.status != 404:
            raise
        return
    managed = plan.settings.managed_namespaces(plan.namespace)
    for queue in queues:
        namespace = await client.get(NAMESPACES, queue.metadata.namespace)
        if namespace and managed.matches(namespace.metadata.labels):
            await client.patch(NAMESPACES, namespace, {"metadata": {"labels": {DEFAULT_QUEUE_LABEL: "true"}}})


async def _stop(client: Client, plan: Plan, kueue: Deployed) -> None:
    await client.patch(DEPLOYED, kueue, {"spec": {"replicas": 0}})
    await gone(client, kueue)
    lease = await client.get(LEASES, plan.settings.leader_election.resource_name, plan.namespace)
    if lease and lease.spec.holder_identity.startswith(f"{kueue.metadata.name}-"):
        changes = {"metadata": {"resourceVersion": lease.metadata.resource_version}, "spec": {"holderIdentity": None}}
        await client.patch(LEASES, lease, changes)
