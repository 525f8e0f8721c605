import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from roadstead.kube import lately, relisting
from roadstead.kube import writer as writer_module
from roadstead.kube.cache import Cache
from roadstead.kube.client import REQUEST_SECONDS
from roadstead.kube.effects import Priority, create, delete, event, patch, set_finalizer
from roadstead.kube.writer import CONTESTED_CONCURRENCY, TURN, Writer, target_of
from tests.kube.things import CONFIG_MAPS
from tests.support.waiting import eventually_async

WRITES = "POST|PATCH|DELETE"


class Author:
    """Submits writes, and keeps what the writer reports as (subject, outcome). A failure's is its status, or None."""

    def __init__(self, writer):
        self.writer = writer
        self.reports = []

    def submit(self, subject, *writes):
        self.writer.submit(self, subject, writes)

    async def heard(self, count=1):
        await eventually_async(lambda: len(self.reports) >= count)
        reports, self.reports = self.reports, []
        return reports

    def landed(self, subject):
        self.reports.append((subject, "landed"))

    def outdated(self, subject):
        self.reports.append((subject, "outdated"))

    def absent(self, subject):
        self.reports.append((subject, "absent"))

    def failed(self, subject, write, refusal):
        self.reports.append((subject, refusal and refusal.status))


@pytest.fixture
async def cache(client, spawn, maps):
    cache = Cache(client)
    cache.informer(maps.resource)
    spawn(cache.run())
    await cache.filled()
    return cache


@pytest.fixture
def seen(cache, maps):
    return cache.informer(maps.resource)


@pytest.fixture
async def writer(client, cache, spawn):
    writer = Writer(client, cache)
    spawn(writer.run())
    return writer


@pytest.fixture
def author(writer):
    return Author(writer)


@pytest.fixture
def new(maps):
    return lambda name, priority=Priority.JOB, **data: create(maps.resource, maps.manifest(name, **data), priority)


@pytest.fixture
async def stored(maps, seen):
    """An object that the cache has."""
    stored = await maps.put("a", n="0")
    return await eventually_async(lambda: seen.get(stored.key))


@pytest.fixture
def change(maps, stored):
    return lambda n, target=stored: patch(maps.resource, target, {"data": {"n": n}}, Priority.JOB)


@pytest.fixture
async def jam(writer, proxy, new, monkeypatch):
    """The writer has room for one write, which is taken until this is released."""
    monkeypatch.setattr(writer_module, "CONCURRENCY", 1)
    held = proxy.hold("POST", times=1)
    Author(writer).submit("jam", new("jam"))
    await eventually_async(lambda: held.hits)
    return held


def created(proxy):
    names = [request.json["metadata"]["name"] for request in proxy.requests("POST", "/configmaps")]
    return [name for name in names if name != "jam"]


async def test_the_cache_has_a_write_before_the_watch_does(author, proxy, seen, maps, new):
    proxy.pause_watches()
    author.submit("s", new("a", n="1"))
    assert await author.heard() == [("s", "landed")]
    author.submit("s", patch(maps.resource, seen.get(maps.key("a")), {"data": {"n": "2"}}, Priority.JOB))
    assert await author.heard() == [("s", "landed")]
    assert seen.get(maps.key("a")).data == {"n": "2"}


async def test_a_finalizer_delays_a_deletion_until_it_is_taken_off(author, seen, maps, stored):
    author.submit("s", *set_finalizer(maps.resource, stored, "example.com/keep", True))
    await author.heard()
    assert list(set_finalizer(maps.resource, seen.get(stored.key), "example.com/keep", True)) == []
    author.submit("s", delete(maps.resource, seen.get(stored.key), Priority.JOB))
    await author.heard()
    await eventually_async(lambda: seen.get(stored.key).deleting)
    assert list(set_finalizer(maps.resource, seen.get(stored.key), "example.com/other", True)) == []
    author.submit("s", *set_finalizer(maps.resource, seen.get(stored.key), "example.com/keep", False))
    assert await author.heard() == [("s", "landed")]
    await eventually_async(lambda: seen.get(stored.key) is None)


async def test_writes_go_by_priority_then_by_age(author, jam, proxy, new):
    for priority in reversed(list(Priority)[: Priority.TALLY]):
        for n in "12":
            author.submit((priority, n), new(f"{priority.name.lower()}{n}", priority))
    jam.release()
    await author.heard(12)
    assert created(proxy) == [
        f"{name}{n}" for name in ("release", "job", "eviction", "admission", "contested", "status") for n in "12"
    ]


async def test_contested_writes_go_few_at_a_time_and_hold_up_no_others(author, writer, proxy, new):
    held = proxy.hold("POST", when=lambda request: b"contested" in request.body)
    for n in range(CONTESTED_CONCURRENCY + 2):
        author.submit(n, new(f"contested{n}", Priority.CONTESTED))
    author.submit("status", new("status", Priority.STATUS))
    assert await author.heard() == [("status", "landed")]
    assert (writer.waiting()[Priority.CONTESTED], writer.behind()) == (2, True)
    author.submit(CONTESTED_CONCURRENCY)  # as when it is preempted
    held.release()
    await author.heard(CONTESTED_CONCURRENCY + 1)
    assert (f"contested{CONTESTED_CONCURRENCY}" in created(proxy), writer.behind()) == (False, False)


