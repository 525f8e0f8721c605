"""The allocator's settings hold for a whole process, so they are tried in one of its own."""

import asyncio
import multiprocessing
import os
import resource
import ssl
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import msgspec
import uvloop

from roadstead.api.core import read_template
from roadstead.kube.certificates import issue, key_pem
from roadstead.operator.memory import keep_buffers_off_the_heap, keep_giving_back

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


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


async def give_back_after_jobs():
    """32 MiB of templates have been read, and between them lie a few things that last."""
    lasting = []
    for number in range(512):
        read_template(msgspec.Raw(msgspec.json.encode({"metadata": {"annotations": {"a": f"{number:032768}"}}})))
        lasting.append(os.urandom(1024))
    before = resident_mib()
    keep_giving_back()
    return before - resident_mib()


def given_back_by_the_operator():
    keep_buffers_off_the_heap()
    return uvloop.run(give_back_after_jobs())


def in_its_own_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def test_the_memory_of_jobs_that_have_gone_is_given_back_to_the_system():
    assert in_its_own_process(given_back_by_the_operator) > 24


def test_reading_from_a_connection_maps_no_new_memory_and_loses_nothing(tmp_path):
    faults, whole = in_its_own_process(converse_as_the_operator, tmp_path / "server.pem")
    assert whole
    assert faults < EXCHANGES
