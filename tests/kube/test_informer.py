import asyncio

import pytest

from roadstead.api.model import encode
from roadstead.kube import client as client_module
from roadstead.kube import informer as informer_module
from roadstead.kube import relisting
from roadstead.kube.informer import Informer
from roadstead.kube.store import version_of
from tests.support.waiting import eventually_async

DEEP = '{"size": 2, "extra": ["]\\"[", ' + "[" * 3000 + "]" * 3000 + "]}"


@pytest.fixture
def follow(client, proxy, spawn):
    """Starts an informer, and returns it once it watches. Its `history` lists each change as (name, new or None)."""

    async def start(resource):
        informer = Informer(client, resource)
        informer.history = []
        informer.on_change(lambda key, _, new: informer.history.append((key.split("/")[-1], new)))
        earlier = len(proxy.requests("WATCH"))
        spawn(informer.run())
        await eventually_async(lambda: any(each.status == 200 for each in proxy.requests("WATCH")[earlier:]))
        return informer

    return start


@pytest.fixture
def expire(proxy):
    """Makes the informer miss what a paused watch has kept back, and list again."""

    def cut(paused):
        proxy.answer(410, "WATCH", times=1)
        proxy.cut_watches()
        paused.release()

    return cut


def names(informer):
    return sorted(each.metadata.name for each in informer)


async def catch_up(informer, maps):
    """Wait until the watch has delivered all that has happened so far, by a marker that leaves no trace."""
    await maps.put("marker")
    await maps.delete("marker")
    await eventually_async(lambda: ("marker", None) in informer.history)
    informer.history[:] = [each for each in informer.history if each[0] != "marker"]


async def test_an_heir_lists_nothing_and_misses_nothing(follow, maps, client, proxy, spawn, monkeypatch):
    monkeypatch.setattr(informer_module, "HEIRS_PAUSE", 0)
    await maps.put("kept"), await maps.put("gone")
    heir = Informer(client, maps.resource)
    heir.inherit(await follow(maps.resource))
    await maps.delete("gone"), await maps.put("new")
    assert names(heir) == ["gone", "kept"]
    lists = len(proxy.requests("GET", "/configmaps$"))
    spawn(heir.run())
    await eventually_async(lambda: heir.live and names(heir) == ["kept", "new"])
    assert len(proxy.requests("GET", "/configmaps$")) == lists == 1


async def test_it_lists_then_follows_additions_changes_and_deletions(follow, maps):
    first = await maps.put("a", n="1")
    informer = await follow(maps.resource)
    assert (informer.live, list(informer)) == (True, [first])
    second, added = await maps.put("a", n="2"), await maps.put("b")
    await maps.delete("a")
    await catch_up(informer, maps)
    assert informer.history == [("a", first), ("a", second), ("b", added), ("a", None)]
    assert list(informer) == [added]


async def test_an_object_comes_and_goes_with_its_label(follow, maps):
    informer = await follow(maps.resource.where(labels=f"group={maps.namespace}"))
    await maps.put("a")
    labelled = await maps.put("a", {"group": maps.namespace})
    await maps.put("a")
    await eventually_async(lambda: informer.history == [("a", labelled), ("a", None)])


