"""Kubeflow's kinds that are only queued. Each is a family, so that each can be turned off."""

from roadstead.api.kubeflow import JAX_JOBS, MPI_JOBS, PADDLE_JOBS, TF_JOBS, XGBOOST_JOBS, ReplicatedJob
from roadstead.api.meta import Resource
from roadstead.api.pytorch import MASTER, WORKER
from roadstead.kinds.family import Family
from roadstead.kinds.kubeflow.adapter import LAUNCHER, QueuedMpiJob, QueuedReplicas

TRAINING_OPERATOR = ("training-operator",)


def _trained(resource: Resource[ReplicatedJob], prefix: str, *roles: str) -> Family:
    return Family(
        resource.kind.lower(), (resource,), lambda _: [QueuedReplicas(resource, prefix, roles)], TRAINING_OPERATOR
    )


KUBEFLOW = (
    Family(
        "mpijob",
        (MPI_JOBS,),
        lambda _: [QueuedMpiJob(MPI_JOBS, "mpi", (LAUNCHER, WORKER))],
        operators=("mpi-operator",),
        unlike_versions=("v1", "v1alpha1", "v1alpha2"),  # v1 is the training operator's, which Kueue does not queue.
    ),
    _trained(TF_JOBS, "tf", "Chief", MASTER, "PS", WORKER, "Evaluator"),
    _trained(XGBOOST_JOBS, "xgb", MASTER, WORKER),
    _trained(PADDLE_JOBS, "paddle", MASTER, WORKER),
    _trained(JAX_JOBS, "jax", WORKER),
)
