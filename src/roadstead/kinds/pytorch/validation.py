"""What is wrong with a PyTorchJob, beyond what its CRD refuses."""

from collections.abc import Collection

from roadstead.api.checks import Errors, check_service_name, did_you_mean, entry, shown
from roadstead.api.core import read_template
from roadstead.api.embedded import plain, raw
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.meta import FieldError
from roadstead.api.pytorch import (
    CONTAINER,
    CONTROLLER,
    MASTER,
    MAX_REPLICAS,
    WORKER,
    ElasticPolicy,
    PyTorchJob,
    ReplicaSpec,
)

SPECS = "spec.pytorchReplicaSpecs"


def check_job(job: PyTorchJob) -> Errors:
    """Its templates must have the right shape."""
    policy = job.spec.run_policy
    if not job.spec.pytorch_replica_specs:
        yield FieldError(SPECS, f"must have a {MASTER} or a {WORKER}")
    for role in job.spec.pytorch_replica_specs.keys() - job.roles.keys():
        yield from _check_choice(role, (MASTER, WORKER), entry(SPECS, role))
    for role, spec in job.roles.items():
        yield from _check_role(role, spec, f"{SPECS}.{role}")
        most = max(spec.count, job.worker_range[1] if role == WORKER else 1, 1)
        yield from check_service_name(job.replica_name(role, most - 1), "metadata.name", "gives a Service the name")
    yield from _check_choice(
        policy.clean_pod_policy or "None", ("None", "Running", "All"), "spec.runPolicy.cleanPodPolicy"
    )
    yield from _check_choice(policy.managed_by or CONTROLLER, (CONTROLLER, MULTIKUEUE), "spec.runPolicy.managedBy")
    for field, value in (
        ("ttlSecondsAfterFinished", policy.ttl_seconds_after_finished),
        ("activeDeadlineSeconds", policy.active_deadline_seconds),
        ("backoffLimit", policy.backoff_limit),
    ):
        if value is not None and value < 0:
            yield FieldError(f"spec.runPolicy.{field}", f"cannot be negative, but is {value}")
    if job.spec.nproc_per_node and not job.spec.nproc_per_node.isdecimal():
        yield from _check_choice(job.spec.nproc_per_node, ("auto", "cpu", "gpu", "xpu"), "spec.nprocPerNode")
    if job.spec.elastic_policy:
        yield from _check_elastic(job, job.spec.elastic_policy)


def check_change(new: PyTorchJob, old: PyTorchJob) -> Errors:
    if new.spec.run_policy.managed_by != old.spec.run_policy.managed_by:
        yield FieldError("spec.runPolicy.managedBy", "cannot be changed")


def _check_choice(value: str, choices: Collection[str], path: str) -> Errors:
    if value not in choices:
        hint = did_you_mean(value, choices) or f"; use one of {', '.join(choices)}"
        yield FieldError(path, f"{shown(value)} is not allowed{hint}")


def _check_role(role: str, spec: ReplicaSpec, path: str) -> Errors:
    if role == MASTER and spec.count != 1:
        yield FieldError(f"{path}.replicas", f"must be 1, not {spec.count}")
    elif not 1 <= spec.count <= MAX_REPLICAS:
        yield FieldError(f"{path}.replicas", f"must be from 1 to {MAX_REPLICAS}, not {spec.count}")
    yield from _check_choice(spec.restarts, ("OnFailure", "Always", "Never", "ExitCode"), f"{path}.restartPolicy")
    containers = read_template(raw(plain(spec.template))).spec.containers
    if not any(each.name == CONTAINER for each in containers):
        yield FieldError(f"{path}.template.spec.containers", f"must have one named {CONTAINER}")
    for index, each in enumerate(containers):
        if not each.image:
            yield FieldError(f"{path}.template.spec.containers[{index}].image", "is required")


def _check_elastic(job: PyTorchJob, policy: ElasticPolicy) -> Errors:
    least, most = job.worker_range
    if WORKER not in job.roles:
        yield FieldError(SPECS, f"must have a {WORKER}, since there is an elasticPolicy")
    elif not 1 <= least <= most <= MAX_REPLICAS:
        problem = f"needs 1 <= minReplicas <= maxReplicas <= {MAX_REPLICAS}, but they are {least} and {most}"
        yield FieldError("spec.elasticPolicy", problem)
    if policy.rdzv_port is not None and not 0 < policy.rdzv_port < 2**16:
        yield FieldError("spec.elasticPolicy.rdzvPort", f"must be from 1 to 65535, not {policy.rdzv_port}")
    if policy.n_proc_per_node is not None and job.spec.nproc_per_node:
        yield FieldError("spec.elasticPolicy.nProcPerNode", "cannot be combined with spec.nprocPerNode")