async def test_a_flood_of_urgent_writes_does_not_starve_a_status(author, jam, proxy, new):
    author.submit("status", new("status", Priority.STATUS))
    author.submit("flood", *(new(f"urgent{n}", Priority.RELEASE) for n in range(2 * TURN)))
    jam.release()
    await author.heard(2 * TURN + 1)
    assert 0 < created(proxy).index("status") < TURN


async def test_messages_and_events_arrive_while_urgent_writes_hang(author, writer, jam, proxy, new, stored):
    author.submit("s", new("message", Priority.MESSAGE))
    writer.record(event(CONFIG_MAPS, stored, "Seen", "It was seen."))
    assert await author.heard() == [("s", "landed")]
    await eventually_async(lambda: [each.status for each in proxy.requests("POST", "/events")] == [201])


async def test_a_message_that_is_soon_overtaken_is_never_written(author, proxy, new):
    author.submit("s", new("waiting", Priority.MESSAGE))
    await asyncio.sleep(0)  # The writer has its turn.
    author.submit("s", new("admitted", Priority.ADMISSION))
    author.submit("later", new("later", Priority.MESSAGE))
    await author.heard(2)
    assert created(proxy) == ["admitted", "later"]


async def test_an_unsent_write_is_replaced_in_its_place_or_dropped(author, jam, proxy, new, maps):
    author.submit("s", new("replaced", n="1"), new("dropped"))
    author.submit("other", new("other"))
    author.submit("s", new("added"), new("replaced", n="2"))
    jam.release()
    await author.heard(3)
    assert created(proxy) == ["replaced", "other", "added"]
    assert (await maps.get("replaced")).data == {"n": "2"}


async def test_a_write_whose_object_has_changed_is_not_sent(author, jam, proxy, seen, maps, change):
    author.submit("s", change("ours"))
    theirs = await maps.put("a", n="theirs")
    await eventually_async(lambda: seen.get(theirs.key) == theirs)
    jam.release()
    assert await author.heard() == [("s", "outdated")]
    assert proxy.requests("PATCH") == []


async def test_a_change_that_the_cache_has_not_seen_is_not_overwritten(author, proxy, maps, stored, change):
    proxy.pause_watches()
    theirs = await maps.put("a", n="theirs")
    for write in (change("ours"), delete(maps.resource, stored, Priority.JOB)):
        author.submit("s", write)
        assert await author.heard() == [("s", None)]
    assert await maps.get("a") == theirs


async def test_one_object_has_one_write_in_flight_and_the_other_author_is_told(author, proxy, change):
    author.submit("first", change("1"))
    author.submit("second", change("2"))
    assert await author.heard(2) == [("first", "landed"), ("second", "outdated")]
    assert len(proxy.requests("PATCH")) == 1


async def test_a_write_that_is_asked_for_again_while_in_flight_is_sent_once(author, proxy, maps, stored, new):
    held = proxy.hold("DELETE")
    author.submit("s", delete(maps.resource, stored, Priority.JOB))
    await eventually_async(lambda: held.hits)
    author.submit("s", delete(maps.resource, stored, Priority.JOB), new("behind"))
    await author.heard()
    held.release()
    assert await author.heard() == [("s", "landed")]
    assert len(proxy.requests("DELETE")) == 1


async def test_retry_after_pauses_every_write(author, proxy, new):
    proxy.answer(429, "POST", retry_after=1, times=1)
    author.submit("s", new("a"))
    assert await author.heard() == [("s", None)]
    author.submit("other", new("b"))
    assert await author.heard() == [("other", "landed")]
    refused, next_one = proxy.requests("POST")
    assert next_one.arrived - refused.arrived >= 1


async def test_a_definite_refusal_is_reported(author, writer, maps, stored):
    write = patch(maps.resource, stored, {"data": {"not a key": ""}}, Priority.JOB)
    author.submit("s", write)
    assert await author.heard() == [("s", 422)]
    assert not writer.may_land(target_of(write), write.version)


async def test_a_refused_write_is_not_sent_again_from_the_queue(author, proxy, change, new, monkeypatch):
    monkeypatch.setattr(writer_module, "CONCURRENCY", 1)
    held = proxy.hold_answer("PATCH", times=1)
    author.submit("s", change(1))
    await eventually_async(lambda: held.hits)
    author.submit("s", change(1), new("behind"))
    held.release()
    assert await author.heard(2) == [("s", 422), ("s", "landed")]
    assert len(proxy.requests("PATCH")) == 1


