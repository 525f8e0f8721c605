from datetime import datetime

import pytest

from tests.kinds.lab import HOLD, environment, name_of, refusal, replica
from tests.support.team import K, condition, holds, says

T = "training.kubeflow.org/"


def types(job):
    return [(each["type"], each["status"]) for each in job["status"]["conditions"]]


def replaced(lab, pod):
    return lab.until(pod, lambda latest: latest["metadata"]["uid"] != pod["metadata"]["uid"])


def test_each_replica_gets_a_pod_a_service_and_its_rank_and_the_job_follows_the_master(lab):
    job = lab.pytorch_job("pt", Master=replica(), Worker=replica(2), spec={"nprocPerNode": "4"})
    master, first, second = lab.pods(3)
    lab.has("Service", "pt-master-0", "pt-worker-0", "pt-worker-1")
    assert environment(second["spec"]["containers"][0]) == {
        "PYTHONUNBUFFERED": "1",
        "PET_NPROC_PER_NODE": "4",
        "PET_NNODES": "3",
        **dict.fromkeys(("MASTER_ADDR", "PET_MASTER_ADDR"), "pt-master-0"),
        **dict.fromkeys(("MASTER_PORT", "PET_MASTER_PORT"), "23456"),
        **dict.fromkeys(("RANK", "PET_NODE_RANK"), "2"),
        "WORLD_SIZE": "12",
    }
    labels = {f"{T}job-name": "pt", f"{T}operator-name": "pytorchjob-controller", f"{T}replica-index": "0"}
    assert master["metadata"]["labels"] == labels | {f"{T}replica-type": "master", f"{T}job-role": "master"}
    assert lab.child("Service", "pt-worker-0")["spec"]["selector"] == labels | {f"{T}replica-type": "worker"}
    assert [each["name"] for each in first["spec"]["initContainers"]] == ["init-pytorch"]
    assert "initContainers" not in master["spec"]

    lab.run(master, first, second)
    lab.until(job, lambda latest: latest["status"]["replicaStatuses"]["Worker"].get("active") == 2)
    lab.end(master)
    done = lab.reaches(job, "Succeeded")
    assert types(done) == [("Created", "True"), ("Running", "False"), ("Succeeded", "True")]
    assert done["status"]["completionTime"] and done["status"]["replicaStatuses"]["Master"]["succeeded"] == 1
    lab.settled()
    assert len(lab.names("Pod")) == 3


@pytest.mark.parametrize(("policy", "left"), [("Running", ["pt-master-0"]), ("All", [])])
def test_the_clean_up_policy_and_the_ttl(lab, policy, left):
    job = lab.pytorch_job("pt", Master=replica(), Worker=replica(), run={"cleanPodPolicy": policy})
    lab.end(lab.pods(2)[0])
    lab.has("Pod", *left)
    lab.has("Service", *left)
    lab.api.patch(job, {"spec": {"runPolicy": {"ttlSecondsAfterFinished": 1}}})
    lab.gone(job)


def test_without_a_master_all_workers_must_succeed(lab):
    job = lab.pytorch_job("pt", Worker=replica(2))
    first, second = lab.pods(2)
    lab.end(first)
    latest = lab.until(job, lambda latest: latest["status"]["replicaStatuses"]["Worker"].get("succeeded"))
    assert not holds(latest, "Succeeded")
    lab.end(second)
    lab.reaches(job, "Succeeded")


@pytest.mark.parametrize(("restart", "code"), [("Never", 137), ("ExitCode", 127)])
def test_a_pod_that_may_not_be_replaced_fails_the_job(lab, restart, code):
    job = lab.pytorch_job("pt", Master=replica(), Worker=replica(restart=restart))
    lab.end(lab.pods(2)[1], code=code)
    failed = condition(lab.reaches(job, "Failed"), "Failed")
    assert (failed["reason"], failed["message"]) == (
        "PyTorchJobFailed",
        f"Pod pt-worker-0 failed with exit code {code}",
    )


