import base64
import json
import os

import pytest
import yaml

from roadstead.kube.credentials import find_credentials
from roadstead.kube.kubeconfig import (
    MAX_BYTES,
    Cluster,
    Destination,
    KubeconfigError,
    User,
    kubeconfig_paths,
    read_kubeconfig,
)

PLAIN = """\
apiVersion: v1
kind: Config
current-context: work
clusters:
- name: lab
  cluster:
    server: https://127.0.0.1:6443
    certificate-authority-data: YXV0aG9yaXR5
users:
- name: ann
  user:
    token: secret
contexts:
- name: work
  context: {cluster: lab, user: ann, namespace: team-a}
"""
EXPECTED = Destination(
    Cluster(server="https://127.0.0.1:6443", certificate_authority_data=b"authority"), User(token="secret"), "team-a"
)

MINIKUBE = """\
apiVersion: v1
clusters:
- cluster:
    certificate-authority: /home/ann/.minikube/ca.crt
    extensions:
    - extension:
        last-update: Tue, 03 Mar 2026 09:15:02 CET
        created: 2026-03-03T08:15:02Z
        provider: minikube.sigs.k8s.io
        version: v1.37.0
      name: cluster_info
    server: https://127.0.0.1:32771
  name: minikube
contexts:
- context:
    cluster: minikube
    extensions:
    - extension:
        last-update: Tue, 03 Mar 2026 09:15:02 CET
      name: context_info
    namespace: default
    user: minikube
  name: minikube
current-context: minikube
kind: Config
preferences: {}
users:
- name: minikube
  user:
    client-certificate: /home/ann/.minikube/profiles/minikube/client.crt
    client-key: /home/ann/.minikube/profiles/minikube/client.key
"""

PLUGIN = """\
exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args: null
      command: COMMAND
      env: null
      installHint: Install it for use with kubectl by following
        the guide.
      interactiveMode: IfAvailable
      provideClusterInfo: true"""


@pytest.fixture
def save(tmp_path):
    def write(text, name="config"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param(json.dumps(yaml.safe_load(PLAIN), indent="\t"), id="json"),
        pytest.param(PLAIN.replace("\n", "\r\n").encode("utf-16"), id="powershell"),
        pytest.param(f"\ufeff---\n# ours\n{PLAIN}preferences: {{}}\nextensions: null\n...\n", id="decorated"),
        pytest.param(PLAIN.replace("secret", "secret\n    exec: null\n    as-groups:\n    username: ''"), id="nulls"),
        pytest.param(PLAIN.replace("YXV0aG9yaXR5", "|\n      YXV0aG\n      9yaXR5"), id="wrapped-base64"),
        pytest.param("x: &ann {token: secret}\n" + PLAIN.replace("token: secret", "<<: *ann"), id="merge-key"),
        pytest.param(PLAIN.replace("- name: lab", "- name: &c lab").replace("cluster: lab", "cluster: *c"), id="alias"),
        pytest.param(PLAIN + "- name: broken\n  context: {cluster: 7}\n- context: null\n", id="broken-neighbours"),
    ],
)
def test_spellings_of_one_kubeconfig(save, text):
    assert read_kubeconfig([save(text)]) == EXPECTED


def test_what_minikube_writes(save):
    destination = read_kubeconfig([save(MINIKUBE)])
    assert destination.cluster.certificate_authority == "/home/ann/.minikube/ca.crt"
    assert destination.cluster.extensions[0].extension["created"] == "2026-03-03T08:15:02Z"
    assert destination.user.client_key == "/home/ann/.minikube/profiles/minikube/client.key"


def test_a_kubeconfig_with_hundreds_of_clusters(save):
    authority = base64.b64encode(bytes(1200)).decode()
    others = "".join(f"- name: c{n}\n  cluster:\n    certificate-authority-data: {authority}\n" for n in range(700))
    assert read_kubeconfig([save(PLAIN.replace("clusters:\n", f"clusters:\n{others}"))]) == EXPECTED


def test_a_context_needs_neither_user_nor_namespace(save):
    path = save(PLAIN + "- name: open\n  context: {cluster: lab}\n")
    assert read_kubeconfig([path], "open") == Destination(EXPECTED.cluster, User(), "default")


def test_of_several_files_the_first_to_name_a_thing_wins(save, tmp_path):
    unset = save("clusters: null\ncontexts: null\nusers: null\ncurrent-context: ''\n", "unset")
    first = save("current-context: work\nusers:\n- name: ann\n  user: {username: first}\n", "first")
    last = save(PLAIN.replace("current-context: work", "current-context: other"), "last")
    destination = read_kubeconfig([tmp_path / "absent", save("", "empty"), unset, first, last])
    assert destination == Destination(EXPECTED.cluster, User(username="first"), "team-a")


