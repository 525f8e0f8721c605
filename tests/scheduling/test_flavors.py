"""Which flavor a Workload gets."""

import pytest

from tests.scheduling.world import on, pods

TAINT = {"key": "spot", "value": "true", "effect": "NoSchedule"}


def requiring(*terms):
    """A pod spec with a required node affinity. Each term is one (key, operator, values)."""
    terms = [{"matchExpressions": [{"key": key, "operator": op, "values": values}]} for key, op, values in terms]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"affinity": {"nodeAffinity": required}}


@pytest.fixture
def flavor_for(world):
    """What a pod gets from a queue that has `spot`, then `default`."""
    world.queue("team", on("spot", cpu=9), on("default", cpu=9))

    def flavor_for(spec):
        world.submit(name := f"job-{len(world.jobs)}", "team", cpu=1, spec=spec)
        return world.flavor_of(name)

    return flavor_for


def test_a_taint_must_be_tolerated_by_the_pod_or_the_flavor(world, flavor_for):
    world.flavor("spot", nodeTaints=[TAINT])
    assert flavor_for({}) == "default"
    assert flavor_for({"tolerations": [{"key": "spot", "value": "false"}]}) == "default"
    assert flavor_for({"tolerations": [{"key": "spot", "operator": "Exists"}]}) == "spot"
    world.flavor("spot", nodeTaints=[TAINT], tolerations=[TAINT])
    assert flavor_for({}) == "spot"
    world.flavor("spot", nodeTaints=[TAINT | {"effect": "PreferNoSchedule"}])
    assert flavor_for({}) == "spot"


def test_a_selector_counts_only_for_the_keys_that_the_flavor_has(world, flavor_for):
    world.flavor("spot", nodeLabels={"zone": "a"})
    assert flavor_for({"nodeSelector": {"zone": "a", "disk": "ssd"}}) == "spot"
    assert flavor_for({"nodeSelector": {"zone": "b"}}) == "default"


def test_one_term_of_a_required_affinity_is_enough(world, flavor_for):
    world.flavor("spot", nodeLabels={"zone": "a"})
    assert flavor_for(requiring(("zone", "NotIn", ["a"]))) == "default"
    assert flavor_for(requiring(("zone", "In", ["b"]), ("zone", "Exists", []))) == "spot"
    assert flavor_for(requiring(("zone", "In", ["b"]), ("disk", "In", ["ssd"]))) == "spot"


def test_says_when_the_labels_do_not_match(world):
    world.flavor("default", nodeLabels={"zone": "a"})
    world.queue("team", on("default", cpu=1))
    world.submit("job", "team", cpu=1, spec={"nodeSelector": {"zone": "b"}})
    assert world.why("job").endswith("the labels of flavor default do not match its node selector or node affinity")


def test_a_groups_resources_share_a_flavor_and_pod_sets_add_up(world):
    world.flavor("spot")
    world.queue("team", on("spot", cpu=9, memory=3), on("default", cpu=9, memory=9))
    world.submit("job", "team", pods(name="one", cpu=1, memory=2), pods(name="two", cpu=1, memory=2))
    assert [world.flavor_of("job", "cpu", each) for each in ("one", "two")] == ["spot", "default"]


# Fungibility


@pytest.mark.parametrize(("policy", "flavor"), [("MayStopSearch", "spot"), ("TryNextFlavor", "default")])
def test_when_can_borrow(world, policy, flavor):
    world.flavor("spot")
    world.cohort("org", on("spot", cpu=1))
    world.queue(
        "team", on("spot", cpu=0), on("default", cpu=1), cohort="org", flavorFungibility={"whenCanBorrow": policy}
    )
    world.submit("job", "team", cpu=1)
    assert world.flavor_of("job") == flavor


@pytest.mark.parametrize(("policy", "flavor"), [("MayStopSearch", "spot"), ("TryNextFlavor", "default")])
def test_when_can_preempt(world, policy, flavor):
    world.flavor("spot")
    quota = on("spot", cpu=1), on("default", cpu=1)
    world.queue("team", *quota, within="LowerPriority", flavorFungibility={"whenCanPreempt": policy})
    world.submit("batch", "team", cpu=1)
    world.submit("urgent", "team", cpu=1, priority=1)
    assert world.flavor_of("urgent") == flavor
    assert world.running == {"batch", "urgent"}


@pytest.mark.parametrize(
    ("preference", "flavor"), [("BorrowingOverPreemption", "spot"), ("PreemptionOverBorrowing", "default")]
)
def test_preference_when_one_flavor_needs_borrowing_and_the_other_preemption(world, preference, flavor):
    world.flavor("spot")
    world.cohort("org", on("spot", cpu=1))
    fungibility = {"whenCanBorrow": "TryNextFlavor", "preference": preference}
    quota = on("spot", cpu=0), on("default", cpu=1)
    world.queue("team", *quota, cohort="org", within="LowerPriority", flavorFungibility=fungibility)
    world.submit("batch", "team", cpu=1)
    world.submit("urgent", "team", cpu=1, priority=1)
    assert world.flavor_of("urgent") == flavor


def test_a_head_whose_scans_never_line_up_neither_spins_nor_blocks(world):
    # The first set's scan is at its start whenever the second's is at its end. The third never fits.
    for name in "a", "b":
        world.flavor(name, nodeLabels={"pool": name})
    world.queue("team", on("a", cpu=2), on("b", cpu=3), on("default", gpu=1))
    world.submit("holder", "team", gpu=1)
    world.submit("filler", "team", cpu=1)
    world.submit("head", "team", pods(name="one", cpu=1), pods(name="two", cpu=1), pods(name="three", gpu=1))
    world.submit("behind", "team", cpu="100m")
    assert world.waiting == {"head"}
    assert world.scheduler.next_due() is None
    world.finish("holder")
    assert not world.waiting
