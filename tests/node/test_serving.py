"""LeaderWorkerSets and AppWrappers whose pods really run."""

import shutil
from pathlib import Path

import pytest
import yaml

from tests.kinds.lab import Submitting, name_of, replica, replicated
from tests.kinds.serving import L, by_name, gated, lws_spec, server, uids
from tests.kinds.wrapping import QUICK, component, in_phase, wrap
from tests.support.laptop import Researchers, laptop, shell
from tests.support.team import K, holds, says, template
from tests.support.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"
RACK, HOST = "roadstead.dev/rack", "kubernetes.io/hostname"

ASKING = """
import time, urllib.request
while True:
    try:
        print(urllib.request.urlopen("http://llm-front", timeout=5).read().decode().splitlines(), flush=True)
    except OSError as error:
        print("FAILED", error, flush=True)
    time.sleep(0.05)
"""


class Servers(Researchers, Submitting):
    pass


@pytest.fixture(scope="module")
def machine(programs):
    with laptop(programs) as started:
        shutil.copytree(EXAMPLES, started.project / "examples")
        started.up("--fleet=racks=2,nodes=3")
        yield started


@pytest.fixture
def team(machine):
    made = Servers(machine)
    yield made
    made.api.delete({"kind": "Namespace", "metadata": {"name": made.namespace}})


def example(team, name):
    team.kubectl("apply", "--filename", EXAMPLES / name)
    first = next(yaml.safe_load_all((EXAMPLES / name).read_text()))
    return team.child(first["kind"], name_of(first))


def ready_groups(team, lws, count):
    return team.until(lws, lambda latest: latest.get("status", {}).get("readyReplicas", 0) == count, 60)


def members(team, count):
    return by_name(team.pods(count, f"{L}name"))


def test_no_request_fails_through_a_queued_rollout_and_a_killed_worker_ends_only_its_group(team):
    team.queue("laptop", cpu=6)
    lws = example(team, "serving.yaml")
    team.reaches(lws, "Available", 60)
    client = team.pod("client", {"name": "main", "image": "python", "command": ["python", "-c", ASKING]})
    for leader in ("llm-0", "llm-1"):
        team.printed(client, f"['{leader}/0 has v1', '{leader}/1 has v1']")

    (shard,) = lws["spec"]["leaderWorkerTemplate"]["workerTemplate"]["spec"]["containers"]
    shard |= {"image": "python:3.12", "env": [{"name": "MODEL", "value": "v2"}], "resources": {"requests": {"cpu": 1}}}
    group = {"size": 3, "workerTemplate": {"spec": {"containers": [shard]}}}
    team.api.patch(lws, {"spec": {"leaderWorkerTemplate": group}})
    for leader in ("llm-1", "llm-0"):
        team.printed(client, str([f"{leader}/{index} has v2" for index in range(3)]), timeout=60)
    assert "FAILED" not in team.log(client)
    team.uses(6, "laptop")

    ready_groups(team, lws, 2)
    before = uids(members(team, 6).values())
    team.attempt("exec", "llm-1-2", "--", "sh", "-c", "kill -KILL -1")
    assert "Group 1" in team.told(lws, "RecreateGroup")
    eventually(lambda: len(before.items() & uids(members(team, 6).values()).items()) == 3)
    ready_groups(team, lws, 2)
    assert sorted(dict(before.items() & uids(members(team, 6).values()).items())) == ["llm-0", "llm-0-1", "llm-0-2"]


def test_two_groups_of_three_run_whole_and_a_training_job_evicts_one(team):
    team.queue(cpu=5, preemption={"withinClusterQueue": "LowerPriority"})
    sleeper = {"spec": {"containers": [shell("sleep 600", resources={"requests": {"cpu": 1}})]}}
    lws = team.submit("LeaderWorkerSet", "llm", lws_spec(3, 2, worker=sleeper), queue="main")
    ready_groups(team, lws, 2)
    before = uids(each for each in members(team, 6).values() if not gated(each))
    assert len(before) == 4

    trainer = {"command": ["sleep", "600"], "resourcesPerNode": {"requests": {"cpu": 3}}}
    job = team.train_job("urgent", queue="main", priority=team.priority_class("high", 100), **trainer)
    team.until(job, lambda latest: any(each["ready"] for each in latest.get("status", {}).get("jobsStatus", ())))
    ready_groups(team, lws, 1)
    left = uids(each for each in members(team, 6).values() if not gated(each))
    assert len(left) == 2 and left.items() <= before.items()
    team.api.delete(job)
    ready_groups(team, lws, 2)


def test_each_group_gets_a_rack_with_its_workers_in_the_order_of_their_indexes(team):
    team.create_global("Topology", "racks", spec={"levels": [{"nodeLabel": RACK}, {"nodeLabel": HOST}]})
    team.flavor("gpu", nodeLabels={"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}, topologyName=team.named("racks"))
    team.queue(quotas={"gpu": {"nvidia.com/gpu": 48}})
    asked = {f"{K}podset-required-topology": RACK, f"{K}podset-group-name": "all"}
    leader, worker = (server(annotations=asked, resources={"limits": {"nvidia.com/gpu": n}}) for n in (8, 4))
    team.reaches(
        team.submit("LeaderWorkerSet", "llm", lws_spec(2, 5, leader=leader, worker=worker), queue="main"), "Available"
    )
    nodes = [each["spec"]["nodeName"] for each in members(team, 10).values()]
    for group in (nodes[:5], nodes[5:]):
        assert len({each.rpartition("-")[0] for each in group}) == 1
        assert group[0] != group[1] == group[2] != group[3] == group[4]


def running(script, name="main"):
    return template() | {"spec": {"restartPolicy": "Never", "containers": [shell(script, name)]}}


def test_wrappers_around_a_pytorch_job_and_a_jobset_succeed(team):
    team.queue("laptop")
    listening = "python -c \"import socket; socket.create_server(('', $MASTER_PORT)).accept()\""
    calling = "until python -c \"import socket; socket.create_connection(('$MASTER_ADDR', $MASTER_PORT))\"; do :; done"
    scripts = {"Master": listening, "Worker": calling}
    roles = {role: replica() | {"template": running(script, "pytorch")} for role, script in scripts.items()}
    jobs = [
        replicated("first", pod=running("true")),
        replicated("then", 2, pod=running("true"), after={"first": "Complete"}),
    ]
    wrappers = [
        wrap(team, component("PyTorchJob", "torch", {"pytorchReplicaSpecs": roles}), name="torch", queue="laptop"),
        wrap(team, component("JobSet", "steps", {"replicatedJobs": jobs}), name="steps", queue="laptop"),
        example(team, "wrapped-job.yaml"),
    ]
    for each in wrappers:
        in_phase(team, each, "Succeeded", timeout=120)
        assert says(team.reaches(team.workload_of(each), "Finished"), "Finished") == ("True", "Succeeded")
    assert holds(team.child("JobSet", "steps"), "Completed")


def test_a_wrapper_whose_pod_keeps_failing_fails_and_frees_its_quota(team):
    team.queue(cpu=1)
    doomed = {"restartPolicy": "Never", "containers": [shell("exit 1", resources={"requests": {"cpu": 1}})]}
    wrapper = wrap(team, component("Pod", "doomed", doomed), queue="main", retryLimit=2, **QUICK)
    team.admitted(team.workload_of(wrapper))
    behind = team.workload("behind")
    in_phase(team, wrapper, "Failed", 2)
    team.admitted(behind)
    team.has("Pod")
