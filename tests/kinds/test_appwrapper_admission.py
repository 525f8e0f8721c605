"""What may be wrapped, and by whom."""

import json
from contextlib import suppress

import pytest

from tests.kinds.lab import Submitting, refusal, replica
from tests.kinds.serving import lws_spec, server
from tests.kinds.wrapping import W, component, in_phase, job, pod, wrap
from tests.support.api import Api, Refused
from tests.support.confined import ConfinedOperator
from tests.support.kubectl import Kubectl
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import says, template
from tests.support.waiting import eventually

GROUP = "template.spec.leaderWorkerTemplate"
DEPLOYMENT = {"selector": {"matchLabels": {"a": "b"}}, "template": server(labels={"a": "b"})}


def manifest(*components, name="wrapper", annotations=None):
    head = {"apiVersion": f"{W}v1beta2", "kind": "AppWrapper", "metadata": {"name": name, "annotations": annotations}}
    return json.dumps(head | {"spec": {"components": components}})


def of(version, kind, spec=None, **fields):
    made = component(kind, "thing", spec or {}, **fields)
    made["template"]["apiVersion"] = version
    return made


@pytest.fixture
def kubectl(cluster, lab):
    plain = Kubectl(cluster.programs, cluster.kubeconfig)
    return lambda *arguments, **options: plain.run(f"--namespace={lab.namespace}", *arguments, **options)


def test_a_user_can_wrap_only_what_they_could_create(lab, kubectl):
    rules = [
        {"apiGroups": [group], "resources": [resource], "verbs": ["create"]}
        for group, resource in (("workload.codeflare.dev", "appwrappers"), ("batch", "jobs"))
    ]
    lab.create("Role", "researcher", rules=rules)
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "researcher"}
    lab.create("RoleBinding", "researchers", subjects=[{"kind": "Group", "name": "lab"}], roleRef=role)

    def create(*components):
        user = "--as=ada@example.com", "--as-group=lab", "--as-uid=u:1"
        return kubectl("create", *user, "--validate=false", "--filename=-", input=manifest(*components))

    both = job(), component("Deployment", "web", DEPLOYMENT)
    eventually(
        lambda: "spec.components[1].template: ada@example.com may not create deployments.apps" in create(*both).stderr
    )
    assert create(job()).returncode == 0
    wrapper = lab.child("AppWrapper", "wrapper")
    assert wrapper["metadata"]["labels"] == {f"{W}user": "ada_example.com", f"{W}userid": "u_1"}
    assert "says who created it" in refusal(lab.api.patch, wrapper, {"metadata": {"labels": {f"{W}user": "root"}}})
    swapped = {"spec": {"components": [both[1]]}}
    assert "spec.components[0].template.apiVersion: cannot be changed" in refusal(lab.api.patch, wrapper, swapped)
    assert "none can be added" in refusal(lab.api.patch, wrapper, {"spec": {"components": both}})


def declared(wrapped, **counts):
    return wrapped | {"podSets": [{"path": path, "replicas": count} for path, count in counts.items()]}


LWS = component("LeaderWorkerSet", "llm", lws_spec(2, 3, leader=server()))
RAY = {"headGroupSpec": {"template": template()}, "workerGroupSpecs": [{"replicas": 2, "template": template()}]}
ELASTIC = {"elasticPolicy": {"maxReplicas": 9, "metrics": [{}]}, "pytorchReplicaSpecs": {"Worker": replica(2)}}
BAD = {
    "template.kind: wrappers cannot be nested": [component("AppWrapper", "inner", {})],
    "template.kind: a RoleBinding can never be wrapped": [pod(), component("RoleBinding", "admin", {})],
    "'Secret' cannot be wrapped; an administrator": [pod(), component("Secret", "key", {})],
    "can be wrapped as ray.io/v1, not as 'ray.io/v1alpha1'": [of("ray.io/v1alpha1", "RayCluster", RAY)],
    "template.metadata.namespace: must be the wrapper's own": [component("Pod", "a", {}, metadata={"namespace": "b"})],
    "[1].template.metadata.name: Pod work is already at spec.components[0]": [pod(), pod()],
    "must have 1 to 8 pod sets in all, not 0": [component("Service", "door", {})],
    "must have 1 to 8 pod sets in all, not 9": [pod(f"p{n}") for n in range(9)],
    "may have at most 64 entries": [component("Service", f"s{n}", {}) for n in range(65)],
    "podSets[1].replicas: is 3, but LeaderWorkerSet llm would run 4": [
        declared(LWS, **{f"{GROUP}.leaderTemplate": 2, f"{GROUP}.workerTemplate": 3})
    ],
    f"podSets: lacks {GROUP}.workerTemplate": [declared(LWS, **{f"{GROUP}.leaderTemplate": 2})],
    "podSets[0].path: must be one of template.spec.template": [declared(job(), **{"template.spec": 1})],
    "template.spec.parallelism: must be a whole number": [job(parallelism="2")],
    "template.spec.template.spec.containers[0].resource": [
        job(pod={"spec": {"containers": [{"name": "a", "resource": {}}]}})
    ],
    "'template.spec.template' is no pod template": [component("Job", "empty", {})],
    "workerGroupSpecs[0].maxReplicas: lets it grow": [
        of("ray.io/v1", "RayCluster", RAY | {"enableInTreeAutoscaling": True})
    ],
    "elasticPolicy.maxReplicas: lets it grow to 9": [component("PyTorchJob", "train", ELASTIC)],
    "template.spec.runtimeRef.name: ClusterTrainingRuntime nope does not exist": [
        component("TrainJob", "tune", {"runtimeRef": {"name": "nope"}})
    ],
    f"the label {W}appwrapper is 'other'": [job(pod=template(labels={f"{W}appwrapper": "other"}))],
}


