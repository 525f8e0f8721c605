"""Outcomes side by side, as rows of text that the terminal and the report both show."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from roadstead.api.duration import roughly
from roadstead.simulation.outcome import Outcome, Waits

_FIGURES: dict[str, Callable[[Outcome], str]] = {
    "Utilisation": lambda each: f"{each.utilisation:.1%}",
    "Time to run all": lambda each: roughly(each.span[1] - each.span[0]),
    "Median wait": lambda each: roughly(each.waits.median),
    "Mean wait": lambda each: roughly(each.waits.mean),
    "95th percentile of waits": lambda each: roughly(each.waits.p95),
    "Worst wait": lambda each: roughly(each.waits.worst),
    "Preemptions": lambda each: f"{each.preemptions:,}",
    "Capacity lost to them": lambda each: f"{each.lost:.1%}",
    "Fairness (1 is even)": lambda each: f"{each.fairness:.2f}",
    "Jobs that ran": lambda each: f"{each.waits.jobs:,}",
    "Stopped by their time limit": lambda each: f"{each.timeouts:,}",
    "Never started": lambda each: f"{len(each.never_started):,}",
}


def tables(outcomes: Sequence[Outcome]) -> Iterator[list[list[str]]]:
    """The first row of each is its heads, and the first cell of each row its name."""
    first, policies = outcomes[0], [each.policy for each in outcomes]
    about = f"{first.capacity:g} {first.resource}" if len({each.capacity for each in outcomes}) == 1 else first.resource
    yield [[about, *policies], *([name, *map(figure, outcomes)] for name, figure in _FIGURES.items())]
    by_size = [{f"up to {size}": waits for size, waits in each.waits_by_size.items()} for each in outcomes]
    for title, groups in (("size", by_size), ("queue", [each.waits_by_queue for each in outcomes])):
        if len(names := dict.fromkeys(name for each in groups for name in each)) > 1:
            rows = ([name, *(_waits(each, name) for each in groups)] for name in names)
            yield [[f"Mean and worst wait by {title}", *policies], *rows]


def _waits(groups: Mapping[str, Waits], name: str) -> str:
    return f"{roughly(groups[name].mean)} / {roughly(groups[name].worst)}" if name in groups else "-"


def remarks(outcomes: Sequence[Outcome]) -> list[str]:
    notes = [note for each in outcomes for note in each.notes]
    for each in outcomes:
        if each.never_started:
            job, why = each.never_started[0]
            notes.append(f"Under {each.policy}, the first job that never starts is {job.name}: {why}.")
    return list(dict.fromkeys(notes))
