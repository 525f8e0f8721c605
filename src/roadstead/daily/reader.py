"""Lists objects for a user who may be allowed to see only some of them."""

from collections.abc import Callable
from typing import TypeVar

from roadstead.api.core import NAMESPACES
from roadstead.api.kueue.names import GROUP
from roadstead.api.meta import ObjectT, Resource
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client

T = TypeVar("T")


class Forbidden(RoadsteadError):
    pass


class NotServed(RoadsteadError):
    pass


class Reader:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.own_namespace = client.credentials.namespace
        self.notes: dict[str, None] = {}
        """A sentence for each thing that the user should know is left out."""

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    async def require(self, resource: Resource[ObjectT], namespace: str = "") -> list[ObjectT]:
        try:
            return await self._objects(resource, namespace)
        except ApiError as error:
            if error.status == 404:
                way_out = "install Roadstead there" if resource.group == GROUP else "run `roadstead doctor`"
                raise NotServed(
                    f"The cluster at {self.client.credentials.server} has no CRD that serves "
                    f"{resource.plural} at {resource.api_version}; {way_out}, or choose another cluster."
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
            self.note(f"You may not list {resource.kind}s, so {otherwise}.")
            return []

    async def if_there(self, resource: Resource[ObjectT], namespace: str = "") -> list[ObjectT]:
        """For objects whose absence needs no remark."""
        try:
            return await self.require(resource, namespace)
        except (Forbidden, NotServed):
            return []

    async def check_namespace(self, name: str) -> None:
        """A list of a namespace that does not exist is just empty."""
        try:
            if await self.client.get(NAMESPACES, name) is None:
                raise RoadsteadError(f"There is no namespace {name}; check -n, or create it.")
        except ApiError as error:
            if error.status != 403:
                raise

    def derived(self, derive: Callable[[ObjectT], T], stored: ObjectT) -> T:
        """`derive(stored)`, which a reader that is asked again and again may remember."""
        return derive(stored)

    async def _objects(self, resource: Resource[ObjectT], namespace: str) -> list[ObjectT]:
        return await self.client.objects(resource, namespace)
