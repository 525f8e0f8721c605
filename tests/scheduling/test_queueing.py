"""Who goes when, at what size, and what the others are told."""

import pytest

from tests.scheduling.world import Quota, on, pods


def test_priority_goes_first_and_then_age(world):
    world.queue("team", on("default", cpu=1))
    for name, priority in ("first", 0), ("old", 0), ("young", 0), ("urgent", 5):
        world.submit(name, "team", cpu=1, priority=priority)
    for name in "first", "urgent", "old", "young":
        assert world.running == {name}
        world.finish(name)


def test_best_effort_lets_a_small_workload_pass(world):
    world.queue("team", on("default", cpu=4))
    world.submit("running", "team", cpu=2)
    world.submit("large", "team", cpu=4)
    world.submit("small", "team", cpu=1)
    assert world.waiting == {"large"}
    world.finish("running")
    world.finish("small")
    assert world.running == {"large"}


def test_strict_fifo_lets_nobody_pass_until_the_head_is_gone(world):
    world.queue("team", on("default", cpu=4), strict=True)
    world.submit("running", "team", cpu=2)
    world.submit("large", "team", cpu=4)
    world.submit("small", "team", cpu=1)
    assert world.why("small") == "waiting behind other workloads in ClusterQueue team"
    world.finish("large")
    assert world.running == {"running", "small"}


def test_borrowing_and_lending_limits(world):
    world.queue("owner", on("default", cpu=Quota(6, lend=3)), cohort="org")
    world.queue("modest", on("default", cpu=Quota(0, borrow=1)), cohort="org")
    world.queue("greedy", on("default", cpu=0), cohort="org")
    for queue in "modest", "greedy", "owner":
        for number in range(4):
            world.submit(f"{queue}-{number}", queue, cpu=1)
    assert world.running == {"modest-0", "greedy-0", "greedy-1", "owner-0", "owner-1", "owner-2"}


def test_reclaimable_pods_and_more_quota_each_let_a_parked_workload_in(world):
    world.queue("team", on("default", cpu=4))
    world.submit("running", "team", count=4, cpu=1)
    world.submit("next", "team", cpu=2)
    world.submit("last", "team", cpu=2)
    world.reclaim("running", main=2)
    assert world.waiting == {"last"}
    world.queue("team", on("default", cpu=6))
    assert not world.waiting


# Partial admission


def test_only_the_set_with_a_minimum_shrinks_and_no_further_than_it_must(world):
    world.queue("team", on("default", cpu=8))
    world.submit("job", "team", pods(2, name="head", cpu=1), pods(10, name="workers", at_least=2, cpu=1))
    assert (world.count_of("job", "head"), world.count_of("job", "workers")) == (2, 6)


def test_nothing_starts_below_its_minimum(world):
    world.queue("team", on("default", cpu=3))
    world.submit("job", "team", count=10, at_least=4, cpu=1)
    assert "it needs 4, and the queue can never have more than 3" in world.why("job")


def test_preempting_for_the_full_size_comes_before_shrinking(world):
    world.queue("team", on("default", cpu=4), within="LowerPriority")
    world.submit("batch", "team", cpu=2)
    world.submit("urgent", "team", count=4, at_least=1, cpu=1, priority=1)
    assert world.count_of("urgent") == 4
    assert world.waiting == {"batch"}


# Inactive queues


def test_a_cycle_of_cohorts_stops_only_the_queues_under_it(world):
    world.cohort("north", parent="south")
    world.cohort("south", parent="north")
    world.queue("caught", on("default", cpu=1), cohort="north")
    world.queue("free", on("default", cpu=1), cohort="east")
    world.submit("one", "caught", cpu=1)
    world.submit("two", "free", cpu=1)
    assert world.running == {"two"}
    assert world.scheduler.queue("caught").inactive.reason == "CohortHasCycle"
    world.cohort("south")
    assert world.running == {"one", "two"}


