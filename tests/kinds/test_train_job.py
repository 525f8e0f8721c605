from base64 import b64decode

import pytest
import yaml
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_public_key

from roadstead.api.model import from_json
from roadstead.api.trainer.runtime import RuntimeSpec
from roadstead.kinds.trainer.built_in import BUILT_IN
from roadstead.kinds.trainer.keeper import DIGEST_ANNOTATION, digest
from tests.kinds.lab import HOLD, environment, name_of, pod_patch, refusal
from tests.support.team import K, condition, holds, says
from tests.support.waiting import eventually

ONE_CPU = {"requests": {"cpu": 1}}


def runtime(lab, name="own", image="first", cpu=1, **spec):
    node = {"name": "node", "image": image, "resources": {"requests": {"cpu": cpu}}}
    labels = {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}
    job = {"metadata": {"labels": labels}, "spec": {"backoffLimit": 0, "template": {"spec": {"containers": [node]}}}}
    template = {"spec": {"replicatedJobs": [{"name": "node", "template": job}]}}
    return lab.create("TrainingRuntime", name, spec={"mlPolicy": {"torch": {}}, "template": template} | spec)


def test_it_has_no_condition_while_it_runs_and_ends_as_its_jobset_does(lab):
    job = lab.train_job("tj", numNodes=2, command=["torchrun", "train.py"])
    lab.run(*(pods := lab.pods(2)))
    assert environment(pods[0]["spec"]["containers"][0])["PET_MASTER_ADDR"] == "tj-node-0-0.tj"
    running = lab.until(job, lambda latest: latest.get("status", {}).get("jobsStatus", [{}])[0].get("ready"))
    counts = {"name": "node", "ready": 1, "active": 1, "succeeded": 0, "failed": 0, "suspended": 0}
    assert running["status"] == {"jobsStatus": [counts]}
    lab.end(*pods)
    assert says(lab.reaches(job, "Complete"), "Complete") == ("True", "AllJobsCompleted")

    lab.api.delete(jobset := lab.child("JobSet", "tj"))
    lab.gone(jobset)
    lab.settled()
    assert lab.names("JobSet") == []


def test_it_fails_with_its_jobset(lab):
    job = lab.train_job("tj", runtime(lab))
    lab.end(*lab.pods(1), code=1)
    assert says(lab.reaches(job, "Failed"), "Failed") == ("True", "FailedJobs")


def test_it_keeps_the_runtime_that_it_was_born_with_also_in_its_queue(lab):
    queue = lab.queue(cpu=0)
    job = lab.train_job("tj", first := runtime(lab), queue="main")
    workload = lab.waits(lab.workload_of(job))
    snapshot = yaml.safe_load(lab.child("ConfigMap", "tj-runtime-snapshot")["data"]["runtime"])
    assert (snapshot["kind"], name_of(snapshot), snapshot["spec"]["mlPolicy"]) == (
        "TrainingRuntime",
        "own",
        {"torch": {}},
    )
    lab.api.delete(first)
    lab.api.patch(job, {"spec": {"runtimePatches": [pod_patch(spec={"nodeSelector": {"disk": "ssd"}})]}})
    runtime(lab, image="second", cpu=8)
    lab.api.patch(queue, {"spec": {"resourceGroups": lab.groups({"plain": {"cpu": 1}})}})
    (pod,) = lab.pods(1)
    assert (pod["spec"]["containers"][0]["image"], pod["spec"]["nodeSelector"]) == ("first", {"disk": "ssd"})
    assert lab.names("Workload") == [name_of(workload)]


def test_a_snapshot_that_is_taken_again_never_leaves_pods_larger_than_their_quota(lab):
    lab.queue(cpu=1)
    job = lab.train_job("tj", large := runtime(lab, cpu=8), queue="main")
    lab.child("Job", "tj-node-0")
    lab.api.delete(large)
    runtime(lab, cpu=1)
    lab.settled()
    lab.api.delete(lab.child("ConfigMap", "tj-runtime-snapshot"))
    assert lab.pods(1)[0]["spec"]["containers"][0]["resources"] == {"requests": {"cpu": "1"}}
    assert holds(lab.workload_of(job), "Admitted")


def test_a_snapshot_that_upstream_has_left_is_taken_over_and_a_strangers_is_not(lab):
    job = lab.train_job("tj", runtime(lab), spec={"suspend": True})
    snapshot = lab.child("ConfigMap", "tj-runtime-snapshot")
    lab.api.patch(snapshot, {"metadata": {"labels": None}})
    assert (
        lab.until(snapshot, lambda latest: latest["metadata"].get("labels"))["metadata"]["uid"]
        == snapshot["metadata"]["uid"]
    )

    stranger = lab.create("ConfigMap", "other-runtime-snapshot")
    blocked = lab.train_job("other")
    assert "belongs to something else" in lab.told(blocked, "TrainJobResourcesCreationFailed")
    assert "labels" not in lab.api.get(stranger)["metadata"]
    assert "TrainJobResourcesCreationFailed" not in lab.events(job)


