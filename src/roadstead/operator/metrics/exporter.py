"""Answers `/metrics` over HTTPS, to callers whom the cluster allows to get that path."""

import asyncio
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractAsyncContextManager
from copy import copy
from importlib.metadata import version
from typing import NamedTuple

from aiohttp import web
from prometheus_client import Metric, ProcessCollector, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily

from roadstead.api.address import Address
from roadstead.api.nodes import own_architecture
from roadstead.kube.access import Access, statuses
from roadstead.kube.certificates import issue
from roadstead.kube.listener import listening, server_tls
from roadstead.operator.metrics.backlog import Backlog
from roadstead.operator.metrics.families import PREFIX, meaning
from roadstead.operator.metrics.gauges import Gauges, Reading
from roadstead.operator.metrics.series import Series

PATH = "/metrics"
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SAMPLES_AT_ONCE = 400
"""About as many as can be spelt out in a controller's slice of time, after which admission gets its turn."""


class Exporter:
    def __init__(self, access: Access, gauges: Gauges, series: Series, backlog: Backlog) -> None:
        self.role: str | None = None
        """Set it once the cache is filled. Until then every queue would look empty, so none is reported."""
        self._access = access
        self._gauges = gauges
        self._series = series
        self._backlog = backlog
        self._process = ProcessCollector(registry=None)
        self._build = Reading("build_info", _build_labels(), 1)
        disable_created_metrics()  # type: ignore[no-untyped-call]

    def serving(self, address: Address) -> AbstractAsyncContextManager[Address]:
        app = web.Application(middlewares=[statuses])
        app.router.add_get(PATH, self._answer)
        tls = server_tls(issue("roadstead-metrics-ca"), address.host or "localhost")
        return listening(app, address, tls, what="metrics", keys="metrics.bindAddress")

    async def _answer(self, request: web.Request) -> web.Response:
        await self._access.allow_path(await self._access.bearer(request), PATH)
        parts = []
        for part in self._parts():
            parts.append(part)
            await asyncio.sleep(0)
        return web.Response(body=b"".join(parts), headers={"Content-Type": CONTENT_TYPE})

    def _parts(self) -> Iterator[bytes]:
        leads = GaugeMetricFamily("roadstead_leader", "Whether this replica admits jobs", int(bool(self.role)))
        for family in (*self._process.collect(), *self._backlog.collect(), leads, *_families([self._build])):
            yield from _spelt(family, {})
        if self.role:
            for collected in (_families(self._gauges.read()), self._series.collect()):
                for family in collected:
                    yield from _spelt(family, {"replica_role": self.role})


def _families(readings: Iterable[Reading]) -> Iterable[Metric]:
    families: dict[str, Metric] = {}
    for name, labels, value in readings:
        if name not in families:
            families[name] = Metric(PREFIX + name, meaning(name), "gauge")
        families[name].add_sample(PREFIX + name, labels, value)
    return families.values()


class _Alone(NamedTuple):
    family: Metric

    def collect(self) -> Iterable[Metric]:
        return [self.family]


def _spelt(family: Metric, common: dict[str, str]) -> Iterator[bytes]:
    part = copy(family)
    for start in range(0, len(family.samples), SAMPLES_AT_ONCE):
        samples = family.samples[start : start + SAMPLES_AT_ONCE]
        part.samples = [each._replace(labels=each.labels | common) for each in samples]
        text = generate_latest(_Alone(part))
        yield text.split(b"\n", 2)[2] if start else text  # The first two lines, HELP and TYPE, may not be repeated.


def _build_labels() -> dict[str, str]:
    return dict.fromkeys(("git_commit", "build_date", "go_version"), "") | {
        "git_version": f"v{version('roadstead')}",
        "compiler": f"{sys.implementation.name}{platform.python_version()}",
        "platform": f"{sys.platform}/{own_architecture()}",
    }
