"""What a caller does wrong stays out of the log; what we do wrong does not."""

import asyncio
import socket
import struct
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from roadstead.api.address import Address
from roadstead.kube.listener import LOOPBACK, listening
from tests.support.waiting import eventually_async

HALF = b"POST / HTTP/1.1\r\nHost: here\r\nContent-Length: 4\r\n\r\nha"


@asynccontextmanager
async def calling(handle, sent):
    """Gives the caller's end. On the way out it waits for `handle` to end."""
    tasks = []

    async def noted(request):
        tasks.append(asyncio.current_task())
        return await handle(request)

    app = web.Application()
    app.router.add_post("/", noted)
    async with listening(app, Address(LOOPBACK, 0), what="it", keys="key") as address:
        reader, writer = await asyncio.open_connection(address.host, address.port)
        try:
            writer.write(sent)
            await eventually_async(lambda: tasks)
            yield reader, writer
            await asyncio.wait(tasks)
        finally:
            writer.close()


async def read(request):
    return web.Response(body=await request.read())


async def read_too_late(request):
    await eventually_async(lambda: request.transport is None)
    return await read(request)


async def answer_too_late(request):
    await eventually_async(lambda: request.transport is None)
    await web.StreamResponse().prepare(request)


@pytest.mark.parametrize("reset", [False, True])
@pytest.mark.parametrize("handle", [read, read_too_late, answer_too_late])
async def test_a_caller_that_hangs_up_is_not_logged(handle, reset, caplog):
    async with calling(handle, HALF) as (_, writer):
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
        writer.close()
    assert not caplog.text


async def test_a_body_that_is_not_encoded_as_it_says_is_refused_and_not_logged(caplog):
    async with calling(read, HALF.replace(b"Host", b"Content-Encoding: gzip\r\nHost")[:-2]) as (reader, writer):
        writer.write(b"text")
        assert (await reader.read()).startswith(b"HTTP/1.1 400")
    assert not caplog.text


async def test_a_broken_connection_of_our_own_is_logged(caplog):
    async def fail(_):
        raise ConnectionResetError("another connection")

    async with calling(fail, HALF) as (reader, _):
        assert (await reader.readline()).startswith(b"HTTP/1.1 500")
    assert "another connection" in caplog.text


async def test_a_fault_of_ours_is_logged_even_if_the_caller_has_gone(caplog):
    async def fail(request):
        await eventually_async(lambda: request.transport is None)
        raise RuntimeError("our own")

    async with calling(fail, HALF) as (_, writer):
        writer.close()
    assert "our own" in caplog.text
