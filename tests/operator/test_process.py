import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
import yaml

from roadstead.api.kueue.crds import KUEUE_KINDS
from tests.support.api import Api, Refused
from tests.support.callers import fetch, free_port, token_for
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import Team, holds
from tests.support.waiting import eventually


def refusal(*arguments):
    command = [sys.executable, "-m", "roadstead", "run", "--local", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
    return result.stderr


def test_a_missing_kubeconfig_is_one_sentence(tmp_path):
    assert f"no kubeconfig at {tmp_path}/none" in refusal("--kubeconfig", tmp_path / "none")


def test_a_wrong_configuration_key_is_one_sentence(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\nnamespce: x\n")
    assert "did you mean 'namespace'" in refusal("--kubeconfig", tmp_path / "none", "--config", config)


def test_an_unreachable_server_is_one_sentence(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{closed.getsockname()[1]}"
        clusters, contexts = (
            [{"name": "c", "cluster": {"server": server}}],
            [{"name": "c", "context": {"cluster": "c"}}],
        )
        kubeconfig = tmp_path / "kubeconfig"
        kubeconfig.write_text(yaml.safe_dump({"clusters": clusters, "contexts": contexts, "current-context": "c"}))
        assert f"Cannot reach the API server at {server} (connection refused)" in refusal("--kubeconfig", kubeconfig)


@pytest.fixture
def plane(control_plane):
    with control_plane() as started:
        yield started


def probes(operator, paths=("/healthz", "/readyz")):
    answers = [fetch(operator.url("health probes") + path) for path in paths]
    assert all((each.status == 200) == (each.text == "ok") for each in answers)
    return [each.text for each in answers]


def test_without_local_one_of_two_leads_and_waits_for_the_crds(plane):
    api = Api(plane.kubeconfig)
    api.create({"kind": "Namespace", "metadata": {"name": "kueue-system"}})
    with Operator(plane.kubeconfig, local=False) as first:
        assert "no webhooks are registered" in first.log
        second = Operator(plane.kubeconfig, local=False)
        second.spawn()
        try:
            eventually(lambda: "Waiting for the Lease" in second.log)
            team = Team(api)
            job = team.job("early", suspend=True)
            for kind in KUEUE_KINDS:
                team.until(api.create(kind.manifest()), lambda latest: holds(latest, "Established"))
            team.queue()
            team.started(job)
            assert not second.ready
            assert (probes(first), probes(second)) == (["ok", "ok"], ["ok", "waiting for the Lease"])
            token = token_for(team, {"nonResourceURLs": ["/metrics"]})
            leader, standby = (fetch(each.url("metrics"), token=token).text for each in (first, second))
            assert 'replica_role="leader"' in leader
            assert "roadstead_leader 1.0" in leader and "roadstead_leader 0.0" in standby
            assert "kueue_build_info" in standby and "cluster_queue" not in standby

            assert first.stop() == 0
            team.started(team.job("later", suspend=True))
            eventually(lambda: second.ready)
            assert probes(second) == ["ok", "ok"]
        finally:
            second.kill()


def test_it_is_alive_from_the_start_and_ready_once_it_has_read_the_cluster(plane):
    settings = {"health": {"livenessEndpointName": "alive", "readinessEndpointName": "/set/go"}}
    settings["metrics"] = {"bindAddress": "0"}
    with Proxy(plane) as proxy:
        held = proxy.hold_answer("GET", "/limitranges")
        operator = Operator(proxy.kubeconfig, settings)
        operator.spawn()
        try:
            eventually(lambda: held.hits, timeout=90)
            assert probes(operator, ("/alive", "/set/go", "/readyz")) == ["ok", "starting", "404: Not Found"]
            held.release()
            eventually(lambda: probes(operator, ["/set/go"]) == ["ok"])
            team = Team(Api(plane.kubeconfig))
            assert team.job("at-once")["spec"]["suspend"]
            urls = [each["url"].partition("//")[2] for each in operator.entries("Listening for")]
            assert [url.partition(":")[0] for url in urls] == ["127.0.0.1"] * 2  # and no metrics
        finally:
            operator.kill()


def test_a_port_in_use_is_one_sentence(api_server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        header = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
        (config := tmp_path / "config.yaml").write_text(yaml.safe_dump(header | {"metrics": {"bindAddress": address}}))
        sentence = refusal("--kubeconfig", api_server.kubeconfig, "--config", config, "--log-level=error")
    assert f"Cannot serve metrics on {address} (address already in use); set another metrics.bindAddress" in sentence


@contextmanager
def kube_proxy(port, is_ready):
    """Stands in for a Service with a selector: it passes connections on to `port`, but only while the pod is ready."""

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def relay(near, *_):
        with suppress(OSError):
            if is_ready():
                with socket.create_connection(("127.0.0.1", port)) as far:
                    threading.Thread(target=pump, args=(near, far), daemon=True).start()
                    pump(far, near)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def test_behind_a_service_it_is_not_ready_too_early_and_does_not_leave_too_early_when_it_fails(plane):
    api, webhook, health = Api(plane.kubeconfig), free_port(), f"127.0.0.1:{free_port()}"
    with Operator(plane.kubeconfig, options=["--log-format=text", "--log-level=warning"]) as installer:
        team = Team(api)
        assert installer.log == "roadstead is ready\n"

    def is_ready():
        with suppress(OSError):
            return fetch(f"http://{health}/readyz").status == 200

    with kube_proxy(webhook, is_ready) as port:
        spec = {"type": "ExternalName", "externalName": "127.0.0.1", "ports": [{"port": port}], "selector": {"a": "b"}}
        home = Team(api)
        home.create("Service", "kueue-webhook-service", spec=spec)
        settings = {"webhook": {"port": webhook}, "health": {"healthProbeBindAddress": health}}
        operator = Operator(plane.kubeconfig, settings | {"namespace": home.namespace}, local=False)
        operator.spawn()
        try:
            eventually(is_ready, timeout=90)
            configuration = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/roadstead"
            assert all("service" in each["clientConfig"] for each in api.call("GET", configuration)["webhooks"])
            eventually(lambda: operator.ready)
            with pytest.raises(Refused, match="cannot be negative"):
                team.queue(cpu=-1)

            (lease,) = api.list("Lease", home.namespace)
            api.patch(lease, {"spec": {"holderIdentity": "another"}})
            eventually(lambda: not is_ready())
            operator.process.terminate()  # A pod that is not ready is the first to be replaced.
            for _ in range(20):
                assert fetch(f"https://127.0.0.1:{webhook}/convert").status == 405
            assert operator.process.wait(60) == 1 and "could not be renewed in time" in operator.log
        finally:
            operator.kill()
