"""Settings that hold for the whole cluster, and the slices of elastic jobs."""

from fractions import Fraction

import pytest

from roadstead.api.kueue.configuration import Resources
from roadstead.api.model import from_json
from roadstead.scheduling.demand import Pool
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.tariff import charge_for
from roadstead.scheduling.workloads import Surroundings, reservation_of
from tests.scheduling.world import World, on

ASKED = {"cpu": 2, "example.com/mig": 3, "example.com/memory": 10}


def rule(input, strategy="Retain", multiply_by="", **outputs):
    return {"input": input, "strategy": strategy, "multiplyBy": multiply_by, "outputs": outputs}


@pytest.mark.parametrize(
    ("excluded", "rules", "charged"),
    [
        (["example.com/"], [rule("example.com/mig", credits=1)], {"cpu": 2}),
        ([], [rule("cpu", credits="500m"), rule("example.com/mig", credits=2)], ASKED | {"credits": 7}),
        (["example.com/me"], [rule("example.com/mig", "Replace", cpu="0.5")], {"cpu": Fraction(7, 2)}),
        ([], [rule("example.com/memory", multiply_by="example.com/mig", total=1)], ASKED | {"total": 30}),
        ([], [rule("cpu", multiply_by="absent", total=1)], ASKED | {"total": 2}),
        ([], [rule("cpu", credits=-1), rule("example.com/mig", credits=1)], ASKED | {"credits": 1}),
        ([], [rule("example.com/mig", cpu=-1)], ASKED),
    ],
)
def test_exclusions_and_transformations(excluded, rules, charged):
    settings = from_json({"excludeResourcePrefixes": excluded, "transformations": rules}, Resources)
    assert charge_for(ASKED, settings) == charged


def test_undeclared_resources_can_be_free():
    world = World(Rules(ignore_undeclared=True))
    world.queue("team", on("default", cpu=1))
    for name in "first", "second":
        world.submit(name, "team", cpu=1, gpu=8)
    assert world.running == {"first"}


def test_blocking_admits_one_at_a_time_across_all_queues():
    def ready(name):
        job = world.jobs[name]
        world.scheduler.reserve(reservation_of(job.workload, job.admission, Surroundings()).replace(pods_ready=True))
        world.settle()

    world = World(Rules(one_at_a_time=True))
    for name, cohort in ("a", "lab"), ("b", "lab"), ("c", None):
        world.queue(name, on("default", cpu=9), cohort=cohort)
    with world.at_once():
        for name in "abc":
            world.submit(name, name, cpu=1)
    assert world.running == {"a"}
    assert world.why("b") == world.why("c") == "waiting for the pods of all admitted workloads to be ready"
    ready("a")
    assert world.running == {"a", "c"}
    world.finish("c")
    assert world.running == {"a", "b"}


def used(world, flavor):
    return world.scheduler.queue("team").account(Pool(flavor, "cpu")).used // 1000


@pytest.mark.parametrize("restart", [False, True])
def test_a_slice_pays_the_difference_until_the_one_that_it_replaces_is_gone(world, restart):
    world.queue("team", on("default", cpu=5))
    world.submit("old", "team", count=3, cpu=1)
    world.submit("new", "team", count=5, cpu=1, replaces="old")
    world.submit("other", "team", cpu=1)
    if restart:
        world.restart()
    assert (world.running, used(world, "default")) == ({"old", "new"}, 5)
    world.finish("old")
    assert (world.running, used(world, "default")) == ({"new"}, 5)


def test_a_slice_keeps_its_flavor_and_never_preempts_the_one_that_it_replaces(world):
    world.flavor("spare")
    world.queue("team", on("default", cpu=4), on("spare", cpu=9), within="LowerPriority")
    world.submit("old", "team", count=2, cpu=1)
    world.submit("peer", "team", count=2, cpu=1, priority=5)
    world.submit("new", "team", count=4, cpu=1, replaces="old", priority=5)
    assert world.running == {"old", "peer"}
    world.finish("peer")
    assert (world.flavor_of("new"), used(world, "default")) == ("default", 4)
