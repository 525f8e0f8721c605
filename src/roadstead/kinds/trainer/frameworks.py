"""The policies that need only variables: torch, JAX and XGBoost."""

from roadstead.api.batch import COMPLETION_INDEX
from roadstead.api.model import Json
from roadstead.api.trainer.runtime import NODE, TorchPolicy
from roadstead.kinds.templates import field_ref, upsert, variables
from roadstead.kinds.trainer import torchtune
from roadstead.kinds.trainer.draft import PORT, RUNTIME_PATH, Draft

NODE_RANK = field_ref(f"metadata.annotations['{COMPLETION_INDEX}']")


def torch(draft: Draft, policy: TorchPolicy) -> None:
    processes = draft.trainer.num_proc_per_node or ("auto" if draft.gpus else max(draft.cpus, 1))
    size: Json = {"PET_NNODES": draft.nodes, "PET_NPROC_PER_NODE": processes, "PET_NODE_RANK": NODE_RANK}
    master: Json = {"PET_MASTER_ADDR": draft.host(draft.training_job()), "PET_MASTER_PORT": PORT}
    draft.reserve(size | master)
    if torchtune.is_asked_for(draft):
        _inform(draft, size)
        command = torchtune.command(draft, draft.gpus if isinstance(processes, str) else processes)
        draft.training_job().container(NODE)["command"] = command
    else:
        _inform(draft, size | master)
    for target in policy.env_injection.targets if policy.env_injection else ():
        for name in target.container_names:
            upsert(draft.named(target.job_name, RUNTIME_PATH).container(name), "env", variables(size | master))


def jax(draft: Draft) -> None:
    address = f"{draft.host(draft.training_job())}:{PORT}"
    _inform(draft, {"JAX_NUM_PROCESSES": draft.nodes, "JAX_PROCESS_ID": NODE_RANK, "JAX_COORDINATOR_ADDRESS": address})


def xgboost(draft: Draft) -> None:
    values = {
        "DMLC_TRACKER_URI": draft.host(draft.training_job()),
        "DMLC_TRACKER_PORT": PORT,
        "DMLC_TASK_ID": NODE_RANK,
        "DMLC_NUM_WORKER": draft.nodes * max(draft.gpus, 1),
    }
    draft.reserve(values)
    _inform(draft, values)


def _inform(draft: Draft, values: Json) -> None:
    node = draft.training_job().container(NODE)
    upsert(node, "env", variables(values))
    if not any(each.get("containerPort") == PORT for each in node.get("ports", ())):
        node.setdefault("ports", []).append({"containerPort": PORT})
