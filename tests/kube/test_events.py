import asyncio
import time

import pytest

from roadstead.api.core import NAMESPACES
from roadstead.api.meta import Object, ObjectMeta
from roadstead.api.model import decode
from roadstead.kube import events
from roadstead.kube.cache import Cache
from roadstead.kube.client import RequestError, path_of
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Priority, create, event
from roadstead.kube.events import EVENTS, EventLog
from roadstead.kube.writer import Writer
from tests.kube.things import CONFIG_MAPS
from tests.support.waiting import eventually_async


@pytest.fixture
def log(client):
    return EventLog(client)


@pytest.fixture
async def writer(client, spawn):
    writer = Writer(client, Cache(client))
    spawn(writer.run())
    return writer


@pytest.fixture
async def say(maps):
    about = await maps.put("a")
    return lambda message: event(CONFIG_MAPS, about, "Said", message)


@pytest.fixture
def counts(admin, namespace):
    """The stored Events of the test's namespace, as sorted (message, count)."""

    async def read():
        items = decode(await admin.request("GET", path_of(EVENTS, namespace)), dict)["items"]
        return sorted((each["message"], each["count"]) for each in items)

    return read


async def flush(log):
    while log.longest_wait() is not None:
        await log.send_one()


async def test_kubectl_describe_shows_events_of_namespaced_and_cluster_wide_objects(log, kubectl, admin, maps):
    log.record(event(CONFIG_MAPS, await maps.put("a"), "Odd", "It looks odd.", warning=True))
    log.record(event(NAMESPACES, await admin.get(NAMESPACES, maps.namespace), "Seen", "It was seen."))
    await flush(log)
    row = kubectl("describe", "configmap/a", "-n", maps.namespace).splitlines()[-1].split(maxsplit=4)
    assert (row[:2], row[3:]) == (["Warning", "Odd"], ["roadstead", "It looks odd."])
    assert "It was seen." in kubectl("events", "--for", f"namespace/{maps.namespace}")


async def test_repeats_raise_a_count_before_and_after_the_first_is_sent(log, say, counts, proxy):
    for message in "aaba":
        log.record(say(message))
    await flush(log)
    assert await counts() == [("a", 3), ("b", 1)]
    log.record(say("a"))
    await flush(log)
    assert await counts() == [("a", 4), ("b", 1)]
    assert [each.method for each in proxy.requests()] == ["POST", "POST", "PATCH"]


async def test_a_lost_answer_makes_no_duplicate(log, say, counts, proxy):
    proxy.lose_answer("POST", times=1)
    log.record(say("a"))
    with pytest.raises(RequestError):
        await log.send_one()
    log.record(say("a"))
    await flush(log)
    assert await counts() == [("a", 2)]


async def test_an_event_that_has_expired_is_made_again(log, say, counts, admin, namespace):
    log.record(say("a"))
    await flush(log)
    await admin.request("DELETE", path_of(EVENTS, namespace))
    log.record(say("a"))
    await flush(log)
    assert await counts() == [("a", 2)]


async def test_an_event_that_is_refused_holds_up_no_other(log, say, counts):
    log.record(event(CONFIG_MAPS, Object(metadata=ObjectMeta(name="a", namespace="absent")), "Said", "nowhere"))
    log.record(say("a"))
    await flush(log)
    assert await counts() == [("a", 1)]


async def test_the_longest_name_and_a_long_message_fit(log, maps, counts):
    log.record(event(CONFIG_MAPS, await maps.put("a" * 229 + "." + "b" * 23), "Said", "é" * 5000))
    await flush(log)
    assert await counts() == [("é" * 1024, 1)]


async def test_events_of_one_tick_of_the_clock_stay_apart(log, say, counts, monkeypatch):
    now = time.time_ns()
    with monkeypatch.context() as frozen:
        frozen.setattr(time, "time_ns", lambda: now)
        log.record(say("a"))
        log.record(say("b"))
    await flush(log)
    assert await counts() == [("a", 1), ("b", 1)]


async def test_a_full_backlog_drops_the_oldest(log, say, counts, monkeypatch):
    monkeypatch.setattr(events, "MAX_WAITING", 2)
    for message in "abc":
        log.record(say(message))
    await flush(log)
    assert (await counts(), log.dropped) == ([("b", 1), ("c", 1)], 1)


async def test_a_refusal_counts_as_a_drop_unless_the_namespace_is_going(log, say, proxy):
    for message, dropped in (("namespace a is being terminated", 0), ("cannot create events", 1)):
        proxy.answer(403, "POST", times=1, message=message)
        log.record(say(message))
        await flush(log)
        assert log.dropped == dropped


async def test_all_events_arrive_although_some_sends_fail(writer, say, counts, proxy):
    proxy.answer(503, "POST", times=2)
    expected = sorted((str(n), 1) for n in range(50))
    for message, _ in expected:
        writer.record(say(message))

    async def arrived():
        return await counts() == expected

    await eventually_async(arrived)


async def test_an_event_that_keeps_repeating_is_sent_and_holds_up_no_other(writer, say, counts):
    writer.record(say("again"))
    writer.record(say("once"))

    async def arrived():
        writer.record(say("again"))
        return [message for message, _ in await counts()] == ["again", "once"]

    await eventually_async(arrived)


async def test_the_events_of_a_write_are_recorded_only_if_it_lands(writer, spawn, say, counts, maps):
    def reconcile(name, _):
        yield create(CONFIG_MAPS, maps.manifest(name), Priority.JOB, events=[say(name)])

    refused = asyncio.Event()
    controller = Controller("test", reconcile, writer, lambda *_: refused.set())
    spawn(controller.run())
    controller.add("Not A Name")
    await refused.wait()
    controller.add("fine")
    assert await eventually_async(counts) == [("fine", 1)]
