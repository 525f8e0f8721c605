"""The kinds of job that this operator can queue."""

import logging
from typing import Any

from roadstead.api.kueue.configuration import Configuration
from roadstead.kinds.deployment.adapter import QueuedDeployment
from roadstead.kinds.job.adapter import BatchJob
from roadstead.kinds.statefulset.adapter import QueuedStatefulSet
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.controller import JobController
from roadstead.queueing.jobs.default_queue import DefaultQueueMarker
from roadstead.queueing.jobs.elastic_pods import ElasticPods
from roadstead.queueing.jobs.hooks import job_hooks
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.pods.controller import PodController
from roadstead.queueing.pods.hooks import pod_hooks
from roadstead.queueing.pods.parent import PodParent
from roadstead.queueing.pods.parent_hooks import parent_hooks
from roadstead.queueing.pods.parents import Parents

log = logging.getLogger(__name__)

JOBS: tuple[JobKind[Any], ...] = (BatchJob(),)
POD_PARENTS: tuple[PodParent[Any], ...] = (QueuedDeployment(), QueuedStatefulSet())
PLAIN_PODS = "pod"


class QueuedKinds:
    def __init__(self, catalog: Catalog, writer: Writer, settings: Configuration) -> None:
        policy, enabled = JobPolicy(catalog, settings), enabled_names(settings)
        kinds = [kind for kind in JOBS if kind.name in enabled]
        pods = ElasticPods(catalog)
        self.controllers = [
            DefaultQueueMarker(catalog, policy, writer).controller,
            *(JobController(kind, catalog, policy, pods, writer).controller for kind in kinds),
        ]
        self.hooks = [hook for kind in kinds for hook in job_hooks(kind, policy)]

        parents = Parents(catalog, policy, (kind for kind in POD_PARENTS if kind.name in enabled))
        if parents.kinds or PLAIN_PODS in enabled:
            self.controllers.append(PodController(catalog, policy, parents, writer).controller)
            self.hooks += pod_hooks(policy, parents, (kind.resource for kind in kinds), plain=PLAIN_PODS in enabled)
            self.hooks += (hook for kind in parents.kinds.values() for hook in parent_hooks(kind, policy))


def enabled_names(settings: Configuration) -> set[str]:
    served = {PLAIN_PODS, *(kind.name for kind in JOBS), *(kind.name for kind in POD_PARENTS)}
    wanted = set(settings.integrations.frameworks or served)
    if missing := sorted(wanted - served):
        log.warning("integrations.frameworks names kinds that Roadstead does not queue: %s.", ", ".join(missing))
    return wanted & served
