"""The manual's example, with real torch."""

import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.environments import TORCH, environment
from tests.support.laptop import laptop, shell
from tests.support.processes import processes_named
from tests.support.team import K, holds
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(1200)

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def machine(programs):
    with laptop(programs, environment(*TORCH)) as started:
        shutil.copytree(EXAMPLES, started.project / "examples")
        started.up("--fleet=none")
        yield started


def test_two_queued_pods_all_reduce_by_host_name(machine):
    kubectl = machine.kubectl
    kubectl("apply", "--filename", EXAMPLES / "laptop-queue.yaml", "--filename", EXAMPLES / "all-reduce-job.yaml")
    kubectl("wait", "job/all-reduce", "--for=condition=Complete", "--timeout=110s")
    log = kubectl("logs", "--selector=job-name=all-reduce", "--tail=-1")
    assert "rank 0 of 2: the sum is 3" in log and "rank 1 of 2: the sum is 3" in log
    assert [holds(each, "Admitted") for each in kubectl.get("workloads")["items"]] == [True]


def test_preemption_sends_sigterm_and_quota_returns_only_once_the_processes_are_gone(machine):
    team = machine.team()
    team.queue(cpu=2, preemption={"withinClusterQueue": "LowerPriority"})
    (machine.project / f"{team.namespace}.py").write_text("""
import os, signal, time
import torch.distributed as dist
signal.signal(signal.SIGTERM, lambda *_: print("saving a checkpoint", flush=True))
dist.init_process_group("gloo")
print("training", flush=True)
while not os.path.exists("/tmp/saved"):
    time.sleep(0.05)
""")
    service, job = yaml.safe_load_all((EXAMPLES / "all-reduce-job.yaml").read_text())
    pod = job["spec"]["template"]["spec"]
    pod["containers"][0]["command"][-1] = f"{team.namespace}.py"
    pod["terminationGracePeriodSeconds"] = 120
    team.create("Service", "all-reduce", spec=service["spec"])
    job = team.create("Job", "all-reduce", labels={f"{K}queue-name": "main"}, spec=job["spec"])
    pods = eventually(lambda: len(found := team.api.list("Pod", team.namespace)) == 2 and found)
    for each in pods:
        team.printed(each, "training", timeout=120)

    # It counts the processes of the other, which it sees through this machine's /proc.
    count = f"grep -la '{team.namespace}[.]py' /host/[0-9]*/cmdline 2>/dev/null | wc -l"
    main = shell(count, resources={"requests": {"cpu": 2}}, volumeMounts=[{"name": "proc", "mountPath": "/host"}])
    spec = {
        "restartPolicy": "Never",
        "containers": [main],
        "volumes": [{"name": "proc", "hostPath": {"path": "/proc"}}],
    }
    urgent = team.job("urgent", priority=team.priority_class("high", 10), pod={"spec": spec})
    for each in pods:
        team.printed(each, "saving a checkpoint")
    team.attempt("exec", pods[0]["metadata"]["name"], "--", "touch", "/tmp/saved")
    team.gone(pods[0])
    assert processes_named(f"{team.namespace}.py")
    assert holds(team.workload_of(job), "QuotaReserved") and not holds(team.workload_of(urgent), "QuotaReserved")

    team.attempt("exec", pods[1]["metadata"]["name"], "--", "touch", "/tmp/saved")
    team.api.patch(team.workload_of(job), {"spec": {"active": False}})
    (counter,) = eventually(lambda: team.api.list("Pod", team.namespace, labelSelector="job-name=urgent"))
    assert team.output(counter) == "0\n"


@pytest.mark.parametrize("launcher", ["python", pytest.param("torchrun", marks=pytest.mark.thorough)])
def test_a_submitted_script_finds_its_peers(machine, launcher):
    where = f"--namespace={machine.team().namespace}"
    machine.daily("submit", where, "--name=sum", "--nodes=2", "--", launcher, "examples/all_reduce.py")
    lines = machine.daily("logs", where, "sum").splitlines()
    assert {"[0] rank 0 of 2: the sum is 3", "[1] rank 1 of 2: the sum is 3"} <= set(lines)
