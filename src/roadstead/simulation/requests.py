"""Turns the jobs of a trace into requests to the queues at hand."""

import math
from functools import cache

from roadstead.api.checks import did_you_mean, shown
from roadstead.api.core import Toleration
from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.scheduling.demand import Constraints, PodSetDemand, Request
from roadstead.scheduling.queue import Queue
from roadstead.scheduling.scheduler import Scheduler
from roadstead.simulation.queues import GPU, Queues
from roadstead.simulation.traces.model import Job, SimulationError

_ANYWHERE = Constraints(tolerations=(Toleration(operator="Exists"),))


def gpu_of(resources: frozenset[str] | set[str]) -> str:
    """The resource that a trace's GPUs are charged as."""
    return GPU if GPU in resources else min((each for each in resources if each.endswith("gpu")), default=GPU)


class Requests:
    def __init__(self, queues: Queues, scheduler: Scheduler, cpus_as: str) -> None:
        self.free: set[str] = set()
        """The resources that some job asks for, and for which its queue has no quota."""
        self.rounded: set[str] = set()
        """The resources that some job cannot share evenly among its pods."""
        self._scheduler = scheduler
        self._cpus_as = cpus_as
        self._cluster_queues = [each.key for each in queues.of(ClusterQueue)]
        if not self._cluster_queues:
            raise SimulationError("There is no ClusterQueue to replay the trace in.")
        self._meanings: dict[str, set[str]] = {}
        for local in queues.of(LocalQueue):
            for name in (local.key, local.metadata.name, local.metadata.namespace):
                self._meanings.setdefault(name.lower(), set()).add(local.spec.cluster_queue)
        self._meanings |= {name: {name} for name in self._cluster_queues}
        self._pod_sets = cache(self._work_out)

    def of(self, job: Job, number: int) -> Request | None:
        """Its key is `number`, since the names in a trace need not differ. None if it needs no quota."""
        queue = self._queue(job)
        pod_sets = self._pod_sets(queue, job.pods, job.gpus, job.cpus, job.memory)
        if not pod_sets[0].per_pod and "pods" not in queue.covered:
            return None
        return Request(
            key=str(number),
            uid=f"{number:07}",
            queue=queue.name,
            local_queue=job.queue,
            priority=job.priority,
            queued_at=job.submit,
            replaces="",
            pod_sets=pod_sets,
            time_limit=job.limit,
        )

    def _queue(self, job: Job) -> Queue:
        names = self._cluster_queues if len(self._cluster_queues) == 1 else self._meanings.get(job.queue.lower(), ())
        if len(names) > 1:
            raise SimulationError(f"{job.where}: {shown(job.queue)} leads to several queues; write NAMESPACE/NAME.")
        if not (job.queue or len(self._cluster_queues) == 1) or not (
            queue := self._scheduler.queue(min(names, default=""))
        ):
            hint = did_you_mean(job.queue, self._meanings) or f"; use one of {', '.join(self._cluster_queues[:10])}."
            raise SimulationError(f"{job.where}: there is no queue {shown(job.queue)}{hint}")
        if queue.inactive:
            raise SimulationError(f"{job.where} is for ClusterQueue {queue.name}, but {queue.inactive.message}.")
        return queue

    def _work_out(self, queue: Queue, pods: int, gpus: float, cpus: float, memory: float) -> tuple[PodSetDemand]:
        totals = {gpu_of(queue.covered): gpus, "memory": memory}
        totals[self._cpus_as] = totals.get(self._cpus_as, 0) + cpus * (1000 if self._cpus_as == "cpu" else 1)
        self.free |= {name for name, amount in totals.items() if amount and name not in queue.covered}
        self.rounded |= {name for name, n in totals.items() if n % pods and name in queue.covered - {"cpu", "memory"}}
        units = sorted((name, math.ceil(n / pods)) for name, n in totals.items() if n and name in queue.covered)
        on_node = tuple(sorted((*units, ("pods", 1))))
        return (PodSetDemand(name="main", count=pods, per_pod=tuple(units), on_node=on_node, constraints=_ANYWHERE),)
