"""Each mistake gets one sentence on standard error, which `Roadstead.refusal` checks."""

import socket

import pytest


@pytest.mark.parametrize("command", ["queues", "jobs", "run"])
def test_a_missing_kubeconfig(roadstead, command):
    assert roadstead.refusal(command).startswith(f"There is no kubeconfig at {roadstead.kubeconfig};")


@pytest.mark.parametrize("command", ["queues", "jobs"])
def test_a_cluster_without_the_crds(roadstead, bare_cluster, command):
    sentence = roadstead.refusal(command, "--kubeconfig", bare_cluster.kubeconfig)
    assert "has no CRD that serves" in sentence
    assert "install Roadstead" in sentence


@pytest.fixture(scope="module")
def bare_cluster(control_plane):
    with control_plane() as plane:
        yield plane


def test_an_unknown_context(roadstead, bare_cluster):
    assert "has no context 'moon'" in roadstead.refusal(
        "jobs", "--kubeconfig", bare_cluster.kubeconfig, "--context=moon"
    )


def test_a_name_that_no_namespace_can_have(roadstead):
    assert roadstead.refusal("jobs", "-n", "Team A").startswith("'Team A' cannot be a namespace;")


def test_a_bad_option_is_refused_before_anything_is_made(roadstead):
    assert roadstead.refusal("up", "--pods=fake") == "Invalid --pods: 'fake' is neither real nor simulated."
    assert roadstead.refusal("up", "--mount=/no/such:rw") == "Invalid --mount: '/no/such' is not a folder."
    assert roadstead.refusal("up", "--fleet=gpu=8").startswith("Invalid --fleet: 'gpu' is not a key;")
    assert not roadstead.folder.exists()


def test_a_wrong_configuration_key_is_refused_before_anything_is_made(roadstead, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\nfairShareing: {}\n")
    assert "fairShareing" in roadstead.refusal("up", "--config", config)
    assert not roadstead.folder.exists()


def test_a_folder_with_other_files_is_left_alone(roadstead, tmp_path):
    assert "holds files that are not a cluster's" in roadstead.refusal("up", "--dir", tmp_path)
    assert list(tmp_path.iterdir()) == [roadstead.temporary]


def test_a_failed_download(roadstead, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{deaf.getsockname()[1]}/conda-forge"
        env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "ROADSTEAD_BIN_DIR": "", "ROADSTEAD_CONDA_CHANNEL": mirror}
        assert roadstead.refusal("demo", env=env).startswith(f"Cannot download Kubernetes 1.34 from {mirror}")


@pytest.mark.usefixtures("programs")
@pytest.mark.parametrize("command", [("demo",), ("up", "--detach")], ids=" ".join)
def test_a_program_that_does_not_start(roadstead, tmp_path, command):
    etcd = tmp_path / "etcd"
    etcd.write_text("#!/bin/sh\necho 'disk on fire'; exit 1\n")
    etcd.chmod(0o700)
    sentence = roadstead.refusal(*command, env={"ROADSTEAD_BIN_DIR": str(tmp_path)})
    assert sentence.startswith("etcd stopped (disk on fire);")
    assert str(roadstead.temporary) not in sentence


def test_down_without_a_cluster_is_no_error(roadstead):
    assert roadstead("down") == f"No cluster is running in {roadstead.folder}.\n"
