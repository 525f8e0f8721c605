"""Kubeflow Trainer's parts, put together."""

import asyncio
import logging
from datetime import UTC, datetime
from typing import Any

from roadstead.api.core import NAMESPACES
from roadstead.api.model import encode
from roadstead.api.openapi import TemplateSchema
from roadstead.api.trainer.runtime import RUNTIME_KINDS
from roadstead.api.trainer.trainjob import TRAIN_JOB_KIND
from roadstead.kinds.served import Served, Yard
from roadstead.kinds.trainer.adapter import QueuedTrainJob
from roadstead.kinds.trainer.hooks import runtime_hooks, train_job_hooks
from roadstead.kinds.trainer.keeper import SDK_NAMESPACE, Keeper
from roadstead.kinds.trainer.runner import TrainJobRunner
from roadstead.kube.admission import Hook

log = logging.getLogger(__name__)

FURNISH_SECONDS = 10


class ServedTrainer(Served):
    crds = (TRAIN_JOB_KIND, *RUNTIME_KINDS)

    def __init__(self, yard: Yard) -> None:
        self._client = yard.client
        self._namespaces = yard.cache.informer(NAMESPACES)
        self._keeper = Keeper(yard)
        runner = TrainJobRunner(yard)
        self._runtimes = runner.runtimes
        self.queued = [QueuedTrainJob(runner.runtimes)]
        self.controllers = [runner.controller, self._keeper.controller]

    def hooks(self, schemas: TemplateSchema) -> list[Hook[Any]]:
        return [*runtime_hooks(schemas), *train_job_hooks(schemas, self._client, self._runtimes)]

    async def furnish(self, *, local: bool) -> None:
        if local and self._namespaces.get(SDK_NAMESPACE) is None:
            self._namespaces.observe(
                encode(await self._client.apply(NAMESPACES, {"metadata": {"name": SDK_NAMESPACE}}))
            )
        try:
            async with asyncio.timeout(FURNISH_SECONDS):
                while self._keeper.owes(datetime.now(UTC)):
                    await asyncio.sleep(0.02)
        except TimeoutError:
            log.warning("The built-in training runtimes are not all there yet; the operator keeps trying.")
