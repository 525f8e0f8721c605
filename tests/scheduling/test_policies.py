"""Backfill, the minimum run time, ageing and budgets."""

import pytest

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.model import from_json
from roadstead.api.own.policy import check_policy, period_around
from tests.scheduling.world import on

BACKFILL = {"backfill": "true"}
HOUR = 3600


def blocked_head(world, *, limit=1000, **queue):
    """2 of 8 are free, and the head's 7 are promised for 1030 s from now: the limit, and the pods' 30 s to stop."""
    world.queue("q", on("default", cpu=8), policy=BACKFILL, **queue)
    world.submit("running", "q", cpu=6, limit=limit)
    world.submit("head", "q", cpu=7)


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("cpu", "limit", "passes"), [(2, 990, True), (2, 1010, False), (2, None, False), (1, None, True), (1, 9999, True)]
)
def test_a_job_passes_if_it_ends_in_time_or_leaves_the_head_its_room(world, strict, cpu, limit, passes):
    blocked_head(world, strict=strict)
    world.submit("late", "q", cpu=cpu, limit=limit)
    assert ("late" in world.running) == passes
    assert passes or "could delay the workload at the head of ClusterQueue q" in world.why("late")


def test_the_room_that_the_head_leaves_is_given_only_once(world):
    blocked_head(world)
    world.submit("first", "q", cpu=1)
    world.submit("second", "q", cpu=1)
    assert world.waiting == {"head", "second"}


def test_a_short_job_passes_a_long_one_of_the_same_shape(world):
    blocked_head(world)
    world.submit("long", "q", cpu=2, limit=5000)
    world.submit("short", "q", cpu=2, limit=10)
    assert world.running == {"running", "short"}


def test_nobody_passes_a_head_whose_time_is_unknown(world):
    blocked_head(world, limit=None)
    world.submit("short", "q", cpu=1, limit=1)
    assert world.waiting == {"head", "short"}
    world.finish("head")
    assert world.running == {"running", "short"}


def test_a_head_that_can_never_fit_holds_up_nobody(world):
    world.queue("q", on("default", cpu=8), policy=BACKFILL, strict=True)
    world.submit("huge", "q", cpu=9)
    world.submit("small", "q", cpu=8)
    assert world.running == {"small"}


def test_a_job_does_not_preempt_in_order_to_pass(world):
    world.queue("q", on("default", cpu=8), policy=BACKFILL, within="LowerPriority")
    world.submit("low", "q", cpu=2, limit=500)
    world.submit("top", "q", cpu=6, limit=500, priority=9)
    world.submit("head", "q", cpu=8, priority=5)
    world.submit("late", "q", cpu=2, limit=5, priority=5)
    assert world.running == {"low", "top"}


@pytest.mark.parametrize("other_queue", [False, True])
def test_a_job_is_preempted_only_after_its_queues_minimum_run_time(world, other_queue):
    world.queue(
        "q",
        on("default", cpu=0 if other_queue else 4),
        within="LowerPriority",
        cohort="all",
        policy={"min_runtime": "10m"},
    )
    if other_queue:
        world.queue("owner", on("default", cpu=4), reclaim="Any", cohort="all")
    world.submit("low", "q", cpu=4)
    world.submit("high", "owner" if other_queue else "q", cpu=4, priority=1)
    world.restart()
    world.wait(599)
    assert world.running == {"low"}
    world.wait(2)
    assert world.running == {"high"}


@pytest.mark.parametrize(("hours", "first"), [(0.9, "new"), (1.1, "old")])
def test_waiting_makes_up_for_priority(world, hours, first):
    world.queue("q", on("default", cpu=1), policy={"priority_per_hour": 10})
    world.submit("running", "q", cpu=1)
    world.submit("old", "q", cpu=1)
    world.wait(hours * HOUR)
    world.submit("new", "q", cpu=1, priority=10)
    world.finish("running")
    assert world.running == {first}


@pytest.mark.parametrize("strict", [True, False])
def test_age_is_no_right_to_preempt_and_no_way_to_slip_back_in(world, strict):
    world.queue("q", on("default", cpu=1), within="LowerPriority", strict=strict, policy={"priority_per_hour": 1000})
    world.submit("old", "q", cpu=1)
    world.wait(HOUR)
    world.submit("new", "q", cpu=1, priority=1)
    world.wait(HOUR)
    assert world.running == {"new"} and len(world.evictions) == 1


def test_a_spent_budget_stops_new_jobs_that_need_the_resource_until_the_next_period(world):
    world.now = period_around("day", world.now)[0]
    world.queue("q", on("default", cpu=8, gpu=8), policy={"budget": "gpu=4", "budget_period": "day"})
    world.submit("spender", "q", gpu=2)
    world.wait(2 * HOUR - 5)
    world.submit("in-time", "q", gpu=1)
    world.wait(5)
    world.submit("late", "q", gpu=1)
    world.submit("other", "q", cpu=1)
    assert world.waiting == {"late"} and "has spent its budget of gpu for this day" in world.why("late")
    world.wait(22 * HOUR - 5)
    assert world.waiting == {"late"}
    world.wait(10)
    assert not world.waiting


def test_a_queue_whose_stored_policy_cannot_be_read_admits_nothing(world):
    world.queue("q", on("default", cpu=8), policy={"budget": "lots"})
    world.submit("job", "q", cpu=1)
    assert world.waiting == {"job"} and world.scheduler.queue("q").inactive.reason == "InvalidPolicy"


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("backfill", "yes", "must be true or false, not 'yes'"),
        ("backfil", "true", "did you mean 'backfill'?"),
        ("min-runtime", "10", "is not a duration"),
        ("min-runtime", "-1s", "cannot be negative"),
        ("priority-per-hour", "nan", "must be a number from 0"),
        ("budget", "500", "is not a resource with its hours"),
        ("budget", "cpu=0", "must be above 0"),
        ("budget", "cpu=1,cpu=2", "names cpu twice"),
        ("budget-period", "year", "must be day, week or month"),
        ("after-any", "job/a", "belongs on a job"),
    ],
)
def test_a_wrong_policy_is_named(key, value, problem):
    (error,) = check_policy(from_json({"metadata": {"annotations": {f"roadstead.dev/{key}": value}}}, ClusterQueue))
    assert key in error.path and problem in error.problem


@pytest.mark.parametrize(("period", "days"), [("day", (789, 790)), ("week", (788, 795)), ("month", (761, 790))])
def test_periods_follow_the_calendar(period, days):
    leap_day_1972 = 789.5 * 86400  # a Tuesday
    assert period_around(period, leap_day_1972) == tuple(86400 * each for each in days)
