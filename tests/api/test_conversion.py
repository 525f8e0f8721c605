"""Conversion without a server, on examples and on seeded objects that are drawn from each version's schema."""

import json
from copy import deepcopy
from functools import cache
from random import Random

import pytest

from roadstead.api.checks import MAX_ANNOTATION_BYTES
from roadstead.api.conformance import check_shape
from roadstead.api.conversion import Converter
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.schema import INT_OR_STRING, OPAQUE
from tests.api.objects import NOW, manifest, pod_set, reserved

OLD, NEW = "kueue.x-k8s.io/v1beta1", "kueue.x-k8s.io/v1beta2"
OLD_MEMO, NEW_MEMO = "roadstead.dev/v1beta1-fields", "roadstead.dev/v1beta2-fields"
KINDS = {kind.resource.kind: kind for kind in KUEUE_KINDS}
CONVERTERS = {name: Converter(kind) for name, kind in KINDS.items()}
CONVERTED = pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.needs_conversion])
SEEDS = range(300)
GATES = [{"name": "budget"}]


def converted(source, api_version):
    result = deepcopy(source)
    CONVERTERS[source["kind"]].convert(result, api_version)
    return json.loads(json.dumps(result))


def old(kind, **spec):
    return manifest(kind, **spec) | {"apiVersion": OLD}


@cache
def schema(kind, api_version):
    return next(each for each in KINDS[kind].versions if each.resource.api_version == api_version).schema()


def drawn(schema, random, sloppy):
    """As the API server would pass it on. It leaves out required fields too while it works out an apply: `sloppy`."""
    if "enum" in schema:
        return random.choice(schema["enum"])
    if INT_OR_STRING in schema or OPAQUE in schema:
        return {"any": [1.5, None, {"thing": 2**62}]} if OPAQUE in schema else random.choice([1, "500m"])
    match schema["type"]:
        case "object" if "properties" in schema:
            always = () if sloppy else schema.get("required", ())
            return {
                name: drawn(field, random, sloppy)
                for name, field in schema["properties"].items()
                if name in always or ("default" in field and not sloppy) or random.random() < 0.75
            }
        case "object":
            return {"a": drawn(schema.get("additionalProperties", {"type": "string"}), random, sloppy)}
        case "array":
            items = [
                drawn(schema["items"], random, sloppy) for _ in range(random.randint(schema.get("minItems", 0), 2))
            ]
            if schema.get("x-kubernetes-list-map-keys") == ["name"]:
                return list({item.get("name"): item for item in items}.values())
            return items
        case "string":
            return NOW if schema.get("format") == "date-time" else random.choice(["a", "ab", "b-a"])
        case "integer":
            return random.choice([1, 2, 15])
    return random.random() < 0.5


def anything(kind, api_version, seed, sloppy=False):
    random = Random(seed)
    body = drawn(schema(kind, api_version), random, sloppy)
    metadata = random.choice([{"name": "x"}, {"name": "x", "annotations": {"a": "b"}, "finalizers": ["c"]}])
    return body | {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def misfits(converted):
    body = {name: value for name, value in converted.items() if name in ("spec", "status")}
    return check_shape(body, schema(converted["kind"], converted["apiVersion"]))


def as_written(source):
    """Without what does not come back by design: old reports, and a strategy that `admissionChecks` replaces."""
    result = deepcopy(source)
    status, spec = result.get("status", {}), result.get("spec", {})
    status.pop("flavors", None)
    if result["kind"] == "ClusterQueue":
        status.pop("pendingWorkloadsStatus", None)
        status.get("fairSharing", {}).pop("admissionFairSharingStatus", None)
        if spec.get("admissionChecks"):
            spec.pop("admissionChecksStrategy", None)
    return result


@CONVERTED
def test_whatever_is_stored_comes_back_from_v1beta1_unchanged(kind):
    for seed in SEEDS:
        stored = anything(kind, NEW, seed)
        assert converted(converted(stored, OLD), NEW) == stored, seed


@CONVERTED
def test_whatever_is_written_as_v1beta1_is_stored_as_v1beta2_and_reads_back(kind):
    for seed in SEEDS:
        written = anything(kind, OLD, seed)
        stored = converted(written, NEW)
        assert as_written(converted(stored, OLD)) == as_written(written), seed
        assert converted(converted(stored, OLD), NEW) == stored, seed
        # v1beta1 takes any string for two of v1beta2's enums. The admission hooks refuse those.
        assert [each for each in misfits(stored) if "is not allowed" not in each.problem] == [], seed
        assert misfits(converted(stored, OLD)) == [], seed


@CONVERTED
@pytest.mark.parametrize(("there", "back"), [(OLD, NEW), (NEW, OLD)])
def test_half_an_object_converts_too(kind, there, back):
    for seed in SEEDS:
        assert converted(converted(anything(kind, back, seed, sloppy=True), there), back)["apiVersion"] == back


@CONVERTED
@pytest.mark.parametrize(("there", "back"), [(OLD, NEW), (NEW, OLD)])
def test_a_memo_never_overrules_an_edit(kind, there, back):
    for seed in SEEDS:
        metadata = converted(anything(kind, back, seed), there)["metadata"]
        edited = anything(kind, there, seed + 1) | {"metadata": metadata}
        seen, meant = as_written(converted(converted(edited, back), there)), as_written(edited)
        assert seen | {"metadata": None} == meant | {"metadata": None}, seed


def test_a_cluster_queue_is_respelt():
    fungibility = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}
    stored = converted(
        old("ClusterQueue", cohort="lab", admissionChecks=["a", "b", "a"], flavorFungibility=fungibility), NEW
    )
    assert stored["spec"] == {
        "cohortName": "lab",
        "admissionChecksStrategy": {"admissionChecks": [{"name": "a"}, {"name": "b"}]},
        "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "MayStopSearch"},
    }


