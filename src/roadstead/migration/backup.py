"""The file that holds what a migration takes out of a cluster. It is a List, as kubectl would print one."""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from roadstead.api.model import Json, Model, decode
from roadstead.errors import RoadsteadError


class _Origin(Model):
    migration: str
    revision: int


class Contents(Model):
    metadata: _Origin
    items: tuple[Json, ...]


@dataclass(frozen=True)
class Backup:
    path: Path
    migration: str
    """The id of the one migration that may write it."""

    def read(self) -> Contents | None:
        """None if there is no such file. Raises if it is not this migration's."""
        try:
            found = decode(self.path.read_bytes(), Contents)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._unusable(error) from None
        except (msgspec.DecodeError, RecursionError):
            raise self._taken() from None
        if found.metadata.migration != self.migration:
            raise self._taken()
        return found

    def write(self, items: Sequence[Json]) -> int:
        """Returns the new revision, once that is on the disk whole."""
        earlier = self.read()
        revision = earlier.metadata.revision + 1 if earlier else 1
        origin = {"migration": self.migration, "revision": revision}
        text = json.dumps({"apiVersion": "v1", "kind": "List", "metadata": origin, "items": items}, indent=1)
        try:
            self._store(text.encode(), replace=earlier is not None)
        except FileExistsError:
            raise self._taken() from None
        except OSError as error:
            raise self._unusable(error) from None
        return revision

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock ends with the process, however that ends."""
        path = self.path.with_name(f".{self.path.name}.lock")
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = path.open("ab")
        except OSError as error:
            raise self._unusable(error) from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise RoadsteadError(f"Another `roadstead migrate` is using {self.path}; let it finish.") from None
            try:
                yield
            finally:
                path.unlink(missing_ok=True)

    def _store(self, data: bytes, *, replace: bool) -> None:
        handle, name = tempfile.mkstemp(dir=self.path.parent, prefix=f".{self.path.name}.")  # Its mode is 0600.
        draft = Path(name)
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if replace:
                draft.replace(self.path)
            else:
                self.path.hardlink_to(draft)  # Unlike a rename, this fails if the name has been taken since.
        finally:
            draft.unlink(missing_ok=True)
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _taken(self) -> RoadsteadError:
        return RoadsteadError(f"{self.path} exists, and is not this migration's backup; name another with --backup.")

    def _unusable(self, error: OSError) -> RoadsteadError:
        cause = (error.strerror or "it failed").lower()
        return RoadsteadError(f"The backup {self.path} cannot be used ({cause}); name another file with --backup.")
