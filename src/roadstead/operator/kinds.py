"""The kinds of job that this operator can queue."""

import logging
from typing import Any

from roadstead.api.kueue.configuration import Configuration
from roadstead.kinds.job.adapter import BatchJob
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.controller import JobController
from roadstead.queueing.jobs.default_queue import DefaultQueueMarker
from roadstead.queueing.jobs.elastic_pods import ElasticPods
from roadstead.queueing.jobs.hooks import job_hooks
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.policy import JobPolicy

log = logging.getLogger(__name__)

BUILT_IN: tuple[JobKind[Any], ...] = (BatchJob(),)


class QueuedKinds:
    def __init__(self, catalog: Catalog, writer: Writer, settings: Configuration) -> None:
        policy, kinds = JobPolicy(catalog, settings), enabled_kinds(settings)
        pods = ElasticPods(catalog)
        self.controllers = [
            DefaultQueueMarker(catalog, policy, writer).controller,
            *(JobController(kind, catalog, policy, pods, writer).controller for kind in kinds),
        ]
        self.hooks = [hook for kind in kinds for hook in job_hooks(kind, policy)]


def enabled_kinds(settings: Configuration) -> list[JobKind[Any]]:
    wanted = settings.integrations.frameworks
    if missing := sorted(set(wanted or ()) - {kind.name for kind in BUILT_IN}):
        log.warning("integrations.frameworks names kinds that Roadstead does not queue: %s.", ", ".join(missing))
    return [kind for kind in BUILT_IN if wanted is None or kind.name in wanted]
