"""What `up` tells the node's process, and what it hears back."""

import os
from pathlib import Path

from roadstead.api.model import Model
from roadstead.errors import RoadsteadError

REPORT = "run/node.json"


class Share(Model):
    path: str
    writable: bool = False


class Terms(Model):
    shares: tuple[Share, ...] = ()
    network: bool = False


class Report(Model):
    port: int = 0
    """Where the API server reaches it; 0 if there is no node."""
    ingress_port: int = 0
    problem: str = ""
    """One sentence: why there is no node, or no route out."""


def parse_share(option: str) -> Share:
    """Read `DIR`, `DIR:ro` or `DIR:rw`."""
    folder, _, mode = option.rpartition(":")
    if not (folder and mode in ("ro", "rw")):
        folder, mode = option, "ro"
    path = Path(os.path.normpath(Path(os.path.expanduser(folder)).absolute()))  # noqa: PTH111
    if not (folder and os.path.isdir(path)):  # noqa: PTH112
        hint = "; pods see it at its own path, and only :ro or :rw may follow" if ":" in folder else ""
        raise RoadsteadError(f"Invalid --mount: {folder!r} is not a folder{hint}.")
    if path.resolve() == Path("/"):
        raise RoadsteadError("Invalid --mount: / cannot be shared; name the folders that pods need.")
    if not str(path).isprintable():
        raise RoadsteadError(f"Invalid --mount: {str(path)!r} has a character that cannot be shown; rename it.")
    return Share(path=str(path), writable=mode == "rw")