async def test_nothing_is_shown_until_the_last_page_is_in(client, proxy, spawn, maps, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    for name in "abcde":
        await maps.put(name)
    held = proxy.hold("GET", when=lambda request: "continue" in request.query)
    informer = Informer(client, maps.resource)
    spawn(informer.run())
    await eventually_async(lambda: held.hits)
    assert (informer.live, names(informer)) == (False, [])
    await maps.delete("e")
    held.release()
    await eventually_async(lambda: informer.live and names(informer) == list("abcd"))


async def test_a_list_whose_pages_expire_starts_over(follow, proxy, maps, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    for name in "abc":
        await maps.put(name)
    expired = proxy.answer(410, "GET", when=lambda request: "continue" in request.query, times=1)
    assert names(await follow(maps.resource)) == list("abc")
    assert expired.hits


async def test_a_broken_watch_resumes_without_a_list(follow, proxy, maps):
    informer = await follow(maps.resource)
    with proxy.pause_watches():
        missed = await maps.put("a")
        proxy.cut_watches()
    await catch_up(informer, maps)
    assert informer.history == [("a", missed)]
    assert len(proxy.requests("GET")) == 1


async def test_a_bookmark_moves_a_quiet_watch_forward(follow, proxy, maps, monkeypatch):
    monkeypatch.setattr(informer_module, "WATCH_SECONDS", (4, 4))  # A bookmark comes two seconds before the end.
    informer = await follow(maps.resource.where(labels="matches=nothing"))
    unseen = await maps.put("a")
    await eventually_async(lambda: int(proxy.requests("WATCH")[-1].query["resourceVersion"]) >= version_of(unseen))
    assert informer.history == []


async def test_a_relist_reports_exactly_what_was_missed(follow, proxy, expire, maps):
    for name in ("same", "changed", "deleted", "replaced"):
        await maps.put(name)
    informer = await follow(maps.resource)
    informer.history.clear()
    paused = proxy.pause_watches()
    await maps.delete("deleted")
    await maps.delete("replaced")
    added, changed, replaced = [await maps.put(name, n="1") for name in ("added", "changed", "replaced")]
    expire(paused)
    await eventually_async(lambda: informer.history)
    assert informer.history == [
        ("deleted", None),
        ("added", added),
        ("changed", changed),
        ("replaced", None),
        ("replaced", replaced),
    ]


async def test_what_a_watch_leaves_out_in_silence_is_found_by_a_list_in_time(follow, proxy, maps, monkeypatch):
    monkeypatch.setattr(relisting, "LIST_SECONDS", (0.2, 0.3))
    kept, _, _ = [await maps.put(name) for name in ("kept", "changed", "gone")]
    proxy.drop_changes()
    informer = await follow(maps.resource)
    changed, added = await maps.put("changed", n="1"), await maps.put("new")
    await maps.delete("gone")
    await eventually_async(lambda: {each.key: each for each in informer} == {e.key: e for e in (kept, changed, added)})
    assert len(informer.history) == 6


async def test_a_routine_list_that_fails_does_not_stop_the_watch(follow, proxy, maps, monkeypatch):
    monkeypatch.setattr(relisting, "LIST_SECONDS", (0.2, 0.3))
    informer = await follow(maps.resource)
    failing = proxy.answer(500, "GET")
    await eventually_async(lambda: failing.hits)
    await maps.put("a")
    await eventually_async(lambda: names(informer) == ["a"])
    assert informer.failure is None


async def test_doubts_that_prove_groundless_cost_one_list_and_no_warning(follow, proxy, maps, monkeypatch, caplog):
    monkeypatch.setattr(relisting, "GRACE", 0)
    stored = await maps.put("a")
    informer = await follow(maps.resource)
    for _ in range(3):
        informer.doubt(stored.key, stored.metadata.resource_version)
        informer.doubt(maps.key("beyond-the-selector"), "")
        await eventually_async(lambda: len(proxy.requests("WATCH")) > 1)
        await catch_up(informer, maps)
    assert len(proxy.requests("GET", "/configmaps$")) == 2
    assert "had not reported" not in caplog.text


async def test_a_doubt_that_is_settled_in_time_costs_no_list(follow, proxy, maps, monkeypatch):
    monkeypatch.setattr(relisting, "GRACE", 0)
    old = await maps.put("a")
    informer = await follow(maps.resource)
    with proxy.pause_watches():
        new = await maps.put("a", n="1")
        informer.doubt(old.key, old.metadata.resource_version)
        informer.observe(encode(new))
        informer.doubt(old.key, old.metadata.resource_version)
    await catch_up(informer, maps)
    assert len(proxy.requests("GET", "/configmaps$")) == 1


async def test_a_watch_that_always_expires_is_not_answered_with_lists_non_stop(client, proxy, spawn, maps):
    proxy.answer(410, "WATCH")
    spawn(Informer(client, maps.resource).run())
    count = 0
    while len(lists := proxy.requests("GET")) < 5:  # A busy cluster, in which every list has a new version.
        await maps.put("busy", n=str(count := count + 1))
    assert lists[4].arrived - lists[3].arrived >= 0.4


async def test_it_waits_as_long_as_the_server_asks(follow, proxy, maps):
    proxy.answer(429, "WATCH", retry_after=1, times=1)
    await follow(maps.resource)
    refused, repeated = proxy.requests("WATCH")
    assert repeated.arrived - refused.arrived >= 1


async def test_a_list_that_keeps_failing_is_logged(client, proxy, spawn, maps, monkeypatch, caplog):
    monkeypatch.setattr(informer_module, "MAX_PAUSE", 0.1)
    proxy.answer(403)
    spawn(Informer(client, maps.resource).run())
    await eventually_async(
        lambda: "Watching configmaps will be tried again: The API server answered 403" in caplog.text
    )


async def test_own_writes_show_at_once_and_a_late_watch_takes_nothing_back(follow, proxy, maps):
    informer = await follow(maps.resource)
    with proxy.pause_watches():
        await maps.put("a", n="1")
        await maps.delete("a")
        await maps.put("a", n="2")
        own = await maps.put("a", n="3")
        informer.observe(encode(own))
        assert list(informer) == [own]
    await catch_up(informer, maps)
    assert informer.history == [("a", own)]


async def test_a_late_answer_neither_undoes_a_change_nor_brings_back_what_was_deleted(follow, maps):
    informer = await follow(maps.resource)
    answers = [await maps.put("changed", n="1"), await maps.put("deleted")]
    latest = await maps.put("changed", n="2")
    await maps.delete("deleted")
    await catch_up(informer, maps)
    for answer in answers:
        informer.observe(encode(answer))
    assert list(informer) == [latest]


async def test_a_list_from_before_our_writes_does_not_undo_them(follow, proxy, expire, maps):
    await maps.put("changed", n="1")
    informer = await follow(maps.resource)
    slow = proxy.hold_answer("GET")
    expire(proxy.pause_watches())
    await eventually_async(lambda: slow.hits and slow.hits[0].status)
    informer.history.clear()
    changed, added = await maps.put("changed", n="2"), await maps.put("added")
    informer.observe(encode(changed))
    informer.observe(encode(added))
    slow.release()
    await catch_up(informer, maps)
    assert informer.history == [("changed", changed), ("added", added)]


async def test_a_malformed_object_keeps_its_last_good_version_and_stops_nothing(follow, widgets, caplog):
    await widgets.install()
    await widgets.put("bad", '{"size": "big"}')
    await widgets.put("spoiled", '{"size": 1}')
    informer = await follow(widgets.resource)
    await widgets.put("spoiled", '{"size": []}')
    await widgets.put("good", '{"size": 2}')
    await eventually_async(lambda: informer.get("good"))
    assert {each.key: each.spec.size for each in informer} == {"spoiled": 1, "good": 2}
    assert "Ignoring this version of Widget bad: Expected `int`, got `str` - at `$.spec.size`" in caplog.text

    await widgets.delete("spoiled")
    await widgets.put("bad", '{"size": 3}')
    await eventually_async(lambda: names(informer) == ["bad", "good"])


async def test_a_malformed_namesake_does_not_keep_a_deleted_object_alive(follow, proxy, expire, widgets):
    await widgets.install()
    for name in ("replaced", "spoiled"):
        await widgets.put(name, "{}")
    informer = await follow(widgets.resource)
    paused = proxy.pause_watches()
    await widgets.delete("replaced")
    for name in ("replaced", "spoiled"):
        await widgets.put(name, '{"size": "big"}')
    expire(paused)
    await eventually_async(lambda: names(informer) == ["spoiled"])


async def test_an_object_nested_thousands_deep_stops_neither_list_nor_watch(follow, client, widgets):
    await widgets.install()
    await widgets.put("listed", DEEP)
    informer = await follow(widgets.resource)
    await widgets.put("watched", DEEP)
    await eventually_async(lambda: informer.get("watched"))
    for widget in (*informer, *await client.objects(widgets.resource), await client.get(widgets.resource, "listed")):
        assert (widget.spec.size, widget.spec.extra[0]) == (2, ']"[')
    await widgets.delete("listed")
    await eventually_async(lambda: names(informer) == ["watched"])


async def test_changes_made_while_watches_keep_breaking_all_arrive_in_order(follow, proxy, maps):
    informer = await follow(maps.resource)
    written = []
    for n in range(30):
        written.append(await maps.put("a", n=str(n)))
        if n % 5 == 0:
            await asyncio.to_thread(proxy.cut_watches)
    await catch_up(informer, maps)
    assert [new for _, new in informer.history] == written
