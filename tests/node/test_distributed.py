"""JobSets, TrainJobs and PyTorchJobs whose pods really run, with real torch and the unmodified Kubeflow SDK."""

import re
import shutil
from pathlib import Path

import pytest

from tests.kinds.lab import J, Submitting, name_of, pod_patch, replica, replicated
from tests.support.environments import TORCH, environment
from tests.support.laptop import Researchers, laptop, shell
from tests.support.team import K, says, template
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(1200)

EXAMPLES = Path(__file__).parents[2] / "examples"
RACK, HOST = "roadstead.dev/rack", "kubernetes.io/hostname"
REAL, ENDLESS = {"roadstead.dev/simulated": "false"}, {"roadstead.dev/simulated-runtime": "1h"}

RESUMABLE = """
import os, time, torch, torch.distributed as dist
dist.init_process_group("gloo")
line = torch.nn.Linear(1, 1)
first = 0
if os.path.exists("/checkpoints/latest"):
    first, weights = torch.load("/checkpoints/latest")
    line.load_state_dict(weights)
print(f"from step {first}", flush=True)
model = torch.nn.parallel.DistributedDataParallel(line)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(first + 1, 61):
    x = torch.randn(64, 1)
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(x), 3 * x).backward()
    optimizer.step()
    if step == 58:
        if dist.get_rank() == 0:
            torch.save((step, line.state_dict()), "/checkpoints/latest")
        print("saved", flush=True)
        time.sleep(3600)
print(f"the slope is {line.weight.item():.2f}", flush=True)
dist.barrier()
dist.destroy_process_group()
"""


class Trainers(Researchers, Submitting):
    pass


@pytest.fixture(scope="module")
def machine(programs):
    with laptop(programs, environment(*TORCH)) as started:
        shutil.copytree(EXAMPLES, started.project / "examples")
        (started.project / "resumable.py").write_text(RESUMABLE)
        started.up("--fleet=racks=2,nodes=2")
        yield started


@pytest.fixture
def team(machine):
    return Trainers(machine)


def racks(pods):
    return {each["spec"]["nodeName"].rpartition("-")[0] for each in pods}


def running(team, count, selector=""):
    return [team.in_phase(each, "Running") for each in team.pods(count, selector)]


def test_the_sdk_lists_runtimes_trains_on_two_nodes_streams_the_log_and_deletes_the_job(machine):
    output = machine.python("examples/train.py")
    assert re.search("^Runtimes: deepspeed-distributed .* torch-distributed ", output, re.MULTILINE), output
    assert "2 nodes found y = 3.00 x + 2.00" in output and " is Complete" in output
    assert "version" not in output  # It warns if it cannot read the ConfigMap.
    eventually(lambda: not any(machine.api.list(kind, "default") for kind in ("TrainJob", "JobSet", "Job", "Pod")))


def test_a_pytorch_job_does_an_all_reduce(machine):
    kubectl = machine.kubectl
    kubectl("apply", "--filename", EXAMPLES / "laptop-queue.yaml", "--filename", EXAMPLES / "pytorch-job.yaml")
    kubectl("wait", "pytorchjob/sum", "--for=condition=Succeeded", "--timeout=110s")
    assert "rank 0 of 2: the sum is 3" in kubectl("logs", "sum-master-0")
    eventually(lambda: "rank 1 of 2: the sum is 3" in kubectl("logs", "sum-worker-0"))
    kubectl("delete", "pytorchjob/sum")


def test_a_preempted_train_job_resumes_from_its_checkpoint_on_another_flavor(team):
    first, second = {RACK: "gpu-r1"}, {HOST: "gpu-r2-n1"}
    team.flavor("first", nodeLabels=first)
    team.flavor("second", nodeLabels=second)
    policies = {"preemption": {"withinClusterQueue": "LowerPriority"}}
    team.queue(quotas={"first": {"cpu": 2}, "second": {"cpu": 2}}, **policies)
    claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    team.create("PersistentVolumeClaim", "checkpoints", spec=claim)
    pod = {
        "volumes": [{"name": "saved", "persistentVolumeClaim": {"claimName": "checkpoints"}}],
        "containers": [{"name": "node", "volumeMounts": [{"name": "saved", "mountPath": "/checkpoints"}]}],
    }
    trainer = {"numNodes": 2, "command": ["torchrun", "resumable.py"], "resourcesPerNode": {"requests": {"cpu": 1}}}
    patches = [pod_patch(metadata={"annotations": REAL}, spec=pod)]
    job = team.train_job("tj", spec={"runtimePatches": patches}, queue="main", **trainer)
    for each in team.pods(2):
        assert each["spec"]["nodeSelector"] == first
        assert "from step 0" in team.printed(each, "saved", timeout=120)

    elsewhere = {"key": HOST, "operator": "NotIn", "values": list(second.values())}
    required = {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [elsewhere]}]}
    }
    team.admitted(team.workload("urgent", priority=10, pod=template(2, affinity={"nodeAffinity": required})))
    assert says(team.reaches(job, "Complete", 120), "Complete") == ("True", "AllJobsCompleted")
    resumed = team.api.list("Pod", team.namespace)
    assert [each["spec"]["nodeSelector"] for each in resumed] == [second, second]
    assert all("from step 58\nthe slope is 3.00" in team.log(each) for each in resumed)
    assert team.workload_of(job)["status"]["schedulingStats"]["evictions"][0]["reason"] == "Preempted"


