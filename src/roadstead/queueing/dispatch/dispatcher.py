"""Gives the verdicts of MultiKueue's check, chooses each job's worker, and mirrors the job's status from there."""

from collections.abc import Iterator
from datetime import datetime

from roadstead.api.duration import parse_duration
from roadstead.api.kueue.configuration import MultiKueue
from roadstead.api.kueue.multikueue import OUT_OF_REACH
from roadstead.api.kueue.workload import AdmissionCheckState, Workload
from roadstead.api.model import merge_patch
from roadstead.api.whole import Document
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Write, patch
from roadstead.kube.versions import Versions
from roadstead.kube.writer import Writer
from roadstead.queueing.dispatch.carriers import Carrier
from roadstead.queueing.dispatch.link import Holding, Link
from roadstead.queueing.dispatch.nomination import nominate
from roadstead.queueing.dispatch.shipper import running
from roadstead.queueing.dispatch.voyages import Voyage, Voyages
from roadstead.queueing.dispatch.workers import CONNECTED, Workers
from roadstead.queueing.jobs.readiness import report_readiness
from roadstead.queueing.revision import OUT_OF_TIME, Revision
from roadstead.queueing.workloads.checks import BY_CHECK

LONGEST_BACKOFF = 300
MAX_NEWS = 400
"""Characters of what one worker says, in the check's message."""


class Dispatcher:
    def __init__(
        self, voyages: Voyages, workers: Workers, versions: Versions, writer: Writer, settings: MultiKueue
    ) -> None:
        self.voyages, self.workers, self.settings = voyages, workers, settings
        self.patience = parse_duration(settings.worker_lost_timeout)
        self.controller = Controller("MultiKueue", versions.translating(self._reconcile), writer)
        voyages.on_change.append(self.controller.retract)
        workers.on_copy.append(self.controller.retract)

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        voyage = self.voyages.get(key)
        if voyage and not voyage.workload.finished:
            visit = _Visit(self, voyage, now)
            yield from visit.while_away() if voyage.chosen else visit.while_here()
            yield from visit.revision.effects()


