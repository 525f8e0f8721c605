"""`roadstead up` as a researcher has it: without root, in a project folder, with a virtual environment on the PATH."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import roadstead
from tests.support.api import Api
from tests.support.kubectl import Kubectl
from tests.support.team import Team, holds
from tests.support.unprivileged import hand_over, without_root
from tests.support.waiting import eventually


class Laptop:
    def __init__(self, home, programs, venv):
        self.home = home
        self.project = home / "project"
        self.state = home / "cluster"
        self.kubeconfig = self.state / "kubeconfig"
        self.project.mkdir()
        self.kubectl = Kubectl(programs, self.kubeconfig)
        tools = programs.kubectl.parent
        needed = sys.base_prefix, sys.prefix, Path(roadstead.__file__).parents[1], tools.parent, venv, home
        self._prefix = without_root(*needed)
        self._env = {"HOME": str(home), "PATH": f"{venv}/bin:/usr/bin:/bin", "ROADSTEAD_BIN_DIR": str(tools)}
        self._env |= {name: os.environ[name] for name in ("PYTHONPATH", "GOGC", "GOMEMLIMIT") if name in os.environ}
        hand_over(home)

    def start(self, *arguments, through=()):
        command = [*self._prefix, *through, sys.executable, "-m", "roadstead", *arguments, f"--dir={self.state}"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.project, env=self._env, text=True, **pipes)

    def run(self, *arguments, through=()):
        """The output and the errors of a command that must succeed."""
        with self.start(*arguments, through=through) as process:
            output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output, errors

    def daily(self, *arguments):
        """The output of a command that takes a kubeconfig, and must succeed."""
        command = [*self._prefix, sys.executable, "-m", "roadstead", *arguments]
        env = self._env | {"KUBECONFIG": str(self.kubeconfig)}
        result = subprocess.run(command, cwd=self.project, env=env, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def start_python(self, script, **env):
        """A script in the project, with the virtual environment's Python and this cluster's kubeconfig."""
        env |= self._env | {"KUBECONFIG": str(self.kubeconfig)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(["python", script], cwd=self.project, env=env, text=True, **pipes)

    def python(self, script):
        """What it prints."""
        with self.start_python(script) as process:
            try:
                output, _ = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == 0, output
        return output

    def up(self, *options):
        self.welcome, errors = self.run("up", "--detach", *options)
        if "forbids user namespaces" in errors and not os.environ.get("CI"):
            pytest.skip(errors)
        assert errors == ""
        self.api = Api(self.kubeconfig)

    def team(self):
        return Researchers(self)


@contextmanager
def laptop(programs, venv=sys.prefix):
    """Its cluster is not up yet. It fails the test if the node or the operator has logged a traceback."""
    with tempfile.TemporaryDirectory(prefix="roadstead-laptop-") as home:
        made = Laptop(Path(home), programs, venv)
        try:
            yield made
        finally:
            made.run("down")
        for log in (
            each.read_text() for each in made.state.glob("logs/*.log") if each.stem in ("node", "up", "operator")
        ):
            assert "Traceback" not in log, log[-5000:]


def shell(script, name="main", **fields):
    return {"name": name, "image": "unused", "command": ["sh", "-c", script], **fields}


class Researchers(Team):
    """A team whose pods really run."""

    def __init__(self, laptop):
        super().__init__(laptop.api)
        self._kubectl = laptop.kubectl
        account = {"kind": "ServiceAccount", "metadata": {"name": "default", "namespace": self.namespace}}
        eventually(lambda: self.api.get(account))

    def kubectl(self, *arguments, **options):
        return self._kubectl(f"--namespace={self.namespace}", *arguments, **options)

    def attempt(self, *arguments, **options):
        return self._kubectl.run(f"--namespace={self.namespace}", *arguments, **options)

    def pod(self, name, *containers, labels=None, annotations=None, **spec):
        """A container may be just a shell script."""
        containers = [shell(each) if isinstance(each, str) else each for each in containers]
        spec = {"containers": containers, "restartPolicy": "Never", "terminationGracePeriodSeconds": 5} | spec
        return self.create("Pod", name, labels=labels, annotations=annotations, spec=spec)

    def log(self, pod, **options):
        query = "&".join(f"{name}={value}" for name, value in options.items())
        path = f"/api/v1/namespaces/{self.namespace}/pods/{pod['metadata']['name']}/log?{query}"
        return self.api.raw("GET", path).decode()

    def in_phase(self, pod, *phases, timeout=30):
        return self.until(pod, lambda latest: latest["status"]["phase"] in phases, timeout)

    def ready(self, pod):
        return self.until(pod, lambda latest: holds(latest, "Ready"))

    def printed(self, pod, words, timeout=30, **options):
        self.in_phase(pod, "Running", "Succeeded", "Failed")
        return eventually(lambda: words in (log := self.log(pod, **options)) and log, timeout)

    def output(self, pod):
        """Of a pod that must succeed."""
        status = self.in_phase(pod, "Succeeded", "Failed", timeout=60)["status"]
        assert status["phase"] == "Succeeded", (status, self.log(pod))
        return self.log(pod)


def container(pod, name="main"):
    """Its status."""
    statuses = pod["status"].get("containerStatuses", []) + pod["status"].get("initContainerStatuses", [])
    return next((each for each in statuses if each["name"] == name), {"state": {}, "restartCount": 0})
