"""Puts the controllers and hooks together."""

import asyncio
from collections.abc import Callable
from typing import Any

from roadstead.api.kueue.configuration import Configuration, Metrics
from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.openapi import TemplateSchema
from roadstead.kube.access import Access
from roadstead.kube.admission import Hook
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client
from roadstead.kube.writer import Writer
from roadstead.operator.journal import log_milestone
from roadstead.operator.kinds import Kinds
from roadstead.operator.metrics.backlog import Backlog
from roadstead.operator.metrics.gauges import Gauges
from roadstead.operator.metrics.recorder import Recorder
from roadstead.operator.metrics.series import Series
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.dispatch.wiring import Dispatch
from roadstead.queueing.foresight.explainer import Explainer
from roadstead.queueing.hooks import kueue_hooks
from roadstead.queueing.milestones import Milestones
from roadstead.queueing.priorities import PriorityController
from roadstead.queueing.queues import QueueControllers
from roadstead.queueing.topology.placer import Placer
from roadstead.queueing.topology.survey import Survey
from roadstead.queueing.topology.ungater import Ungater
from roadstead.queueing.usage.meter import Meter
from roadstead.queueing.visibility.positions import Positions
from roadstead.queueing.workloads.wiring import workload_controllers


class Standby:
    """As much of an operator as answers hooks. Its cache lags, so a new leader reads all but CRDs anew."""

    def __init__(self, client: Client, settings: Configuration, templates: TemplateSchema) -> None:
        self.cache = Cache(client)
        writer = Writer(client, self.cache)
        writer.idle = True
        catalog = Catalog(self.cache)
        admitter = Admitter(catalog, writer, settings)  # It decides nothing, but can be asked.
        Survey(catalog, admitter)
        kinds = Kinds(client, catalog, admitter, writer, settings)
        explainer = Explainer(catalog, admitter, Meter(catalog, admitter, writer), Access(client), kinds.queued)
        self.hooks = _hooks(kinds, explainer, templates)


def _hooks(kinds: Kinds, explainer: Explainer, templates: TemplateSchema) -> list[Hook[Any]]:
    return [*kueue_hooks(templates), explainer.hook, *kinds.hooks(templates)]


class Operator:
    def __init__(
        self, client: Client, settings: Configuration, may_write: Callable[[], bool], margin: float | None
    ) -> None:
        self.cache = Cache(client)
        self._writer = writer = Writer(client, self.cache, may_write, margin)
        self._catalog = catalog = Catalog(self.cache)
        self._admitter = admitter = Admitter(catalog, writer, settings)
        self._kinds = Kinds(client, catalog, admitter, writer, settings)
        self._usage = Meter(catalog, admitter, writer)
        self._explainer = Explainer(catalog, admitter, self._usage, Access(client), self._kinds.queued)
        survey = Survey(catalog, admitter)
        placer = Placer(catalog, admitter, survey, writer)
        self._queues = QueueControllers(catalog, admitter, writer)
        self._dispatch = Dispatch(client, catalog, self._kinds.queued, writer, settings, may_write)
        self._controllers = [
            placer.controller,
            Ungater(catalog, survey, placer, writer).controller,
            *workload_controllers(catalog, admitter, writer, settings),
            PriorityController(catalog, writer).controller,
            admitter.intake.dependencies.controller,
            self._usage.controller,
            *self._queues.controllers,
            *self._kinds.controllers,
            *self._dispatch.controllers,
        ]
        self.positions = Positions(catalog, admitter.scheduler)
        self._milestones = Milestones(catalog, admitter)
        self._milestones.listeners.append(log_milestone)

    def meter(self, settings: Metrics) -> tuple[Gauges, Series, Backlog]:
        """Begin to count. Without this, metrics cost nothing."""
        recorder = Recorder(self.cache, self._catalog, self._admitter, self._milestones, settings.local_queue_metrics)
        self._dispatch.workers.on_offer.append(recorder.offered)
        gauges = Gauges(self._catalog, self._admitter, self._queues.tally, settings)
        return gauges, recorder.series, Backlog(self._writer)

    def hooks(self, templates: TemplateSchema) -> list[Hook[Any]]:
        return _hooks(self._kinds, self._explainer, templates)

    async def furnish(self, *, local: bool) -> None:
        """Wait for the objects that users count on, such as the built-in runtimes. `run` must have been started."""
        for each in self._kinds.served:
            await each.furnish(local=local)

    def conversion_can_wait(self, kind: str) -> bool:
        """Admissions go before the API server's copies of Workloads in an earlier version."""
        return kind == WORKLOADS.kind and self._writer.behind()

    async def finish(self) -> bool:
        """Write nothing more. Returns whether another process can take over at once."""
        return await self._writer.finish()

    async def run(self) -> None:
        """Decide and write. The cache must be filled first: until then, quota that is held would look free."""
        self._usage.tell_budgets()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._admitter.run())
            group.create_task(self._writer.run())
            group.create_task(self._dispatch.workers.run())
            for controller in self._controllers:
                group.create_task(controller.run())
