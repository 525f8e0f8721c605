import socket
import subprocess
import sys

import pytest
import yaml

from roadstead.api.kueue.crds import KUEUE_KINDS
from tests.support.api import Api
from tests.support.operator import Operator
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

            assert first.stop() == 0
            team.started(team.job("later", suspend=True))
            assert second.ready
        finally:
            second.kill()
