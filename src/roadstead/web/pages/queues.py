"""The cohort tree, and one ClusterQueue's line."""

import math
from collections import Counter

from aiohttp import web

from roadstead.api.checks import shown
from roadstead.api.model import Json
from roadstead.api.quantity import from_units, to_units
from roadstead.daily.jobs import JobSummary, Stage
from roadstead.web.paging import Part
from roadstead.web.rendering import by_weight
from roadstead.web.scene import NoSuchPage, Scene


async def overview(scene: Scene, request: web.Request) -> Json:
    census = await scene.census()
    outline, used, nominal = list(census.queues.outline()), Counter[str](), Counter[str]()
    for quota in (quota for path, root in outline if not path for quota in root.resources):
        used[quota.resource] += to_units(quota.resource, quota.used)
        nominal[quota.resource] += to_units(quota.resource, quota.nominal)
    totals = [
        (name, from_units(name, used[name]), from_units(name, nominal[name]))
        for name in sorted(+nominal, key=by_weight)[:2]
    ]
    return {
        "running": census.counts[Stage.RUNNING],
        "waiting": census.counts[Stage.WAITING],
        "totals": totals,
        "tree": Part(outline, request, size=100),
        "local": Part(census.queues.local_queues, request, "local"),
    }


async def queue(scene: Scene, request: web.Request) -> Json:
    name, census = request.match_info["name"], await scene.census()
    if name not in census.cluster_queue_names:
        raise NoSuchPage(f"There is no ClusterQueue {shown(name)}.")
    forecast, own = await scene.forecast(name), [each for each in census.jobs if census.cluster_queue_of(each) == name]

    def place(job: JobSummary) -> tuple[object, ...]:
        """Beyond the places that the operator has told, this is nearly its order."""
        slot = forecast.slots.get((job.namespace, job.workload))
        position = slot.position if slot and slot.position else math.inf
        return job.state != "Reserved", job.state != "Pending", position, -(job.priority or 0), job.created

    return {
        "name": name,
        "queue": next((each for each in census.queues.cluster_queues if each.name == name), None),
        "forecast": forecast,
        "census": census,
        "waiting": Part(sorted((each for each in own if each.stage is Stage.WAITING), key=place), request),
        "running": Part([each for each in own if each.stage is Stage.RUNNING], request, "running"),
    }
