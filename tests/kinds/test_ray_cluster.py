"""RayClusters, with and without a queue."""

import pytest

from tests.kinds.lab import HOLD, environment, name_of, refusal
from tests.kinds.rays import ELASTIC, R, cluster_spec, heads, in_state, node, workers
from tests.kinds.serving import gated, image_of, uids
from tests.support.team import K, holds, says
from tests.support.waiting import eventually

WORKERS = f"{R}node-type=worker"
REDIS = {"gcsFaultToleranceOptions": {"redisAddress": "redis:6379", "redisPassword": {"value": "secret"}}}


def ray(lab, *groups, name="ray", queue=None, annotations=None, **spec):
    return lab.submit("RayCluster", name, cluster_spec(*groups, **spec), queue=queue, annotations=annotations)


def scale(lab, cluster, replicas, *doomed, version="v1"):
    """As Ray's autoscaler does."""
    changes = {"replicas": replicas, "scaleStrategy": {"workersToDelete": list(map(name_of, doomed))}}
    steps = [
        {"op": "replace", "path": f"/spec/workerGroupSpecs/0/{name}", "value": each} for name, each in changes.items()
    ]
    path = f"/apis/{R}{version}/namespaces/{lab.namespace}/rayclusters/{name_of(cluster)}"
    return lab.api.call("PATCH", path, steps, "application/json-patch+json")


def ungated(lab, count, total):
    return eventually(lambda: len(through := [p for p in lab.pods(total) if not gated(p)]) == count and through)


def test_it_becomes_ready_and_reports_what_it_has(lab):
    gpu = node(resources={"limits": {"cpu": "1500m", "memory": "1Gi", "nvidia.com/gpu": 2}})
    cluster = ray(lab, workers(replicas=9, maxReplicas=2, pod=gpu), workers("idle", suspend=True))
    lab.run(*lab.pods(3), address="10.0.0.7")
    status = in_state(lab, cluster, "ready")["status"]
    assert [status[f"{each}WorkerReplicas"] for each in ("desired", "ready", "available", "max")] == [2, 2, 2, 2]
    assert [status[f"desired{each}"] for each in ("CPU", "Memory", "GPU")] == ["4", "2Gi", "4"]
    head = {"podName": name_of(heads(lab)), "serviceName": "ray-head-svc", "podIP": "10.0.0.7", "serviceIP": "10.0.0.7"}
    assert status["head"] == head
    assert status["endpoints"] == {
        "client": "10001",
        "dashboard": "8265",
        "gcs-server": "6379",
        "metrics": "8080",
        "serve": "8000",
    }
    assert says({"status": status}, "RayClusterProvisioned") == ("True", "AllPodRunningAndReadyFirstTime")
    assert lab.names("Secret") == lab.names("Ingress") == lab.names("NetworkPolicy") == []
    assert lab.api.get(cluster)["metadata"]["generation"] == 1


def test_pods_that_end_are_replaced_under_new_names_and_a_replica_goes_whole(lab):
    ray(lab, workers(replicas=2, numOfHosts=2))
    before = lab.pods(5)
    lab.has("Service", "ray-head-svc", "ray-headless")
    victim, mate = lab.pods(2, f"{R}worker-group-replica-index=1")
    assert {each["metadata"]["labels"][f"{R}replica-host-index"] for each in (victim, mate)} == {"0", "1"}
    head = heads(lab)
    lab.end(victim, head, code=1)
    lab.gone(mate)
    kept = eventually(lambda: len(kept := uids(lab.pods(5)).keys() & uids(before).keys()) == 2 and kept)
    assert kept == set(lab.names("Pod", f"{R}worker-group-replica-index=0"))


def test_under_autoscaling_only_the_named_workers_go(lab):
    cluster = ray(lab, workers(replicas=3), enableInTreeAutoscaling=True)
    first, *rest = lab.pods(3, WORKERS)
    scale(lab, cluster, 1, first)
    lab.gone(first)
    lab.settled()
    assert uids(lab.pods(2, WORKERS)) == uids(rest)
    head = heads(lab)["spec"]
    assert (head["serviceAccountName"], environment(head["containers"][1])["KUBERAY_CRD_VER"]) == ("ray", "v1")
    assert lab.child("RoleBinding", "ray")["roleRef"]["name"] == name_of(lab.child("Role", "ray"))
    lab.api.patch(cluster, {"spec": {"enableInTreeAutoscaling": False}})
    lab.pods(1, WORKERS)


