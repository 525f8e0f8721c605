"""Kubeconfigs, the Active conditions, and `roadstead join`."""

import base64
import json

import pytest

from tests.dispatch.armada import CHECK, HOME, Crew, named
from tests.support.team import K, Team, says
from tests.support.waiting import eventually


def secret(name):
    return {"kind": "Secret", "metadata": {"name": name, "namespace": HOME}}


def test_a_workers_condition_follows_its_secret(armada, tmp_path):
    api, good = (
        armada.api,
        json.loads(base64.b64decode(armada.api.get(secret("multikueue-east"))["data"]["kubeconfig"])),
    )

    def store(**user):
        config = json.dumps(good | {"users": [{"name": good["users"][0]["name"], "user": user}]})
        api.patch(secret("twin"), {"data": {"kubeconfig": base64.b64encode(config.encode()).decode()}})

    crew = Crew(armada, east=4)
    crew.runs_on(crew.workload_of(crew.send("Job")), "east")
    pods = crew.running_pods("east", 2)
    twin = api.create(
        named("MultiKueueCluster", "twin") | {"spec": {"clusterSource": {"kubeConfig": {"location": "twin"}}}}
    )
    assert "kueue-system/twin does not exist" in armada.unusable("twin", "BadKubeConfig")
    api.create(secret("twin"))
    store(exec={"command": "touch", "args": [str(tmp_path / "ran")]})
    assert "has exec, which names a program to run" in armada.unusable("twin", "InsecureKubeConfig")
    store(token="wrong")
    assert "401" in armada.unusable("twin", "ClientConnectionFailed")
    store(**good["users"][0]["user"])
    armada.connected("twin")
    assert not (tmp_path / "ran").exists()

    # It is the same cluster as east, whose jobs it leaves alone.
    crew.runs_on(crew.workload_of(crew.send("Job", "later")), "east")
    assert {each["metadata"]["uid"] for each in pods} < {
        each["metadata"]["uid"] for each in crew.running_pods("east", 4)
    }
    old = api.get(twin | {"apiVersion": f"{K}v1beta1"})
    assert old["spec"] == {"kubeConfig": {"location": "twin", "locationType": "Secret"}}
    api.delete(twin)
    crew.gone(twin)


def test_a_check_is_active_only_with_a_usable_worker_and_a_queue_takes_only_one(armada):
    team = Team(armada.api)
    parameters = {"apiGroup": K[:-1], "kind": "MultiKueueConfig", "name": team.named("config")}
    check = team.create_global(
        "AdmissionCheck", "other", spec={"controllerName": f"{K}multikueue", "parameters": parameters}
    )
    team.until(check, lambda latest: says(latest, "Active") == ("False", "BadConfig"))
    config = team.create_global("MultiKueueConfig", "config", spec={"clusters": ["nowhere"]})
    team.until(check, lambda latest: says(latest, "Active") == ("False", "NoUsableClusters"))
    team.api.patch(config, {"spec": {"clusters": ["west"]}})
    team.until(check, lambda latest: says(latest, "Active") == ("True", "Active"))
    queue = team.queue(admissionChecksStrategy={"admissionChecks": [{"name": CHECK}, {"name": team.named("other")}]})
    team.until(queue, lambda latest: says(latest, "Active") == ("False", "MultipleMultiKueueAdmissionChecks"))


def test_join_can_be_repeated_and_narrowed_and_gives_no_other_right(armada):
    west, crew = armada.west, Crew(armada, west=2)
    again = "join", "west", f"--worker-kubeconfig={west.plane.kubeconfig}", f"--server={west.proxy.server}"

    def may(verb, resource, group="", namespace=crew.namespace):
        about = {"verb": verb, "resource": resource, "group": group, "namespace": namespace}
        review = {"spec": {"user": f"system:serviceaccount:{HOME}:roadstead-multikueue", "resourceAttributes": about}}
        return west.api.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]

    assert may("create", "jobs", "batch") and may("delete", "workloads", K[:-1])
    assert not (may("get", "secrets") or may("patch", "clusterqueues", K[:-1]) or may("create", "deployments", "apps"))
    armada.roadstead(*again, "--only=default")
    eventually(lambda: not may("create", "jobs", "batch") and may("create", "jobs", "batch", "default"))
    workload = crew.workload_of(crew.send("Job"))
    crew.until(workload, lambda latest: "west refused the Workload" in str(latest.get("status")))
    armada.roadstead(*again)
    crew.runs_on(workload, "west")
    assert armada.api.get(named("MultiKueueConfig", CHECK))["spec"]["clusters"] == ["east", "west"]
    assert west.api.list("RoleBinding", "default") == []


@pytest.mark.parametrize(
    ("arguments", "complaint"), [(["self"], "is the manager itself"), (["No_Name"], "cannot be a name")]
)
def test_join_refuses_before_it_changes_anything(armada, arguments, complaint):
    assert complaint in armada.refusal("join", *arguments)
    assert armada.api.get(named("MultiKueueCluster", arguments[0])) is None
