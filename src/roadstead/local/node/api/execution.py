"""`kubectl exec` and `attach`."""

import asyncio
import json
import os
import termios
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, aclosing, suppress
from datetime import UTC, datetime
from functools import partial

from aiohttp import web

from roadstead.api.model import Json, encode
from roadstead.local.node.api.channels import WEBSOCKET_PROTOCOLS, Channel, WebSocketChannels, while_connected
from roadstead.local.node.api.spdy import Spdy, upgraded
from roadstead.local.node.net.relay import CHUNK
from roadstead.local.node.pods.container import ContainerRun
from roadstead.local.node.pods.output import stamp
from roadstead.local.node.pods.pipes import reading, writing
from roadstead.local.node.sandbox.sandbox import Sandbox, StartError

Channels = Mapping[str, Channel]
Work = Callable[[Channels], Awaitable[int]]

_NAMES = ("stdin", "stdout", "stderr", "error", "resize")
LINGER = 5


async def execute(request: web.Request, sandbox: Sandbox) -> web.StreamResponse:
    if not (command := request.query.getall("command", [])):
        raise web.HTTPBadRequest(text="There is no command to run.")
    return await _converse(request, partial(_run, sandbox, command))


async def attach(request: web.Request, container: ContainerRun) -> web.StreamResponse:
    return await _converse(request, partial(_join, container))


async def _converse(request: web.Request, work: Work) -> web.StreamResponse:
    given = {name: request.query.get(name) == "1" for name in ("input", "output", "error", "tty")}
    asked = given["input"], given["output"], given["error"] and not given["tty"], True, given["tty"]
    wanted = [name for name, yes in zip(_NAMES, asked, strict=True) if yes]

    socket = web.WebSocketResponse(protocols=WEBSOCKET_PROTOCOLS)
    if socket.can_prepare(request):
        await socket.prepare(request)
        await socket.send_bytes(bytes([_NAMES.index(next(each for each in wanted if each != "stdin"))]))
        connection = WebSocketChannels(socket, len(_NAMES))
        channels = {name: each for name, each in zip(_NAMES, connection.channels, strict=True) if name in wanted}
        for each in set(connection.channels).difference(channels.values()):
            each.ignore()
        await while_connected(connection.pump(), _serve(work, channels))
        await socket.close()
        return socket

    async def serve(spdy: Spdy) -> None:
        opened = [await spdy.opened.get() for _ in wanted]
        await _serve(work, {each.headers.get("streamtype", ""): each for each in opened})

    async with upgraded(request, "v4.channel.k8s.io") as spdy:
        await while_connected(spdy.pump(), serve(spdy), LINGER)
    return web.Response()


async def _serve(work: Work, channels: Channels) -> None:
    outcome: Json = {"metadata": {}, "status": "Success"}
    try:
        if code := await work(channels):
            outcome |= {
                "status": "Failure",
                "reason": "NonZeroExitCode",
                "message": f"command terminated with exit code {code}",
                "details": {"causes": [{"reason": "ExitCode", "message": str(code)}]},
            }
    except StartError as error:
        outcome |= {"status": "Failure", "reason": "InternalError", "message": str(error), "code": 500}
    await channels["error"].send(encode(outcome))
    for each in channels.values():
        each.ignore()
        await each.send(b"")


async def _run(sandbox: Sandbox, command: Sequence[str], channels: Channels) -> int:
    terminal = "resize" in channels
    with ExitStack() as stack:
        with sandbox.streams(terminal=terminal, outputs=2) as (near, far):
            _take_input(channels, near[0], stack)
            shown = [asyncio.create_task(_show(each, channels.get(_NAMES[n]))) for n, each in enumerate(near[1:], 1)]
            for task in shown:
                stack.callback(task.cancel)
            started = await sandbox.start(command, far)
        code = await started.wait()
        await asyncio.wait(shown, timeout=1 if terminal else None)
        return code


async def _join(container: ContainerRun, channels: Channels) -> int:
    """A container that takes one client, as `kubectl run -i` makes it, shows that one all that it has printed."""
    once, screen = container.spec.stdin_once, channels.get("stdout") or channels.get("stderr")
    since = b"" if once else stamp(datetime.now(UTC))
    with ExitStack() as stack:
        if "stdin" in channels and container.input is not None:
            _take_input(channels, os.dup(container.input), stack)
            if once:
                container.close_input()
        async with aclosing(container.output.read(follow=True)) as batches:
            async for batch in batches:
                text = b"".join(each.printed for each in batch if each.time >= since)
                if text and screen:
                    await screen.send(text)
    return 0


def _take_input(channels: Channels, descriptor: int, stack: ExitStack) -> None:
    """The descriptor is closed when the input ends, or the stack does."""
    if "resize" in channels:
        stack.callback(os.close, terminal := os.dup(descriptor))
        stack.callback(asyncio.create_task(_resize(channels["resize"], terminal)).cancel)
    stack.callback(asyncio.create_task(_type(channels.get("stdin"), descriptor)).cancel)


async def _type(channel: Channel | None, descriptor: int) -> None:
    with suppress(OSError):
        async with writing(descriptor) as writer:
            if channel:
                await channel.pour(writer)
                if not writer.is_closing() and os.isatty(descriptor):
                    writer.write(b"\x04")
    if channel:
        channel.ignore()


async def _show(descriptor: int, channel: Channel | None) -> None:
    async with reading(descriptor) as reader:
        while data := await reader.read(CHUNK):
            if channel:
                await channel.send(data)


async def _resize(channel: Channel, terminal: int) -> None:
    while data := await channel.receive():
        with suppress(ValueError, LookupError, TypeError, OverflowError, termios.error):
            size = json.loads(data.splitlines()[-1])
            termios.tcsetwinsize(terminal, (size["Height"], size["Width"]))
