"""Turns a waiting Workload into a request for the scheduler, or says what keeps it out of its queue."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import msgspec

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.names import ADMISSION_GATED_BY_ANNOTATION, QUEUE_LABEL
from roadstead.api.kueue.workload import Workload
from roadstead.api.own.terms import HELD, HELD_MESSAGE, is_held
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.dependencies import Dependencies
from roadstead.queueing.devices.pricing import DevicePricing, UnknownCharge
from roadstead.scheduling.demand import Request
from roadstead.scheduling.workloads import Surroundings, request_of


class Wait(NamedTuple):
    """Why a Workload has no quota, as its QuotaReserved condition says it."""

    reason: str
    message: str


def wants_quota(workload: Workload) -> bool:
    """Whether it counts as pending."""
    reserved = workload.condition("QuotaReserved")
    on_hold = reserved is not None and reserved.reason == "OnHold"
    return workload.spec.active and not (workload.admission or workload.finished or workload.deleting or on_hold)


class Intake:
    def __init__(
        self,
        catalog: Catalog,
        settings: Configuration,
        dependencies: Dependencies,
        on_change: Callable[[Iterable[str]], None],
    ) -> None:
        """`on_change` is called with the namespaces whose pods' devices may now cost something else."""
        self._devices = DevicePricing(catalog.cache, settings.resources, on_change)
        self.dependencies = dependencies
        self._resources = settings.resources
        self._timeouts_requeue = settings.wait_for_pods_ready.requeuing_strategy.timestamp == "Eviction"
        self._catalog = catalog
        self._surroundings: dict[str, Surroundings] = {}

    def forget(self, namespace: str) -> None:
        """What shapes the pods of this namespace has changed."""
        self._surroundings.pop(namespace, None)

    def request(self, workload: Workload, *, heed_dependencies: bool = True) -> Request | Wait | None:
        """None if it does not ask for quota just now, and its conditions already tell why."""
        catalog, namespace, name = self._catalog, workload.metadata.namespace, workload.spec.queue_name
        if not wants_quota(workload):
            return None
        if is_held(workload):
            return Wait(HELD, HELD_MESSAGE)
        if gates := workload.metadata.annotations.get(ADMISSION_GATED_BY_ANNOTATION):
            return Wait("AdmissionGated", f"Admission is gated by {gates}")
        if not name:
            return _inadmissible(f"It names no LocalQueue; give its job the label {QUEUE_LABEL}")
        local_queue = catalog.local_queues.get(workload.local_queue_key)
        if local_queue is None:
            return _inadmissible(f"LocalQueue {name} doesn't exist in namespace {namespace}")
        if local_queue.spec.stop_policy != "None":
            return _inadmissible(f"LocalQueue {name} is stopped")
        name = local_queue.spec.cluster_queue
        queue = catalog.cluster_queues.get(name)
        if queue is None:
            return _inadmissible(f"ClusterQueue {name} doesn't exist")
        if _sitting_out(workload):
            return None
        if not catalog.selects(queue.spec.namespace_selector, namespace):
            hint = "" if queue.spec.namespace_selector else " (it has none, which matches no namespace; {} matches all)"
            return Wait(
                "Pending", f"Namespace {namespace} doesn't match the namespaceSelector of ClusterQueue {name}{hint}"
            )
        if heed_dependencies and (hindrance := self.dependencies.hindrance(workload)):
            return Wait(*hindrance)
        if not workload.spec.pod_sets:
            return _inadmissible("It has no pod sets")
        try:
            return request_of(workload, name, self.surroundings(namespace), timeouts_requeue=self._timeouts_requeue)
        except UnknownCharge as error:
            return _inadmissible(f"Its devices cannot be charged to a quota: {error}")
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            return Wait("Pending", f"Its pods could not be created: {error}")

    def surroundings(self, namespace: str) -> Surroundings:
        if namespace not in self._surroundings:
            overheads = {each.key: each.overhead.pod_fixed for each in self._catalog.runtime_classes}
            limits = self._catalog.limits_in(namespace)
            self._surroundings[namespace] = Surroundings(
                limits, overheads, self._resources, partial(self._devices.charge, namespace)
            )
        return self._surroundings[namespace]


def _sitting_out(workload: Workload) -> bool:
    """It was evicted, and has yet to be put back."""
    requeued, backoff = workload.condition("Requeued"), workload.status.requeue_state
    return bool((requeued and not requeued.holds) or (backoff and backoff.requeue_at))


def _inadmissible(message: str) -> Wait:
    return Wait("Inadmissible", message)
