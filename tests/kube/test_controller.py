import asyncio
import random
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from roadstead.kube import relisting, workqueue
from roadstead.kube.cache import Cache
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Priority, Wake, create, event, patch
from roadstead.kube.owner import OwnerController
from roadstead.kube.writer import Writer
from tests.support.waiting import eventually_async


@pytest.fixture
async def rig(client, spawn, maps):
    """`rig.start(reconcile)` runs a controller on the test's ConfigMaps. `reconcile` is given the object, or None."""

    class Rig:
        cache = Cache(client)
        seen = cache.informer(maps.resource)
        writer = Writer(client, cache)
        runs = []

        def start(self, reconcile, on_refused=None):
            def run(key, now):
                self.runs.append(time.monotonic())
                return reconcile(self.seen.get(key))

            controller = Controller("test", run, self.writer, on_refused)
            self.seen.on_change(lambda key, *_: controller.add(key))
            for each in self.seen:
                controller.add(each.key)
            spawn(controller.run())
            return controller

        async def pause_before_run(self, number):
            await eventually_async(lambda: len(self.runs) >= number)
            return self.runs[number - 1] - self.runs[number - 2]

    await maps.put("a", wish="1")
    spawn(Rig.cache.run())
    spawn(Rig.writer.run())
    await Rig.cache.filled()
    return Rig()


@pytest.fixture
def grant(maps):
    """A reconciler that copies `wish` to `granted`."""

    def reconcile(stored):
        if stored and stored.data.get("granted") != stored.data["wish"]:
            yield patch(maps.resource, stored, {"data": {"granted": stored.data["wish"]}}, Priority.STATUS)

    return reconcile


def granted(rig, maps, wish, name="a"):
    return eventually_async(lambda: rig.seen.get(maps.key(name)).data.get("granted") == wish)


async def test_each_change_costs_one_write(rig, grant, maps, proxy):
    rig.start(grant)
    await granted(rig, maps, "1")
    await maps.put("a", wish="2")
    await granted(rig, maps, "2")
    assert [each.json["data"] for each in proxy.requests("PATCH")] == [{"granted": "1"}, {"granted": "2"}]


async def test_a_change_made_during_a_write_is_not_missed(rig, grant, maps, proxy):
    held = proxy.hold_answer("PATCH", times=1)
    rig.start(grant)
    await granted(rig, maps, "1")
    await maps.put("a", wish="2")
    await eventually_async(lambda: rig.seen.get(maps.key("a")).data["wish"] == "2")
    held.release()
    await granted(rig, maps, "2")


@pytest.mark.parametrize("status", [403, 409, 500])
async def test_a_lasting_failure_is_tried_ever_more_slowly_until_it_ends(rig, grant, maps, proxy, status):
    with proxy.answer(status, "PATCH"):
        rig.start(grant)
        assert await rig.pause_before_run(5) >= 0.1
    await granted(rig, maps, "1")


async def test_a_write_that_lands_does_not_end_the_backoff_of_one_that_fails(rig, maps):
    def reconcile(stored):
        yield patch(maps.resource, stored, {}, Priority.STATUS)
        yield create(maps.resource, maps.manifest("Not A Name"), Priority.JOB)

    rig.start(reconcile)
    assert await rig.pause_before_run(7) >= 0.3


async def test_creating_what_exists_does_not_spin(rig, maps, proxy):
    rig.start(lambda _: [create(maps.resource, maps.manifest("a"), Priority.JOB)])
    assert await rig.pause_before_run(5) >= 0.1
    assert proxy.requests("POST") == []


async def test_success_ends_the_backoff(rig, maps, proxy, monkeypatch):
    pauses, retry = [], workqueue.WorkQueue.retry
    monkeypatch.setattr(workqueue.WorkQueue, "retry", lambda *args: pauses.append(retry(*args)))
    proxy.answer(500, "PATCH", times=3)
    controller = rig.start(lambda stored: [patch(maps.resource, stored, {}, Priority.STATUS)])
    await eventually_async(lambda: 200 in [each.status for each in proxy.requests("PATCH")])
    proxy.answer(500, "PATCH", times=1)
    await eventually_async(lambda: controller.add(maps.key("a")) or len(pauses) == 4)
    assert pauses[3] <= workqueue.FIRST_BACKOFF < pauses[1] < pauses[2]


async def test_a_reconciler_that_crashes_sends_nothing_and_is_tried_again(rig, grant, maps, proxy, caplog):
    def reconcile(stored):
        if len(rig.runs) < 3:
            yield create(maps.resource, maps.manifest("half-done"), Priority.JOB)
            raise KeyError("oops")
        yield from grant(stored)

    rig.start(reconcile)
    await granted(rig, maps, "1")
    assert proxy.requests("POST") == []
    assert f"The test controller failed on {maps.key('a')}" in caplog.text


async def test_a_refusal_reaches_its_handler_and_a_crash_there_stops_nothing(rig, grant, maps, proxy):
    refusals = []

    def on_refused(key, write, error):
        refusals.append((key, write.method, error.message))
        raise KeyError("oops")

    proxy.answer(403, "PATCH", message="not now", times=1)
    rig.start(grant, on_refused)
    await granted(rig, maps, "1")
    assert refusals == [(maps.key("a"), "PATCH", "not now")]


async def test_wake_runs_the_reconciler_at_that_time(rig, grant, maps):
    due = datetime.now(UTC) + timedelta(seconds=0.2)
    rig.start(lambda stored: [Wake(due + timedelta(days=1)), Wake(due)] if datetime.now(UTC) < due else grant(stored))
    await granted(rig, maps, "1")
    assert len(rig.runs) <= 5


