"""Lists objects for a user who may be allowed to see only some of them."""

from roadstead.api.kueue.names import GROUP
from roadstead.api.meta import ObjectT, Resource
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client


class Forbidden(RoadsteadError):
    pass


class Reader:
    def __init__(self, client: Client) -> None:
        self.own_namespace = client.credentials.namespace
        self.notes: list[str] = []
        """A sentence for each thing that the user should know is left out."""
        self._client = client

    async def require(self, resource: Resource[ObjectT], namespace: str = "") -> list[ObjectT]:
        try:
            return await self._client.objects(resource, namespace)
        except ApiError as error:
            if error.status == 404 and resource.group == GROUP:
                raise RoadsteadError(
                    f"The cluster at {self._client.credentials.server} has no CRD that serves "
                    f"{resource.plural} at {resource.api_version}; install Roadstead there, or choose another cluster."
                ) from error
            if error.status == 403:
                where = f"the namespace {namespace}" if namespace else "all namespaces"
                raise Forbidden(
                    f"You may not list {resource.kind}s in {where}; "
                    "name a namespace of yours with -n, or ask the cluster's administrator."
                ) from error
            raise

    async def if_allowed(self, resource: Resource[ObjectT], namespace: str = "", *, otherwise: str) -> list[ObjectT]:
        try:
            return await self.require(resource, namespace)
        except Forbidden:
            self.notes.append(f"You may not list {resource.kind}s, so {otherwise}.")
            return []
