"""Ingresses whose hosts are under `.localhost`, served on one loopback port of this machine, and to pods on port 80."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import datetime
from http import HTTPStatus
from pathlib import Path

from roadstead.api.meta import Object, Resource, object_key
from roadstead.api.model import Json, Model
from roadstead.kube.cache import Cache
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, patch
from roadstead.kube.writer import Writer
from roadstead.local.files import write_private
from roadstead.local.node.net.bridge import GATEWAY, Bridge
from roadstead.local.node.net.directory import Directory
from roadstead.local.node.net.relay import Duplex, serve, splice
from roadstead.local.node.net.services import connect_to_any, reachable

HEAD_SECONDS = 60


class _Port(Model):
    name: str = ""
    number: int = 0


class ServiceBackend(Model):
    name: str
    port: _Port = _Port()


class _Backend(Model):
    service: ServiceBackend | None = None


class _Path(Model):
    backend: _Backend
    path: str = "/"
    path_type: str = "Prefix"

    def matches(self, path: str) -> bool:
        return path == self.path if self.path_type == "Exact" else f"{path}/".startswith(f"{self.path.rstrip('/')}/")


class _Http(Model):
    paths: tuple[_Path, ...] = ()


class _Rule(Model):
    host: str = ""
    http: _Http = _Http()


class _Spec(Model):
    rules: tuple[_Rule, ...] = ()
    default_backend: _Backend = _Backend()


class Ingress(Object):
    spec: _Spec = _Spec()
    status: Json = {}


_INGRESSES = Resource("networking.k8s.io", "v1", "Ingress", "ingresses", Ingress)


def _is_local(host: str) -> bool:
    return f".{host}".endswith(".localhost")


def route(ingresses: Iterable[Ingress], host: str, path: str) -> tuple[str, ServiceBackend] | None:
    """The namespace and Service of the closest host, and there of the longest path."""
    hosts = "", f"*.{host.partition('.')[2]}", host
    found: list[tuple[tuple[int, int, bool, str], _Backend]] = []
    for ingress in ingresses if _is_local(host) else ():
        for rule in ingress.spec.rules or (_Rule(),):
            if rule.host in hosts:
                closeness = hosts.index(rule.host)
                found.append(((closeness, -1, False, ingress.key), ingress.spec.default_backend))
                found += [
                    ((closeness, len(each.path.rstrip("/")), each.path_type == "Exact", ingress.key), each.backend)
                    for each in rule.http.paths
                    if each.matches(path)
                ]
    ranked = sorted(found, key=lambda each: each[0], reverse=True)
    return next(((rank[-1].partition("/")[0], each.service) for rank, each in ranked if each.service), None)


class Ingresses:
    def __init__(self, cache: Cache, writer: Writer, bridge: Bridge, directory: Directory) -> None:
        self._ingresses = cache.informer(_INGRESSES)
        self._bridge = bridge
        self._directory = directory
        self._port = 0
        self.controller = Controller("Ingress", self._reconcile, writer)
        self._ingresses.on_change(lambda key, *_: self.controller.add(key))

    @asynccontextmanager
    async def serving(self, remembered: Path) -> AsyncIterator[int]:
        """On the port of last time, if that is free."""
        try:
            listener = socket.create_server(("127.0.0.1", int(remembered.read_text())))
        except (OSError, ValueError, OverflowError):
            listener = socket.create_server(("127.0.0.1", 0))
        self._port = listener.getsockname()[1]
        write_private(remembered, f"{self._port}\n".encode())
        for_pods = await serve(self._bridge.hub.listen(GATEWAY, 80), self._pass_on)
        with closing(for_pods), closing(await serve(listener, self._pass_on)):
            yield self._port

    def _reconcile(self, key: str, _: datetime) -> Iterator[Effect]:
        ingress = self._ingresses.get(key)
        if ingress and any(not each.host or _is_local(each.host) for each in ingress.spec.rules or (_Rule(),)):
            point = {"hostname": "localhost", "ports": [{"port": self._port, "protocol": "TCP"}]}
            if ingress.status != (status := {"loadBalancer": {"ingress": [point]}}):
                yield patch(_INGRESSES, ingress, {"status": status}, Priority.STATUS, subresource="status")

    async def _pass_on(self, near: Duplex) -> None:
        """A connection carries one request, or what that is upgraded to, so only its first lines are read here."""
        try:
            async with asyncio.timeout(HEAD_SECONDS):
                head = await near[0].readuntil(b"\r\n\r\n")
            first, *lines = head.decode("latin-1").split("\r\n")[:-2]
            method, target, version = first.split(" ")
        except (asyncio.LimitOverrunError, ValueError):
            return _refuse(near, HTTPStatus.BAD_REQUEST, "This is not HTTP, or its headers exceed 64 KiB.")
        target = re.sub("^http://[^/?]*/?", "/", target)  # A client that takes us for a proxy names the host here too.
        first, path = f"{method} {target} {version}", target.partition("?")[0]
        headers = {name.lower(): value.strip() for name, _, value in (each.partition(":") for each in lines)}
        host = headers.get("host", "").partition(":")[0].lower()
        if not (found := route(self._ingresses, host, path)):
            return _refuse(near, HTTPStatus.NOT_FOUND, "No Ingress has this path on this host under .localhost.")
        try:
            far = await connect_to_any(self._bridge, self._targets(*found))
        except OSError as error:
            problem = f"Cannot reach the Service {found[0]}/{found[1].name}: {error.strerror or 'no answer'}."
            return _refuse(near, HTTPStatus.SERVICE_UNAVAILABLE, problem)
        if "upgrade" not in headers:
            lines = [*(each for each in lines if not each.lower().startswith("connection:")), "Connection: close"]
        far[1].write("\r\n".join([first, *lines, "", ""]).encode("latin-1"))
        return await splice(near, far)

    def _targets(self, namespace: str, backend: ServiceBackend) -> list[tuple[str, int]]:
        if not (service := self._directory.services.get(object_key(namespace, backend.name))):
            raise ConnectionRefusedError(0, "it does not exist")
        for port in service.spec.ports:
            if port.name == backend.port.name != "" or port.port == backend.port.number:
                return reachable(self._directory, service, port)
        raise ConnectionRefusedError(0, f"it has no port {backend.port.name or backend.port.number}")


def _refuse(near: Duplex, status: HTTPStatus, sentence: str) -> None:
    body = f"{sentence}\n"
    head = f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}"
    with suppress(OSError):
        near[1].write(f"{head}\r\nConnection: close\r\n\r\n{body}".encode())
