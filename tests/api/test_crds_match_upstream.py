"""Every version that we serve has upstream's shape. CEL rules are worded differently, so they are tested by effect."""

import json
import re
from functools import cache

import pytest
import yaml

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.openapi import DOCUMENTS
from roadstead.api.own.crds import OWN_KINDS
from roadstead.operator.kinds import crds
from tests.support.shared import shared

WEBHOOK = {"service": {"namespace": "kueue-system", "name": "kueue-webhook-service"}}
OPAQUE = "x-kubernetes-preserve-unknown-fields"
NOT_COMPARED = {"description", "x-kubernetes-validations"}
UNORDERED = {"enum", "required", "shortNames", "categories"}
# Ray's v1alpha1 has all the fields of v1 and demands no more than that does, so that a write through it loses nothing.
WIDER_V1ALPHA1 = re.compile(
    r"v1alpha1\.\S+: not upstream"
    r"|v1alpha1\.\S+: required is \[(.*)'template'\], upstream has \[\1'rayStartParams', 'template'\]"
    r"|v1alpha1\.spec: required is \[\], upstream has \['entrypoint'\]"
)
BELOW = {"items": "[]", "additionalProperties": "{}"}


@cache
def upstream(group, plural):
    text = shared(f"upstream/crds/{group}_{plural}.yaml").read_text()
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


INHERITED = [each for each in crds(Configuration()) if each not in OWN_KINDS]


def differences(ours, theirs):
    """One line for each way in which the CRD `ours` departs from `theirs`."""
    ours, theirs = ours["spec"], theirs["spec"]
    yield from unequal(ours, theirs, "spec", ["group", "scope"])
    yield from unequal(ours["names"], theirs["names"], "names", ours["names"].keys() | theirs["names"].keys())
    published = {version["name"]: version for version in theirs["versions"]}
    for name in sorted(published.keys() - {version["name"] for version in ours["versions"]}):
        yield f"{name}: missing"
    for version in ours["versions"]:
        name = version["name"]
        if name not in published:
            yield f"{name}: upstream has no such version"
            continue
        mine, other = outline(version), outline(published[name])
        yield from unequal(mine, other, name, mine)
        yield from schema_differences(*(v["schema"]["openAPIV3Schema"] for v in (version, published[name])), name)


def outline(version):
    columns = version.get("additionalPrinterColumns", [])
    return {
        "served": version["served"],
        "storage": version["storage"],
        "deprecated": version.get("deprecated", False),
        "subresources": version.get("subresources", {}),
        "selectableFields": version.get("selectableFields", []),
        "columns": [(c["name"], c["jsonPath"], c["type"], c.get("priority", 0)) for c in columns],
    }


def schema_differences(ours, theirs, path):
    if ours.get(OPAQUE) and (is_pod_template(theirs) or "title" in ours):
        return  # A test below sees to those with a title.
    if ours.get("type") == "array":
        ours, theirs = ({"x-kubernetes-list-type": "atomic"} | each for each in (ours, theirs))
    keywords = (ours.keys() | theirs.keys()) - NOT_COMPARED - {"properties", *BELOW}
    yield from unequal(ours, theirs, path, keywords)
    mine, other = children(ours), children(theirs)
    for name in sorted(mine.keys() | other.keys()):
        if name in mine and name in other:
            yield from schema_differences(mine[name], other[name], path + name)
        else:
            yield f"{path}{name}: {'missing' if name in other else 'not upstream'}"


def children(schema):
    fields = {f".{name}": field for name, field in schema.get("properties", {}).items()}
    return fields | {mark: schema[keyword] for keyword, mark in BELOW.items() if keyword in schema}


def is_pod_template(schema):
    return "containers" in schema.get("properties", {}).get("spec", {}).get("properties", {})


def unequal(ours, theirs, path, keys):
    for key in sorted(keys):
        mine, other = (sorted(each.get(key, ())) if key in UNORDERED else each.get(key) for each in (ours, theirs))
        if mine != other or type(mine) is not type(other):
            yield f"{path}: {key} is {mine!r}, upstream has {other!r}"


