"""The unmodified CodeFlare SDK, on the default configuration."""

import re
from itertools import takewhile

import pytest

from tests.kinds.lab import name_of
from tests.node.rays import EXAMPLES, PATIENCE, RayUsers, ray_laptop
from tests.support.environments import CODEFLARE
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(1200)

# It asks Ray's client server with the certificate that the pod has, without one, and without TLS.
CALLER = """
import os, grpc
from ray.core.generated import ray_client_pb2 as messages, ray_client_pb2_grpc as stubs
ca, key, own = (open(os.environ[f"RAY_TLS_{each}"], "rb").read() for each in ("CA_CERT", "SERVER_KEY", "SERVER_CERT"))
address = "notebook-head-svc.default.svc:10001"
for name, channel in {
    "certified": grpc.secure_channel(address, grpc.ssl_channel_credentials(ca, key, own)),
    "anonymous": grpc.secure_channel(address, grpc.ssl_channel_credentials(ca)),
    "plain": grpc.insecure_channel(address),
}.items():
    try:
        ping = messages.ClusterInfoRequest(type=messages.ClusterInfoType.PING)
        stubs.RayletDriverStub(channel).ClusterInfo(ping, timeout=30, metadata=[("client_id", name)])
        print(name, "is let in")
    except grpc.RpcError as error:
        print(name, "gets", error.code().name)
"""
PAUSE = "print('paused', flush=True); input()\ncluster.down()"


def test_the_sdk_finds_the_queue_and_runs_a_job_and_a_client_without_a_certificate_is_turned_away(programs):
    script = (EXAMPLES / "codeflare_cluster.py").read_text().replace("cluster.down()", PAUSE)
    with ray_laptop(programs, CODEFLARE, caller=CALLER, notebook=script) as machine:
        machine.kubectl("apply", "--filename", EXAMPLES / "laptop-queue.yaml")
        port = re.search(r"localhost:(\d+)", machine.welcome)[1]
        with machine.start_python("notebook.py", ALL_PROXY=f"http://127.0.0.1:{port}") as sdk:
            try:
                output = "".join(takewhile(lambda line: line != "paused\n", sdk.stdout))
                assert "It is READY" in output and re.search("Tasks ran on notebook-head-.* notebook-small", output), (
                    output
                )
                assert "Client TLS configuration ready" in output and "Could not" not in output

                (workload,) = machine.api.list("Workload", "default")
                assert workload["status"]["admission"]["clusterQueue"] == "laptop"
                (worker,) = machine.api.list("Pod", "default", labelSelector="ray.io/node-type=worker")
                answers = machine.kubectl("exec", name_of(worker), "--", "python", "caller.py").splitlines()
                assert answers == ["certified is let in", "anonymous gets UNAVAILABLE", "plain gets UNAVAILABLE"]

                # In a pod, as in a notebook, the dashboard's host needs no proxy.
                team, url = RayUsers(machine), "http://ray-dashboard-notebook-default.localhost/api/version"
                asking = f"python -c \"import urllib.request as web; print(web.urlopen('{url}').read())\""
                assert "ray_version" in team.output(team.pod("asker", asking))
                sdk.communicate("\n", PATIENCE)
            finally:
                sdk.kill()
        assert sdk.returncode == 0
        kinds = "RayCluster", "Pod", "Workload", "Ingress", "Secret"
        eventually(lambda: not any(machine.api.list(kind, "default") for kind in kinds), PATIENCE)
