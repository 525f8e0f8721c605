"""The allocator's settings hold for a whole process, so they are tried in one of its own."""

import asyncio
import multiprocessing
import os
import resource
import ssl
from concurrent.futures import ProcessPoolExecutor

import uvloop

from roadstead.kube.certificates import issue, key_pem
from roadstead.operator.memory import keep_buffers_off_the_heap

EXCHANGES = 1000


async def echo(reader, writer):
    while received := await reader.read(4096):
        writer.write(received)
    writer.close()


async def converse(pem_file):
    authority = issue("authority")
    identity = issue("server", authority, hosts=["127.0.0.1"])
    pem_file.write_bytes(identity.certificate_pem + key_pem(identity.key))
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(pem_file)
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.load_verify_locations(cadata=authority.certificate_pem.decode())
    async with await asyncio.start_server(echo, "127.0.0.1", 0, ssl=serving) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname(), ssl=trusting)

        async def comes_back(message):
            writer.write(message)
            return await reader.readexactly(len(message)) == message

        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        whole = [await comes_back(os.urandom(2000)) for _ in range(EXCHANGES)]
        faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
        whole.append(await comes_back(os.urandom(1_000_000)))
        writer.close()
    return faults, all(whole)


def converse_as_the_operator(pem_file):
    keep_buffers_off_the_heap()
    return uvloop.run(converse(pem_file))


def test_reading_from_a_connection_maps_no_new_memory_and_loses_nothing(tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        faults, whole = process.submit(converse_as_the_operator, tmp_path / "server.pem").result()
    assert whole
    assert faults < EXCHANGES
