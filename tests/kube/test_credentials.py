import asyncio
import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from roadstead.api.meta import Object, Resource
from roadstead.api.model import decode
from roadstead.kube import credentials, exec_plugin
from roadstead.kube.certificates import issue, key_pem
from roadstead.kube.client import ApiError, Client, path_of
from roadstead.kube.credentials import Credentials, in_cluster
from roadstead.kube.kubeconfig import (
    Cluster,
    Destination,
    ExecPlugin,
    Extension,
    KubeconfigError,
    User,
    Variable,
    read_kubeconfig,
)

ACCOUNTS = Resource("", "v1", "ServiceAccount", "serviceaccounts", Object)

# Notes how it was called, and prints the next of the answers that the test has laid out.
PLUGIN = """
cd "$1"
printf '%s\\n' "$KUBERNETES_EXEC_INFO" >> calls
cat "answer-$(grep -c . calls)"
"""


async def whoami(client):
    question = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    answer = await client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", question)
    return decode(answer, dict)["status"]["userInfo"]["username"].rpartition(":")[2]


@pytest.fixture
def token_for(admin, namespace):
    async def make(name):
        await admin.create(ACCOUNTS, {"metadata": {"name": name, "namespace": namespace}})
        answer = await admin.request("POST", path_of(ACCOUNTS, namespace, name, "token"), {})
        return decode(answer, dict)["status"]["token"]

    return make


@pytest.fixture
def connect(api_server):
    cluster = read_kubeconfig([api_server.kubeconfig]).cluster
    return lambda user, **changes: Client(Credentials(Destination(cluster.replace(**changes), user)))


@pytest.fixture
def plugin(tmp_path):
    """A user whose plugin gives these statuses, one a call."""

    def lay_out(*statuses, **settings):
        for number, status in enumerate(statuses, 1):
            answer = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
            (tmp_path / f"answer-{number}").write_text(json.dumps(answer))
        return User(exec=ExecPlugin(command="sh", args=("-c", PLUGIN, "plugin", str(tmp_path)), **settings))

    return lay_out


@pytest.fixture
def calls(tmp_path):
    return lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%SZ")


async def test_a_token(connect, token_for):
    async with connect(User(token=await token_for("ann"))) as client:
        assert await whoami(client) == "ann"


async def test_certificate_files_and_impersonation(connect, api_server):
    pki = api_server.folder / "pki"
    user = User(client_certificate=str(pki / "admin.crt"), client_key=str(pki / "admin.key"))
    async with connect(user) as client, connect(user.replace(as_user="ann", as_groups=("a", "b"))) as disguised:
        assert (await whoami(client), await whoami(disguised)) == ("roadstead-admin", "ann")


async def test_credentials_that_the_server_does_not_know(connect):
    stranger = issue("stranger", issue("other"))
    by_certificate = User(client_certificate_data=stranger.certificate_pem, client_key_data=key_pem(stranger.key))
    for user in (User(token="wrong"), by_certificate):
        async with connect(user) as client:
            with pytest.raises(ApiError, match=r"401: Unauthorized; log in again or get a new kubeconfig\.$"):
                await whoami(client)


@pytest.mark.parametrize(
    ("user", "message"),
    [
        (User(token_file="/absent/token"), r"Cannot read '/absent/token' \(No such file or directory\)"),
        (User(token_file="/a\0b"), "Cannot read"),
        (User(token="two\nlines"), "characters that no token has"),
        (User(token="t", as_user="two\nlines"), "cannot impersonate 'two"),
        (User(client_certificate_data=issue("keyless").certificate_pem), "A certificate or key .* cannot be read"),
    ],
)
async def test_credentials_that_cannot_be_used(connect, user, message):
    async with connect(user) as client:
        with pytest.raises(KubeconfigError, match=message):
            await whoami(client)


async def test_like_kubectl_it_sends_no_secret_without_tls():
    proof = await Credentials(Destination(Cluster(server="http://127.0.0.1:8001"), User(token="secret"))).proof()
    assert proof.headers == ()


@pytest.mark.parametrize("expiry", [{}, {"expirationTimestamp": in_hours(24)}, {"expirationTimestamp": None}])
async def test_a_plugin_is_run_once_for_many_requests(connect, plugin, calls, token_for, expiry):
    async with connect(plugin({"token": await token_for("ann"), **expiry})) as client:
        assert await asyncio.gather(*(whoami(client) for _ in range(5))) == ["ann"] * 5
    assert len(calls()) == 1


async def test_a_plugin_is_run_again_once_its_grant_has_expired(connect, plugin, token_for, api_server):
    pki = api_server.folder / "pki"
    by_certificate = {
        "clientCertificateData": (pki / "admin.crt").read_text(),
        "clientKeyData": (pki / "admin.key").read_text(),
        "expirationTimestamp": in_hours(-1),
    }
    async with connect(plugin(by_certificate, {"token": await token_for("ann")})) as client:
        assert [await whoami(client) for _ in range(3)] == ["roadstead-admin", "ann", "ann"]


