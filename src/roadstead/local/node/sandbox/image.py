"""What stands in for every image: this machine's programs, and the folders that the user shares."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roadstead.local.node.sandbox.root import Mount
from roadstead.local.node.terms import Share

WORKSPACE = "/workspace"

_SYSTEM = ("/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix", "/gnu")
_INHERITED = ("LANG", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION")
_OWN = ("/", "/tmp", "/var", "/var/tmp", "/run", "/dev", "/proc", "/sys")
"""A container needs its own."""


@dataclass(frozen=True)
class Image:
    mounts: Sequence[Mount]
    env: Mapping[str, str]
    cwd: str

    def under(self, volumes: Sequence[Mount]) -> list[Mount]:
        """Its mounts and those. Nothing is hidden in a volume that has replaced the folder with the state."""
        shown = [*volumes, *(each for each in self.mounts if each.mode != "hide")]

        def replaced(hidden: Mount) -> bool:
            above = (each for each in shown if Path(hidden.target).is_relative_to(each.target))
            return max(above, key=lambda each: len(each.target)) in volumes

        return [*(each for each in self.mounts if not (each.mode == "hide" and replaced(each))), *volumes]


def image_of(environ: Mapping[str, str], start: Path, shares: Iterable[Share], state: Path) -> Image:
    """`start` is the folder that `up` was started in. The `state` folder, with its keys, stays out of sight."""
    home = Path(environ.get("HOME") or "/root").resolve()
    path = [start / each for each in environ.get("PATH", os.defpath).split(os.pathsep) if each]
    system = [Path(each) for each in _SYSTEM if os.path.lexists(each)]
    mounts = [Mount(str(each.readlink()), str(each), "link") for each in system if each.is_symlink()]
    trees = [each for each in system if not each.is_symlink()]
    installed = _outermost({*trees, *_installations(path, [each.resolve() for each in system], home)})
    mounts += [Mount(str(each.resolve()), str(each), "layer") for each in installed]

    shared = {} if str(start) in _OWN else {str(start): False}
    shared |= {each.path: each.writable for each in shares}
    mounts += [Mount(os.path.realpath(each), each, "rw" if writable else "ro") for each, writable in shared.items()]
    if start != Path("/"):
        mounts.append(Mount(str(start), WORKSPACE, "layer"))
    mounts += [
        Mount("", str(each.target / state.relative_to(each.source)), "hide")
        for each in mounts
        if each.mode != "link" and state.is_relative_to(each.source)
    ]

    env = {name: environ[name] for name in _INHERITED if name in environ}
    home_is_read_only = any(home.is_relative_to(each) for each, writable in shared.items() if not writable)
    env |= {"PATH": os.pathsep.join(map(str, path)), "HOME": "/tmp" if home_is_read_only else str(home)}
    return Image(mounts, env, str(start) if shared.get(str(start)) else WORKSPACE)


def _installations(path: Iterable[Path], system: Sequence[Path], home: Path) -> Iterator[Path]:
    """For each folder of programs, all that was installed with them; and so for those that its links lead to."""
    waiting, seen = [Path(os.path.normpath(each)) for each in path], set()
    while waiting:
        if (folder := waiting.pop()) in seen:
            continue
        seen.add(folder)
        with suppress(OSError):
            if not folder.is_dir() or any(folder.is_relative_to(each) for each in system):
                continue
            prefix = folder.parent if folder.name in ("bin", "sbin", "shims", "condabin") else folder
            for candidate in (prefix, folder):
                if str(candidate) not in _OWN and not home.is_relative_to(candidate.resolve()):
                    yield candidate
                    break
            waiting.append(folder.resolve())
            links = (each for each in folder.iterdir() if each.is_symlink())
            waiting += {Path(os.path.normpath(folder / each.readlink())).parent for each in links}
            for line in (prefix / "pyvenv.cfg").read_text(errors="replace").splitlines():
                if (setting := line.partition("="))[0].strip() == "home":
                    waiting.append(Path(setting[2].strip()))


def _outermost(folders: set[Path]) -> list[Path]:
    return sorted(each for each in folders if folders.isdisjoint(each.parents))
