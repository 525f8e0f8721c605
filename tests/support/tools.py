"""The programs that read what is in deploy/. Each is fetched once, into the user's cache."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import rattler
import yaml

from roadstead.local.files import cache_home
from tests.support.cluster import run_to_completion

DEPLOY = Path(__file__).parents[2] / "deploy"
PACKAGES = "kubernetes-helm 4.*", "kustomize 5.*"


def documents(text):
    return [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]


def _fetched(name, what, fetch):
    folder = cache_home() / "test-environments" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done := folder / "complete").exists():
            try:
                fetch(folder)
            except Exception as error:  # rattler's errors have no common base.
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"cannot install {what}: {error}")
            done.touch()
    return folder


def find_promtool():
    """The one on the PATH, else Debian's or Ubuntu's. conda-forge's `prometheus` has only the server."""
    return shutil.which("promtool") or _fetched("promtool", "promtool", _unpack_promtool) / "promtool"


def _unpack_promtool(folder):
    """Nothing is installed, which would start a server, and apt keeps its lists in a folder of ours."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command):
            result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=200)
            assert result.returncode == 0, result.stderr
            return result.stdout

        (Path(scratch) / "lists/partial").mkdir(parents=True)
        private = "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"
        run("apt-get", *private, "update")
        split = "promtool" in run("apt-cache", *private, "pkgnames", "promtool").split()  # Not yet in Debian 12.
        run("apt-get", *private, "download", "promtool" if split else "prometheus")
        run("dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), "unpacked")
        folder.mkdir(exist_ok=True)
        shutil.copy(Path(scratch) / "unpacked/usr/bin/promtool", folder)


class Tools:
    """Helm and kustomize, from conda-forge."""

    def __init__(self, home):
        self._home = home
        self._folder = _fetched("deploy-tools", PACKAGES, lambda folder: run_to_completion(self._download(folder)))

    async def _download(self, folder):
        channel, cache = os.environ.get("ROADSTEAD_CONDA_CHANNEL") or "conda-forge", self._home / "conda"
        gateway, machine = rattler.Gateway(cache_dir=cache), rattler.VirtualPackage.detect()
        records = await rattler.solve([channel], PACKAGES, gateway=gateway, virtual_packages=machine)
        await rattler.install(records, folder, cache_dir=cache, show_progress=False)

    def run(self, program, *arguments, input=None):
        command, env = [self._folder / "bin" / program, *arguments], {"HOME": str(self._home)}
        return subprocess.run(command, input=input, env=env, capture_output=True, text=True, timeout=200)

    def __call__(self, *arguments, input=None):
        result = self.run(*arguments, input=input)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def overlay(self, name):
        return self("kustomize", "build", DEPLOY / "kustomize" / "overlays" / name)