async def test_a_refused_grant_is_replaced_once_for_all_who_used_it(connect, plugin, calls, token_for):
    async with connect(plugin({"token": "revoked"}, {"token": await token_for("ann")})) as client:
        assert await asyncio.gather(*(whoami(client) for _ in range(5))) == ["ann"] * 5
    assert len(calls()) == 2


async def test_a_second_refusal_is_final(connect, plugin, calls):
    async with connect(plugin(*[{"token": "wrong"}] * 3)) as client:
        with pytest.raises(ApiError, match="401"):
            await whoami(client)
    assert len(calls()) == 2


async def test_a_plugin_is_told_about_the_cluster_if_it_asks(connect, plugin, calls, token_for, api_server):
    beta = "client.authentication.k8s.io/v1beta1"
    user = plugin({"token": await token_for("ann")}, provide_cluster_info=True, api_version=beta)
    settings = Extension(name="client.authentication.k8s.io/exec", extension={"audience": "us"})
    async with connect(
        user.replace(exec=user.exec.replace(interactive_mode="Never")), extensions=(settings,)
    ) as client:
        await whoami(client)
    (call,) = calls()
    assert call["spec"]["cluster"].pop("certificate-authority-data").startswith("LS0tLS1CRUdJTi")
    spec = {"interactive": False, "cluster": {"server": api_server.server, "config": {"audience": "us"}}}
    assert call == {"apiVersion": beta, "kind": "ExecCredential", "spec": spec}


def shell(script, **settings):
    return ExecPlugin(command="sh", args=("-c", script), **settings)


async def test_a_plugin_gets_its_variables_and_may_talk_to_the_user(capfd):
    script = """echo 'Open your browser.' >&2; printf '{"status": {"token": "%s"}}' "$PROFILE" """
    grant = await exec_plugin.run_plugin(shell(script, env=(Variable(name="PROFILE", value="work"),)), Cluster())
    assert (grant.token, capfd.readouterr().err) == ("work", "Open your browser.\n")


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (ExecPlugin(command="/absent/aws"), "/absent/aws cannot be run (No such file or directory); install it"),
        (ExecPlugin(command="/absent/aws", install_hint="Get it\nfrom IT.\n"), "directory); Get it from IT."),
        (shell("", env=(Variable(name="A=B"),)), "sh cannot be run (illegal environment variable name)"),
        (shell("exit 3"), "sh ended with status 3; log in again"),
        (shell("echo Welcome"), "sh printed no ExecCredential"),
        (shell("""echo '{"status": {}}'"""), "sh gave neither a token nor a certificate"),
    ],
)
async def test_a_plugin_that_fails(broken, message):
    with pytest.raises(KubeconfigError) as failure:
        await exec_plugin.run_plugin(broken, Cluster())
    assert message in str(failure.value)


async def test_a_plugin_that_hangs_is_ended(monkeypatch):
    started, start = [], asyncio.create_subprocess_exec

    async def noted(*command, **options):
        started.append(await start(*command, **options))
        return started[0]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", noted)
    monkeypatch.setattr(exec_plugin, "TIMEOUT", 0.1)
    with pytest.raises(KubeconfigError, match=r"gave no answer in 0\.1 s"):
        await exec_plugin.run_plugin(shell("exec sleep 600"), Cluster())
    assert started[0].returncode == -9


@pytest.fixture
def account(api_server, tmp_path, monkeypatch):
    """What a pod of the test's cluster is given, but for the token."""
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", api_server.server.rpartition(":")[2])
    (tmp_path / "ca.crt").write_bytes((api_server.folder / "pki/ca.crt").read_bytes())
    (tmp_path / "namespace").write_text("kueue-system")
    return tmp_path


async def test_in_a_pod_a_replaced_token_is_picked_up_in_time(account, token_for, monkeypatch):
    monkeypatch.setattr(credentials, "REREAD_SECONDS", 0)
    (account / "token").write_text(await token_for("first"))
    async with Client(Credentials(in_cluster(account))) as client:
        assert (await whoami(client), client.credentials.namespace) == ("first", "kueue-system")
        (account / "token").write_text(await token_for("second"))
        assert await whoami(client) == "second"


async def test_in_a_pod_a_replaced_token_is_picked_up_at_once_when_the_old_is_refused(account, token_for):
    (account / "token").write_text("expired")
    async with Client(Credentials(in_cluster(account))) as client:
        await client.credentials.proof()
        (account / "token").write_text(await token_for("fresh"))
        assert await whoami(client) == "fresh"


def test_a_pod_needs_both_the_address_and_a_token(account, monkeypatch):
    assert in_cluster(account) is None
    (account / "token").write_text("t")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
    assert in_cluster(account).cluster.server == f"https://[::1]:{os.environ['KUBERNETES_SERVICE_PORT']}"
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST")
    assert in_cluster(account) is None