def test_the_deadline_runs_only_while_it_does_and_removes_the_jobset(lab):
    job = lab.train_job("tj", spec={"suspend": True, "activeDeadlineSeconds": 2})
    lab.reaches(lab.train_job("clock", spec={"activeDeadlineSeconds": 3}), "Failed")
    assert not holds(lab.api.get(job), "Failed")
    lab.api.patch(job, {"spec": {"suspend": False}})
    lab.pods(1, "job-name=tj-node-0")
    failed = lab.reaches(job, "Failed")
    assert (says(failed, "Failed"), says(failed, "Suspended")) == (("True", "DeadlineExceeded"), ("False", "Resumed"))
    lab.has("JobSet")


def test_mpi_gets_a_host_file_and_a_pair_of_keys(lab):
    lab.train_job("tj", "deepspeed-distributed", numNodes=3, resourcesPerNode={"limits": {"nvidia.com/gpu": 4}})
    lab.run(*lab.pods(2))
    lab.pods_of("tj-launcher-0")
    hosts = lab.child("ConfigMap", "tj-mpi-hostfile")["data"]["hostfile"]
    assert hosts == "tj-node-0-0.tj slots=4\ntj-node-0-1.tj slots=4\ntj-launcher-0-0.tj slots=4\n"
    keys = {name: b64decode(text) for name, text in lab.child("Secret", "tj-mpi-ssh-auth")["data"].items()}
    private = load_pem_private_key(keys["ssh-privatekey"], None)
    assert private.public_key() == load_ssh_public_key(keys["ssh-publickey"])


def test_a_gang_waits_for_its_crd_and_then_gets_its_pod_group(lab):
    job = lab.train_job("tj", runtime(lab, podGroupPolicy={"coscheduling": {}}), numNodes=3)
    assert "podgroups.scheduling.x-k8s.io" in lab.told(job, "TrainJobResourcesCreationFailed")
    assert lab.names("JobSet") == []
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "scheduling.x-k8s.io",
        "scope": "Namespaced",
        "names": {"kind": "PodGroup", "plural": "podgroups"},
        "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
    }
    lab.api.create(
        {"kind": "CustomResourceDefinition", "metadata": {"name": "podgroups.scheduling.x-k8s.io"}, "spec": spec}
    )
    assert lab.pods(3)[0]["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"] == "tj"
    group = lab.api.get(lab.ref("PodGroup", "tj") | {"apiVersion": "scheduling.x-k8s.io/v1alpha1"})
    assert group["spec"] == {"minMember": 3, "minResources": {"cpu": "3"}, "scheduleTimeoutSeconds": 60}


def test_a_fault_of_its_jobset_shows_on_the_train_job(lab):
    job = lab.train_job("tj", resourcesPerNode={"requests": {"cpu": 2}, "limits": {"cpu": 1}})
    assert "must be less than or equal to cpu limit" in lab.told(job, "JobCreationFailed")


@pytest.mark.parametrize(
    ("name", "fields", "complaint"),
    [
        (
            "tj",
            {"runtime": "torch-distribute"},
            "spec.runtimeRef.name: ClusterTrainingRuntime torch-distribute does not exist; did you mean 'torch-",
        ),
        ("tj", {"runtime": "../namespaces"}, "does not exist"),
        ("tj", {"spec": {"runtimeRef": {"name": "a", "kind": "Pod"}}}, "spec.runtimeRef: must name a TrainingRuntime"),
        ("x" * 50, {}, "metadata.name: gives a pod of node a name such as"),
        ("1st", {}, "metadata.name"),
        (
            "tj",
            {"env": [{"name": "PET_NNODES", "value": "2"}]},
            "spec.trainer.env[0].name: PET_NNODES is set by the runtime",
        ),
        ("tj", {"env": [{"name": "A", "valu": "2"}]}, "spec.trainer.env[0].valu: unknown field"),
        ("tj", {"resourcesPerNode": {"limits": {"cpu": "lots"}}}, "spec.trainer.resourcesPerNode.limits[cpu]"),
        (
            "tj",
            {"spec": {"initializer": {"model": {"storageUri": "hf://a/b"}}}},
            "spec.initializer.model: the runtime has no job",
        ),
        (
            "tj",
            {"spec": {"runtimePatches": [pod_patch("nodes")]}},
            "replicatedJobs[0].name: the runtime has no job named 'nodes'",
        ),
        ("tj", {"spec": {"runtimePatches": [pod_patch(manager="me")]}}, "spec.runtimePatches[0].manager"),
    ],
)
def test_what_is_refused(lab, name, fields, complaint):
    assert complaint in refusal(lab.train_job, name, **fields)


