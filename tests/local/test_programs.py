"""Downloads come from a channel of tiny packages on loopback."""

import asyncio
import hashlib
import io
import json
import socket
import tarfile

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from roadstead.errors import RoadsteadError
from roadstead.local.programs import find_programs

PACKAGES = {
    "etcd": ["etcd", "etcdctl"],
    "kubernetes-client": ["kubectl"],
    "kubernetes-server": ["kube-apiserver", "kube-controller-manager", "kube-scheduler"],
}


def package(record, programs):
    paths = [f"bin/{program}" for program in programs]
    files = {"info/index.json": json.dumps(record), "info/files": "\n".join(paths), **{path: path for path in paths}}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


class Channel:
    def __init__(self):
        self.archives, self.index, self.downloads = {}, {}, []
        for name, programs in PACKAGES.items():
            record = {"name": name, "version": "1.34.0", "build": "0", "build_number": 0, "subdir": "noarch"}
            file = f"{name}-1.34.0-0.tar.bz2"
            self.archives[file] = archive = package(record, programs)
            self.index[file] = {**record, "size": len(archive), "sha256": hashlib.sha256(archive).hexdigest()}

    async def handle(self, request):
        file = request.match_info["file"]
        if file == "repodata.json":
            return web.json_response({"packages": self.index})
        if file not in self.archives:
            raise web.HTTPNotFound
        self.downloads.append(file)
        return web.Response(body=self.archives[file])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, and a channel that refuses connections."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("ROADSTEAD_BIN_DIR", raising=False)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ROADSTEAD_CONDA_CHANNEL", f"http://me:hunter2@127.0.0.1:{unheard.getsockname()[1]}/forge")
        yield tmp_path / "cache/roadstead"


@pytest.fixture
async def channel(cache, monkeypatch):
    channel, app = Channel(), web.Application()
    app.router.add_get("/forge/noarch/{file}", channel.handle)
    async with TestServer(app, host="127.0.0.1") as server:
        monkeypatch.setenv("ROADSTEAD_CONDA_CHANNEL", str(server.make_url("/forge")))
        yield channel


async def test_callers_at_the_same_time_share_one_download(channel, capsys):
    first, second = await asyncio.gather(find_programs(), find_programs())
    assert first == second == await find_programs()
    assert first.scheduler.read_text() == "bin/kube-scheduler"
    assert sorted(channel.downloads) == sorted(channel.archives)
    assert capsys.readouterr().err.count("Downloading Kubernetes") == 1


async def test_what_a_killed_download_left_is_not_used(channel, cache):
    (cache / "download/prefix/bin").mkdir(parents=True)
    (cache / "download/prefix/bin/etcd").write_text("half of it")
    assert (await find_programs()).etcd.read_text() == "bin/etcd"
    assert not (cache / "download").exists()


async def test_a_corrupt_package_is_refused_and_the_next_try_succeeds(channel):
    file = "etcd-1.34.0-0.tar.bz2"
    good, channel.archives[file] = channel.archives[file], package(channel.index[file], ["etcd"])
    with pytest.raises(RoadsteadError, match="Cannot download"):
        await find_programs()
    channel.archives[file] = good
    assert (await find_programs()).etcd.exists()


async def test_an_unreachable_channel_is_one_sentence_without_its_password():
    with pytest.raises(RoadsteadError, match=r"Cannot download Kubernetes 1\.34 from http://127\.0\.0\.1") as failure:
        await find_programs()
    assert "ROADSTEAD_CONDA_CHANNEL" in str(failure.value)
    assert "\n" not in str(failure.value)
    assert "hunter2" not in str(failure.value)


async def test_the_users_own_program_wins(channel, tmp_path, monkeypatch):
    (tmp_path / "etcd").touch()
    monkeypatch.setenv("ROADSTEAD_BIN_DIR", str(tmp_path))
    found = await find_programs()
    assert found.etcd == tmp_path / "etcd"
    assert found.kubectl.read_text() == "bin/kubectl"


async def test_with_all_programs_at_hand_nothing_is_downloaded(cache, tmp_path, monkeypatch):
    for names in PACKAGES.values():
        for name in names:
            (tmp_path / name).touch()
    monkeypatch.setenv("ROADSTEAD_BIN_DIR", str(tmp_path))
    assert (await find_programs()).api_server == tmp_path / "kube-apiserver"
    assert not cache.exists()


async def test_a_misspelt_bin_dir_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("ROADSTEAD_BIN_DIR", str(tmp_path / "bim"))
    with pytest.raises(RoadsteadError, match="bim, which is not a folder"):
        await find_programs()
