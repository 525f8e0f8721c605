"""A rack-required Job on `roadstead up`, where the real kube-scheduler binds and the real controllers replace pods."""

from pathlib import Path

from tests.support.kubectl import Kubectl
from tests.support.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "examples/rack-job.yaml"


def test_a_job_runs_in_one_rack_and_recovers_from_the_loss_of_a_node(roadstead, programs):
    def running_without(lost=None):
        pods = [each for each in kubectl.get("pods")["items"] if each["status"]["phase"] == "Running"]
        nodes = [each["spec"]["nodeName"] for each in pods]
        assert len(nodes) == 4 and lost not in nodes, nodes
        assert len({name.rpartition("-")[0] for name in nodes}) == 1, nodes
        return {each["metadata"]["uid"]: each["spec"]["nodeName"] for each in pods}

    roadstead("up", "--detach", "--fleet=racks=2,nodes=3")
    kubectl = Kubectl(programs, roadstead.kubeconfig)
    kubectl("apply", "--filename", EXAMPLE)
    before = eventually(running_without, 60)

    lost = min(before.values())
    kubectl("delete", "node", lost)
    after = eventually(lambda: running_without(lost), 180)
    assert {uid: node for uid, node in before.items() if node != lost}.items() < after.items()
    (workload,) = kubectl.get("workloads")["items"]
    assert "schedulingStats" not in workload["status"]
