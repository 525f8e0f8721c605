"""The runtimes that every installation has, under the names, and with the images, that the SDK's users expect."""

from roadstead.api.model import Json
from roadstead.api.trainer.runtime import DATASET, LAUNCHER, MODEL, NODE, STEP_LABEL, TRAINER
from roadstead.kinds.trainer.overrides import SHARED_VOLUME

TRAINER_VERSION = "v2.3.0"
"""The release of Kubeflow Trainer whose API we serve."""

TORCH_RUNTIME, TORCH_IMAGE = "torch-distributed", "pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime"

_MPI_USER = 1000
_WORKSPACE = [{"name": SHARED_VOLUME, "mountPath": "/workspace"}]


def _image(name: str) -> str:
    return f"ghcr.io/kubeflow/trainer/{name}:{TRAINER_VERSION}"


def _job(name: str, step: str | None, container: Json, *, after: Json = {}, pod: Json = {}) -> Json:  # noqa: B006
    metadata = {"metadata": {"labels": {STEP_LABEL: step}}} if step else {}
    template = metadata | {"spec": {"template": {"spec": {"containers": [container], **pod}}}}
    needs = [{"name": other, "status": status} for other, status in after.items()]
    return {"name": name, "template": template, "dependsOn": needs}


def _spec(policy: Json, *jobs: Json, **jobset: object) -> Json:
    return {"mlPolicy": {"numNodes": 1, **policy}, "template": {"spec": {"replicatedJobs": jobs, **jobset}}}


def _peers(policy: str, image: str) -> Json:
    return _spec({policy: {}}, _job(NODE, TRAINER, {"name": NODE, "image": image}))


def _mpi(image: str) -> Json:
    launcher = {"name": NODE, "image": image, "securityContext": {"runAsUser": _MPI_USER}}
    server = launcher | {
        "command": ["/usr/sbin/sshd"],
        "args": ["-De", "-f", "/home/mpiuser/.sshd_config"],
        "readinessProbe": {"tcpSocket": {"port": 2222}, "initialDelaySeconds": 5},
    }
    pod = {"securityContext": {"fsGroup": _MPI_USER}}
    return _spec(
        {"mpi": {"sshAuthMountPath": "/home/mpiuser/.ssh", "runLauncherAsNode": True}},
        _job(NODE, None, server, pod=pod),
        _job(LAUNCHER, TRAINER, launcher, after={NODE: "Ready"}, pod=pod),
        successPolicy={"operator": "All", "targetReplicatedJobs": [LAUNCHER]},
    )


def _torchtune(config: str, model: str, tokenizer: dict[str, str]) -> Json:
    def download(step: str, source: str) -> Json:
        env = [{"name": "STORAGE_URI", "value": f"hf://{source}"}]
        return _job(step, step, {"name": step, "image": _image(step), "env": env, "volumeMounts": _WORKSPACE})

    settings = {
        "dataset": "torchtune.datasets.instruct_dataset",
        "dataset.source": "parquet",
        "dataset.data_dir": "/workspace/dataset/data",
        "output_dir": "/workspace/output",
        **{f"tokenizer.{name}": f"/workspace/model/{file}" for name, file in tokenizer.items()},
        "checkpointer.checkpoint_dir": "/workspace/model",
    }
    recipe = [
        "tune",
        "run",
        "--rdzv_endpoint=localhost:29500",
        "full_finetune_distributed",
        "--config",
        f"{config}_full",
    ]
    node = {
        "name": NODE,
        "image": _image("torchtune-trainer"),
        "command": [*recipe, *(f"{name}={value}" for name, value in settings.items())],
        "resources": {"limits": {"nvidia.com/gpu": 2}},
        "volumeMounts": _WORKSPACE,
    }
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "20Gi"}}}
    return _spec(
        {"torch": {}},
        download(DATASET, "tatsu-lab/alpaca"),
        download(MODEL, model),
        _job(NODE, TRAINER, node, after={DATASET: "Complete", MODEL: "Complete"}),
        volumeClaimPolicies=[{"templates": [{"metadata": {"name": SHARED_VOLUME}, "spec": claim}]}],
    )


_LLAMA = {"path": "original/tokenizer.model"}
_QWEN = {"path": "vocab.json", "merges_file": "merges.txt"}

BUILT_IN: dict[str, Json] = {
    TORCH_RUNTIME: _peers("torch", TORCH_IMAGE),
    "jax-distributed": _peers("jax", "nvcr.io/nvidia/jax:25.10-py3"),
    "xgboost-distributed": _peers("xgboost", _image("xgboost-runtime")),
    "deepspeed-distributed": _mpi(_image("deepspeed-runtime")),
    "mlx-distributed": _mpi(_image("mlx-runtime")),
    "torchtune-llama3.2-1b": _torchtune("llama3_2/1B", "meta-llama/Llama-3.2-1B-Instruct", _LLAMA),
    "torchtune-llama3.2-3b": _torchtune("llama3_2/3B", "meta-llama/Llama-3.2-3B-Instruct", _LLAMA),
    "torchtune-qwen2.5-1.5b": _torchtune("qwen2_5/1.5B", "Qwen/Qwen2.5-1.5B-Instruct", _QWEN),
}
"""The spec of each. The first word of its name is its framework."""
