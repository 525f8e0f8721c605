"""Who gives way, and what happens while they take their time."""

from roadstead.scheduling.tree import CONTEST, PATIENCE
from tests.scheduling.world import on


def test_the_lowest_priority_gives_way_and_among_equals_the_newest(world):
    world.queue("team", on("default", cpu=3), within="LowerPriority")
    for name, priority in ("old", 0), ("new", 0), ("better", 1), ("urgent", 2):
        world.submit(name, "team", cpu=1, priority=priority)
    assert world.evictions == [("new", "urgent", "InClusterQueue")]


def test_admissions_count_as_contested_for_a_while_after_a_preemption_and_only_in_its_tree(world):
    for name in ("team", "elsewhere"):
        world.queue(name, on("default", cpu=1), within="LowerPriority")
    world.submit("victim", "team", cpu=1)
    world.submit("urgent", "team", cpu=1, priority=1)
    world.submit("other", "elsewhere", cpu=1)
    world.wait(CONTEST + 1)
    world.finish("urgent")
    assert (world.running, world.contested) == ({"victim", "other"}, ["urgent"])


def test_a_victim_that_turns_out_needless_is_spared(world):
    world.queue("team", on("default", cpu=4), within="LowerPriority")
    world.submit("small", "team", cpu=1)
    world.submit("large", "team", cpu=3, priority=1)
    world.submit("urgent", "team", cpu=3, priority=2)
    assert world.evictions == [("large", "urgent", "InClusterQueue")]


def test_an_owner_reclaims_only_what_was_borrowed(world):
    world.queue("owner", on("default", cpu=2), cohort="org", reclaim="Any")
    world.queue("guest", on("default", cpu=1), cohort="org")
    for number in range(3):
        world.submit(f"guest-{number}", "guest", cpu=1, priority=9)
    for number in range(3):
        world.submit(f"owner-{number}", "owner", cpu=1)
    assert world.running == {"guest-0", "owner-0", "owner-1"}
    assert {ground for *_, ground in world.evictions} == {"InCohortReclamation"}


def test_a_victim_holds_its_quota_until_released_and_no_other_is_taken_meanwhile(world):
    world.queue("team", on("default", cpu=4), within="LowerPriority")
    world.submit("bystander", "team", cpu=2)
    world.submit("victim", "team", cpu=2, slow=True)
    world.submit("urgent", "team", cpu=2, priority=1)
    world.wait(60)
    world.restart()
    assert (world.running, world.stopping) == ({"bystander"}, {"victim"})
    assert world.why("urgent") == (
        "pod set main: insufficient unused quota for cpu in flavor default (it needs 2);"
        " waiting for 1 preempted workload to stop"
    )
    world.release("victim")
    assert world.running == {"bystander", "urgent"}


def test_a_slow_victim_does_not_hold_up_those_that_do_not_need_its_quota(world):
    world.flavor("accelerated")
    world.queue("team", on("default", cpu=4), on("accelerated", gpu=1), cohort="org", within="LowerPriority")
    world.queue("neighbour", on("default", cpu=1), cohort="org")
    world.submit("victim", "team", gpu=1, slow=True)
    world.submit("running", "team", cpu=4)
    world.submit("parked", "team", cpu=4)
    world.submit("urgent", "team", gpu=1, priority=1)
    world.submit("next-door", "neighbour", cpu=1)
    assert "next-door" in world.running
    world.finish("running")
    world.wait(PATIENCE)
    assert (world.running, world.stopping) == ({"next-door", "parked"}, {"victim"})


def test_nobody_takes_the_idle_quota_that_a_waiting_preemptor_counts_on(world):
    world.queue("team", on("default", cpu=4), within="LowerPriority")
    world.submit("victim", "team", cpu=2, slow=True)
    world.submit("urgent", "team", cpu=4, priority=1)
    world.wait(PATIENCE)
    world.submit("small", "team", cpu=1)
    assert world.waiting == {"urgent", "small"}
    world.release("victim")
    assert world.running == {"urgent"}


def test_a_preemptor_that_changes_while_it_waits_is_admitted_as_it_now_is(world):
    world.queue("team", on("default", cpu=4), within="LowerPriority")
    world.submit("victim", "team", cpu=4, slow=True)
    world.submit("urgent", "team", count=4, cpu=1, priority=1)
    world.wait(PATIENCE)
    world.queue("other", on("default", cpu=0))
    world.reclaim("urgent", main=3)
    world.wait(PATIENCE)
    world.release("victim")
    assert world.count_of("urgent") == 1


def test_a_preemptor_whose_victim_goes_to_another_is_counted_as_skipped(world):
    world.queue("borrower", on("default", cpu=0), cohort="lab")
    for name in "ab":
        world.queue(name, on("default", cpu=1), cohort="lab", reclaim="Any")
    world.submit("victim", "borrower", cpu=2, slow=True)
    with world.at_once():
        for name in "ab":
            world.submit(name, name, cpu=1)
    assert [world.scheduler.queue(name).preemption_skips for name in "ab"] == [0, 1]
