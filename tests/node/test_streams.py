"""Logs, exec and port forwarding: with kubectl, which ends up in SPDY, and over WebSockets, as Python's clients do."""

import http.client
import json
import os
import random
import re
import ssl
import subprocess
import urllib.request
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime, timedelta

import aiohttp
import pytest

from roadstead.kube.credentials import find_credentials
from tests.support.laptop import container, shell
from tests.support.waiting import eventually


@contextmanager
def running(laptop, team, *arguments, **pipes):
    command = [*laptop.kubectl.command, f"--namespace={team.namespace}", *arguments]
    with subprocess.Popen(command, **{"stdout": subprocess.PIPE, "text": True} | pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@asynccontextmanager
async def websocket(laptop, team, path, query):
    credentials = find_credentials(laptop.kubeconfig)
    url, tls = f"{credentials.server}/api/v1/namespaces/{team.namespace}/pods/{path}", (await credentials.proof()).tls
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(url, params=query, ssl=tls, protocols=["v4.channel.k8s.io"]) as socket,
    ):
        yield socket


def test_logs_can_be_followed_cut_and_stamped(team, shared_laptop):
    pod = team.pod("talks", "seq 3; printf 'go'; until [ -e /tmp/on ]; do sleep 0.05; done; echo es on; echo end")
    team.printed(pod, "go")
    with running(shared_laptop, team, "logs", "talks", "--follow", "--tail=2") as following:
        assert following.stdout.readline() == "3\n"
        later = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=1)
        eventually(lambda: datetime.now(UTC) > later)
        team.attempt("exec", "talks", "--", "touch", "/tmp/on")
        assert (following.stdout.read(), following.wait()) == ("goes on\nend\n", 0)
    assert team.log(pod, tailLines=0) == team.log(pod, sinceTime="2999-01-01T00:00:00Z") == ""
    assert team.log(pod, sinceTime=f"{later:%Y-%m-%dT%H:%M:%SZ}") == "end\n"  # and no half of a line
    assert team.log(pod, limitBytes=3, sinceSeconds=600) == "1\n2"
    assert re.fullmatch(r"\S+Z goes on\n\S+Z end\n", team.log(pod, timestamps="true", tailLines=2))
    assert "no previous log" in team.attempt("logs", "talks", "--previous").stderr


def test_the_previous_log_is_that_of_the_run_before(team):
    main = shell("[ -e /kept/ran ] && echo second && exec sleep 600; touch /kept/ran; echo first")
    main["volumeMounts"] = [{"name": "kept", "mountPath": "/kept"}]
    pod = team.pod("twice", main, volumes=[{"name": "kept", "emptyDir": {"medium": "Memory"}}], restartPolicy="Always")
    team.until(pod, lambda latest: container(latest)["restartCount"] == 1)
    assert (team.printed(pod, "second"), team.kubectl("logs", "twice", "--previous")) == ("second\n", "first\n")


def test_exec_carries_streams_exit_codes_and_a_terminal(team, shared_laptop):
    team.ready(team.pod("idle", shell("exec sleep 600", env=[{"name": "A", "value": "b"}])))
    result = team.attempt("exec", "idle", "--", "sh", "-c", "echo $A; echo err >&2; exit 5")
    assert (result.returncode, result.stdout, result.stderr.splitlines()[0]) == (5, "b\n", "err")
    large = random.Random(0).randbytes(2**21).hex()
    assert team.kubectl("exec", "-i", "idle", "--", "cat", input=large) == large
    assert "'nothing' was not found" in team.attempt("exec", "idle", "--", "nothing").stderr

    ours, theirs = os.openpty()
    subprocess.run(["stty", "rows", "31", "cols", "97"], stdin=theirs, check=True)
    script = "until [ \"$(stty size)\" = '31 97' ]; do sleep 0.05; done; echo sized > $(tty); exit 4"
    with running(
        shared_laptop, team, "exec", "-it", "idle", "--", "sh", "-c", script, stdin=theirs, stdout=theirs
    ) as run:
        assert (run.wait(60), b"sized" in os.read(ours, 1000)) == (4, True)
    os.close(ours)
    os.close(theirs)


