"""Watches over a container that runs: its postStart hook and its probes."""

import asyncio
from collections.abc import AsyncIterator
from typing import Protocol

from roadstead.local.node.objects import Probe
from roadstead.local.node.pods.actions import Actor
from roadstead.local.node.pods.place import Place


class Minded(Protocol):
    def report(self, *, ready: bool) -> None:
        """It has started."""

    async def give_up(self, grace: int | None) -> None: ...


class Minder:
    def __init__(self, actor: Actor, place: Place, minded: Minded) -> None:
        self._actor = actor
        self._spec = actor.container
        self._place = place
        self._minded = minded
        self._began = asyncio.get_running_loop().time()

    async def run(self) -> None:
        """Cancel it when the container has ended."""
        spec = self._spec
        if spec.lifecycle.post_start and (problem := await self._actor.perform(spec.lifecycle.post_start)):
            self._place.note("FailedPostStartHook", f"The postStart hook of {spec.name}: {problem}", warning=True)
            await self._minded.give_up(None)
        elif spec.startup_probe and not await anext(self._verdicts("Startup", spec.startup_probe)):
            await self._minded.give_up(spec.startup_probe.termination_grace_period_seconds)
        else:
            one_off = spec in self._place.pod.spec.init_containers and spec.restart_policy != "Always"
            self._minded.report(ready=not (spec.readiness_probe or one_off))
            await asyncio.gather(self._keep_alive(), self._keep_ready())

    async def _keep_alive(self) -> None:
        if probe := self._spec.liveness_probe:
            async for alive in self._verdicts("Liveness", probe):
                if not alive:
                    await self._minded.give_up(probe.termination_grace_period_seconds)

    async def _keep_ready(self) -> None:
        if probe := self._spec.readiness_probe:
            async for ready in self._verdicts("Readiness", probe):
                self._minded.report(ready=ready)

    async def _verdicts(self, name: str, probe: Probe) -> AsyncIterator[bool]:
        """One for each try after which enough in a row have gone the same way."""
        loop, streak, passed = asyncio.get_running_loop(), 0, False
        due = self._began + probe.initial_delay_seconds
        while True:
            await asyncio.sleep(due - loop.time())
            due = loop.time() + probe.period_seconds
            try:
                async with asyncio.timeout(probe.timeout_seconds):
                    problem = await self._actor.perform(probe)
            except TimeoutError:
                problem = f"no answer within {probe.timeout_seconds} s"
            if problem:
                self._place.note("Unhealthy", f"{name} probe of {self._spec.name} failed: {problem}", warning=True)
            streak, passed = streak + 1 if passed != bool(problem) else 1, not problem
            if streak >= (probe.success_threshold if passed else probe.failure_threshold):
                yield passed
