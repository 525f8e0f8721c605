"""One HTML page with the figures and plots. It has no script, and needs no other file."""

import math
from collections.abc import Callable, Iterable, Sequence
from html import escape
from itertools import accumulate

from roadstead.api.duration import roughly
from roadstead.simulation.comparison import remarks, tables
from roadstead.simulation.outcome import Outcome
from roadstead.simulation.traces.model import SimulationError

_STEPS = 200
_LEFT, _TOP, _WIDTH, _HEIGHT = 70, 12, 720, 200
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.1rem; margin: 2rem 0 0.2rem; }
table { border-collapse: collapse; margin: 1.5rem 0; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.6rem; text-align: right; border-bottom: 1px solid #8884; }
th:first-child { text-align: left; }
tbody th { font-weight: normal; }
svg text { fill: currentColor; font-size: 12px; }
svg line { stroke: #8884; }
polyline { fill: none; stroke-width: 1.8; stroke-linejoin: round; }
.key { margin-right: 1.2rem; padding-left: 0.4rem; border-left: 1.2rem solid; }
"""


def html_report(outcomes: Sequence[Outcome]) -> str:
    if not outcomes:
        raise SimulationError("A report needs at least one outcome.")
    start, end = min(each.span[0] for each in outcomes), max(each.span[1] for each in outcomes)
    length = max(end - start, 1)
    used = [_means(((r.start, r.end, r.size) for r in each.runs), start, length) for each in outcomes]
    waiting = [_means(((r.queued, r.start, 1) for r in each.runs), start, length) for each in outcomes]
    hours = [[wait / 3600 for wait in _percentiles(each)] for each in outcomes]
    key = "".join(
        f'<span class="key" style="border-color: {_colour(number)}">{escape(each.policy)}</span>'
        for number, each in enumerate(outcomes)
    )
    plots = (
        _plot(f"{outcomes[0].resource} in use", key, used, lambda part: roughly(part * length)),
        _plot("Jobs waiting", key, waiting, lambda part: roughly(part * length)),
        _plot("Hours of waiting, by percentile of runs", key, hours, lambda part: f"{part:.0%}"),
    )
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>Roadstead simulation</title><style>{_STYLE}</style>\n<h1>Roadstead simulation</h1>\n"
        + "\n".join((*(f"<p>{escape(each)}</p>" for each in remarks(outcomes)), *map(_table, tables(outcomes)), *plots))
        + "\n</html>\n"
    )


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _table(rows: list[list[str]]) -> str:
    heads, *body = ([escape(cell) for cell in row] for row in rows)
    lines = (f'<tr><th scope="row">{name}</th>{"".join(f"<td>{c}</td>" for c in cells)}</tr>' for name, *cells in body)
    top = "".join(f'<th scope="col">{head}</th>' for head in heads)
    return f"<table><thead><tr>{top}</tr></thead><tbody>{''.join(lines)}</tbody></table>"


def _means(stays: Iterable[tuple[float, float, float]], start: float, length: float) -> list[float]:
    """For each step of time, the mean sum of the amounts that stay from one time to another."""
    changes = [0.0] * (_STEPS + 2)
    for since, until, amount in stays:
        for time, change in ((since, amount), (until, -amount)):
            step, part = divmod((time - start) / length * _STEPS, 1)
            changes[int(step)] += change * (1 - part)
            changes[int(step) + 1] += change * part
    return [max(0, each) for each in accumulate(changes[:_STEPS])]


def _percentiles(outcome: Outcome) -> list[float]:
    waits = sorted(run.start - run.queued for run in outcome.runs) or [0]
    return [waits[round(step * (len(waits) - 1) / (_STEPS - 1))] for step in range(_STEPS)]


def _plot(title: str, key: str, series: list[list[float]], along: Callable[[float], str]) -> str:
    highest = max(max(map(max, series)), 0.01)
    power = 10 ** math.floor(math.log10(highest / 4))
    step = next(each * power for each in (1, 2, 2.5, 5, 10) if 5 * each * power >= highest)
    lines = math.ceil(highest / step)

    def y(value: float) -> float:
        return float(_TOP + _HEIGHT * (1 - value / (lines * step)))

    parts = []
    for value in (number * step for number in range(lines + 1)):
        parts.append(f'<line x1="{_LEFT}" x2="{_LEFT + _WIDTH}" y1="{y(value):.1f}" y2="{y(value):.1f}"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y(value) + 4:.1f}" text-anchor="end">{value:,g}</text>')
    for part in (0, 0.25, 0.5, 0.75, 1):
        place = f'x="{_LEFT + part * _WIDTH}" y="{_TOP + _HEIGHT + 20}"'
        parts.append(f'<text {place} text-anchor="middle">{along(part)}</text>')
    for number, values in enumerate(series):
        points = " ".join(f"{_LEFT + at * _WIDTH / (_STEPS - 1):.1f},{y(value):.1f}" for at, value in enumerate(values))
        parts.append(f'<polyline stroke="{_colour(number)}" points="{points}"/>')
    box = f"0 0 {_LEFT + _WIDTH + 40} {_TOP + _HEIGHT + 30}"
    title = escape(title)
    return f'<h2>{title}</h2><p>{key}</p><svg viewBox="{box}" role="img" aria-label="{title}">{"".join(parts)}</svg>'
