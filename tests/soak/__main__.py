"""`make soak`: a long run with the default Lease, in which failover is also held to its bounds."""

import argparse
import logging
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from roadstead.local.programs import find_programs
from roadstead.operator.memory import collect_garbage_seldom
from tests.soak.rig import Failure
from tests.soak.run import soak
from tests.support.cluster import run_to_completion

FAILOVER_SECONDS = {"SIGKILL": 20, "SIGTERM": 3}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--minutes", type=float, required=True)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="roadstead-soak-"))
    logging.basicConfig(filename=folder / "simulator.log")
    print(f"Seed {options.seed}, {options.minutes:g} minutes, in {folder}", flush=True)
    collect_garbage_seldom()  # Every request passes through this process, so its pauses would count as the operator's.
    try:
        outcome = soak(run_to_completion(find_programs()), folder, seed=options.seed, seconds=60 * options.minutes)
    except Failure as failure:
        problems = [str(failure)]
    else:
        report(outcome)
        problems = list(outcome.shortcomings())
        for cause, bound in FAILOVER_SECONDS.items():
            if (worst := max(outcome.failovers[cause])) >= bound:
                problems.append(f"A failover after {cause} took {worst:.1f} s, and must take under {bound}.")
    if problems:
        sys.exit("\n".join([*problems, f"Seed {options.seed} has failed; the logs are in {folder}/logs."]))
    shutil.rmtree(folder)
    print(f"Seed {options.seed} has passed.")


def report(outcome):
    for title, counts in (("Jobs", outcome.jobs), ("History", outcome.history), ("Faults", outcome.faults)):
        print(f"{title}: " + ", ".join(f"{name} {count}" for name, count in sorted(counts.items())))
    for cause, times in sorted(outcome.failovers.items()):
        print(
            f"Failover after {cause}: median {statistics.median(times):.1f} s, worst {max(times):.1f} s of {len(times)}"
        )
    for role, (early, late) in outcome.memory.items():
        print(f"Memory of the {role}: {early:.1f} MiB early, {late:.1f} MiB late")
    print(f"Both replicas lived through {outcome.jobs_meanwhile} jobs.")


if __name__ == "__main__":
    main()
