import json

import msgspec
import pytest

from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.model import encode, to_json
from roadstead.queueing.jobs.topology import check_topology, topology_request
from tests.support.api import Refused
from tests.support.team import K, set_condition, template

REQUIRED, PREFERRED, FREE = (f"{K}podset-{each}-topology" for each in ("required", "preferred", "unconstrained"))
LEVEL, SIZE, GROUP = f"{K}podset-slice-required-topology", f"{K}podset-slice-size", f"{K}podset-group-name"
LAYERS = f"{LEVEL}-constraints"


def layers(*pairs):
    return json.dumps([{"topology": level, "size": size} for level, size in pairs])


def problems(**sets):
    """From `name=(count, annotations)`."""
    pod_sets = [
        PodSet(name=name, count=count, template=msgspec.Raw(encode(template(annotations=annotations))))
        for name, (count, annotations) in sets.items()
    ]
    return [str(each) for each in check_topology(pod_sets, {name: f"spec.{name}" for name in sets})]


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ({"other": "x"}, None),
        ({REQUIRED: "rack", GROUP: "pair"}, {"required": "rack", "podSetGroupName": "pair"}),
        ({FREE: "false"}, {"unconstrained": False}),
        (
            {PREFERRED: "block", LEVEL: "rack", SIZE: "4"},
            {"preferred": "block", "podSetSliceRequiredTopology": "rack", "podSetSliceSize": 4},
        ),
        (
            {LAYERS: layers(("rack", 4), ("host", 2))},
            {"podsetSliceRequiredTopologyConstraints": json.loads(layers(("rack", 4), ("host", 2)))},
        ),
    ],
)
def test_annotations_become_a_request(annotations, expected):
    assert to_json(topology_request(annotations)) == expected
    ranked = topology_request(annotations, TopologyRequest(pod_index_label="rank"))
    assert to_json(ranked) == (expected or {}) | {"podIndexLabel": "rank"}
    assert not problems(main=(8, annotations))


@pytest.mark.parametrize(
    ("annotations", "field", "problem"),
    [
        ({REQUIRED: "rack", FREE: "true"}, f"{FREE}]", f"cannot be combined with {REQUIRED}"),
        ({REQUIRED: "a rack"}, f"{REQUIRED}]", "not a valid name"),
        ({PREFERRED: ""}, f"{PREFERRED}]", "not a valid name"),
        ({REQUIRED: "example.com/" + "r" * 60}, f"{REQUIRED}]", "at most 63"),
        ({FREE: "yes"}, f"{FREE}]", "true or false"),
        ({LEVEL: "rack"}, f"{LEVEL}]", f"needs {SIZE}"),
        ({SIZE: "2"}, f"{SIZE}]", f"needs {LEVEL}"),
        ({LEVEL: "rack", SIZE: "0"}, f"{SIZE}]", "above 0"),
        ({GROUP: "pair"}, f"{GROUP}]", f"needs {REQUIRED}"),
        ({GROUP: "7", REQUIRED: "rack"}, f"{GROUP}]", "not a number"),
        ({GROUP: "pair", REQUIRED: "rack", LEVEL: "host", SIZE: "1"}, f"{GROUP}]", "cannot be combined"),
        ({LAYERS: layers(("rack", 2)), LEVEL: "rack", SIZE: "2"}, f"{LAYERS}]", "cannot be combined"),
        ({LAYERS: "rack: 4"}, f"{LAYERS}]", "must be JSON"),
        ({LAYERS: "[]"}, f"{LAYERS}]", "1 to 3 layers"),
        ({LAYERS: layers(("rack", 4), ("rack", 2))}, f"{LAYERS}][1].topology", "named twice"),
        ({LAYERS: layers(("rack", 4), ("host", 3))}, f"{LAYERS}][1].size", "must divide 4"),
        ({LAYERS: layers(("rack", 4), ("host", 0))}, f"{LAYERS}][1].size", "must be from 1"),
    ],
)
def test_what_cannot_be_followed_is_named(annotations, field, problem):
    (found,) = problems(main=(8, annotations))
    assert found.startswith(f"spec.main.metadata.annotations[{field}: ") and problem in found
    with pytest.raises(ValueError, match=problem):
        topology_request(annotations)


@pytest.mark.parametrize("annotations", [{LEVEL: "rack", SIZE: "4"}, {LAYERS: layers(("rack", 4), ("host", 2))}])
def test_a_slice_must_fit_in_its_set(annotations):
    assert not problems(main=(4, annotations))
    assert "a slice of 4 is more than the 3 pods" in problems(main=(3, annotations))[0]


def test_a_group_is_a_leader_and_its_workers_at_one_level():
    member = {GROUP: "pair", REQUIRED: "rack"}
    assert not problems(leader=(1, member), workers=(4, member))
    assert "two pod sets" in problems(leader=(1, member), workers=(4, {}))[0]
    assert "needs a leader" in problems(leader=(2, member), workers=(4, member))[0]
    assert "same topology" in problems(leader=(1, member), workers=(4, member | {REQUIRED: "block"}))[0]


def test_the_hook_names_the_annotation_in_the_job(team):
    with pytest.raises(Refused, match=r"spec\.template\.metadata\.annotations\[.*podset-slice-size\]: a slice of 4"):
        team.job("bad", parallelism=2, pod=template(annotations={LEVEL: "rack", SIZE: "4"}))


def test_a_request_reaches_the_workload_and_follows_edits(team, api):
    pod = template(annotations={REQUIRED: "rack"})
    job = team.job("ranked", pod=pod, parallelism=2, completions=2, completionMode="Indexed")
    workload = team.workload_of(job)
    ranks = {"podIndexLabel": "batch.kubernetes.io/job-completion-index"}
    assert workload["spec"]["podSets"][0]["topologyRequest"] == ranks | {"required": "rack"}
    api.patch(job, {"spec": {"template": {"metadata": {"annotations": {REQUIRED: None, PREFERRED: "block"}}}}})
    team.until(workload, lambda w: w["spec"]["podSets"][0]["topologyRequest"] == ranks | {"preferred": "block"})


@pytest.fixture
def racks(team, api):
    """A queue whose only flavor has a topology."""
    pool = {"pool": team.namespace}
    node = api.create({"kind": "Node", "metadata": {"name": team.named("node"), "labels": pool | {"rack": "a"}}})
    api.patch(node, {"spec": {"taints": None}})

    def ready(status):
        status["allocatable"] = {"cpu": "4", "pods": "10"}
        set_condition(status, "Ready", True, "KubeletReady")

    api.edit_status(node, ready)
    team.create_global("Topology", "racks", spec={"levels": [{"nodeLabel": "rack"}]})
    team.flavor(nodeLabels=pool, topologyName=team.named("racks"))
    team.queue()


@pytest.mark.parametrize("asks", [False, True])
def test_placed_pods_are_gated_until_an_eviction_restores_them(team, api, racks, asks):
    own = {"name": "example.com/own"}
    job = team.job("placed", pod=template(annotations={REQUIRED: "rack"} if asks else {}, schedulingGates=[own]))

    pod = team.started(job)["spec"]["template"]
    assert pod["spec"]["schedulingGates"] == [own, {"name": f"{K}topology"}]
    assert pod["metadata"]["annotations"].get(FREE) == (None if asks else "true")
    api.patch(team.workload_of(job), {"spec": {"active": False}})
    team.until(job, lambda latest: latest["spec"] == job["spec"])