def test_admission_checks_replace_a_strategy_for_good():
    both = old("ClusterQueue", admissionChecks=["a"], admissionChecksStrategy={"admissionChecks": [{"name": "b"}]})
    assert converted(converted(both, NEW), OLD)["spec"] == {"admissionChecks": ["a"]}


def test_a_local_queue_lists_its_flavors():
    usage = [{"name": "spot", "resources": [{"name": "cpu", "total": "1"}]}]
    stored = manifest("LocalQueue") | {"status": {"flavorsReservation": usage, "flavorsUsage": usage}}
    assert converted(stored, OLD)["status"] == {
        "flavorsReservation": usage,
        "flavorUsage": usage,
        "flavors": [{"name": "spot", "resources": ["cpu"]}],
    }


def test_a_workload_is_respelt_and_needs_no_memo():
    placed = {"levels": ["host"], "domains": [{"values": ["n1"], "count": 1}, {"values": ["n2"], "count": 3}]}
    written = old("Workload", priorityClassName="top", priorityClassSource="scheduling.k8s.io/priorityclass")
    written["status"] = reserved(topologyAssignment=placed) | {"accumulatedPastExexcutionTimeSeconds": 5}
    stored = converted(written, NEW)
    hosts = {"individual": {"prefix": "n", "roots": ["1", "2"]}}
    slices = [{"domainCount": 2, "valuesPerLevel": [hosts], "podCounts": {"individual": [1, 3]}}]
    assert stored == manifest(
        "Workload", priorityClassRef={"group": "scheduling.k8s.io", "kind": "PriorityClass", "name": "top"}
    ) | {
        "status": reserved(topologyAssignment={"levels": ["host"], "slices": slices})
        | {"accumulatedPastExecutionTimeSeconds": 5}
    }
    assert converted(stored, OLD) == written


def test_a_pod_sets_memo_follows_its_name():
    layers = {"podsetSliceRequiredTopologyConstraints": [{"topology": "rack", "size": 2}]}
    sets = [pod_set("a", topologyRequest=layers), pod_set("b", topologyRequest={"required": "rack"})]
    seen = converted(manifest("Workload", podSets=sets), OLD)
    seen["spec"]["podSets"].reverse()
    assert converted(seen, NEW)["spec"]["podSets"] == sets[::-1]


@pytest.mark.parametrize(
    "memo",
    [
        "{",
        "[]",
        '{"a":' * 5000,
        '{"spec.queueName": "other"}',
        '{"spec.preemptionGates": "all"}',
        '{"spec.preemptionGates": [null]}',
        '{"spec.preemptionGates": [{"name": 1}]}',
        '{"spec.priorityClassRef": {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": "top"}}',
    ],
    ids=lambda memo: memo[:40],
)
def test_a_memo_that_was_tampered_with_is_dropped(memo):
    written = old("Workload", queueName="daily", priorityClassSource="")
    written["metadata"]["annotations"] = {NEW_MEMO: memo, OLD_MEMO: memo}
    assert converted(written, NEW) == manifest("Workload", queueName="daily")


def test_a_memo_gives_way_where_annotations_are_full():
    def gates_after_a_round_trip(room):
        stored = manifest("Workload", preemptionGates=GATES)
        stored["metadata"]["annotations"] = {"a": "x" * (MAX_ANNOTATION_BYTES - 1 - room)}
        return converted(converted(stored, OLD), NEW)["spec"].get("preemptionGates")

    needed = len(NEW_MEMO + '{"spec.preemptionGates":[{"name":"budget"}]}')
    assert (gates_after_a_round_trip(needed), gates_after_a_round_trip(needed - 1)) == (GATES, None)


def test_slices_that_stand_for_millions_of_domains_are_not_spelt_out():
    piece = {"domainCount": 2**31 - 1, "valuesPerLevel": [{"universal": "a"}], "podCounts": {"universal": 1}}
    stored = manifest("Workload") | {"status": reserved(topologyAssignment={"levels": ["a"], "slices": [piece] * 1000})}
    seen = converted(stored, OLD)
    assert seen["status"]["admission"]["podSetAssignments"][0]["topologyAssignment"]["domains"] == []
    assert converted(seen, NEW) == stored
