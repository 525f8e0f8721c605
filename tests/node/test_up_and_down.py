"""Clusters of their own, beside the shared one."""

import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.api import Api
from tests.support.laptop import container, laptop, shell
from tests.support.processes import processes_in, processes_named
from tests.support.waiting import eventually

# A user namespace in which no further one can be made.
FORBIDDEN = """
import os, sys
from roadstead.local.node.sandbox import linux
linux.become(0, 0)
linux.write_setting("/proc/sys/user/max_user_namespaces", "0")
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def machine(programs):
    with laptop(programs) as made:
        yield made


@pytest.fixture
def own_server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"a data set")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def stubborn(team, name="stubborn", **spec):
    """It has a child that leaves its session, and neither heeds SIGTERM."""
    script = f"trap '' TERM; setsid sh -c 'while :; do sleep 1; done' {team.namespace} & echo up; wait"
    pod = team.pod(name, script, terminationGracePeriodSeconds=600, **spec)
    team.printed(pod, "up")
    assert processes_named(team.namespace)
    return pod


def traces(machine, team):
    mounts = [line for line in Path("/proc/self/mountinfo").read_text().splitlines() if str(machine.home) in line]
    interfaces = [name for _, name in socket.if_nameindex() if name.startswith("pod")]
    return [*processes_in(machine.home).values(), *processes_named(team.namespace), *mounts, *interfaces]


def test_a_second_cluster_has_a_route_out_leaves_nothing_and_goes_on_after_a_restart(machine, own_server, team):
    neighbour = team.ready(team.pod("neighbour", "exec sleep 600"))
    machine.up("--fleet=none", "--network")
    own = machine.team()
    url = f"http://host.roadstead.internal:{own_server}"
    fetch = f"""python -c "import urllib.request as web; print(web.urlopen('{url}').read().decode())" """
    fetched = own.pod("fetch", fetch)
    assert own.output(fetched) == "a data set\n"
    once = stubborn(own)
    counts = shell("echo run >> /kept/runs; cat /kept/runs; exec sleep 600")
    counts["volumeMounts"] = [{"name": "kept", "mountPath": "/kept"}]
    always = own.ready(own.pod("always", counts, restartPolicy="Always", volumes=[{"name": "kept", "emptyDir": {}}]))
    own.printed(always, "run")

    machine.run("down")
    assert traces(machine, own) == []
    assert container(team.api.get(neighbour))["state"].keys() == {"running"}

    machine.up()
    own.api = machine.api
    assert container(own.in_phase(once, "Failed"))["state"]["terminated"]["reason"] == "ContainerStatusUnknown"
    own.until(always, lambda latest: container(latest)["restartCount"] == 1 and container(latest)["ready"])
    own.printed(always, "run\nrun\n")
    assert own.log(fetched) == "a data set\n"
    assert "Name or service not known" in own.log(own.in_phase(own.pod("again", fetch), "Failed"))


def test_nothing_outlives_a_killed_up(machine):
    with machine.start("up", "--fleet=none") as up:
        try:
            assert any("Ctrl-C" in line for line in up.stdout), up.stderr.read()
            machine.api = Api(machine.kubeconfig)
            stubborn(team := machine.team())
        finally:
            up.kill()
    eventually(lambda: traces(machine, team) == [])


def test_without_user_namespaces_it_says_so_and_simulates_every_pod(machine):
    output, errors = machine.run("up", "--detach", through=[sys.executable, "-c", FORBIDDEN])
    assert errors.startswith("Every pod is simulated, because this machine forbids user namespaces")
    assert (errors.count("\n"), "all simulated" in output) == (1, True)
    machine.api = Api(machine.kubeconfig)
    team = machine.team()
    pod = team.in_phase(team.pod("any", {"name": "main", "image": "busybox"}), "Running", "Succeeded")
    assert pod["spec"]["nodeName"].startswith("gpu-")
