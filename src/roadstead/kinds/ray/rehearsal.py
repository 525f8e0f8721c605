"""Asks the API server beforehand whether it would take a cluster's pods, so that none holds quota and never starts."""

import asyncio
from contextlib import suppress

from roadstead.api.meta import FieldError, Object
from roadstead.api.pods import PODS
from roadstead.api.ray.cluster import NodeGroup, RayCluster, RayClusterSpec
from roadstead.kinds.ray.cluster.pods import pod_of
from roadstead.kube.client import ApiError, Client, Unreachable, path_of, typed

SECONDS = 3


async def rehearse(client: Client, holder: Object, spec: RayClusterSpec, path: str) -> list[FieldError]:
    """`spec` must be valid. What may pass, such as a quota or a missing account, is not held against it."""
    cluster = RayCluster(metadata=holder.metadata.replace(name="rehearsal"), spec=spec)

    async def attempt(at: str, group: NodeGroup) -> FieldError | None:
        pod = pod_of(cluster, group, "cluster.local")
        pod["metadata"]["generateName"] = "rehearsal-"
        pod["spec"].pop("serviceAccountName", None)
        pods = path_of(PODS, holder.metadata.namespace)
        with suppress(Unreachable):
            try:
                await client.request("POST", pods, typed(PODS, pod), query={"dryRun": "All"}, timeout=SECONDS)
            except ApiError as error:
                if error.status == 422 and error.message.startswith('Pod "'):
                    return FieldError(f"{path}.{at}.template", error.message.partition(" is invalid: ")[2][:1024])
        return None

    return list(filter(None, await asyncio.gather(*(attempt(at, group) for at, group in spec.groups()))))
