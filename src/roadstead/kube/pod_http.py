"""One HTTP request to a port of a pod. From outside the cluster it goes as `kubectl port-forward` would take it."""

import asyncio
import http.client
import io
import socket
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from ipaddress import ip_address
from typing import NamedTuple, cast

from roadstead.api.pods import PODS
from roadstead.errors import RoadsteadError
from roadstead.kube.client import Client, path_of

MAX_ANSWER_BYTES = 16 * 1024 * 1024
_DATA, _ERRORS = b"\0", b"\1"


class NoAnswer(RoadsteadError):
    pass


@dataclass(frozen=True)
class PodPort:
    namespace: str
    name: str
    uid: str
    address: str
    port: int


class Answer(NamedTuple):
    status: int
    body: bytes


async def ask_pod(
    client: Client, to: PodPort, method: str, path: str, body: bytes, headers: Mapping[str, str], timeout: float
) -> Answer:
    """Raises `NoAnswer`. `path` and `headers` must be fit for the wire. No redirect is followed."""
    fields = {"Host": f"localhost:{to.port}", "Content-Type": "application/json", "Content-Length": str(len(body))}
    head = [f"{method} {path} HTTP/1.0", *(f"{name}: {value}" for name, value in (fields | dict(headers)).items())]
    request = "\r\n".join([*head, "", ""]).encode("latin-1") + body
    try:
        async with asyncio.timeout(timeout):
            direct = client.credentials.in_cluster or ip_address(to.address).is_loopback
            return _parse(await (_directly(to, request) if direct else _forwarded(client, to, request)))
    except TimeoutError:
        raise NoAnswer(f"no answer in {timeout:g} s") from None
    except http.client.HTTPException:
        raise NoAnswer("its answer is not HTTP, or was cut short") from None
    except (OSError, ValueError, RoadsteadError) as error:
        raise NoAnswer("nothing listens there" if isinstance(error, ConnectionRefusedError) else str(error)) from None


async def _directly(to: PodPort, request: bytes) -> bytes:
    reader, writer = await asyncio.open_connection(to.address, to.port)
    with closing(writer):
        writer.write(request)
        answer = bytearray()
        while chunk := await reader.read(65536):
            _extend(answer, chunk)
        return bytes(answer)


async def _forwarded(client: Client, to: PodPort, request: bytes) -> bytes:
    """Each message starts with the number of its stream, and each stream with that of the port."""
    path = path_of(PODS, to.namespace, to.name, "portforward")
    streams = {_DATA: bytearray(), _ERRORS: bytearray()}
    async with client.websocket(path, {"ports": str(to.port)}, "v4.channel.k8s.io") as tunnel:
        await tunnel.send_bytes(_DATA + request)
        async for message in tunnel:
            if isinstance(message.data, bytes) and message.data[:1] in streams:
                _extend(streams[message.data[:1]], message.data[1:])
    if problem := not streams[_DATA][2:] and streams[_ERRORS][2:]:
        raise NoAnswer(problem[:200].decode(errors="replace").rstrip("."))
    return bytes(streams[_DATA][2:])


def _extend(answer: bytearray, chunk: bytes) -> None:
    answer += chunk
    if len(answer) > MAX_ANSWER_BYTES:
        raise NoAnswer(f"its answer is larger than {MAX_ANSWER_BYTES // 2**20} MiB")


class _Received(io.BytesIO):
    def makefile(self, _: str) -> io.BytesIO:
        return self


def _parse(answer: bytes) -> Answer:
    response = http.client.HTTPResponse(cast(socket.socket, _Received(answer)))
    response.begin()
    return Answer(response.status, response.read())
