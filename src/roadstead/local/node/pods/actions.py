"""What probes and lifecycle hooks do."""

import asyncio
import os
import ssl
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote

from roadstead.local.node.net.bridge import Link
from roadstead.local.node.objects import Action, Container, Probe, Target
from roadstead.local.node.pods.environment import expand
from roadstead.local.node.sandbox.sandbox import Sandbox, StartError

_UNVERIFIED = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # As in Kubernetes, a probe takes any certificate.
_UNVERIFIED.check_hostname, _UNVERIFIED.verify_mode = False, ssl.CERT_NONE


@dataclass(frozen=True)
class Actor:
    container: Container
    sandbox: Sandbox
    link: Link

    async def perform(self, action: Action) -> str:
        """What went wrong, if anything."""
        try:
            if action.exec:
                return await self._run(action.exec.command, expanded=isinstance(action, Probe))
            if action.http_get:
                return await self._get(action.http_get)
            if target := action.tcp_socket or action.grpc:
                (await self.link.namespaces.connect(*self._address(target))).close()
            elif action.sleep:
                await asyncio.sleep(action.sleep.seconds)
        except (OSError, ValueError, StartError) as error:
            return str(error) or "no answer"
        return ""

    async def _run(self, command: Sequence[str], *, expanded: bool) -> str:
        if expanded:
            command = [expand(each, {v.name: v.value for v in self.container.env}) for each in command]
        with open(os.devnull) as nothing, open(os.memfd_create("output"), "rb") as output:  # noqa: PTH123
            started = await self.sandbox.start(command, [nothing.fileno(), output.fileno(), output.fileno()])
            code = await started.wait()
            said = os.pread(output.fileno(), 512, 0).decode(errors="replace").strip()
        return f"exit code {code}{': ' * bool(said)}{said}" if code else ""

    async def _get(self, target: Target) -> str:
        host, port = self._address(target)
        headers = {"host": f"{host}:{port}", "user-agent": "kube-probe/1.34", "accept": "*/*", "connection": "close"}
        headers |= {each.name.lower(): each.value for each in target.http_headers}
        path = quote("/" + target.path.removeprefix("/"), safe="/?&=%:,+@")
        lines = [f"GET {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        tls: dict[str, Any] = {"ssl": _UNVERIFIED, "server_hostname": ""} if target.scheme == "HTTPS" else {}
        reader, writer = await asyncio.open_connection(sock=await self.link.namespaces.connect(host, port), **tls)
        with closing(writer):
            writer.write("\r\n".join(lines).encode())
            status = (await reader.readline()).decode("latin-1").partition(" ")[2].strip()
            if not status.startswith(("2", "3")):
                return f"HTTP status {status[:100]}" if status else "no answer in HTTP"
            await reader.read(65536)  # Some servers log a failure if they cannot finish their answer.
        return ""

    def _address(self, target: Target) -> tuple[str, int]:
        named = {each.name: each.container_port for each in self.container.ports}
        if isinstance(target.port, str) and target.port not in named:
            raise ValueError(f"the container has no port named {target.port}")
        host = {"": self.link.address, "localhost": "127.0.0.1"}.get(target.host, target.host)
        return str(ip_address(host)), named[target.port] if isinstance(target.port, str) else target.port
