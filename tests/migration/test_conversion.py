from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadstead.api.appwrapper.settings import AppWrapperSettings, ExtraKind
from roadstead.migration.fields import Unconvertible
from roadstead.migration.mcad.convert import Terms, convert
from tests.migration.old import IBM, MCAD_LABEL, job, wrapper
from tests.support.team import K, template

TOLERANCE = "workload.codeflare.dev.appwrapper/"
ITEM = "spec.resources.GenericItems[0]"
REQUEUING = "spec.schedulingSpec.requeuing"


def converted(old, **terms):
    """The new wrapper, and the notes by path."""
    conversion = convert(old, Terms(**terms))
    return conversion.wrapper, {each.path: each.problem for each in conversion.notes}


def first(new):
    return new["spec"]["components"][0]["template"]


def test_a_wrapper_keeps_what_has_a_counterpart_and_its_input_is_left_alone():
    requeuing = {"timeInSeconds": 40, "maxNumRequeuings": 2, "pauseTimeInSeconds": 5, "forceDeletionTimeInSeconds": 7}
    scheduling = {"minAvailable": 2, "requeuing": requeuing, "dispatchDuration": {"limit": 600}}
    metadata = {"namespace": "red", "labels": {"team": "red"}, "uid": "1", "resourceVersion": "2"}
    old = wrapper(
        "a", job(pods=2, namespace="red"), group=IBM, metadata=metadata, priority=-5, schedulingSpec=scheduling
    )
    before = deepcopy(old)

    new, notes = converted(old, queue="main")

    labels = {"queue-name": "main", "priority-class": "mcad-priority-minus-5", "max-exec-time-seconds": "600"}
    annotations = {
        "admissionGracePeriodDuration": "40s",
        "warmupGracePeriodDuration": "40s",
        "retryPausePeriodDuration": "5s",
        "forcefulDeletionGracePeriodDuration": "7s",
        "retryLimit": "2",
    }
    assert new == {
        "apiVersion": "workload.codeflare.dev/v1beta2",
        "kind": "AppWrapper",
        "metadata": {
            "name": "a",
            "namespace": "red",
            "labels": {"team": "red"} | {K + key: value for key, value in labels.items()},
            "annotations": {TOLERANCE + key: value for key, value in annotations.items()},
        },
        "spec": {"components": [{"template": job(pods=2)}]},
    }
    assert set(notes) == {"spec.priority", "spec.schedulingSpec.dispatchDuration.limit", "spec.resources.GenericItems"}
    assert old == before


@pytest.mark.parametrize(
    ("scheduling", "limit", "said"),
    [
        ({"requeuing": {"maxNumRequeuings": 0}}, "2147483647", "is 0, which meant unlimited"),
        ({"minAvailable": 1}, "2147483647", "is unset, which meant unlimited"),
        ({"minAvailable": -1, "requeuing": {"maxNumRequeuings": 4}}, "0", "allowed no retry"),
        ({}, None, "the operator's retryLimit"),
    ],
)
def test_the_limit_on_retries_keeps_its_meaning(scheduling, limit, said):
    new, notes = converted(wrapper(schedulingSpec=scheduling))

    assert new["metadata"]["annotations"].get(TOLERANCE + "retryLimit") == limit
    assert said in notes[f"{REQUEUING}.maxNumRequeuings"]


def test_all_that_does_not_carry_over_is_named():
    item = {"completionstatus": "Complete", "replicas": 3, "minavailable": 1, "priority": 2, "colour": "blue"}
    requeuing = {"growthType": "linear", "maxTimeInSeconds": 9, "timeinseconds": 5, "forceDeletionTimeInSeconds": 0}
    old = wrapper(
        item=item,
        metadata={"finalizers": ["example.com/keep"], "labels": {"workload.codeflare.dev/user": "ada"}},
        priorityslope=0.5,
        selector={"matchLabels": {"a": "b"}},
        service={"spec": {"ports": []}},
        schedulingSpec={"nodeSelector": {"a": "b"}, "requeuing": requeuing, "dispatchDuration": {"expected": 3}},
    )

    _, notes = converted(old | {"extra": 1})

    assert set(notes) == {
        "extra",
        *("metadata.finalizers", "metadata.labels[workload.codeflare.dev/user]", f"metadata.labels[{K}queue-name]"),
        *(f"spec.{name}" for name in ("priorityslope", "selector", "service", "resources.GenericItems")),
        *(f"spec.schedulingSpec.{name}" for name in ("nodeSelector", "minAvailable", "dispatchDuration.expected")),
        *(f"{ITEM}.{name}" for name in item),
        *(f"{REQUEUING}.{name}" for name in (*requeuing, "maxNumRequeuings")),
    }
    assert "did you mean 'timeInSeconds'" in notes[f"{REQUEUING}.timeinseconds"]
    assert "--queue" in notes[f"metadata.labels[{K}queue-name]"]


def test_declared_demand_is_named_only_where_it_differs_from_the_template():
    def note(**declared):
        old = wrapper("a", job(pods=2, cpu="500m"), item={"custompodresources": [declared]})
        return converted(old)[1].get(f"{ITEM}.custompodresources")

    assert note(replicas=2, requests={"cpu": 0.5, "nvidia.com/gpu": 0}) is None
    assert note(replicas=1, limits={"cpu": 4}) == (
        "declares cpu=4, pods=1 in all, but quota is now taken for the template's cpu=1, pods=2"
    )


