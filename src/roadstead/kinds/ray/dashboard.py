"""What is asked of a head's dashboard. Each errand goes on by itself, and yields what it finds each time it looks."""

import asyncio
import base64
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

import msgspec

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model, decode
from roadstead.api.ray import names
from roadstead.api.ray.service import ApplicationReport, DeploymentReport
from roadstead.kube.client import Client
from roadstead.kube.pod_http import Answer, NoAnswer, PodPort, ask_pod

TIMEOUT = 10.0
POLL_SECONDS = 2.0
MAX_MESSAGE = 4096

T = TypeVar("T")


class _Secret(Object):
    data: dict[str, str] = {}


_SECRETS = Resource("", "v1", "Secret", "secrets", _Secret)


@dataclass(frozen=True)
class Dashboard:
    at: PodPort
    token_secret: str

    async def open(self, client: Client) -> "_Session":
        headers = {}
        if self.token_secret:
            secret = await client.get(_SECRETS, self.token_secret, self.at.namespace)
            token = base64.b64decode(secret.data.get(names.TOKEN_KEY, "") if secret else "").decode("latin-1").strip()
            if not (token and token.isascii() and token.isprintable()):
                raise NoAnswer(f"the Secret {self.token_secret} has no usable {names.TOKEN_KEY}")
            headers["x-ray-authorization"] = f"Bearer {token}"
        return _Session(client, self.at, headers)


@dataclass(frozen=True)
class _Session:
    client: Client
    at: PodPort
    headers: dict[str, str]

    async def ask(self, method: str, path: str, body: bytes = b"", *, also: int = 200) -> Answer:
        """`also` is a status that is no failure."""
        answer = await ask_pod(self.client, self.at, method, path, body, self.headers, TIMEOUT)
        if answer.status not in (200, also):
            raise NoAnswer(f"it answers {method} {path} with {answer.status}: {_text(answer)}")
        return answer


def _text(answer: Answer) -> str:
    """Its end, since Ray answers with a traceback."""
    return " ".join(answer.body[-500:].decode(errors="replace").split())


def _read(answer: Answer, model: type[T]) -> T:
    try:
        return decode(answer.body, model)
    except (msgspec.DecodeError, RecursionError) as error:
        raise NoAnswer(f"its answer is not Ray's: {error}") from None


class JobReport(msgspec.Struct, frozen=True):
    status: str = ""
    """Empty if Ray does not know the job."""
    message: str = ""
    start_time: int | None = None
    """In milliseconds, as is the next."""
    end_time: int | None = None


class Rejection(Model):
    why: str


@dataclass(frozen=True)
class FollowJob:
    dashboard: Dashboard
    id: str
    submission: bytes
    """If there is one, it is posted whenever Ray does not know the job."""
    submitter_ended: bool
    """It makes this another errand, so that a submitter's end is never judged by what Ray said before it."""

    async def run(self, client: Client) -> AsyncIterator[JobReport | Rejection]:
        session = await self.dashboard.open(client)
        while True:
            answer = await session.ask("GET", f"/api/jobs/{quote(self.id, safe='')}", also=404)
            if answer.status == 200:
                report = _read(answer, JobReport)
                yield msgspec.structs.replace(report, message=report.message[:MAX_MESSAGE])
            elif (
                self.submission
                and (posted := await session.ask("POST", "/api/jobs/", self.submission, also=400)).status == 400
            ):
                yield Rejection(why=_text(posted))
            else:
                yield JobReport()
            await asyncio.sleep(POLL_SECONDS)


@dataclass(frozen=True)
class StopJob:
    dashboard: Dashboard
    id: str

    async def run(self, client: Client) -> AsyncIterator[bool]:
        session = await self.dashboard.open(client)
        await session.ask("POST", f"/api/jobs/{quote(self.id, safe='')}/stop", also=404)
        yield True


class _Application(Model):
    status: str = ""
    message: str = ""
    deployments: dict[str, DeploymentReport] = {}


class _Serve(Model):
    applications: dict[str, _Application] = {}


@dataclass(frozen=True)
class KeepServing:
    dashboard: Dashboard
    configuration: bytes
    """If there is one, it is put at first, and again whenever Ray has no application."""

    async def run(self, client: Client) -> AsyncIterator[dict[str, ApplicationReport]]:
        session, path, due = await self.dashboard.open(client), "/api/serve/applications/", True
        while True:
            if due and self.configuration:
                await session.ask("PUT", path, self.configuration)
            applications = _read(await session.ask("GET", path), _Serve).applications
            yield {
                name: ApplicationReport(
                    status=each.status,
                    message=each.message[:MAX_MESSAGE],
                    serve_deployment_statuses={
                        part: said.replace(message=said.message[:MAX_MESSAGE])
                        for part, said in each.deployments.items()
                    },
                )
                for name, each in applications.items()
            }
            due = not applications
            await asyncio.sleep(POLL_SECONDS)


@dataclass(frozen=True)
class CheckProxy:
    at: PodPort

    async def run(self, client: Client) -> AsyncIterator[bool]:
        """One look that fails does not take a head that served out of its Service."""
        misses = 2
        while True:
            try:
                healthy = (await ask_pod(client, self.at, "GET", "/-/healthz", b"", {}, TIMEOUT)).status == 200
            except NoAnswer:
                healthy = False
            misses = 0 if healthy else misses + 1
            if misses != 1:
                yield healthy
            await asyncio.sleep(POLL_SECONDS)
