from itertools import product

from roadstead.api.checks import check_labels, check_selector
from roadstead.api.meta import LabelSelector, Requirement
from tests.api.objects import paths


def selector(*expressions, **labels):
    requirements = (Requirement(key=key, operator=operator, values=tuple(rest)) for key, operator, *rest in expressions)
    return LabelSelector(match_labels=labels, match_expressions=tuple(requirements))


def test_selectors_pick_what_the_api_server_picks(kubectl):
    combinations = product([None, "", "a", "b"], [None, "x"])
    objects = {
        f"selected-{n}": {key: value for key, value in {"team": team, "tier": tier}.items() if value is not None}
        for n, (team, tier) in enumerate(combinations)
    }
    header = {"apiVersion": "v1", "kind": "ConfigMap"}
    kubectl("create", "namespace", "selectors")
    kubectl.apply(
        *(header | {"metadata": {"namespace": "selectors", "name": n, "labels": objects[n]}} for n in objects)
    )
    for text, ours in {
        "": selector(),
        "team=": selector(team=""),
        "team=a,tier=x": selector(team="a", tier="x"),
        "team in (a,b),!tier": selector(("team", "In", "a", "b"), ("tier", "DoesNotExist")),
        "team notin (a)": selector(("team", "NotIn", "a")),
        "team,tier=x": selector(("team", "Exists"), tier="x"),
    }.items():
        found = kubectl.get("configmaps", "--namespace=selectors", f"--selector={text}")["items"]
        assert {name for name in objects if ours.matches(objects[name])} == {o["metadata"]["name"] for o in found}, text


def test_node_selectors_compare_numbers():
    between = selector(("gpus", "Gt", "4"), ("gpus", "Lt", "16"))
    assert [gpus for gpus in ("4", "8", "10", "16", "many", "1_0") if between.matches({"gpus": gpus})] == ["8", "10"]
    assert not between.matches({})


def test_a_malformed_expression_is_named():
    wrong = selector(("a", "in", "x"), ("a", "In"), ("a", "Exists", "x"), ("a b", "Exists"), ("a", "NotIn", "x", "-"))
    assert paths(check_selector(wrong, "s")) == [
        "s.matchExpressions[0].operator",
        "s.matchExpressions[1].values",
        "s.matchExpressions[2].values",
        "s.matchExpressions[3].key",
        "s.matchExpressions[4].values[1]",
    ]


def test_labels_follow_kubernetes_rules():
    assert paths(check_labels({"example.com/A_b.c": "", "a" * 63: "b" * 63}, "labels")) == []
    for key in ("", "/a", "a/", "a/b/c", "Example.com/a", "a" * 64, "a\n"):
        assert paths(check_labels({key: "x"}, "labels")) == ["labels"], key
    assert paths(check_labels({"a": "b" * 64, "b": "x/y"}, "labels")) == ["labels[a]", "labels[b]"]
