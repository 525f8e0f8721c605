"""The jobs that run and those that are forecast to, along one axis of time."""

import math
import time
from typing import NamedTuple

from aiohttp import web

from roadstead.api.model import Json
from roadstead.api.own.explanation import Slot
from roadstead.daily.jobs import JobSummary, Stage
from roadstead.web.paging import Part
from roadstead.web.scene import Scene

SPANS = {"1h": 3600, "6h": 6 * 3600, "1d": 86400, "7d": 7 * 86400}

_STEPS = [*(60 * n for n in (0.25, 1, 2, 5, 10, 15, 30)), *(3600 * n for n in (1, 2, 3, 6, 12, 24, 48, 168, 720))]
_BEHIND, _AHEAD = 1, 6
"""Steps of the axis before and after now."""


class Bar(NamedTuple):
    """Its times are in seconds from now."""

    start: float
    end: float
    job: JobSummary
    slot: Slot


async def timeline(scene: Scene, request: web.Request) -> Json:
    census, chosen = await scene.census(), request.query.get("queue", "")
    chosen = chosen if chosen in census.cluster_queue_names else ""
    forecast, now, bars, unknown = await scene.forecast(chosen), time.time(), [], 0
    for job in census.jobs:
        if job.stage is Stage.ENDED or chosen not in ("", census.cluster_queue_of(job)):
            continue
        slot = forecast.slots.get(key := (job.namespace, job.workload)) or Slot()
        end = max(slot.end.timestamp() - now, 0) if slot.end else math.inf
        if job.stage is Stage.RUNNING:
            admitted = workload.holds("Admitted") if (workload := census.workloads.get(key)) else None
            began = admitted.last_transition_time if admitted else job.created
            bars.append(Bar(min(began.timestamp() - now, 0), end, job, slot.replace(start=began)))
        elif slot.start and job.state == "Pending":
            bars.append(Bar(max(slot.start.timestamp() - now, 0), end, job, slot))
        else:
            unknown += 1

    bars.sort(
        key=lambda each: (each.job.stage, each.end if each.job.stage is Stage.RUNNING else each.start, each.job.name)
    )
    part = Part(bars, request)
    latest = max((each.end if each.end < math.inf else each.start * 1.2 for each in part.rows), default=0)
    ahead = SPANS.get(request.query.get("span", "")) or latest or SPANS["1h"]
    step = next((each for each in _STEPS if each * _AHEAD >= ahead), _STEPS[-1])

    def at(seconds: float) -> float:
        return min(max((seconds / step + _BEHIND) / (_BEHIND + _AHEAD), 0), 1)

    return {
        "bars": part,
        "at": at,
        "ticks": [step * number for number in range(_AHEAD)],
        "unknown": unknown,
        "forecast": forecast,
        "queues": census.cluster_queue_names,
        "chosen": chosen,
        "spans": SPANS,
    }
