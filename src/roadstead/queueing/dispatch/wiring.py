"""Puts MultiKueue's parts together."""

from collections.abc import Callable, Iterable
from typing import Any

from roadstead.api.kueue.configuration import Configuration
from roadstead.kube.client import Client
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.dispatch.carriers import Carrier, JobCarrier, ParentCarrier, PodCarrier
from roadstead.queueing.dispatch.dispatcher import Dispatcher
from roadstead.queueing.dispatch.health import HealthControllers
from roadstead.queueing.dispatch.voyages import Voyages
from roadstead.queueing.dispatch.workers import Workers
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.pods.parent import PodParent


class Dispatch:
    """Run `workers` and the `controllers`. Without a MultiKueue check, no job is watched for it."""

    def __init__(
        self,
        client: Client,
        catalog: Catalog,
        kinds: Iterable[JobKind[Any] | PodParent[Any]],
        writer: Writer,
        settings: Configuration,
        may_write: Callable[[], bool],
    ) -> None:
        cache, own = catalog.cache, settings.multi_kueue
        carriers: list[Carrier] = [PodCarrier(cache)]
        for kind in kinds:
            if kind.passage and isinstance(kind, JobKind):
                carriers.append(JobCarrier(cache, kind, kind.passage))
            elif kind.passage and isinstance(kind, PodParent):
                carriers.append(ParentCarrier(cache, kind, kind.passage))
        voyages = Voyages(catalog, carriers)
        self.workers = workers = Workers(client, voyages, settings.namespace, own.origin, may_write)
        self.controllers = [
            Dispatcher(voyages, workers, cache.versions, writer, own).controller,
            *HealthControllers(catalog, voyages, workers, writer).controllers,
        ]
