from roadstead.api.checks import MAX_ERRORS
from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.local_queue import LocalQueue
from roadstead.api.kueue.validation import (
    validate_cluster_queue,
    validate_cohort,
    validate_flavor,
    validate_local_queue,
)
from roadstead.api.model import from_json
from tests.api.objects import group, manifest, paths

QUOTA = "spec.resourceGroups[0].flavors[0].resources[0]"


def made(model, **spec):
    return from_json(manifest(model.__name__, **spec), model)


def queue_errors(*groups, **spec):
    return validate_cluster_queue(made(ClusterQueue, resourceGroups=groups, **spec), None)


def test_an_ordinary_queue_is_valid():
    groups = group("spot", "fixed", resources=("cpu", "memory")), group("a100", resources=("nvidia.com/gpu",))
    assert queue_errors(*groups, namespaceSelector={}, fairSharing={"weight": "500m"}) == []


def test_resources_and_flavors_belong_to_one_group():
    assert paths(queue_errors(group("a"), group("b"))) == ["spec.resourceGroups[1].coveredResources[0]"]
    assert paths(queue_errors(group("a"), group("a", resources=("pods",)))) == [
        "spec.resourceGroups[1].flavors[0].name"
    ]


def test_quotas_follow_the_covered_resources():
    [error] = queue_errors(group() | {"coveredResources": ["memory"]})
    assert str(error) == f"{QUOTA}.name: must be 'memory', not 'cpu'; follow the order of coveredResources"


def test_a_bad_quota_is_reported_once():
    for amount in ("-1", "1e1.5"):
        errors = queue_errors(group(nominalQuota=amount, lendingLimit=1), cohortName="lab")
        assert paths(errors) == [f"{QUOTA}.nominalQuota"]


def test_limits_need_someone_to_share_with():
    limited = group(borrowingLimit=0, lendingLimit=0)
    both = [f"{QUOTA}.borrowingLimit", f"{QUOTA}.lendingLimit"]
    assert paths(queue_errors(limited)) == both
    assert paths(validate_cohort(made(Cohort, resourceGroups=[limited]), None)) == both
    assert queue_errors(limited, cohortName="lab") == []


def test_a_queue_lends_at_most_its_own_but_a_cohort_may_lend_more():
    assert queue_errors(group(lendingLimit="4000m"), cohortName="lab") == []
    assert paths(queue_errors(group(lendingLimit="4001m"), cohortName="lab")) == [f"{QUOTA}.lendingLimit"]
    assert validate_cohort(made(Cohort, parentName="all", resourceGroups=[group(lendingLimit=9)]), None) == []


def test_a_weight_is_zero_or_large_enough_to_tell_apart():
    refused = [w for w in (0, "2n", "1n", "1e-12", -1) if queue_errors(fairSharing={"weight": w})]
    assert refused == ["1n", "1e-12", -1]
    weightless = made(LocalQueue, fairSharing={"weight": -1})
    assert paths(validate_local_queue(weightless, None)) == ["spec.fairSharing.weight"]


def test_a_check_on_a_misspelt_flavor_gets_a_suggestion():
    strategy = {"admissionChecks": [{"name": "budget", "onFlavors": ["sopt"]}]}
    [error] = queue_errors(group("spot"), admissionChecksStrategy=strategy)
    assert error.problem == "this queue has no flavor 'sopt'; did you mean 'spot'?"


def test_the_namespace_selector_is_checked():
    assert paths(queue_errors(namespaceSelector={"matchLabels": {"a": "b c"}})) == [
        "spec.namespaceSelector.matchLabels[a]"
    ]


def test_a_queue_has_a_bounded_size():
    def groups(number, flavors, resources):
        return [
            group(*(f"f{g}-{f}" for f in range(flavors)), resources=[f"r{g}-{r}" for r in range(resources)])
            for g in range(number)
        ]

    assert queue_errors(*groups(4, 64, 8)) == []
    assert paths(queue_errors(*groups(1, 64, 9))) == ["spec.resourceGroups[0]"]
    assert "256 flavors" in queue_errors(*groups(5, 64, 1))[0].problem
    assert "256 resources" in queue_errors(*groups(5, 1, 64))[0].problem


def test_the_list_of_errors_is_bounded():
    assert len(queue_errors(group(*(f"f{n}" for n in range(64)), nominalQuota=-1))) == MAX_ERRORS


def test_a_stored_fault_blocks_no_update_but_a_new_one_does():
    old = made(ClusterQueue, resourceGroups=[group(nominalQuota=-1)])
    new = made(ClusterQueue, resourceGroups=[group(nominalQuota=-1)], fairSharing={"weight": -1})
    assert validate_cluster_queue(old, old) == []
    assert paths(validate_cluster_queue(new, old)) == ["spec.fairSharing.weight"]


def test_the_concurrent_admission_policy_is_fixed():
    new = made(ClusterQueue, concurrentAdmissionPolicy={"migration": {"mode": "TryPreferredFlavors"}})
    assert paths(validate_cluster_queue(new, made(ClusterQueue))) == ["spec.concurrentAdmissionPolicy"]


def test_a_local_queue_can_gain_its_cluster_queue_but_not_lose_it():
    bound, loose = made(LocalQueue, clusterQueue="a"), made(LocalQueue)
    assert validate_local_queue(bound, loose) == []
    assert paths(validate_local_queue(loose, bound)) == ["spec.clusterQueue"]


def test_a_flavors_labels_taints_and_tolerations_are_checked():
    taint = {"key": "spot", "effect": "NoSchedule"}
    taints = [taint, taint | {"effect": "NoExecute"}, taint | {"value": "a b"}]
    flavor = made(ResourceFlavor, nodeLabels={"gpu": "a 100"}, tolerations=[{"key": "a b"}, {}], nodeTaints=taints)
    assert paths(validate_flavor(flavor, None)) == [
        "spec.nodeLabels[gpu]",
        "spec.tolerations[0].key",
        "spec.nodeTaints[2].value",
        "spec.nodeTaints[2]",
    ]
