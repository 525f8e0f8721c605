"""Causes, estimates and suggestions, and the properties that tie them to what really happens."""

import random
from datetime import UTC, datetime

import pytest

from roadstead.api.kueue.workload import Workload
from roadstead.api.model import from_json
from roadstead.scheduling.foresight.diagnosis import diagnose, never_fits
from roadstead.scheduling.foresight.forecast import Outlook, forecast, schedule
from roadstead.scheduling.foresight.lengths import Lengths
from roadstead.scheduling.foresight.suggestions import Choices, Trials
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.workloads import Surroundings, request_of
from tests.scheduling.world import FAIR, World, on, pods

RACK = "rack"
NO_CHOICE = Choices({}, {}, 30)


def outlook_of(world):
    return Outlook(
        {each: world.stored(each) for each in world.jobs},
        lambda workload: request_of(workload, world.jobs[workload.key].queue, Surroundings()),
    )


def foreseen(world, name):
    work = forecast(world.scheduler.frozen()(), name, outlook_of(world), world.now)
    try:
        while True:
            next(work)
    except StopIteration as done:
        return done.value


def explained(world, name, choices=NO_CHOICE):
    scheduler, request = world.scheduler, world.scheduler.waiter(name).request
    why = never_fits(request, scheduler) or diagnose(scheduler, request, scheduler.queue(request.queue))
    found = Trials(scheduler.frozen()(), request, world.now).suggestions(why.obstacles, choices)
    return why, [each.message for each in found if each]


def random_world(seed):
    """Queues with random policies, and jobs that say exactly how long they run."""
    dice = random.Random(seed)
    world, lengths = World(dice.choice([Rules(), FAIR])), {}
    world.flavor("spot")
    for name in "abc":
        options = {"backfill": "true", "min_runtime": "40s", "priority_per_hour": 90, "budget": "cpu=500m"}
        world.queue(
            name,
            *[on(flavor, cpu=dice.randint(2, 6)) for flavor in ("default", "spot")[: dice.randint(1, 2)]],
            cohort=dice.choice(["all", "all", None]),
            strict=dice.random() < 0.3,
            within=dice.choice(["Never", "LowerPriority"]),
            reclaim=dice.choice(["Never", "Any"]),
            policy={key: value for key, value in options.items() if dice.random() < 0.3},
        )
    for name in (f"job-{number}" for number in range(16)):
        lengths[name] = dice.randint(20, 200)
        world.now = float(int(world.now) + 1) - 0.001  # Stored times are whole seconds.
        limit = dice.choice([None, 10**6])
        world.submit(
            name,
            dice.choice("abc"),
            cpu=dice.randint(1, 6),
            priority=dice.randint(0, 2),
            expected=lengths[name],
            limit=limit,
        )
    return world, lengths


def first_starts(world, lengths):
    """Let the world run on, which shares no code with the forecast but the scheduler."""
    awaited, starts = set(world.waiting), {}
    store = world.store

    def noting(decision):
        store(decision)
        starts.update(dict.fromkeys(awaited - world.waiting - starts.keys(), world.now))

    world.store = noting
    while True:
        ends = {name: world.jobs[name].reserved_at + lengths[name] for name in world.running}
        if not (times := [*ends.values(), *filter(None, [world.scheduler.next_due()])]):
            return starts
        world.now = min(times)
        with world.at_once():
            for name in sorted(name for name, end in ends.items() if end <= world.now):
                world.finish(name)


@pytest.mark.parametrize("seeds", [range(n, n + 10) for n in range(0, 40, 10)], ids=str)
def test_with_exact_run_times_and_no_arrivals_every_estimate_is_the_real_start(seeds):
    compared = 0
    for seed in seeds:
        world, lengths = random_world(seed)
        estimates = {name: foreseen(world, name).start for name in world.waiting}
        starts = first_starts(world, lengths)
        assert estimates == {name: starts.get(name) for name in estimates}, seed
        compared += len(starts)
    assert compared > 30


def test_an_estimate_names_its_basis_and_is_unknown_if_it_hangs_on_a_job_of_unknown_length(world):
    world.queue("q", on("default", cpu=3))
    world.submit("limited", "q", cpu=1, limit=600)
    world.submit("expected", "q", cpu=1, expected=100, limit=900)
    world.submit("endless", "q", cpu=1)
    for name, cpu in (("three", 3), ("two", 2)):
        world.submit(name, "q", cpu=cpu)
    start, bases, endless, _ = foreseen(world, "two")
    assert (round(start - world.now), bases, endless) == (600, {"TimeLimit", "ExpectedRuntime"}, 1)
    assert foreseen(world, "three").start is None


def finished(seconds, queue="main", reason="Succeeded"):
    def at(type, time, reason):
        when = datetime.fromtimestamp(time, UTC)
        return {"type": type, "status": "True", "reason": reason, "message": "", "lastTransitionTime": when}

    status = {"conditions": [at("Admitted", 0, "Admitted"), at("Finished", seconds, reason)]}
    return from_json(
        {"metadata": {}, "spec": {"queueName": queue, "podSets": [pods(cpu=1)]}, "status": status}, Workload
    )


