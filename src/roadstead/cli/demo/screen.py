"""How the demo looks: a live picture that fits in 80 by 24, or plain lines where there is no terminal."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Protocol

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from roadstead.cli.demo.cast import BORROWER, GPUS, OWNER, PARTS, POOL, QUOTA, TEAMS
from roadstead.cli.demo.observer import Line, Observer, SeenJob, SeenPod

_TITLE = f"Two teams share {GPUS} simulated GPUs on a real Kubernetes"
_STARTING = "Starting Kubernetes and the operator..."
_COLOURS = {BORROWER: "cyan", OWNER: "magenta"}
_LINES_SHOWN = 5
_NODE_WIDTH, _PROGRESS_WIDTH = 16, 16
_OWN, _BORROWED, _IDLE, _DONE, _TO_DO = _BLOCKS = "█▒·━─"
_IN_ASCII = str.maketrans(_BLOCKS, "#+.=-")


class Screen(Protocol):
    def show(self, observer: Observer) -> None: ...


@contextmanager
def open_screen() -> Iterator[Screen]:
    console = Console()
    if not sys.stdout.isatty() or not console.is_interactive:
        print(f"{_TITLE}.\n{_STARTING}\n", flush=True)
        yield _PlainLines()
        return
    spinner = Spinner("line" if console.options.ascii_only else "dots", _STARTING, style="cyan")
    with Live(_framed(spinner), console=console, refresh_per_second=10) as live:
        yield _Picture(live)


class _PlainLines:
    def __init__(self) -> None:
        self._printed = 0

    def show(self, observer: Observer) -> None:
        for line in observer.lines[self._printed :]:
            print(f"{_clock(line)}  {line.text}", flush=True)
        self._printed = len(observer.lines)


class _Picture:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._ascii_only = live.console.options.ascii_only

    def show(self, observer: Observer) -> None:
        if observer.lines:
            pods = observer.running(datetime.now(UTC))
            parts = self._nodes(pods), self._teams(observer), self._jobs(observer, pods), _narration(observer)
            self._live.update(_framed(*parts))

    def _nodes(self, pods: Mapping[str, SeenPod]) -> Table:
        guests = {pod.node: pod.job for pod in pods.values()}
        nodes = [name for _, _, name in POOL.places()]
        table = _table(*(f"node {number}" for number, _ in enumerate(nodes, 1)))
        table.add_row(*(self._node(guests.get(name)) for name in nodes))
        return table

    def _node(self, job: SeenJob | None) -> Text:
        if job:
            return Text(job.name.center(_NODE_WIDTH), f"bold reverse {_COLOURS[job.team]}")
        return self._bar((_IDLE, _NODE_WIDTH, "dim"))

    def _teams(self, observer: Observer) -> Table:
        table = _table("team", "GPUs held", "own", "borrowed")
        for team in TEAMS:
            own, borrowed = min(observer.used(team), QUOTA), max(observer.used(team) - QUOTA, 0)
            colour = _COLOURS[team]
            bar = self._bar(
                (_OWN, own, colour),
                (_IDLE, QUOTA - own, colour),
                (_BORROWED, borrowed, colour),
                (" ", GPUS - QUOTA - borrowed, ""),
            )
            debt = Text(str(borrowed), "bold yellow" if borrowed else "dim")
            table.add_row(Text(team, f"bold {colour}"), bar, f"{own:2} of {QUOTA}", debt)
        return table

    def _jobs(self, observer: Observer, pods: Mapping[str, SeenPod]) -> Table:
        table = _table("job", "team", "GPUs", "progress", "state")
        table.columns[0].min_width = max(len(part.name) for part in PARTS)
        table.columns[1].min_width = max(map(len, TEAMS))
        table.columns[3].min_width = _PROGRESS_WIDTH
        for job in observer.jobs.values():
            pod, colour = pods.get(job.name), _COLOURS[job.team]
            done = round(_PROGRESS_WIDTH * (1 if job.state == "Succeeded" else pod.progress if pod else 0))
            bar = self._bar((_DONE, done, colour), (_TO_DO, _PROGRESS_WIDTH - done, "dim"))
            table.add_row(Text(job.name), Text(job.team, colour), str(job.gpus), bar, _state(job))
        for _ in PARTS[len(observer.jobs) :]:  # so that nothing below moves as jobs arrive
            table.add_row()
        return table

    def _bar(self, *stretches: tuple[str, int, str]) -> Text:
        blocks = _IN_ASCII if self._ascii_only else {}
        return Text.assemble(*((block.translate(blocks) * length, style) for block, length, style in stretches))


def _state(job: SeenJob) -> Text:
    match job.state:
        case "Admitted":
            return Text.assemble(("Running", "green"), (" on borrowed GPUs" if job.borrowing else "", "yellow"))
        case "Pending":
            return Text("Preempted, waiting", "red") if job.preemptions else Text("Waiting", "yellow")
        case "Evicting":
            return Text("Preempted, stopping", "red")
        case "Succeeded":
            return Text("Finished")
    return Text(job.state)


def _narration(observer: Observer) -> Table:
    table = Table.grid(padding=(0, 2))
    for line in observer.lines[-_LINES_SHOWN:]:
        text = Text(line.text, "" if observer.lines[-1].second - line.second > 1 else "bold")
        for team, colour in _COLOURS.items():
            text.highlight_words([team], colour)
        table.add_row(Text(_clock(line), "dim"), text)
    return table


def _table(*heads: str) -> Table:
    return Table(*heads, box=None, header_style="dim", pad_edge=False)


def _framed(*parts: RenderableType) -> RenderableType:
    title = Text.assemble(("Roadstead", "bold"), f"  {_TITLE}")
    return Padding(Group(title, *(Padding(part, (1, 0, 0, 0), expand=False) for part in parts)), (0, 1), expand=False)


def _clock(line: Line) -> str:
    return f"{line.second // 60}:{line.second % 60:02}"
