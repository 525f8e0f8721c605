"""Who is said to lend what is borrowed."""

from hypothesis import given
from hypothesis import strategies as st

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.model import from_json
from roadstead.daily.trees import QuotaTrees


def groups(nominal, **limits):
    quota = {"name": "gpu", "nominalQuota": nominal, **limits}
    return [{"coveredResources": ["gpu"], "flavors": [{"name": "h100", "resources": [quota]}]}]


def queue(name, cohort, nominal, used, **limits):
    status = {"flavorsReservation": [{"name": "h100", "resources": [{"name": "gpu", "total": used}]}]}
    spec = {"cohortName": cohort, "resourceGroups": groups(nominal, **limits)}
    return from_json({"metadata": {"name": name}, "spec": spec, "status": status}, ClusterQueue)


def cohort(name, parent="", nominal=0):
    spec = {"parentName": parent, "resourceGroups": groups(nominal)}
    return from_json({"metadata": {"name": name}, "spec": spec}, Cohort)


def standings(cohorts, queues):
    trees = QuotaTrees(cohorts, queues)
    nodes = trees.cohorts | trees.queues
    return {name: tuple(each) for name, node in nodes.items() for each in trees.standings(node).values()}


def test_the_nearest_idle_quota_is_lent_first_and_none_that_is_kept():
    queues = [
        queue("greedy", "near", 4, 16),
        queue("sibling", "near", 6, 2),
        queue("cousin", "top", 8, 0, lendingLimit=4),
        queue("alone", "", 2, 3),
    ]
    assert standings([cohort("near", "top"), cohort("top", nominal=12)], queues) == {
        "top": (30, 18, 0, 0),
        "near": (10, 18, 8, 0),
        "greedy": (4, 16, 12, 0),
        "sibling": (6, 2, 0, 4),
        "cousin": (8, 0, 0, 2),  # A quarter of the eight. The rest is the top's own.
        "alone": (2, 3, 0, 0),
    }


def test_a_cycle_of_cohorts_is_still_drawn():
    assert standings([cohort("a", "b"), cohort("b", "a")], [queue("q", "a", 4, 1)])["b"] == (4, 1, 0, 0)


@given(st.lists(st.tuples(st.sampled_from(["top", "left", "right"]), st.integers(0, 9), st.integers(0, 9)), max_size=8))
def test_what_is_lent_is_idle_and_adds_up_to_what_is_borrowed(rows):
    queues = [queue(f"q{number}", *row) for number, row in enumerate(rows)]
    found = standings([cohort("left", "top"), cohort("right", "top")], queues)
    leaves = [found[each.key] for each in queues]
    assert all(lent <= max(nominal - used, 0) for nominal, used, _, lent in leaves)
    idle = sum(max(nominal - used, 0) for nominal, used, _, _ in leaves)
    assert sum(each[3] for each in leaves) == min(sum(each[2] for each in leaves), idle)
