"""`python -m bench`: run loads against Roadstead, a bare client and perhaps a peer, and report."""

import argparse
import asyncio
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol

import msgspec
import uvloop

from bench import core, report, subjects
from bench.loads.churn import Churn
from bench.loads.dashboard import Dashboard
from bench.loads.dispatch import Dispatch
from bench.loads.drain import Drain
from bench.loads.explain import Explain
from bench.loads.idle import Idle
from bench.loads.jobs import Burst, Latency
from bench.result import Result
from bench.site import Site
from roadstead.errors import RoadsteadError

Measure = Callable[[Site], Awaitable[Result]]
Run = tuple[str, AbstractAsyncContextManager[Site], Measure]


class Load(Protocol):
    async def run(self, site: Site) -> Result: ...


DISPATCH, DASHBOARD = "dispatch", "dashboard"
LOADS: dict[str, Load] = {
    "drain": Drain(2000),
    "drain-deep": Drain(20_000),
    "jobs": Burst(1000),
    "latency": Latency(stuck=2000, count=100),
    "churn": Churn(cohorts=1),
    "churn-wide": Churn(cohorts=5),
    DISPATCH: Dispatch(500),
    "explain": Explain(10_000),
    DASHBOARD: Dashboard(10_000),
    "idle": Idle(count=2000, seconds=60),
}
CORE = "core"
SUBJECTS = ("roadstead", "peer", "limit")


def _command(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).lower()) from None
    if not (words and shutil.which(words[0])):
        raise argparse.ArgumentTypeError(f"{text!r} names no program")
    return words


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description="The benchmarks; see docs/performance.md.")
    names = [*LOADS, CORE]
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=f"any of {', '.join(names)}; by default, all")
    parser.add_argument(
        "--peer", type=_command, metavar="COMMAND", help="starts another operator on the cluster in $KUBECONFIG"
    )
    parser.add_argument("--only", action="append", choices=SUBJECTS, help="measure just this; may be repeated")
    parser.add_argument("--kubeconfig", type=Path, help="drive this cluster, and start nothing")
    parser.add_argument("--context", help="with --kubeconfig, another context than its current one")
    parser.add_argument("--pid", type=int, help="with --kubeconfig, the operator's process if it is on this machine")
    parser.add_argument("--json", type=Path, metavar="FILE", help="keep all figures here")
    parser.add_argument("--timeout", type=float, default=1800, metavar="SECONDS", help="for each run (default 1800)")
    arguments = parser.parse_args()
    if unknown := [each for each in arguments.loads if each not in names]:
        parser.error(f"there is no load {unknown[0]}; choose from {', '.join(names)}")
    if arguments.kubeconfig and (arguments.peer or arguments.only):
        parser.error("--kubeconfig measures what runs there, so it goes with neither --peer nor --only")
    if not arguments.kubeconfig and (arguments.pid or arguments.context):
        parser.error("--pid and --context need --kubeconfig")
    if "peer" in (arguments.only or ()) and not arguments.peer:
        parser.error("--only peer needs --peer")
    if arguments.pid and not Path(f"/proc/{arguments.pid}").exists():
        parser.error(f"--pid: there is no process {arguments.pid}")
    if not arguments.timeout > 0:
        parser.error("--timeout must be above 0")
    if (file := arguments.json) and (file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK)):
        parser.error(f"--json: cannot write the file {file}")
    if arguments.kubeconfig and (own := [each for each in arguments.loads if each in (DISPATCH, DASHBOARD)]):
        parser.error(f"the load {own[0]} needs clusters that it has started, so it does not go with --kubeconfig")
    arguments.loads = arguments.loads or (
        [each for each in LOADS if each not in (DISPATCH, DASHBOARD)] if arguments.kubeconfig else names
    )
    if arguments.only == ["limit"] and arguments.loads in (["idle"], ["explain"], [DISPATCH], [DASHBOARD]):
        parser.error(f"the load {arguments.loads[0]} has no limit")
    return arguments


def _runs(load: Load, arguments: argparse.Namespace) -> Iterator[Run]:
    if arguments.kubeconfig:
        yield "cluster", subjects.running(arguments.kubeconfig, arguments.context, arguments.pid), load.run
        return
    wanted = arguments.only or SUBJECTS
    if "roadstead" in wanted:
        yield "roadstead", subjects.roadstead(leased=isinstance(load, Idle)), load.run
    if "peer" in wanted and arguments.peer and not isinstance(load, Explain | Dashboard):
        yield "peer", subjects.peer(arguments.peer), load.run
    if "limit" in wanted and (limit := getattr(load, "limit", None)):
        yield "limit", subjects.bare(), limit


async def _run(subject: AbstractAsyncContextManager[Site], measure: Measure, seconds: float) -> Result:
    async with subject as site:
        try:
            async with asyncio.timeout(seconds):
                await site.open()
                return await measure(site)
        except TimeoutError:
            raise RoadsteadError(f"The load was not over after {seconds:g} s; see --timeout.") from None


def main() -> None:
    arguments = _arguments()
    results: dict[str, dict[str, Result]] = {}
    alone: dict[str, float] = {}

    def keep() -> None:
        if arguments.json:
            arguments.json.write_bytes(msgspec.json.format(msgspec.json.encode({**results, CORE: alone})))

    for name in [each for each in arguments.loads if each != CORE]:
        for subject, site, measure in _runs(LOADS[name], arguments):
            print(f"Running {name}, {subject}...", file=sys.stderr)
            result = results.setdefault(name, {})[subject] = uvloop.run(_run(site, measure, arguments.timeout))
            print(report.describe(name, subject, result), end="\n\n", flush=True)
            keep()
    if CORE in arguments.loads:
        alone |= core.measure()
        print(CORE, report.figures(alone, "\n  "), sep="\n  ", end="\n\n")
        keep()
    if compared := {name: row for name, row in results.items() if len(row) > 1 and not isinstance(LOADS[name], Idle)}:
        print(report.table(compared))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # So that it cleans up.
    try:
        main()
    except* (RoadsteadError, OSError) as failures:
        first: BaseException = failures
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        sys.exit(str(first))
    except* KeyboardInterrupt:
        sys.exit(130)
