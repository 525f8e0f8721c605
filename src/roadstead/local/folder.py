"""The state folder of `roadstead up`: its format, its remembered settings, and who is running in it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec

from roadstead.api.model import Model, decode, encode
from roadstead.errors import RoadsteadError
from roadstead.local.files import state_home, try_lock, write_private
from roadstead.local.fleet import Fleet

FORMAT = 1
STOP_TIMEOUT = 60
_CLUTTER = {"lost+found", ".DS_Store"}


class Settings(Model):
    """What `up` uses again when its options are left out."""

    fleet: Fleet
    config: str | None = None
    pods: Literal["real", "simulated"] = "real"
    operator: bool = True


class StateFolder:
    """The running cluster holds a lock in its folder, and stops when a file there asks it to.

    No process id is ever stored or signalled, so none can be stale.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = Path(os.path.realpath(os.path.expanduser(path or state_home() / "cluster")))  # noqa: PTH111
        self.log = self.path / "logs" / "up.log"
        self._format = self.path / "roadstead-format"
        self._settings = self.path / "settings.json"
        self._lock = self.path / "lock"
        self._stop = self.path / "stop"

    def create(self) -> None:
        """Make the folder, or check that the existing one is ours and that this release can read it."""
        with self.explaining_errors():
            if self.path.exists() and not self.path.is_dir():
                raise RoadsteadError(f"{self.path} is not a folder; give --dir a new or empty one.")
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            names = {entry.name for entry in self.path.iterdir()} - _CLUTTER
            if names and self._format.name not in names:
                raise RoadsteadError(
                    f"{self.path} holds files that are not a cluster's; give --dir a new or empty folder."
                )
            found = self._format.read_text(errors="replace").strip() if names else ""
            if not found:
                self._format.write_text(f"{FORMAT}\n")
            elif found != str(FORMAT):
                raise RoadsteadError(
                    f"{self.path} has format {found[:20]!r}, and this release reads only up to {FORMAT}; "
                    "upgrade Roadstead, or give --dir another folder."
                )
            self.log.parent.mkdir(mode=0o700, exist_ok=True)

    def load_settings(self) -> Settings | None:
        with self.explaining_errors():
            try:
                return decode(self._settings.read_bytes(), Settings)
            except FileNotFoundError:
                return None
            except msgspec.DecodeError as error:
                raise RoadsteadError(
                    f"{self._settings} is damaged ({error}); delete it, and give --fleet and --config again."
                ) from error

    def save_settings(self, settings: Settings) -> None:
        write_private(self._settings, encode(settings))

    def claim(self) -> None:
        """Take the folder until this process ends, so that `stop` returns only once nothing at all is left."""
        with self.explaining_errors():
            lock = os.open(self._lock, os.O_WRONLY | os.O_CREAT, 0o600)
            for _ in range(10):  # Someone who only asks whether it is running holds the lock for an instant.
                if try_lock(lock):
                    self._stop.unlink(missing_ok=True)
                    return
                time.sleep(0.02)
            os.close(lock)
        raise self.already_running()

    def already_running(self) -> RoadsteadError:
        return RoadsteadError(
            f"A cluster is already running in {self.path}; use it, or stop it first with `roadstead down`."
        )

    @property
    def running(self) -> bool:
        with self.explaining_errors():
            try:
                with self._lock.open("r+b") as lock:
                    return self._format.exists() and not try_lock(lock)
            except (FileNotFoundError, NotADirectoryError):
                return False

    @property
    def stop_requested(self) -> bool:
        """Removing the folder counts too: after that, nobody could ask."""
        return self._stop.exists() or not self._lock.exists()

    def stop(self) -> None:
        """Ask the running cluster to stop, and wait until it has."""
        deadline = time.monotonic() + STOP_TIMEOUT
        with self.explaining_errors():
            while self.running:
                if time.monotonic() > deadline:
                    raise RoadsteadError(
                        f"The cluster in {self.path} did not stop within {STOP_TIMEOUT} s; "
                        "resume or kill its `roadstead up` process, and the rest will follow."
                    )
                self._stop.touch()
                time.sleep(0.05)
            self._stop.unlink(missing_ok=True)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RoadsteadError(
                f"Cannot use {error.filename or self.path} ({error.strerror}); fix that, or give --dir another folder."
            ) from error