def test_killing_one_worker_restarts_the_jobset_as_its_policy_says(team):
    script = (
        "until getent hosts js-workers-1-0.js; do sleep 0.1; done; echo up; until [ -e /tmp/stop ]; do sleep 0.1; done"
    )
    pod = {"spec": {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": [shell(script)]}}
    jobset = team.jobset("js", replicated(replicas=2, pod=pod), spec={"failurePolicy": {"maxRestarts": 1}})
    for attempt in range(2):
        pods = team.pods(2, f"{J}restart-attempt={attempt}")
        for each in pods:
            team.printed(each, "up")
        team.attempt("exec", name_of(pods[0]), "--", "sh", "-c", "kill -KILL -1")
    failed = team.reaches(jobset, "Failed")
    assert (failed["status"]["restarts"], says(failed, "Failed")) == (1, ("True", "ReachedMaxRestarts"))
    team.pods(0)


@pytest.mark.parametrize("kind", ["JobSet", "TrainJob", "PyTorchJob"])
def test_a_topology_request_puts_its_pods_into_one_rack_in_the_order_of_their_ranks(team, kind):
    team.create_global("Topology", "racks", spec={"levels": [{"nodeLabel": RACK}, {"nodeLabel": HOST}]})
    team.flavor("gpu", nodeLabels={"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}, topologyName=team.named("racks"))
    team.queue(quotas={"gpu": {"nvidia.com/gpu": 32}})
    asked, gpus = ENDLESS | {f"{K}podset-required-topology": RACK}, {"limits": {"nvidia.com/gpu": 4}}
    if kind == "JobSet":
        job = team.jobset(
            "job", replicated(replicas=2, pods=2, pod=template(annotations=asked, resources=gpus)), queue="main"
        )
    elif kind == "TrainJob":
        spec = {"runtimePatches": [pod_patch(metadata={"annotations": asked})]}
        job = team.train_job("job", spec=spec, queue="main", numNodes=4, resourcesPerNode=gpus)
    else:
        job = team.pytorch_job("job", Worker=replica(4, annotations=asked, resources=gpus), queue="main")
    pods = running(team, 4)
    nodes = [each["spec"]["nodeName"] for each in pods]
    assert len(racks(pods)) == 1 and nodes[0] == nodes[1] != nodes[2] == nodes[3]
    team.api.delete(job)
    team.has("Pod")


def test_exclusive_placement_gives_each_job_a_rack_and_followers_move_with_their_leader(team):
    job = replicated(replicas=2, pods=3, pod=template(annotations=ENDLESS, resources={"limits": {"nvidia.com/gpu": 1}}))
    job["template"]["spec"]["backoffLimit"] = 10
    jobset = team.jobset("js", job, annotations={"alpha.jobset.sigs.k8s.io/exclusive-topology": RACK})
    first, second = (running(team, 3, f"job-name=js-workers-{index}") for index in range(2))
    assert len(racks(first)) == len(racks(second)) == 1 and racks(first) != racks(second)
    assert "affinity" in first[0]["spec"] and "affinity" not in first[1]["spec"]

    node = {"kind": "Node", "metadata": {"name": first[0]["spec"]["nodeName"]}}
    team.api.patch(node, {"metadata": {"labels": {RACK: "moved"}}})
    try:
        assert "has moved" in team.told(first[1], "ExclusivePlacementViolation")
        team.gone(first[1])
    finally:
        team.api.patch(node, {"metadata": {"labels": {RACK: first[1]["spec"]["nodeSelector"][RACK]}}})
        team.api.delete(jobset)
