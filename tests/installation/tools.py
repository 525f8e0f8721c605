"""Helm and kustomize, from conda-forge into the user's cache."""

import fcntl
import os
import subprocess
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


class Tools:
    def __init__(self, home):
        self._folder, self._home = cache_home() / "test-environments" / "deploy-tools", home
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with self._folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (done := self._folder / "complete").exists():
                try:
                    run_to_completion(self._download())
                except Exception as error:  # rattler's errors have no common base.
                    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"cannot install {PACKAGES}: {error}")
                done.touch()

    async def _download(self):
        channel, cache = os.environ.get("ROADSTEAD_CONDA_CHANNEL") or "conda-forge", self._home / "conda"
        gateway, machine = rattler.Gateway(cache_dir=cache), rattler.VirtualPackage.detect()
        records = await rattler.solve([channel], PACKAGES, gateway=gateway, virtual_packages=machine)
        await rattler.install(records, self._folder, cache_dir=cache, show_progress=False)

    def run(self, program, *arguments, input=None):
        command, env = [self._folder / "bin" / program, *arguments], {"HOME": str(self._home)}
        return subprocess.run(command, input=input, env=env, capture_output=True, text=True, timeout=200)

    def __call__(self, *arguments, input=None):
        result = self.run(*arguments, input=input)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def overlay(self, name):
        return self("kustomize", "build", DEPLOY / "kustomize" / "overlays" / name)
