"""A proxy in front of a real API server that records requests and injects faults.

It has its own thread, so it serves sync tests, async tests and subprocesses alike:

    with Proxy(api_server) as proxy:
        start_operator(proxy.kubeconfig)

        held = proxy.hold_answer("PATCH", "/workloads/.*/status", times=1)
        eventually(lambda: held.hits and held.hits[0].status)   # stored, but the operator does not know
        held.release()

        with proxy.answer(429, "POST", "/events", retry_after=1):   # released at the end of the block
            ...
        proxy.lose_answer("PATCH", when=lambda request: b"QuotaReserved" in request.body, times=1)
        paused = proxy.pause_watches("/jobs")
        proxy.cut_watches()
        assert len(proxy.requests("PATCH", "/jobs/train$")) == 1

`method` and `path` are regular expressions: the first must match whole, the second anywhere, and either may be left
out. A watch has the method WATCH. A rule applies until it is released or has had `times` hits, and of several that
match a request the oldest wins. A client with a token is passed on as it is; one with a certificate, as the admin.
"""

import asyncio
import json
import math
import re
import ssl
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path

import aiohttp
import uvloop
import yaml
from aiohttp import web
from yarl import URL

_PASSED_ON = re.compile("accept|content-type|authorization|user-agent|retry-after|warning|impersonate-.*", re.I)


@dataclass(eq=False)
class Request:
    method: str
    path: str
    query: dict[str, str]
    body: bytes = field(repr=False)
    arrived: float = field(default_factory=time.monotonic)
    status: int | None = None
    """The API server's answer once it has given one, even if that is held or lost; or else the injected one."""
    expired: bool = False
    """Whether the client has been passed the API server's 410, which a watch brings as its last event."""

    @property
    def json(self):
        return json.loads(self.body)

    def matches(self, method="", path="", when=None):
        return re.fullmatch(method or ".*", self.method) and re.search(path, self.path) and (not when or when(self))


class Rule:
    def __init__(self, loop, action, method="", path="", when=None, times=math.inf, answer=None):
        self.hits = []
        """The requests that it has caught."""
        self.dropped = b""
        """What it has left out of watches."""
        self.action = action
        self.answer = answer
        self.released = asyncio.Event()
        self._loop = loop
        self._pattern = method, path, when
        self._times = times

    def applies_to(self, request):
        return len(self.hits) < self._times and request.matches(*self._pattern)

    def release(self):
        """Let go of what it holds, and catch nothing more."""
        self._times = 0
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.released.set)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()


