"""Finds the Kubernetes programs, and downloads them once from conda-forge."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from roadstead.errors import RoadsteadError
from roadstead.local.files import append_private, cache_home, try_lock

KUBERNETES_VERSION = "1.34"
_PACKAGES = (f"kubernetes-server {KUBERNETES_VERSION}.*", f"kubernetes-client {KUBERNETES_VERSION}.*", "etcd")
_NAMES = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")


@dataclass(frozen=True)
class Programs:
    etcd: Path
    api_server: Path
    controller_manager: Path
    scheduler: Path
    kubectl: Path


async def find_programs() -> Programs:
    """Each program from `$ROADSTEAD_BIN_DIR` if it is there, else from the user's cache, which is filled on demand."""
    own = _own_programs()
    cached = cache_home() / f"kubernetes-{KUBERNETES_VERSION}"
    wanted = [own.get(name, cached / "bin" / name) for name in _NAMES]
    try:
        if not all(path.exists() for path in wanted):
            await _fill(cached)
    except OSError as error:
        raise RoadsteadError(
            f"Cannot store Kubernetes in {cached.parent} ({error.strerror}); set XDG_CACHE_HOME to another folder."
        ) from error
    return Programs(*wanted)


def _own_programs() -> dict[str, Path]:
    if not (setting := os.environ.get("ROADSTEAD_BIN_DIR")):
        return {}
    folder = Path(setting).absolute()
    if not folder.is_dir():
        raise RoadsteadError(f"ROADSTEAD_BIN_DIR names {folder}, which is not a folder; correct it or unset it.")
    return {name: folder / name for name in _NAMES if (folder / name).exists()}


async def _fill(target: Path) -> None:
    """`target` appears whole or not at all, and of several processes only one downloads."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with append_private(target.parent / "download.lock") as lock:
        if not try_lock(lock):
            print("Waiting for another process that is downloading Kubernetes...", file=sys.stderr)
            while not try_lock(lock):
                await asyncio.sleep(0.2)
        if all((target / "bin" / name).exists() for name in _NAMES):
            return
        staging = target.parent / "download"
        shutil.rmtree(staging, ignore_errors=True)
        try:
            await _download(staging)
            for program in (staging / "prefix" / "bin").iterdir():
                if program.name not in _NAMES:
                    program.unlink()
            shutil.rmtree(target, ignore_errors=True)
            (staging / "prefix").rename(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


async def _download(staging: Path) -> None:
    import rattler  # Large, and needed once in the life of a machine.

    channel = os.environ.get("ROADSTEAD_CONDA_CHANNEL") or "conda-forge"
    try:
        client = rattler.Client.default_client(max_retries=2)
        records = await rattler.solve(
            [channel],
            _PACKAGES,
            gateway=rattler.Gateway(cache_dir=staging / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        with _progress(sum(record.size or 0 for record in records)) as show:
            await rattler.install(
                records,
                staging / "prefix",
                cache_dir=staging / "packages",
                client=client,
                show_progress=False,
                reporter=_ByteCounter(show),  # type: ignore[arg-type]  # the callbacks are optional
            )
    except Exception as error:  # rattler's errors have no common base.
        cause = str(error).strip().rpartition("\n")[2].strip(" .")
        problem = re.sub(r"://[^/@\s]+@", "://", f"from {channel} ({cause})")  # A mirror's URL may hold a password.
        raise RoadsteadError(
            f"Cannot download Kubernetes {KUBERNETES_VERSION} {problem}; check the network, "
            "or set ROADSTEAD_CONDA_CHANNEL to a mirror or ROADSTEAD_BIN_DIR to a folder with the programs."
        ) from error


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    title = f"Downloading Kubernetes {KUBERNETES_VERSION}"
    if not sys.stderr.isatty():
        print(f"{title} ({total // 10**6} MB, only this once)...", file=sys.stderr)
        yield lambda _: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    with Progress(title, BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task(title, total=total)
        yield lambda received: bar.update(task, completed=received)


class _ByteCounter:
    """Adds up what rattler reports for each package. Each step hands the next a token that tells them apart."""

    def __init__(self, show: Callable[[int], None]) -> None:
        self._show = show
        self._received: dict[int, int] = {}

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._received[download_idx] = progress
        self._show(sum(self._received.values()))
