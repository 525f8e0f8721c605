"""A wrapper's next status, as one visit builds it up."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from roadstead.api.appwrapper.model import (
    DEPLOYED,
    PODS_READY,
    UNHEALTHY,
    AppWrapper,
    ComponentStatus,
    Phase,
)
from roadstead.api.meta import Condition, find_condition, with_condition
from roadstead.kinds.appwrapper.contents import Part, Slot
from roadstead.kinds.stopping import holds
from roadstead.kube.effects import Event, Priority, Write
from roadstead.kube.owner import Visit

SUCCEEDED = "Succeeded"
"""A component's condition. It outlasts a Job that is deleted as soon as it has finished."""


class Progress:
    def __init__(self, visit: Visit[AppWrapper]) -> None:
        self.status = visit.owner.status
        self._visit = visit
        self._events: list[Event] = []

    def condition(self, type: str) -> Condition | None:
        return find_condition(self.status.conditions, type)

    def holds(self, type: str) -> bool:
        return holds(self.status.conditions, type) is not None

    def since(self, *types: str) -> datetime:
        """When any of these last changed."""
        found = filter(None, map(self.condition, types))
        return max((each.last_transition_time for each in found), default=self._visit.now)

    def say(self, type: str, true: bool, reason: str, message: str, *, anew: bool = False) -> None:
        """`anew`: its time starts now, even if its status stays."""
        conditions = tuple(each for each in self.status.conditions if not (anew and each.type == type))
        conditions = with_condition(conditions, type, true, reason, message, now=self._visit.now)
        self.status = self.status.replace(conditions=conditions)

    def enter(self, phase: Phase, message: str) -> None:
        self.status = self.status.replace(phase=phase.value)
        if phase != Phase.RUNNING and self.holds(PODS_READY):
            self.say(PODS_READY, False, phase, message)
        if message:
            self._events.append(self._visit.event(phase, message, warning=phase == Phase.FAILED))

    def ail(self, reason: str, message: str) -> None:
        said = self.condition(UNHEALTHY)
        if not (said and said.holds and said.reason == reason):
            self._events.append(self._visit.event(UNHEALTHY, f"{reason}: {message}", warning=True))
        self.say(UNHEALTHY, True, reason, message)

    def count_retry(self) -> None:
        self.status = self.status.replace(resetting_count=self.status.resetting_count + 1)

    # Its components

    def list_components(self, parts: Iterable[Part], slots: Iterable[Slot]) -> None:
        """This forgets their conditions."""
        slots = list(slots)
        listed = (
            ComponentStatus(
                name=part.name,
                kind=part.head.kind,
                api_version=part.head.api_version,
                pod_sets=tuple(each.pods for each in slots if each.part.index == part.index),
            )
            for part in parts
        )
        self.status = self.status.replace(component_status=tuple(listed))

    def succeeded(self, part: Part) -> Condition | None:
        listed = self.status.component_status[part.index : part.index + 1]
        return holds(listed[0].conditions, SUCCEEDED) if listed else None

    def say_of(self, part: Part, true: bool, reason: str, message: str = "", type: str = DEPLOYED) -> None:
        listed = list(self.status.component_status)
        if part.index < len(listed):
            conditions = with_condition(listed[part.index].conditions, type, true, reason, message, now=self._visit.now)
            listed[part.index] = listed[part.index].replace(conditions=conditions)
        self.status = self.status.replace(component_status=tuple(listed))

    def writes(self) -> Iterator[Write]:
        stored = self._visit.owner.status
        priority = Priority.RELEASE if self.status.phase != stored.phase and stored.phase else Priority.STATUS
        return self._visit.report(stored, self.status, priority, self._events)
