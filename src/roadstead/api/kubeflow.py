"""Kubeflow's kinds that are only queued, as far as that needs."""

from msgspec import field

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.pytorch import PyTorchJobStatus, ReplicaSpec, RunPolicy


class ReplicatedSpec(Model):
    """Each kind has one of these maps."""

    mpi_replica_specs: dict[str, ReplicaSpec] = {}
    tf_replica_specs: dict[str, ReplicaSpec] = {}
    xgb_replica_specs: dict[str, ReplicaSpec] = {}
    paddle_replica_specs: dict[str, ReplicaSpec] = {}
    jax_replica_specs: dict[str, ReplicaSpec] = {}
    run_policy: RunPolicy = field(default_factory=RunPolicy)
    run_launcher_as_worker: bool = False


class ReplicatedJob(Object):
    spec: ReplicatedSpec = field(default_factory=ReplicatedSpec)
    status: PyTorchJobStatus = field(default_factory=PyTorchJobStatus)


MPI_JOBS = Resource("kubeflow.org", "v2beta1", "MPIJob", "mpijobs", ReplicatedJob)
TF_JOBS = Resource("kubeflow.org", "v1", "TFJob", "tfjobs", ReplicatedJob)
XGBOOST_JOBS = Resource("kubeflow.org", "v1", "XGBoostJob", "xgboostjobs", ReplicatedJob)
PADDLE_JOBS = Resource("kubeflow.org", "v1", "PaddleJob", "paddlejobs", ReplicatedJob)
JAX_JOBS = Resource("kubeflow.org", "v1", "JAXJob", "jaxjobs", ReplicatedJob)
