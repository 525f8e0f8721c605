"""All jobs, and a search among them."""

from aiohttp import web

from roadstead.api.model import Json
from roadstead.daily.jobs import JobSummary, Stage
from roadstead.web.paging import Part
from roadstead.web.scene import Scene

_MAX_WORDS = 8


async def jobs(scene: Scene, request: web.Request) -> Json:
    census, words = await scene.census(), request.query.get("q", "").lower().split()[:_MAX_WORDS]
    stages = {each.name.lower(): each for each in Stage}
    stage = stages.get(request.query.get("stage", ""))

    def matches(job: JobSummary) -> bool:
        text = f"{job.namespace} {job.kind}/{job.name} {job.queue} {job.state}".lower()
        return all(word in text for word in words)

    found = [*filter(matches, census.jobs)] if words else census.jobs
    tabs = [("", len(found)), *((name, sum(job.stage is each for job in found)) for name, each in stages.items())]
    return {
        "census": census,
        "tabs": tabs,
        "jobs": Part([each for each in found if stage in (None, each.stage)], request),
    }