async def test_retract_stops_an_unsent_write(rig, maps, proxy):
    wanted = ["retracted"]
    controller = rig.start(lambda _: [create(maps.resource, maps.manifest(n), Priority.MESSAGE) for n in wanted])
    while not rig.runs:
        await asyncio.sleep(0)
    wanted[:] = ["wanted"]
    controller.retract(maps.key("a"))
    await eventually_async(lambda: rig.seen.get(maps.key("wanted")))
    assert {each.json["metadata"]["name"] for each in proxy.requests("POST")} == {"wanted"}


async def test_an_event_is_recorded_once_while_every_run_yields_it(rig, maps, monkeypatch):
    recorded = []
    monkeypatch.setattr(rig.writer, "record", lambda each: recorded.append(each.message))
    rig.start(lambda stored: [event(maps.resource, stored, "Wished", stored.data["wish"])])
    for count, wish in enumerate("1121", 1):
        await eventually_async(lambda count=count: len(rig.runs) == count)
        await maps.put("a", wish=wish, count=str(count))
    await eventually_async(lambda: len(rig.runs) == 5)
    assert recorded == ["1", "2", "1"]


async def test_an_event_that_still_holds_is_recorded_again_before_it_expires(rig, maps, monkeypatch):
    recorded = []
    monkeypatch.setattr("roadstead.kube.controller.RETELL", 0.05)
    monkeypatch.setattr(rig.writer, "record", lambda each: recorded.append(each.message))
    rig.start(lambda stored: [event(maps.resource, stored, "Wished", "Still")])
    await eventually_async(lambda: len(recorded) >= 3)
    assert set(recorded) == {"Still"}


async def test_every_wish_is_granted_through_a_storm_of_faults(rig, grant, maps, proxy, monkeypatch):
    monkeypatch.setattr(workqueue, "MAX_BACKOFF", 0.2)
    dice, wishes, history = random.Random(1), {}, []
    rig.seen.on_change(lambda key, old, new: old and history.append((old, new)))
    proxy.lose_answer("PATCH", when=lambda _: dice.random() < 0.2)
    proxy.answer(500, "PATCH", when=lambda _: dice.random() < 0.2)
    proxy.answer(410, "WATCH", when=lambda _: dice.random() < 0.3)
    rig.start(grant)
    for turn in range(15):
        with proxy.pause_watches(), proxy.hold_answer("PATCH", times=2):
            for name in dice.sample("abcdefgh", 5):
                wishes[name] = str(turn)
                await maps.put(name, wish=wishes[name])
            if turn % 3 == 0:
                proxy.cut_watches()
    await eventually_async(lambda: {each.metadata.name: each.data.get("granted") for each in rig.seen} == wishes)
    assert all(int(old.metadata.resource_version) < int(new.metadata.resource_version) for old, new in history)


@pytest.fixture
def parent(rig, maps, spawn):
    """`parent(names)` runs a controller that gives the ConfigMap "a" these children, and returns their informer."""

    async def start(names):
        def steps(visit):
            for name in names if visit.owner.metadata.name == "a" else ():
                yield from visit.ensure(children, name, lambda: {"metadata": {"labels": {"sort": "child"}}})

        controller = OwnerController(rig.cache, rig.writer, maps.resource, steps)
        children = controller.owns(replace(maps.resource, label_selector="sort=child"), "FailedCreate", shared=True)
        spawn(children.stored.run())
        spawn(controller.run())
        return children.stored

    return start


@pytest.mark.parametrize("count", [1, 16])
async def test_children_that_cannot_be_made_are_tried_ever_more_slowly(parent, proxy, monkeypatch, count):
    monkeypatch.setattr(workqueue, "MAX_BACKOFF", 0.5)
    proxy.answer(403, "POST", times=count // 2)  # So that some are looked for while others are sent.
    failing = proxy.answer(500, "POST")
    children = await parent([f"child-{number}" for number in range(count)])

    def tries():
        return [each.arrived for each in failing.hits if each.json["metadata"]["name"] == "child-0"]

    await eventually_async(lambda: len(tries()) >= 12)
    assert tries()[11] - tries()[5] >= 1.2
    failing.release()
    await eventually_async(lambda: len(list(children)) == count)


async def test_a_child_that_the_watch_missed_is_listed_without_a_storm(rig, parent, admin, maps, proxy, monkeypatch):
    monkeypatch.setattr(relisting, "GRACE", 1)
    wanted = []
    children = await parent(wanted)
    await eventually_async(lambda: children.live)
    missed = maps.manifest("missed", {"sort": "child"})
    missed["metadata"]["ownerReferences"] = [maps.resource.owner_reference(rig.seen.get(maps.key("a")))]
    with proxy.drop_changes() as dropping:
        await admin.create(maps.resource, missed)
        await eventually_async(lambda: dropping.dropped.count(b'"name":"missed"') == 2)
    await maps.put("later", {"sort": "child"})
    await eventually_async(lambda: children.get(maps.key("later")))
    wanted.append("missed")
    await maps.put("a", wish="2")
    await eventually_async(lambda: children.get(maps.key("missed")))
    assert len(proxy.requests("POST")) == 1 and len(proxy.requests("PATCH")) <= 3


async def test_a_standby_forgets_an_owner_that_has_gone(rig, maps):
    rig.writer.idle = True
    controller, key = OwnerController(rig.cache, rig.writer, maps.resource, lambda _: ()), maps.key("a")

    def remembered():
        return any(key in each for each in vars(controller).values() if isinstance(each, set | dict))

    controller.add_all()
    assert remembered()
    await maps.delete("a")
    await eventually_async(lambda: not remembered())
