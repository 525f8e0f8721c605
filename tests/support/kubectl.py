"""The downloaded kubectl, kept away from the user's own kubeconfig, preferences and cache."""

import json
import subprocess
import tempfile


class Kubectl:
    def __init__(self, programs, kubeconfig):
        self._home = tempfile.TemporaryDirectory(prefix="roadstead-kubectl-")
        self.command = [programs.kubectl, f"--kubeconfig={kubeconfig}", f"--cache-dir={self._home.name}"]

    def run(self, *arguments, input=None):
        """The finished process, whether or not it succeeded."""
        command = [*self.command, *arguments]
        env = {"HOME": self._home.name}
        return subprocess.run(command, input=input, env=env, capture_output=True, text=True, timeout=120)

    def __call__(self, *arguments, input=None):
        """The standard output of a command that must succeed."""
        result = self.run(*arguments, input=input)
        assert result.returncode == 0, f"kubectl {' '.join(map(str, arguments))}: {result.stderr}"
        return result.stdout

    def get(self, *arguments):
        """One object, or a list with `items`."""
        return json.loads(self("get", *arguments, "--output=json"))

    def apply(self, *manifests):
        """Apply manifests, each a dict or YAML text."""
        documents = [each if isinstance(each, str) else json.dumps(each) for each in manifests]
        return self("apply", "--filename=-", input="".join(f"---\n{document}\n" for document in documents))
