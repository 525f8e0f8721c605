"""Keeps the scheduler in step with the cluster, runs it, and holds its decisions until they are stored.

The scheduler is told the stored state of each Workload, with the decisions that are on their way laid over it. So quota
is taken from the moment of a decision, but is free again only once its release is stored.

An admission is given up only when no write can still store it: the Workload has moved on to another version (each
write carries the version that it was made for), or every write that was sent has been refused for certain.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object
from roadstead.kube.controller import SLICE
from roadstead.kube.writer import Writer
from roadstead.queueing.catalog import Catalog, relabelled, repoliced, respecified
from roadstead.queueing.dependencies import Dependencies
from roadstead.queueing.intake import Intake, Wait
from roadstead.scheduling.decisions import Admit, Decision, Explain, Preempt
from roadstead.scheduling.demand import Request
from roadstead.scheduling.obstacles import AwaitingPods, Behind, describe
from roadstead.scheduling.queue import Inactive
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.scheduler import Scheduler
from roadstead.scheduling.workloads import reservation_of

RESPITE = 0.1
"""The most seconds over which changes are gathered into one pass, while earlier decisions wait to be sent."""
COOLING = 5.0
"""Seconds that a Workload stays out of its queue after the API server refused to store its admission."""


@dataclass(frozen=True, slots=True)
class Explanation:
    wait: Wait
    request: Request | None = None
    tried: bool = True
    """False if all that is known is that others are ahead of it."""


class Admitter:
    def __init__(self, catalog: Catalog, writer: Writer, settings: Configuration) -> None:
        self.scheduler = scheduler = Scheduler(Rules.of(settings))
        self.intake = Intake(catalog, settings, Dependencies(catalog, writer, self._reconsider), self._reshape)
        self.admissions: dict[str, Admit] = {}
        self.preemptions: dict[str, Preempt] = {}
        self.on_workload: Callable[[str], None] = lambda key: None
        """Called when there is something new to write to a Workload. What was asked for before must not be sent."""
        self.on_queue: list[Callable[[str], None]] = []
        """Called when a ClusterQueue becomes active or inactive, or is so for another reason."""
        self.on_attempt: list[Callable[[Sequence[Decision], float], None]] = []
        """Called after each round in which a Workload was tried, with its decisions and the seconds that it took."""

        self._catalog = catalog
        self._writer = writer
        self._requests: dict[str, Request | Wait] = {}  # of the Workloads that wait
        self._cooling: dict[str, Wait] = {}
        self._outdated: OrderedDict[str, None] = OrderedDict()  # those to take in again before the next round
        self._untold: dict[str, None] = {}  # those whose reason for waiting is written once the scheduler rests
        self._states: dict[str, Inactive | None] = {}
        self._settings_changed = False
        self._stirred = asyncio.Event()
        self._stirred.set()

        catalog.flavors.on_change(lambda name, old, new: self._set(scheduler.set_flavor, name, old, new))
        catalog.cohorts.on_change(lambda name, old, new: self._set(scheduler.set_cohort, name, old, new))
        catalog.topologies.on_change(lambda name, old, new: self._set(scheduler.set_topology, name, old, new))
        catalog.checks.on_change(self._check_changed)
        catalog.cluster_queues.on_change(self._cluster_queue_changed)
        catalog.local_queues.on_change(self._local_queue_changed)
        catalog.namespaces.on_change(lambda name, old, new: self._reshape([name] if relabelled(old, new) else []))
        catalog.limit_ranges.on_change(lambda key, *_: self._reshape([key.partition("/")[0]]))
        catalog.runtime_classes.on_change(lambda *_: self._reshape(each.key for each in catalog.namespaces))
        catalog.workloads.on_change(lambda key, _, new: self._take_in(key, new))

    # Deciding

    def stir(self) -> None:
        """Call it after telling the scheduler anything."""
        self._stirred.set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            await self._stirred.wait()
            begin_by = time.monotonic() + RESPITE
            while self._writer.behind() and time.monotonic() < begin_by:
                await asyncio.sleep(SLICE)
            rest_at = time.monotonic() + SLICE
            while self._step():
                if time.monotonic() > rest_at:
                    await asyncio.sleep(0)
                    rest_at = time.monotonic() + SLICE
            self._stirred.clear()
            self._tell()
            if (due := self.scheduler.next_due()) is not None:
                alarm = loop.call_later(max(due - time.time(), 0.001), self._stirred.set)
                await self._stirred.wait()
                alarm.cancel()

    def _step(self) -> bool:
        """False if there is nothing to do."""
        if self._outdated:
            self._take_in_again()
            return True
        decisions = self._round()
        for decision in decisions or ():
            self._assume(decision)
        return decisions is not None

    def catch_up(self) -> None:
        """Tell the scheduler all that is known, without a round. A standby does no more than this."""
        while self._outdated:
            self._take_in_again()

    def _take_in_again(self) -> None:
        key, _ = self._outdated.popitem(last=False)
        if (workload := self._catalog.workloads.get(key)) and not workload.admission:
            self._take_in(key, workload)
            self.on_workload(key)

    def _round(self) -> list[Decision] | None:
        began, attempts = time.perf_counter(), self.scheduler.attempts
        decisions = self.scheduler.round(time.time())
        if self.scheduler.attempts != attempts:
            seconds = time.perf_counter() - began
            for notify in self.on_attempt:
                notify(decisions or (), seconds)
        return decisions

    def _assume(self, decision: Decision) -> None:
        match decision:
            case Admit(request):
                self.admissions[request.key] = decision
                self._requests.pop(request.key, None)
                self._untold.pop(request.key, None)
                self.on_workload(request.key)
            case Preempt(victim):
                self.preemptions[victim.key] = decision
                self._withdraw(victim.key)  # A victim whose admission was never sent has nothing to stop.
                self.on_workload(victim.key)
            case Explain(keys):
                self._untold |= dict.fromkeys(keys)

    def _tell(self) -> None:
        if self._settings_changed:
            self._settings_changed = False
            before, self._states = (
                self._states,
                {each.key: self.inactive(each.key) for each in self._catalog.cluster_queues},
            )
            for name in [name for name, state in self._states.items() if name not in before or before[name] != state]:
                self._untold |= dict.fromkeys(each.key for each in self._catalog.waiting_in(name))
                for notify in self.on_queue:
                    notify(name)
        untold, self._untold = self._untold, {}
        for key in untold.keys() & self._requests.keys():
            self.on_workload(key)

    # Looking

    def inactive(self, cluster_queue: str) -> Inactive | None:
        queue = self.scheduler.queue(cluster_queue)
        return queue.inactive if queue else Inactive("NotFound", "it does not exist")

    def explain(self, key: str) -> Explanation | None:
        """Why the Workload waits. If the scheduler has yet to make up its mind, `on_workload` follows when it has."""
        request = self._requests.get(key)
        if not isinstance(request, Request):
            return Explanation(request) if request and key not in self._outdated else None
        if self._stirred.is_set():
            self._untold[key] = None
            return None
        if inactive := self.inactive(request.queue):
            return Explanation(
                Wait("Inadmissible", f"ClusterQueue {request.queue} is inactive: {inactive.message}"), request
            )
        obstacles = self.scheduler.obstacles(key)
        reason = "Waiting" if isinstance(obstacles[0], AwaitingPods) else "Pending"
        return Explanation(Wait(reason, describe(obstacles)), request, not isinstance(obstacles[0], Behind))

    # Hearing from the cluster

    def refused(self, key: str, message: str) -> None:
        """No write of this Workload's admission has landed, or will. Others get the quota meanwhile."""
        if self.admissions.pop(key, None):
            self._cooling[key] = Wait("Inadmissible", f"The API server refused to store its admission: {message}")
            asyncio.get_running_loop().call_later(COOLING, self._cooled, key)
            self._reconsider([key])

    def _cooled(self, key: str) -> None:
        self._cooling.pop(key, None)
        self._reconsider([key])

    def _set(self, setter: Callable[..., None], name: str, old: Object | None, new: Object | None) -> None:
        if respecified(old, new):
            setter(name, new)
            self._settings_changed = True
            self.stir()

    def _check_changed(self, name: str, old: AdmissionCheck | None, new: AdmissionCheck | None) -> None:
        self._set(self.scheduler.set_check, name, old if old and new and old.active == new.active else None, new)

    def _cluster_queue_changed(self, name: str, old: ClusterQueue | None, new: ClusterQueue | None) -> None:
        self._set(self.scheduler.set_queue, name, None if repoliced(old, new) else old, new)
        if not (old and new and old.spec.namespace_selector == new.spec.namespace_selector):
            self._reconsider(each.key for each in self._catalog.waiting_in(name))
        elif respecified(old, new):
            self._reconsider([key for key, admit in self.admissions.items() if admit.request.queue == name])

    def _local_queue_changed(self, key: str, old: LocalQueue | None, new: LocalQueue | None) -> None:
        if respecified(old, new):
            self._reconsider(each.key for each in self._catalog.submitted_to[key])

    def _reshape(self, namespaces: Iterable[str]) -> None:
        for namespace in namespaces:
            self.intake.forget(namespace)
            for queue in self._catalog.local_queues_in[namespace]:
                self._reconsider(each.key for each in self._catalog.submitted_to[queue.key])

    def _reconsider(self, keys: Iterable[str]) -> None:
        """The Workloads are as they were, but what decides their fate is not."""
        for key in keys:
            if key in self.admissions:
                self._withdraw(key)
            else:
                self._outdated[key] = None  # There may be too many to keep the webhooks waiting for.
                self._stirred.set()

    def _withdraw(self, key: str) -> None:
        """Take back an admission, unless it may already be stored."""
        workload = self._catalog.workloads.get(key)
        target = WORKLOADS.group, WORKLOADS.plural, key
        if (
            key in self.admissions
            and workload
            and not self._writer.may_land(target, workload.metadata.resource_version)
        ):
            del self.admissions[key]
            self._take_in(key, workload)
            self.on_workload(key)

    def _take_in(self, key: str, workload: Workload | None) -> None:
        """No write that was sent for an earlier version of `workload` can land any more."""
        self._stirred.set()
        self._requests.pop(key, None)
        if workload is None:
            self._outdated.pop(key, None)
        admit = self.admissions.pop(key, None)
        preempt = self.preemptions.pop(key, None)
        if workload and (quota := workload.quota):
            reservation = reservation_of(workload, quota, self.intake.surroundings(workload.metadata.namespace))
            if preempt and reservation.evicted_at is None:
                self.preemptions[key] = preempt
                reservation = reservation.replace(evicted_at=time.time())
            self.scheduler.reserve(reservation)
            return

        request = self.intake.request(workload) if workload else None
        if isinstance(request, Request):
            request = self._cooling.get(key, request)
        if admit and admit.request == request and not preempt and not self.inactive(admit.request.queue):
            self.admissions[key] = admit  # Nothing that it was decided on has changed.
            return
        if request:
            self._requests[key] = request
        if isinstance(request, Request):
            self.scheduler.enqueue(request)
        else:
            self.scheduler.remove(key)
