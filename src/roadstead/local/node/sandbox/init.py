"""A container's first process. It starts commands for the node, and when it ends, the kernel kills all the others.

Each packet on its control socket has four descriptors: a channel, and the command's standard streams. On the channel
come a line of JSON and then a byte for each signal. Back go a line that is empty or names a failure, and the exit code.
"""

import fcntl
import json
import os
import select
import signal
import socket
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

from roadstead.local.node.sandbox import linux, root

READY = b"ready"


class _Init:
    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._children: dict[socket.socket, subprocess.Popen[bytes]] = {}

    def serve(self) -> None:
        """Until the node closes the control socket, or dies."""
        stirred, stir = socket.socketpair()
        stir.setblocking(False)
        signal.set_wakeup_fd(stir.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._pass_on)
        while True:
            for ready in select.select([self._control, stirred, *self._children], [], [])[0]:
                if ready is stirred:
                    stirred.recv(4096)
                    self._reap()
                elif ready in self._children:
                    self._signal(ready)
                elif ready is self._control:
                    if not (descriptors := socket.recv_fds(ready, 1, 4)[1]):
                        return
                    self._start(socket.socket(fileno=descriptors[0]), descriptors[1:])

    def _start(self, channel: socket.socket, streams: list[int]) -> None:
        if not self._children:  # The container's own command, which may log through /proc/1/fd/1 from its first moment.
            for number in (1, 2):
                os.dup2(streams[number], number)
        problem = ""
        try:
            with channel.makefile("rb") as lines:
                order = json.loads(lines.readline())
            self._children[channel] = subprocess.Popen(
                order["command"],
                env=order["env"],
                cwd=order["cwd"],
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                start_new_session=True,
                preexec_fn=_take_terminal if os.isatty(streams[0]) else None,
            )
        except (OSError, ValueError) as error:
            problem = json.dumps([getattr(error, "errno", None), getattr(error, "strerror", str(error))])
        for each in streams:
            os.close(each)
        _say(channel, problem)
        if problem:
            channel.close()

    def _signal(self, channel: socket.socket) -> None:
        child, numbers = self._children[channel], b""
        with suppress(OSError):
            numbers = channel.recv(64)
        with suppress(ProcessLookupError):
            for number in numbers:
                os.kill(child.pid, number)
            if not numbers:  # Whoever started it has lost interest.
                self._forget(channel)
                os.killpg(child.pid, signal.SIGKILL)

    def _pass_on(self, number: int, _: object) -> None:
        """For `kill 1`, which is meant for the container's own command."""
        with suppress(StopIteration, ProcessLookupError):
            os.kill(next(iter(self._children.values())).pid, number)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(ended[1])
                for channel in [each for each, child in self._children.items() if child.pid == ended[0]]:
                    _say(channel, str(128 - code if code < 0 else code))
                    self._forget(channel)

    def _forget(self, channel: socket.socket) -> None:
        self._children.pop(channel).returncode = 0  # So that `subprocess` leaves the reaping to us.
        channel.close()


def _take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def _say(channel: socket.socket, line: str) -> None:
    with suppress(OSError):
        channel.sendall(f"{line}\n".encode())


def main() -> None:
    control, plan = socket.socket(fileno=int(sys.argv[1])), json.loads(Path(sys.argv[2]).read_bytes())
    for number in (signal.SIGHUP, signal.SIGQUIT):  # An ignored signal would be handed down, as under nohup.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.umask(0o022)
        root.build(plan["scratch"], plan["spare"], [root.Mount(*each) for each in plan["mounts"]])
        root.make_point(Path(plan["cwd"]), folder=True)
        linux.become(plan["uid"], plan["gid"])  # That also gives up the right to change the mounts.
        linux.drop_capabilities()  # Or a user other than root could not open /proc/1/fd.
    except OSError as error:
        control.send(os.fsencode(f"{error.filename}: {error.strerror}"))
        return
    control.send(READY)
    _Init(control).serve()


if __name__ == "__main__":
    with suppress(ConnectionError):
        main()
    os._exit(0)  # Python's own files are out of sight by now.
