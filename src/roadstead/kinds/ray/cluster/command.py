"""The `ray start` line of one group's pods."""

import json
import math
import re
import shlex
from collections.abc import Iterator, Mapping
from fractions import Fraction

from roadstead.api.model import Json
from roadstead.api.quantity import parse_quantity
from roadstead.api.ray import names
from roadstead.api.ray.cluster import HeadGroup, NodeGroup, RayClusterSpec
from roadstead.api.ray.validation import ray_container

SHELL = ["/bin/bash", "-c", "--"]

_NOT_SWITCHES = {"log-color", "include-dashboard", "include-log-monitor"}
_ACCELERATORS = {"google.com/tpu": "TPU", "aws.amazon.com/neuroncore": "neuron_cores"}
_GPU = re.compile(r".*gpu|nvidia\.com/mig-[0-9]+g\.[0-9]+gb")


def is_gpu(resource: str) -> bool:
    return _GPU.fullmatch(resource) is not None


def port_of(group: NodeGroup, parameter: str, usual: int) -> int:
    return int(group.ray_start_params.get(parameter, usual))


def named_port(head: HeadGroup, name: str, usual: int) -> int:
    ports = ray_container(head).get("ports", ())
    return next((each["containerPort"] for each in ports if each.get("name") == name), usual)


def dashboard_port(head: HeadGroup) -> int:
    return named_port(head, "dashboard", port_of(head, "dashboard-port", names.DASHBOARD_PORT))


def agent_port(group: NodeGroup) -> int:
    """With 0, Ray chooses one."""
    return port_of(group, "dashboard-agent-listen-port", names.AGENT_PORT)


def start_line(spec: RayClusterSpec, group: NodeGroup, resources: Json, head_address: str) -> str:
    """`resources` are those of the Ray container. The values of the user's parameters are shell words, as upstream."""
    flags = {"metrics-export-port": str(names.METRICS_PORT), "dashboard-agent-listen-port": str(names.AGENT_PORT)}
    flags |= {"dashboard-host": "0.0.0.0"} if isinstance(group, HeadGroup) else {"address": head_address}
    stated = dict(group.ray_start_params)
    amounts = _from_container(resources) | {_flag_for(k): parse_quantity(v) for k, v in group.resources.items()}
    flags |= {name: str(math.ceil(amounts.pop(name))) for name in ("num-cpus", "num-gpus", "memory") if name in amounts}
    if amounts and (custom := _custom(stated.get("resources", "{}"))) is not None:
        numbers = {name: int(each) if each.denominator == 1 else float(each) for name, each in amounts.items()}
        stated["resources"] = shlex.quote(json.dumps(numbers | custom, sort_keys=True, separators=(",", ":")))
    flags |= stated | {"block": "true"}
    if group.labels:
        flags["labels"] = ",".join(f"{key}={value}" for key, value in sorted(group.labels.items()))
    if isinstance(group, HeadGroup):
        flags |= {"no-monitor": "true"} if spec.enable_in_tree_autoscaling else {}
        if redis := spec.gcs_fault_tolerance_options:
            flags |= {"redis-username": '"$REDIS_USERNAME"'} if redis.redis_username else {}
            flags |= {"redis-password": '"$REDIS_PASSWORD"'} if redis.redis_password else {}
    return " ".join(["ray start", *(["--head"] if isinstance(group, HeadGroup) else []), *_spelt(flags)])


def run_with(container: Json, line: str) -> None:
    """What the user has the container do comes first, unless that already starts Ray."""
    own = " ".join([*container.get("command", ()), *container.get("args", ())])
    if "ray start" not in own:
        ours = f"ulimit -n ${{RAY_START_ULIMIT_OPEN_FILES:-65536}}; {line}"
        container |= {"command": SHELL, "args": [f"{own} && {ours}" if own else ours]}


def _flag_for(resource: str) -> str:
    return (
        "num-gpus"
        if is_gpu(resource.lower())
        else {"cpu": "num-cpus", "memory": "memory"}.get(resource.lower(), resource)
    )


def _from_container(resources: Json) -> dict[str, Fraction]:
    limits = {name: parse_quantity(each) for name, each in resources.get("limits", {}).items()}
    amounts = {
        "num-cpus": limits.get("cpu") or parse_quantity(resources.get("requests", {}).get("cpu", 0)),
        "memory": limits.get("memory"),
        "num-gpus": next((each for name, each in sorted(limits.items()) if each and is_gpu(name)), None),
        **{known: limits.get(name) for name, known in _ACCELERATORS.items()},
    }
    return {name: each for name, each in amounts.items() if each}


def _custom(stated: str) -> Json | None:
    """None if only the shell can tell what it comes to."""
    try:
        (word,) = shlex.split(stated)
        return found if isinstance(found := json.loads(word), dict) else None
    except (ValueError, RecursionError):
        return None


def _spelt(flags: Mapping[str, str]) -> Iterator[str]:
    for name, value in sorted(flags.items()):
        if name in _NOT_SWITCHES or value.lower() not in ("true", "false"):
            yield f"--{name}={value}"
        elif value.lower() == "true":
            yield f"--{name}"