@pytest.mark.parametrize("kind", INHERITED, ids=lambda kind: kind.resource.qualified_name)
def test_the_crd_has_upstreams_shape(kind):
    found = differences(kind.manifest(WEBHOOK), upstream(kind.resource.group, kind.resource.plural))
    assert [each for each in found if not (kind.resource.group == "ray.io" and WIDER_V1ALPHA1.fullmatch(each))] == []


def natives(ours, theirs):
    """Each part that is left opaque as one of Kubernetes' types, with upstream's schema of it."""
    if "title" in ours:
        yield ours["title"], theirs
    else:
        for name in children(ours).keys() & children(theirs).keys():
            yield from natives(children(ours)[name], children(theirs)[name])


def test_what_is_left_opaque_is_the_type_of_kubernetes_that_upstream_has_there(kubectl):
    known = {}
    for path in DOCUMENTS:
        known |= json.loads(kubectl("get", f"--raw={path}"))["components"]["schemas"]
    found = []
    for kind in INHERITED:
        theirs = {
            each["name"]: each for each in upstream(kind.resource.group, kind.resource.plural)["spec"]["versions"]
        }
        for ours in kind.manifest(WEBHOOK)["spec"]["versions"]:
            found += natives(*(each["schema"]["openAPIV3Schema"] for each in (ours, theirs[ours["name"]])))
    assert found
    for title, schema in found:
        # Upstream may be built on a Kubernetes that has a field or two more.
        assert len(known[title]["properties"].keys() ^ schema["properties"].keys()) <= len(schema["properties"]) // 8, (
            title
        )


# The comparison itself, on a Workload CRD that has been spoilt in one place.


def workload_crd():
    return next(kind for kind in KUEUE_KINDS if kind.resource.kind == "Workload").manifest(WEBHOOK)


def version(crd):
    return crd["spec"]["versions"][0]


def field(crd, path):
    schema = version(crd)["schema"]["openAPIV3Schema"]
    for step in path.split():
        schema = children(schema)[step]
    return schema


SPOILT = {
    "spec.queueName: missing": lambda crd: field(crd, ".spec")["properties"].pop("queueName"),
    "spec.colour: not upstream": lambda crd: field(crd, ".spec")["properties"].update(colour={"type": "string"}),
    "count: type is 'string'": lambda crd: field(crd, ".spec .podSets [] .count").update(type="string"),
    "resources{}: pattern": lambda crd: field(crd, ".status .resourceRequests [] .resources {}").pop("pattern"),
    "state: enum": lambda crd: field(crd, ".status .admissionChecks [] .state")["enum"].remove("Retry"),
    "active: default is None": lambda crd: field(crd, ".spec .active").pop("default"),
    "count: default is True": lambda crd: field(crd, ".spec .podSets [] .count").update(default=True),
    "podSets[]: required": lambda crd: field(crd, ".spec .podSets []").pop("required"),
    "podSets: maxItems is 8": lambda crd: field(crd, ".spec .podSets").update(maxItems=8),
    f"requeueState: {OPAQUE}": lambda crd: field(crd, ".status .requeueState").update({OPAQUE: True}),
    "shortNames": lambda crd: crd["spec"]["names"]["shortNames"].remove("kwl"),
    "scope is 'Cluster'": lambda crd: crd["spec"].update(scope="Cluster"),
    "columns": lambda crd: version(crd)["additionalPrinterColumns"][0].update(priority=1),
    "subresources": lambda crd: version(crd).pop("subresources"),
    "v1beta1: missing": lambda crd: crd["spec"]["versions"].pop(),
    "deprecated is True": lambda crd: version(crd).update(deprecated=True),
    "v9: upstream has no such version": lambda crd: crd["spec"]["versions"].append({"name": "v9"}),
}


@pytest.mark.parametrize("complaint", SPOILT)
def test_the_comparison_notices(complaint):
    crd = workload_crd()
    SPOILT[complaint](crd)
    [difference] = differences(crd, workload_crd())
    assert complaint in difference
