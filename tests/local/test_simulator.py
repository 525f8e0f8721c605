"""The simulated kubelets, against the real kube-scheduler and kube-controller-manager."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import pytest

from roadstead.local.fleet import parse_fleet
from roadstead.local.simulator import simulate_fleet
from tests.support.kubectl import Kubectl
from tests.support.waiting import eventually_async

FLEET = "racks=1,nodes=2"


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane(controllers=True) as plane:
        yield plane


@pytest.fixture(scope="module")
def kubectl(plane):
    return Kubectl(plane.programs, plane.kubeconfig)


@asynccontextmanager
async def simulating(plane, fleet=FLEET):
    ready = asyncio.Event()
    task = asyncio.create_task(simulate_fleet(plane.kubeconfig, parse_fleet(fleet), ready))
    try:
        await eventually_async(lambda: ready.is_set() or task.done())
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


@pytest.fixture
async def fleet(plane):
    async with simulating(plane):
        yield


def pod(name, restart="Never", finalizers=(), spec=None, **script):
    annotations = {f"roadstead.dev/simulated-{key.replace('_', '-')}": text for key, text in script.items()}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "annotations": annotations, "finalizers": finalizers},
        "spec": {"restartPolicy": restart, "containers": [{"name": "main", "image": "none"}], **(spec or {})},
    }


async def in_phase(kubectl, name, phase):
    def check():
        status = kubectl.get("pod", name)["status"]
        assert status["phase"] == phase
        return status

    return await eventually_async(check)


def exit_code(status):
    return status["containerStatuses"][0]["state"]["terminated"]["exitCode"]


def readiness(kubectl, kind, name):
    return next(each["status"] for each in kubectl.get(kind, name)["status"]["conditions"] if each["type"] == "Ready")


def set_readiness(kubectl, kind, name, status, reason):
    change = {"status": {"conditions": [{"type": "Ready", "status": status, "reason": reason}]}}
    kubectl("patch", kind, name, "--subresource=status", f"--patch={json.dumps(change)}")


async def test_each_start_matches_the_nodes_to_the_fleet_and_keeps_what_users_added(plane, kubectl):
    kubectl.apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "mine"}, "spec": {"unschedulable": True}})
    async with simulating(plane, "racks=2,nodes=1,gpus=4+gpus=0,racks=1,nodes=1"):
        nodes = {node["metadata"]["name"]: node for node in kubectl.get("nodes")["items"]}
    assert nodes.keys() == {"gpu-r1-n1", "gpu-r2-n1", "cpu-r1-n1", "mine"}
    assert nodes["gpu-r1-n1"]["status"]["allocatable"]["nvidia.com/gpu"] == "4"
    assert "taints" not in nodes["gpu-r1-n1"]["spec"]
    assert "nvidia.com/gpu" not in json.dumps(nodes["cpu-r1-n1"])

    kubectl("label", "node", "gpu-r1-n1", "owner=me")
    async with simulating(plane, "name=gpu,racks=1,nodes=1,gpus=0"):
        kept, mine = kubectl.get("nodes")["items"]
    assert (kept["metadata"]["labels"]["owner"], mine["metadata"]["name"]) == ("me", "mine")
    assert "nvidia.com/gpu" not in json.dumps(kept)


async def test_a_lease_is_renewed_once_it_is_old(fleet, kubectl):
    lease = ("--namespace=kube-node-lease", "lease", "gpu-r1-n1")
    await eventually_async(lambda: kubectl("get", *lease, "--ignore-not-found"))
    kubectl("patch", *lease, '--patch={"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}')
    await eventually_async(lambda: not kubectl.get(*lease)["spec"]["renewTime"].startswith("2020"))


async def test_a_node_whose_heartbeats_were_missed_recovers(fleet, kubectl):
    set_readiness(kubectl, "node", "gpu-r1-n1", "Unknown", "NodeStatusUnknown")
    await eventually_async(lambda: readiness(kubectl, "node", "gpu-r1-n1") == "True")


async def test_a_node_that_a_user_fails_stays_so_and_recovers_with_its_pods_at_the_next_start(plane, kubectl):
    async with simulating(plane):
        kubectl.apply(pod("survivor", "Always", spec={"nodeName": "gpu-r1-n2"}))
        await in_phase(kubectl, "survivor", "Running")
        set_readiness(kubectl, "node", "gpu-r1-n2", "False", "Drill")
        set_readiness(kubectl, "pod", "survivor", "False", "Drill")  # as the controller-manager would
        kubectl.apply(pod("bystander", runtime="0", spec={"nodeName": "gpu-r1-n1"}))
        await in_phase(kubectl, "bystander", "Succeeded")
        assert readiness(kubectl, "node", "gpu-r1-n2") == readiness(kubectl, "pod", "survivor") == "False"
    async with simulating(plane):
        await eventually_async(lambda: readiness(kubectl, "pod", "survivor") == "True")


async def test_pods_end_as_their_annotations_say(fleet, kubectl):
    kubectl.apply(pod("good", runtime="2s"), pod("bad", runtime="0", exit_code="3"))
    assert exit_code(await in_phase(kubectl, "good", "Succeeded")) == 0
    assert exit_code(await in_phase(kubectl, "bad", "Failed")) == 3


async def test_a_running_pod_follows_a_changed_annotation(fleet, kubectl):
    kubectl.apply(pod("long", runtime="1h"))
    await in_phase(kubectl, "long", "Running")
    assert readiness(kubectl, "pod", "long") == "True"
    kubectl("annotate", "--overwrite", "pod", "long", "roadstead.dev/simulated-runtime=0")
    await in_phase(kubectl, "long", "Succeeded")


async def test_a_deleted_pod_fails_and_is_removed(fleet, kubectl):
    kubectl.apply(pod("server", "Always", finalizers=["example.com/look"], shutdown="1s"))
    await in_phase(kubectl, "server", "Running")
    kubectl("delete", "pod", "server", "--wait=false", "--grace-period=3600")
    assert exit_code(await in_phase(kubectl, "server", "Failed")) == 143
    kubectl("patch", "pod", "server", '--patch={"metadata": {"finalizers": null}}')
    await eventually_async(lambda: not kubectl("get", "pod", "server", "--ignore-not-found"))


async def test_an_unreadable_annotation_gives_a_warning(fleet, kubectl):
    kubectl.apply(pod("puzzled", runtime="soon"))
    selector = "--field-selector=involvedObject.name=puzzled,type=Warning,reason=InvalidAnnotation"
    (warning,) = await eventually_async(lambda: kubectl.get("events", selector)["items"])
    assert warning["message"].startswith("roadstead.dev/simulated-runtime is ignored: 'soon' is not a duration")


async def test_a_pod_on_another_node_is_left_alone(fleet, kubectl):
    kubectl.apply(pod("elsewhere", spec={"nodeName": "real"}), pod("here", runtime="0"))
    await in_phase(kubectl, "here", "Succeeded")
    assert kubectl.get("pod", "elsewhere")["status"]["phase"] == "Pending"