def test_paths_are_relative_to_the_file_that_has_them(save, tmp_path, monkeypatch):
    save("users:\n- name: ann\n  user: {client-certificate: a.crt, client-key: /b.key, tokenFile: t}\n", "users/config")
    save(PLAIN.replace("-data: YXV0aG9yaXR5", ": pki/ca.crt"), "clusters/config")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["users/config", "", "clusters/config"]))
    destination = read_kubeconfig(kubeconfig_paths(None))
    assert destination.cluster.certificate_authority == f"{tmp_path}/clusters/pki/ca.crt"
    assert destination.user == User(
        client_certificate=f"{tmp_path}/users/a.crt", client_key="/b.key", token_file=f"{tmp_path}/users/t"
    )


@pytest.mark.parametrize(("command", "run"), [("aws", "aws"), ("./bin/login", "{}/bin/login"), ("/bin/x", "/bin/x")])
def test_a_plugin_is_beside_the_file_only_if_its_command_is_a_relative_path(save, tmp_path, command, run):
    plugin = read_kubeconfig([save(PLAIN.replace("token: secret", PLUGIN.replace("COMMAND", command)))]).user.exec
    assert (plugin.command, plugin.args, plugin.env) == (run.format(tmp_path), (), ())


def test_the_option_wins_over_the_variable_and_that_over_the_usual_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "variable"))
    assert kubeconfig_paths(tmp_path / "option") == [tmp_path / "option"]
    assert kubeconfig_paths(None) == [tmp_path / "variable"]
    monkeypatch.setenv("KUBECONFIG", "")
    assert kubeconfig_paths(None) == [tmp_path / ".kube/config"]


def problem_with(path, context=None):
    with pytest.raises(KubeconfigError) as failure:
        find_credentials(path, context)
    message = str(failure.value)
    assert message.isprintable()
    assert message.endswith((".", "?"))
    return message.replace(str(path), "FILE")


def test_a_file_that_is_missing_or_is_a_folder(tmp_path):
    assert problem_with(tmp_path / "absent") == (
        "There is no kubeconfig at FILE; give one with --kubeconfig, or start a cluster with `roadstead up`."
    )
    assert problem_with(tmp_path) == (
        "Cannot use the kubeconfig FILE: is a directory; correct it or give another with --kubeconfig."
    )


def test_an_unknown_context(save):
    assert problem_with(save(PLAIN), "wrok") == "The kubeconfig FILE has no context 'wrok'; did you mean 'work'?"
    assert problem_with(save(PLAIN), "\x1b[2J").endswith("`kubectl config view` shows what it has.")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "FILE has no current context; choose one with --context."),
        (PLAIN.replace("  user:", " user:"), "FILE: line 11 is not valid YAML"),
        (PLAIN.replace("    token", "\ttoken"), "FILE: line 12 is not valid YAML, as it has an invisible tab"),
        ("just some words", "FILE: Expected `object`, got `str`"),
        (b"\x89PNG\r\n", "FILE: line 1 is not Unicode text"),
        (PLAIN.replace("cluster: lab", "cluster: gone"), "FILE has no cluster 'gone'"),
        (PLAIN.replace("user: ann", "user: bob"), "FILE has no user 'bob'"),
        (PLAIN.replace("YXV0aG9yaXR5", "DATA+OMITTED"), "in the cluster 'lab': its secrets are left out"),
        (PLAIN.replace("secret", "REDACTED"), "in the user 'ann': its secrets are left out"),
        (PLAIN.replace("YXV0aG9yaXR5", "-----BEGIN"), "base64 encoded string - at `$.certificate-authority-data`"),
        (PLAIN.replace("https://127.0.0.1:6443", "''"), "server '' is not an address; write it as"),
        (PLAIN.replace("6443", "port"), "server 'https://127.0.0.1:port' is not an address; write it as"),
        (PLAIN.replace("127.0.0.1", "<your host>"), "server 'https://<your host>:6443' is not an address; write it as"),
        (PLAIN.replace("token: secret", "auth-provider: {name: gcp}"), "switch to an exec plugin"),
        (b" " * (MAX_BYTES + 1), "FILE: it is larger than 16 MiB"),
    ],
    ids=lambda value: value if len(value) < 80 and isinstance(value, str) else "",
)
def test_a_kubeconfig_that_cannot_be_used(save, text, problem):
    message = problem_with(save(text))
    assert problem in message
    assert message.count("; ") == 1
