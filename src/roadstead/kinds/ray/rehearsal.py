"""Asks the API server beforehand whether it would take a cluster's pods, so that none holds quota and never starts."""

import asyncio

from roadstead.api.meta import FieldError, Object
from roadstead.api.pods import PODS
from roadstead.api.ray.cluster import NodeGroup, RayCluster, RayClusterSpec
from roadstead.kinds.dry_run import objection
from roadstead.kinds.ray.cluster.pods import pod_of
from roadstead.kube.client import Client, typed


async def rehearse(client: Client, holder: Object, spec: RayClusterSpec, path: str) -> list[FieldError]:
    """`spec` must be valid. What may pass, such as a quota or a missing account, is not held against it."""
    cluster = RayCluster(metadata=holder.metadata.replace(name="rehearsal"), spec=spec)

    async def attempt(at: str, group: NodeGroup) -> FieldError | None:
        pod = pod_of(cluster, group, "cluster.local")
        pod["metadata"]["generateName"] = "rehearsal-"
        pod["spec"].pop("serviceAccountName", None)
        error = await objection(client, PODS, holder.metadata.namespace, typed(PODS, pod))
        if error and error.status == 422 and error.message.startswith('Pod "'):
            return FieldError(f"{path}.{at}.template", error.message.partition(" is invalid: ")[2][:1024])
        return None

    return list(filter(None, await asyncio.gather(*(attempt(at, group) for at, group in spec.groups()))))