def test_what_can_change_and_when(lab):
    job = lab.train_job("tj", numNodes=1, spec={"runtimePatches": [pod_patch(spec={"serviceAccountName": "default"})]})
    (stamped,) = job["spec"]["runtimePatches"]
    assert stamped["time"]

    def change(**spec):
        return lab.api.patch(job, {"spec": spec})

    assert "spec.trainer" in refusal(change, trainer={"numNodes": 2})
    assert "spec.activeDeadlineSeconds" in refusal(change, activeDeadlineSeconds=5)
    moved = [stamped, pod_patch(manager="example.com/other", spec={"nodeSelector": {"zone": "b"}})]
    assert "only while the TrainJob is suspended" in refusal(change, runtimePatches=moved)
    lab.pods(1)
    lab.until(job, lambda latest: latest["status"]["jobsStatus"][0]["active"])
    assert "only once the TrainJob's pods have stopped" in refusal(change, runtimePatches=moved, suspend=True)
    change(suspend=True)
    lab.until(job, lambda latest: holds(latest, "Suspended") and not condition(latest, "Stopping"))
    assert "spec.serviceAccountName: cannot be changed" in refusal(change, runtimePatches=moved[1:])
    change(runtimePatches=moved, suspend=False)
    assert lab.pods(1)[0]["spec"]["nodeSelector"] == {"zone": "b"}


def test_a_runtime_is_checked_unless_it_opts_out(lab):
    spec = runtime(lab)["spec"]
    spec["template"]["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"] = "none"
    assert "replicatedJobs[0].template.spec.template.spec.containers: must be a list" in refusal(
        lab.create, "TrainingRuntime", "bad", spec=spec
    )
    unchecked = lab.create(
        "TrainingRuntime", "bad", spec=spec, labels={"trainer.kubeflow.org/webhook-validation": "disabled"}
    )
    assert "spec.runtimeRef: the runtime's template cannot be read" in refusal(lab.train_job, "tj", unchecked)


def test_eviction_takes_the_admission_out_of_its_patches_and_waits_for_the_pods(lab):
    own, spot = ({"key": key, "operator": "Exists"} for key in ("mine", "spot"))
    lab.flavor(nodeLabels={"kind": "spot"}, tolerations=[spot])
    lab.queue(cpu=2)
    patches = [pod_patch(spec={"tolerations": [own]})]
    job = lab.train_job("tj", numNodes=2, resourcesPerNode=ONE_CPU, spec={"runtimePatches": patches}, queue="main")
    slow, _ = lab.pods(2)
    assert slow["spec"]["tolerations"][:2] == [own, spot] and slow["spec"]["nodeSelector"] == {"kind": "spot"}
    (workload,) = lab.api.list("Workload", lab.namespace)
    lab.api.patch(slow, {"metadata": {"finalizers": slow["metadata"]["finalizers"] + HOLD["metadata"]["finalizers"]}})

    lab.api.patch(workload, {"spec": {"active": False}})
    lab.until(slow, lambda latest: "deletionTimestamp" in latest["metadata"])
    lab.until(job, lambda latest: not latest["status"]["jobsStatus"][0]["active"])
    lab.settled()
    assert holds(lab.api.get(workload), "QuotaReserved")
    lab.let_go(slow)
    lab.waits(workload)
    assert lab.api.get(job)["spec"]["runtimePatches"] == [*job["spec"]["runtimePatches"], {"manager": f"{K}manager"}]


# What the operator keeps


def built_in(name):
    return {"kind": "ClusterTrainingRuntime", "metadata": {"name": name}}


def test_the_version_is_where_the_sdk_looks(lab):
    stored = lab.api.get(
        {"kind": "ConfigMap", "metadata": {"name": "kubeflow-trainer-public", "namespace": "kubeflow-system"}}
    )
    assert stored["data"] == {"kubeflow_trainer_version": "v2.3.0"}


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_runtime_passes_the_checks_and_gives_jobs_that_kubernetes_takes(lab, name):
    stored = lab.api.get(built_in(name))
    assert stored["metadata"]["annotations"][DIGEST_ANNOTATION] == digest(from_json(stored["spec"], RuntimeSpec))
    lab.train_job("tj", lab.create("TrainingRuntime", name, spec=stored["spec"]))
    assert eventually(lambda: lab.names("Pod"))


def test_a_built_in_runtime_is_kept_current_unless_it_was_edited(lab):
    stored = lab.api.get(built_in("jax-distributed"))
    earlier = stored["spec"] | {"mlPolicy": {"numNodes": 7, "jax": {}}}
    lab.api.patch(stored, {"spec": earlier})
    lab.settled()
    assert lab.api.get(stored)["spec"] == earlier

    lab.api.patch(stored, {"metadata": {"annotations": {DIGEST_ANNOTATION: digest(from_json(earlier, RuntimeSpec))}}})
    lab.until(stored, lambda latest: latest["spec"] == stored["spec"])
    lab.api.delete(stored)
    lab.until(stored, lambda latest: latest["metadata"]["uid"] != stored["metadata"]["uid"])
