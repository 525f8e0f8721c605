"""The phases of a wrapper. Each is stored before it is acted on, so a restart of the operator repeats nothing.

Suspended -> Resuming -> Running -> Succeeded, or Failed
    ^           ^           |
    |           +------ Resetting
    +-- Suspending, from any of those three
"""

from collections.abc import Generator, Iterator
from functools import cached_property, partial
from typing import assert_never

from roadstead.api.appwrapper.inference import Uncountable
from roadstead.api.appwrapper.model import (
    APP_WRAPPERS,
    DELETING,
    DEPLOYED,
    FINALIZER,
    PODS_READY,
    QUOTA_RESERVED,
    UNHEALTHY,
    AppWrapper,
    Phase,
)
from roadstead.kinds.appwrapper import render
from roadstead.kinds.appwrapper.contents import Part, Slot, TrainingPods, parts_of, slots_of
from roadstead.kinds.appwrapper.health import Examination, Remedy, Success, Trouble, has_failed
from roadstead.kinds.appwrapper.inventory import CREATE_FAILED, Inventory
from roadstead.kinds.appwrapper.progress import Progress
from roadstead.kinds.appwrapper.removal import remove
from roadstead.kinds.appwrapper.tolerance import Tolerance
from roadstead.kinds.served import UNPAID_PAUSE, Yard
from roadstead.kube.effects import Effect, Priority, Wake, set_finalizer
from roadstead.kube.owner import Visit

_PAUSED = "DeletionPaused"


