"""`roadstead up` and `down`, with plain kubectl."""

import os
import signal

import pytest

from tests.cli.manifests import cluster_queue, job, kueue, local_queue
from tests.support.kubectl import Kubectl
from tests.support.processes import pid_of, processes_in
from tests.support.shared import shared
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("programs")

KINDS = "resourceflavors,clusterqueues,localqueues,workloads,jobs,pods,nodes"


def own_manifests(kubectl):
    kubectl.apply(kueue("ResourceFlavor", "h100"), cluster_queue("lab", "h100", 8), local_queue("default", "q", "lab"))
    kubectl.apply(*(job("default", name, "q", gpus=4, pods=2, runtime="1s") for name in ("first", "second")))
    return 2


def upstream_examples(kubectl):
    examples = shared("upstream/examples/kueue")
    kubectl("apply", "--filename", examples / "getting-started-quick-start-setup.yaml")
    for name in ("getting-started-quick-start-job.yaml", "jobs-sample-job.yaml"):
        kubectl("create", "--filename", examples / name)
    return 2


def identities(kubectl):
    return {(each["kind"], each["metadata"]["name"], each["metadata"]["uid"]) for each in kubectl.get(KINDS)["items"]}


def read_until(process, words):
    assert any(words in line for line in process.stdout), process.stderr.read()


@pytest.mark.parametrize("submit", [own_manifests, pytest.param(upstream_examples, marks=pytest.mark.thorough)])
def test_queued_jobs_complete_and_everything_survives_down_and_up(roadstead, programs, submit):
    if submit is upstream_examples:
        shared("upstream/examples/kueue")
    options = "--fleet=racks=1,nodes=2", f"--pods={'simulated' if submit is upstream_examples else 'real'}"
    assert f"export KUBECONFIG={roadstead.kubeconfig}" in roadstead("up", "--detach", *options)
    kubectl = Kubectl(programs, roadstead.kubeconfig)
    submitted = submit(kubectl)
    kubectl("wait", "jobs", "--all", "--for=condition=Complete", "--timeout=90s")
    kubectl("wait", "workloads", "--all", "--for=condition=Finished", "--timeout=90s")
    assert [bool(each["status"]["admission"]) for each in kubectl.get("workloads")["items"]] == [True] * submitted
    before = identities(kubectl)
    assert "already running" in roadstead.refusal("up")

    assert roadstead("down").startswith("Stopped")
    assert processes_in(roadstead.home) == {}
    assert roadstead.refusal("queues").startswith("Cannot reach the API server at https://127.0.0.1:")

    assert "nodes: 2, GPUs: 16" in (welcome := roadstead("up", "--detach"))
    assert submit is own_manifests or "all simulated" in welcome
    assert identities(kubectl) == before
    queue = kubectl.get("localqueues")["items"][0]["metadata"]["name"]
    kubectl.apply(job("default", "later", queue, gpus=0, runtime="0"))
    kubectl("wait", "job/later", "--for=condition=Complete", "--timeout=90s")


def test_a_dead_operator_is_replaced_and_ctrl_c_stops_everything(roadstead):
    log = roadstead.folder / "logs/operator.log"
    with roadstead.start("up") as up:
        read_until(up, "Ctrl-C")
        os.kill(pid_of(roadstead.home, "run --local"), signal.SIGKILL)
        eventually(lambda: log.read_text().count("roadstead is ready") == 2)
        os.killpg(up.pid, signal.SIGINT)
        assert up.wait() == 0
    assert processes_in(roadstead.home) == {}


@pytest.mark.parametrize("options", [(), ("--detach",)], ids=["attached", "detached"])
def test_ctrl_c_during_the_start_leaves_no_process(roadstead, options):
    with roadstead.start("up", *options) as up:
        eventually(lambda: any("kube-apiserver" in line for line in processes_in(roadstead.home).values()))
        os.killpg(up.pid, signal.SIGINT)
        assert "Traceback" not in up.communicate()[1]
        assert up.returncode != 0
    assert processes_in(roadstead.home) == {}


def test_no_process_outlives_a_killed_up(roadstead):
    with roadstead.start("up", "--fleet=none") as up:
        read_until(up, "Ctrl-C")
        assert processes_in(roadstead.home)
        up.kill()
    eventually(lambda: not processes_in(roadstead.home))


def test_the_death_of_a_kubernetes_program_stops_the_rest_and_is_named(roadstead):
    with roadstead.start("up") as up:
        read_until(up, "Ctrl-C")
        os.kill(pid_of(roadstead.home, "kube-scheduler"), signal.SIGKILL)
        (sentence,) = up.communicate()[1].splitlines()
    assert (up.returncode, processes_in(roadstead.home)) == (1, {})
    assert sentence.startswith("kube-scheduler stopped (signal 9")
