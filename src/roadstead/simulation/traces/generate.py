"""A made-up trace that mixes many small jobs with a few large ones."""

import math
import random

from roadstead.simulation.traces.model import MAX_JOBS, Job, SimulationError, Trace

_MEDIAN_RUNTIME = 3600
_SPREAD = 0.8
_LARGE, _LARGE_SHARE = 64, 0.02
_GPUS_A_POD = 8


def generate_trace(
    jobs: int, *, gpus: int = 256, load: float = 0.95, seed: int = 1, queues: tuple[str, ...] = ("",)
) -> Trace:
    """Random arrivals that ask for the share `load` of `gpus`. One job in 50 takes 64 GPUs, or all there are.

    The others take one. Run times are log-normal around an hour. Each time limit is up to twice the run time.
    """
    if not (1 <= jobs <= MAX_JOBS and gpus > 0 and 0.01 <= load <= 100):
        raise SimulationError(f"A generated trace needs 1 to {MAX_JOBS} jobs, some GPUs, and a load from 0.01 to 100.")
    dice, now, made = random.Random(seed), 0.0, []
    large = min(_LARGE, gpus if gpus < _GPUS_A_POD else gpus // _GPUS_A_POD * _GPUS_A_POD)
    mean_work = (1 + _LARGE_SHARE * (large - 1)) * _MEDIAN_RUNTIME * math.exp(_SPREAD**2 / 2)
    for number in range(1, jobs + 1):
        size = large if dice.random() < _LARGE_SHARE else 1
        runtime = math.ceil(_MEDIAN_RUNTIME * dice.lognormvariate(0, _SPREAD))
        made.append(
            Job(
                name=f"job-{number}",
                submit=round(now),
                runtime=runtime,
                time_limit=math.ceil(runtime * dice.uniform(1, 2)),
                queue=dice.choice(queues),
                pods=math.ceil(size / _GPUS_A_POD),
                gpus=size,
            )
        )
        now += dice.expovariate(load * gpus / mean_work)
    return Trace(made)
