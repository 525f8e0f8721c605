"""The policies that an administrator adds to a ClusterQueue by annotation."""

from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeAlias, get_args

from roadstead.api.checks import Errors, check_qualified_name, did_you_mean, entry, shown
from roadstead.api.duration import parse_duration
from roadstead.api.meta import FieldError, Object
from roadstead.api.model import Model
from roadstead.api.own import names
from roadstead.api.quantity import parse_quantity, whole_units

Period: TypeAlias = Literal["day", "week", "month"]

MAX_BUDGETS = 16
MAX_PRIORITY_PER_HOUR = 1_000_000


class Policy(Model):
    """With the defaults, a queue decides as Kueue's does."""

    backfill: bool = False
    min_runtime: float = 0
    """Seconds."""
    ageing: float = 0
    """Priority gained in a second of waiting."""
    budget: tuple[tuple[str, int], ...] = ()
    """For each resource, whole units times seconds."""
    period: Period = "month"


def read_policy(queue: Object) -> Policy | FieldError:
    """The policy, or the first thing that is wrong with it."""
    fields, errors = _read(queue.metadata.annotations)
    return errors[0] if errors else Policy(**fields)


def check_policy(queue: Object) -> Errors:
    annotations = queue.metadata.annotations
    yield from _read(annotations)[1]
    for key in annotations:
        if key in names.JOB_ANNOTATIONS:
            yield FieldError(entry("metadata.annotations", key), "belongs on a job")
        elif key not in names.QUEUE_ANNOTATIONS and (hint := misspelt(key, names.QUEUE_ANNOTATIONS)):
            yield FieldError(entry("metadata.annotations", key), f"is not known{hint}")


def check_budget(queue: Object, covered: Collection[str]) -> Errors:
    """A budget for a resource that has no quota would limit nothing."""
    policy = read_policy(queue)
    for resource, _ in policy.budget if isinstance(policy, Policy) else ():
        if resource not in covered:
            problem = f"names {resource}, which is not among the coveredResources"
            yield FieldError(entry("metadata.annotations", names.BUDGET), problem)


def misspelt(key: str, known: tuple[str, ...]) -> str:
    """The end of a message, if `key` is in our group and close to one that is known."""
    group, _, word = key.partition("/")
    return did_you_mean(word, [each.partition("/")[2] for each in known]) if group == names.GROUP else ""


def period_around(period: Period, time: float) -> tuple[float, float]:
    """When the day, week or month that holds `time` begins and ends, in UTC. Weeks begin on Monday."""
    day = datetime.fromtimestamp(time, UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if period == "month":
        start = day.replace(day=1)
        return start.timestamp(), (start + timedelta(days=31)).replace(day=1).timestamp()
    start = day - timedelta(days=day.weekday() if period == "week" else 0)
    return start.timestamp(), (start + timedelta(days=7 if period == "week" else 1)).timestamp()


def read_length(text: str) -> float:
    """Seconds. Raises `ValueError`."""
    if (seconds := parse_duration(text.strip()).total_seconds()) < 0:
        raise ValueError(f"cannot be negative, as {shown(text)} is")
    return seconds


def _read(annotations: Mapping[str, str]) -> tuple[dict[str, Any], list[FieldError]]:
    fields, errors = {}, []
    for key, (field, read) in _READERS.items():
        if key in annotations:
            try:
                fields[field] = read(annotations[key])
            except ValueError as error:
                errors.append(FieldError(entry("metadata.annotations", key), str(error)))
    return fields, errors


def _word(text: str, words: tuple[str, ...]) -> str:
    if (word := text.strip().lower()) not in words:
        raise ValueError(f"must be {', '.join(words[:-1])} or {words[-1]}, not {shown(text)}")
    return word


def _ageing(text: str) -> float:
    try:
        if 0 <= (per_hour := float(text)) <= MAX_PRIORITY_PER_HOUR:
            return per_hour / 3600
    except ValueError:
        pass
    raise ValueError(f"must be a number from 0 to {MAX_PRIORITY_PER_HOUR}, not {shown(text)}")


def _budget(text: str) -> tuple[tuple[str, int], ...]:
    budget: dict[str, int] = {}
    if len(items := [each for each in text.split(",") if each.strip()]) > MAX_BUDGETS:
        raise ValueError(f"may name at most {MAX_BUDGETS} resources")
    for item in items:
        resource, equals, hours = (each.strip() for each in item.partition("="))
        if not equals or any(check_qualified_name(resource, "")):
            raise ValueError(f"{shown(item)} is not a resource with its hours, such as nvidia.com/gpu=500")
        if resource in budget:
            raise ValueError(f"names {resource} twice")
        budget[resource] = whole_units(resource, parse_quantity(hours) * 3600)
        if budget[resource] <= 0:
            raise ValueError(f"the hours of {resource} must be above 0; to allow none, set its quota to 0")
    return tuple(sorted(budget.items()))


_READERS: dict[str, tuple[str, Callable[[str], object]]] = {
    names.BACKFILL: ("backfill", lambda text: _word(text, ("true", "false")) == "true"),
    names.MIN_RUNTIME: ("min_runtime", read_length),
    names.PRIORITY_PER_HOUR: ("ageing", _ageing),
    names.BUDGET: ("budget", _budget),
    names.BUDGET_PERIOD: ("period", lambda text: _word(text, get_args(Period))),
}
