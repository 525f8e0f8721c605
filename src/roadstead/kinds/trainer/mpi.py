"""The MPI policy: a launcher that reaches its nodes over SSH, and a file that lists them."""

from base64 import b64encode

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from roadstead.api.embedded import within
from roadstead.api.model import Json
from roadstead.api.trainer.runtime import LAUNCHER, NODE, MpiPolicy
from roadstead.kinds.templates import upsert, variables
from roadstead.kinds.trainer.draft import Draft, DraftJob, Unrenderable
from roadstead.kinds.trainer.overrides import equip

MAX_HOSTS = 5000
"""The host file must fit into a ConfigMap."""

_PRIVATE, _PUBLIC = "ssh-privatekey", "ssh-publickey"
_KEY_FILES = [
    {"key": _PRIVATE, "path": "id_rsa", "mode": 0o640},
    {"key": _PUBLIC, "path": "id_rsa.pub", "mode": 0o644},
    {"key": _PUBLIC, "path": "authorized_keys", "mode": 0o644},
]


def keys_name(job: str) -> str:
    return f"{job}-mpi-ssh-auth"


def host_file_name(job: str) -> str:
    return f"{job}-mpi-hostfile"


def apply(draft: Draft, policy: MpiPolicy) -> str:
    """Returns the host file."""
    launcher, nodes = draft.jobs.get(LAUNCHER), draft.jobs.get(NODE)
    if policy.run_launcher_as_node and draft.nodes > 1 and not (launcher and nodes):
        raise Unrenderable("spec.trainer.numNodes", f"must be 1, since the runtime lacks a job {LAUNCHER} or {NODE}")
    if launcher:
        launcher.resize(1)
    if nodes:
        nodes.resize(max(draft.nodes - 1, 1) if policy.run_launcher_as_node else draft.nodes)
        if policy.run_launcher_as_node:
            equip(nodes.container(NODE), draft.trainer)
    slots = draft.trainer.num_proc_per_node or policy.num_proc_per_node
    if draft.trainer.num_proc_per_node is None and slots == 1:
        slots = max(draft.gpus, 1)

    settings: Json = {
        "OMPI_MCA_orte_default_hostfile": "/etc/mpi/hostfile",
        "OMPI_MCA_orte_keep_fqdn_hostnames": "true",
        "OMPI_MCA_orte_set_default_slots": slots,
        "OMPI_MCA_plm_rsh_args": "-o ConnectionAttempts=10",
    }
    draft.reserve(settings)
    keys = {"secretName": keys_name(draft.name), "defaultMode": 0o400, "items": _KEY_FILES}
    for job in filter(None, (launcher, nodes)):
        _mount(job, {"name": "mpi-ssh-auth", "secret": keys}, policy.ssh_auth_mount_path)
    if launcher:
        hosts = {"name": host_file_name(draft.name), "items": [{"key": "hostfile", "path": "hostfile", "mode": 0o444}]}
        _mount(launcher, {"name": "mpi-hostfile", "configMap": hosts}, "/etc/mpi")
        upsert(launcher.container(NODE), "env", variables(settings))
    workers = [job for job in draft.jobs.values() if job is nodes or (job is launcher and policy.run_launcher_as_node)]
    return _host_file(draft, workers, slots)


def _mount(job: DraftJob, volume: Json, path: str) -> None:
    upsert(within(job.pod, "spec"), "volumes", [volume])
    upsert(job.container(NODE), "volumeMounts", [{"name": volume["name"], "mountPath": path}], "mountPath")


def _host_file(draft: Draft, jobs: list[DraftJob], slots: int) -> str:
    if (count := sum(max(job.replicas, 0) * max(job.size, 1) for job in jobs)) > MAX_HOSTS:
        raise Unrenderable("spec.trainer.numNodes", f"an MPI job may have at most {MAX_HOSTS} hosts, not {count}")
    hosts = (
        draft.host(job, replica, pod) for job in jobs for replica in range(job.replicas) for pod in range(job.size)
    )
    return "".join(f"{host} slots={slots}\n" for host in hosts)


def new_keys() -> Json:
    """The Secret, less its metadata."""
    key = ec.generate_private_key(ec.SECP521R1())
    files = {
        _PRIVATE: key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()),
        _PUBLIC: key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH) + b"\n",
    }
    data = {name: b64encode(content).decode() for name, content in files.items()}
    return {"type": "kubernetes.io/ssh-auth", "immutable": True, "data": data}
