"""The dashboard's routes."""

import asyncio
import errno
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from roadstead.api.model import Json
from roadstead.daily.container_log import legible
from roadstead.daily.finding import NoSuchJob
from roadstead.daily.logs import JobLog
from roadstead.daily.mirror import Mirror
from roadstead.daily.reader import Forbidden
from roadstead.errors import RoadsteadError
from roadstead.kube.listener import LOOPBACK, log
from roadstead.web import guard
from roadstead.web.pages import budgets, job, jobs, nodes, queues, timeline
from roadstead.web.rendering import render
from roadstead.web.scene import NoSuchPage, Scene

USUAL_PORT = 8734
LOG_LINES = 1000
"""Of each container, when a job's page is opened."""

Page = Callable[[Scene, web.Request], Awaitable[Json]]

_JOB = "/jobs/{namespace}/{kind}/{name}"
_PAGES: dict[str, Page] = {
    "/": queues.overview,
    "/queues/{name}": queues.queue,
    "/jobs": jobs.jobs,
    _JOB: job.job,
    "/timeline": timeline.timeline,
    "/nodes": nodes.nodes,
    "/budgets": budgets.budgets,
}
"""Each has a template of its function's name."""


@asynccontextmanager
async def serving(mirror: Mirror, namespace: str | None, port: int | None) -> AsyncIterator[str]:
    """Gives its URL. A cluster that cannot be read is found out before that."""
    scene = await Scene.open(mirror, namespace)
    app = web.Application(middlewares=[guard.guard])
    app.on_response_prepare.append(guard.add_headers)
    for path, page in _PAGES.items():
        app.router.add_get(path, partial(_show, scene, page))
    app.router.add_get(f"{_JOB}/log", partial(_stream_log, scene), allow_head=False)
    app.router.add_static("/static", Path(__file__).parent / "static")
    app.router.add_get("/{_:.*}", partial(_show, scene, _nowhere))
    runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=0.2, handler_cancellation=True)
    await runner.setup()
    try:
        await _listen(runner, port)
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, port: int | None) -> None:
    try:
        await web.TCPSite(runner, LOOPBACK, USUAL_PORT if port is None else port).start()
    except OSError as error:
        if port is not None or error.errno != errno.EADDRINUSE:
            cause = os.strerror(error.errno or 0).lower()
            raise RoadsteadError(f"Cannot listen on {LOOPBACK}:{port} ({cause}); choose another --port.") from None
        await _listen(runner, 0)


async def _nowhere(_: Scene, __: web.Request) -> Json:
    raise NoSuchPage("There is no such page.")


async def _show(scene: Scene, page: Page, request: web.Request) -> web.Response:
    try:
        template, status, content = page.__name__, 200, await page(scene, request)
    except RoadsteadError as error:
        status = 404 if isinstance(error, NoSuchJob | NoSuchPage) else 403 if isinstance(error, Forbidden) else 502
        template, content = "trouble", {"problem": str(error), "status": status}
    return web.Response(text=render(template, scene, request, content), status=status, content_type="text/html")


async def _stream_log(scene: Scene, request: web.Request) -> web.StreamResponse:
    """As server-sent events."""
    response, turn = web.StreamResponse(headers={"Content-Type": "text/event-stream"}), asyncio.Lock()

    async def send(event: str, **data: object) -> None:
        async with turn:
            await response.write(f"event: {event}\ndata: {json.dumps(data)}\n\n".encode())

    async def give(source: str, lines: list[bytes]) -> None:
        await send("lines", source=source, lines=[legible(each) for each in lines])

    async def remark(sentence: str) -> None:
        await send("remark", sentence=sentence)

    with suppress(ConnectionError):
        await response.prepare(request)
        try:
            await JobLog(scene.mirror, await scene.job_at(request), give, remark, lines=LOG_LINES).follow()
        except RoadsteadError as error:
            await remark(str(error))
        await send("end")
    return response