def test_kubectl_run_attaches_with_or_without_a_terminal(team, shared_laptop):
    options = "--image=unused", "--restart=Never", "--quiet", "--command", "--"
    result = team.attempt("run", "piped", "-i", *options, "sh", "-c", "echo early; cat; exit 3", input="typed\n")
    assert (result.stdout, result.returncode) == ("early\ntyped\n", 3)

    ours, theirs = os.openpty()
    with running(shared_laptop, team, "run", "shell", "-it", *options, "sh", stdin=theirs, stdout=theirs) as run:
        while b"# " not in os.read(ours, 1000):
            pass
        os.write(ours, b"test -t 0 && exit 6\n")
        assert run.wait(60) == 6
    os.close(ours)
    os.close(theirs)


def test_port_forward_reaches_the_pods_localhost(team, shared_laptop):
    probe = {"exec": {"command": ["grep", "-q", ":1F40", "/proc/net/tcp"]}, "periodSeconds": 1}
    script = "cd /tmp; head -c 3000000 /dev/zero > big; exec python -m http.server -b 127.0.0.1"
    team.ready(team.pod("web", shell(script, readinessProbe=probe)))
    with running(shared_laptop, team, "port-forward", "--address=127.0.0.1", "web", ":8000") as forwarding:
        port = re.search(r":(\d+) ->", forwarding.stdout.readline())[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(3):
            assert direct.open(f"http://127.0.0.1:{port}/big", timeout=30).read() == bytes(3_000_000)


async def test_exec_and_port_forward_work_over_websockets(team, shared_laptop):
    echo = "import socket; c = socket.create_server(('', 7)); print('up'); c = c.accept()[0]; c.send(c.recv(9))"
    team.printed(team.pod("echo", f'python -uc "{echo}"; exec sleep 600'), "up")
    query = [*(("command", each) for each in ("sh", "-c", "head -n1; exit 2")), ("stdin", "1"), ("stdout", "1")]
    async with websocket(shared_laptop, team, "echo/exec", query) as socket:
        await socket.send_bytes(b"\x00line\n")
        *printed, last = [each.data async for each in socket]
    assert b"".join(each[1:] for each in printed) == b"line\n"
    assert (last[0], json.loads(last[1:])["details"]["causes"][0]["message"]) == (3, "2")

    async with websocket(shared_laptop, team, "echo/portforward", {"ports": "7"}) as socket:
        await socket.send_bytes(b"\x00ping")
        assert [each.data async for each in socket] == [b"\x00\x07\x00", b"\x01\x07\x00", b"\x00ping"]


def test_only_callers_whom_the_api_server_vouches_for_are_served(team, shared_laptop):
    team.ready(team.pod("idle", "exec sleep 600"))
    for command in (["logs", "idle"], ["exec", "idle", "--", "true"]):
        assert "Forbidden" in team.attempt(f"--as=system:serviceaccount:{team.namespace}:default", *command).stderr

    port = team.api.get({"kind": "Node", "metadata": {"name": "local"}})["status"]["daemonEndpoints"][
        "kubeletEndpoint"
    ]["Port"]
    pki = shared_laptop.state / "pki"

    def status_as(identity):
        tls = ssl.create_default_context(cafile=pki / "node-ca.crt")
        if identity:
            tls.load_cert_chain(pki / f"{identity}.crt", pki / f"{identity}.key")
        connection = http.client.HTTPSConnection("127.0.0.1", port, context=tls, timeout=30)
        connection.request("GET", f"/containerLogs/{team.namespace}/idle/main")
        return connection.getresponse().status

    assert status_as("node-client") == 200
    for identity in (None, "admin"):
        with pytest.raises(OSError):
            status_as(identity)
