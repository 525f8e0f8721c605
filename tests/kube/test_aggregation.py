"""An aggregated API as the cluster changes around it."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import pytest

from roadstead.kube import aggregation
from roadstead.kube.access import Access, json_response
from roadstead.kube.aggregation import AggregatedApi
from roadstead.kube.api_services import Registration
from roadstead.kube.certificates import issue, key_pem
from roadstead.kube.client import Client
from roadstead.kube.credentials import find_credentials
from roadstead.kube.front_proxy import CONFIG_MAP
from roadstead.kube.listener import Endpoint
from tests.support.api import Api, Refused
from tests.support.callers import fetch, free_port
from tests.support.proxy import Proxy
from tests.support.waiting import eventually, eventually_async

PATH = "/apis/mirror.example.com/v1"
API_SERVICE = {
    "apiVersion": "apiregistration.k8s.io/v1",
    "kind": "APIService",
    "metadata": {"name": "v1.mirror.example.com"},
}


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as started:
        yield started


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(aggregation, "CHECK_SECONDS", 0.1)


@asynccontextmanager
async def served(kubeconfig, endpoint):
    """An API that tells callers who they are."""

    async def mirror(_, caller):
        return json_response({"caller": caller})

    async with Client(find_credentials(kubeconfig)) as client:
        registration = Registration(client, "mirror.example.com", ["v1"], lambda: True)
        api = AggregatedApi(client, Access(client), registration, endpoint, {PATH: mirror}, what="it", keys="key")
        running = asyncio.create_task(api.run())
        try:
            await asyncio.wait_for(api.tried.wait(), 60)
            yield
        finally:
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running


def client_certificate(folder, name, authority):
    identity = issue(name, authority)
    (folder / f"{name}.crt").write_bytes(identity.certificate_pem)
    (folder / f"{name}.key").write_bytes(key_pem(identity.key))
    return folder / name


async def test_the_whole_identity_is_passed_on(plane):
    url, proxy = f"https://127.0.0.1:{(port := free_port())}{PATH}", plane.folder / "pki/front-proxy-client"
    headers = {"X-Remote-User": "ada", "X-Remote-Group": "lab", "X-Remote-Extra-Example.com%2Fscope": "read"}
    async with served(plane.kubeconfig, Endpoint("127.0.0.1", port)):
        answer = await asyncio.to_thread(fetch, url, headers, identity=proxy)
    groups, extra = ["lab", "system:authenticated"], {"example.com/scope": ["read"]}
    assert answer.json["caller"] == {"username": "ada", "groups": groups, "extra": extra}


async def test_a_change_of_authority_or_names_is_followed(plane, tmp_path):
    api, port, authority = Api(plane.kubeconfig), free_port(), issue("second")
    allowed, other = (client_certificate(tmp_path, name, authority) for name in ("allowed", "other"))
    target = {"kind": "ConfigMap", "metadata": {"name": CONFIG_MAP, "namespace": "kube-system"}}
    before = (await eventually_async(lambda: api.get(target)))["data"]

    async def status(identity):
        with suppress(OSError):
            url = f"https://127.0.0.1:{port}{PATH}"
            return (await asyncio.to_thread(fetch, url, {"X-Remote-User": "ada"}, identity=identity)).status

    async def becomes(identity, wanted):
        async def check():
            return await status(identity) == wanted

        await eventually_async(check)

    async with served(plane.kubeconfig, Endpoint("127.0.0.1", port)):
        assert await status(allowed) is None
        bundle = before["requestheader-client-ca-file"] + authority.certificate_pem.decode()
        names = json.dumps([*json.loads(before["requestheader-allowed-names"]), "allowed"])
        api.patch(target, {"data": {"requestheader-client-ca-file": bundle, "requestheader-allowed-names": names}})
        await becomes(allowed, 200)
        assert await status(other) == 401

        api.patch(target, {"data": before})
        await becomes(plane.folder / "pki/front-proxy-client", 200)
        await becomes(allowed, None)


async def test_a_registration_that_is_deleted_or_edited_is_mended(plane):
    api = Api(plane.kubeconfig)
    async with served(plane.kubeconfig, Endpoint("127.0.0.1", 0)):
        spec = api.get(API_SERVICE)["spec"]
        api.patch(API_SERVICE, {"spec": {"versionPriority": 5}})
        await eventually_async(lambda: api.get(API_SERVICE)["spec"] == spec)
        api.delete(API_SERVICE)
        await eventually_async(lambda: api.get(API_SERVICE))


async def test_a_registration_that_goes_while_it_is_tried_is_made_again(plane, monkeypatch, caplog):
    api, register, deleted = Api(plane.kubeconfig), Registration.register, []

    def status():
        try:
            api.raw("GET", PATH)
        except Refused as refusal:
            return refusal.status
        return 200

    async def undone_once(*arguments):
        ours = await register(*arguments)
        if not deleted:  # The API server's routes follow an APIService a moment later, as it comes and as it goes.
            await asyncio.to_thread(eventually, lambda: status() == 200)
            deleted.append(api.delete(API_SERVICE))
            await asyncio.to_thread(eventually, lambda: status() == 404)
        return ours

    monkeypatch.setattr(Registration, "register", undone_once)
    async with served(plane.kubeconfig, Endpoint("127.0.0.1", 0)):
        assert deleted and api.get(API_SERVICE) and "Not serving" not in caplog.text


async def test_what_the_api_server_cannot_reach_does_not_stay_registered(plane, monkeypatch, caplog):
    monkeypatch.setattr(aggregation, "PROBE_SECONDS", 1)
    async with served(plane.kubeconfig, Endpoint("127.0.0.1", 0, "absent", "default")):
        assert Api(plane.kubeconfig).get(API_SERVICE) is None
        assert "Not serving it: the API server cannot use it" in caplog.text
        assert "check the Service absent" in caplog.text


async def test_a_missing_right_is_one_warning_and_is_used_once_given(plane, caplog):
    api = Api(plane.kubeconfig)
    with Proxy(plane) as proxy:
        refusing = proxy.answer(403, "GET", CONFIG_MAP)
        async with served(proxy.kubeconfig, Endpoint("127.0.0.1", 0)):
            await eventually_async(lambda: len(refusing.hits) > 2)
            assert (api.get(API_SERVICE), caplog.text.count("Not serving it")) == (None, 1)
            refusing.release()
            await eventually_async(lambda: api.get(API_SERVICE))