def test_a_patch_through_v1alpha1_loses_nothing(lab):
    newer = {"authOptions": {"mode": "token"}, "rayVersion": "2.61.0", "upgradeStrategy": {"type": "None"}}
    cluster = ray(lab, workers(numOfHosts=2, labels={"a": "b"}), enableInTreeAutoscaling=True, **newer)
    conditions = eventually(lambda: lab.api.get(cluster).get("status", {}).get("conditions"))
    scale(lab, cluster, 2, version="v1alpha1")
    cluster["spec"]["workerGroupSpecs"][0] |= {"replicas": 2, "scaleStrategy": {"workersToDelete": []}}
    after = lab.api.get(cluster)
    assert after["spec"] == cluster["spec"]
    assert len(after["status"]["conditions"]) == len(conditions)
    token = environment(lab.pods(4, WORKERS)[0]["spec"]["initContainers"][0])["RAY_AUTH_TOKEN"]
    assert token == {"secretKeyRef": {"name": "ray", "key": "auth_token"}}
    assert len(lab.child("Secret", "ray")["data"]["auth_token"]) == 60


def test_a_suspension_runs_to_its_end(lab):
    cluster = ray(lab, workers())
    before = lab.pods(2)
    lab.api.patch(before[0], HOLD)
    lab.api.patch(cluster, {"spec": {"suspend": True}})
    lab.reaches(cluster, "RayClusterSuspending")
    lab.api.patch(cluster, {"spec": {"suspend": False}})
    lab.settled()
    lab.pods(0)
    lab.let_go(before[0])
    lab.run(*lab.pods(2))
    assert set(in_state(lab, cluster, "ready")["status"]["stateTransitionTimes"]) == {"ready", "suspended"}


def test_a_template_reaches_running_pods_only_with_recreate(lab):
    cluster = ray(lab, workers())
    before = uids(lab.pods(2))
    lab.api.patch(cluster, {"spec": {"workerGroupSpecs": [workers(pod=node(image="v2"))]}})
    lab.settled()
    assert uids(lab.pods(2)) == before
    lab.api.patch(cluster, {"spec": {"upgradeStrategy": {"type": "Recreate"}}})
    eventually(lambda: uids(lab.pods(2)).keys().isdisjoint(before))
    assert image_of(lab.pods(1, WORKERS)[0]) == "v2"


def test_its_own_service_its_ingress_and_its_serve_service(lab):
    own = {"metadata": {"name": "front"}, "spec": {"type": "NodePort", "ports": [{"name": "extra", "port": 1}]}}
    head = {
        "template": node(port=9000),
        "headService": own,
        "enableIngress": True,
        "ingressOptions": {"host": "a.localhost"},
    }
    annotations = {"kubernetes.io/ingress.class": "nginx", f"{R}enable-serve-service": "true"}
    ray(lab, workers(), headGroupSpec=head, annotations=annotations)
    lab.has("Service", "front", "ray-serve-svc")
    assert [each["name"] for each in lab.child("Service", "front")["spec"]["ports"]] == [
        "extra",
        "dashboard",
        "metrics",
    ]
    ingress = lab.child("Ingress", "ray-head-ingress")["spec"]
    assert ingress["ingressClassName"] == "nginx"
    assert ingress["rules"][0]["http"]["paths"][0]["backend"]["service"] == {"name": "front", "port": {"number": 9000}}
    assert (
        f"--address=front.{lab.namespace}.svc.cluster.local:6379"
        in lab.pods(1, WORKERS)[0]["spec"]["containers"][0]["args"][0]
    )


def test_a_pod_that_is_refused_shows_in_its_status(lab):
    cluster = ray(lab, workers(pod=node(serviceAccountName="late")))
    assert says(lab.reaches(cluster, "ReplicaFailure"), "ReplicaFailure") == ("True", "FailedCreateWorkerPod")
    lab.create("ServiceAccount", "late")
    lab.until(cluster, lambda latest: says(latest, "ReplicaFailure") is None)
    lab.pods(2)


@pytest.mark.parametrize("how", ["Background", "Foreground"])
def test_redis_is_cleaned_after_the_head_is_gone_even_without_quota(lab, how):
    lab.queue()
    cluster = ray(lab, queue="main", **REDIS)
    head = heads(lab)
    assert environment(head["spec"]["containers"][0])["RAY_external_storage_namespace"] == cluster["metadata"]["uid"]
    lab.api.patch(lab.workload_of(cluster), {"spec": {"active": False}})
    lab.uses(0)
    lab.api.delete(cluster, how)
    (cleaner,) = lab.pods_of("ray-redis-cleanup")
    assert environment(cleaner["spec"]["containers"][0])["REDIS_PASSWORD"] == "secret"
    assert lab.api.get(cluster)
    lab.end(cleaner, code=1)
    lab.gone(cluster)


def test_redis_keeps_neither_a_cluster_past_its_timeout_nor_a_namespace(lab):
    queue = lab.queue()
    brief = ray(lab, name="brief", annotations={f"{R}gcs-ft-deletion-timeout": "1"}, **REDIS)
    cluster = ray(lab, queue="main", **REDIS)
    lab.pods(2)
    lab.api.delete(brief)
    lab.gone(brief)
    lab.gone(lab.api.delete({"kind": "Namespace", "metadata": {"name": lab.namespace}}) | {"kind": "Namespace"})
    assert lab.api.get(cluster) is None
    lab.until(queue, lambda latest: latest["status"]["flavorsUsage"][0]["resources"][0]["total"] == "0")


