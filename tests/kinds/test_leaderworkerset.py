"""LeaderWorkerSets without a queue."""

import hashlib

import pytest

from tests.kinds.lab import HOLD, environment, name_of, refusal
from tests.kinds.serving import L, by_name, image_of, lws_spec, revised, server, uids
from tests.support.team import says
from tests.support.waiting import eventually


def serve(lab, *shape, name="llm", annotations=None, **options):
    return lab.submit("LeaderWorkerSet", name, lws_spec(*shape, **options), annotations=annotations)


def running(lab, lws, count):
    pods = lab.pods(count)
    lab.run(*pods)
    lab.reaches(lws, "Available")
    return by_name(pods)


def renewed(lab, before, *names):
    """The pods, once just these have been replaced."""

    def attempt():
        pods = lab.pods(len(before))
        assert {name for name, uid in uids(pods).items() if uid != before[name]["metadata"]["uid"]} == set(names)
        return by_name(pods)

    return eventually(attempt)


def test_each_pod_is_told_who_it_is(lab):
    worker = server()
    worker["spec"]["containers"][0]["env"] = [
        {"name": "URL", "value": "http://$(LWS_LEADER_ADDRESS)"},
        {"name": "LWS_GROUP_SIZE", "value": "9"},
    ]
    lws = serve(lab, 2, 3, worker=worker, leader=server(labels={"role": "leader"}))
    pods = running(lab, lws, 6)
    assert sorted(pods) == ["llm-0", "llm-0-1", "llm-0-2", "llm-1", "llm-1-1", "llm-1-2"]

    last, leader = pods["llm-1-2"], pods["llm-1"]
    assert list(environment(last["spec"]["containers"][0]).items()) == [
        ("LWS_LEADER_ADDRESS", f"llm-1.llm.{lab.namespace}"),
        ("LWS_GROUP_SIZE", "3"),
        ("LWS_WORKER_INDEX", "2"),
        ("URL", "http://$(LWS_LEADER_ADDRESS)"),
    ]
    key = hashlib.sha1(f"{lab.namespace}/llm-1".encode()).hexdigest()
    shared = {f"{L}name": "llm", f"{L}group-index": "1", f"{L}group-key": key}
    assert last["metadata"]["labels"].items() >= (shared | {f"{L}worker-index": "2"}).items()
    assert leader["metadata"]["labels"].items() >= (shared | {f"{L}worker-index": "0", "role": "leader"}).items()
    assert last["metadata"]["annotations"] == {f"{L}size": "3", f"{L}leader-name": "llm-1"}
    assert lab.child("StatefulSet", "llm-1")["metadata"]["ownerReferences"][0]["uid"] == leader["metadata"]["uid"]
    service = lab.child("Service", "llm")["spec"]
    assert (service["clusterIP"], service["publishNotReadyAddresses"]) == ("None", True)

    stored = lab.api.get(lws)
    assert stored["spec"]["networkConfig"] == {"subdomainPolicy": "Shared"}
    rolling = {"maxSurge": 0, "maxUnavailable": 1, "partition": 0}
    assert stored["spec"]["rolloutStrategy"] == {"type": "RollingUpdate", "rollingUpdateConfiguration": rolling}
    assert [stored["status"][each] for each in ("replicas", "readyReplicas", "updatedReplicas")] == [2, 2, 2]
    assert says(stored, "Progressing") == ("False", "GroupsProgressing")
    assert says(stored, "UpdateInProgress") is None
    assert lab.names("Pod", stored["status"]["hpaPodSelector"]) == ["llm-0", "llm-1"]


def test_each_group_can_have_a_subdomain_of_its_own(lab):
    serve(lab, networkConfig={"subdomainPolicy": "UniquePerReplica"})
    pods = by_name(lab.pods(4))
    lab.has("Service", "llm-0", "llm-1")
    for name in ("llm-1", "llm-1-1"):
        assert pods[name]["spec"]["subdomain"] == "llm-1"
        assert environment(pods[name]["spec"]["containers"][0])["LWS_LEADER_ADDRESS"] == f"llm-1.llm-1.{lab.namespace}"
    assert lab.child("Service", "llm-1")["spec"]["selector"] == {f"{L}name": "llm", f"{L}group-index": "1"}


def test_workers_can_wait_for_a_ready_leader(lab):
    serve(lab, startupPolicy="LeaderReady")
    leaders = by_name(lab.pods(2))
    lab.run(leaders["llm-1"])
    lab.has("Pod", "llm-0", "llm-1", "llm-1-1")


