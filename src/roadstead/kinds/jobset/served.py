"""JobSet's parts, put together."""

from typing import Any

from roadstead.api.jobset.model import JOBSET_KIND
from roadstead.api.openapi import TemplateSchema
from roadstead.kinds.jobset import exclusive
from roadstead.kinds.jobset.adapter import QueuedJobSet
from roadstead.kinds.jobset.hooks import jobset_hooks
from roadstead.kinds.jobset.runner import JobSetRunner
from roadstead.kinds.served import Served, Yard
from roadstead.kube.admission import Hook


class ServedJobSet(Served):
    crds = (JOBSET_KIND,)

    def __init__(self, yard: Yard) -> None:
        self._client = yard.client
        self.queued = [QueuedJobSet()]
        self.controllers = [JobSetRunner(yard).controller, exclusive.Followers(yard).controller]

    def hooks(self, schemas: TemplateSchema) -> list[Hook[Any]]:
        return [*jobset_hooks(schemas, self._client), exclusive.HOOK]
