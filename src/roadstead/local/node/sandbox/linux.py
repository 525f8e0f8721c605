"""The system calls that Python 3.11 lacks. Each raises `OSError`."""

import ctypes
import os
from pathlib import Path

NEW_MOUNTS, NEW_UTS, NEW_IPC = 0x20000, 0x4000000, 0x8000000
NEW_USERS, NEW_PIDS, NEW_NET = 0x10000000, 0x20000000, 0x40000000

_BIND, _RECURSIVE, _PRIVATE, _DETACH = 0x1000, 0x4000, 0x40000, 2
_NO_PROGRAMS = 0xE  # nosuid, nodev and noexec
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE = 442, -100, 0x8000

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, about: str, *arguments: object) -> None:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if getattr(_libc, function)(*words) < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), about)


def unshare(namespaces: int) -> None:
    _call("unshare", "a new namespace", namespaces)


def enter(namespace: int) -> None:
    _call("setns", "a namespace", namespace, 0)


def become(uid: int, gid: int) -> None:
    """Be that user, in a new user namespace that knows no other. The process must have one thread."""
    maps = {"setgroups": "deny", "uid_map": f"{uid} {os.geteuid()} 1", "gid_map": f"{gid} {os.getegid()} 1"}
    unshare(NEW_USERS)
    for name, text in maps.items():
        write_setting(f"/proc/self/{name}", text)


def drop_capabilities() -> None:
    """A program that root starts still gets them all."""
    _call("capset", "capabilities", (ctypes.c_uint32 * 2)(0x20080522), (ctypes.c_uint32 * 6)())


def write_setting(path: str, text: str) -> None:
    Path(path).write_text(text)


def own_mounts() -> None:
    """From now on, nobody else sees what this process mounts."""
    unshare(NEW_MOUNTS)
    _call("mount", "/", None, b"/", None, _RECURSIVE | _PRIVATE, None)


def mount(type: str, target: str, options: str = "") -> None:
    flags = _NO_PROGRAMS if type in ("proc", "sysfs") else 0
    _call("mount", target, type.encode(), os.fsencode(target), type.encode(), flags, options.encode())


def bind(source: str, target: str) -> None:
    _call("mount", target, os.fsencode(source), os.fsencode(target), None, _BIND | _RECURSIVE, None)


def make_read_only(target: str, *, recursive: bool = True) -> None:
    attributes = (ctypes.c_uint64 * 4)(1)
    flags = _AT_RECURSIVE * recursive
    _call("syscall", target, _MOUNT_SETATTR, _AT_CWD, os.fsencode(target), flags, attributes, ctypes.sizeof(attributes))


def pivot_root(new: str, old_goes_to: str) -> None:
    _call("pivot_root", new, os.fsencode(new), os.fsencode(old_goes_to))


def detach(target: str) -> None:
    _call("umount2", target, os.fsencode(target), _DETACH)