class Proxy:
    def __init__(self, plane, *, remember=None):
        """With `remember`, only so many of the latest requests are kept."""
        self._plane = plane
        self._log = deque(maxlen=remember)
        self._rules = []
        self._watches = {}

    def requests(self, method="", path="", when=None):
        """What has arrived so far, in order."""
        return [each for each in self._log.copy() if each.matches(method, path, when)]

    def hold(self, method="", path="", *, when=None, times=math.inf):
        """Forward requests only on release, even if their sender has given up or died by then."""
        return self._add("hold", method, path, when, times)

    def hold_answer(self, method="", path="", *, when=None, times=math.inf):
        """Forward requests at once, and answer on release. A hit has a `status` once it has been carried out."""
        return self._add("hold answer", method, path, when, times)

    def lose_answer(self, method="", path="", *, when=None, times=math.inf):
        """Forward requests, then break the connection. aiohttp repeats a GET, PUT or DELETE once by itself."""
        return self._add("lose answer", method, path, when, times)

    def answer(self, status, method="", path="", *, when=None, times=math.inf, retry_after=None, message=""):
        """Answer with a failure, and forward nothing."""
        body = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status}
        body["message"] = message or HTTPStatus(status).phrase
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        return self._add("answer", method, path, when, times, {"data": body, "status": status, "headers": headers})

    def pause_watches(self, path="", *, when=None):
        """Keep back what open and new watches report, and deliver it in order on release."""
        return self._add("pause", "WATCH", path, when)

    def drop_changes(self, path="", *, when=None):
        """Leave out what open and new watches report, with no sign of it. What comes after the release is delivered."""
        return self._add("drop", "WATCH", path, when)

    def cut_watches(self, path="", *, when=None):
        """Break the watches that are open now. What was kept back from them is never delivered."""

        async def cut():
            for request, transport in self._watches.items():
                if request.matches("WATCH", path, when):
                    transport.abort()

        self._run(cut())

    def __enter__(self):
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="proxy", daemon=True)
        self._thread.start()
        self.server = f"https://127.0.0.1:{self._run(self._start())}"
        config = yaml.safe_load(self._plane.internal_kubeconfig.read_text())
        config["clusters"][0]["cluster"]["server"] = self.server
        self._folder = tempfile.TemporaryDirectory(prefix="roadstead-proxy-")
        self.kubeconfig = Path(self._folder.name) / "kubeconfig"
        self.kubeconfig.write_text(yaml.safe_dump(config))
        return self

    def __exit__(self, *_):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._folder.cleanup()

    def _add(self, *settings):
        rule = Rule(self._loop, *settings)
        self._rules = [*(each for each in self._rules if not each.released.is_set()), rule]
        return rule

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        pki = self._plane.folder / "pki"
        self._anonymous, self._admin = (ssl.create_default_context(cafile=pki / "ca.crt") for _ in range(2))
        self._admin.load_cert_chain(pki / "admin.crt", pki / "admin.key")
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pki / "ca.crt")
        tls.load_cert_chain(pki / "apiserver.crt", pki / "apiserver.key")
        tls.verify_mode = ssl.CERT_OPTIONAL
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout())
        app = web.Application(client_max_size=0)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start()
        return self._runner.addresses[0][1]

    async def _stop(self):
        for connection in self._runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        await self._runner.cleanup()
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)
        await self._session.close()

    async def _handle(self, http):
        transport = http.transport
        # A broken connection, on either side, is passed on as one.
        with suppress(aiohttp.ClientError, ConnectionError):
            if transport and (response := await self._serve(http, transport)) is not None:
                return response
        if transport:
            transport.abort()
        return web.Response(status=502)

    async def _serve(self, http, transport):
        tls = self._admin if transport.get_extra_info("peercert") else self._anonymous
        method = "WATCH" if http.query.get("watch") in ("true", "1") else http.method
        request = Request(method, http.path, dict(http.query), await http.read())
        self._log.append(request)
        rules = (each for each in self._rules if each.action not in ("pause", "drop"))
        rule = next((each for each in rules if each.applies_to(request)), None)
        action = rule and rule.action
        if rule:
            rule.hits.append(request)
        if action == "answer":
            request.status = rule.answer["status"]
            return web.json_response(**rule.answer)
        if action == "hold":
            await rule.released.wait()

        url = URL(self._plane.server + http.raw_path, encoded=True)
        options = {"data": request.body or None, "headers": _passed_on(http.headers), "ssl": tls}
        async with self._session.request(http.method, url, **options) as upstream:
            request.status = upstream.status
            if action == "lose answer":
                return None
            if action == "hold answer":
                await rule.released.wait()
            head = {"status": upstream.status, "headers": _passed_on(upstream.headers)}
            if method != "WATCH":
                return web.Response(body=await upstream.read(), **head)
            self._watches[request] = transport
            try:
                return await self._stream(request, upstream, http, web.StreamResponse(**head))
            finally:
                del self._watches[request]

    async def _stream(self, request, upstream, http, response):
        await response.prepare(http)
        async for chunk in _whole_lines(upstream):
            if dropping := [each for each in self._rules if each.action == "drop" and each.applies_to(request)]:
                dropping[0].hits.append(request)
                dropping[0].dropped += chunk
                continue
            for rule in self._rules:
                if rule.action == "pause" and rule.applies_to(request):
                    rule.hits.append(request)
                    await rule.released.wait()
            await response.write(chunk)
            request.expired |= b'"reason":"Expired","code":410' in chunk
        return response


async def _whole_lines(upstream):
    unfinished = b""
    async for chunk in upstream.content.iter_any():
        lines, newline, unfinished = (unfinished + chunk).rpartition(b"\n")
        if newline:
            yield lines + newline
    if unfinished:
        yield unfinished


def _passed_on(headers):
    return [(name, value) for name, value in headers.items() if _PASSED_ON.fullmatch(name)]
