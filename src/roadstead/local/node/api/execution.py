"""`kubectl exec`."""

import asyncio
import json
import os
import termios
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

from aiohttp import web

from roadstead.api.model import Json, encode
from roadstead.local.node.api.channels import WEBSOCKET_PROTOCOLS, Channel, WebSocketChannels, while_connected
from roadstead.local.node.api.spdy import Spdy, upgraded
from roadstead.local.node.net.relay import CHUNK
from roadstead.local.node.pods.pipes import reading, writing
from roadstead.local.node.sandbox.sandbox import Sandbox, StartError

_NAMES = ("stdin", "stdout", "stderr", "error", "resize")
LINGER = 5


async def execute(request: web.Request, sandbox: Sandbox) -> web.StreamResponse:
    given = {name: request.query.get(name) == "1" for name in ("input", "output", "error", "tty")}
    asked = given["input"], given["output"], given["error"] and not given["tty"], True, given["tty"]
    wanted = [name for name, yes in zip(_NAMES, asked, strict=True) if yes]
    if not (command := request.query.getall("command", [])):
        raise web.HTTPBadRequest(text="There is no command to run.")

    socket = web.WebSocketResponse(protocols=WEBSOCKET_PROTOCOLS)
    if socket.can_prepare(request):
        await socket.prepare(request)
        await socket.send_bytes(bytes([_NAMES.index(next(each for each in wanted if each != "stdin"))]))
        connection = WebSocketChannels(socket, len(_NAMES))
        channels = {name: each for name, each in zip(_NAMES, connection.channels, strict=True) if name in wanted}
        for each in set(connection.channels).difference(channels.values()):
            each.ignore()
        await while_connected(connection.pump(), _serve(sandbox, command, channels))
        await socket.close()
        return socket

    async def serve(spdy: Spdy) -> None:
        opened = [await spdy.opened.get() for _ in wanted]
        await _serve(sandbox, command, {each.headers.get("streamtype", ""): each for each in opened})

    async with upgraded(request, "v4.channel.k8s.io") as spdy:
        await while_connected(spdy.pump(), serve(spdy), LINGER)
    return web.Response()


async def _serve(sandbox: Sandbox, command: Sequence[str], channels: Mapping[str, Channel]) -> None:
    outcome: Json = {"metadata": {}, "status": "Success"}
    try:
        if code := await _run(sandbox, command, channels):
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


async def _run(sandbox: Sandbox, command: Sequence[str], channels: Mapping[str, Channel]) -> int:
    with ExitStack() as ours:
        with ExitStack() as theirs:
            if terminal := "resize" in channels:
                near, far = os.openpty()
                ends = [(near, far), (os.dup(near), os.dup(far))]
            else:
                ends = [os.pipe()[::-1], os.pipe(), os.pipe()]
            for _, far in ends:
                theirs.callback(os.close, far)
            # These close the near ends. They have begun by the time that the command has.
            typed = asyncio.create_task(_type(channels.get("stdin"), ends[0][0], terminal))
            printed = [
                asyncio.create_task(_show(end[0], channels.get(name)))
                for name, end in zip(_NAMES[1:], ends[1:], strict=False)
            ]
            for task in (typed, *printed):
                ours.callback(task.cancel)
            if terminal:
                sized = os.dup(ends[0][0])
                ours.callback(os.close, sized)
                ours.callback(asyncio.create_task(_resize(channels["resize"], sized)).cancel)
            streams = [ends[0][1], ends[1][1], ends[-1][1]]
            started = await sandbox.start(command, streams, {"TERM": "xterm"} if terminal else {})
        code = await started.wait()
        await asyncio.wait(printed, timeout=1 if terminal else None)
        return code


async def _type(channel: Channel | None, descriptor: int, terminal: bool) -> None:
    with suppress(OSError):
        async with writing(descriptor) as writer:
            while channel and (data := await channel.receive()):
                writer.write(data)
                await writer.drain()
            if channel and terminal:
                writer.write(b"\x04")
    if channel:
        channel.ignore()


async def _show(descriptor: int, channel: Channel | None) -> None:
    with suppress(OSError):  # That is also how a terminal ends.
        async with reading(descriptor) as reader:
            while data := await reader.read(CHUNK):
                if channel:
                    await channel.send(data)


async def _resize(channel: Channel, terminal: int) -> None:
    while data := await channel.receive():
        with suppress(ValueError, LookupError, TypeError, OverflowError):
            size = json.loads(data.splitlines()[-1])
            termios.tcsetwinsize(terminal, (size["Height"], size["Width"]))
