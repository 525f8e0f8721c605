"""The variables by which the TPU processes of a group, or of a subgroup, find each other."""

from collections.abc import Sequence

from roadstead.api.equivalence import amounts
from roadstead.api.model import Json
from roadstead.kinds.templates import containers, variables

TPU = "google.com/tpu"
FIRST_PORT = 8476


def tpu_containers(pod: Json) -> list[Json]:
    def asks(resources: Json) -> bool:
        return any(amounts(resources.get(sort, {})).get(TPU) for sort in ("limits", "requests"))

    return [each for each in containers(pod) if asks(each.get("resources", {}))]


def add_tpu_variables(pod: Json, name: str, hosts: Sequence[str], rank: int) -> None:
    """`hosts` are those of the slice, and `rank` is this pod's place among them. What the user has set is kept."""
    users = tpu_containers(pod)
    stated = [{each["name"]: each.get("value") for each in container.get("env", ())} for container in users]
    ports = [own.get("TPU_PROCESS_PORT") or FIRST_PORT + index for index, own in enumerate(stated)]
    for index, (container, own) in enumerate(zip(users, stated, strict=True)):
        values = {
            "TPU_WORKER_HOSTNAMES": ",".join(hosts),
            "TPU_WORKER_ID": rank * len(users) + index,
            "TPU_NAME": name,
            "TPU_PROCESS_ADDRESSES": ",".join(f"{host}:{port}" for host in hosts for port in ports),
            "TPU_PROCESS_PORT": ports[index],
        }
        container.setdefault("env", []).extend(each for each in variables(values) if each["name"] not in own)
