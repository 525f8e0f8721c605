import asyncio
import json
import socket
import time
from contextlib import asynccontextmanager

import aiohttp
import pytest

from roadstead.api.core import NAMESPACES
from roadstead.api.meta import FieldError, LabelSelector
from roadstead.errors import RoadsteadError
from roadstead.kube import hook_registry
from roadstead.kube.admission import Hook, Verdict, differs
from roadstead.kube.authority import new_trust
from roadstead.kube.cache import Cache
from roadstead.kube.client import CONTROLLER_MANAGER, ApiError, Client, path_of
from roadstead.kube.controller import Controller
from roadstead.kube.credentials import Credentials, find_credentials
from roadstead.kube.effects import Priority, create, patch
from roadstead.kube.hook_registry import HookRegistry
from roadstead.kube.kubeconfig import Destination, read_kubeconfig
from roadstead.kube.webhooks import Endpoint, WebhookServer
from roadstead.kube.writer import Writer
from tests.kube.things import CONFIG_MAPS
from tests.support.kubectl import Kubectl
from tests.support.waiting import eventually_async

LOOPBACK = Endpoint("127.0.0.1", 0)


@pytest.fixture(scope="module")
def api_server(control_plane):
    """Hooks apply to a whole cluster, so these tests have their own."""
    with control_plane() as plane:
        yield plane


@asynccontextmanager
async def serving(client, endpoint=LOOPBACK):
    server = WebhookServer(endpoint, new_trust())
    async with server.serving():
        yield HookRegistry(client, server)


@pytest.fixture
async def server(admin):
    async with serving(admin) as server:
        yield server
        await server.register([])


def no_red(review):
    red = review.new.data.get("colour") == "red"
    return Verdict([FieldError("data.colour", "must not be red; choose another")] if red else [])


NO_RED = Hook("no-red", CONFIG_MAPS, no_red)


def recording(reviews, **settings):
    return Hook("record", CONFIG_MAPS, lambda review: reviews.append(review) or Verdict(), **settings)


async def kubectl_apply(plane, manifest):
    text = json.dumps({"apiVersion": "v1", "kind": "ConfigMap", **manifest})
    return await asyncio.to_thread(Kubectl(plane.programs, plane.kubeconfig).run, "apply", "-f-", input=text)


async def test_kubectl_shows_the_field_that_was_refused(server, api_server, maps):
    await server.register([NO_RED])
    result = await kubectl_apply(api_server, maps.manifest("a", colour="red"))
    assert result.stderr == 'The ConfigMap "a" is invalid: data.colour: must not be red; choose another\n'
    assert await maps.get("a") is None


async def test_kubectl_shows_warnings(server, api_server, maps):
    await server.register([Hook("warn", CONFIG_MAPS, lambda _: Verdict(warnings=["mind the gap"]))])
    result = await kubectl_apply(api_server, maps.manifest("a"))
    assert (result.returncode, result.stderr) == (0, "Warning: mind the gap\n")


async def test_a_mutation_adds_replaces_and_removes(server, maps):
    changes = {
        "metadata": {"annotations": {"example.com/a": "new"}},
        "data": {"kept": "changed", "dropped": None, "absent": None},
    }
    await server.register([Hook("change", CONFIG_MAPS, lambda _: Verdict(changes=changes), mutating=True)])
    stored = await maps.put("a", kept="1", dropped="2", other="3")
    assert stored.metadata.annotations == {"example.com/a": "new"}
    assert stored.data == {"kept": "changed", "other": "3"}


async def test_a_review_may_be_larger_than_a_mebibyte(server, maps):
    reviews = []
    await server.register([recording(reviews)])
    await maps.put("a", text="x" * 900_000)
    await maps.put("a", text="y" * 900_000)
    assert reviews[0].old is None
    assert (reviews[-1].old.data, reviews[-1].new.data) == ({"text": "x" * 900_000}, {"text": "y" * 900_000})


async def test_differs_calls_the_hook_only_when_a_named_field_comes_changes_or_goes(server, admin, maps):
    reviews = []
    await server.register([recording(reviews, condition=differs("data.colour", "metadata.labels"))])
    stored = await admin.create(CONFIG_MAPS, maps.manifest("a"))
    assert len(reviews) == 1
    for change, called in [
        ({"metadata": {"annotations": {"a": "b"}}}, False),
        ({"data": {"other": "1"}}, False),
        ({"data": {"colour": "blue"}}, True),
        ({"data": {"other": "2"}}, False),
        ({"data": {"colour": "green"}}, True),
        ({"metadata": {"labels": {"a": "b"}}}, True),
        ({"data": None}, True),
    ]:
        reviews.clear()
        await admin.patch(CONFIG_MAPS, stored, change)
        assert bool(reviews) == called, change  # The API server may ask twice, if its own cache lags.


async def test_differs_works_on_a_custom_kind(server, widgets):
    await widgets.install()
    specs = set()
    note = lambda review: specs.add((review.new.spec.size, review.new.spec.extra)) or Verdict()  # noqa: E731
    await server.register([Hook("widget", widgets.resource, note, condition=differs("spec.size", "status.a.b"))])
    for spec in ('{"size": 1}', '{"size": 1, "extra": 1}', '{"size": 2}'):
        await widgets.put("a", spec)
    assert specs == {(1, None), (2, None)}