def test_a_killed_pod_is_replaced_until_the_backoff_limit(lab):
    job = lab.pytorch_job("pt", Master=replica(restart="ExitCode"), Worker=replica(), run={"backoffLimit": 1})
    master, _ = lab.pods(2)
    lab.end(master, code=137)
    master = replaced(lab, master)
    assert holds(lab.api.get(job), "Restarting")
    lab.run(master)
    assert types(lab.reaches(job, "Running")) == [("Created", "True"), ("Running", "True")]
    lab.end(master, code=137)
    assert "backoffLimit" in condition(lab.reaches(job, "Failed"), "Failed")["message"]
    lab.has("Pod")


def test_restarts_of_containers_count_against_the_backoff_limit(lab):
    job = lab.pytorch_job("pt", Worker=replica(2, restart="OnFailure"), run={"backoffLimit": 2})
    first, second = lab.pods(2)
    lab.run(first, restarts=1)
    lab.reaches(job, "Running")
    lab.run(second, restarts=1)
    lab.reaches(job, "Failed")


def test_the_deadline_passes_with_no_other_change(lab):
    job = lab.pytorch_job("pt", Master=replica(), run={"activeDeadlineSeconds": 3})
    status = lab.reaches(job, "Failed")["status"]
    started, ended = (datetime.fromisoformat(status[each]) for each in ("startTime", "completionTime"))
    assert (ended - started).total_seconds() >= 3 and "activeDeadlineSeconds" in status["conditions"][-1]["message"]
    lab.has("Pod")


def test_an_elastic_job_is_scaled_through_its_subresource_and_ends_with_any_worker(lab):
    metric = {
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}},
    }
    elastic = {"minReplicas": 1, "maxReplicas": 3, "maxRestarts": 0, "rdzvConf": [{"key": "a", "value": "b"}]}
    job = lab.pytorch_job("pt", Worker=replica(2), spec={"elasticPolicy": elastic | {"metrics": [metric]}})
    assert environment(lab.pods(2)[1]["spec"]["containers"][0]) == {
        "PYTHONUNBUFFERED": "1",
        "PET_NPROC_PER_NODE": "auto",
        "PET_NNODES": "1:3",
        "PET_RDZV_ENDPOINT": "pt-worker-0:23456",
        "PET_RDZV_BACKEND": "c10d",
        "PET_RDZV_CONF": "a=b",
        "PET_MAX_RESTARTS": "0",
    }
    scaler = lab.child("HorizontalPodAutoscaler", "pt")["spec"]
    assert (scaler["minReplicas"], scaler["maxReplicas"], scaler["metrics"]) == (1, 3, [metric])
    lab.api.patch(job, {"spec": {"elasticPolicy": {"maxReplicas": 4}}})
    lab.child("HorizontalPodAutoscaler", "pt", lambda latest: latest["spec"]["maxReplicas"] == 4)
    for size in (3, 2):
        lab.api.patch(job, {"spec": {"replicas": size}}, "scale")
        for kind in ("Pod", "Service"):
            lab.has(kind, *(f"pt-worker-{index}" for index in range(size)))
    lab.end(lab.pods(2)[1])
    lab.reaches(job, "Succeeded")
    lab.has("HorizontalPodAutoscaler")


@pytest.mark.parametrize(
    ("name", "roles", "complaint"),
    [
        ("x" * 55, {"Worker": replica()}, "metadata.name: gives a Service the name"),
        ("pt", {"Master": replica(2)}, "spec.pytorchReplicaSpecs.Master.replicas: must be 1"),
        ("pt", {"worker": replica()}, "did you mean 'Worker'"),
        ("pt", {"Worker": replica(10**9)}, "Worker.replicas: must be from 1 to 10000"),
        ("pt", {"Worker": replica(restart="Sometimes")}, "Worker.restartPolicy"),
        ("pt", {"Worker": {"replicas": 1}}, "Worker.template.spec.containers: must have one named pytorch"),
        ("pt", {"Worker": replica(nodeSelecter={})}, "Worker.template.spec.nodeSelecter: unknown field"),
    ],
)
def test_what_is_refused(lab, name, roles, complaint):
    assert complaint in refusal(lab.pytorch_job, name, **roles)


