"""All the informers of one process. A custom kind's runs for as long as its CRD serves it."""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterable
from typing import Any

from roadstead.api.meta import Object, ObjectT, Resource
from roadstead.kube.client import ApiError, Client, Unreachable
from roadstead.kube.crds import DEFINITIONS, Definition
from roadstead.kube.informer import Informer
from roadstead.kube.versions import Versions

log = logging.getLogger(__name__)

_KUBERNETES_OWN = {
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization"),
        *("certificates", "coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver"),
        *("metrics", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage"),
    )
}


class Cache:
    """Declare every informer, then `run` it."""

    def __init__(self, client: Client) -> None:
        self.versions = Versions()
        self.client = client
        self._informers: dict[Resource[Object], Informer[Any]] = {}
        self._conditions: dict[Informer[Any], list[Callable[[], bool]]] = {}
        self._purposes: dict[Informer[Any], list[Callable[[], bool]]] = {}
        self._reconsider = asyncio.Event()

    def informer(self, resource: Resource[ObjectT]) -> Informer[ObjectT]:
        """Everyone who asks for the same resource shares one."""
        if resource not in self._informers:
            informer = self._informers[resource] = Informer(self.client, resource)
            if is_custom(resource):
                self._conditions[informer] = [lambda: self._version(resource) is not None]
                self._follow(lambda: self._version(resource), [self._definitions(resource)])
        return self._informers[resource]

    def _definitions(self, resource: Resource[Object]) -> Informer[Definition]:
        return self.informer(DEFINITIONS.where(fields=f"metadata.name={resource.qualified_name}"))

    def _version(self, resource: Resource[Object]) -> str | None:
        return self.versions.served(resource, self._definitions(resource)) if is_custom(resource) else resource.version

    def follow_versions(self, resource: Resource[Object], unlike: Collection[str] = ()) -> None:
        """While a custom kind's version is not served, take any other that is not `unlike` it."""
        self.versions.follow(resource, unlike, self._definitions(resource))

    def undefined(self, resource: Resource[Object]) -> bool:
        """Whether a kind that has an informer is known to have no CRD, and so no objects."""
        return is_custom(resource) and (definitions := self._definitions(resource)).live and definitions.empty

    def on_undefined(self, resource: Resource[Object], handler: Callable[[], None]) -> None:
        def check(*_: object) -> None:
            if self.undefined(resource):
                handler()

        if is_custom(resource):
            self._definitions(resource).on_change(check)
            self._definitions(resource).on_live.append(check)

    def run_while(self, informer: Informer[Any], condition: Callable[[], bool], *sources: Informer[Any]) -> None:
        """Keep `informer` stopped and empty unless `condition`, which depends on `sources` alone, holds.

        Conditions add up, and a custom kind already has one: that it is served.
        """
        self._conditions.setdefault(informer, []).append(condition)
        self._follow(condition, sources)

    def run_for(self, informer: Informer[Any], purpose: Callable[[], bool], *sources: Informer[Any]) -> None:
        """Like `run_while`, for an informer with several users: one purpose that holds is enough."""
        self._purposes.setdefault(informer, []).append(purpose)
        self._follow(purpose, sources)

    def _follow(self, condition: Callable[[], object], sources: Iterable[Informer[Any]]) -> None:
        held: object = None

        def check(*_: object) -> None:
            nonlocal held
            if held != (held := condition()):
                self._reconsider.set()

        for source in sources:
            source.on_change(check)

    def find(self, resource: Resource[ObjectT]) -> Informer[ObjectT] | None:
        return self._informers.get(resource)

    def of_kind(self, group: str, kind: str) -> list[Informer[Any]]:
        return [each for of, each in self._informers.items() if of.kind == kind and of.group == group]

    def inherit_definitions(self, other: "Cache") -> None:
        """Before `run`. CRDs are slow to list. That one is missing would end Workloads, so that is checked anew."""
        for resource, informer in self._informers.items():
            if resource.kind == DEFINITIONS.kind and (known := other.find(resource)) and not known.empty:
                informer.inherit(known)

    async def run(self) -> None:
        running: dict[Informer[Any], tuple[str, asyncio.Task[None]]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                self._reconsider.clear()
                for informer in self._informers.values():
                    resource = informer.resource
                    version = self._version(resource) if self.wants(informer) else None
                    if informer in running and running[informer][0] != version:
                        running.pop(informer)[1].cancel()
                        if version is None:
                            log.debug("No longer watching %s.", resource.qualified_name)
                            informer.clear()
                    if version and informer not in running:
                        if version != resource.version:
                            log.info(
                                "Watching %s as %s: %s is not served.",
                                resource.qualified_name,
                                version,
                                resource.version,
                            )
                        running[informer] = version, group.create_task(informer.run(version))
                await self._reconsider.wait()

    async def filled(self) -> None:
        """Wait until everything that is served has been listed. Raises what no amount of waiting would cure."""
        while behind := [
            each for each in self._informers.values() if each.essential and self.wants(each) and not each.live
        ]:
            for failure in filter(None, (informer.failure for informer in behind)):
                passing = failure.status not in (401, 403) if isinstance(failure, ApiError) else False
                if not (passing or isinstance(failure, Unreachable)):
                    raise failure
            await asyncio.sleep(0.01)

    def wants(self, informer: Informer[Any]) -> bool:
        """Whether it runs, or is about to."""
        useful = informer not in self._purposes or any(purpose() for purpose in self._purposes[informer])
        return useful and all(condition() for condition in self._conditions.get(informer, ()))


def is_custom(resource: Resource[Object]) -> bool:
    """A CRD's group has a dot, and may well end in k8s.io, as Spark's does. OpenShift's groups are aggregated."""
    group = resource.group
    return "." in group and group not in _KUBERNETES_OWN and not group.endswith(".openshift.io")
