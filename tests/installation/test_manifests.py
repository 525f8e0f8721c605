"""What `roadstead manifests`, the overlays and the chart say. No cluster is needed."""

import json
import runpy

import pytest

from roadstead.api.kueue.configuration import API_VERSION, KIND
from roadstead.api.model import to_json
from roadstead.errors import RoadsteadError
from roadstead.installation.manifests import manifests
from roadstead.installation.plan import Source, make_plan
from tests.cli.commands import Roadstead
from tests.support.tools import DEPLOY, documents

TEMPLATE = "helm", "template", "roadstead", DEPLOY / "chart", "--namespace=queues", "--values=-"


def planned(config=None, **options):
    source = Source({"apiVersion": API_VERSION, "kind": KIND} | (config or {}), "of the test")
    return by_name(to_json(manifests(make_plan(source, **options))))


def by_name(objects):
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def rights(role):
    granted = {
        (group, resource, verb, name)
        for rule in role.get("rules") or ()
        for group in rule.get("apiGroups", [""])
        for resource in rule.get("resources") or rule["nonResourceURLs"]
        for verb in rule["verbs"]
        for name in rule.get("resourceNames", [""])
    }
    return {each for each in granted if not (each[3] and (*each[:3], "") in granted)}


def in_effect(objects):
    """Without what only tells Helm or a Deployment what to do, and how rules are grouped."""
    found = {}
    for key, each in objects.items():
        each["metadata"].pop("annotations", None)
        if key[0] == "Deployment":
            pod = each["spec"]["template"]
            pod["metadata"].pop("annotations")
            for container in pod["spec"]["containers"]:
                container["ports"] = [port for port in container["ports"] if port["name"] != "visibility"]
            pod["spec"] = {name: value for name, value in pod["spec"].items() if value}
        elif key[0] == "ValidatingWebhookConfiguration":
            each["webhooks"] = [{"rules": None} | hook for hook in each["webhooks"]]
        elif key[0] == "ConfigMap":
            each["data"] = documents(each["data"]["config.yaml"])
        found[key] = rights(each) if key[0].endswith("Role") else each
    return found


def test_the_chart_and_the_overlays_have_not_drifted_from_their_source():
    generator = runpy.run_path(str(DEPLOY / "generate.py"))
    paths = [each for folder in generator["FOLDERS"] for each in (DEPLOY / folder).rglob("*.[yt]*l")]
    written, wanted = {str(each.relative_to(DEPLOY)): each.read_text() for each in paths}, generator["files"]()
    stale = sorted(name for name in written | wanted if written.get(name) != wanted.get(name))
    assert stale == [], "run `make manifests`"


@pytest.mark.parametrize(
    "config",
    [
        {"webhook": {"port": 9443}, "metrics": {"bindAddress": ":8443"}},
        {"roadstead": {"kinds": {"ray": "queue-only", "appwrapper": "off", "mpijob": "off"}}, "visibilityServer": {}},
    ],
)
def test_the_chart_renders_what_the_command_prints(tools, config):
    rendered = by_name(documents(tools(*TEMPLATE, input=json.dumps({"config": config, "image": "example.com/r:1"}))))
    printed = planned(config, namespace="queues", image="example.com/r:1")
    del printed["Namespace", "queues"]
    assert in_effect(rendered) == in_effect(printed)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("roadstead: {kinds: {mpijob: manage}}", "config.roadstead.kinds.mpijob cannot be manage; use queue-only, off"),
        ("roadstead: {kinds: {rya: off}}", "config.roadstead.kinds.rya is not a kind"),
        ("webhook: {port: 1234}", "config.webhook.port can only be 9443"),
        ("namespace: other", "config.namespace can only be queues"),
    ],
)
def test_the_chart_refuses_what_the_operator_could_not_start_with(tools, config, complaint):
    assert complaint in tools.run(*TEMPLATE, input=f"config: {{{config}}}").stderr


def test_the_standalone_overlay_builds_what_the_command_prints(tools):
    text = tools.overlay("standalone")
    (hashed,) = (each["metadata"]["name"] for each in documents(text) if each["kind"] == "ConfigMap")
    assert in_effect(by_name(documents(text.replace(hashed, "roadstead-config")))) == in_effect(planned())


def test_the_platform_overlay_moves_everything_and_adds_the_platforms_own(tools):
    text = tools.overlay("kubeflow-platform")
    built = by_name(documents(text))
    assert "kueue-system" not in text.replace("- kueue-system\n", "")
    annotations = built["Deployment", "roadstead"]["spec"]["template"]["metadata"]["annotations"]
    assert "9443" in annotations["traffic.sidecar.istio.io/excludeInboundPorts"]
    for level in ("admin", "edit", "view"):
        role = built["ClusterRole", f"kubeflow-roadstead-{level}"]
        assert role["metadata"]["labels"][f"rbac.authorization.kubeflow.org/aggregate-to-kubeflow-{level}"] == "true"
        assert ("", "pods/log", "get", "") in rights(role)
        assert (("trainer.kubeflow.org", "trainjobs", "create", "") in rights(role)) == (level != "view")


def test_a_kind_that_is_not_managed_loses_its_crds_and_the_rights_to_run_it():
    managed, queued, off = (planned(kinds=[f"ray={mode}"]) for mode in ("manage", "queue-only", "off"))
    crd, role = ("CustomResourceDefinition", "rayclusters.ray.io"), ("ClusterRole", "roadstead")
    assert [crd in each for each in (managed, queued, off)] == [True, False, False]
    assert rights(off[role]) < rights(queued[role]) < rights(managed[role])
    assert ("ray.io", "raycronjobs", "list", "") in rights(managed[role]) - rights(queued[role])


def test_the_operator_holds_no_wildcard_and_can_neither_make_crds_nor_escalate():
    held = rights(planned({"visibilityServer": {}})["ClusterRole", "roadstead"])
    assert not [each for each in held if "*" in each or each[2] in ("escalate", "impersonate")]
    verbs = {verb for _, resource, verb, _ in held if resource.endswith(("definitions", "webhookconfigurations"))}
    assert verbs == {"get", "list", "watch", "patch"}


@pytest.mark.parametrize(
    ("config", "options", "complaint"),
    [
        ({}, {"kinds": ["ray"]}, "write it as NAME=MODE"),
        ({}, {"kinds": ["rey=off"]}, "Invalid --kind.*rey"),
        ({}, {"kinds": ["mpijob=manage"]}, "mpijob"),
        ({}, {"image": "two words"}, "Invalid --image"),
        ({}, {"namespace": "Not_One"}, "is not a namespace's name"),
        ({"namespace": "here"}, {"namespace": "there"}, "says namespace: here"),
        ({"webhook": {"port": 8443}}, {}, "webhook and metrics both on port 8443"),
        ({"webhook": {"host": "127.0.0.1"}}, {}, "webhook.host"),
    ],
)
def test_what_could_not_work_is_refused(config, options, complaint):
    with pytest.raises(RoadsteadError, match=complaint):
        planned(config, **options)


def test_the_command_needs_no_cluster_and_prints_either_syntax(tmp_path):
    roadstead, options = Roadstead(tmp_path), ("--image=example.com/r:1", "-n", "queues", "--kind=ray=off")
    wanted = planned(image="example.com/r:1", namespace="queues", kinds=["ray=off"])
    assert by_name(documents(roadstead("manifests", *options))) == wanted
    assert by_name(json.loads(roadstead("manifests", *options, "-o", "json"))["items"]) == wanted
