"""What a simulated fleet consists of, and the `--fleet` syntax that describes one."""

import re
from collections.abc import Iterator
from typing import Any

from roadstead.api.model import Model
from roadstead.api.quantity import QuantityError, parse_quantity
from roadstead.errors import RoadsteadError

MAX_NODES = 1000
MAX_GPUS = 64
MAX_SPEC_LENGTH = 4096

_COUNTS = {"racks": (1, MAX_NODES), "nodes": (1, MAX_NODES), "racks-per-block": (1, MAX_NODES), "gpus": (0, MAX_GPUS)}
_QUANTITIES = {"cpu": ("1", "4096"), "memory": ("1Mi", "1Pi")}
_WORDS = {
    "name": (r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?", "up to 40 lower-case letters, digits and inner dashes"),
    "model": (r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", "up to 63 letters, digits and inner dashes or dots"),
}


class Pool(Model, omit_defaults=False):
    """Racks of identical nodes. It is stored with every field, so that a fleet never changes with the defaults."""

    name: str
    racks: int = 4
    nodes: int = 2
    racks_per_block: int = 2
    gpus: int = 8
    model: str = "NVIDIA-H100-80GB-HBM3"
    cpu: str = "96"
    memory: str = "1Ti"

    def places(self) -> Iterator[tuple[str, str, str]]:
        """The block, rack and name of each node."""
        for rack in range(self.racks):
            block = f"{self.name}-b{rack // self.racks_per_block + 1}"
            for node in range(self.nodes):
                yield block, f"{self.name}-r{rack + 1}", f"{self.name}-r{rack + 1}-n{node + 1}"


Fleet = tuple[Pool, ...]
DEFAULT_FLEET: Fleet = (Pool(name="gpu"),)


def count_nodes(fleet: Fleet) -> int:
    return sum(pool.racks * pool.nodes for pool in fleet)


def count_gpus(fleet: Fleet) -> int:
    return sum(pool.racks * pool.nodes * pool.gpus for pool in fleet)


def parse_fleet(spec: str) -> Fleet:
    """Read `none`, or pools joined by `+`, each a list such as `racks=2,nodes=4,gpus=8`."""
    if len(spec) > MAX_SPEC_LENGTH:
        raise _invalid(f"it is longer than {MAX_SPEC_LENGTH} characters")
    if spec.strip() == "none":
        return ()
    fleet = tuple(_parse_pool(pool) for pool in spec.split("+"))
    names = [pool.name for pool in fleet]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise _invalid(f"two pools are called {twice!r}; give each its own name=")
    if count_nodes(fleet) > MAX_NODES:
        raise _invalid(f"it has {count_nodes(fleet)} nodes, and the limit is {MAX_NODES}")
    return fleet


def _parse_pool(spec: str) -> Pool:
    fields: dict[str, Any] = {}
    for setting in spec.split(","):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise _invalid(f"{key!r} is not KEY=VALUE; write something like racks=2,nodes=4,gpus=8, or none")
        if (field := key.replace("-", "_")) in fields:
            raise _invalid(f"a pool sets {key} twice; put + between pools")
        fields[field] = _parse_value(key, value)
    fields.setdefault("name", "cpu" if fields.get("gpus") == 0 else "gpu")
    return Pool(**fields)


def _parse_value(key: str, value: str) -> int | str:
    if key in _COUNTS:
        low, high = _COUNTS[key]
        if re.fullmatch(r"[0-9]{1,9}", value) and low <= int(value) <= high:
            return int(value)
        expected = f"a whole number from {low} to {high}"
    elif key in _QUANTITIES:
        least, most = _QUANTITIES[key]
        if _within(value, least, most):
            return value
        expected = f"a quantity from {least} to {most}"
    elif key in _WORDS:
        pattern, expected = _WORDS[key]
        if re.fullmatch(pattern, value, re.ASCII):
            return value
    else:
        raise _invalid(f"{key!r} is not a key; use {', '.join(sorted([*_COUNTS, *_QUANTITIES, *_WORDS]))}")
    raise _invalid(f"{key} must be {expected}, not {value!r}")


def _within(quantity: str, least: str, most: str) -> bool:
    try:
        return parse_quantity(least) <= parse_quantity(quantity) <= parse_quantity(most)
    except QuantityError:
        return False


def _invalid(problem: str) -> RoadsteadError:
    return RoadsteadError(f"Invalid --fleet: {problem}.")
