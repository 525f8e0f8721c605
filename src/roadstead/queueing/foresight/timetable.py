"""Works out when all the jobs of some queues start and end, in one forecast."""

import time
from collections.abc import Generator
from heapq import nsmallest

from roadstead.api.own.explanation import Schedule, Slot
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.foresight.outlook import Patience, moment, outlook_of
from roadstead.scheduling.foresight.forecast import Run, schedule

EVERY_QUEUE = "*"
MAX_SLOTS = 500
"""Of those that run, and again of those that wait."""


async def timetable(catalog: Catalog, admitter: Admitter, name: str, namespace: str, patience: Patience) -> Schedule:
    """`name` is a ClusterQueue's. With a `namespace`, only its Workloads are told of."""
    admitter.catch_up()
    now, outlook, scheduler = time.time(), outlook_of(catalog.workloads, admitter.intake), admitter.scheduler.frozen()()
    names = [each.key for each in catalog.cluster_queues if name in (EVERY_QUEUE, each.key)]
    queues = [queue for each in names if (queue := scheduler.queue(each))]
    prefix = f"{namespace}/" if namespace else ""

    holders = (each.key for queue in queues for each in queue.all_holders() if each.key.startswith(prefix))
    running = nsmallest(MAX_SLOTS, holders, key=lambda key: (outlook.remaining(key, now).seconds, key))
    places = (
        (position, each.request.key)
        for queue in queues
        for position, each in enumerate(queue.waitlist.in_order(), 1)
        if each.request.key.startswith(prefix)
    )
    positions = {key: position for position, key in nsmallest(MAX_SLOTS, places)}
    following = (
        key for key, each in outlook.followers.items() if each.request.queue in names and key.startswith(prefix)
    )
    keys = [*running, *positions, *nsmallest(MAX_SLOTS - len(positions), following)]
    runs: dict[str, Run] = {}

    def work() -> Generator[None, None, bool]:
        for step in schedule(scheduler, queues, set(keys), outlook, now):
            runs.update([step] if step else [])
            yield
        return True

    def slot(key: str) -> Slot:
        where, _, workload = key.partition("/")
        place, run = Slot(namespace=where, workload=workload, position=positions.get(key, 0)), runs.get(key)
        return place.replace(start=moment(run.start), end=moment(run.end), preempted=run.preempted) if run else place

    finished = await patience.of(work())
    return Schedule(slots=tuple(map(slot, keys)), cut_short=not finished)