def test_a_pod_that_cannot_be_made_shows_on_the_job(lab):
    job = lab.pytorch_job("pt", Master=replica(serviceAccountName="nobody"))
    assert "nobody" in lab.told(job, "FailedCreatePod")
    lab.create("ServiceAccount", "nobody")
    lab.pods(1)


# In a queue


def test_preemption_is_not_an_end_that_starts_the_ttl(lab):
    lab.queue(cpu=2, preemption={"withinClusterQueue": "LowerPriority"})
    run = {"ttlSecondsAfterFinished": 0}
    job = lab.pytorch_job("pt", Master=replica(), Worker=replica(), run=run, queue="main")
    lab.run(*(pods := lab.pods(2)))
    workload = lab.reaches(lab.workload_of(job), "PodsReady")
    assert [(each["name"], each["count"]) for each in workload["spec"]["podSets"]] == [("master", 1), ("worker", 1)]
    slow = lab.api.patch(pods[1], HOLD)

    urgent = lab.workload("urgent", 2, priority=10)
    lab.until(slow, lambda latest: "deletionTimestamp" in latest["metadata"])
    lab.settled()
    assert not holds(lab.api.get(urgent), "QuotaReserved")
    lab.let_go(slow)
    lab.admitted(urgent)
    lab.has("Service")
    stopped = lab.api.get(job)
    assert types(stopped) == [("Created", "True"), ("Running", "False"), ("Suspended", "True")]
    assert not any(each.get("active") for each in stopped["status"]["replicaStatuses"].values())

    lab.finish(urgent)
    lab.pods(2)
    assert says(lab.api.get(job), "Suspended") == ("False", "PyTorchJobResumed")


def test_growing_beyond_its_quota_makes_no_pod(lab):
    lab.queue(cpu=2)
    job = lab.pytorch_job("pt", Worker=replica(2), spec={"elasticPolicy": {"maxReplicas": 3}}, queue="main")
    lab.pods(2)
    lab.create("ResourceQuota", "trap", spec={"hard": {"pods": "2"}})
    lab.api.patch(job, {"spec": {"replicas": 3}}, "scale")
    lab.has("Pod")
    lab.waits(lab.workload_of(lab.until(job, lambda _: lab.workload_of(job)["spec"]["podSets"][0]["count"] == 3)))
    assert "FailedCreatePod" not in lab.events(job)


def test_one_that_is_annotated_as_elastic_grows_into_quota_while_it_runs(lab):
    lab.queue(cpu=2)
    spec, annotations = {"elasticPolicy": {"minReplicas": 1, "maxReplicas": 3}}, {f"{K}elastic-job": "true"}
    job = lab.pytorch_job("pt", Worker=replica(1), spec=spec, annotations=annotations, queue="main")
    through = lambda pod: not pod["spec"].get("schedulingGates")  # noqa: E731
    first = lab.child("Pod", "pt-worker-0", through)
    lab.api.patch(job, {"spec": {"replicas": 2}}, "scale")
    lab.child("Pod", "pt-worker-1", through)
    lab.api.patch(job, {"spec": {"replicas": 3}}, "scale")
    lab.pods(3)
    lab.settled()
    assert [name_of(pod) for pod in lab.pods(3) if through(pod)] == ["pt-worker-0", "pt-worker-1"]
    lab.api.patch(job, {"spec": {"replicas": 1}}, "scale")
    lab.uses(1)
    assert lab.pods(1)[0]["metadata"]["uid"] == first["metadata"]["uid"]


def test_its_scheduling_policy_names_its_priority(lab):
    name = name_of(lab.create_global("PriorityClass", "high", value=77))
    job = lab.pytorch_job("pt", Master=replica(), run={"schedulingPolicy": {"priorityClass": name}}, queue="main")
    assert lab.workload_of(job)["spec"]["priority"] == 77
