"""The objects that make the API server pass an API group on to us. Only those with our label are ever written."""

import asyncio
import logging
from base64 import b64encode
from collections.abc import Callable, Sequence

import msgspec

from roadstead.api.core import StatusCondition
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model, combined
from roadstead.errors import RoadsteadError
from roadstead.kube.client import REQUEST_SECONDS, ApiError, Client, path_of
from roadstead.kube.listener import Endpoint

log = logging.getLogger(__name__)

OURS = {"app.kubernetes.io/managed-by": "roadstead"}
SIGNPOST_NAMESPACE = "kube-system"


class _Status(Model):
    conditions: tuple[StatusCondition, ...] = ()


class ApiService(Object):
    """Or the Service that is its signpost."""

    spec: Json = {}
    status: _Status = msgspec.field(default_factory=_Status)

    @property
    def ours(self) -> bool:
        return OURS.items() <= self.metadata.labels.items()

    @property
    def unavailable(self) -> bool:
        return any((each.type, each.status) == ("Available", "False") for each in self.status.conditions)


API_SERVICES = Resource("apiregistration.k8s.io", "v1", "APIService", "apiservices", ApiService, namespaced=False)
_SERVICES = Resource("", "v1", "Service", "services", ApiService)


class Registration:
    """An APIService can only name a Service, so for an endpoint that has none it makes a signpost to this machine."""

    def __init__(self, client: Client, group: str, versions: Sequence[str], may_write: Callable[[], bool]) -> None:
        self.group = group
        self.names = {version: f"{version}.{group}" for version in versions}
        self.signpost = f"roadstead-{group.partition('.')[0]}"
        self._client = client
        self._may_write = may_write

    async def register(self, endpoint: Endpoint, authority: bytes) -> list[str]:
        """Returns the versions that are registered by us: those that nobody else has taken."""
        service = {"namespace": endpoint.namespace, "name": endpoint.service, "port": endpoint.service_port}
        if not endpoint.service:
            service = await self._put_up_signpost(endpoint)
        spec = {
            "group": self.group,
            "service": service,
            "caBundle": b64encode(authority).decode(),
            "groupPriorityMinimum": 100,  # Below that of CRDs, so that a plural which both have means the CRD's.
            "versionPriority": 100,
        }
        return [
            version
            for version, name in self.names.items()
            if await self._ensure(API_SERVICES, name, "", spec | {"version": version})
        ]

    def server_name(self, endpoint: Endpoint) -> str:
        return endpoint.server_name if endpoint.service else f"{self.signpost}.{SIGNPOST_NAMESPACE}.svc"

    async def withdraw(self, seconds: float = REQUEST_SECONDS) -> None:
        """Remove what this process, or an earlier one, has registered. A failure is only logged."""
        try:
            async with asyncio.timeout(seconds):
                for name in self.names.values():
                    await self._remove(API_SERVICES, name, "")
                await self._remove(_SERVICES, self.signpost, SIGNPOST_NAMESPACE)
        except (RoadsteadError, TimeoutError) as error:
            log.warning(
                "The APIServices of %s may be left, and would keep namespaces from being deleted: %s",
                self.group,
                str(error) or "the API server did not answer in time.",
            )

    async def dead(self) -> list[str]:
        """Others' APIServices for the group that the API server cannot reach."""
        found = [await self._read(API_SERVICES, name, "") for name in self.names.values()]
        return [each.key for each in found if each and not each.ours and each.unavailable]

    async def _put_up_signpost(self, endpoint: Endpoint) -> Json:
        host = "localhost" if ":" in endpoint.direct_host else endpoint.direct_host  # It must look like a DNS name.
        spec = {"type": "ExternalName", "externalName": host}
        if not await self._ensure(_SERVICES, self.signpost, SIGNPOST_NAMESPACE, spec):
            raise RoadsteadError(f"The Service {SIGNPOST_NAMESPACE}/{self.signpost} is not Roadstead's; delete it.")
        return {"namespace": SIGNPOST_NAMESPACE, "name": self.signpost, "port": endpoint.port}

    async def _ensure(self, resource: Resource[ApiService], name: str, namespace: str, spec: Json) -> bool:
        """False if the object is somebody else's."""
        found = await self._client.get(resource, name, namespace)
        if found is None and self._may_write():
            metadata = {"name": name, "namespace": namespace, "labels": OURS}
            await self._client.create(resource, {"metadata": metadata, "spec": spec})
        elif found and found.ours and combined(found.spec, spec) != found.spec and self._may_write():
            changes = {"metadata": {"resourceVersion": found.metadata.resource_version}, "spec": spec}
            await self._client.patch(resource, found, changes)
        return found is None or found.ours

    async def _remove(self, resource: Resource[ApiService], name: str, namespace: str) -> None:
        while (found := await self._read(resource, name, namespace)) and found.ours and self._may_write():
            version = {"uid": found.metadata.uid, "resourceVersion": found.metadata.resource_version}
            try:
                await self._client.request("DELETE", path_of(resource, namespace, name), {"preconditions": version})
                return
            except ApiError as error:
                if error.status not in (404, 409):  # The API server writes its status at any time.
                    raise

    async def _read(self, resource: Resource[ApiService], name: str, namespace: str) -> ApiService | None:
        """None too for what we may not read: an installation without the API needs no such right."""
        try:
            return await self._client.get(resource, name, namespace)
        except ApiError as error:
            if error.status != 403:
                raise
            return None