def test_workers_follow_their_leader_into_its_exclusive_domain(lab):
    node = lab.api.create({"kind": "Node", "metadata": {"name": lab.named("n"), "labels": {"rack": "r7"}}})
    serve(lab, 1, annotations={f"{L}exclusive-topology": "rack"}, worker=server(schedulerName="none"))
    (leader,) = lab.pods(1)
    for sort in ("podAffinity", "podAntiAffinity"):
        (term,) = leader["spec"]["affinity"][sort]["requiredDuringSchedulingIgnoredDuringExecution"]
        assert (term["topologyKey"], term["labelSelector"]["matchExpressions"][0]["key"]) == ("rack", f"{L}group-key")
    lab.bind(leader, node)
    assert lab.child("Pod", "llm-0-1")["spec"]["nodeSelector"] == {"rack": "r7"}
    lab.api.delete(node)


def test_every_pod_gets_its_claim(lab):
    asked = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    lws = serve(lab, 1, group={"volumeClaimTemplates": [{"metadata": {"name": "cache"}, "spec": asked}]})
    lab.has("PersistentVolumeClaim", "cache-llm-0", "cache-llm-0-1")
    assert "volumeClaimTemplates: cannot be changed" in refusal(lab.api.patch, lws, revised(volumeClaimTemplates=[]))


def test_scaling_drops_the_highest_groups_and_makes_no_revision(lab):
    lws = serve(lab, 3)
    before = running(lab, lws, 6)
    assert lab.api.patch(lws, {"spec": {"replicas": 1}}, "scale")["status"]["replicas"] == 3
    assert uids(lab.pods(2)).items() <= uids(before.values()).items()
    lab.has("StatefulSet", "llm", "llm-0")
    lab.until(lws, lambda latest: latest["status"]["replicas"] == 1)
    assert len(lab.names("ControllerRevision", f"{L}name,!{L}worker-index,!{L}group-index")) == 1
    assert "at most 10000 groups" in refusal(lab.api.patch, lws, {"spec": {"replicas": 10_001}}, "scale")


@pytest.mark.parametrize("victim", ["llm-1", "llm-1-1"])
def test_a_deleted_pod_has_its_own_group_made_anew_once(lab, victim):
    lws = serve(lab)
    before = running(lab, lws, 4)
    lab.child("Pod", "llm-1", lambda pod: "roadstead.dev/workers" in pod["metadata"]["annotations"])
    lab.api.delete(before[victim])
    after = renewed(lab, before, "llm-1", "llm-1-1")
    lab.run(after["llm-1"], after["llm-1-1"])
    lab.reaches(lws, "Available")
    lab.settled()
    assert uids(lab.pods(4)) == uids(after.values())


def test_a_restarted_container_ends_its_group(lab):
    lws = serve(lab)
    before = running(lab, lws, 4)
    lab.run(before["llm-0-1"], restarts=1)
    renewed(lab, before, "llm-0", "llm-0-1")
    assert "llm-0-1 has restarted" in lab.told(lws, "RecreateGroup")


def test_a_worker_replaced_while_the_operator_was_down_ends_its_group(cluster, lab):
    lws = serve(lab, 1)
    before = running(lab, lws, 2)
    lab.child("Pod", "llm-0", lambda pod: "roadstead.dev/workers" in pod["metadata"]["annotations"])
    cluster.operator.kill()
    lab.api.delete(before["llm-0-1"])
    cluster.operator.start()
    renewed(lab, before, "llm-0", "llm-0-1")


def test_new_workers_wait_for_the_old_ones_to_go(lab):
    before = running(lab, serve(lab, 1), 2)
    lab.api.patch(before["llm-0-1"], HOLD)
    lab.api.delete(before["llm-0"])
    lab.child("Pod", "llm-0", lambda pod: pod["metadata"]["uid"] != before["llm-0"]["metadata"]["uid"])
    leader = lab.child("Pod", "llm-0")
    lab.has("StatefulSet", "llm")
    lab.let_go(before["llm-0-1"])
    assert uids(renewed(lab, before, "llm-0", "llm-0-1").values())["llm-0"] == leader["metadata"]["uid"]


def test_without_a_policy_a_worker_is_replaced_alone(lab):
    lws = serve(lab, 1, group={"restartPolicy": "Default"})
    assert lws["spec"]["leaderWorkerTemplate"]["restartPolicy"] == "None"
    before = running(lab, lws, 2)
    lab.api.delete(before["llm-0-1"])
    after = renewed(lab, before, "llm-0-1")
    lab.api.delete(before["llm-0"])
    renewed(lab, after, "llm-0", "llm-0-1")


def test_a_patient_policy_waits_until_all_have_started(lab):
    serve(lab, 1, group={"restartPolicy": "RecreateGroupAfterStart"})
    before = by_name(lab.pods(2))
    lab.run(before["llm-0"], restarts=1)
    lab.settled()
    renewed(lab, before)
    lab.run(before["llm-0-1"])
    renewed(lab, before, "llm-0", "llm-0-1")