class Phases:
    def __init__(self, yard: Yard, inventory: Inventory, training: TrainingPods, visit: Visit[AppWrapper]) -> None:
        self._yard = yard
        self._inventory = inventory
        self._training = training
        self._visit = visit
        self._wrapper = visit.owner
        self._settings = yard.settings.app_wrapper
        self._parts = parts_of(visit.owner)
        self._progress = Progress(visit)

    @cached_property
    def _tolerance(self) -> Tolerance:
        return Tolerance(self._wrapper, self._settings.fault_tolerance)

    def steps(self) -> Iterator[Effect]:
        if not self._wrapper.ours:
            return
        effects = list(self._terminating() if self._wrapper.deleting else self._in_phase())
        yield from self._progress.writes()
        yield from effects

    def _in_phase(self) -> Iterator[Effect]:
        match self._wrapper.status.phase:
            case Phase.RESUMING | Phase.RUNNING | Phase.RESETTING if self._wrapper.spec.suspend:
                self._progress.enter(Phase.SUSPENDING, "It was told to stop")
            case Phase.SUSPENDED:
                yield from self._suspended()
            case Phase.RESUMING:
                yield from self._resuming()
            case Phase.RUNNING:
                yield from self._running()
            case Phase.RESETTING:
                yield from self._resetting()
            case Phase.SUSPENDING | Phase.TERMINATING:
                if (yield from self._wind_up(Phase.SUSPENDED, "It is suspended")):
                    self._progress.say(UNHEALTHY, False, Phase.SUSPENDED, "It is suspended")
                    self._progress.enter(Phase.SUSPENDED, "Its components are gone")
            case Phase.SUCCEEDED:
                yield from self._succeeded()
            case Phase.FAILED:
                yield from self._failed()
            case _:
                self._progress.list_components(self._parts, self._known_slots())
                self._progress.enter(Phase.SUSPENDED, "")

    # Starting

    def _suspended(self) -> Iterator[Effect]:
        wrapper = self._wrapper
        if wrapper.spec.suspend:
            yield from self._rest()
        elif pause := self._yard.unpaid(self._visit):
            yield pause
        elif FINALIZER not in wrapper.metadata.finalizers:
            yield from set_finalizer(APP_WRAPPERS, wrapper, FINALIZER, True)
        else:
            self._progress.say(QUOTA_RESERVED, True, Phase.RESUMING, "It is not suspended")
            self._resume("It is not suspended")

    def _resume(self, message: str) -> None:
        progress = self._progress
        progress.list_components(self._parts, self._known_slots())
        for type, true in ((DEPLOYED, True), (PODS_READY, False), (UNHEALTHY, False)):
            progress.say(type, true, Phase.RESUMING, message)
        progress.enter(Phase.RESUMING, message)

    def _resuming(self) -> Iterator[Effect]:
        for part in self._parts:
            kind = self._inventory.kind_of(part)
            if kind and (made := kind.own(self._wrapper, part.name)) and not made.deleting:
                continue
            if pause := self._yard.unpaid(self._visit):
                yield pause
            else:
                yield from self._create(part)
            return
        for part in self._parts:
            self._progress.say_of(part, True, "ComponentCreatedSuccessfully")
        self._progress.enter(Phase.RUNNING, "Its components were created")

    def _create(self, part: Part) -> Iterator[Effect]:
        visit, kind = self._visit, self._inventory.kind_of(part)
        try:
            if not self._yard.guarded():
                raise ValueError("the operator serves no webhooks, so nobody has checked its user's rights")
            if kind is None:
                raise ValueError("its kind cannot be wrapped")
            if not self._inventory.served(kind):
                raise ValueError(f"the cluster does not serve {kind.resource.qualified_name}")
            manifest = render.component(part, slots_of(part, self._training), self._settings)
            if visit.taken(kind, part.name):
                raise ValueError("one of that name exists, and belongs to something else")
            if (refusal := visit.refusal(kind, part.name)) and refusal.status in (400, 404, 422):
                raise ValueError(refusal.message)
        except ValueError as error:
            self._cannot_create(part, str(error), Remedy.NONE)
            return
        deadline = self._progress.since(DEPLOYED) + self._tolerance.admission
        hindrance = refusal.message if refusal else str(kind.stored.failure or "")
        if kind.named(self._wrapper, part.name):
            hindrance = "an earlier one of that name has yet to go"
        if hindrance and visit.now >= deadline:
            self._cannot_create(part, hindrance, Remedy.RETRY)
            return
        soon = visit.now + UNPAID_PAUSE
        yield Wake(max(deadline, soon) if kind.stored.live else soon)
        if kind.stored.live:
            yield from visit.ensure(kind, part.name, manifest.copy, Priority.JOB)

    def _cannot_create(self, part: Part, why: str, remedy: Remedy) -> None:
        self._progress.say_of(part, False, "ComponentCreationErrored", why)
        self._suffer(Trouble(CREATE_FAILED, f"{part} cannot be created: {why}", remedy))

    # Running

    def _running(self) -> Iterator[Effect]:
        if self._inventory.unseen(self._parts):
            return
        staged = {(each.part.index, each.pods.path) for each in self._known_slots() if each.staged}
        expected = {
            index: (sum(p.count for p in sets), sum(p.count for p in sets if (index, p.path) not in staged))
            for index, each in enumerate(self._wrapper.status.component_status)
            if (sets := each.pod_sets)
        }
        examination = Examination(self._visit, self._inventory, self._tolerance, self._progress)
        match verdict := examination.verdict(self._parts, expected):
            case Trouble():
                self._suffer(verdict)
            case Success(message, stragglers):
                self._progress.say(UNHEALTHY, False, Phase.SUCCEEDED, message)
                self._progress.say(QUOTA_RESERVED, stragglers, Phase.SUCCEEDED, message)
                self._progress.enter(Phase.SUCCEEDED, message)
            case Wake():
                yield verdict
            case None:
                pass
            case _:
                assert_never(verdict)

    def _suffer(self, trouble: Trouble) -> None:
        progress, limit = self._progress, self._tolerance.retry_limit
        progress.ail(trouble.reason, trouble.message)
        failed = filter(has_failed, self._inventory.pods.labelled(self._wrapper))
        terminal = [code for pod in failed for code in pod.failures.values() if self._tolerance.terminal(code)]
        if trouble.remedy == Remedy.NONE:
            progress.enter(Phase.FAILED, trouble.message)
        elif terminal:
            progress.enter(Phase.FAILED, f"The exit code {terminal[0]} allows no retry")
        elif progress.status.resetting_count >= limit:
            progress.enter(Phase.FAILED, f"It has no retry left, of {limit}")
        elif trouble.remedy == Remedy.FREE_RETRY:
            progress.enter(Phase.RESETTING, "It starts over, which does not count as a retry")
        else:
            progress.count_retry()
            progress.enter(Phase.RESETTING, f"It starts over: retry {progress.status.resetting_count} of {limit}")

    def _resetting(self) -> Iterator[Effect]:
        progress = self._progress
        if progress.holds(DEPLOYED):
            if (yield from self._remove()):
                progress.say(DEPLOYED, False, Phase.RESETTING, "Its components are gone, and will be made anew")
        elif self._visit.now < (pause_ends := progress.since(UNHEALTHY) + self._tolerance.retry_pause):
            yield Wake(pause_ends)
        else:
            self._resume("Its pause is over")

    # Ending

    def _succeeded(self) -> Iterator[Effect]:
        progress = self._progress
        expiry = progress.since(QUOTA_RESERVED) + self._tolerance.success_ttl
        if not progress.holds(DEPLOYED):
            yield from self._rest()
        elif self._visit.now < expiry and not progress.holds(QUOTA_RESERVED):
            yield Wake(expiry)
        else:
            yield from self._wind_up(Phase.SUCCEEDED, "It has succeeded, and its components are gone")

    def _failed(self) -> Iterator[Effect]:
        progress, hold = self._progress, self._tolerance.failure_hold
        if not (progress.holds(DEPLOYED) or progress.holds(QUOTA_RESERVED)):
            yield from self._rest()
            return
        if hold and not (self._wrapper.spec.suspend or progress.holds(DELETING)):
            said = progress.condition(DELETING)
            message = "Its components are kept for inspection, with their quota; suspend it to let them go"
            progress.say(DELETING, False, _PAUSED, message, anew=not (said and said.reason == _PAUSED))
            if self._visit.now < (hold_ends := progress.since(DELETING) + hold):
                yield Wake(hold_ends)
                return
        yield from self._wind_up(Phase.FAILED, "It has failed, and its components are gone")

    def _terminating(self) -> Iterator[Effect]:
        finalizers = self._wrapper.metadata.finalizers
        if FINALIZER not in finalizers:
            return
        if "orphan" not in finalizers and not (yield from self._remove()):
            if self._wrapper.status.phase != Phase.TERMINATING:
                self._progress.enter(Phase.TERMINATING, "It is being deleted")
        elif len(finalizers) > 1 and self._progress.holds(QUOTA_RESERVED):  # It will outlast ours.
            self._release(Phase.TERMINATING, "It is being deleted")
        else:
            self._progress = Progress(self._visit)
            yield from set_finalizer(APP_WRAPPERS, self._wrapper, FINALIZER, False)

    def _remove(self) -> Generator[Effect, None, bool]:
        return remove(self._visit, self._inventory, self._parts, self._tolerance, self._progress)

    def _wind_up(self, phase: Phase, message: str) -> Generator[Effect, None, bool]:
        if gone := (yield from self._remove()):
            self._release(phase, message)
        return gone

    def _release(self, phase: Phase, message: str) -> None:
        for type in (DEPLOYED, QUOTA_RESERVED):
            self._progress.say(type, False, phase, message)

    def _rest(self) -> Iterator[Effect]:
        """Nothing should exist. A creation that had no answer can still have landed since."""
        for kind, stray in self._inventory.components(self._wrapper):
            yield from self._visit.remove(kind, [stray])
        yield from set_finalizer(APP_WRAPPERS, self._wrapper, FINALIZER, False)

    def _known_slots(self) -> Iterator[Slot]:
        """A part whose pods cannot be told is left out here, and fails the wrapper when it is to be created."""
        for slots in (partial(slots_of, part, self._training) for part in self._parts):
            try:
                yield from slots()
            except Uncountable:
                continue