class _Visit:
    def __init__(self, dispatcher: Dispatcher, voyage: Voyage, now: datetime) -> None:
        self.revision = Revision(voyage.workload, now)
        self._dispatcher, self._workers = dispatcher, dispatcher.workers
        self._voyage, self._workload, self._carrier = voyage, voyage.workload, voyage.carrier

    # Until a worker is chosen

    def while_here(self) -> Iterator[Write]:
        voyage, carrier = self._voyage, self._carrier
        if carrier and self._workload.status.scheduling_stats and not self._workload.holds("Admitted"):
            yield from self._mirror(carrier, {})  # What its last copy said no longer holds.
        if not voyage.under_way:
            self.revision.change(Priority.STATUS, nominated_cluster_names=())
        elif objection := voyage.objection:
            self._say("Rejected", f"{objection[0].upper()}{objection[1:]}", Priority.EVICTION)
        elif carrier and voyage.cargo and voyage.cleared and not self._choose():
            self._nominate(carrier)

    def _candidates(self) -> tuple[str, ...]:
        """For one that follows, the worker of its lead, once the job is there."""
        if self._voyage.leads:
            return tuple(self._voyage.workers)
        lead = self._dispatcher.voyages.get(self._voyage.lead)
        return (lead.chosen,) if lead and lead.under_way and lead.chosen and lead.landed else ()

    def _choose(self) -> bool:
        key, nominated = self._workload.key, self._workload.status.nominated_cluster_names
        held = {link.name: link.holding(key) for link in self._workers.links()}
        if any(each.cargo for each in held.values()):
            return False  # An earlier copy is being removed.
        takers = [
            (admitted.last_transition_time, index, name)
            for index, name in enumerate(each for each in self._candidates() if each in nominated and each in held)
            if (theirs := held[name].workload) and self._voyage.sent(theirs, name) and running(theirs)
            if (admitted := theirs.holds("Admitted"))
        ]
        if takers:
            *_, name = min(takers)
            self.revision.change(Priority.JOB, cluster_name=name, nominated_cluster_names=())
            self._say("Pending", f"The job is being sent to {name}")
        return bool(takers)

    def _nominate(self, carrier: Carrier) -> None:
        workload, listed = self._workload, self._candidates()
        hindrances = {name: self._hindrance(name, carrier) for name in listed}
        usable = [name for name in listed if not hindrances[name] or self._workers[name].health is None]
        usable = [name for name in usable if self._workers.clusters.get(name)]
        times = [each.last_transition_time for each in workload.status.admission_checks if each.state == "Ready"]
        since = max(
            [*times, *(each.last_transition_time for each in filter(None, [workload.holds("QuotaReserved")]))],
            default=self.revision.now,
        )
        nominated = workload.status.nominated_cluster_names
        nomination = nominate(self._dispatcher.settings, listed, usable, nominated, since, self.revision.now)
        self.revision.change(Priority.ADMISSION, nominated_cluster_names=nomination.workers)
        if nomination.grows_at:
            self.revision.due(nomination.grows_at)

        said = [
            f"Offered to {', '.join(nomination.workers)}" if nomination.workers else "Not offered to any worker yet"
        ]
        if not (listed or self._voyage.leads):
            said = [f"It follows {self._voyage.lead}, which is on no worker yet"]
        said += (f"{name} {news[:MAX_NEWS]}" for name in listed if (news := hindrances[name] or self._news(name)))
        said += (f"{name} is not in the check's config" for name in nomination.workers if name not in listed)
        self._say("Pending", "; ".join(said))

    def _hindrance(self, name: str, carrier: Carrier) -> str:
        link = self._workers[name].link
        if link is None:
            return "is not connected" if self._workers.clusters.get(name) else "has no MultiKueueCluster"
        return lack.why if (lack := link.lack(carrier)) else ""

    def _news(self, name: str) -> str:
        link, key = self._workers[name].link, self._workload.key
        if link is None:
            return ""
        theirs, cargo = link.holding(key)
        if cargo or theirs is None:
            return "has yet to remove an earlier copy" if cargo else link.refusals.get(key, "")
        waiting = theirs.condition("QuotaReserved")
        return f"says: {waiting.message}" if waiting and not waiting.holds else ""

    # Once one is

    def while_away(self) -> Iterator[Write]:
        voyage, carrier, worker = self._voyage, self._carrier, self._workers[self._voyage.chosen]
        lack = worker.link.lack(carrier) if worker.link and carrier else None
        if worker.link is None or lack:
            timeout = self._dispatcher.settings.worker_lost_timeout
            if self.revision.due((lack.since if lack else worker.lost_at) + self._dispatcher.patience):
                self._give_up(f"The worker {worker.name} has been out of reach for {timeout}")
                self._let_go()
            elif voyage.under_way and voyage.check and (lack or worker.health not in (None, CONNECTED)):
                warning = f"The worker {worker.name} {OUT_OF_REACH}; after {timeout} the job is queued again"
                self._say(voyage.check.state, warning)
            return
        held = worker.link.holding(self._workload.key)
        copies = {each.key: each for of, each in held.cargo if of is carrier}
        if carrier and voyage.leads:
            yield from self._mirror(carrier, copies)
        if not voyage.under_way:
            if held == Holding(None, []):
                self._let_go()
        elif self._dispatcher.voyages.retiring(worker.name):
            self._give_up(f"The worker {worker.name} is being removed")
        elif carrier and voyage.cargo:
            self._judge(worker.link, carrier, held.workload, copies)

    def _mirror(self, carrier: Carrier, copies: dict[str, Document]) -> Iterator[Write]:
        for job in self._voyage.cargo if self._voyage.leads else ():
            copy = copies.get(job.key)
            if (self._voyage.chosen and not copy) or (status := carrier.mirrored(job, copy)) is None:
                continue
            if (changes := merge_patch(job.whole["status"], status)) and not carrier.ended(job):
                urgency = Priority.RELEASE if copy and carrier.ended(copy) else Priority.STATUS
                yield patch(carrier.resource, job, {"status": changes}, urgency, subresource="status")

    def _judge(self, link: Link, carrier: Carrier, theirs: Workload | None, copies: dict[str, Document]) -> None:
        voyage, name, lost = self._voyage, link.name, self._deleted(carrier, copies)
        end, evicted = (theirs and theirs.holds(each) for each in ("Finished", "Evicted"))
        ran_its_course = end and end.reason in ("Succeeded", "Failed")
        if theirs and running(theirs) and not lost:
            self._attend(link, carrier, theirs, copies)
        elif any(map(carrier.ended, (*voyage.cargo, *copies.values()))) or (ran_its_course and copies and not lost):
            return  # Its Workload finishes once the job here has the status of its copy.
        elif end and (end.reason == "FailedToStart" or (ran_its_course and not carrier.replaceable)):
            self.revision.finish(end.reason, f"On the worker {name}: {end.message or end.reason}")
        elif end and end.reason == "OutOfSync":
            self._give_up(f"The worker {name} takes the job for another: {end.message}", back_off=True)
        elif evicted and evicted.reason.endswith(OUT_OF_TIME):
            self.revision.deactivate(OUT_OF_TIME, f"it has had its maximum execution time on the worker {name}")
        elif evicted:
            self._give_up(f"It was evicted on the worker {name}: {evicted.message}")
        else:
            self._give_up(f"It was deleted on the worker {name}, or is no longer admitted there")

    def _deleted(self, carrier: Carrier, copies: dict[str, Document]) -> bool:
        """Whether the worker has deleted its job. A pod that has gone is made again, but cannot be while it goes."""
        voyage = self._voyage
        if not carrier.replaceable:
            return voyage.leads and voyage.landed and not copies
        going = {key for key, copy in copies.items() if copy.deleting}
        return any(pod.key in going and carrier.can_leave(pod) for pod in voyage.cargo)

    def _attend(self, link: Link, carrier: Carrier, theirs: Workload, copies: dict[str, Document]) -> None:
        """While the worker would have it run."""
        voyage, name = self._voyage, link.name
        missing = voyage.leads and any(job.key not in copies and carrier.can_leave(job) for job in voyage.cargo)
        if missing and (refusal := link.refusals.get(self._workload.key)):
            self._give_up(f"The worker {name} {refusal}", back_off=True)
        elif not voyage.leads and name not in self._candidates():
            self._give_up(f"The rest of its job has left the worker {name}")
        elif voyage.landed:
            if voyage.check and OUT_OF_REACH in voyage.check.message:
                self._say(voyage.check.state, _admitted_on(name))
            if not carrier.tells_readiness:
                report_readiness(self.revision, _ready(theirs, link.holding(voyage.lead)))
        elif not missing and (copies or not voyage.leads):
            self._land(name)

    def _land(self, name: str) -> None:
        self._say("Ready", _admitted_on(name), Priority.JOB)
        self.revision.note("MultiKueue", _admitted_on(name))
        if quota := self._workload.quota:  # The worker has placed its pods.
            placed = tuple(
                each.replace(delayed_topology_request="Ready") if each.delayed_topology_request else each
                for each in quota.pod_set_assignments
            )
            self.revision.change(Priority.JOB, admission=quota.replace(pod_set_assignments=placed))

    def _give_up(self, why: str, *, back_off: bool = False) -> None:
        check = self._voyage.check
        if not self._voyage.under_way:
            return
        self.revision.note("MultiKueue", why, warning=True)
        if check is None:
            self.revision.evict(BY_CHECK, why)
        else:
            pause = min(2 ** min(check.retry_count or 0, 16), LONGEST_BACKOFF) if back_off else None
            self._say("Retry", why, Priority.EVICTION, pause)

    def _let_go(self) -> None:
        """Only once the eviction is stored: the pods of an admitted Workload that names no worker would start here."""
        workload = self._workload
        if workload.holds("Evicted") or workload.deleting or not workload.quota:
            self.revision.change(Priority.RELEASE, cluster_name="")

    def _say(self, state: str, message: str, priority: Priority = Priority.MESSAGE, pause: int | None = None) -> None:
        def revised(check: AdmissionCheckState) -> AdmissionCheckState:
            if check.state == state:
                return check.replace(message=message)
            since = self.revision.now.replace(microsecond=0)
            return check.replace(state=state, message=message, last_transition_time=since, requeue_after_seconds=pause)

        checks = self._workload.status.admission_checks
        self.revision.change(
            priority, admission_checks=tuple(revised(c) if c is self._voyage.check else c for c in checks)
        )


def _admitted_on(worker: str) -> str:
    return f'The workload was admitted on "{worker}"'


def _ready(theirs: Workload, held: Holding) -> bool:
    """A Kueue that does not wait for pods says nothing of them."""
    if said := theirs.condition("PodsReady"):
        return said.holds
    statuses = [each.whole["status"] for _, each in held.cargo]
    return bool(statuses) and all(
        each.get("readyReplicas")
        or each.get("phase") == "Succeeded"
        or any((c.get("type"), c.get("status")) == ("Ready", "True") for c in each.get("conditions", ()))
        for each in statuses
    )
