"""Virtual environments for programs that are too large for the lock file. Each is made once, in the user's cache."""

import fcntl
import hashlib
import os
import subprocess
import sys

import pytest

from roadstead.local.files import cache_home

TORCH = ("torch==2.13.0", "numpy", "kubeflow==0.5.0")
RAY = ("ray[default,serve]==2.61.0",)
CODEFLARE = ("codeflare-sdk==0.38.2", "kubernetes<36")  # It cannot build its manifests with 37.


def environment(*requirements):
    name = hashlib.sha256(repr((sys.base_prefix, sys.version, requirements)).encode()).hexdigest()[:12]
    folder = cache_home() / "test-environments" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done := folder / "complete").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            pip = subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], capture_output=True)
            if pip.returncode:
                problem = f"cannot install {' '.join(requirements)}: {pip.stderr.decode()[-500:]}"
                (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)
            done.touch()
    return folder
