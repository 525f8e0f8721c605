"""The manifests of a PyTorchJob's children."""

from roadstead.api import pytorch
from roadstead.api.embedded import plain, within
from roadstead.api.model import Json
from roadstead.api.pytorch import CONTAINER, MASTER, PYTORCH_JOBS, WORKER, ElasticPolicy, PyTorchJob
from roadstead.kinds.templates import container, headless_service, mark, marks_of, only, upsert, variables

PORT_NAME, DEFAULT_PORT = "pytorchjob-port", 23456
WAITER_IMAGE = "alpine:3.10"

_AWAIT_NAME = """\
for attempt in $(seq 800); do
  if getent hosts "$1" || nslookup "$1"; then exit 0; fi >/dev/null 2>&1
  sleep 0.25
done
echo "The master's name, $1, does not resolve." >&2
exit 1
"""


def labels(job: PyTorchJob, role: str = "", index: int | None = None) -> dict[str, str]:
    """Those of all its children, of one type's, or of one replica's."""
    found = {pytorch.OPERATOR_LABEL: pytorch.OPERATOR, pytorch.JOB_LABEL: job.metadata.name}
    found |= {pytorch.TYPE_LABEL: role.lower()} if role else {}
    return found | ({} if index is None else {pytorch.INDEX_LABEL: str(index)})


def pod(job: PyTorchJob, role: str, index: int) -> Json:
    spec = job.roles[role]
    template = plain(spec.template)
    manifest = {"metadata": marks_of(template), "spec": within(template, "spec")}
    leads = (role, index) == (next(iter(job.roles)), 0)
    mark(manifest, labels=labels(job, role, index) | ({pytorch.ROLE_LABEL: "master"} if leads else {}))
    manifest["spec"]["restartPolicy"] = "Never" if spec.restarts == "ExitCode" else spec.restarts
    for each in manifest["spec"]["containers"]:
        upsert(each, "env", variables(_environment(job, role, index)))
    main = container(manifest, CONTAINER) or {}
    main["ports"] = _ports(job, role)
    if role == WORKER and MASTER in job.roles:
        upsert(manifest["spec"], "initContainers", [_waiter(job, main)])
    return manifest


def _waiter(job: PyTorchJob, main: Json) -> Json:
    """It asks for the main container's CPU and memory, which leaves the pod's request, and so its quota, as it is."""
    asked = main.get("resources", {})
    resources = {sort: only(asked.get(sort, {}), "cpu", "memory") for sort in ("requests", "limits")}
    command = ["sh", "-c", _AWAIT_NAME, "await-master", job.replica_name(MASTER, 0)]
    waiter = {"name": "init-pytorch", "image": WAITER_IMAGE, "command": command, "resources": resources}
    if security := main.get("securityContext"):  # A namespace may admit only restricted pods.
        waiter["securityContext"] = security | ({} if security.get("runAsUser") else {"runAsUser": 65534})
    return waiter


def _ports(job: PyTorchJob, role: str) -> list[Json]:
    ports: list[Json] = (container(plain(job.roles[role].template), CONTAINER) or {}).get("ports", [])
    named = any(each.get("name") == PORT_NAME for each in ports)
    others = [each for each in ports if each.get("containerPort") != DEFAULT_PORT]
    return ports if named else [*others, {"name": PORT_NAME, "containerPort": DEFAULT_PORT}]


def _port(job: PyTorchJob, role: str) -> int:
    return next(int(each["containerPort"]) for each in _ports(job, role) if each.get("name") == PORT_NAME)


def _environment(job: PyTorchJob, role: str, index: int) -> Json:
    elastic, nodes = job.spec.elastic_policy, sum(each.count for each in job.roles.values())
    processes = job.spec.nproc_per_node or str((elastic and elastic.n_proc_per_node) or "auto")
    values: Json = {"PYTHONUNBUFFERED": 1, "PET_NPROC_PER_NODE": processes, "PET_NNODES": nodes}
    if MASTER in job.roles:
        rank, address, port = index + (role == WORKER), job.replica_name(MASTER, 0), _port(job, MASTER)
        numeric = processes.isascii() and processes.isdecimal() and len(processes) < 10
        values |= {"MASTER_ADDR": address, "MASTER_PORT": port, "PET_MASTER_ADDR": address, "PET_MASTER_PORT": port}
        values |= {"RANK": rank, "PET_NODE_RANK": rank, "WORLD_SIZE": nodes * (int(processes) if numeric else 1)}
    return values | (_rendezvous(job, elastic) if elastic else {})


def _rendezvous(job: PyTorchJob, policy: ElasticPolicy) -> Json:
    host, port = policy.rdzv_host or job.replica_name(WORKER, 0), policy.rdzv_port or _port(job, WORKER)
    values = {
        "PET_NNODES": "{}:{}".format(*job.worker_range),
        "PET_RDZV_ENDPOINT": f"{host}:{port}",
        "PET_RDZV_BACKEND": policy.rdzv_backend or "c10d",
        "PET_RDZV_ID": policy.rdzv_id or None,
        "PET_RDZV_CONF": ",".join(f"{each.key}={each.value}" for each in policy.rdzv_conf) or None,
        "PET_MAX_RESTARTS": policy.max_restarts,
        "PET_STANDALONE": 1 if policy.standalone else None,
    }
    return {name: value for name, value in values.items() if value is not None}


def service(job: PyTorchJob, role: str, index: int) -> Json:
    ports = [
        {
            "name": each.get("name") or f"port-{number}",
            "port": each["containerPort"],
            "protocol": each.get("protocol", "TCP"),
        }
        for number, each in enumerate(_ports(job, role))
    ]
    selector = labels(job, role, index)
    return headless_service(selector, selector, ports=ports)


def autoscaler(job: PyTorchJob, policy: ElasticPolicy) -> Json:
    target = {"apiVersion": PYTORCH_JOBS.api_version, "kind": PYTORCH_JOBS.kind, "name": job.metadata.name}
    least, most = job.worker_range
    spec = {
        "scaleTargetRef": target,
        "minReplicas": least,
        "maxReplicas": most,
        "metrics": [*map(plain, policy.metrics)],
    }
    return {"metadata": {"labels": labels(job)}, "spec": spec}
