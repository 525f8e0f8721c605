"""Results as text."""

from collections.abc import Mapping

from bench.meter import Cost
from bench.result import Result


def describe(load: str, subject: str, result: Result) -> str:
    def each(cost: Cost) -> str:
        return f"{sum(cost.writes.values()) / result.workloads:.2f}"

    settled = result.settled
    lines = {
        "writes each": f"{each(result.timed)} by then, {each(settled)} in all ({figures(settled.writes)})",
        "CPU, s": figures(result.timed.cpu),
        "API server allocations, KiB each": _number(result.timed.allocated / result.workloads / 1024),
        "peak MiB": figures(result.peak_memory),
        **{name: _number(value) for name, value in result.details.items()},
    }
    return "\n".join([f"{load}, {subject}: {_time(result.figure)}", *(f"  {k}: {v}" for k, v in lines.items())])


def table(results: Mapping[str, Mapping[str, Result]]) -> str:
    """In Markdown: each subject's figure, and the first subject's as a share of each other's."""
    first, *others = subjects = list(dict.fromkeys(subject for row in results.values() for subject in row))
    rows = [["Load", *subjects, *(f"Share of {each}" for each in others)]]
    rows.append(["---"] * len(rows[0]))
    for load, row in results.items():
        times = [_time(row[each].figure) if each in row else "" for each in subjects]
        shares = [f"{row[first].figure / row[n].figure:.2f}" if {first, n} <= row.keys() else "" for n in others]
        rows.append([load, *times, *shares])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def figures(named: Mapping[str, float], separator: str = ", ") -> str:
    return separator.join(f"{name}: {_number(value)}" for name, value in named.items()) or "none"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def _time(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"
