import asyncio
import gc
import socket
from contextlib import aclosing

import aiohttp
import pytest

from roadstead.api.model import decode
from roadstead.errors import RoadsteadError
from roadstead.kube import client as client_module
from roadstead.kube.certificates import issue
from roadstead.kube.client import ApiError, Client, Unreachable
from roadstead.kube.credentials import Credentials
from roadstead.kube.kubeconfig import Destination, read_kubeconfig
from roadstead.kube.store import version_of
from tests.kube.things import CONFIG_MAPS, ConfigMap
from tests.support.waiting import eventually_async


@pytest.fixture
def ask_with(api_server):
    """Asks for the server's version with some of the cluster's settings changed."""

    async def ask(**changes):
        usual = read_kubeconfig([api_server.kubeconfig])
        async with Client(Credentials(Destination(usual.cluster.replace(**changes), usual.user))) as client:
            return decode(await client.request("GET", "/version"), dict)["major"]

    return ask


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


async def test_create_get_patch_and_apply(client, maps):
    assert await client.get(CONFIG_MAPS, "a", maps.namespace) is None
    created = await client.create(CONFIG_MAPS, maps.manifest("a", one="1"))
    assert await client.get(CONFIG_MAPS, "a", maps.namespace) == created
    assert (await client.patch(CONFIG_MAPS, created, {"data": {"two": "2"}})).data == {"one": "1", "two": "2"}
    assert (await client.apply(CONFIG_MAPS, maps.manifest("a", one="é😀"))).data == {"one": "é😀", "two": "2"}


async def test_a_name_cannot_change_the_request(client, maps):
    await maps.put("a")
    for name in ("a?x=1", "a#b", "a b"):
        assert await client.get(CONFIG_MAPS, name, maps.namespace) is None


async def test_a_list_is_read_in_pages_as_it_was_at_the_first(client, maps, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    for name in "abcde":
        await maps.put(name)
    pages = []
    async for page in client.pages(CONFIG_MAPS, maps.namespace):
        pages.append([decode(item, ConfigMap).metadata.name for item in page.items])
        await maps.put("later")
    assert pages == [["a", "b"], ["c", "d"], ["e"]]


async def test_objects_leaves_out_what_is_malformed(client, widgets):
    await widgets.install()
    for name, size in {"a": "1", "b": '"big"', "c": "null"}.items():
        await widgets.put(name, f'{{"size": {size}}}')
    assert {each.key: each.spec.size for each in await client.objects(widgets.resource)} == {"a": 1, "c": 0}


async def test_a_watch_delivers_an_object_that_spans_many_chunks(client, maps):
    since = version_of(await maps.put("a"))
    large = await maps.put("a", text="é\n" * 300_000)
    async with aclosing(client.watch(maps.resource, since, 60)) as changes:
        change = await anext(changes)
    assert (change.type, decode(change.object, ConfigMap)) == ("MODIFIED", large)


async def test_a_watch_from_before_the_servers_memory_raises_410(client, widgets):
    await widgets.install()
    await widgets.put("a", "{}")

    async def expired():  # The answer is 429 until the server has filled its own cache.
        with pytest.raises(ApiError) as failure:
            await anext(client.watch(widgets.resource, 1, 60))
        return failure.value.status == 410

    await eventually_async(expired)


@pytest.mark.parametrize(
    ("status", "header", "definite", "wait"),
    [
        (403, None, True, 0),
        (429, None, True, 1),
        (429, 7, True, 7),
        (429, 86400, True, 60),
        (503, "Wed, 21 Oct 2026 07:28:00 GMT", False, 0),
        (504, 2, False, 2),
    ],
)
async def test_a_failure_says_whether_it_is_definite_and_how_long_to_wait(
    client, proxy, status, header, definite, wait
):
    proxy.answer(status, retry_after=header, message="two\nlines")
    with pytest.raises(ApiError, match=f"^The API server answered {status}: two lines") as failure:
        await client.request("GET", "/version")
    assert (failure.value.definite, failure.value.retry_after) == (definite, wait)


async def test_a_write_without_an_answer_is_in_doubt_and_is_not_repeated(client, proxy, maps):
    await client.request("GET", "/version")  # so that a connection is reused, which is when libraries repeat
    proxy.lose_answer("POST")
    with pytest.raises(Unreachable, match="the connection was broken") as failure:
        await client.create(CONFIG_MAPS, maps.manifest("a"))
    assert not failure.value.definite
    assert [each.status for each in proxy.requests("POST")] == [201]


async def test_a_server_that_does_not_answer_is_given_up_on(client, proxy):
    proxy.hold()
    with pytest.raises(Unreachable, match="no answer in time"):
        await client.request("GET", "/version", timeout=0.1)


async def test_a_server_that_is_not_running(ask_with, closed_port):
    with pytest.raises(Unreachable) as failure:
        await ask_with(server=f"https://127.0.0.1:{closed_port}")
    assert str(failure.value) == (
        f"Cannot reach the API server at https://127.0.0.1:{closed_port} (connection refused);"
        " check that the cluster is running and that the kubeconfig is the right one."
    )


async def test_a_certificate_of_another_authority_or_for_another_name_is_not_trusted(ask_with):
    for change in ({"certificate_authority_data": issue("other").certificate_pem}, {"tls_server_name": "other"}):
        with pytest.raises(Unreachable, match="its certificate is not one that the kubeconfig trusts"):
            await ask_with(**change)


async def test_the_kubeconfigs_tls_settings_are_followed(ask_with, api_server):
    authority = (api_server.folder / "pki/ca.crt").read_bytes()
    bundle = "# Société\n".encode() + issue("other").certificate_pem + authority
    assert await ask_with(certificate_authority_data=bundle) == "1"
    assert await ask_with(tls_server_name="kubernetes.default") == "1"
    assert await ask_with(certificate_authority_data=b"", insecure_skip_tls_verify=True) == "1"
    assert await ask_with(server=api_server.server.removeprefix("https://") + "/") == "1"


@pytest.mark.parametrize("authority", [b"not a certificate", b"\xff\xfe"])
async def test_a_damaged_authority(ask_with, authority):
    with pytest.raises(RoadsteadError, match=r"cannot be read \(.*\); get a new kubeconfig"):
        await ask_with(certificate_authority_data=authority)


async def test_a_proxy_that_is_not_running_is_named(ask_with, closed_port):
    with pytest.raises(Unreachable, match=rf"\(its proxy 127.0.0.1:{closed_port} cannot be reached\)"):
        await ask_with(proxy_url=f"http://127.0.0.1:{closed_port}")


async def test_a_socks_proxy_is_declined(ask_with, closed_port):
    with pytest.raises(RoadsteadError, match="name an HTTP proxy instead"):
        await ask_with(proxy_url=f"socks5://127.0.0.1:{closed_port}")


async def test_a_proxy_in_the_environment_is_not_used_for_this_machine(ask_with, closed_port, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setenv("no_proxy", "")
    assert await ask_with() == "1"


async def test_a_broken_watch_is_freed_without_the_garbage_collector(client, proxy, maps):
    def streams():
        answers = (each for each in gc.get_objects() if type(each) is aiohttp.ClientResponse)
        return sum(str(each.url.origin()) == client.credentials.server for each in answers)

    since = version_of(await maps.put("a")) - 1
    gc.collect()
    gc.disable()
    try:
        with pytest.raises(Unreachable):
            async for _ in client.watch(maps.resource, since, 600):
                assert streams() == 1
                await asyncio.to_thread(proxy.cut_watches)
        await eventually_async(lambda: not streams(), timeout=10)
    finally:
        gc.enable()
