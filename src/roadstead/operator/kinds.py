"""The kinds of job that this operator runs, and those that it can queue."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from roadstead.api.batch import JOBS
from roadstead.api.crd import CustomKind
from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.openapi import TemplateSchema
from roadstead.api.own.crds import OWN_KINDS
from roadstead.kinds.deployment.adapter import QueuedDeployment
from roadstead.kinds.job.adapter import BatchJob
from roadstead.kinds.served import Served, Yard
from roadstead.kinds.statefulset.adapter import QueuedStatefulSet
from roadstead.kube.admission import Hook, in_all_versions
from roadstead.kube.client import Client
from roadstead.kube.writer import Writer
from roadstead.operator.families import Family, Mode, families
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.foresight.drafts import warnings
from roadstead.queueing.jobs.controller import JobController
from roadstead.queueing.jobs.default_queue import DefaultQueueMarker
from roadstead.queueing.jobs.elastic_pods import ElasticPods
from roadstead.queueing.jobs.hooks import job_hooks
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.onlooker import Onlooker
from roadstead.queueing.jobs.policy import JobPolicy
from roadstead.queueing.pods.controller import PodController
from roadstead.queueing.pods.hooks import pod_hooks
from roadstead.queueing.pods.parent import PodParent
from roadstead.queueing.pods.parent_hooks import parent_hooks
from roadstead.queueing.pods.parents import Parents
from roadstead.queueing.workloads.strays import Strays

log = logging.getLogger(__name__)

RUN_BY_KUBERNETES: tuple[JobKind[Any] | PodParent[Any], ...] = (BatchJob(), QueuedDeployment(), QueuedStatefulSet())
PLAIN_PODS = "pod"


def crds(settings: Configuration) -> tuple[CustomKind, ...]:
    """Those of queueing, and of the kinds that are managed."""
    return (
        *KUEUE_KINDS,
        *OWN_KINDS,
        *(crd for family, mode in families(settings).items() if mode == "manage" for crd in family.crds),
    )


class Kinds:
    def __init__(
        self, client: Client, catalog: Catalog, admitter: Admitter, writer: Writer, settings: Configuration
    ) -> None:
        self._guarded = False
        yard = Yard(client, catalog.cache, writer, settings.roadstead, settings.namespace, lambda: self._guarded)
        modes = {family: mode for family, mode in families(settings).items() if mode != "off"}
        self._unlike = {each: family.unlike_versions for family in modes for each in family.resources}
        for resource, versions in self._unlike.items():
            catalog.cache.follow_versions(resource, versions)

        self.served: list[Served] = []
        family_of: dict[JobKind[Any] | PodParent[Any], Family] = {}
        for family, mode in modes.items():
            if mode == "manage" and family.management:
                self.served.append(served := family.management.served(yard))
                family_of |= dict.fromkeys(served.queued, family)
            else:
                family_of |= dict.fromkeys(family.adapters(yard), family)
        queueable = [*RUN_BY_KUBERNETES, *family_of]
        declared = {kind.name for kind, family in family_of.items() if not family.built_in}
        known = {name: kind.name for kind in queueable for name in (kind.name, *getattr(kind, "also_named", ()))}
        policy, enabled = JobPolicy(catalog, settings), _enabled(settings, known) | declared

        kinds = [kind for kind in queueable if isinstance(kind, JobKind) and kind.name in enabled]
        elsewhere = _run_elsewhere(modes)
        onlooker, pods = Onlooker(catalog, [k for k in kinds if family_of.get(k) in elsewhere]), ElasticPods(catalog)
        queues = {kind.resource: JobController(kind, catalog, policy, pods, onlooker, writer) for kind in kinds}
        yard.queues.update({resource: each.paid_for for resource, each in queues.items()})
        self.queued = [kind for kind in queueable if kind.name in enabled]
        strays = {(each.group, each.kind) for family in families(settings) for each in (JOBS, *family.jobs)}
        strays -= {*((kind.resource.group, kind.resource.kind) for kind in self.queued), *policy.lineage.external}
        self.controllers = [
            *([Strays(catalog, strays, writer).controller] if strays else ()),
            DefaultQueueMarker(catalog, policy, writer).controller,
            *(each.controller for each in queues.values()),
            *(controller for each in self.served for controller in each.controllers),
        ]
        self._hooks: list[Hook[Any]] = []
        for kind in kinds:
            name = kind.name if kind.name in declared else kind.resource.kind.lower()
            self._hooks += job_hooks(kind, policy, catalog.workloads, name, partial(warnings, catalog, admitter, kind))

        parents = Parents(catalog, policy, (k for k in queueable if isinstance(k, PodParent) and k.name in enabled))
        if parents.kinds or PLAIN_PODS in enabled:
            self.controllers.append(PodController(catalog, policy, parents, writer).controller)
            self._hooks += pod_hooks(policy, parents, onlooker, queues, plain=PLAIN_PODS in enabled)
            self._hooks += (hook for kind in parents.kinds.values() for hook in parent_hooks(kind, policy))

    def hooks(self, schemas: TemplateSchema) -> list[Hook[Any]]:
        """Whoever asks for them must have them registered before the controllers run."""
        self._guarded = True
        hooks = []
        for hook in (*(hook for each in self.served for hook in each.hooks(schemas)), *self._hooks):
            hooks += in_all_versions(hook, self._unlike[hook.resource]) if hook.resource in self._unlike else [hook]
        return hooks


def _run_elsewhere(modes: Mapping[Family, Mode]) -> set[Family]:
    """Those whose pods another operator makes and stops."""
    queued = {family.name for family, mode in modes.items() if mode == "queue-only"}
    return {family for family in modes if queued & {family.name, family.built_on}}


def _enabled(settings: Configuration, queueable: dict[str, str]) -> set[str]:
    """`queueable` has the kind that each name in the configuration stands for."""
    served = {PLAIN_PODS: PLAIN_PODS} | queueable
    wanted = set(settings.integrations.frameworks or served)
    if missing := sorted(wanted - served.keys()):
        log.warning("integrations.frameworks names kinds that Roadstead does not queue: %s.", ", ".join(missing))
    return {served[name] for name in wanted & served.keys()}