def test_its_own_labels_win():
    new, notes = converted(
        wrapper(metadata={"labels": {K + "queue-name": "own", K + "priority-class": "x"}}, priority=3), queue="q"
    )

    assert new["metadata"]["labels"] == {K + "queue-name": "own", K + "priority-class": "x"}
    assert "in favour of the class 'x'" in notes["spec.priority"]


@pytest.mark.parametrize(("own", "expected"), [({}, "red"), ({"namespace": "blue"}, "blue")])
def test_a_template_loses_its_namespace(own, expected):
    new, notes = converted(wrapper("a", job(namespace="red"), metadata=own))

    assert (new["metadata"]["namespace"], first(new)["metadata"]) == (expected, {"name": "train"})
    assert "'red'" in notes[f"{ITEM}.generictemplate.metadata.namespace"]


def test_ray_moves_to_v1_and_cannot_outgrow_its_quota():
    workers = [{"replicas": 2, "maxReplicas": 9, "template": template()}]
    spec = {"enableInTreeAutoscaling": True, "headGroupSpec": {"template": template()}, "workerGroupSpecs": workers}
    ray = {"apiVersion": "ray.io/v1alpha1", "kind": "RayCluster", "metadata": {"name": "ray"}, "spec": spec}

    new, notes = converted(wrapper("a", ray))

    assert (first(new)["apiVersion"], first(new)["spec"]["workerGroupSpecs"][0]["maxReplicas"]) == ("ray.io/v1", 2)
    assert {f"{ITEM}.generictemplate.{each}" for each in ("apiVersion", "spec.workerGroupSpecs[0].maxReplicas")} <= {
        *notes
    }


def test_a_service_still_finds_the_pods_that_mcad_would_have_labelled():
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "a"},
        "spec": {"selector": {MCAD_LABEL: "a"}},
    }

    new, _ = converted(wrapper("a", job(), service))

    assert first(new)["spec"]["template"]["metadata"]["labels"] == {MCAD_LABEL: "a"}


def test_an_extra_kind_declares_its_pods():
    herd = {"apiVersion": "example.com/v1", "kind": "Herd", "metadata": {"name": "a"}}
    herd["spec"] = {"replicas": 3, "template": template()}
    allowed = AppWrapperSettings(extra_kinds=(ExtraKind(api_version="example.com/v1", kind="Herd", resource="herds"),))

    new, _ = converted(wrapper("a", herd), settings=allowed)

    assert new["spec"]["components"][0]["podSets"] == [{"path": "template.spec.template", "replicas": 3}]


def test_one_that_has_finished_comes_out_held():
    new, _ = converted(wrapper() | {"status": {"state": "Completed"}}, queue="main")

    assert new["spec"]["suspend"]
    assert new["metadata"]["annotations"][K + "admission-gated-by"] == "roadstead.dev/finished"


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        (
            wrapper("a", job() | {"apiVersion": "v1", "kind": "Secret"}),
            "generictemplate.kind: 'Secret' cannot be wrapped",
        ),
        (wrapper("a", *(job(f"j{n}") for n in range(9))), "1 to 8 pod sets in all, not 9"),
        (wrapper("a", job(), job()), "Job train is already at"),
        (wrapper("a" * 64, job()), "the limit is 63"),
        (wrapper("a", job(pods="two")), "generictemplate.spec.parallelism: must be a whole number"),
        (wrapper(priority="high"), "spec.priority: must be a whole number, not 'high'"),
        (wrapper(metadata={"labels": {"version": 1}}), "metadata.labels.version: must be a string"),
        (wrapper(resources={"Items": [{}]}), "spec.resources.Items: cannot be converted"),
        (wrapper() | {"kind": "Appwrapper"}, "apiVersion and kind: must be"),
        (wrapper(resources={}), "GenericItems: is missing or empty"),
    ],
)
def test_what_cannot_be_converted_says_why(old, cause):
    with pytest.raises(Unconvertible) as refusal:
        convert(old, Terms())
    assert cause in str(refusal.value)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=400)
@given(st.data(), st.sampled_from([None, True, -1, 2**70, 0.5, "", "x y", [], [None], ["x"], {}, {"x": {}}]))
def test_a_wrong_value_anywhere_is_converted_or_refused(data, wrong):
    declared = {"custompodresources": [{"replicas": 1, "requests": {"cpu": 1}}]}
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "a"},
        "spec": {"selector": {MCAD_LABEL: "a"}},
    }
    metadata = {"labels": {"a": "b"}, "namespace": "red"}
    old = deepcopy(wrapper("a", job(), service, item=declared, metadata=metadata, schedulingSpec={"minAvailable": 1}))
    found = list(places(old))
    holder, key = found[data.draw(st.integers(0, len(found) - 1))]
    holder[key] = deepcopy(wrong)

    try:
        assert converted(old)[0]["spec"]["components"]
    except Unconvertible as refusal:
        assert str(refusal).startswith(("apiVersion", "metadata", "spec"))
