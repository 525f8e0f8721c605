"""A TrainJob in another cluster, which needs a runtime of the same name."""

from roadstead.api.model import Json
from roadstead.api.trainer.trainjob import CONTROLLER, QUEUE_MANAGER
from roadstead.kinds.trainer.draft import PORT
from roadstead.queueing.jobs.passage import Passage

_FROM_POLICIES = {
    *(f"PET_{each}" for each in ("NNODES", "NPROC_PER_NODE", "NODE_RANK", "MASTER_ADDR", "MASTER_PORT")),
    *(f"JAX_{each}" for each in ("NUM_PROCESSES", "PROCESS_ID", "COORDINATOR_ADDRESS")),
    *(f"DMLC_{each}" for each in ("TRACKER_URI", "TRACKER_PORT", "TASK_ID", "NUM_WORKER")),
}


def _without_our_patch(job: Json) -> None:
    """Kueue adds its own to a new TrainJob, whether or not it has one."""
    if patches := job["spec"].pop("runtimePatches", None):
        job["spec"]["runtimePatches"] = [each for each in patches if each.get("manager") != QUEUE_MANAGER]


def _as_kueue_sees(container: Json) -> Json:
    """It leaves out what the runtime's policy adds."""
    env = [each for each in container.get("env", ()) if each.get("name") not in _FROM_POLICIES]
    ports = [each for each in container.get("ports", ()) if each != {"containerPort": PORT}]
    return {name: value for name, value in (container | {"env": env, "ports": ports}).items() if value != []}


PASSAGE = Passage(CONTROLLER, pack=_without_our_patch, restate=_as_kueue_sees)
