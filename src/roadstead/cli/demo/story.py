"""What the teams do, and when. They only submit Jobs: all else is up to the operator and Kubernetes."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime

from roadstead.api.batch import JOBS
from roadstead.cli.demo.cast import BORROWER, EARLY, LATE, OWNER, PARTS, QUOTA, Part, setting
from roadstead.cli.demo.observer import Observer
from roadstead.errors import RoadsteadError
from roadstead.kube.client import Client

PATIENCE = 60
"""Seconds to wait for any one step."""
BEAT = 1.5
"""Seconds in which to read a line. More than one, since the order of admissions is stored in whole seconds."""


async def play(client: Client, observer: Observer) -> None:
    def running(part: Part) -> Callable[[], bool]:
        return lambda: part.name in observer.running(datetime.now(UTC))

    for resource, manifest in setting():
        await client.create(resource, manifest)
    await _until(lambda: observer.queues_open, "the queues did not become active")
    observer.say(f"{BORROWER} and {OWNER} own {QUOTA} GPUs each, and lend what they leave idle.")

    for part in EARLY:
        await asyncio.sleep(BEAT)
        await client.create(JOBS, part.manifest())
        await _until(running(part), f"the job {part.name} did not start")
    _expect(observer.saw_borrowing, f"{BORROWER} borrowed no GPUs")
    await asyncio.sleep(BEAT)

    for part in LATE:
        await asyncio.sleep(BEAT)
        await client.create(JOBS, part.manifest())
        await _until(running(part), f"the job {part.name} did not start")
    _expect(observer.saw_reclaiming, f"{OWNER} got its GPUs without preempting anything")

    def all_done() -> bool:
        return observer.completed == len(PARTS) and all(job.state == "Succeeded" for job in observer.jobs.values())

    await _until(all_done, "not all jobs finished")
    observer.say(f"All {len(PARTS)} jobs finished. Idle GPUs were lent, and returned when needed.")


async def _until(happened: Callable[[], bool], otherwise: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not happened():
        _expect(time.monotonic() < deadline, f"{otherwise} within {PATIENCE} s")
        await asyncio.sleep(0.05)


def _expect(happened: bool, otherwise: str) -> None:
    if not happened:
        raise RoadsteadError(
            f"The demo went wrong: {otherwise}; try again on a less busy machine, "
            "or look closer with `roadstead up`, which keeps its logs."
        )
