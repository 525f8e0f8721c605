"""Runs `roadstead` as a user does, away from their own kubeconfig and state folder."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager


def heed_signals():
    """Tests that run in the background or under nohup would pass on that these are ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Roadstead:
    """Its state folder and its temporary files lie in `home`."""

    def __init__(self, home):
        self.home = home
        self.cwd = None
        self.folder = home / "state/roadstead/cluster"
        self.kubeconfig = self.folder / "kubeconfig"
        self.temporary = home / "tmp"
        self.temporary.mkdir()
        self._env = {name: value for name, value in os.environ.items() if "COLOR" not in name} | {
            "KUBECONFIG": str(self.kubeconfig),
            "KUBERNETES_SERVICE_HOST": "",
            "XDG_STATE_HOME": str(home / "state"),
            "TMPDIR": str(self.temporary),
            "TERM": "xterm-256color",
            "COLUMNS": "80",
            "LINES": "24",
            "PYTHONIOENCODING": "utf-8",
        }

    @contextmanager
    def start(self, *arguments, env=None, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
        """In a process group of its own, as a shell would start it."""
        with subprocess.Popen(
            [sys.executable, "-m", "roadstead", *map(str, arguments)],
            cwd=self.cwd,
            env=self._env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            text=True,
            process_group=0,
            preexec_fn=heed_signals,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *arguments, env=None):
        with self.start(*arguments, env=env) as process:
            output, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def __call__(self, *arguments):
        """The output of a command that must succeed."""
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, *arguments, env=None):
        """The one sentence of a command that must fail."""
        result = self.run(*arguments, env=env)
        assert result.returncode == 1, result.stderr
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr.strip()

    @contextmanager
    def on_terminal(self, *arguments):
        """The process, and what it has drawn so far. That is complete once the block is left."""
        ours, theirs = os.openpty()
        drawn = bytearray()

        def watch():
            with os.fdopen(ours, "rb", buffering=0) as screen:
                try:
                    while chunk := screen.read(65536):
                        drawn.extend(chunk)
                except OSError:  # How Linux says that the other side is closed.
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        with self.start(*arguments, stdout=theirs) as process:
            os.close(theirs)
            yield process, drawn
        watcher.join()
