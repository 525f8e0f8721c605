"""What users and their tools do to a queued job of any kind while it runs."""

import json

import pytest

from tests.kinds.lab import name_of, pod_patch, refusal, replica, replicated
from tests.kinds.wrapping import job
from tests.support.api import API_VERSIONS
from tests.support.kubectl import Kubectl
from tests.support.team import K, template

OWN = {"tolerations": [{"key": "mine", "operator": "Exists"}]}
SPECS = {
    "Job": {"template": template(**OWN)},
    "JobSet": {"replicatedJobs": [replicated(pod=template(**OWN))]},
    "TrainJob": {"runtimeRef": {"name": "torch-distributed"}, "runtimePatches": [pod_patch(spec=OWN)]},
    "PyTorchJob": {"pytorchReplicaSpecs": {"Worker": replica(**OWN)}},
    "AppWrapper": {"components": [job(pod=template(**OWN))]},
}


@pytest.fixture
def pooled(lab):
    lab.flavor(nodeLabels={"pool": "a"}, tolerations=[{"key": "pool", "operator": "Exists"}])
    lab.queue(cpu=100)
    return lab


@pytest.mark.parametrize("how", [[], ["--server-side"]], ids=["client", "server"])
def test_its_manifest_can_be_applied_again_and_its_admission_stays(cluster, pooled, how):
    metadata = {"name": "again", "namespace": pooled.namespace, "labels": {f"{K}queue-name": "main"}}
    specs = SPECS | {"TrainJob": SPECS["TrainJob"] | {"trainer": {"resourcesPerNode": {"requests": {"cpu": "1"}}}}}
    items = [
        {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata | {"name": kind.lower()}, "spec": spec}
        for kind, spec in specs.items()
    ]
    kubectl, text = (
        Kubectl(cluster.programs, cluster.kubeconfig),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": items}),
    )
    kubectl("apply", *how, "--filename=-", input=text)
    assert all(each["spec"]["nodeSelector"] == {"pool": "a"} for each in pooled.pods(len(items)))
    before = [pooled.api.get(each)["spec"] for each in items]
    kubectl("apply", *how, "--filename=-", input=text)
    for item, spec in zip(items, before, strict=True):
        after = pooled.api.get(item)["spec"]
        assert {k: v for k, v in after.items() if v} == {k: v for k, v in spec.items() if v}, name_of(item)


def test_it_cannot_be_moved_off_its_flavor(pooled):
    torch = pooled.submit("PyTorchJob", "torch", SPECS["PyTorchJob"], queue="main")
    pooled.pods(1)

    def select(selector):
        changes = {"Worker": {"template": {"spec": {"nodeSelector": selector}}}}
        return pooled.api.patch(torch, {"spec": {"pytorchReplicaSpecs": changes}})

    assert select(None)["spec"]["pytorchReplicaSpecs"]["Worker"]["template"]["spec"]["nodeSelector"] == {"pool": "a"}
    assert "Worker.template: the node selector pool is 'b', but its admission needs 'a'" in refusal(
        select, {"pool": "b"}
    )


def test_an_orphaned_train_jobs_pods_run_on(pooled):
    resources = {"requests": {"cpu": "1"}}
    jobs = [pooled.train_job(f"t{n}", queue="main", resourcesPerNode=resources) for n in range(8)]
    before = {each["metadata"]["uid"] for each in pooled.pods(8)}
    for each in jobs:
        pooled.api.delete(each, "Orphan")
    pooled.has("TrainJob")
    pooled.settled()
    assert {each["metadata"]["uid"] for each in pooled.pods(8)} == before


def test_a_step_of_a_jobset_that_has_succeeded_can_be_cleared_away(pooled):
    steps = replicated("fetch", job={"ttlSecondsAfterFinished": 0}), replicated("train", after={"fetch": "Complete"})
    jobset = pooled.jobset("js", *steps, queue="main")
    pooled.end(*pooled.pods_of("js-fetch-0"))
    (training,) = pooled.pods_of("js-train-0")
    pooled.uses(1)
    pooled.api.delete(pooled.child("Job", "js-fetch-0"))
    pooled.settled()
    pooled.has("Job", "js-train-0")
    pooled.end(training)
    pooled.reaches(jobset, "Completed")


def test_a_jobset_whose_jobs_could_not_be_made_is_refused_with_the_field(pooled):
    for complaint, wrong in {
        "replicas: cannot be negative": replicated(replicas=-1),
        "completions: is required beside parallelism": replicated(pods=2, job={"completions": None}),
        "restartPolicy: must be OnFailure or Never": replicated(pod=template(restartPolicy="Always")),
    }.items():
        assert complaint in refusal(pooled.jobset, "js", wrong, queue="main")
