import pytest

from roadstead.api.kueue.configuration import AdmissionFairSharing
from roadstead.scheduling.demand import Pool
from roadstead.scheduling.ledger import Ledger
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.shares import share_of
from tests.scheduling.world import FAIR, World, on

HOUR = AdmissionFairSharing(usage_half_life_time="1h", usage_sampling_interval="1h")
BY_USAGE = {"admissionScope": {"admissionMode": "UsageBasedAdmissionFairSharing"}}


def crowd(world, queue, count, **options):
    for number in range(count):
        world.submit(f"{queue}-{number}", queue, cpu=1, **options)


def counts(world):
    return {queue: sum(world.jobs[name].queue == queue for name in world.running) for queue in world.queues}


def sharing(rules=FAIR, **weights):
    world = World(rules)
    world.cohort("lab", on("default", cpu=8))
    for name, weight in weights.items():
        world.queue(name, on("default", cpu=0), cohort="lab", reclaim="Any", fairSharing={"weight": weight})
    return world


@pytest.mark.parametrize("slow", [False, True])
@pytest.mark.parametrize("weight", [0, 1, 10_000_000])
def test_equal_weights_settle_at_equal_shares_however_odd_the_weight(weight, slow):
    world = sharing(a=weight, b=weight)
    crowd(world, "a", 8, slow=slow)
    crowd(world, "b", 8, slow=slow)
    for _ in range(20):
        world.release(*world.stopping)
        world.wait(5)
    assert counts(world) == {"a": 4, "b": 4}
    assert len(world.evictions) == 4


def test_shares_follow_the_weights():
    world = sharing(a=1, b=3)
    crowd(world, "a", 8)
    crowd(world, "b", 8)
    assert counts(world) == {"a": 2, "b": 6}
    assert {ground for *_, ground in world.evictions} == {"InCohortFairSharing"}
    assert [share_of(world.scheduler.queue(name)).reported for name in "ab"] == [250, 250]


def test_a_queue_without_weight_gets_only_what_nobody_else_wants():
    world = sharing(a=0, b=1)
    crowd(world, "a", 8)
    assert share_of(world.scheduler.queue("a")).reported == 2**63 - 1
    crowd(world, "b", 7)
    assert counts(world) == {"a": 1, "b": 7}


def test_cohorts_are_evened_out_before_the_queues_in_them():
    world = World(FAIR)
    world.cohort("lab", on("default", cpu=8))
    for cohort, queue in ("big", "a"), ("big", "b"), ("small", "c"):
        world.cohort(cohort, parent="lab")
        world.queue(queue, on("default", cpu=0), cohort=cohort, reclaim="Any")
    for queue in "abc":
        crowd(world, queue, 8)
    assert counts(world) == {"a": 2, "b": 2, "c": 4}


@pytest.mark.parametrize(
    ("strategies", "running"),
    [
        (("LessThanOrEqualToFinalShare",), {"large"}),
        (("LessThanInitialShare",), {"small"}),
        (FAIR.fair_strategies, {"small"}),
    ],
)
def test_only_the_initial_share_lets_a_small_workload_displace_one_large_one(strategies, running):
    world = sharing(Rules(fair_strategies=strategies), a=1, b=1)
    world.submit("large", "a", cpu=8)
    world.submit("small", "b", cpu=2)
    assert world.running == running


def test_freed_quota_goes_to_the_lowest_share_whatever_the_priorities():
    world = World(FAIR)
    world.cohort("lab", on("default", cpu=4))
    for name in "ab":
        world.queue(name, on("default", cpu=0), cohort="lab")
    crowd(world, "a", 5, priority=9)
    crowd(world, "b", 1)
    world.finish("a-0")
    assert world.waiting == {"a-4"}


# Admission fair sharing


def users(*, cpu, scope=BY_USAGE, **weights):
    world = World(Rules(admission_fairness=HOUR))
    for name, weight in weights.items():
        world.scheduler.ledger.open(f"/{name}", weight, {}, world.now)
    world.queue("team", on("default", cpu=cpu), within="LowerPriority", **scope)
    return world


@pytest.mark.parametrize(
    ("options", "running"),
    [
        ({"ann": 1, "bob": 1}, "ann0 ann1 bob0 bob1"),
        ({"ann": 1, "bob": 4}, "ann0 bob0 bob1 bob2"),
        ({"ann": 0, "bob": 1}, "bob0 bob1 bob2 bob3"),
        ({"ann": 1, "bob": 1, "scope": {}}, "ann0 ann1 ann2 ann3"),
    ],
)
def test_each_admission_counts_against_its_local_queue_at_once(options, running):
    world = users(cpu=4, **options)
    with world.at_once():
        for user in "ann", "bob":
            for number in range(4):
                world.submit(f"{user}{number}", "team", cpu=1, local_queue=user)
    assert world.running == set(running.split())


def test_past_usage_outranks_priority_in_the_queue_and_among_victims():
    world = users(cpu=2, ann=1, bob=1, eve=1)
    world.submit("heavy", "team", cpu=1, local_queue="ann", priority=1)
    world.submit("light", "team", cpu=1, local_queue="bob", priority=1)
    world.scheduler.sample("/ann", "team", {Pool("default", "cpu"): 50_000}, world.now + 3600)
    world.submit("urgent", "team", cpu=1, local_queue="eve", priority=5)
    world.submit("humble", "team", cpu=1, local_queue="bob")
    assert world.running == {"light", "urgent"}
    assert [each.request.key for each in world.scheduler.queue("team").waitlist.in_order()] == ["humble", "heavy"]


def test_the_mode_can_be_switched_while_workloads_wait():
    world = users(cpu=1, scope={}, ann=1, bob=1)
    for name, user in ("first", "ann"), ("second", "ann"), ("third", "bob"):
        world.submit(name, "team", cpu=1, local_queue=user)
    world.queue("team", on("default", cpu=2), **BY_USAGE)
    assert world.running == {"first", "third"}


def test_usage_halves_with_each_half_life_and_is_priced_by_resource():
    ledger = Ledger(HOUR.replace(resource_weights={"gpu": 10}))
    ledger.open("ann", 2, {"cpu": 8}, 0)
    ledger.sample("ann", {Pool("any", "gpu"): 4}, 7200)
    assert ledger.get("ann").amounts == {"cpu": 2, "gpu": 3}
    assert ledger.score("ann") == (2 + 3 * 10) / 2