def test_what_cannot_work_is_refused_with_its_field(lab):
    for complaint, components in BAD.items():
        assert complaint in refusal(wrap, lab, *components, queue="main")
    assert "metadata.name: has 64 characters" in refusal(wrap, lab, pod(), name="n" * 64)


def test_what_will_not_do_as_it_says_is_warned_of(kubectl):
    stated = {"retryLimits": "1", "failureGracePeriodDuration": "soon", "warmupGracePeriodDuration": "25h"}
    annotations = {f"{W[:-1]}.appwrapper/{name}": value for name, value in stated.items()}
    done = kubectl(
        "create",
        "--dry-run=server",
        "--filename=-",
        input=manifest(job(paralelism=4), job("asleep", suspend=True), annotations=annotations),
    )
    assert done.returncode == 0
    for remark in ("did you mean 'retryLimit'?", "is ignored: 'soon' is not a duration", "counts as 24h"):
        assert remark in done.stderr
    assert 'unknown field "spec.paralelism"' in done.stderr and "[1].template.spec.suspend is true" in done.stderr


def test_an_administrator_can_add_kinds_and_set_defaults(control_plane):
    extra = [
        {"apiVersion": "v1", "kind": "ConfigMap", "resource": "configmaps"},
        {"apiVersion": "apps/v1", "kind": "ReplicaSet", "resource": "replicasets"},
    ]
    settings = {"extraKinds": extra, "defaultQueueName": "main", "schedulerName": "gang"}
    with control_plane() as plane, ConfinedOperator(plane, {"roadstead": {"appWrapper": settings}}):
        team = Submitting(Api(plane.kubeconfig))
        team.queue()
        replicas = component("ReplicaSet", "web", DEPLOYMENT | {"replicas": 3})
        for wrapped in (replicas, declared(replicas, **{"template.spec.template": 2})):
            assert "would run 3 pods of 'template.spec.template'" in refusal(wrap, team, wrapped)
        wrapper = wrap(team, component("ConfigMap", "notes", None), declared(replicas, **{"template.spec.template": 3}))
        in_phase(team, wrapper, "Running")
        assert team.workload_of(wrapper)["spec"]["podSets"][0]["count"] == 3
        assert team.child("ReplicaSet", "web")["spec"]["template"]["spec"]["schedulerName"] == "gang"
        team.has("ConfigMap", "notes")


def test_late_news_of_a_component_does_not_fail_it_and_without_hooks_nothing_is_made(control_plane):
    with control_plane() as plane, Proxy(plane) as proxy:
        team = Submitting(Api(plane.kubeconfig))
        with Operator(proxy.kubeconfig), proxy.pause_watches("/jobs"):
            wrapper = wrap(team, job())
            team.until(wrapper, lambda latest: says(latest, "PodsReady") == ("False", "InsufficientPodsReady"))
            in_phase(team, wrapper, "Running", 0)
            assert len(proxy.requests("POST", "/jobs$", when=lambda sent: "dryRun" not in sent.query)) == 1
            unchecked = wrap(team, job("later"), name="later", spec={"suspend": True})
        for sort in ("mutating", "validating"):
            team.api.call("DELETE", f"/apis/admissionregistration.k8s.io/v1/{sort}webhookconfigurations/roadstead")
        team.api.create({"kind": "Namespace", "metadata": {"name": "kueue-system"}})
        eventually(lambda: _resumed(team, unchecked))
        with Operator(plane.kubeconfig, local=False):
            assert "serves no webhooks" in team.told(unchecked, "Failed")
            team.has("Job", "work")


def _resumed(team, wrapper):
    with suppress(Refused):
        return team.api.patch(wrapper, {"spec": {"suspend": False}})
