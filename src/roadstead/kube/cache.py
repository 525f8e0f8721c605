"""All the informers of one process. A custom kind's runs for as long as its CRD serves it."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from typing import Any

from roadstead.api.meta import Object, ObjectT, Resource
from roadstead.kube.client import ApiError, Client, Unreachable
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.informer import Informer

log = logging.getLogger(__name__)


class Cache:
    """Declare every informer, then `run` it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._informers: dict[Resource[Object], Informer[Any]] = {}
        self._conditions: dict[Informer[Any], list[Callable[[], bool]]] = {}
        self._purposes: dict[Informer[Any], list[Callable[[], bool]]] = {}
        self._reconsider = asyncio.Event()

    def informer(self, resource: Resource[ObjectT]) -> Informer[ObjectT]:
        """Everyone who asks for the same resource shares one."""
        if resource not in self._informers:
            informer = self._informers[resource] = Informer(self._client, resource)
            if is_custom(resource):
                name = resource.qualified_name
                definitions = self.informer(DEFINITIONS.where(fields=f"metadata.name={name}"))
                self.run_while(
                    informer, lambda: any(each.serves(resource.version) for each in definitions), definitions
                )
        return self._informers[resource]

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

    def _follow(self, condition: Callable[[], bool], sources: Iterable[Informer[Any]]) -> None:
        held: bool | None = None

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

    async def run(self) -> None:
        running: dict[Informer[Any], asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                self._reconsider.clear()
                for informer in self._informers.values():
                    if (wanted := self.wants(informer)) and informer not in running:
                        running[informer] = group.create_task(informer.run())
                    elif not wanted and informer in running:
                        log.debug("No longer watching %s.", informer.resource.qualified_name)
                        running.pop(informer).cancel()
                        informer.clear()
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
    # A CRD's group has a dot. Those under k8s.io are Kubernetes' own or its projects', and OpenShift's are aggregated.
    built_in = resource.group.endswith((".k8s.io", ".openshift.io")) and not resource.group.endswith(".sigs.k8s.io")
    return "." in resource.group and not built_in
