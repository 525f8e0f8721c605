"""`roadstead simulate`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadstead.cli.options import Context, Format, Kubeconfig, Output
from roadstead.cli.shell import gather, print_json, print_lines
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.daily.reader import Reader
    from roadstead.simulation import Outcome, Queues, Trace


def simulate(
    trace: Annotated[
        Path | None, typer.Argument(metavar="[TRACE]", help="CSV, sacct output or Standard Workload Format.")
    ] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--filename", "-f", metavar="FILE", help="The queues; else the cluster's.")
    ] = None,
    gpus: Annotated[int | None, typer.Option(metavar="N", help="Use one queue of that many GPUs.")] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANGES", help="As StrictFIFO or backfill,min-runtime=10m; repeat it to compare."),
    ] = None,
    versus: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Other queues to compare with.")] = None,
    generate: Annotated[int | None, typer.Option(metavar="JOBS", help="Make up a trace of that many jobs.")] = None,
    load: Annotated[float, typer.Option(metavar="SHARE", help="How much of the GPUs a made-up trace wants.")] = 0.95,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of a made-up trace.")] = 1,
    cpus_as: Annotated[str, typer.Option(metavar="RESOURCE", help="What the trace's processors are.")] = "cpu",
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page with plots.")] = None,
    output: Output = Format.TABLE,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Replay a trace of jobs under one policy or several."""
    from roadstead import simulation
    from roadstead.cli.tables import comparison_lines
    from roadstead.simulation.comparison import remarks, tables

    if (trace is None) == (generate is None):
        raise RoadsteadError("Name a trace, or make one up with --generate 5000, but not both.")
    if files and gpus is not None:
        raise RoadsteadError("Give the queues with -f or with --gpus, but not with both.")
    if report and report.resolve() in {each.resolve() for each in (trace, *(files or ()), *(versus or ())) if each}:
        raise RoadsteadError(f"The report would overwrite {report}; choose another name for it.")
    if files or gpus is not None:
        queues = simulation.read_queues(*files) if files else simulation.one_queue(gpus or 0)
    else:
        queues, _ = gather(kubeconfig, context, _snapshot)
    jobs = simulation.read_trace(trace) if trace else _generated(queues, generate or 0, load, seed)
    rivals = [queues.with_policy(each) for each in policy or ()]
    rivals += (replace(simulation.read_queues(each), name=each.name) for each in versus or ())
    outcomes = _play(rivals if len(policy or ()) > 1 else [queues, *rivals], jobs, cpus_as)

    if output is Format.JSON:
        print_json({"outcomes": [_figures(each) for each in outcomes]})
    else:
        print_lines(lambda _: comparison_lines(tables(outcomes), remarks(outcomes)))
    if report:
        try:
            report.write_text(simulation.html_report(outcomes), encoding="utf-8")
        except OSError as error:
            raise RoadsteadError(f"Cannot write {report}: {error.strerror}.") from None


async def _snapshot(reader: Reader) -> Queues:
    from roadstead.api.nodes import NODES
    from roadstead.simulation.queues import RESOURCES, Queues

    objects = [each for resource in RESOURCES if resource is not NODES for each in await reader.require(resource)]
    return Queues([*objects, *await reader.if_allowed(NODES, otherwise="flavors with a topology have no room")])


def _generated(queues: Queues, jobs: int, load: float, seed: int) -> Trace:
    from roadstead.simulation import generate_trace
    from roadstead.simulation.replay import capacity
    from roadstead.simulation.requests import gpu_of

    scheduler = queues.scheduler()
    if not (fit := {q.name: gpu_of(q.covered) for q in scheduler.all_queues() if gpu_of(q.covered) in q.covered}):
        raise RoadsteadError("No active ClusterQueue has GPUs, which a made-up trace needs; try --gpus 256.")
    gpus = int(sum(capacity(scheduler, each) for each in set(fit.values())))
    return generate_trace(jobs, gpus=gpus, load=load, seed=seed, queues=tuple(sorted(fit)))


def _play(rivals: list[Queues], trace: Trace, cpus_as: str) -> list[Outcome]:
    import gc
    from functools import partial

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    from roadstead.simulation import simulate

    gc.set_threshold(50_000)  # What piles up here is results, not garbage.
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        tasks = [bar.add_task(escape(each.name), total=len(trace.jobs)) for each in rivals]

        def tell(number: int, ended: int) -> None:
            bar.update(tasks[number], completed=ended)

        return [simulate(each, trace, cpus_as=cpus_as, progress=partial(tell, n)) for n, each in enumerate(rivals)]


def _figures(outcome: Outcome) -> dict[str, Any]:
    plain = "policy", "resource", "capacity", "utilisation", "lost", "preemptions", "timeouts", "fairness", "notes"
    return {name: getattr(outcome, name) for name in plain} | {
        "seconds": outcome.span[1] - outcome.span[0],
        "waits": outcome.waits._asdict(),
        "waitsBySize": {str(size): each._asdict() for size, each in outcome.waits_by_size.items()},
        "waitsByQueue": {name: each._asdict() for name, each in outcome.waits_by_queue.items()},
        "neverStarted": len(outcome.never_started),
    }
