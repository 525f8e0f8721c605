"""Pod templates, against the OpenAPI document of a real API server."""

import json

import msgspec
import pytest
import yaml

from roadstead.api.checks import MAX_ERRORS
from roadstead.api.openapi import MAX_TEMPLATE_BYTES, TemplateSchema, UnusableDocument
from tests.api.objects import paths, template
from tests.support.shared import shared

CONTAINER = "template.spec.containers[0]"


@pytest.fixture(scope="module")
def schema(kubectl):
    return TemplateSchema(kubectl("get", "--raw=/openapi/v3/api/v1").encode())


def check(schema, value, path="template"):
    return schema.check(msgspec.Raw(json.dumps(value).encode()), path)


def test_a_misspelt_field_is_refused_with_a_suggestion(schema):
    [error] = check(schema, template(resource={"limits": {"cpu": 1}}))
    assert str(error) == f"{CONTAINER}.resource: unknown field; did you mean 'resources'?"


def test_an_unquoted_number_is_refused_with_the_fix(schema):
    [error] = check(schema, template(env=[{"name": "EPOCHS", "value": 3}]))
    assert str(error) == f"{CONTAINER}.env[0].value: must be a string, not 3; put it in quotes"


@pytest.mark.parametrize(
    ("container", "below"),
    [
        ({"command": "sleep 5"}, "command"),
        ({"tty": "true"}, "tty"),
        ({"ports": [{"containerPort": True}]}, "ports[0].containerPort"),
        ({"ports": [{"containerPort": 2**31}]}, "ports[0].containerPort"),
        ({"resources": {"limits": {"memory": "16GB"}}}, "resources.limits[memory]"),
        ({"livenessProbe": {"httpGet": {"port": 1.5}}}, "livenessProbe.httpGet.port"),
        ({"env": [{"value": "1"}]}, "env[0].name"),
    ],
)
def test_a_wrong_value_is_refused_with_its_path(schema, container, below):
    assert paths(check(schema, template(**container))) == [f"{CONTAINER}.{below}"]


def test_what_the_api_server_writes_and_what_people_type_is_accepted(schema, kubectl):
    probes = {"livenessProbe": {"httpGet": {"port": "http"}}, "readinessProbe": {"tcpSocket": {"port": 80}}}
    typed = template(resources={"limits": {"cpu": 0.5, "memory": 1024}}, args=None, command=["echo", None], **probes)
    typed["metadata"] = {"creationTimestamp": None, "labels": {"blank": None}}
    sent = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "typed"}, "template": typed}
    stored = kubectl("create", "--dry-run=server", "--output=json", "--filename=-", input=json.dumps(sent))
    assert check(schema, typed) == check(schema, json.loads(stored)["template"]) == []


def templates_in(value):
    if isinstance(value, dict) and "kind" not in value and "containers" in (value.get("spec") or {}):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from templates_in(item)


def test_the_templates_in_kueues_examples_are_accepted(schema):
    found = [
        (path.name, each)
        for path in shared("upstream/examples/kueue").glob("*.yaml")
        for each in templates_in(list(yaml.safe_load_all(path.read_text())))
    ]
    assert found
    assert [error for name, each in found for error in check(schema, each, name)] == []


def test_a_remembered_verdict_takes_the_new_path(schema):
    assert [paths(check(schema, {"speck": {}}, path)) for path in "ab"] == [["a.speck"], ["b.speck"]]


def test_size_depth_and_the_number_of_errors_are_bounded(schema):
    assert "at most" in check(schema, template(image="x" * MAX_TEMPLATE_BYTES))[0].problem
    assert "nested" in schema.check(msgspec.Raw(b"[" * 100_000 + b"]" * 100_000), "template")[0].problem
    assert len(check(schema, template(args=list(range(1000))))) == MAX_ERRORS


@pytest.mark.parametrize("document", [b"<html>Bad gateway</html>", b"{}", b'{"components": {"schemas": {}}}'])
def test_a_document_without_pod_templates_is_reported(document):
    with pytest.raises(UnusableDocument, match="/openapi/v3/api/v1"):
        TemplateSchema(document)