async def test_a_lost_answer_is_no_refusal_and_the_watch_tells_the_truth(author, writer, proxy, seen, change):
    proxy.lose_answer("PATCH")
    author.submit("s", write := change("1"))
    assert await author.heard() == [("s", None)]
    assert writer.may_land(target_of(write), write.version)
    await eventually_async(lambda: seen.get(write.key).data == {"n": "1"})
    assert not writer.may_land(target_of(write), seen.get(write.key).metadata.resource_version)


@pytest.mark.parametrize("status", [408, 500, 503, 504])
async def test_no_refusal_is_reported_while_an_earlier_try_may_still_land(author, proxy, change, status):
    proxy.answer(status, "PATCH", times=1)
    proxy.answer(403, "PATCH")
    for _ in range(2):
        author.submit("s", change("1"))
        assert await author.heard() == [("s", None)]


async def test_doubt_ends_when_a_later_write_changes_the_object(author, writer, proxy, change):
    proxy.answer(504, "PATCH", times=1)
    doubted = change("1")
    for write, in_doubt in [(doubted, True), (change("0"), True), (change("2"), False)]:
        author.submit("s", write)
        await author.heard()
        assert writer.may_land(target_of(doubted), doubted.version) == in_doubt


async def test_a_creation_that_has_landed_unseen_is_not_sent_again(author, proxy, new):
    proxy.pause_watches()
    proxy.lose_answer("POST")
    for _ in range(3):
        author.submit("s", new("b"))
        assert await author.heard() == [("s", None)]
    assert created(proxy) == ["b"]


async def test_a_name_that_is_taken_is_refused_in_the_same_words_without_another_try(author, proxy, maps, new):
    proxy.pause_watches()
    await maps.put("b")
    refusals = []
    author.failed = lambda subject, write, refusal: refusals.append(str(refusal))
    for count in (1, 2):
        author.submit("s", replace(new("b"), as_user=True))
        await eventually_async(lambda count=count: len(refusals) == count)
    assert refusals == ['The API server answered 409: configmaps "b" already exists.'] * 2
    assert created(proxy) == ["b"]


@pytest.mark.parametrize(("may_read", "outcomes"), [(True, [None, "absent", "landed"]), (False, [None, "landed"])])
async def test_a_creation_that_has_not_landed_is_decided_anew_and_sent(author, proxy, new, may_read, outcomes):
    proxy.answer(500, "POST", times=1)
    if not may_read:
        proxy.answer(403, "GET", "/configmaps/b$")
    for outcome in outcomes:
        author.submit("s", new("b"))
        assert await author.heard() == [("s", outcome)]
    assert created(proxy) == ["b", "b"]


@pytest.mark.parametrize("missed", ["change", "deletion"])
async def test_a_write_that_contradicts_the_cache_brings_a_list(
    author, proxy, seen, maps, stored, change, monkeypatch, caplog, missed
):
    monkeypatch.setattr(relisting, "GRACE", 0.05)
    with proxy.drop_changes() as dropping:
        truth = await maps.put("a", n="other") if missed == "change" else await maps.delete("a") and None
        await eventually_async(lambda: b'"name":"a"' in dropping.dropped)
    author.submit("s", change("1"))
    assert await author.heard() == [("s", None)]
    await eventually_async(lambda: seen.get(stored.key) == truth)
    assert f"The watch had not reported what became of ConfigMap {stored.key}" in caplog.text


async def test_a_creation_that_the_watch_has_missed_brings_a_list(author, proxy, seen, maps, new, monkeypatch):
    monkeypatch.setattr(relisting, "GRACE", 0.05)
    proxy.drop_changes()
    proxy.lose_answer("POST")
    for _ in range(2):
        author.submit("s", new("b"))
        await author.heard()
    await eventually_async(lambda: seen.get(maps.key("b")))


async def test_a_creation_stays_in_doubt_for_as_long_as_looking_for_it_fails(author, proxy, new, monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(lately, "time", clock)
    proxy.pause_watches()
    proxy.lose_answer("POST")
    proxy.answer(429, "GET", "/configmaps/b$", retry_after=0)
    for _ in range(4):
        author.submit("s", new("b"))
        await author.heard()
        clock.now += REQUEST_SECONDS
    assert created(proxy) == ["b"]


async def test_a_write_in_flight_may_land(author, writer, proxy, change):
    held = proxy.hold("PATCH")
    author.submit("s", write := change("1"))
    await eventually_async(lambda: held.hits)
    assert writer.may_land(target_of(write), write.version)


async def test_nothing_is_sent_without_the_lease(client, cache, spawn, proxy, new, stored):
    asked = []
    author = Author(Writer(client, cache, may_write=lambda: bool(asked.append(True))))
    spawn(author.writer.run())
    author.submit("s", new("b"))
    author.writer.record(event(CONFIG_MAPS, stored, "Seen", "It was seen."))
    assert await author.heard() == [("s", None)]
    await eventually_async(lambda: len(asked) > 1)
    assert proxy.requests(WRITES) == []
