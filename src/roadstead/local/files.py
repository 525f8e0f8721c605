"""Where the embedded cluster keeps things, and how it writes them."""

import fcntl
import os
from pathlib import Path
from typing import IO


def cache_home() -> Path:
    return _user_folder("XDG_CACHE_HOME", ".cache")


def state_home() -> Path:
    return _user_folder("XDG_STATE_HOME", ".local/state")


def _user_folder(variable: str, default: str) -> Path:
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "roadstead"


def write_private(path: Path, content: bytes) -> None:
    """Replace `path` in one step with a file that only its owner can read."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "wb", opener=_open_private) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def append_private(path: Path) -> IO[bytes]:
    return open(path, "ab", opener=_open_private)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def try_lock(file: IO[bytes] | int) -> bool:
    """Take the lock on `file` if it is free. It lasts until the file is closed or the process ends, however it ends."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
