"""The Job, TrainJob or RayJob for an order."""

import re
import shlex
from collections.abc import Sequence

from roadstead.api.jobset.names import host_name
from roadstead.api.kueue.names import MAX_EXECUTION_TIME_LABEL, PRIORITY_CLASS_LABEL, QUEUE_LABEL
from roadstead.api.model import Json
from roadstead.api.own.names import FAIL_FAST, GROUP, JOB_ANNOTATIONS
from roadstead.api.trainer.runtime import NODE
from roadstead.daily.kinds import KINDS
from roadstead.daily.submission.luggage import WORKSPACE, File, key_of
from roadstead.daily.submission.order import Order
from roadstead.kinds.templates import variables
from roadstead.kinds.trainer.built_in import TORCH_IMAGE, TORCH_RUNTIME
from roadstead.kinds.trainer.draft import PORT
from roadstead.kinds.trainer.frameworks import NODE_RANK
from roadstead.kube.client import typed
from roadstead.local.placement import GPU

RAY_VERSION = "2.61.0"

_SHARED_MEMORY = "/dev/shm"


def job_manifest(order: Order, namespace: str, files: Sequence[File], config_map: str) -> Json:
    labels = {QUEUE_LABEL: order.queue, PRIORITY_CLASS_LABEL: order.priority}
    labels[MAX_EXECUTION_TIME_LABEL] = str(order.seconds or "")
    notes = ({FAIL_FAST: "true"} if order.kind == "trainjob" else {}) | order.annotations
    metadata = {"name": order.name, "namespace": namespace, "labels": _filled(labels), "annotations": notes}
    spec = {"job": _job, "trainjob": _train_job, "rayjob": _ray_job}[order.kind](order, _Node(order, files, config_map))
    return typed(KINDS[order.kind], {"metadata": _filled(metadata), "spec": spec})


class _Node:
    """What each pod has, whatever the kind."""

    def __init__(self, order: Order, files: Sequence[File], config_map: str) -> None:
        self.folder = WORKSPACE if files else ""
        self.metadata = _filled(
            {"annotations": {k: v for k, v in order.annotations.items() if k not in JOB_ANNOTATIONS}}
        )
        limits = _filled({"memory": order.memory, GPU: order.gpus})
        self.resources = _filled({"requests": _filled({"cpu": order.cpu}) | limits, "limits": limits})
        self.volumes: list[Json] = []
        self.mounts: list[Json] = []
        self._env = {name: _literal(value) for name, value in order.env.items()}

        for number, volume in enumerate(order.volumes):
            claim = {"persistentVolumeClaim": {"claimName": volume.source}}
            source: Json = claim if volume.is_claim else {"hostPath": {"path": volume.source, "type": "Directory"}}
            self._mount(f"volume-{number}", source, _filled({"mountPath": volume.path, "readOnly": volume.read_only}))
        if order.kind != "rayjob" and _SHARED_MEMORY not in [each.path for each in order.volumes]:
            # Data loaders need more than a container's usual 64 MiB. A Ray pod gets this from its cluster.
            self._mount("shared-memory", {"emptyDir": {"medium": "Memory"}}, {"mountPath": _SHARED_MEMORY})
        # A mount for each file hides nothing else in its folder. A TrainJob can mount each volume only once.
        for number, file in enumerate(files):
            key = key_of(number)
            item = {"key": key, "path": key, "mode": 0o755 if file.executable else 0o644}
            source = {"configMap": {"name": config_map, "items": [item]}}
            self._mount(key, source, {"mountPath": file.path, "subPath": key})

    def _mount(self, name: str, source: Json, place: Json) -> None:
        self.volumes.append({"name": name, **source})
        self.mounts.append({"name": name, **place})

    def env(self, **ours: str | int | Json) -> list[Json]:
        return list(variables({"PYTHONUNBUFFERED": 1, **ours} | self._env))

    def template(self, container: Json, **spec: object) -> Json:
        container |= {"workingDir": self.folder, "resources": self.resources, "volumeMounts": self.mounts}
        pod = _filled({**spec, "containers": [_filled(container)], "volumes": self.volumes})
        return _filled({"metadata": self.metadata, "spec": pod})


def _job(order: Order, node: _Node) -> Json:
    container: Json = {"name": "main", "image": order.image or TORCH_IMAGE, "command": [*map(_literal, order.command)]}
    container["env"] = node.env(RANK=NODE_RANK, WORLD_SIZE=order.nodes)
    # A script that fails is not run again. A pod that loses its node is.
    disrupted = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}
    return {
        "completionMode": "Indexed",
        "completions": order.nodes,
        "parallelism": order.nodes,
        "backoffLimit": 0,
        "podFailurePolicy": {"rules": [disrupted]},
        "template": node.template(container, restartPolicy="Never"),
    }


def _train_job(order: Order, node: _Node) -> Json:
    # A TrainJob cannot set its working directory.
    enter = ["sh", "-c", f'cd {node.folder} && exec "$@"', "sh"] if node.folder else []
    # These are for a script that runs once on each node. Under torchrun, each process gets its own.
    master = host_name(order.name, order.name, NODE, 0, 0)
    env = node.env(RANK=NODE_RANK, LOCAL_RANK=0, WORLD_SIZE=order.nodes, MASTER_ADDR=master, MASTER_PORT=PORT)
    trainer: Json = {"image": order.image, "command": [*enter, *map(_literal, order.command)], "env": env}
    trainer |= {"numNodes": order.nodes, "resourcesPerNode": node.resources}
    spec = {"containers": [{"name": NODE, "volumeMounts": node.mounts}], "volumes": node.volumes}
    job = {"name": NODE, "template": {"spec": {"template": _filled({"metadata": node.metadata, "spec": spec})}}}
    patch = {"manager": f"{GROUP}/submit", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": [job]}}}}
    return {"runtimeRef": {"name": TORCH_RUNTIME}, "trainer": _filled(trainer), "runtimePatches": [patch]}


def _ray_job(order: Order, node: _Node) -> Json:
    image = order.image or f"rayproject/ray:{RAY_VERSION}{'-gpu' * bool(order.gpus)}"
    template = node.template({"name": "ray", "image": image, "env": node.env()})
    workers = [{"groupName": "worker", "replicas": order.nodes - 1, "template": template}] * (order.nodes > 1)
    cluster: Json = {"headGroupSpec": {"template": template}, "workerGroupSpecs": workers}
    if not order.image:  # Another's Ray may be too old for tokens.
        cluster |= {"rayVersion": RAY_VERSION, "authOptions": {"mode": "token"}}
    # The usual submitter asks for CPU and memory, which the queue may not cover.
    resources = {"requests": _filled({"cpu": order.cpu and "100m", "memory": order.memory and "200Mi"})}
    submitter = {"restartPolicy": "Never", "containers": [{"name": "ray", "image": image, "resources": resources}]}
    return {
        "entrypoint": _literal(shlex.join(order.command)),
        "shutdownAfterJobFinishes": True,
        "rayClusterSpec": _filled(cluster),
        "submitterPodTemplate": _filled({"metadata": node.metadata, "spec": submitter}),
    }


def _literal(text: str) -> str:
    """The kubelet would expand `$(NAME)`, and take `$$` for `$`."""
    return re.sub(r"\$(?=[$(])", "$$", text)


def _filled(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}
