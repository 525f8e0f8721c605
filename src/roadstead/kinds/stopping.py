"""How a job that Roadstead runs tells its queue that its pods are gone, in its status alone.

The condition Stopping is there while a job that is suspended, finished or being deleted may still have pods. A
controller writes it together with Suspended, and starts no pod while the stored status says Suspended. So Suspended
without Stopping means that nothing runs, or is about to.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from roadstead.api.meta import Condition, Conditions, find_condition, with_condition
from roadstead.api.pytorch import JobCondition
from roadstead.kube.effects import Event
from roadstead.kube.owner import Visit

SUSPENDED = "Suspended"
STOPPING = "Stopping"
STOPPING_REASON = "PodsRemain"
STOPPING_MESSAGE = "Some of its pods have yet to stop"


def holds(conditions: Iterable[Condition], type: str) -> Condition | None:
    found = find_condition(conditions, type)
    return found if found and found.holds else None


def with_fact(conditions: Conditions, type: str, true: bool, reason: str, message: str, now: datetime) -> Conditions:
    """A condition is first added only as True, and is left as it is while it stays False."""
    if not true and not holds(conditions, type):
        return conditions
    return with_condition(conditions, type, true, reason, message, now=now)


def with_stopping(conditions: Conditions, stopping: bool, now: datetime) -> Conditions:
    """It goes first, because `kubectl get` shows the last condition as the state."""
    others = tuple(each for each in conditions if each.type != STOPPING)
    if not stopping:
        return others
    said = find_condition(conditions, STOPPING)
    return *(
        (said,) if said else with_condition((), STOPPING, True, STOPPING_REASON, STOPPING_MESSAGE, now=now)
    ), *others


def winding_down(conditions: Iterable[Condition | JobCondition], suspend: bool) -> bool:
    """Whether pods may be left, going by the status that our controller writes. `suspend` is from the spec."""
    true = {each.type for each in conditions if each.status == "True"}
    return STOPPING in true or (suspend and SUSPENDED not in true)


def news(
    visit: Visit[Any], old: Conditions, new: Conditions, *, warnings: Iterable[str] = ("Failed",)
) -> Iterator[Event]:
    """An Event for each condition that has changed."""
    for each in new:
        if each not in old and each.type != STOPPING:
            yield visit.event(each.reason, each.message, warning=each.holds and each.type in warnings)
