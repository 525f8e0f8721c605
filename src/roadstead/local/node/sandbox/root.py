"""Builds a container's file system. It runs in the container's first process, so it imports little."""

import errno
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from roadstead.local.node.sandbox import linux

_HOST = "/.host"
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "nvidia*", "kfd", "dri", "dxg")
_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/ptmx": "pts/ptmx",
    "/var/run": "/run",
    **{f"/dev/{name}": f"/proc/self/fd/{number}" for number, name in enumerate(("stdin", "stdout", "stderr"))},
}


class Mount(NamedTuple):
    source: str
    """A path on this machine with no link in it; for a `link`, its text."""
    target: str
    mode: Literal["ro", "rw", "sealed", "layer", "link", "hide"]
    """What is `sealed` is read-only once the points of other mounts have been made in it. A `layer` can be written to,
    but the changes go with the container."""


def build(scratch: str, spare: str, mounts: Iterable[Mount]) -> None:
    """What is written to layers goes to the folder `scratch`, or where the kernel will not have that, to `spare`."""
    linux.own_mounts()
    root = f"{scratch}/root"
    for name in (_HOST, "/proc", "/sys", "/dev/pts", "/run", "/tmp", "/var/tmp", "/root"):
        Path(root + name).mkdir(parents=True)
    linux.bind(root, root)
    linux.mount("proc", f"{root}/proc")
    linux.mount("sysfs", f"{root}/sys")
    linux.mount("devpts", f"{root}/dev/pts", "newinstance,ptmxmode=0666")
    devices = [Mount(str(path), str(path), "rw") for name in _DEVICES for path in Path("/dev").glob(name)]
    links = [Mount(text, path, "link") for path, text in _LINKS.items()]

    linux.pivot_root(root, root + _HOST)  # First, so that a link in a target's path leads where it will.
    os.chdir("/")
    unsealed = []
    for number, each in enumerate(sorted([*links, *devices, *mounts], key=lambda each: len(Path(each.target).parts))):
        _mount(each, [Path(f"{_HOST}{folder}/layer-{number}") for folder in (scratch, spare)])
        unsealed += [os.open(each.target, os.O_PATH)] if each.mode == "sealed" else []
    for descriptor in unsealed:
        linux.make_read_only(f"/proc/self/fd/{descriptor}", recursive=False)
        os.close(descriptor)
    linux.detach(_HOST)
    Path(_HOST).rmdir()


def _mount(mount: Mount, layers: Iterable[Path]) -> None:
    source, target = _HOST + mount.source, os.path.realpath(mount.target)
    if mount.mode == "link":
        if not os.path.lexists(mount.target):
            Path(mount.target).parent.mkdir(parents=True, exist_ok=True)
            Path(mount.target).symlink_to(mount.source)
    elif mount.mode == "hide":
        if Path(target).is_dir():
            linux.mount("tmpfs", target)
    else:
        make_point(Path(target), folder=Path(source).is_dir())
        if mount.mode == "layer" and any(_overlay(source, target, each) for each in layers):
            return
        linux.bind(source, target)
        if mount.mode in ("ro", "layer"):
            linux.make_read_only(target)
        if mount.mode == "layer":
            _open_up(Path(target))


def _overlay(source: str, target: str, layer: Path) -> bool:
    """False if `source` has mounts of its own or holds `layer`, or `layer` is on an unfit file system."""
    for name in ("upper", "work"):
        (layer / name).mkdir(parents=True)
    # By descriptor, since options cannot hold every name.
    lower, upper, work = descriptors = [os.open(each, os.O_PATH) for each in (source, layer / "upper", layer / "work")]
    try:
        at = "/proc/self/fd"
        options = f"lowerdir={at}/{lower},upperdir={at}/{upper},workdir={at}/{work},userxattr,volatile"
        linux.mount("overlay", target, options)
        return True
    except OSError:
        return False
    finally:
        with suppress(OSError):
            (layer / "work/work").chmod(0o700)  # Or its owner could not delete the state folder after a crash.
        for each in descriptors:
            os.close(each)


def make_point(path: Path, *, folder: bool) -> None:
    """Make it if it is missing, even inside what is read-only or someone else's."""
    if path.exists():
        return
    try:
        _create(path, folder)
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM, errno.EOVERFLOW):
            raise
        nearest = next(each for each in path.parents if each.exists())
        _open_up(nearest)
        _create(path, folder)
        if error.errno == errno.EROFS:
            linux.make_read_only(str(nearest), recursive=False)


def _create(path: Path, folder: bool) -> None:
    (path if folder else path.parent).mkdir(parents=True, exist_ok=True)
    if not folder:
        path.touch()


def _open_up(folder: Path) -> None:
    """Replace a folder with one that takes new entries, and has the old ones mounted in it."""
    old = os.open(folder, os.O_PATH)
    entries = list(Path(f"/proc/self/fd/{old}").iterdir())
    linux.mount("tmpfs", str(folder))
    for entry in entries:
        with suppress(FileNotFoundError, PermissionError):
            if entry.is_symlink():
                (folder / entry.name).symlink_to(entry.readlink())
            else:
                _create(folder / entry.name, entry.is_dir())
                linux.bind(str(entry), str(folder / entry.name))
    os.close(old)