def test_a_missing_flavor_stops_the_whole_queue_until_it_comes(world):
    world.queue("team", on("default", cpu=1), on("spot", cpu=1))
    world.submit("job", "team", cpu=1)
    assert world.waiting == {"job"}
    assert world.scheduler.queue("team").inactive.message == "it names a missing ResourceFlavor: spot"
    world.flavor("spot")
    assert world.running == {"job"}


@pytest.mark.parametrize("policy", ["Hold", "HoldAndDrain"])
def test_a_stopped_queue_admits_nothing_and_still_counts_what_runs(world, policy):
    world.queue("team", on("default", cpu=2))
    world.submit("early", "team", cpu=1)
    world.queue("team", on("default", cpu=2), stopPolicy=policy)
    world.submit("late", "team", cpu=1)
    world.submit("later", "team", cpu=1)
    assert world.running == {"early"}
    assert world.scheduler.queue("team").inactive.reason == "Stopped"
    world.queue("team", on("default", cpu=2))
    assert world.running == {"early", "late"}


def test_a_workload_may_come_before_its_queue_and_outlast_unreadable_quota(world):
    world.submit("job", "team", cpu=1)
    world.queue("team", on("default", cpu="lots"))
    assert world.scheduler.queue("team").inactive.reason == "InvalidQuota"
    world.queue("team", on("default", cpu=1))
    assert world.running == {"job"}


# Obstacles


def test_says_what_stands_in_the_way_on_each_flavor(world):
    world.flavor("small")
    world.flavor("spot", nodeTaints=[{"key": "spot", "value": "true", "effect": "NoSchedule"}])
    world.queue("team", on("default", cpu=4), on("small", cpu="1500m"), on("spot", cpu=9))
    world.submit("running", "team", cpu=4)
    world.submit("job", "team", cpu=2)
    assert world.why("job") == (
        "pod set main: insufficient unused quota for cpu in flavor default (it needs 2),"
        " insufficient quota for cpu in flavor small (it needs 2, and the queue can never have more than 1500m),"
        " untolerated taint spot=true:NoSchedule in flavor spot"
    )


def test_a_resource_without_quota_is_an_obstacle_unless_none_is_needed(world):
    world.queue("team", on("default", cpu=4))
    world.submit("some", "team", pods(name="head", cpu=1), pods(name="workers", gpu=1))
    world.submit("none", "team", cpu=1, gpu=0)
    assert world.why("some") == "pod set workers: resource gpu unavailable in ClusterQueue team"
    assert world.running == {"none"}


def test_a_workload_is_explained_once_while_others_come_and_go(world):
    world.queue("team", on("default", cpu=4))
    world.submit("running", "team", cpu=2)
    world.submit("large", "team", cpu=4)
    world.submit("small", "team", cpu=1)
    world.finish("small")
    assert world.explanations == ["large"]


def test_a_newcomer_of_a_parked_shape_has_the_same_obstacles(world):
    world.queue("team", on("default", memory="1Gi"))
    world.submit("first", "team", memory="2Gi")
    world.submit("second", "team", memory="2Gi")
    assert world.why("second").endswith("(it needs 2Gi, and the queue can never have more than 1Gi)")


def test_one_that_can_shrink_is_told_what_its_smallest_size_waits_for(world):
    world.queue("team", on("default", cpu=4))
    world.submit("first", "team", cpu=4)
    world.submit("flexible", "team", count=8, at_least=2, cpu=1)
    assert world.why("flexible") == "pod set main: insufficient unused quota for cpu in flavor default (it needs 2)"


def test_a_workload_that_was_short_of_one_flavor_is_tried_on_a_new_one(world):
    world.flavor("spare")
    world.queue("q", on("default", cpu=1))
    world.submit("first", "q", cpu=1)
    world.submit("second", "q", cpu=1)
    world.queue("q", on("default", cpu=1), on("spare", cpu=1))
    assert world.flavor_of("second") == "spare"
