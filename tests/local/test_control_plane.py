import socket
import ssl

import aiohttp
import pytest

from roadstead.errors import RoadsteadError
from roadstead.local import control_plane as module
from tests.support.cluster import running_control_plane
from tests.support.kubectl import Kubectl
from tests.support.processes import processes_in
from tests.support.waiting import eventually


async def test_a_service_account_is_recognised_and_held_to_rbac(api_server, kubectl):
    kubectl("create", "serviceaccount", "no-rights")
    token = kubectl("create", "token", "no-rights").strip()
    tls = ssl.create_default_context(cafile=api_server.folder / "pki/ca.crt")
    tls.verify_flags |= ssl.VERIFY_X509_STRICT
    async with aiohttp.ClientSession(api_server.server, headers={"Authorization": f"Bearer {token}"}) as session:
        response = await session.get("/api/v1/secrets", ssl=tls)
        assert response.status == 403
        assert "system:serviceaccount:default:no-rights" in await response.text()


def test_aggregated_servers_can_learn_who_the_front_proxy_is(api_server, kubectl):
    name = "configmap/extension-apiserver-authentication"
    published = eventually(lambda: kubectl("get", "--namespace=kube-system", name, "--ignore-not-found", "-ojson"))
    assert "front-proxy-client" in published
    assert "requestheader-client-ca-file" in published


def test_nothing_in_the_folder_is_open_to_other_users(api_server):
    entries = [*api_server.folder.iterdir(), *(api_server.folder / "pki").iterdir()]
    assert {"kubeconfig", "etcd", "run", "ca.key"} <= {entry.name for entry in entries}
    assert [entry.name for entry in entries if entry.stat().st_mode & 0o077] == []


def test_a_port_lost_at_the_last_moment_is_replaced(control_plane, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as rival:
        taken = rival.getsockname()[1]
        offers, free_port = [taken], module._free_port
        monkeypatch.setattr(module, "_free_port", lambda preferred: offers.pop() if offers else free_port(preferred))
        with control_plane() as plane:
            assert plane.server != f"https://127.0.0.1:{taken}"
            assert Kubectl(plane.programs, plane.kubeconfig)("get", "--raw=/readyz") == "ok"


def test_a_program_that_dies_at_the_start_is_explained(control_plane, tmp_path):
    explanation = r"kube-apiserver stopped \(.*NoSuchPlugin.*\); its log is .*kube-apiserver\.log"
    with (
        pytest.raises(RoadsteadError, match=explanation),
        control_plane(disable_admission=["NoSuchPlugin"], folder=tmp_path),
    ):
        pass
    assert not processes_in(tmp_path)


def test_a_damaged_key_is_named(programs, tmp_path):
    (tmp_path / "pki").mkdir()
    (tmp_path / "pki/ca.key").write_text("not a key")
    with pytest.raises(RoadsteadError, match=r"ca\.key is damaged"), running_control_plane(programs, folder=tmp_path):
        pass
