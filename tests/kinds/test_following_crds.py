"""CRDs that come, change their version and go while one operator runs. The tests share them, and so run in order."""

import pytest

from roadstead.api.ray.cluster import RAY_CLUSTER_KIND
from roadstead.kinds.ray.family import RAY
from tests.kinds.foreign import Bystander, definition, install, serves
from tests.kinds.lab import environment, name_of, replica
from tests.kinds.rays import ELASTIC, cluster_spec, heads, workers
from tests.kinds.serving import lws_spec
from tests.support.api import Api
from tests.support.confined import ConfinedOperator
from tests.support.team import holds, says
from tests.support.waiting import eventually


def unserved(kind):
    """`--local` leaves alone a CRD that stores a version which it does not know."""
    made = definition("ray.io/v0", kind.resource.kind)
    made["spec"]["versions"][0]["served"] = False
    return made


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as started:
        install(Api(started.kubeconfig), *map(unserved, RAY.crds))
        with ConfinedOperator(started) as started.operator:
            yield started


@pytest.fixture
def team(plane):
    team = Bystander(Api(plane.kubeconfig))
    team.flavor()
    team.queue(quotas={"plain": {"cpu": 10, "memory": "10Gi"}})
    return team


def crd(name):
    return {"kind": "CustomResourceDefinition", "metadata": {"name": name}}


def remove(team, name):
    if found := team.api.get(crd(name)):
        team.api.delete(found)
        team.gone(found)


def serve_only(team, name, version):
    """As an upgrade does it: the version that was stored stays in the list."""
    spec = team.api.get(crd(name))["spec"]
    versions = {each["name"]: each | {"served": False, "storage": False} for each in spec["versions"]}
    versions[version] = spec["versions"][0] | {"name": version, "served": True, "storage": True}
    team.api.patch(crd(name), {"spec": {"versions": list(versions.values())}})
    for each in versions:
        eventually(lambda: serves(team.api, f"{spec['group']}/{each}", spec["names"]["kind"]) == (each == version))  # noqa: B023


def points_at(team, child, api_version):
    return team.until(child, lambda latest: latest["metadata"]["ownerReferences"][0]["apiVersion"] == api_version)


def ray_cluster(team, version="v1", name="ray", annotations=None, **spec):
    spec = cluster_spec(workers(), **spec)
    return team.foreign(f"ray.io/{version}", "RayCluster", spec, name=name, annotations=annotations)


def test_a_crd_that_comes_late_is_served_without_a_restart(team):
    assert not serves(team.api, "ray.io/v1", "RayCluster")
    for each in RAY.crds:
        remove(team, each.resource.qualified_name)
    team.until(team.jobset("meanwhile", queue="main"), lambda latest: not latest["spec"]["suspend"])

    install(team.api, *(each.manifest() for each in RAY.crds))
    cluster = ray_cluster(team)
    assert cluster["spec"]["suspend"]
    team.pods(2)
    team.settled()
    assert [holds(each, "Admitted") for each in team.workloads_of(cluster)] == [True]


def test_a_managed_kind_follows_its_version_there_and_back(team):
    remove(team, name := RAY_CLUSTER_KIND.resource.qualified_name)
    install(team.api, RAY_CLUSTER_KIND.manifest())
    running = ray_cluster(team)
    pods, workload = team.pods(2), team.workload_of(running)

    serve_only(team, name, "v1alpha1")
    for each in (workload, *pods, *team.api.list("Service", team.namespace)):
        points_at(team, each, "ray.io/v1alpha1")
    later = ray_cluster(team, "v1alpha1", "later", ELASTIC, enableInTreeAutoscaling=True)
    assert later["spec"]["suspend"]
    head = heads(team, "later")
    assert head["metadata"]["ownerReferences"][0]["apiVersion"] == "ray.io/v1alpha1"
    assert environment(head["spec"]["containers"][1])["KUBERAY_CRD_VER"] == "v1alpha1"

    serve_only(team, name, "v1")
    for each in (workload, head):
        points_at(team, each, "ray.io/v1")
    team.settled()
    assert {each["metadata"]["uid"] for each in pods} < {each["metadata"]["uid"] for each in team.pods(4)}
    assert [each["metadata"]["uid"] for each in team.workloads_of(running)] == [workload["metadata"]["uid"]]
    assert len(team.workloads_of(later)) == 1
    assert "Stopped" not in team.events(running)


def test_a_queued_kind_is_found_in_a_version_that_was_never_ours(team):
    install(team.api, definition("kubeflow.org/v2", "JAXJob"))
    job = team.foreign("kubeflow.org/v2", "JAXJob", {"jaxReplicaSpecs": {"Worker": replica()}})
    assert job["spec"]["runPolicy"]["suspend"]
    team.until(job, lambda latest: not latest["spec"]["runPolicy"]["suspend"])
    points_at(team, team.workload_of(job), "kubeflow.org/v2")


def test_a_version_of_another_shape_is_left_alone(team):
    install(team.api, definition("kubeflow.org/v1", "MPIJob"))
    job = team.foreign("kubeflow.org/v1", "MPIJob", {"mpiReplicaSpecs": {"Worker": replica()}})
    team.settled()
    assert "runPolicy" not in team.api.get(job)["spec"]
    assert team.workloads_of(job) == []


def test_quota_is_held_while_nothing_is_served_and_freed_when_the_crd_goes_unseen(plane, team):
    install(team.api, definition("kubeflow.org/v1", "TFJob"))
    job = team.foreign("kubeflow.org/v1", "TFJob", {"tfReplicaSpecs": {"Worker": replica()}})
    workload, stored = team.admitted(team.workload_of(job)), team.api.get(crd("tfjobs.kubeflow.org"))
    team.api.patch(stored, {"spec": {"versions": [stored["spec"]["versions"][0] | {"served": False}]}})
    eventually(lambda: not serves(team.api, "kubeflow.org/v1", "TFJob"))
    assert team.keeps_quota(workload)

    remove(team, name_of(stored))
    ended = team.until(workload, lambda latest: not latest["metadata"].get("finalizers"))
    assert says(ended, "Finished") == ("True", "OwnerNotFound")
    team.uses(0)


def test_the_workloads_of_groups_follow_the_version_and_go_with_the_crd(team):
    lws = team.submit("LeaderWorkerSet", "llm", lws_spec(1, 2), queue="main")
    workload = team.admitted(team.workload_of(lws))
    serve_only(team, name := "leaderworkersets.leaderworkerset.x-k8s.io", "v2")
    points_at(team, workload, "leaderworkerset.x-k8s.io/v2")
    assert team.keeps_quota(workload)
    stored = team.api.get(crd(name))
    team.api.patch(stored, {"spec": {"versions": [each | {"served": False} for each in stored["spec"]["versions"]]}})
    assert team.keeps_quota(workload)
    remove(team, name)
    team.gone(workload)
    team.uses(0)
