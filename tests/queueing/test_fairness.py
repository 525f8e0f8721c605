"""Fair sharing, admission fair sharing and the resource settings, on an operator that has them switched on."""

import pytest

from tests.support.api import Api
from tests.support.operator import Operator
from tests.support.team import Team, holds, says, template

SETTINGS = {
    "fairSharing": {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]},
    "admissionFairSharing": {"usageHalfLifeTime": "1h", "usageSamplingInterval": "2s"},
    "resources": {
        "excludeResourcePrefixes": ["free.example.com/"],
        "transformations": [{"input": "example.com/slice", "strategy": "Replace", "outputs": {"cpu": "500m"}}],
    },
}


@pytest.fixture(scope="module")
def running(control_plane):
    with control_plane() as plane, Operator(plane.kubeconfig, SETTINGS) as operator:
        yield Api(plane.kubeconfig), operator


@pytest.fixture
def team(running):
    return Team(running[0])


def share(stored):
    return stored.get("status", {}).get("fairSharing", {}).get("weightedShare")


def consumed(queue):
    status = queue["status"].get("fairSharing", {}).get("admissionFairSharingStatus", {})
    amount = status.get("consumedResources", {}).get("cpu", "0")
    return int(amount[:-1]) if amount.endswith("m") else 1000 * int(amount)


def test_a_borrower_gives_way_to_a_lower_share_and_the_shares_are_reported(team):
    root = team.create_global("Cohort", "root", spec={"resourceGroups": team.groups({"plain": {"cpu": 4}})})
    wing = team.create_global("Cohort", "wing", spec={"parentName": team.named("root"), "fairSharing": {"weight": 2}})
    early = team.queue("early", 0, cohortName=team.named("wing"))
    late = team.queue("late", 0, cohortName=team.named("root"), preemption={"reclaimWithinCohort": "Any"})
    team.started(team.job("large", 3, queue="early"))
    small = team.started(team.job("small", 1, queue="early"))
    team.until(early, lambda latest: share(latest) == 1000)

    team.started(team.job("newcomer", 1, queue="late"))
    assert says(team.waits(team.workload_of(small)), "Preempted") == ("True", "InCohortFairSharing")
    for stored, expected in (early, 750), (wing, 375), (late, 250), (root, 0):
        team.until(stored, lambda latest, expected=expected: share(latest) == expected)
    team.api.patch(root, {"spec": {"resourceGroups": team.groups({"plain": {"cpu": 10}})}})
    team.until(late, lambda latest: share(latest) == 100)


def test_past_usage_is_sampled_survives_a_restart_and_decides_who_goes_first(team, running):
    team.queue(cpu=1000, admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"})
    team.create("LocalQueue", "modest", spec={"clusterQueue": team.named("main")})
    first = team.admitted(team.workload("first", 1000))
    entry = consumed(team.until(team.local_queue(), consumed))
    team.until(team.local_queue(), lambda latest: consumed(latest) > entry)
    greedy, modest = team.workload("greedy", 1000, priority=9), team.workload("modest", 1000, queue="modest")

    operator = running[1]
    operator.kill()
    team.finish(first)
    operator.start()
    team.admitted(modest)
    assert not holds(team.waits(greedy, "insufficient unused quota"), "Admitted")


def test_excluded_resources_are_free_and_transformed_ones_are_paid_in_others(team):
    team.queue(cpu=4)
    pod = template(resources={"limits": {"cpu": "1", "free.example.com/nic": "1", "example.com/slice": "3"}})
    (given,) = team.admitted(team.workload("job", pod=pod))["status"]["admission"]["podSetAssignments"]
    assert given["resourceUsage"] == {"cpu": "2500m"}