@pytest.mark.parametrize(
    ("ran", "expected"), [(0, (300, "FinishedJobs")), (250, (150, "FinishedJobs")), (350, (float("inf"), None))]
)
def test_finished_jobs_tell_only_while_three_of_the_same_queue_have_run_longer(ran, expected):
    history = [*map(finished, (100, 200, 300, 400, 500)), finished(999, "other"), finished(999, reason="Failed")]
    assert Lengths(history).remaining(finished(0), ran) == expected


def test_quota_is_told_with_its_figures_its_holders_and_the_least_that_would_help(world):
    world.queue("q", on("default", cpu=10), within="LowerPriority")
    world.queue("idle", on("default", cpu=8))
    world.queue("small", on("default", cpu=1))
    world.submit("running", "q", cpu=7, priority=5)
    world.submit("job", "q", count=4, cpu=2)
    why, ways = explained(world, "job", Choices({"n/b": "idle", "n/c": "small"}, {"low": 5, "high": 6, "top": 7}, 30))
    assert why.reason == "It does not fit yet: it needs 8 cpu of flavor default, and 3 of 10 are free."
    assert [each.key for each in why.running] == ["running"]
    assert ways == [
        "Submit it to the LocalQueue b.",
        "Ask for 1 pod instead of 4.",
        "Ask for 700m cpu instead of 2 for each of its pods.",
        "Give it the priority class high, which preempts 1 job.",
    ]
    assert world.waiting == {"job"}


def test_a_taint_is_a_reason_never_to_fit(world):
    world.flavor("spot", nodeTaints=[{"key": "spot", "value": "true", "effect": "NoSchedule"}])
    world.queue("q", on("spot", cpu=4))
    world.submit("job", "q", cpu=1)
    why, ways = explained(world, "job")
    assert why.cause == "NeverFits" and "untolerated taint spot=true:NoSchedule in flavor spot" in why.reason
    assert ways == ["Let its pods tolerate the taint spot=true:NoSchedule."]


def test_fragments_are_told_from_a_lack_of_quota(world):
    world.topology("racks", RACK, "kubernetes.io/hostname")
    world.flavor("default", topologyName="racks", nodeLabels={"pool": "a"})
    for name in "xy":
        world.node(name, {RACK: name, "pool": "a"}, cpu=3)
    world.queue("q", on("default", cpu=6))
    for name in ("first", "second", "job"):
        world.submit(name, "q", count=2, cpu=1, topology={"required": RACK})
    why, ways = explained(world, "job")
    assert (why.cause, len(why.running)) == (
        "Topology",
        2,
    ) and "no single rack of flavor default has room" in why.reason
    assert ways == ["Let its pods prefer one rack, rather than require it.", "Ask for 1 pod instead of 2."]
    assert foreseen(world, "job") == (None, set(), 2, False)


@pytest.mark.parametrize(
    ("queue", "cause", "ways"),
    [
        ({"strict": True}, "Behind", []),
        ({"policy": {"backfill": "true"}}, "Backfill", ["Limit its time to 15m (max-exec-time-seconds: 900)."]),
    ],
)
def test_a_job_that_would_fit_is_told_that_another_is_ahead(world, queue, cause, ways):
    world.queue("q", on("default", cpu=8), **queue)
    world.submit("running", "q", cpu=6, limit=1000)
    world.submit("head", "q", cpu=8)
    world.submit("job", "q", cpu=1)
    why, found = explained(world, "job")
    assert (why.cause, why.behind, found) == (cause, True, ways)


def test_a_start_that_follows_from_a_minimum_run_time_is_told_as_such(world):
    world.queue("q", on("default", cpu=1), within="LowerPriority", policy={"min_runtime": "40s"})
    world.submit("low", "q", cpu=1)
    world.submit("high", "q", cpu=1, priority=1)
    assert foreseen(world, "high") == (pytest.approx(world.now + 40, abs=0.01), set(), 0, True)


@pytest.mark.parametrize("seed", range(20))
def test_one_schedule_of_all_jobs_has_their_real_starts(seed):
    world, lengths = random_world(seed)
    copy = world.scheduler.frozen()()
    steps = schedule(copy, map(copy.queue, "abc"), set(world.jobs), outlook_of(world), world.now)
    runs = dict(filter(None, steps))
    assert {name for name, run in runs.items() if run.start is None} == world.running
    started = {name: run for name, run in runs.items() if run.start is not None}
    assert {name: run.start for name, run in started.items()} == pytest.approx(first_starts(world, lengths))
    for name, run in started.items():
        assert (
            run.end - run.start < lengths[name]
            if run.preempted
            else run.end - run.start == pytest.approx(lengths[name])
        )