def test_a_rollout_goes_from_the_highest_group_down_to_the_partition(lab):
    lws = serve(lab, 3, rolling={"partition": 1})
    pods = running(lab, lws, 6)
    lab.api.patch(lws, revised(workerTemplate=server(image="v2")))
    for leader in ("llm-2", "llm-1"):
        pods = renewed(lab, pods, leader, f"{leader}-1")
        lab.reaches(lws, "UpdateInProgress")
        lab.settled()
        renewed(lab, pods)
        lab.run(pods[leader], pods[f"{leader}-1"])
    assert lab.reaches(lws, "Available")["status"]["updatedReplicas"] == 2

    lab.api.delete(pods["llm-0"])  # It comes back as it was.
    pods = renewed(lab, pods, "llm-0", "llm-0-1")
    assert [image_of(pods[name]) for name in sorted(pods)] == ["work"] * 2 + ["v2"] * 4

    lab.api.patch(lws, {"spec": {"rolloutStrategy": {"rollingUpdateConfiguration": {"partition": 0}}}})
    pods = renewed(lab, pods, "llm-0", "llm-0-1")
    lab.run(pods["llm-0"], pods["llm-0-1"])
    assert says(lab.reaches(lws, "Available"), "UpdateInProgress") == ("False", "GroupsUpdating")
    eventually(lambda: len(lab.names("ControllerRevision", f"{L}name,!{L}worker-index,!{L}group-index")) == 1)


def test_to_apply_the_same_manifest_again_changes_nothing(lab):
    lws = serve(lab, 1)
    before = running(lab, lws, 2)
    lab.api.patch(lws, revised(workerTemplate=server("1000m")) | {"metadata": {"labels": {"tier": "gold"}}})
    lab.child("StatefulSet", "llm", lambda each: each["metadata"]["labels"].get("tier") == "gold")
    lab.settled()
    renewed(lab, before)


def test_it_can_be_deleted_without_its_groups(lab):
    lws = serve(lab, 1, worker=server(annotations={"note": "a && b < c\u2028\té"}))
    before = running(lab, lws, 2)
    lab.api.delete(lws, "Orphan")
    lab.gone(lws)
    renewed(lab, before)


def test_a_name_that_is_taken_is_told(lab):
    pod = server(labels={"a": "b"})
    lab.create("StatefulSet", "llm", spec={"replicas": 0, "selector": {"matchLabels": {"a": "b"}}, "template": pod})
    assert "belongs to something else" in lab.told(serve(lab), "FailedCreate")


BAD = {
    "spec.leaderWorkerTemplate.size: must be from 1": {"size": 0},
    "subGroupSize: must divide 6": {"size": 6, "group": {"subGroupPolicy": {"subGroupSize": 4}}},
    "subGroupSize: must divide 3, the number of workers": {
        "size": 4,
        "group": {"subGroupPolicy": {"subGroupSize": 2, "subGroupPolicyType": "LeaderExcluded"}},
    },
    "subGroupSize: is required": {"group": {"subGroupPolicy": {}}},
    "subgroup-exclusive-topology]: needs": {"annotations": {f"{L}subgroup-exclusive-topology": "rack"}},
    "maxUnavailable: cannot come to 0": {"rolling": {"maxUnavailable": "10%"}},
    "maxSurge: must be a number from 0, or a percentage": {"rolling": {"maxSurge": "101%"}},
    "partition: cannot be negative": {"rolling": {"partition": -1}},
    "workerTemplate.spec.restartPolicy: must be Always": {
        "worker": {"spec": server()["spec"] | {"restartPolicy": "Never"}}
    },
    "leaderTemplate.spec.containers[0].resource": {"leader": {"spec": {"containers": [{"name": "a", "resource": {}}]}}},
    "workerTemplate.spec.containers[0].image: is required": {"worker": server(image="")},
    "resources.requests[cpu]: cannot be negative": {"worker": server(-1)},
    "workerTemplate.spec.containers: needs at least one": {"worker": {"metadata": {}}},
    "metadata.name: has 50 characters; with this many groups the limit is 49": {"name": "n" * 50, "replicas": 11},
    "metadata.name: '1st' must consist": {"name": "1st"},
}


def test_what_cannot_work_is_refused_with_its_field(lab):
    for complaint, fields in BAD.items():
        assert complaint in refusal(serve, lab, **fields)
    lws = serve(lab, 0)
    assert "subGroupPolicy: cannot be changed" in refusal(
        lab.api.patch, lws, revised(subGroupPolicy={"subGroupSize": 1})
    )
    assert [name_of(each) for each in lab.api.list("LeaderWorkerSet", lab.namespace)] == ["llm"]