def test_a_queue_charges_the_pods_that_will_exist_and_holds_their_quota_until_they_are_gone(lab):
    lab.flavor(nodeLabels={"pool": "a"})
    lab.queue(cpu=9)
    cluster = ray(lab, workers("Big", 0, minReplicas=2, numOfHosts=2), workers("off", 5, suspend=True), queue="main")
    workload = lab.workload_of(cluster)
    assert [(each["name"], each["count"]) for each in workload["spec"]["podSets"]] == [
        ("head", 1),
        ("big", 4),
        ("off", 0),
    ]
    pods = lab.pods(5)
    assert all(each["spec"]["nodeSelector"] == {"pool": "a"} for each in pods)
    lab.api.patch(pods[-1], HOLD)
    lab.api.patch(workload, {"spec": {"active": False}})
    lab.pods(0)
    lab.settled()
    lab.uses(5)
    lab.let_go(pods[-1])
    lab.uses(0)
    assert "nodeSelector" not in in_state(lab, cluster, "suspended")["spec"]["workerGroupSpecs"][0]["template"]["spec"]


def test_an_autoscaling_cluster_grows_as_far_as_its_quota_goes_and_starts_small_after_an_eviction(lab):
    lab.queue(cpu=7, preemption={"withinClusterQueue": "LowerPriority"})
    options = {"enableInTreeAutoscaling": True, "autoscalerOptions": {"resources": {"requests": {"cpu": 1}}}}
    cluster = ray(lab, workers(replicas=0), queue="main", annotations=ELASTIC, **options)
    lab.run(*ungated(lab, 1, 1))
    lab.uses(2)
    scale(lab, cluster, 12)
    ungated(lab, 6, 13)
    lab.uses(7)

    urgent = lab.admitted(lab.workload("urgent", 7, priority=9))
    lab.has("Pod")
    lab.finish(urgent)
    lab.run(*ungated(lab, 6, 13))
    in_state(lab, cluster, "ready")

    scale(lab, cluster, 1, *[each for each in lab.pods(12, WORKERS) if gated(each)], *ungated(lab, 6, 13)[2:])
    lab.uses(3)
    lab.until(cluster, lambda _: sum(not holds(each, "Finished") for each in lab.workloads_of(cluster)) == 1)


BAD = {
    "metadata.name: has 54 characters; the limit is 53": {"name": "n" * 54},
    "headGroupSpec.template.spec.containers: needs at least one": {"head": {"metadata": {}}},
    "headGroupSpec.template.spec.container: unknown field": {"head": {"spec": {"container": [], "containers": []}}},
    "[0].minReplicas: is 3, above maxReplicas": {"workerGroupSpecs": [workers(minReplicas=3, maxReplicas=2)]},
    "[1].groupName: 'A' is already": {"workerGroupSpecs": [workers("a"), workers("A")]},
    "headGroupSpec.serviceType: must be": {"headGroupSpec": {"template": node(), "serviceType": "Bogus"}},
    "workerGroupSpecs[0].template: spec.nodeSelector: Invalid value": {
        "workerGroupSpecs": [workers(pod=node(nodeSelector={"a b": "c"}))]
    },
    "would run 10001 workers": {"workerGroupSpecs": [workers(replicas=10_001)]},
    "rayStartParams[num-cpus]: cannot be combined": {
        "workerGroupSpecs": [workers(resources={"CPU": "1"}, rayStartParams={"num-cpus": "1"})]
    },
    "[0].suspend: cannot be combined with autoscaling": {
        "workerGroupSpecs": [workers(suspend=True)],
        "enableInTreeAutoscaling": True,
    },
    "[0].idleTimeoutSeconds: needs": {"workerGroupSpecs": [workers(idleTimeoutSeconds=1)]},
    "authOptions.mode: needs a spec.rayVersion of 2.52": {"authOptions": {"mode": "token"}, "rayVersion": "2.9.0"},
    "cannot be combined with the annotation ray.io/ft-enabled": REDIS | {"annotations": {f"{R}ft-enabled": "true"}},
    "roadstead.dev/mtls]: must be true or false": {"annotations": {"roadstead.dev/mtls": "yes"}},
    f"enableInTreeAutoscaling: in a queue, it needs metadata.annotations[{K}elastic-job]": {
        "enableInTreeAutoscaling": True,
        "queue": "main",
    },
    "a group cannot be named 'head'": {"workerGroupSpecs": [workers("head")], "queue": "main"},
}


def test_what_cannot_work_is_refused_with_its_field(lab):
    for complaint, fields in BAD.items():
        assert complaint in refusal(ray, lab, **fields)
