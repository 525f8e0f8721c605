"""One job: why it waits, what has happened to it, and its pods. Its log comes by a stream of its own."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from aiohttp import web

from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import Object
from roadstead.api.model import Json
from roadstead.api.own.explanation import Question
from roadstead.daily.asking import ask
from roadstead.daily.events import EVENTS, Event, in_order
from roadstead.daily.jobs import Stage
from roadstead.daily.pods import pods_of, rank_of
from roadstead.daily.reader import Reader
from roadstead.errors import RoadsteadError
from roadstead.web.paging import Part
from roadstead.web.scene import Scene

MAX_HISTORY = 100

_BULKY = "kubectl.kubernetes.io/last-applied-configuration"
_MILESTONES = "QuotaReserved", "Admitted", "PodsReady", "Evicted", "Finished"


class Entry(NamedTuple):
    time: datetime
    reason: str
    message: str
    warning: bool = False
    times: int = 1


async def job(scene: Scene, request: web.Request) -> Json:
    mirror, found, census = scene.mirror, await scene.job_at(request), await scene.census()
    namespace, meta = found.namespace, found.stored.metadata
    workloads = found.workloads(await mirror.require(WORKLOADS, scene.namespace))
    own = {each.metadata.name for each in workloads}
    summaries = [
        each
        for each in census.jobs
        if each.namespace == namespace
        and (each.workload in own if each.workload else (each.kind, each.name) == (found.kind, found.name))
    ]
    summary = next((each for each in summaries if each.stage is Stage.WAITING), next(iter(summaries), None))
    answer = None
    if summary and summary.workload and summary.stage is Stage.WAITING:
        asking = partial(ask, mirror.client, namespace, Question(job=f"workload/{summary.workload}"))
        answer = await scene.recent(("answer", meta.uid, summary.state), asking)
    events = await scene.recent(
        ("events", meta.uid), partial(_events, Reader(mirror.client), [found.stored, *workloads[-3:]])
    )
    try:
        pods, no_pods = [(rank_of(each, found.name), each) for each in await pods_of(mirror, found)], ""
    except RoadsteadError as error:
        pods, no_pods = [], str(error)
    return {
        "job": found,
        "summary": summary,
        "cluster_queue": census.cluster_queue_of(summary) if summary else "",
        "workload": census.workloads.get((namespace, summary.workload)) if summary else None,
        "answer": None if isinstance(answer, RoadsteadError) else answer,
        "history": _history(found.stored, workloads, events if isinstance(events, list) else []),
        "pods": Part(pods, request, "pods"),
        "no_pods": no_pods,
        "labels": sorted(meta.labels.items()),
        "annotations": sorted(each for each in meta.annotations.items() if each[0] != _BULKY),
    }


async def _events(reader: Reader, subjects: Sequence[Object]) -> list[Event]:
    """Asked for and not watched: a namespace has many, and the API server has no cache of them."""
    selectors = {EVENTS.where(fields=f"involvedObject.uid={each.metadata.uid}") for each in subjects}
    found = await asyncio.gather(*(reader.if_there(each, subjects[0].metadata.namespace) for each in selectors))
    return in_order(each for events in found for each in events)


def _history(stored: Object, workloads: Iterable[Workload], events: Sequence[Event]) -> list[Entry]:
    """Events expire, usually after an hour. The conditions then still tell of the latest run."""
    entries = [Entry(created, "Submitted", "")] if (created := stored.metadata.creation_timestamp) else []
    entries += (Entry(each.time, each.reason, each.message, each.type == "Warning", each.count) for each in events)
    for condition in (each for workload in workloads for type in _MILESTONES if (each := workload.holds(type))):
        if not any(each.reason.startswith(condition.type) for each in events):
            warning = condition.type == "Evicted" or (condition.type == "Finished" and condition.reason != "Succeeded")
            entries.append(Entry(condition.last_transition_time, condition.type, condition.message, warning))
    return sorted(entries, key=lambda each: each.time)[::-1][:MAX_HISTORY]
