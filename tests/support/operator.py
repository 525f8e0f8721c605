"""`roadstead run` as a real process."""

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support.waiting import eventually

# Without --local the operator would listen on every address, at ports that only one can have.
_ON_LOOPBACK = {
    "health": {"healthProbeBindAddress": "127.0.0.1:0"},
    "metrics": {"bindAddress": "127.0.0.1:0"},
    "webhook": {"host": "127.0.0.1"},
}


class Operator:
    """A context manager. It fails the test if the operator has logged a traceback."""

    def __init__(self, kubeconfig, settings=None, *, local=True, options=()):
        self._folder = tempfile.TemporaryDirectory(prefix="roadstead-operator-")
        self._log = Path(self._folder.name, "log")
        self._command = [sys.executable, "-m", "roadstead", "run", f"--kubeconfig={kubeconfig}", *["--local"] * local]
        self._command += options
        if not local:
            settings = settings or {}
            settings = settings | {name: block | settings.get(name, {}) for name, block in _ON_LOOPBACK.items()}
        if settings is not None:
            config = Path(self._folder.name, "config.yaml")
            header = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
            config.write_text(yaml.safe_dump(header | settings))
            self._command.append(f"--config={config}")
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        log = self.log
        self._folder.cleanup()
        print(log[-5000:])
        assert "Traceback" not in log, log[log.index("Traceback") - 200 :][:5000]

    @property
    def log(self):
        return self._log.read_text()

    def entries(self, message=""):
        """What it has logged since it was last started, as far as the message contains `message`."""
        *lines, _ = self._log.read_bytes()[self._starts_at :].split(b"\n")
        return [entry for line in lines if line.startswith(b"{") and message in (entry := json.loads(line))["message"]]

    def url(self, what):
        """Where it listens for `health probes`, `metrics`, `webhooks` or `the visibility API`."""
        return eventually(lambda: self.entries(f"Listening for {what}"))[0]["url"]

    def spawn(self):
        with self._log.open("a") as log:
            self._starts_at = log.tell()
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log)

    @property
    def ready(self):
        return b"roadstead is ready\n" in self._log.read_bytes()[self._starts_at :]

    def start(self):
        self.spawn()
        eventually(lambda: self.ready or self.process.poll() is not None, timeout=90)
        assert self.ready, self.log

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(20)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
