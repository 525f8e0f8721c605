"""An Explanation's answer as text, and as JSON."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct, structs
from rich.text import Text

from roadstead.api.duration import roughly
from roadstead.api.own.explanation import Answer, Blocker
from roadstead.cli.tables import Row, printable, table


def answer_lines(answer: Answer, width: int | None, now: datetime) -> Iterator[Text]:
    yield from outlook_lines(answer, now)
    if answer.blocked_by:
        yield Text()
        heads = "IN ITS WAY", "NAMESPACE", "CLUSTER QUEUE", "STATE", "RESOURCES", "ENDS", ""
        yield from table(heads, [_row(each, now) for each in answer.blocked_by], width)
        if more := answer.blockers - len(answer.blocked_by):
            yield Text(f"and {more:,} more", style="dim")
    if answer.suggestions:
        yield Text("\nAny one of these would start it now:")
        yield from (Text(f"  - {printable(each.message)}") for each in answer.suggestions)


def outlook_lines(answer: Answer, now: datetime) -> Iterator[Text]:
    yield Text(printable(answer.reason), style="bold")
    if answer.position:
        yield Text(f"\nPlace:  {answer.position} of {answer.waiting} in ClusterQueue {answer.cluster_queue}")
    if answer.estimate_note and answer.cause != "Fits":
        start = answer.estimated_start
        when = f"{_until(start, now)}, at {start.astimezone():%Y-%m-%d %H:%M %Z}" if start else "unknown"
        yield Text("\n" * (not answer.position) + f"Start:  {when}")
        yield Text(f"        {answer.estimate_note}", style="dim")


def in_full(value: Any) -> Any:
    """With every field, even if it is empty."""
    if isinstance(value, Struct):
        return {each.encode_name: in_full(getattr(value, each.name)) for each in structs.fields(value)}
    return [in_full(each) for each in value] if isinstance(value, tuple) else None if value == "" else value


def _until(time: datetime, now: datetime) -> str:
    return f"in {roughly(seconds)}" if (seconds := (time - now).total_seconds()) >= 1 else "any moment"


def _row(blocker: Blocker, now: datetime) -> Row:
    resources = ",".join(f"{name}={amount}" for name, amount in blocker.resources.items())
    end = _until(blocker.estimated_end, now) if blocker.estimated_end else "unknown" * (blocker.role == "Running")
    cells = blocker.job or "(hidden)", blocker.namespace, blocker.cluster_queue, blocker.role, resources, end
    return *(each or None for each in cells), ""
