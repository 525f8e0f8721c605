"""The node's side of a container. The other side is `init`."""

import asyncio
import errno
import fcntl
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from roadstead.errors import RoadsteadError
from roadstead.local.node.sandbox import init, linux
from roadstead.local.node.sandbox.namespaces import Namespaces
from roadstead.local.node.sandbox.root import Mount

KILLED = 137
_UNLOCK_TERMINAL, _OPEN_PEER = 0x40045431, 0x5441  # TIOCSPTLCK, TIOCGPTPEER


class StartError(RoadsteadError):
    pass


@dataclass(frozen=True)
class Setting:
    """What every command in a container finds."""

    mounts: Sequence[Mount]
    env: Mapping[str, str]
    cwd: str
    uid: int = 0
    gid: int = 0


class Command:
    """A process in a sandbox."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    def signal(self, number: int) -> None:
        if not self._writer.is_closing():
            self._writer.write(bytes([number]))

    async def wait(self) -> int:
        """Its exit code. To cancel this kills it."""
        try:
            return int(await self._reader.readline() or KILLED)
        except ConnectionError:
            return KILLED
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Kill it and its process group, if it still runs."""
        self._writer.close()


class Sandbox:
    def __init__(self, setting: Setting, control: socket.socket, pid: int) -> None:
        self.setting = setting
        self._control = control
        self._pid = pid

    @contextmanager
    def streams(self, *, terminal: bool, outputs: int) -> Iterator[tuple[list[int], list[int]]]:
        """Our ends of a command's input and outputs, for the caller to close; and its three, closed here.

        A terminal has one output.
        """
        if terminal:
            try:
                near = os.open(f"/proc/{self._pid}/root/dev/pts/ptmx", os.O_RDWR | os.O_NOCTTY)
            except OSError as error:
                raise StartError(f"Cannot open a terminal in the container: {error.strerror}.") from None
            fcntl.ioctl(near, _UNLOCK_TERMINAL, bytes(4))
            far = fcntl.ioctl(near, _OPEN_PEER, os.O_RDWR | os.O_NOCTTY | os.O_CLOEXEC)
            ends = [(near, far), (os.dup(near), far)]
        else:
            ends = [os.pipe()[::-1], *(os.pipe() for _ in range(outputs))]
        theirs = [ends[n][1] for n in (0, 1, -1)]
        try:
            yield [each[0] for each in ends], theirs
        finally:
            for each in set(theirs):
                os.close(each)

    async def start(self, command: Sequence[str], streams: Sequence[int]) -> Command:
        """`streams` become its standard input, output and error. The caller closes its own copies."""
        env = {"TERM": "xterm"} if os.isatty(streams[0]) else {}
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours)
        try:
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno(), *streams])
            order = {"command": list(command), "env": {**env, **self.setting.env}, "cwd": self.setting.cwd}
            writer.write(f"{json.dumps(order)}\n".encode())
            if problem := (await reader.readuntil()).strip():
                raise _start_error(command[0], *json.loads(problem))
        except BaseException as error:
            writer.close()
            if isinstance(error, OSError | EOFError):
                raise StartError("The container has ended.") from None
            raise
        return Command(reader, writer)

    def kill(self) -> None:
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)


def _start_error(program: str, number: int | None, problem: str) -> StartError:
    if number != errno.ENOENT:
        return StartError(f"Cannot run {program!r}: {problem}.")
    return StartError(
        f"The program {program!r} was not found. Images are not used here: a container sees the programs on the PATH"
        " that `roadstead up` was started with, the folder that it was started in, and those given with --mount."
    )


@asynccontextmanager
async def sandbox(namespaces: Namespaces, setting: Setting, disk: Path, memory: Path) -> AsyncIterator[Sandbox]:
    """Leaving it returns once every process in it is gone. What it writes is kept in those two folders until then."""
    scratch, spare = (tempfile.mkdtemp(dir=each) for each in (disk, memory))
    control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    process = None
    try:
        plan = Path(spare, "plan.json")
        plan.write_text(json.dumps(vars(setting) | {"env": None, "scratch": scratch, "spare": spare}))
        with theirs:
            process = namespaces.inside(lambda: _spawn_init(theirs.fileno(), plan))
        control.setblocking(False)
        if (answer := await asyncio.get_running_loop().sock_recv(control, 8192)) != init.READY:
            raise StartError(f"Cannot set up the container ({os.fsdecode(answer) or 'see logs/node.log'}).")
        yield Sandbox(setting, control, process.pid)
    finally:
        control.close()
        await asyncio.to_thread(_clear, process, scratch, spare)


def _spawn_init(control: int, plan: Path) -> subprocess.Popen[bytes]:
    linux.unshare(linux.NEW_PIDS)
    env = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "LANG", "LC_"))}
    command = [sys.executable, "-P", "-m", init.__name__, str(control), str(plan)]
    return subprocess.Popen(command, env=env | {"HOME": str(Path.home())}, stdin=subprocess.DEVNULL, pass_fds=[control])


def _clear(process: subprocess.Popen[bytes] | None, *folders: str) -> None:
    if process:
        process.kill()
        process.wait()
    for each in folders:
        shutil.rmtree(each, ignore_errors=True)
