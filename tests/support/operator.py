"""`roadstead run` as a real process."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support.waiting import eventually


class Operator:
    """A context manager. It fails the test if the operator has logged a traceback."""

    def __init__(self, kubeconfig, settings=None, *, local=True):
        self._folder = tempfile.TemporaryDirectory(prefix="roadstead-operator-")
        self._log = Path(self._folder.name, "log")
        self._command = [sys.executable, "-m", "roadstead", "run", f"--kubeconfig={kubeconfig}", *["--local"] * local]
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