async def test_what_the_model_cannot_read_is_refused_and_can_be_repaired(server, widgets):
    await widgets.install()
    await widgets.put("old", '{"size": "big"}')
    await server.register([Hook("widget", widgets.resource, lambda _: Verdict())])
    with pytest.raises(ApiError, match=r"spec\.size: cannot be read: Expected `int`, got `str`"):
        await widgets.put("new", '{"size": "big"}')
    await widgets.put("old", '{"size": 1}')


async def test_selectors_keep_other_objects_and_namespaces_from_the_hook(server, admin, maps):
    reviews, chosen = [], LabelSelector(match_labels={"chosen": "yes"})
    await server.register([recording(reviews, objects=chosen, namespaces=chosen)])
    await maps.put("elsewhere", chosen.match_labels)
    assert reviews == []
    await admin.apply(NAMESPACES, {"metadata": {"name": maps.namespace, "labels": chosen.match_labels}})

    async def called():  # The API server learns of the namespace's label a moment later.
        await maps.put("unlabelled")
        await maps.put("labelled", chosen.match_labels)
        return reviews

    await eventually_async(called)
    assert {review.new.metadata.name for review in reviews} == {"labelled"}


async def test_a_controllers_writes_skip_the_hooks(server, client, spawn, maps):
    await server.register([NO_RED])
    blue = await maps.put("old", colour="blue")
    writes = [
        create(CONFIG_MAPS, maps.manifest("new", colour="red"), Priority.JOB),
        patch(CONFIG_MAPS, blue, {"data": {"colour": "red"}}, Priority.JOB),
    ]
    writer = Writer(client, Cache(client))
    controller = Controller("paint", lambda *_: writes, writer)
    controller.add("all")
    spawn(writer.run())
    spawn(controller.run())

    async def painted():
        return [each.data["colour"] for each in await client.objects(maps.resource)] == ["red", "red"]

    await eventually_async(painted)


async def test_a_command_is_checked_even_when_it_shares_the_operators_kubeconfig(server, admin, maps):
    await server.register([NO_RED])
    with pytest.raises(ApiError, match="must not be red"):
        await admin.create(CONFIG_MAPS, maps.manifest("a", colour="red"))


async def test_another_user_is_checked_whatever_field_manager_it_names(server, api_server, maps):
    await server.register([NO_RED])
    destination = read_kubeconfig([api_server.kubeconfig])
    user = destination.user.replace(as_user="ann", as_groups=("system:masters",))
    body, query = maps.manifest("a", colour="red"), {"fieldManager": CONTROLLER_MANAGER}
    async with Client(Credentials(Destination(destination.cluster, user))) as ann:
        with pytest.raises(ApiError, match="must not be red"):
            await ann.request("POST", path_of(CONFIG_MAPS, maps.namespace), body, query=query)


async def test_registering_again_replaces_the_hooks_by_the_time_it_returns(server, maps):
    for attempt in range(3):
        await server.register([NO_RED])
        with pytest.raises(ApiError, match="must not be red"):
            await maps.put(f"a{attempt}", colour="red")
        await server.register([])
        await maps.put(f"a{attempt}", colour="red")


async def test_of_two_registrations_at_once_the_later_counts(server, maps):
    await asyncio.gather(server.register([]), server.register([NO_RED]))
    with pytest.raises(ApiError, match="must not be red"):
        await maps.put("a", colour="red")


async def test_hooks_fail_closed_until_a_new_server_takes_over(server, admin, maps):
    async with serving(admin) as earlier:
        await earlier.register([NO_RED])
    with pytest.raises(ApiError, match="failed calling webhook") as failure:
        await maps.put("a", colour="blue")
    assert failure.value.definite

    await server.register([NO_RED])
    assert (await maps.put("a", colour="blue")).data == {"colour": "blue"}


async def test_a_hook_that_crashes_refuses_the_request_and_says_where_to_look(server, maps, caplog):
    await server.register([Hook("crash", CONFIG_MAPS, lambda review: review.new.data["missing"])])
    with pytest.raises(ApiError, match="could not check this ConfigMap; the operator's log says why"):
        await maps.put("a")
    assert "KeyError: 'missing'" in caplog.text


async def test_hooks_that_the_api_server_cannot_reach_are_reported(api_server, monkeypatch):
    monkeypatch.setattr(hook_registry, "PROBE_SECONDS", 1)
    endpoint = Endpoint("127.0.0.1", 0, service="absent", namespace="default")
    async with Client(find_credentials(api_server.kubeconfig)) as client, serving(client, endpoint) as server:
        with pytest.raises(RoadsteadError, match=r"cannot reach the webhooks \(.*\); check the Service\.$"):
            await server.register([])


async def test_a_port_in_use_is_reported(admin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(RoadsteadError, match=rf"on 127.0.0.1:{port} \(address already in use\); set another"):
            async with serving(admin, Endpoint("127.0.0.1", port)):
                pass


async def test_a_server_that_is_leaving_stays_while_it_is_called_and_ends_each_connection_with_its_answer():
    server = WebhookServer(LOOPBACK, new_trust())
    question = {"request": {"uid": "1", "desiredAPIVersion": "a/v1", "objects": []}}
    async with server.serving() as address, aiohttp.ClientSession() as session:

        async def connection():
            async with session.post(f"https://{address}/convert", json=question, ssl=False) as answer:
                assert answer.status == 200
                return answer.headers.get("Connection")

        assert await connection() is None
        draining, called_in_time = asyncio.create_task(server.drain(quiet=0.5)), time.monotonic()
        for _ in range(5):
            await asyncio.sleep(0.05)
            called = time.monotonic()
            assert await connection() == "close"
            if not draining.done():
                called_in_time = called
        await draining
        assert time.monotonic() > called_in_time + 0.49
