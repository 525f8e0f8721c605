"""One run: faults of every sort for the first half, and for the second those that both replicas must live through."""

import statistics
import time
from dataclasses import dataclass

from tests.soak.faults import Faults
from tests.soak.load import KINDS, Load
from tests.soak.rig import Failure, Rig

GROWTH_MIB = 4
"""By how much a replica may grow between the second and the last quarter of the time that both live through."""


@dataclass
class Outcome:
    jobs: dict[str, int]
    history: dict[str, int]
    faults: dict[str, int]
    failovers: dict[str, list[float]]
    memory: dict[str, tuple[float, float]]
    """By role: resident MiB, early and late."""
    jobs_meanwhile: int

    def shortcomings(self):
        yield from (f"No {kind} has run." for kind in KINDS if not self.jobs.get(kind))
        for what in ("preemptions", "admissions that borrow"):
            if not self.history.get(what):
                yield f"There were no {what}."
        for role, (early, late) in self.memory.items():
            if late - early > GROWTH_MIB:
                yield f"The {role} grew from {early:.1f} to {late:.1f} MiB."


def soak(programs, folder, *, seed, seconds, election=None):
    """Raises `Failure` as soon as a rule is broken. With no `seconds`, each sort of fault comes just once.

    `election` is the configuration's `leaderElection`.
    """
    with Rig(programs, folder, election or {}) as rig:
        load = Load(rig, seed)
        faults = Faults(rig, load, seed)
        load.start()
        faults.rounds(faults.fatal + faults.passing if seconds else faults.fatal, seconds / 2)
        faults.wear_off()

        replicas, began, done = rig.settled(), time.monotonic(), load.done.total()
        faults.rounds(faults.passing, seconds / 2)
        if rig.settled() != replicas:
            raise Failure("A replica has ended, or lost the Lease, over a fault that passes.")
        ended, meanwhile = time.monotonic(), load.done.total() - done
        memory = {
            role: _early_and_late([size for at, size in rig.memory[replica] if began < at < ended])
            for role, replica in zip(("leader", "standby"), replicas, strict=True)
        }

        load.drain()
        load.clear()
        rig.check()
        if leftovers := rig.judge.leftovers():
            raise Failure(f"These are left, with these finalizers: {leftovers}")
        for number, replica in enumerate(rig.replicas):
            if "Traceback" in replica.log:
                raise Failure(f"Replica {number} has logged {replica.log[replica.log.index('Traceback') :][:3000]}")
        return Outcome(load.done, rig.judge.tally, faults.tally, faults.failovers, memory, meanwhile)


def _early_and_late(sizes):
    quarter = len(sizes) // 4
    return statistics.median(sizes[quarter : 2 * quarter]), statistics.median(sizes[-quarter:])
